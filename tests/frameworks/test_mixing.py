"""Erasing, MixUp and CutMix, against torchvision's and timm's, and on a device."""

import random

import numpy as np
import pinfeed
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pinfeed import ops
from scipy import stats
from timm.data.random_erasing import RandomErasing as TimmErasing
from torchvision.transforms import v2

IMAGES = np.random.default_rng(0).integers(0, 256, (50, 21, 30, 3), np.uint8)
LABELS = np.arange(50) % 7
NORMALISE = {"mean": [124.5, 116.5, 104.5], "std": [58, 57, 59], "layout": "chw"}
MIXES = [ops.MixUp(0.8, 7), ops.CutMix(num_classes=7)]
RECIPE = [
    ops.RandomInvert(),
    ops.RandomErasing(0.8, value="random", count=(1, 3)),
    ops.RandomChoice(MIXES),
]


def batches(augment, rows=8, source=None, **options):
    source = source or pinfeed.open(x=IMAGES, y=LABELS)
    loader = pinfeed.DataLoader(source, rows, augment=augment, **NORMALISE | options)
    return [{name: np.array(value) for name, value in batch.items()} for batch in loader]


def assert_alike(mine, wanted):
    assert np.min(stats.ks_2samp(np.array(mine, float), np.array(wanted, float)).pvalue) > 1e-3


def region(changed):
    """The top, left, height, width and area of what is set in a C x H x W array."""
    ys, xs = np.nonzero(changed.any(0))
    return [ys.min(), xs.min(), np.ptp(ys) + 1, np.ptp(xs) + 1, len(ys)] if len(ys) else [0] * 5


@pytest.mark.parametrize(
    "op, peer",
    [
        (ops.RandomErasing(value=9), v2.RandomErasing(value=9)),
        (ops.RandomErasing(1, (0.3, 0.9), (1, 4), 9), v2.RandomErasing(1, (0.3, 0.9), (1, 4), 9)),
        (
            ops.RandomErasing(0.7, (0.02, 1 / 3), value="random-colour", count=(1, 3)),
            TimmErasing(0.7, mode="rand", max_count=3, device="cpu"),
        ),
    ],
)
def test_erased_regions_spread_as_the_peers_do(op, peer):
    torch.manual_seed(0), random.seed(0)
    zeros = pinfeed.open(np.zeros((1500, 21, 30, 3), np.uint8))
    (batch,) = batches(op, 1500, zeros, mean=0, std=1)
    wanted = [region(peer(torch.zeros(3, 21, 30)).numpy()) for _ in range(1500)]
    assert_alike([region(row) for row in batch["x"]], wanted)


@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_erasing_writes_its_values_after_normalising_and_nothing_else(layout):
    options = {"layout": layout, "pad_divisor": 8, "rows": 50}
    (plain,), (erased,) = (
        batches(op, **options) for op in ([], ops.RandomErasing(1, value=(7, 8, 9)))
    )
    plain, erased = (
        np.moveaxis(each["x"], 1 if layout == "chw" else 3, 1) for each in (plain, erased)
    )
    for before, after in zip(plain, erased, strict=True):
        top, left, height, width, _ = region(before != after)
        assert height and top + height <= 21 and left + width <= 30
        before[:, top : top + height, left : left + width] = np.reshape([7, 8, 9], (3, 1, 1))
    assert_array_equal(plain, erased)


def test_noise_is_normal_and_new_in_every_value():
    (plain,), (erased,) = (batches(op, 50) for op in ([], ops.RandomErasing(1, value="random")))
    noise = erased["x"][plain["x"] != erased["x"]]
    assert stats.kstest(noise, "norm").pvalue > 1e-3 and len(set(noise)) > 0.97 * len(noise)


@pytest.mark.parametrize("name", ["MixUp", "CutMix"])
def test_mixing_is_torchvisions_for_the_share_that_it_drew(name):
    peer = getattr(v2, name)(num_classes=7)
    for plain, mixed in zip(batches([]), batches(getattr(ops, name)(num_classes=7)), strict=True):
        share = float(mixed["y"][1, plain["y"][1]])
        top, left, height, width, _ = region((plain["x"] != mixed["x"]).any(0))
        drawn = {"lam": share, "lam_adjusted": 1 - height * width / (21 * 30)}
        peer.make_params = lambda _, p=drawn | {"box": (left, top, left + width, top + height)}: p
        images, labels = peer(torch.from_numpy(plain["x"]), torch.from_numpy(plain["y"]))
        assert_allclose(mixed["x"], images, atol=1e-6)
        assert_allclose(mixed["y"], labels, atol=1e-6)
        assert_array_equal(mixed["y_hard"], plain["y"])


@pytest.mark.parametrize("name, alpha", [("MixUp", 0.2), ("MixUp", 3.0), ("CutMix", 1.0)])
def test_shares_spread_as_torchvisions_do(name, alpha):
    torch.manual_seed(0)
    pairs = pinfeed.open(x=np.zeros((2400, 21, 30, 3), np.uint8), y=np.arange(2400) % 2)
    mine = [batch["y"][0, 0] for batch in batches(getattr(ops, name)(alpha, 2), 2, pairs)]
    peer = getattr(v2, name)(alpha=alpha, num_classes=2)
    wanted = [peer(torch.zeros(2, 3, 21, 30), torch.arange(2))[1][0, 0] for _ in mine]
    assert_alike(np.round(mine, 3), np.round(wanted, 3))


