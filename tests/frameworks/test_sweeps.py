"""The resizes, crops, pads and flips, against torchvision's, Pillow's and timm's."""

import numpy as np
import pinfeed
import pytest
from PIL import Image, ImageOps
from pinfeed import ops
from timm.data.transforms import RandomResizedCropAndInterpolation
from torchvision.transforms import InterpolationMode, v2

from tests.frameworks.test_recipes import (
    DRAWS,
    SMALL,
    assert_same_outcomes,
    assert_same_spread,
    distinct,
    ours,
    theirs,
)
from tests.images.pictures import photo

PHOTO = np.array(photo(1, 160, 96))
# Only black and white, so a bicubic filter overshoots everywhere.
HARSH = np.random.default_rng(0).integers(0, 2, (96, 160, 3), np.uint8) * 255
SIZES = [(56, 56), (200, 333), (96, 70), (131, 160), (3, 2), 37]
MODES = ["constant", "edge", "reflect", "symmetric"]


def both(name, arguments, image, count=1, pillow=False):
    spelt = {k: InterpolationMode(v) if k == "interpolation" else v for k, v in arguments.items()}
    mine = ours(getattr(ops, name)(**arguments), image, count)
    wanted = theirs(getattr(v2, name)(**spelt), image, count, pillow)
    assert mine.shape == wanted.shape
    return mine, wanted


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("interpolation", ["bilinear", "bicubic"])
@pytest.mark.parametrize("channels", [3, 1])
def test_a_blending_resize_gives_torchvisions_pixels(interpolation, antialias, channels):
    for size in SIZES:
        for image in (PHOTO, HARSH):
            arguments = {"size": size, "interpolation": interpolation, "antialias": antialias}
            mine, wanted = both("Resize", arguments, np.ascontiguousarray(image[..., :channels]))
            assert np.abs(mine - wanted).mean() < 0.5
            assert np.abs(mine - wanted).max() <= 2


@pytest.mark.parametrize("image", [PHOTO, HARSH, HARSH.reshape(-1, 8, 3)], ids=np.shape)
def test_bicubic_is_nearly_pillows_to_the_bit(image):
    for size in SIZES[:4]:
        mine, wanted = both("Resize", {"size": size, "interpolation": "bicubic"}, image, 1, True)
        assert np.abs(mine - wanted).mean() < 0.05


@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "uint16"])
def test_bicubic_takes_wide_pixels(dtype, antialias):
    image = HARSH.astype(dtype) * 257
    for size in SIZES:
        wanted = theirs(
            v2.Resize(size, InterpolationMode.BICUBIC, None, antialias), image.astype("float32")
        )
        mine = ours(ops.Resize(size, "bicubic", None, antialias), image)
        assert np.abs(mine - (wanted.clip(0, 65535) if dtype == "uint16" else wanted)).max() < 32


