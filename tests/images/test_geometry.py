"""Geometry against torchvision, mixed sizes against MMEngine, and the cache."""

import numpy as np
import pytest
import torch
from mmengine.model import ImgDataPreprocessor
from PIL import Image
from scipy.stats import ks_2samp
from torchvision import transforms as T

from .pictures import assert_same, difference, exif, photo, save, unpadded, upright

SIZES = [(97, 61), (61, 97), (64, 64), (131, 20), (15, 22), (400, 300), (803, 1101), (66, 69)]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for i, size in enumerate(SIZES * 2):
        suffix = ("jpg", "png", "webp")[i % 3]
        save(folder / f"{i:02}.{suffix}", photo(i, *size), exif=exif(1 + (i + i // 8) % 8))
    return folder


def originals(folder):
    return [upright(path) for path in sorted(folder.iterdir())]


@pytest.mark.parametrize(
    ("options", "transform"),
    [
        ("--resize 40", T.Resize(40)),
        ("--resize 33x71", T.Resize((33, 71))),
        ("--resize 48 --center-crop 41", T.Compose([T.Resize(48), T.CenterCrop(41)])),
        ("--resize 30 --center-crop 37", T.Compose([T.Resize(30), T.CenterCrop(37)])),
    ],
)
def test_resize(cli, mixed, options, transform):
    rows = unpadded(cli.batches(mixed, *options.split()))
    for row, image in zip(rows, originals(mixed), strict=True):
        assert difference(row, transform(image)).mean() < (1 if image.width > 150 else 0.4)


def test_resize_of_public_photos(cli, shared_data):
    paths = [*shared_data.glob("jpeg/phone/*"), *shared_data.glob("jpeg/exif-landscape/*")]
    paths += shared_data.glob("jpeg/scikit-image/*")
    images = [upright(path) for path in paths]
    for side in (64, 224):
        rows = unpadded(cli.batches(*paths, "--resize", side))
        for row, image in zip(rows, images, strict=True):
            assert difference(row, T.Resize(side)(image)).mean() < 1


@pytest.mark.parametrize("side", [17, 30, 64])
def test_center_crop_is_a_region_of_the_whole(cli, mixed, side):
    whole = [Image.fromarray(row) for row in unpadded(cli.batches(mixed, "--batch-size", 1))]
    rows = cli.rows(mixed, "--center-crop", side, "--epochs", 2)["image"]
    assert_same(rows, [T.CenterCrop(side)(image) for image in whole] * 2)


def test_flip_mirrors_half_and_changes_nothing_else(cli, mixed):
    for options in (["--random-resized-crop", 24], ["--center-crop", 25], ["--resize", 20]):
        plain = unpadded(cli.batches(mixed, *options, "--epochs", 8))
        rows = unpadded(cli.batches(mixed, *options, "--epochs", 8, "--flip"))
        pairs = list(zip(rows, plain, strict=True))
        flipped = sum(np.array_equal(a, b[:, ::-1]) for a, b in pairs)
        assert 44 < flipped < 84
        assert flipped + sum(np.array_equal(a, b) for a, b in pairs) == len(pairs)


@pytest.mark.parametrize(("width", "height"), [(120, 90), (200, 24)])
def test_random_resized_crop(cli, tmp_path, width, height):
    """Red and green are the coordinates, so an enlarged crop's corners tell its box."""
    y, x = np.mgrid[:height, :width]
    grain = np.random.default_rng(0).integers(0, 256, x.shape)
    image = Image.fromarray(np.stack([x, y, grain], axis=-1).astype("u1"))
    path = save(tmp_path / "a.png", image.transpose(Image.ROTATE_90), exif=exif(6))
    rows = cli.rows(*[path] * 100, "--random-resized-crop", 120, "--epochs", 8)["image"]
    left, top = rows[:, 0, 0, :2].astype(int).T
    right, bottom = rows[:, -1, -1, :2].astype(int).T + 1
    for row, box in zip(rows[:20], zip(left, top, right, bottom, strict=True), strict=False):
        assert difference(row, image.crop(box).resize((120, 120), Image.BILINEAR)).max() <= 1
    torch.manual_seed(0)
    theirs = [T.RandomResizedCrop.get_params(image, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(1500)]
    i, j, h, w = np.array(theirs).T
    across, down = right - left, bottom - top
    for pair in [(top, i), (left, j), (across * down, w * h), (across / down, w / h)]:
        assert ks_2samp(*pair, method="asymp").pvalue > 0.001


@pytest.mark.parametrize(
    "options",
    [
        "--flip",
        "--random-resized-crop 32 --flip",
        "--resize 50 --random-resized-crop 32 --flip",
        "--resize 30 --center-crop 37 --flip",
    ],
)
def test_the_cache_and_the_workers_change_nothing(cli, mixed, options):
    arguments = [mixed, *options.split(), "--shuffle", "--epochs", 3, "--batch-size", 2]
    plain = unpadded(cli.batches(*arguments, "--workers", 1))
    assert_same(unpadded(cli.batches(*arguments, "--cache", "--workers", 3)), plain)
    if "crop" in options:
        tight = cli.batches(*arguments, "--cache", "--memory-budget", "200K")
        assert_same(unpadded(tight), plain)


@pytest.mark.parametrize("bound", [[], ["--max-size", "1200x1200"]])
def test_mixed_sizes_as_mmengine(cli, mixed, bound):
    mean, std = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
    images = unpadded(cli.batches(mixed, "--batch-size", 1))
    saved = cli.batches(
        *(mixed, "--batch-size", 5, "--layout", "chw", "--swap-rb", *bound),
        *("--mean", ",".join(map(str, mean)), "--std", ",".join(map(str, std))),
        *("--pad-divisor", 32, "--pad-value", 114),
    )
    reference = ImgDataPreprocessor(mean, std, pad_size_divisor=32, pad_value=114, rgb_to_bgr=True)
    for step, (ours, sizes) in enumerate(zip(saved["image"], saved["image_size"], strict=True)):
        batch = images[5 * step : 5 * step + 5]
        inputs = [torch.from_numpy(image.copy()).permute(2, 0, 1) for image in batch]
        theirs = reference({"inputs": inputs})["inputs"].numpy()
        assert ours.shape == theirs.shape and np.abs(ours - theirs).max() < 1e-5
        assert sizes.tolist() == [list(image.shape[:2]) for image in batch]


def test_an_image_past_the_maximum_size(cli, mixed):
    message = cli("run", mixed, "--max-size", "500x500", "--device", "host", status=1).stderr
    assert "06.jpg" in message and "--max-size" in message


def test_two_crops_conflict(cli, mixed):
    assert (
        "not both"
        in cli("run", mixed, "--center-crop", 8, "--random-resized-crop", 8, status=2).stderr
    )
