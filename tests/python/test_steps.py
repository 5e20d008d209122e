"""Python functions among the ops."""

import gc
import pickle

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from pinfeed import DataLoader, ops

X = np.random.default_rng(0).integers(0, 256, (12, 8, 10, 3), np.uint8)


def noise(image, generator):
    return generator.integers(0, 256, image.shape, np.uint8)


def halve(image, generator):
    image //= 2
    return image


def rows(loader):
    return np.concatenate([batch["x"].numpy() for batch in loader])


def test_a_function_runs_in_its_place_among_the_ops(tmp_path):
    def fade(image, generator):
        return image // np.arange(1, 7, dtype=np.uint8)[:, None]

    for number, image in enumerate(X):
        Image.fromarray(image).save(tmp_path / f"{number:02}.png")
    augment = [halve, ops.CenterCrop((4, 6)), fade, ops.RandomHorizontalFlip(1)]
    expected = fade(X[:, 2:6, 2:8] // 2, None)[:, :, ::-1]
    for source in pinfeed.open(X), f"x={tmp_path}":
        assert_array_equal(rows(DataLoader(source, 5, augment=augment)), expected)
    floats = DataLoader(pinfeed.open(X[..., 0] * 0.5), 5, augment=lambda image, _: -image)
    assert_array_equal(rows(floats), X[..., 0] * -0.5)


def test_its_draws_depend_on_the_seed_the_epoch_and_the_position_alone():
    source = pinfeed.open(X, augment=noise)
    loader = DataLoader(source, 4, num_workers=3)
    first, second = rows(loader), rows(loader)
    other = rows(DataLoader(source, 4, seed=1))
    twice = rows(DataLoader(source, 4, augment=noise))
    assert len({row.tobytes() for row in (*first, *second, *other, *twice)}) == 4 * len(X)
    assert_array_equal(rows(DataLoader(source, 5, num_workers=0)), first)
    next(iter(loader := DataLoader(source, 4)))
    resumed = DataLoader(source, 4)
    resumed.load_state_dict(loader.state_dict())
    assert_array_equal(rows(resumed), first[4:])


def test_a_source_keeps_its_functions_also_through_pickle():
    source = pinfeed.open(X, augment=[halve, ops.RandomApply([halve], 1)]).subset([3, 1])
    pickled = pickle.dumps(source)
    gc.collect()
    assert_array_equal(rows(DataLoader(source)), X[[3, 1]] // 4)
    del source
    gc.collect()
    assert_array_equal(rows(DataLoader(pickle.loads(pickled))), X[[3, 1]] // 4)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda image, _: 1 / 0, r"sample 0.*ZeroDivisionError.*test_steps.py, line"),
        (lambda image, _: image / 2, "must return uint8.*not float64"),
        (lambda image, _: image[1:], r"not uint8 of the shape \(7, 10, 3\)"),
        (lambda image, _: None, "must return"),
    ],
)
def test_a_failure_names_its_cause(function, message):
    with pytest.raises(pinfeed.UsageError, match=message):
        rows(DataLoader(pinfeed.open(X), augment=function))


def test_a_function_must_take_the_generator():
    with pytest.raises(pinfeed.ArgumentError, match=r"\(image, generator\)"):
        pinfeed.open(X, augment=lambda image: image)


def test_a_loader_may_be_collected_by_its_own_worker_and_outlive_the_program(python):
    python("""
        import gc, threading, numpy, pinfeed
        dropped, collected = threading.Event(), threading.Event()
        def collect(image, generator):
            if dropped.wait(0.01):
                gc.collect()
                collected.set()
            return image
        source = pinfeed.open(numpy.zeros((999, 2, 2)), augment=collect)
        gc.disable()
        cycle = [iter(pinfeed.DataLoader(source, 8, num_workers=1))]
        cycle.append(cycle)
        del cycle
        dropped.set()
        assert collected.wait(60)
        running = iter(pinfeed.DataLoader(source, 2, num_workers=2))
    """)
