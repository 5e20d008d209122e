"""The colour ops, the warps and the policies, against torchvision's and timm's."""

import random
from collections import Counter

import numpy as np
import pinfeed
import pytest
import torch
from PIL import Image
from pinfeed import ops
from scipy import spatial, stats
from timm.data.auto_augment import rand_augment_transform
from torchvision.transforms import v2

from tests.images.pictures import photo

LARGE = np.array(photo(1, 131, 96)) // 4 * 3 + 20  # with room for the contrast to grow
SMALL = np.array(Image.fromarray(LARGE).resize((27, 20)))
DRAWS = 1200
torch.set_num_threads(1)


def ours(op, image, count=1):
    source = pinfeed.open(np.broadcast_to(image, (count, *image.shape)))
    batch = next(iter(pinfeed.DataLoader(source, count, augment=op, output="numpy")))
    return batch["x"].astype(np.float32)


def theirs(transform, image, count=1, pillow=False):
    for seed in (torch.manual_seed, random.seed, np.random.seed):
        seed(0)
    if pillow:
        return np.array([transform(Image.fromarray(image)) for _ in range(count)], np.float32)
    tensor = torch.from_numpy(image).permute(2, 0, 1)
    return (
        torch.stack([transform(tensor) for _ in range(count)]).permute(0, 2, 3, 1).float().numpy()
    )


def both(name, arguments, image, count=1):
    transform = getattr(v2, name)(
        **{k: v2.AutoAugmentPolicy(v) if k == "policy" else v for k, v in arguments.items()}
    )
    pillow = arguments.get("interpolation") == "bicubic"
    return ours(getattr(ops, name)(**arguments), image, count), theirs(
        transform, image, count, pillow
    )


TURNED = {"degrees": (25, 25), "scale": (1.3, 1.3), "shear": (9, 9, -14, -14), "fill": 99}
GIVEN = [
    *(
        ("ColorJitter", {name: (factor, factor)})
        for name in ("brightness", "contrast", "saturation")
        for factor in (0, 0.37, 1.6)
    ),
    *(("ColorJitter", {"hue": (shift, shift)}) for shift in (-0.5, -0.13, 0.02, 0.41)),
    ("Grayscale", {}),
    ("Grayscale", {"num_output_channels": 3}),
    ("RandomGrayscale", {"p": 1}),
    ("GaussianBlur", {"kernel_size": (3, 9), "sigma": 1.7}),
    ("GaussianBlur", {"kernel_size": 95, "sigma": 5}),
    *(("RandomAdjustSharpness", {"sharpness_factor": factor, "p": 1}) for factor in (0, 1.9)),
    ("RandomSolarize", {"threshold": 100, "p": 1}),
    ("RandomPosterize", {"bits": 3, "p": 1}),
    *((name, {"p": 1}) for name in ("RandomEqualize", "RandomAutocontrast", "RandomInvert")),
    ("RandomRotation", {"degrees": (33, 33), "center": (10, 70)}),
    *(("RandomRotation", {"degrees": (a, a), "expand": True}) for a in (-71, 90, 180)),
    *(
        ("RandomAffine", TURNED | {"interpolation": each})
        for each in ("nearest", "bilinear", "bicubic")
    ),
    ("RandomAffine", {"degrees": (-140, -140), "center": (50, 40), "interpolation": "bilinear"}),
]


@pytest.mark.parametrize("channels", [3, 1])
@pytest.mark.parametrize("name, arguments", GIVEN, ids=str)
def test_given_parameters_give_torchvisions_pixels(name, arguments, channels):
    image = np.ascontiguousarray(LARGE[..., :channels])
    for_pillow = arguments.get("interpolation") == "bicubic"
    mine, wanted = both(name, arguments, image.squeeze() if for_pillow else image)
    assert mine.shape == wanted.shape
    assert np.abs(mine - wanted).mean() < 0.6
    if "degrees" not in arguments:
        assert np.abs(mine - wanted).max() <= 2


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_a_warp_takes_other_types(dtype):
    image = (LARGE.astype(int) * 50 - 3000).astype(dtype)
    mine, wanted = both("RandomAffine", TURNED | {"interpolation": "bilinear"}, image)
    assert np.abs(mine - wanted).mean() < 5


def test_a_warp_may_have_pillows_edges():
    arguments = TURNED | {"interpolation": "bilinear"}
    wanted = theirs(v2.RandomAffine(**arguments), SMALL, pillow=True)
    assert (
        np.abs(ours(ops.RandomAffine(**arguments, pillow_edges=True), SMALL) - wanted).mean() < 0.5
    )


def distinct(images):
    """The different images, flat and sorted, and how often each occurs. np.unique takes seconds."""
    repeats = Counter(image.tobytes() for image in images)
    keys = sorted(repeats)
    flat = np.array([np.frombuffer(key, images.dtype) for key in keys])
    return flat, np.array([repeats[key] for key in keys])


def assert_same_outcomes(mine, wanted):
    """Each image is one that the peer gives, and about as often."""
    outcomes, _ = distinct(wanted)
    # Outcomes that rounding could confuse count as one.
    near = spatial.distance.cdist(outcomes, outcomes, "cityblock") < 2.5 * outcomes.shape[1]
    counts = []
    for images in (mine, wanted):
        unique, repeats = distinct(images)
        errors = spatial.distance.cdist(unique, outcomes, "cityblock") / outcomes.shape[1]
        assert repeats[errors.min(1) > 1].sum() < 0.03 * len(images)  # the peer missed the rarest
        counts.append(np.bincount(near.argmax(1)[errors.argmin(1)], repeats, len(outcomes)))
    counts = np.array(counts)
    assert stats.chi2_contingency(counts[:, counts.sum(0) > 0]).pvalue > 1e-3


