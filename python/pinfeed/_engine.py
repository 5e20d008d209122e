"""A started loader of the C library."""

import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._batch import Batch
from ._device import Device, DeviceLike, device_string, from_native, open_device
from ._errors import PinfeedWarning, printable
from ._lifetime import Running
from ._order import Ranks
from ._settings import Settings

_NOTICE_INFO = 0


def create_loader(
    source: _native.Source,
    device: _native.Device | str | None,
    settings: Settings,
    transforms: Sequence[Settings] = (),
    index_field: bool = False,
    trace: bool = False,
) -> _native.Loader:
    every = tuple(each.native() for each in (settings, *transforms))
    return _native.Loader(source, every, device, index_field, trace)


class Engine(Running):
    def __init__(
        self, source: _native.Source, device: Device, settings: Settings, **rest: Any
    ) -> None:
        """`rest` is for create_loader()."""
        super().__init__()
        self.native = create_loader(source, device._native, settings, **rest)
        self.device = device
        self.batch_size: int = self.native.batch_size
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
            stats = {"device": str(self.device), **self.native.info(), **self.native.stats()}
            self._last_stats = stats | {"advice": printable(stats["advice"])}
        return dict(self._last_stats)

    def close(self) -> None:
        if not self.closed and not self._inherited:
            try:
                self.stats()
            finally:
                self.closed = True
                self.native.close()


def room_for_repeats(source: _native.Source, step: int) -> Any:
    """A subset for an engine that will be given orders. Without it, the ring would be sized for
    no more rows than the source has, yet an order may repeat samples.
    """
    return np.zeros(step) if 0 < source.length() < step else None


class Gatherer:
    """Reads the rows that it is asked for, on the caller's thread."""

    def __init__(self, source: _native.Source, device: DeviceLike, *transforms: Settings) -> None:
        self._source, self._device, self._transforms = source, device, transforms
        self._engine: Engine | None = None
        self._lock = threading.Lock()
        self._calls = 0

    def __call__(self, indices: np.ndarray[Any, np.dtype[np.int64]]) -> Batch:
        if self._engine and self._engine._inherited:
            self._engine, self._lock = None, threading.Lock()
        with self._lock:
            engine = self._engine
            if not engine or engine.batch_size < len(indices):
                rows = len(indices)
                subset = room_for_repeats(self._source, rows)
                settings = Settings(
                    dict(batch_size=rows, workers=0, prefetch=2, rank=0, subset=subset)
                )
                engine = self._engine = Engine(
                    self._source, open_device(self._device), settings, transforms=self._transforms
                )
            engine.native.set_order(indices, None)
            # A new epoch for each call gives fresh augmentation, and nothing loaded earlier.
            engine.native.seek(self._calls, 0)
            self._calls += 1
            batch = engine.native.next(0)
            engine.report_notices()
        assert batch is not None
        return Batch._of(batch, engine.fields, engine.device, None)


def blank_source(length: int) -> _native.Source:
    """For a loader that only deals sample numbers. It takes no memory, at any length."""
    blanks = np.broadcast_to(np.zeros(1, np.uint8), (length,))
    return _native.array_source(b"x", "uint8", (length,), blanks.data)


def device_of_rank(device: DeviceLike, ranks: Ranks | None) -> Device:
    """Where the string leaves it open, the library chooses by the local rank."""
    string = device_string(device)
    if string is None or ranks is None or ranks.local_rank == 0:
        return open_device(device)
    probe = create_loader(blank_source(1), string, Settings(dict(ranks._asdict(), workers=0)))
    return from_native(probe.start())
