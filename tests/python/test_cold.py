"""What a first batch reads of files that are not in the page cache, and of very large ones."""

import io
import os
import tarfile
from pathlib import Path

import numpy as np
import pinfeed
import pytest
from PIL import Image

MIB = 1 << 20


def proc(file, key):
    lines = Path("/proc/self", file).read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key + ":"))


def evict(paths):
    for path in paths:
        with open(path, "rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@pytest.fixture
def folder(tmp_path):
    probe = tmp_path / "probe"
    probe.write_bytes(b"x" * MIB)
    evict([probe])
    if not Path("/proc/self/io").exists():
        pytest.skip("the kernel does not count reads")
    before = proc("io", "read_bytes")
    probe.read_bytes()
    if proc("io", "read_bytes") - before < MIB:
        pytest.skip("the temporary folder is not on a disk")
    yield tmp_path
    for path in tmp_path.iterdir():
        path.unlink()


def share_read(paths, batches=1, **options):
    """Of the files, by opening them and taking some batches. The first try loads the code."""
    for _ in range(2):
        evict(paths)
        before = proc("io", "read_bytes")
        with pinfeed.DataLoader(pinfeed.open(*paths), device="host", **options) as loader:
            taken = [batch.indices.copy() for _, batch in zip(range(batches), loader, strict=False)]
        del loader
        read = proc("io", "read_bytes") - before
    assert len(taken) == batches
    return read / sum(path.stat().st_size for path in paths)


def test_an_array_loads_by_rows_and_then_whole(folder):
    np.save(path := folder / "x.npy", np.ones((16000, 3000), np.uint8))
    options = dict(batch_size=32, shuffle=True, num_workers=0)
    assert share_read([path], **options) < 0.02
    assert 0.99 < share_read([path], 500, **options) < 1.2


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_opening_shards_reads_little_but_headers(folder, format):
    image = io.BytesIO()
    noise = np.random.default_rng(0).integers(0, 256, (330, 330, 3), np.uint8)
    Image.fromarray(noise).save(image, "jpeg", quality=95)
    paths = [folder / f"{shard}.tar" for shard in range(2)]
    for path in paths:
        with tarfile.open(path, "w", format=format) as tar:
            for sample in range(150):
                for suffix, content in ("jpg", image.getvalue()), ("cls", b"1"):
                    member = tarfile.TarInfo(f"{sample}.{suffix}")
                    member.size, member.mtime = len(content), 0.5
                    tar.addfile(member, io.BytesIO(content))
    assert share_read(paths, batch_size=4, shuffle=True, num_workers=0) < 0.15


@pytest.mark.parametrize("count", [1, 12])
def test_data_larger_than_memory_grows_no_page_tables(tmp_path, count):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    size = max(memory, 16 << 30) * (40 if count == 1 else 1) - MIB
    paths = [tmp_path / f"{part}.npy" for part in range(count)]
    try:
        for path in paths:
            np.lib.format.open_memmap(path, "w+", np.uint8, (size // 64, 64))[-1] = 7
    except OSError:
        pytest.skip("the file system has no sparse files of this size")

    def mapped(source):
        assert source[len(source) - 1]["x"].tolist() == [7] * 64
        maps = Path("/proc/self/maps").read_text()
        return sum(str(path) in maps for path in paths)

    assert mapped(pinfeed.open(*paths)) <= count // 3
    assert mapped(pinfeed.open(*paths, io="map")) == count
    for path in paths:
        path.unlink()
