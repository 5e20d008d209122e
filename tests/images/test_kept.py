"""What the disk cache keeps of local files: shards' indexes, headers and JPEG checkpoints."""

import io
import os
import random
import time
import warnings
import wave
from pathlib import Path

import numpy as np
import pinfeed
import pytest

from .pictures import encode, photo, write_tar

SAMPLES = 300
FEW = 100  # reads, of which some twenty find out about the machine
PNGS = {width: encode(photo(width, width, 5)).ljust(400, b"\0") for width in (6, 7, 9)}


def entries(cache_dir):
    return sorted(
        path for path in cache_dir.rglob("*") if path.is_file() and path.stat().st_size > 256
    )


def settle():
    """A file has no version until the clock has ticked."""
    time.sleep(0.025)


def labelled(label=lambda number: number % 7):
    for number in range(SAMPLES):
        yield f"{number}.png", PNGS[6 + number % 2]
        yield f"{number}.cls", b"%d" % label(number)
        yield f"{number}.json", b'{"kind": "k%d", "n": %d}' % (number % 3, number)


def overwrite(path, content):
    """In place, and with the size and the modification time that it had."""
    before = path.stat()
    assert len(content) == before.st_size
    with path.open("r+b") as file:
        file.write(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def reads_in_opening(*inputs, **options):
    def count():
        return int(Path("/proc/self/io").read_text().split("syscr:")[1].split()[0])

    before = count()
    pinfeed.open(*inputs, io="read", **options)
    return count() - before


def everything(inputs, **options):
    """The fields, the rows, the warnings and the state."""
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        source = pinfeed.open(inputs, **options)
        with pinfeed.DataLoader(source, 1000, device="host") as loader:
            rows = {name: np.asarray(value).tolist() for name, value in next(iter(loader)).items()}
            return repr(source.fields), rows, [str(w.message) for w in heard], loader.state_dict()


def test_a_second_open_reads_no_header_and_each_option_has_its_own_index(tmp_path):
    tar = write_tar(tmp_path / "a.tar", labelled())
    settle()
    assert reads_in_opening(tar) > 4 * SAMPLES
    assert reads_in_opening(tar) < FEW
    ways = [(tar, {}), (tar, {"tar_text": ["json"]}), (f"{tar}:cls", {}), (f"left={tar}", {})]
    ways += [(f"label={tar}:json/{key}", {}) for key in ("kind", "n")]
    for given, options in ways:
        expected = everything(given, cache_size=0, **options)
        assert everything(given, **options) == everything(given, **options) == expected


def test_folders_labels_arrays_and_warnings_come_back_the_same(tmp_path):
    np.save(array := io.BytesIO(), np.arange(6, dtype="i2").reshape(2, 3))
    members = [(f"{'ba'[n % 2]}/{n}.npy", array.getvalue()) for n in range(SAMPLES)]
    tar = write_tar(tmp_path / "a.tar", [*members, ("a/x.xyz", b"?")])
    os.truncate(tar, 1024 * (SAMPLES + 1))
    settle()
    first = everything(tar)
    assert len(first[2]) == 2
    assert first[1]["label"][:2] == [1, 0]
    assert everything(tar) == first
    with pytest.warns(UserWarning, match="end mark|unknown kind"):
        assert reads_in_opening(tar) < FEW


@pytest.mark.parametrize("wait", [settle, lambda: None], ids=["later", "within a tick"])
def test_a_rewritten_shard_never_gets_an_old_index(tmp_path, wait):
    tar = write_tar(tmp_path / "a.tar", labelled())
    versions = [write_tar(tmp_path / "b", labelled(lambda _, n=n: n)).read_bytes() for n in (1, 2)]
    for turn in range(6):
        overwrite(tar, versions[turn % 2])
        wait()
        assert set(everything(f"{tar}:cls")[1]["label"]) == {1 + turn % 2}


def test_only_the_large_shard_that_changed_is_walked_again(tmp_path):
    tars = [
        write_tar(tmp_path / f"{n}.tar", [*labelled(), (".pad", bytes(16 << 20))]) for n in "ab"
    ]
    settle()
    both = reads_in_opening(tars, resize=4, center_crop=4)
    write_tar(tars[0], [("0.png", PNGS[6]), ("0.cls", b"5")])
    assert reads_in_opening(tars, resize=4, center_crop=4) < FEW < both
    assert everything(tars) == everything(tars, cache_size=0)


def test_sizes_are_kept_and_only_a_changed_image_is_read_again(tmp_path):
    for number in range(SAMPLES):
        (tmp_path / f"{number}.png").write_bytes(PNGS[6])
    settle()
    assert reads_in_opening(tmp_path) >= SAMPLES
    assert reads_in_opening(tmp_path) < FEW
    overwrite(tmp_path / "17.png", PNGS[9])
    assert reads_in_opening(tmp_path) < FEW
    assert pinfeed.open(tmp_path).fields["image"].shape == (5, 9, 3)
    assert everything(tmp_path) == everything(tmp_path, cache_size=0)


def test_sounds_headers_are_kept(tmp_path):
    def sound(frames, rate=8000):
        with wave.open(out := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(bytes(2 * frames))
        return out.getvalue()

    for number in range(SAMPLES):
        (tmp_path / f"{number}.wav").write_bytes(sound(10 + number % 9))
    settle()
    first = everything(tmp_path)
    assert reads_in_opening(tmp_path) < FEW
    assert everything(tmp_path) == first
    overwrite(tmp_path / "0.wav", sound(10, 4000))
    with pytest.raises(pinfeed.DataError, match="mixed sample rates"):
        pinfeed.open(tmp_path)


def test_a_tables_sizes_are_kept_for_each_column(tmp_path, cache_dir):
    import pyarrow as pa
    from pyarrow import parquet

    columns = {"a": [PNGS[6]] * SAMPLES, "b": [PNGS[9]] * SAMPLES}
    parquet.write_table(pa.table(columns), table := tmp_path / "a.parquet")
    settle()
    for _ in range(2):
        for name, width in ("a", 6), ("b", 9):
            assert pinfeed.open(table, columns=[name]).fields[name].shape == (5, width, 3)
    assert entries(cache_dir)


def test_checkpoints_damage_and_changed_files_change_no_pixel(tmp_path, cache_dir):
    jpegs = [encode(photo(n, 96, 96), "JPEG").ljust(8192, b"\0") for n in range(3)]
    for number in range(SAMPLES):
        (tmp_path / f"{number}.jpg").write_bytes(jpegs[number % 2])

    def pixels(**options):
        source = pinfeed.open(tmp_path, random_resized_crop=16, **options)
        with pinfeed.DataLoader(source, 100, device="host", shuffle=True, seed=1) as loader:
            return np.concatenate([np.array(batch["image"]) for batch in loader]).tobytes()

    expected = pixels(cache_size=0)
    assert not entries(cache_dir)
    assert pixels() == expected
    pages = {path: path.stat().st_ino for path in entries(cache_dir)}
    assert pixels() == expected
    assert len(pages) == 2
    assert {path: path.stat().st_ino for path in entries(cache_dir)} == pages

    first, second = pages
    content = bytearray(first.read_bytes())
    second.write_bytes(content)
    content[random.Random(0).randrange(len(content))] ^= 1
    first.write_bytes(content)
    assert pixels() == expected
    for number in range(0, SAMPLES, 7):
        overwrite(tmp_path / f"{number}.jpg", jpegs[2])
    assert pixels() == pixels(cache_size=0) != expected


def test_tiny_inputs_leave_nothing(tmp_path, cache_dir):
    members = [(f"{n}.jpg", encode(photo(n, 96, 96), "JPEG")) for n in range(8)]
    write_tar(tmp_path / "a.tar", members)
    (tmp_path / "folder").mkdir()
    for name, content in members:
        (tmp_path / "folder" / name).write_bytes(content)
    settle()
    everything([tmp_path / "a.tar"] * 2)
    everything(tmp_path / "folder")
    assert not cache_dir.exists()
