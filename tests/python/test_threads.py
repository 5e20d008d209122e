"""Iterators that threads share, or that outlive the main thread."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pinfeed
import pytest

ROWS = np.arange(400)


class SlowSampler:
    """It has set_epoch(), so a loader reads it only at the first next()."""

    def set_epoch(self, epoch):
        pass

    def __iter__(self):
        time.sleep(0.002)
        return iter(range(len(ROWS)))


def slow_batches():
    for batch in ROWS.reshape(-1, 4):
        time.sleep(0)
        yield batch


def from_torch():
    from pinfeed.torch import DataLoader

    return iter(DataLoader(pinfeed.open(ROWS), 4, sampler=SlowSampler()))


def from_cells():
    import anndata

    return iter(pinfeed.AnnLoader(anndata.AnnData(ROWS[:, None].astype(np.float32)), 4))


ITERATORS = {
    "native": lambda: iter(pinfeed.DataLoader(pinfeed.open(ROWS), 4)),
    "sampler": lambda: iter(pinfeed.DataLoader(pinfeed.open(ROWS), 4, sampler=SlowSampler())),
    "python": lambda: iter(pinfeed.DataLoader(list(ROWS), 4, num_workers=2)),
    "no workers": lambda: iter(pinfeed.DataLoader(slow_batches(), None, num_workers=0)),
    "prefetch": lambda: iter(pinfeed.prefetch(slow_batches())),
    "prefetch itself": lambda: pinfeed.prefetch(slow_batches()),
    "torch": from_torch,
    "cells": from_cells,
}


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("kind", ITERATORS)
@pytest.mark.usefixtures("frequent_switches")
def test_each_batch_goes_to_one_thread(kind):
    together = threading.Barrier(4)

    def drain(iterator):
        together.wait()
        rows = []
        while (batch := next(iterator, None)) is not None:
            batch = batch["x"] if isinstance(batch, pinfeed.Batch | dict) else batch
            rows += np.asarray(getattr(batch, "X", batch)).ravel().tolist()
        return rows

    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            shares = pool.map(drain, [ITERATORS[kind]()] * 4)
            assert sorted(row for share in shares for row in share) == ROWS.tolist()


def test_a_daemon_loop_does_not_end_as_if_whole_at_exit(python):
    done = python("""
        import atexit, itertools, threading, time
        threads = []
        atexit.register(lambda: [thread.join() for thread in threads])  # runs after pinfeed's
        import numpy as np, pinfeed

        rows = np.zeros((100_000, 2))

        def train(loader, started):
            for batch in loader:
                assert batch is not None
                started.set()
                time.sleep(0.001)
            print("whole")

        for loader in (
            pinfeed.DataLoader(pinfeed.open(rows)),
            pinfeed.DataLoader(list(rows)),
            pinfeed.DataLoader(list(rows), num_workers=0),
            pinfeed.prefetch(itertools.repeat(rows[0])),
            pinfeed.prefetch(pinfeed.DataLoader(pinfeed.open(rows))),
        ):
            started = threading.Event()
            threads.append(threading.Thread(target=train, args=(loader, started), daemon=True))
            threads[-1].start()
            started.wait()
    """)
    assert (done.stdout, done.stderr) == ("", "")
