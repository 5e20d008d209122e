"""A started loader of the C library."""

import contextlib
import itertools
import sys
import threading
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._arrays import Array
from ._batch import Batch
from ._device import Device, DeviceLike, device_string, from_native, open_device
from ._errors import ArgumentError, UsageError, printable, warn
from ._lifetime import Running
from ._order import job_ranks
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
    order: object = None  # what a DataLoader made it for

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
                warn(message)

    def stats(self) -> dict[str, Any]:
        if not self.closed:
            stats = {"device": str(self.device), **self.native.info(), **self.native.stats()}
            self._last_stats = stats | {"advice": printable(stats["advice"])}
        return dict(self._last_stats)

    def close(self) -> None:
        if not self.closed and not self._inherited:
            try:
                with contextlib.suppress(UsageError):  # in a signal's handler, inside a read
                    self.stats()
            finally:
                self.closed = True
                self.native.close()


def _first_draw() -> int:
    """Copies of a source in several processes must not all draw the same random numbers."""
    torch = sys.modules.get("torch.utils.data")
    if worker := torch and torch.get_worker_info():
        return hash(worker.seed * 0x9E3779B97F4A7C15)
    processes = sys.modules.get("multiprocessing")
    if processes and processes.parent_process():
        return zlib.crc32(processes.current_process().name.encode()) << 30
    with contextlib.suppress(ArgumentError):
        return job_ranks().rank << 40
    return 0


class Gatherer:
    """Reads the rows that it is asked for, on the caller's thread."""

    def __init__(self, source: _native.Source, device: DeviceLike, *transforms: Settings) -> None:
        self._source, self._device, self._transforms = source, device, transforms
        self._engine: Engine | None = None
        self._lock = threading.Lock()

    def __call__(self, indices: Array) -> Batch:
        return self._load(len(indices), lambda native: native.gather(next(self._draws), indices))

    def transform(self, arrays: Sequence[Array], dtype_name: str) -> Batch:
        """The arrays' own rows, for a source that has none."""
        views = tuple(array.data for array in arrays)
        return self._load(sum(map(len, arrays)), lambda native: native.transform(dtype_name, views))

    def _load(self, rows: int, load: Callable[[_native.Loader], _native.Batch]) -> Batch:
        if self._engine and self._engine._inherited:
            self._engine, self._lock = None, threading.Lock()
        with self._lock:
            if not (engine := self._engine):
                self._draws = itertools.count(_first_draw())
            if not engine or engine.batch_size < rows:
                settings = Settings(
                    dict(batch_size=rows, last_batch="pad", workers=0, prefetch=2, rank=0)
                )
                engine = self._engine = Engine(
                    self._source, open_device(self._device), settings, transforms=self._transforms
                )
            batch = load(engine.native)
            engine.report_notices()
        return Batch._of(batch, engine.fields, engine.device, None)


def device_of_rank(device: DeviceLike, local_rank: int) -> Device:
    """Where the string leaves it open, the library chooses by the local rank."""
    string = device_string(device) if local_rank else None
    return from_native(_native.open_device(string, local_rank)) if string else open_device(device)
