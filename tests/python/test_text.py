"""Text fields, from the captions of shards."""

import gzip
import io
import json
import tarfile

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
