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
        ("shuffle", 0.1),
        ("drop_last", 0.5),
        ("log1p", 2),
        ("swap_rb", (2, 1, 0)),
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
    assert_array_equal(load(shuffle=2, pin_memory=2), load(shuffle=True))
    for no in 0, 0.0, np.False_, "False", "off", None:
        assert_array_equal(load(flip=no, shuffle=no, swap_rb=no), IMAGES)


@pytest.mark.parametrize("native", [True, False])
def test_statistics_for_a_unit_range_get_one_warning(native):
    dataset = pinfeed.open(IMAGES) if native else list(IMAGES)
    loader = pinfeed.DataLoader(dataset, 4, mean=0.485, std=0.229)
    with pytest.warns(pinfeed.PinfeedWarning, match=r"mean=.123.675.*std=.58.395") as warned:
        assert len([*loader, *loader]) == 8
    assert len(warned) == 1


@pytest.mark.filterwarnings("error")
def test_statistics_in_the_inputs_units_get_none():
    load(mean=123.675, std=58.395)
    load(mean=0, std=255)
    load(mean=0.5, std=0.2, log1p=True)
    list(pinfeed.DataLoader(pinfeed.open(IMAGES / 255), 16, mean=0.485, std=0.229))


def test_the_command_gives_that_warning_too(cli, tmp_path):
    np.save(path := tmp_path / "x.npy", IMAGES)
    job = "run", path, "--mean", "0.485,0.456,0.406", "--std", "0.5", "--epochs", 2
    (line,) = cli(*job).stderr.splitlines()
    assert "warning" in line
    assert "--mean 123.675,116.28,103.53 and --std 127.5" in line


def test_a_state_or_a_trace_replaces_only_its_own_kind(tmp_path):
    np.save(path := tmp_path / "x.npy", IMAGES)
    with pytest.raises(pinfeed.FileError, match="not a saved state"):
        pinfeed.DataLoader(path).save_state(path)
    with pytest.raises(pinfeed.FileError, match="not a trace"):
        pinfeed.DataLoader(path, trace=path)
    loader = pinfeed.DataLoader(path, trace=tmp_path / "later")
    (tmp_path / "later").hardlink_to(path)
    with pytest.raises(pinfeed.FileError, match="not a trace"):
        list(loader)
    assert_array_equal(np.load(path), IMAGES)
