"""A value that an option cannot mean is refused, or warned of, and never coerced in silence."""

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal

IMAGES = np.random.default_rng(0).integers(0, 256, (16, 4, 4, 3), np.uint8)


def load(**options):
    return next(iter(pinfeed.DataLoader(pinfeed.open(IMAGES), 16, **options)))["x"].numpy()


@pytest.mark.parametrize("chance", [0.1, np.float32(0.25), 1.0])
def test_a_chance_of_flipping_names_the_op(chance):
    with pytest.raises(pinfeed.ArgumentError, match="RandomHorizontalFlip"):
        load(flip=chance)
    with pytest.raises(pinfeed.ArgumentError, match="RandomHorizontalFlip"):
        pinfeed.open(IMAGES, flip=chance)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("flip", "vertical"),
        ("flip", [0.1]),
        ("cache", "2G"),
        ("shuffle", 1000),
        ("drop_last", "never"),
        ("log1p", 2),
        ("swap_rb", (2, 1, 0)),
        ("pin_memory", "cuda"),
        ("normalize_total", True),
        ("mean", True),
    ],
)
def test_a_value_of_another_kind_is_refused(option, value):
    with pytest.raises(pinfeed.ArgumentError, match=option):
        load(**{option: value})


def test_every_plain_way_to_say_yes_or_no_works():
    flipped = load(flip=True)
    assert (flipped != IMAGES).any()
    for yes in 1, np.True_, "True", "on", 0.5:
        assert_array_equal(load(flip=yes), flipped)
    for no in 0, 0.0, np.False_, "False", "off", None:
        assert_array_equal(load(flip=no, shuffle=no, swap_rb=no), IMAGES)
