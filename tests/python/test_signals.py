"""What a signal's handler raises, also while the library calls Python on the main thread."""

import gc
import itertools
import signal
import sys
import threading
import time

import h5py
import numpy as np
import pinfeed
import pytest
from fsspec.implementations.local import LocalFileSystem
from numpy.testing import assert_array_equal
from PIL import Image

X = np.random.default_rng(0).integers(0, 256, (8, 4, 4, 3), np.uint8)


class Stall:
    """Once it is armed, its first call sends a signal, and every call waits for its end."""

    def __init__(self):
        self._first, self._over = threading.Lock(), threading.Event()
        self.is_armed = self.was_outwaited = False

    def __call__(self):
        if self.is_armed and self._first.acquire(blocking=False):
            time.sleep(0.05)  # past one slice of the loader's wait
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        if self.is_armed and not self._over.wait(30):
            self.was_outwaited = True
            self.end()

    def end(self):
        self._over.set()


@pytest.fixture
def stall(monkeypatch):
    """It also precedes each read of a file:// URL."""
    stall, read = Stall(), LocalFileSystem.cat_file
    monkeypatch.setattr(LocalFileSystem, "cat_file", lambda *a, **k: stall() or read(*a, **k))
    handler = signal.getsignal(signal.SIGUSR1)
    yield stall
    stall.end()
    signal.signal(signal.SIGUSR1, handler)


def function(folder, stall):
    return pinfeed.open(X, augment=lambda image, _: stall() or image), X


def lazy_array(folder, stall):
    class Slow(h5py.Dataset):
        def __getitem__(self, key):
            return stall() or super().__getitem__(key)

    stored = h5py.File(folder / "a.h5", "w").create_dataset("x", data=X)
    return pinfeed.open(Slow(stored.id)), X


def images(folder, stall):
    for number, image in enumerate(X):
        Image.fromarray(image).save(folder / f"{number}.png")
    return pinfeed.open(f"x=file://{folder}", resize=(4, 4), on_error="skip"), X


def table(folder, stall):
    import pyarrow.parquet

    # Long enough that opening it does not fetch it all.
    column = np.random.default_rng(0).random(1 << 20)
    how = {"row_group_size": 1 << 18, "use_dictionary": False, "compression": "none"}
    pyarrow.parquet.write_table(pyarrow.table({"x": column}), folder / "a.parquet", **how)
    return pinfeed.open(f"file://{folder}/a.parquet"), column


def begin(source, workers=0):
    return iter(pinfeed.DataLoader(source, len(source) // 4, device="host", num_workers=workers))


def values(batches):
    return [np.array(batch["x"]) for batch in batches]


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("make", [function, lazy_array, images, table])
def test_a_handlers_exception_ends_the_call_and_loses_no_batch(tmp_path, stall, make, kind):
    def handle(*_):
        raise thrown

    thrown = kind()
    signal.signal(signal.SIGUSR1, handle)
    source, wanted = make(tmp_path, stall)
    batches, got = begin(source), []
    stall.is_armed = True
    with pytest.raises(kind) as raised:
        for batch in batches:
            got.append(np.array(batch["x"]))
    stall.end()
    assert raised.value is thrown and not stall.was_outwaited
    assert_array_equal(np.concatenate(got + values(batches)), wanted)


def is_interrupted(action, is_due):
    """Whether a Ctrl-C, at the profiler's first event that is due, comes out. None if none is."""
    pressed = []

    def profile(_, event, called):
        if is_due(event, called):
            pressed.append(event)
            raise KeyboardInterrupt

    gc.disable()  # or it would run the finalisers of other tests
    try:
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
        gc.enable()
    return False if pressed else None


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("taken", [0, 3, 4])
def test_ctrl_c_just_as_a_batch_or_the_end_arrives(workers, taken):
    def is_due(event, called):
        return event == "c_return" and called.__qualname__ == "Loader.next"

    batches = begin(pinfeed.open(X), workers)
    got = values(itertools.islice(batches, taken))
    assert is_interrupted(batches.__next__, is_due)
    assert_array_equal(np.concatenate(got + values(batches)), X)


@pytest.mark.parametrize("make", [function, images])
def test_ctrl_c_is_lost_in_no_function(tmp_path, stall, make):
    """Python drops what a finaliser raises, or the callback of a weak reference."""

    def in_call(number):
        (folder := tmp_path / str(number)).mkdir()  # of which nothing is in the disk cache
        source, calls = make(folder, stall)[0], itertools.count()
        source[1]
        return is_interrupted(
            lambda: source[0], lambda event, _: event == "call" and next(calls) == number
        )

    outcomes = iter(map(in_call, itertools.count()).__next__, None)
    assert set(outcomes) == {True}