@pytest.mark.parametrize(
    "options",
    [{}, {"dtype": "bfloat16", "layout": "hwc"}, {"dtype": "float16", "pad_divisor": 4}],
    ids=str,
)
def test_any_workers_and_a_device_give_the_same_bits(options):
    wanted = batches(RECIPE, 24, num_workers=0, **options)
    on_device = {"device": "opencl", "transfer": "staged", "device_transforms": True}
    for place in {"num_workers": 5}, on_device, on_device | {"device_ops": True}:
        np.testing.assert_equal(batches(RECIPE, 24, **place, **options), wanted)
    loader = pinfeed.DataLoader(
        pinfeed.open(x=IMAGES, y=LABELS), augment=RECIPE, **NORMALISE | on_device | options
    )
    assert list(loader) and loader.stats()["device_transforms"]


@pytest.mark.filterwarnings("ignore::pinfeed.PinfeedWarning")
def test_a_skipped_image_is_mixed_into_no_other(tmp_path):
    for number, name in enumerate("abc"):
        (tmp_path / name).mkdir()
        Image.fromarray(IMAGES[number]).save(tmp_path / name / "0.png")
    (tmp_path / "c" / "0.png").write_bytes((tmp_path / "c" / "0.png").read_bytes()[:99])
    images = pinfeed.open(tmp_path, on_error="skip")
    (batch,) = batches(ops.MixUp(99), source=images, device="opencl", device_transforms=True)
    assert_allclose(batch["label"].sum(1), [1, 1, 0], atol=1e-6)
    assert batch["label"][:2, :2].all() and not batch["image"][2].any()


def test_labels_that_are_shares_already_are_mixed_too():
    smooth = np.eye(7)[LABELS] * 0.9 + 0.1 / 7
    got = batches(ops.MixUp(labels_getter="soft"), source=pinfeed.open(x=IMAGES, soft=smooth))
    for batch, hard in zip(got, batches(ops.MixUp(num_classes=7)), strict=True):
        assert_allclose(batch["soft"], hard["y"] * 0.9 + 0.1 / 7, atol=1e-6)


@pytest.mark.parametrize(
    "augment, options, cause",
    [
        ([ops.RandomErasing(), ops.RandomInvert()], {}, "pixels come first"),
        ([MIXES[0], ops.RandomErasing()], {}, "pixels come first"),
        (ops.RandomChoice([ops.RandomInvert(), MIXES[0]]), {}, "only one of those kinds"),
        (ops.MixUp(), {}, "give the op's num_classes"),
        (ops.MixUp(num_classes=5), {}, "sample 5 has the label 5"),
        (ops.MixUp(num_classes=7, labels_getter="x"), {}, "mixing needs labels"),
        (MIXES[0], {"mean": None, "std": None}, "takes floats, not uint8"),
    ],
)
def test_what_cannot_work_is_refused(augment, options, cause):
    with pytest.raises(pinfeed.Error, match=cause):
        batches(augment, **options)


@pytest.mark.parametrize(
    "last, images, cause",
    [
        (ops.RandomErasing(), ["depth"], "apply to 'x', but the images are 'depth'"),
        (MIXES[0], ["x", "depth"], "'depth' could not follow"),
    ],
)
@pytest.mark.parametrize("first", [[], [ops.RandomHorizontalFlip()]])
def test_no_image_is_passed_over_in_silence(first, last, images, cause):
    source = pinfeed.open(x=IMAGES, depth=IMAGES, y=LABELS)
    with pytest.raises(pinfeed.ArgumentError, match=cause):
        batches([*first, last], source=source, image_field=images)


@pytest.mark.parametrize(
    "augment",
    [
        ops.RandomErasing(value=(1, 2)),
        ops.RandomApply([ops.RandomRotation(9, fill=(1, 2, 3, 4))]),
        [ops.Grayscale(), ops.Pad(1, fill=(1, 2, 3))],
    ],
)
def test_a_fill_must_fit_the_channels(augment):
    with pytest.raises(pinfeed.Error, match="give one, or one for each"):
        batches(augment, mean=0, std=1)


def test_a_column_of_class_numbers_is_not_taken_for_shares():
    with pytest.raises(pinfeed.DataError, match=r"label \[2\].*not N x 1"):
        batches(ops.MixUp(), 3, pinfeed.open(x=IMAGES[:3], y=LABELS[:3, None]))
    (batch,) = batches(ops.MixUp(), 2, pinfeed.open(x=IMAGES[:2], y=LABELS[:2, None]))
    assert_allclose(batch["y"].sum(), 1, 1e-6)


def test_part_of_a_concatenation_cannot_be_mixed():
    plain = pinfeed.open(x=IMAGES, y=LABELS)
    with pytest.raises(pinfeed.ArgumentError, match="only some"):
        pinfeed.concat(plain, pinfeed.open(plain, augment=MIXES[0]))
