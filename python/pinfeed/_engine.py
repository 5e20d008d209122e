"""A started loader of the C library."""

import threading
import warnings
from typing import Any

import numpy as np

from . import _native
from ._batch import Batch
from ._device import Device, DeviceLike, device_string, from_native, open_device
from ._errors import PinfeedWarning, printable
from ._lifetime import Running
from ._options import pack_sampler

NO_WORKERS = -1
ONLY_RANK = (0, 1, 0, 1)
_NOTICE_INFO = 0


class Engine(Running):
    def __init__(self, source: _native.Source, device: Device, **options: Any) -> None:
        super().__init__()
        self.native = _native.Loader(source, device=device._native, **options)
        self.device = device
        self.batch_size: int = options["batch_size"]
        self.fields = {field[0]: index for index, field in enumerate(self.native.fields())}
        self.closed = False
        self._last_stats: dict[str, Any] = {}

    def report_notices(self) -> None:
        while self.native.notices:
            kind, message = self.native.notices.pop(0)
            if kind == _NOTICE_INFO:
                import logging

                logging.getLogger("pinfeed").info("%s", printable(message))
            else:
                warnings.warn(printable(message), PinfeedWarning, stacklevel=3)

    def stats(self) -> dict[str, Any]:
        if not self.closed:
            self._last_stats = {
                "device": str(self.device),
                **self.native.info(),
                **self.native.stats(),
            }
        return dict(self._last_stats)

    def close(self) -> None:
        if not self.closed and not self._inherited:
            try:
                self.stats()
            finally:
                self.closed = True
                self.native.close()


def room_for_repeats(source: _native.Source, step: int) -> tuple[Any, ...] | None:
    """A sampler for an engine that will be given orders. Without it, the ring would be sized for
    no more rows than the source has, yet an order may repeat samples.
    """
    return pack_sampler(np.zeros(step, np.int64)) if 0 < source.length() < step else None


class Gatherer:
    """Reads the rows that it is asked for, on the caller's thread."""

    def __init__(self, source: _native.Source, device: DeviceLike, **options: Any) -> None:
        self._source, self._device, self._options = source, device, options
        self._engine: Engine | None = None
        self._lock = threading.Lock()
        self._calls = 0

    def __call__(self, indices: np.ndarray[Any, np.dtype[np.int64]]) -> Batch:
        if self._engine and self._engine._inherited:
            self._engine, self._lock = None, threading.Lock()
        with self._lock:
            engine = self._engine
            if not engine or engine.batch_size < len(indices):
                engine = self._engine = Engine(
                    self._source,
                    open_device(self._device),
                    batch_size=len(indices),
                    workers=NO_WORKERS,
                    prefetch=2,
                    ranks=ONLY_RANK,
                    sampler=room_for_repeats(self._source, len(indices)),
                    **self._options,
                )
            engine.native.set_order(indices, None)
            # A new epoch for each call gives fresh augmentation, and nothing loaded earlier.
            engine.native.seek(self._calls, 0)
            self._calls += 1
            batch = engine.native.next(0)
            engine.report_notices()
        assert batch is not None
        return Batch(batch, engine.fields, engine.device, None)


def blank_source(length: int) -> _native.Source:
    """For a loader that only deals sample numbers. It takes no memory, at any length."""
    blanks = np.broadcast_to(np.zeros(1, np.uint8), (length,))
    return _native.array_source(b"x", "uint8", (length,), blanks.data)


def device_of_rank(device: DeviceLike, ranks: tuple[int, int, int, int] | None) -> Device:
    """Where the string leaves it open, the library chooses by the local rank."""
    string = device_string(device)
    if string is None or ranks is None or ranks[2] == 0:
        return open_device(device)
    probe = _native.Loader(blank_source(1), device=string, ranks=ranks, workers=NO_WORKERS)
    return from_native(probe.start())