@pytest.mark.parametrize("interpolation", ["nearest", "nearest-exact", "nearest-pillow"])
def test_nearest_picks_the_same_pixels_even_at_ties(interpolation):
    pillow = interpolation == "nearest-pillow"
    for seed in range(60):
        height, width, *size = map(int, np.random.default_rng(seed).integers(1, 50, 4) * 2)
        arguments = {"size": size, "interpolation": interpolation}
        peer = v2.Resize(size, InterpolationMode(interpolation.removesuffix("-pillow")))
        image = np.ascontiguousarray(HARSH[:height, :width])
        assert np.array_equal(ours(ops.Resize(**arguments), image), theirs(peer, image, 1, pillow))


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "int32", "int64", "float64"])
def test_nearest_takes_any_type(dtype):
    image = (PHOTO[..., 0] // 3 * (HARSH[..., 0] > 0)).astype(dtype)
    wanted = theirs(v2.Resize((50, 201), InterpolationMode.NEAREST), image[..., None].astype("f4"))
    assert np.array_equal(ours(ops.Resize((50, 201), "nearest"), image), wanted[..., 0])


def from_file(path, op):
    batch = next(iter(pinfeed.DataLoader(path.parent, 1, augment=op, output="numpy")))
    return batch["image"][0].astype(np.float32)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_file_gives_what_its_upright_pixels_do(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / "turned.png"
    Image.fromarray(HARSH).save(path, exif=exif)
    upright = np.array(ImageOps.exif_transpose(Image.open(path)))
    for interpolation in ("bicubic", "nearest", "nearest-exact", "nearest-pillow"):
        recipe = [
            ops.Resize((56, 70), interpolation),
            ops.Pad((9, 0, 2, 30), padding_mode="reflect"),
            ops.CenterCrop((60, 77)),
            ops.RandomHorizontalFlip(1),
        ]
        error = np.abs(from_file(path, recipe) - ours(recipe, upright)[0]).mean()
        assert error <= (0.02 if interpolation == "bicubic" else 0)


@pytest.mark.parametrize(
    "interpolation, antialias", [("bicubic", True), ("bilinear", False), ("nearest", True)]
)
def test_a_large_jpeg_is_reduced_only_where_that_does_not_show(tmp_path, interpolation, antialias):
    path = tmp_path / "large.jpg"
    photo(2, 1100, 900).save(path, quality=95)
    peer = v2.Resize((100, 120), InterpolationMode(interpolation), antialias=antialias)
    mine = from_file(path, ops.Resize((100, 120), interpolation, antialias=antialias))
    assert np.abs(mine - theirs(peer, np.array(Image.open(path)))[0]).mean() < 0.7


@pytest.mark.parametrize("size, max_size", [(40, 50), (40, 67), (40, 66), (None, 45), (None, 301)])
def test_max_size_limits_the_long_side(size, max_size):
    for image in (PHOTO, np.ascontiguousarray(PHOTO.swapaxes(0, 1))):
        mine, wanted = both("Resize", {"size": size, "max_size": max_size}, image)
        assert np.abs(mine - wanted).mean() < 0.5


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("padding", [3, (0, 5), (1, 2, 3, 4), (-4, 7, 30, -2), 70], ids=str)
def test_pad_gives_torchvisions_pixels(padding, mode):
    arguments = {"padding": padding, "padding_mode": mode, "fill": (1, 20, 255)}
    assert np.array_equal(*both("Pad", arguments, SMALL, pillow=True))


@pytest.mark.parametrize("dtype, fill", [("int16", -7), ("float32", 0.25), ("int64", 255)])
def test_a_fill_has_the_pixels_type(dtype, fill):
    assert np.array_equal(*both("Pad", {"padding": 2, "fill": fill}, SMALL.astype(dtype)))


@pytest.mark.parametrize(
    "name, arguments",
    [
        *(("RandomCrop", {"size": (19, 26), "padding": 2, "padding_mode": m}) for m in MODES),
        ("RandomCrop", {"size": (20, 27), "padding": (3, 0, 1, 5), "fill": 200}),
        ("RandomCrop", {"size": (24, 25), "padding": (0, 1), "pad_if_needed": True}),
        ("RandomCrop", {"size": (22, 31), "pad_if_needed": True, "padding_mode": "edge"}),
        ("RandomHorizontalFlip", {"p": 0.2}),
        ("RandomVerticalFlip", {"p": 0.7}),
    ],
    ids=str,
)
def test_crops_and_flips_fall_as_torchvisions_do(name, arguments):
    mine, wanted = both(name, arguments, SMALL, DRAWS)
    assert np.array_equal(distinct(mine)[0], distinct(wanted)[0])
    assert_same_outcomes(mine, wanted)


@pytest.mark.parametrize("interpolation", ["bicubic", "nearest"])
def test_resized_crops_spread_as_torchvisions_do(interpolation):
    arguments = {"size": 12, "scale": (0.2, 1), "interpolation": interpolation}
    assert_same_spread(*both("RandomResizedCrop", arguments, SMALL, DRAWS))


def test_a_random_filter_is_drawn_as_timms_is():
    image = np.ascontiguousarray(HARSH[:16, :16])
    whole = {"size": 12, "scale": (1, 1), "ratio": (1, 1), "interpolation": "random"}
    wanted = theirs(RandomResizedCropAndInterpolation(**whole), image, DRAWS, pillow=True)
    for op in (ops.RandomResizedCrop(**whole), ops.Resize(12, "random")):
        assert_same_outcomes(ours(op, image, DRAWS), wanted)


@pytest.mark.parametrize(
    "op, dtype, cause",
    [
        ("resize", "uint8", "size is required"),
        ("resize:size=8:max_size=8", "uint8", "above size"),
        ("resize:size=8x9:max_size=20", "uint8", "one number"),
        ("resize:size=8:interpolation=bicubic", "int32", "interpolation=nearest"),
        ("pad:padding=1,2,3", "uint8", "1, 2 or 4 whole"),
        ("random-crop:size=4:padding=1.5", "uint8", "1, 2 or 4 whole"),
        ("pad:padding=-10", "uint8", "leaves nothing"),
        ("pad:padding=900000", "uint8", "pixels"),
        ("pad:padding=1:fill=1", "float16", "a fill of 0"),
        ("random-crop:size=21", "uint8", "pad_if_needed"),
    ],
)
def test_what_cannot_work_is_refused_at_once(op, dtype, cause):
    with pytest.raises(pinfeed.Error, match=cause):
        pinfeed.DataLoader(pinfeed.open(SMALL[None].astype(dtype)), augment=op)