@pytest.mark.parametrize(
    "name, arguments",
    [
        ("RandAugment", {"num_ops": 1, "magnitude": 17, "interpolation": "bilinear", "fill": 7}),
        ("TrivialAugmentWide", {"num_magnitude_bins": 4, "interpolation": "bilinear"}),
        *(
            ("AutoAugment", {"policy": policy, "interpolation": "bilinear"})
            for policy in ("imagenet", "cifar10", "svhn")
        ),
        ("RandomGrayscale", {}),
        ("RandomSolarize", {"threshold": 99, "p": 0.3}),
    ],
    ids=str,
)
def test_a_policy_draws_torchvisions_changes(name, arguments):
    assert_same_outcomes(*both(name, arguments, SMALL, DRAWS))


@pytest.mark.parametrize("increasing", [False, True])
def test_timms_policy_draws_timms_changes(increasing):
    transform = rand_augment_transform(
        f"rand-m7-n1-p0.9-inc{increasing:d}", {"img_mean": (9, 8, 7)}
    )
    op = ops.TimmRandAugment(7, 1, 0.9, increasing=increasing, fill=(9, 8, 7))
    assert_same_outcomes(ours(op, SMALL, DRAWS), theirs(transform, SMALL, DRAWS, pillow=True))


def test_groups_draw_as_torchvisions_do():
    def recipe(kit):
        applied = kit.RandomApply([kit.RandomInvert(1), kit.RandomVerticalFlip()], 0.7)
        choices = [applied, kit.Grayscale(3), kit.RandomPosterize(2, 1)]
        return [
            kit.RandomChoice(choices, [3, 1, 2]),
            kit.RandomChoice([kit.RandomInvert(), applied]),
        ]

    assert_same_outcomes(
        ours(recipe(ops), SMALL, DRAWS), theirs(v2.Compose(recipe(v2)), SMALL, DRAWS)
    )


def assert_same_spread(mine, wanted):
    """In each channel's mean and deviation, and along random directions."""
    directions = np.random.default_rng(0).normal(size=(mine[0].size, 6))
    directions -= directions.mean(0)

    def features(images):
        along = images.reshape(len(images), -1) @ directions
        return np.hstack([images.mean((1, 2)), images.std((1, 2)), along])

    # Noise spreads out the outcomes that many draws share, and that differ in their rounding.
    first, second = features(mine), features(wanted)
    noise = np.random.default_rng(1).normal(size=(2, *first.shape)) * (second.std(0) / 4 + 0.2)
    assert stats.ks_2samp(first + noise[0], second + noise[1]).pvalue.min() > 1e-4


@pytest.mark.parametrize(
    "name, arguments",
    [
        ("ColorJitter", {"brightness": 1.2, "contrast": 0.4, "saturation": 0.8, "hue": 0.2}),
        ("GaussianBlur", {"kernel_size": 7}),
        ("RandomRotation", {"degrees": 50}),
        ("RandomAffine", {"degrees": 0, "translate": (0.4, 0.1)}),
        ("RandomAffine", {"degrees": (0, 20), "scale": (0.5, 1.2), "shear": 30}),
        ("RandAugment", {}),
    ],
    ids=str,
)
def test_parameters_spread_as_torchvisions_do(name, arguments):
    assert_same_spread(*both(name, arguments, SMALL, DRAWS))


@pytest.mark.parametrize("deviation", [3, 101])
def test_timms_magnitudes_spread_as_timms_do(deviation):
    transform = rand_augment_transform(f"rand-m9-n3-mstd{deviation}-inc1")
    op = ops.TimmRandAugment(9, 3, magnitude_std=deviation, increasing=True)
    assert_same_spread(ours(op, SMALL, DRAWS), theirs(transform, SMALL, DRAWS, pillow=True))


@pytest.mark.parametrize(
    "op, image, cause",
    [
        ("gaussian-blur:kernel_size=4", SMALL, "must be odd"),
        ("rand-augment:magnitude=31", SMALL, "below num_magnitude_bins"),
        ("random-choice:transforms=[grayscale]:p=1,2", SMALL, "one weight for each"),
        ("random-apply:transforms=grayscale", SMALL, r"written as \[OP;OP"),
        ("random-apply:transforms=[blur]", SMALL, "'blur': there is no such op"),
        ("random-apply:transforms=[grayscale]", SMALL, "channels by chance"),
        ("random-apply:transforms=[center-crop:size=4]", SMALL, "depends on chance"),
        ("random-rotation:degrees=9:expand=on", SMALL, "depends on chance"),
        ("random-grayscale:p=0", SMALL[..., :2], "1 or 3 channels, not 2"),
        ("random-apply:transforms=[random-equalize]:p=0", SMALL / 255, "takes uint8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_work_is_refused_at_once(op, image, cause):
    with pytest.raises(pinfeed.Error, match=cause):
        pinfeed.DataLoader(pinfeed.open(image[None]), augment=op)
