"""What a signal's handler raises, also while the library calls Python on the main thread."""

import gc
import itertools
import os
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
    source, wanted = make(tmp_path, stall)
    batches, got = begin(source), []
    signal.signal(signal.SIGUSR1, handle)  # after iter(), which would otherwise read the data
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

    def profile(frame, event, called):
        if is_due(frame, event, called):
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
    def is_due(_, event, called):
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
            lambda: source[0], lambda _, event, __: event == "call" and next(calls) == number
        )

    outcomes = iter(map(in_call, itertools.count()).__next__, None)
    assert set(outcomes) == {True}


class Sampler:
    def set_epoch(self, epoch):
        pass

    def __iter__(self):
        return (index for index in range(len(X)))


def stacked(samples):
    return {"x": np.stack([sample["x"] for sample in samples])}


def texts():
    import pyarrow

    return pinfeed.open(pyarrow.table({"x": [str(row) for row in range(len(X))]}))


LOADERS = {
    "native": lambda: (pinfeed.open(X), {}),
    "sampler": lambda: (pinfeed.open(X), {"sampler": Sampler()}),
    "collate_fn": lambda: (pinfeed.open(X), {"collate_fn": stacked}),
    "dataset": lambda: ([{"x": row} for row in X], {"sampler": Sampler()}),
    "tokenize": lambda: (texts(), {"tokenize": lambda rows: X[[*map(int, rows)]]}),
}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("kind", LOADERS)
def test_the_state_and_the_iterator_are_exact_after_ctrl_c_in_any_function(
    monkeypatch, kind, workers
):
    monkeypatch.setattr("pinfeed._native_epoch.RUN_SAMPLES", 4)
    dataset, options = LOADERS[kind]()
    own_files = os.path.dirname(pinfeed.__file__), __file__

    def in_call(number):
        def is_due(frame, event, _):
            is_own = frame.f_code.co_filename.startswith(own_files)
            return event == "call" and is_own and next(calls) == number

        loader = pinfeed.DataLoader(dataset, 4, device="host", num_workers=workers, **options)
        batches, got, calls = iter(loader), [], itertools.count()
        outcome = is_interrupted(lambda: got.extend(batches), is_due)
        state = loader.state_dict()
        assert state["epoch"] * len(X) + state["position"] == 4 * len(got)
        assert_array_equal(np.concatenate(values([*got, *batches])), X)
        return outcome

    assert sum(iter(map(in_call, itertools.count()).__next__, None)) > 10


def test_a_handler_saves_the_first_state_inside_a_read(python):
    """The data's fingerprint needs the group of rows that the interrupted read is loading."""
    python("""
        import faulthandler, signal, pinfeed, pyarrow
        from pyarrow import parquet

        parquet.write_table(pyarrow.table({"x": range(4000)}), "a.parquet", row_group_size=10)
        loader = pinfeed.DataLoader("a.parquet", 100, device="host", num_workers=0)
        saved, read = [], parquet.ParquetFile.iter_batches
        signal.signal(signal.SIGTERM, lambda *_: saved.append(loader.state_dict()["position"]))
        batches = iter(loader)

        def signalled(*arguments, **options):
            parquet.ParquetFile.iter_batches = read
            signal.raise_signal(signal.SIGTERM)
            return read(*arguments, **options)

        parquet.ParquetFile.iter_batches = signalled
        faulthandler.dump_traceback_later(60, exit=True)
        assert (len(list(batches)), saved) == (40, [0]), saved
    """)


def test_a_call_into_a_loader_that_is_reading_on_this_thread_is_refused():
    source = pinfeed.open(X, augment=lambda image, _: loader.stats() and image)
    loader = pinfeed.DataLoader(source, 4, device="host", num_workers=0)
    with pytest.raises(pinfeed.UsageError, match="is reading on this thread"):
        list(loader)


def test_ctrl_c_in_a_read_holds_up_no_fork(python):
    python("""
        import faulthandler, itertools, os, sys, threading, zarr, pinfeed

        source = pinfeed.open(zarr.zeros((4, 2)))
        source[0]
        for number in range(40):
            def profile(frame, event, _, calls=itertools.count()):
                is_own = event == "call" and "pinfeed/_l" in frame.f_code.co_filename
                if is_own and next(calls) == number:
                    raise KeyboardInterrupt

            try:
                sys.setprofile(profile)
                source[1]
            except KeyboardInterrupt:
                pass
        sys.setprofile(None)
        faulthandler.dump_traceback_later(60, exit=True)
        forker = threading.Thread(target=lambda: os.waitpid(os.fork() or os._exit(0), 0))
        forker.start()
        forker.join()
    """)


def test_ctrl_c_as_the_wait_for_a_worker_takes_a_lock():
    def in_call(number):
        def is_due(_, event, called):
            is_taken = event == "c_return" and called.__name__ in ("acquire", "__enter__")
            return is_taken and next(calls) == number

        gate, calls = threading.Event(), itertools.count()
        loader = pinfeed.DataLoader([5], timeout=0.001, collate_fn=lambda s: gate.wait() and s)
        batches = iter(loader)
        try:
            return is_interrupted(batches.__next__, is_due)
        except pinfeed.TimedOutError:
            return None
        finally:
            gate.set()
            loader.timeout = 0
            assert list(batches) == [[5]]

    assert set(iter(map(in_call, itertools.count()).__next__, None)) == {True}
