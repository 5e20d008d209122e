"""Text fields, from the captions of shards."""

import gzip
import io
import itertools
import json
import tarfile
import threading
import time

import numpy as np
import pinfeed
import pytest
from PIL import Image

CAPTIONS = ["a cat", "", "Grüße, 世界 🐈\n", "nul\0and \x1b[2J", "x" * 300, "one", "two words"]


def write_shard(path, captions=CAPTIONS, suffix="txt"):
    with tarfile.open(path, "w") as tar:
        for n, caption in enumerate(captions):
            image = io.BytesIO()
            Image.new("RGB", (8, 8), (n, n, n)).save(image, "png")
            text = caption.encode() if isinstance(caption, str) else caption
            members = {"png": image.getvalue(), suffix: text, "json": b'{"n": %d}' % n}
            for name, data in members.items():
                if data is not None:
                    info = tarfile.TarInfo(f"{n:03}.{name}")
                    info.size = len(data)
                    tar.addfile(info, io.BytesIO(data))
    return str(path)


@pytest.fixture
def shard(tmp_path):
    return write_shard(tmp_path / "a.tar")


def test_an_array_called_txt_comes_before_the_text(tmp_path):
    np.save(tmp_path / "0.txt.npy", np.arange(3))
    (tmp_path / "0.txt").write_text("a cat")
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for name in ("0.txt", "0.txt.npy"):
            tar.add(tmp_path / name, name)
    sample = pinfeed.open(f"{tmp_path}/a.tar:txt")[0]
    assert list(sample) == ["txt"] and sample["txt"].tolist() == [0, 1, 2]


def test_text_stays_with_its_image_in_batches_that_are_kept(shard, device):
    loader = pinfeed.DataLoader(shard, 2, True, tar_text=["txt", "json"], device=device, prefetch=1)
    batches = [batch for _ in range(3) for batch in loader]
    loader.close()
    for batch in batches:
        numbers = batch["image"].numpy()[:, 0, 0, 0].tolist()
        assert batch["txt"] == [CAPTIONS[n] for n in numbers]
        assert [json.loads(each)["n"] for each in batch["json"]] == numbers
        assert batch["txt_length"].tolist() == [len(CAPTIONS[n].encode()) for n in numbers]


def test_text_is_not_uploaded_unless_it_is_widened(shard):
    loader = pinfeed.DataLoader(f"{shard}:txt", 7, device="opencl", transfer="staged")
    assert next(iter(loader))["txt"] == CAPTIONS
    assert loader.stats()["transferred_bytes"] < 100
    wide = next(iter(pinfeed.DataLoader(f"{shard}:txt", 7, dtype="float32")))["txt"]
    assert wide.shape == (7, 300) and wide.numpy()[0, :6].tolist() == list(b"a cat\0")


def test_indexing_and_collating(shard):
    source = pinfeed.open(f"{shard}:image", caption=f"{shard}:txt")
    assert source.fields["caption"].role == "text"
    assert source[2]["caption"] == CAPTIONS[2] and source[[4, 1]]["caption"] == [CAPTIONS[4], ""]
    loader = pinfeed.DataLoader(source, 7, collate_fn=lambda rows: [r["caption"] for r in rows])
    assert list(loader) == [CAPTIONS]


def test_text_comes_only_when_asked_for(shard):
    with pytest.warns(pinfeed.PinfeedWarning, match="text members are left out"):
        assert list(pinfeed.open(shard).fields) == ["image"]
    with pytest.raises(pinfeed.DataError, match=r'"text", but the members are .*txt'):
        pinfeed.open(shard, tar_text="text")


def test_marks_and_gzip(tmp_path):
    members = [gzip.compress(b"\xef\xbb\xbfmarked"), gzip.compress(b"y" * 5000)]
    source = pinfeed.open(write_shard(tmp_path / "a.tar", members, "txt.gz"), tar_text="txt")
    assert source[:]["txt"] == ["marked", "y" * 5000]


@pytest.mark.parametrize("bad", [b"caf\xe9", "wide".encode("utf-16"), b"\xed\xa0\x80", None])
def test_bad_text_is_named_or_skipped(tmp_path, bad):
    shard = write_shard(tmp_path / "a.tar", ["good", bad])
    with pytest.raises(pinfeed.DataError, match=r"a\.tar: 001\.txt: .*(not UTF-8|missing)"):
        list(pinfeed.DataLoader(shard, 2, tar_text="txt"))
    with pytest.warns(pinfeed.PinfeedWarning, match=r"001\.txt"):
        (batch,) = pinfeed.DataLoader(shard, 2, tar_text="txt", on_error="skip")
    assert batch["txt"] == ["good", ""] and batch.padding.tolist() == [False, True]


