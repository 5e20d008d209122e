"""Opening remote inputs: round trips overlap, and a later open repeats none that it can spare."""

import collections
import io
import os
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pinfeed
import pytest
from PIL import Image

FILES = 24


def png(width, size=0):
    Image.new("RGB", (width, 3)).save(out := io.BytesIO(), "PNG")
    return out.getvalue().ljust(size, b"\0")


def tar_of(members):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as tar:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(content), 0.5  # a pax header, as WebDataset writes
            tar.addfile(member, io.BytesIO(content))
    return out.getvalue()


def write_shards(root, shards, samples, image=b""):
    for shard in range(shards):
        members = []
        for number in range(shard * samples, (shard + 1) * samples):
            members += [(f"{number}.cls", b"%d" % number), (f"{number}.png", image or png(4))]
        (root / f"{shard}.tar").write_bytes(tar_of(members))


def labels(given, **options):
    with pinfeed.DataLoader(pinfeed.open(given, **options), 10000, device="host") as loader:
        return np.asarray(next(iter(loader))["label"]).tolist()


def gets(site):
    return [r for r in site.requests if r.method == "GET" and r.sent > 1]


def test_a_second_open_asks_once_for_each_shard_and_sees_a_change(nginx):
    write_shards(nginx.root, FILES, 3)
    pattern = nginx.url(f"{{0..{FILES - 1}}}.tar")
    assert labels(pattern) == list(range(3 * FILES))
    nginx.forget()
    pinfeed.open(pattern)
    assert len(nginx.requests) <= FILES + 2
    assert not gets(nginx)

    changed = nginx.root / "5.tar"
    changed.write_bytes(tar_of([("a.cls", b"99"), ("a.png", png(4))]))
    os.utime(changed, (time.time() - 100,) * 2)
    nginx.forget()
    assert labels(pattern)[14:17] == [14, 99, 18]
    assert {request.path.rpartition("/")[2] for request in gets(nginx)} == {"5.tar"}


def test_a_long_range_on_s3_is_listed_and_a_missing_file_is_still_an_error(s3):
    for number in range(256):
        np.save(s3.root / f"{number}.npy", np.zeros((1, 1)))
    assert len(pinfeed.open(s3.url("{0..255}.npy"))) == 256
    (s3.root / "100.npy").unlink()
    with pytest.raises(OSError, match=r"cannot open .*/100\.npy"):
        pinfeed.open(s3.url("{0..255}.npy"))


def test_a_first_open_streams_so_that_no_byte_comes_twice(nginx):
    write_shards(nginx.root, 2, 60, png(4, 100_000))
    assert labels(nginx.url("{0..1}.tar")) == list(range(120))
    assert nginx.sent < 1.05 * sum(path.stat().st_size for path in nginx.root.iterdir())
    assert len(nginx.requests) < 120


def test_ranks_on_one_machine_walk_each_shard_once(nginx):
    write_shards(nginx.root, 8, 20, png(4, 50_000))
    options = {"resize": 2, "center_crop": 2}
    with ThreadPoolExecutor(3) as ranks:
        opened = ranks.map(lambda _: pinfeed.open(nginx.url("{0..7}.tar"), **options), range(3))
        assert [len(source) for source in opened] == [160] * 3
    assert nginx.sent < 1.3 * sum(path.stat().st_size for path in nginx.root.iterdir())


@pytest.fixture
def one_of_many_machines(monkeypatch):
    for name, value in ("RANK", 0), ("WORLD_SIZE", 8), ("LOCAL_RANK", 0), ("LOCAL_WORLD_SIZE", 1):
        monkeypatch.setenv(name, str(value))


def test_a_rank_among_machines_fetches_only_headers(nginx, one_of_many_machines):
    write_shards(nginx.root, 1, 130, png(4, 100_000))
    source = pinfeed.open(nginx.url("0.tar"), resize=2, center_crop=2)
    assert len(source) == 130
    assert nginx.sent < 0.15 * (nginx.root / "0.tar").stat().st_size
    assert len(nginx.requests) < 1.2 * 130


@pytest.mark.parametrize("damaged", [False, True])
def test_hops_are_not_misled_by_members_that_look_like_headers(nginx, damaged):
    decoy = tar_of((f"decoy{n}.cls", bytes(20_000)) for n in range(40))
    members = [m for n in range(20) for m in [(f"{n}.cls", b"%d" % n), (f"{n}.log", decoy)]]
    content = bytearray(tar_of(members))
    if damaged:
        content[content.index(b"\00018.cls\0") + 1] ^= 1
    (nginx.root / "a.tar").write_bytes(content)
    if not damaged:
        assert labels(nginx.url("a.tar"), cache_size=0) == list(range(20))
        return
    with pytest.raises(pinfeed.DataError, match="fails its checksum"):
        pinfeed.open(nginx.url("a.tar"), cache_size=0)


def write_arrays(root):
    for number in range(FILES):
        np.save(root / f"{number}.npy", np.zeros((2, 3)))
    return f"{{0..{FILES - 1}}}.npy", {}


def write_archives(root):
    for number in range(FILES):
        np.savez(root / f"{number}.npz", x=np.zeros((2, 3)))
    return f"{{0..{FILES - 1}}}.npz", {}


def write_tokens(root):
    for number in range(FILES):
        np.arange(9, dtype="u2").tofile(root / f"{number}.bin")
    return "*.bin", {"seq_len": 4, "token_dtype": "uint16"}


def write_tables(root):
    import pyarrow as pa
    from pyarrow import parquet

    for number in range(FILES):
        parquet.write_table(pa.table({"x": np.arange(40_000)}), root / f"{number}.parquet")
    return "*.parquet", {}


def write_classes(root):
    for number in range(FILES):
        (root / f"{number}/deeper").mkdir(parents=True)
        (root / f"{number}/deeper/a.png").write_bytes(png(4 + number))
    return "", {}


def write_tars(root):
    write_shards(root, FILES, 4)
    return "*.tar", {}


@pytest.mark.filterwarnings("ignore:.*a class of its own")
@pytest.mark.parametrize(
    "write", [write_arrays, write_archives, write_tokens, write_tables, write_classes, write_tars]
)
def test_round_trips_overlap(mock, write):
    """Each request waits a while for company. Those that get none must not be one for each file."""
    name, options = write(mock.root)
    answer, arrival, counts = mock.answer, threading.Condition(), collections.Counter()

    def answer_in_company(request):
        with arrival:
            counts["waiting"] += 1
            arrival.notify_all()
            counts["alone"] += counts["waiting"] == 1 and not arrival.wait(0.03)
        time.sleep(0.005)
        with arrival:
            counts["waiting"] -= 1
        return answer(request)

    mock.answer = answer_in_company
    source = pinfeed.open(mock.url(name), **options)
    assert len(source) == len(pinfeed.open(mock.root / name, **options))
    assert 0 < counts["alone"] < FILES
