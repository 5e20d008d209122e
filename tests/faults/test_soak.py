"""Runs soak.c on each kind of job. PINFEED_SOAK_BATCHES makes the runs longer."""

import os
import struct
import tarfile

import numpy as np
import pytest

from tests.images.pictures import photo

BATCHES = int(os.environ.get("PINFEED_SOAK_BATCHES", 300))
CROP = "--op=random-resized-crop:size=16 --op=random-horizontal-flip"
# The options after "--" must not change a byte.
JOBS = {
    "ops": f"jpg {CROP} --op=rand-augment --op=random-erasing --op=cut-mix --std=60",
    "device ops": f"x.npy {CROP} -- --device_ops=on",
    "checkpoints": f"shard.tar {CROP} -- --decode=host",
    "device decoding": f"jpg {CROP} -- --decode=device",
    "image cache": "jpg --resize=16x16 -- --cache=on",
    "targets": f"x=x.npy m=m.npy --masks=m --views=2 {CROP}",
    "tokens": "corpus.idx --seq_len=16 --position_ids=on -- --io=read",
    "packing": "corpus.idx --documents=on --pack=32",
    "buckets": "corpus.idx --documents=on --bucket=on --bucket_size=4",
    "mixture": "corpus.idx corpus.idx --seq_len=16 --mix=3,1",
    "zarr": "x.zarr -- --io=read",
    "patches": "x=x.zarr m=m.npy --patch=8x8 -- --io=read",
    "table": "table.parquet",
    "sound": "sounds --sample_rate=8000 --duration=0.02",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import soundfile
    import zarr

    folder, rng = tmp_path_factory.mktemp("soak"), np.random.default_rng(0)
    np.save(folder / "x.npy", [np.array(photo(number, 24, 24)) for number in range(32)])
    shards = {"chunks": (2, 16, 16, 3), "shards": (8, 32, 16, 3)}
    zarr.create_array(folder / "x.zarr", data=np.load(folder / "x.npy"), **shards)
    np.save(folder / "m.npy", np.load(folder / "x.npy")[..., 0] // 64)
    for number in range(32):
        (folder / "jpg" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        photo(number, 40 + number, 90 - number).save(
            folder / f"jpg/{'ab'[number % 2]}/{number}.jpg"
        )
    with tarfile.open(folder / "shard.tar", "w") as tar:
        tar.add(folder / "jpg" / "a", ".")

    lengths = rng.integers(1, 30, 100, np.int32)
    rng.integers(0, 999, lengths.sum(), np.int32).tofile(folder / "corpus.bin")
    starts = 4 * (np.cumsum(lengths, dtype=np.int64) - lengths)
    head = struct.pack("<9sQB2Q", b"MMIDIDX", 1, 4, 100, 101)
    (folder / "corpus.idx").write_bytes(b"".join([head, lengths, starts, np.arange(101)]))
    (folder / "table.parquet").write_bytes(b"PAR1")

    (folder / "sounds").mkdir()
    for number, suffix in enumerate(["wav", "flac", "mp3", "ogg"] * 2):
        soundfile.write(folder / f"sounds/{number}.{suffix}", rng.uniform(-0.5, 0.5, 900), 16000)
    return folder


@pytest.fixture
def soak(build, watched, simdevice, folder):
    def run(job):
        delays = {"PINFEED_DEVICE": "opencl", "PINFEED_SIMDEVICE": "delay_us=50,jitter_us=200"}
        command = [build / "tests" / "faults" / "soak", str(BATCHES), *job.split()]
        done = watched(command, 120 + BATCHES / 10, cwd=folder, env=os.environ | simdevice | delays)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "OpenCL objects" in done.stdout

    return run


@pytest.mark.parametrize("name", JOBS)
def test_every_byte_is_right_and_resources_stay_flat(soak, name):
    soak(JOBS[name])