def test_the_command_saves_and_shows_text(cli, shard, tmp_path):
    rows = cli.rows(shard, "--tar-text", "txt", "--batch-size", 7, device="opencl")
    saved = [
        bytes(row[:n]).decode() for row, n in zip(rows["txt"], rows["txt_length"], strict=True)
    ]
    assert saved == CAPTIONS and not np.any(rows["txt"][0, 5:])
    assert "as text" in cli("inspect", f"{shard}:txt").stdout
    assert cli.json("inspect", f"{shard}:txt")["fields"][0]["role"] == "text"
    lines = cli("preview", f"{shard}:txt", "--device", "host", cwd=tmp_path).stdout.splitlines()
    assert [line.split(None, 1)[1:] for line in lines[2:4]] == [
        ["Grüße, 世界 🐈 "],
        ["nul and  [2J"],
    ]
    shown = cli.json(
        "preview", shard, "-o", "a.png", "--tar-text", "txt", "--device", "host", cwd=tmp_path
    )
    assert shown["captions"][0] == "a cat"


def as_codes(texts):
    return {
        "ids": [[ord(c) for c in text] for text in texts],
        "count": np.array([*map(len, texts)]),
    }


def decoded(batch):
    rows = zip(batch["ids"].tolist(), batch["ids_length"].tolist(), strict=True)
    return ["".join(map(chr, row[:length])) for row, length in rows]


@pytest.mark.parametrize("workers", [None, 0, 3])
def test_tokens_arrive_in_order_on_the_device(shard, device, workers):
    threads = []

    def tokenize(texts):
        threads.append(threading.current_thread())
        time.sleep(0.01 * (len(threads) % 2))  # so that a later batch can overtake
        return as_codes(texts)

    options = dict(tar_text="txt", device=device, num_workers=workers)
    loader = pinfeed.DataLoader(shard, 2, True, tokenize=tokenize, **options)
    plain = pinfeed.DataLoader(shard, 2, True, **options)
    for _ in range(2):
        for batch, expected in zip(loader, plain, strict=True):
            assert list(batch) == ["image", "ids", "ids_length", "count"]
            assert batch["ids"].device is batch["image"].device
            assert decoded(batch) == expected["txt"] and batch["ids"].dtype == np.int64
            assert np.array_equal(batch["image"], expected["image"])
    assert len(threads) == 8 and (threading.current_thread() in threads) == (workers == 0)


def test_the_state_counts_only_what_the_consumer_took(shard):
    def create(**options):
        return pinfeed.DataLoader(f"{shard}:txt", 1, True, tokenize=as_codes, **options)

    whole, first = create(), create(num_workers=3)
    expected = [decoded(batch) for _ in range(2) for batch in whole]
    seen = [decoded(batch) for batch in itertools.islice(first, 5)]
    resumed = create()
    resumed.load_state_dict(first.state_dict())
    assert seen + [decoded(batch) for _ in range(2) for batch in resumed] == expected
    resumed.set_epoch(1)
    assert decoded(next(iter(resumed))) == expected[7]
    assert not [each for each in threading.enumerate() if each.name.startswith("pinfeed-")]


def test_a_tokenizer_s_exception_comes_at_its_batch(shard):
    loader = pinfeed.DataLoader(f"{shard}:txt", 1, tokenize=lambda t: np.array([1 / len(t[0])]))
    batches = iter(loader)
    assert next(batches)["txt"].tolist() == [0.2]
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert [int(batch.indices[0]) for batch in batches] == [2, 3, 4, 5, 6]


def test_several_text_fields_and_a_collate_fn(shard):
    functions = {"txt": as_codes, "json": lambda texts: {"json": texts}}
    options = dict(tar_text=["txt", "json"], collate_fn=lambda rows: rows[0])
    row = next(iter(pinfeed.DataLoader(shard, 2, tokenize=functions, **options)))
    assert row["json"] == '{"n": 0}' and row["ids"].tolist() == list(b"a cat")


@pytest.mark.parametrize(
    ("texts", "tokenize", "message"),
    [
        (["txt", "json"], as_codes, "say which"),
        (["txt"], {"image": as_codes}, "the text fields are"),
        (["txt"], "gpt2", "takes a function"),
        (["txt"], lambda texts: [[1]], "for each of 2 texts"),
        (["txt"], lambda texts: None, "for each of 2 texts"),
        (["txt"], lambda texts: [object(), object()], "neither numbers nor text"),
        (["txt"], lambda texts: {"image": [1, 2]}, "has already"),
    ],
)
def test_tokenizers_that_do_not_fit(shard, texts, tokenize, message):
    with pytest.raises(pinfeed.Error, match=message):
        next(iter(pinfeed.DataLoader(shard, 2, tar_text=texts, tokenize=tokenize)))


def test_padding_that_would_miss_the_tokens_is_refused(shard):
    with pytest.raises(pinfeed.ArgumentError, match="do not reach what tokenize gives"):
        pinfeed.DataLoader(f"{shard}:txt", 2, tokenize=list, pad_divisor=8)


def test_tokens_take_pad_values(shard):
    def first(**pad):
        def tokenize(texts):
            return dict.fromkeys(("ids", "labels", "mask"), [[1] * len(t[:2]) for t in texts])

        return next(iter(pinfeed.DataLoader(f"{shard}:txt", 2, tokenize=tokenize, pad=pad)))

    batch = first(ids=50256)
    assert [batch[name].tolist()[1][0] for name in ("ids", "labels", "mask")] == [50256, -100, 0]
    for pad, message in ({"idz": 1}, "pad names 'idz'"), ({"ids": 0.5}, "cannot be padded"):
        with pytest.raises(pinfeed.ArgumentError, match=message):
            first(**pad)
