"""A job that has warmed up allocates nothing for a sample or a batch, in any library."""

import tarfile

import numpy as np
import pytest

from tests.images.pictures import photo

COUNT = 64
RECIPE = (
    "--op=random-resized-crop:size=24:interpolation=random --op=random-horizontal-flip "
    "--op=timm-rand-augment --op=color-jitter:hue=0.1 --op=gaussian-blur:kernel_size=5 "
    "--mean=120 --std=60 --layout=chw"
)
JOBS = [
    "x.npy --op=random-crop:size=32:padding=4:padding_mode=reflect --op=random-horizontal-flip",
    f"x.npy {RECIPE}",
    f"x=x.npy m=m.npy --masks=m --views=2 {RECIPE}",
    "jpg --op=resize:size=28:interpolation=bicubic --op=center-crop:size=24",
    f"jpg {RECIPE}",
    f"jpg --cache=on {RECIPE}",
    f"shard.tar {RECIPE}",
    f"png {RECIPE}",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("allocations")
    np.save(folder / "x.npy", [np.array(photo(number, 32, 32)) for number in range(COUNT)])
    np.save(folder / "m.npy", np.load(folder / "x.npy")[..., 0] // 64)
    for suffix in ("jpg", "png"):
        (folder / suffix).mkdir()
        for number in range(COUNT):
            photo(number, 40 + number, 90 - number).save(folder / suffix / f"{number}.{suffix}")
    with tarfile.open(folder / "shard.tar", "w") as tar:
        tar.add(folder / "jpg", ".")
    return folder


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.replace(RECIPE, "recipe"))
def test_the_steady_state_allocates_nothing(build, watched, folder, job):
    job += " --device=host --batch_size=4 --workers=1 --shuffle=on"
    done = watched([build / "tests" / "faults" / "count_allocations", *job.split()], cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    allocations, samples = map(int, done.stdout.split())
    assert samples == 6 * COUNT
    assert allocations <= 3  # a scratch buffer may still grow, for a rare draw
