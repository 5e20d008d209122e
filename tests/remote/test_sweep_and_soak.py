"""The programs of tests/faults, on remote files and the disk cache."""

import os
import tarfile

import numpy as np
import pytest

from tests.images.pictures import photo

BATCHES = int(os.environ.get("PINFEED_SOAK_BATCHES", 300))


@pytest.fixture
def run(build, watched, mock):
    np.save(mock.root / "small.npy", np.arange(12).reshape(4, 3))
    np.save(
        mock.root / "large.npy", np.random.default_rng(0).integers(0, 256, (256, 1 << 16), "u1")
    )
    with tarfile.open(mock.root / "shard.tar", "w") as tar:
        for number in range(4):
            photo(number, 24, 16).save(mock.root / f"{number}.jpg")
            tar.add(mock.root / f"{number}.jpg", f"{number}.jpg")
    (mock.root / "list.csv").write_text("0.jpg,a\n1.jpg,b\n")

    def run(program, first, job):
        command = [
            build / "tests" / "faults" / program,
            first,
            *job.replace("URL", mock.base).split(),
        ]
        done = watched(command, 240 + BATCHES / 10, env=os.environ | {"PINFEED_DEVICE": "host"})
        assert done.returncode == 0, done.stdout + done.stderr
        assert "PASSED" in done.stderr and mock.requests

    return run


@pytest.mark.parametrize(
    "job",
    [
        "--cache_size=0 URL/small.npy",
        "--cold URL/small.npy",
        "--cold --inline --crop URL/list.csv",
        "--crop URL/shard.tar",
    ],
)
def test_every_fault_ends_in_an_error_or_the_right_bytes(run, job):
    run("fail_each", "system", job)


@pytest.mark.parametrize(
    "job",
    [
        "URL/large.npy --memory_budget=8M --cache_size=0 -- --cache_size=4M",
        "URL/shard.tar --op=random-resized-crop:size=8",
    ],
)
def test_every_byte_is_right_and_resources_stay_flat(run, job):
    run("soak", str(BATCHES), job)
