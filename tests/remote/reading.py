"""What the tests of remote storage share."""

import contextlib
import os
import signal
import threading

import numpy as np
import pinfeed
import pytest
from PIL import Image

ROWS = np.arange(40 * 256, dtype=np.int32).reshape(40, 256)
ODD_NAMES = ["a b", "100%", "a%20b", "a+b", "a&b=c", "a#b", "a?b=c", "é;'ü"]


def batches(inputs, batch_size=8, state=None, **options):
    """Each batch, as a mapping of arrays."""
    own = {name: options.pop(name) for name in [*options] if name.startswith(("remote_", "s3_"))}
    source = pinfeed.open(inputs, **own)
    with pinfeed.DataLoader(source, batch_size, device="host", **options) as loader:
        if state:
            loader.load_state_dict(state)
        return [{name: np.array(batch[name]) for name in batch} for batch in loader]


def rows(inputs, field="x", **options):
    return np.concatenate([batch[field] for batch in batches(inputs, **options)])


def assert_same_batches(got, wanted):
    assert len(got) == len(wanted) > 0
    for one, other in zip(got, wanted, strict=True):
        np.testing.assert_equal(one, other)


def refusal(inputs, kind=pinfeed.FileError, **options):
    with pytest.raises(kind) as raised:
        batches(inputs, **options)
    return str(raised.value)


def write_images(folder, classes=("cat", "dog"), names=("0", "1", "2")):
    random = np.random.default_rng(0)
    for label in classes:
        (folder / label).mkdir(parents=True)
        for name in names:
            pixels = random.integers(0, 256, (8, 8, 3), np.uint8)
            Image.fromarray(pixels).save(folder / label / f"{name}.png")


def is_get(request):
    return request.method == "GET"


@contextlib.contextmanager
def interrupted_once(event):
    """The block must end by the Ctrl-C that comes when the event is set."""
    presser = threading.Thread(
        target=lambda: event.wait(60) and os.kill(os.getpid(), signal.SIGINT)
    )
    presser.start()
    with pytest.raises(KeyboardInterrupt):
        yield
    presser.join()


def holds_in_a_child(check):
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(60)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0
