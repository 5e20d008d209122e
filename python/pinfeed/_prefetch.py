"""Feeds a device from a loader that the program already has."""

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from . import _checks
from ._device import Device, DeviceLike, Output, device_for_output, open_device
from ._lifetime import Running
from ._memory import Upload, convert, pinning_pays
from ._workers import Pipeline, Workers

_END = object()


def _upload_next(items: Iterator[Any], device: Device) -> Any:
    if (item := next(items, _END)) is _END:
        return _END
    upload = Upload(device, staged=pinning_pays(device))
    item = upload(item)
    upload.wait()
    return item


class _PrefetchIterator(Running):
    def __init__(self, items: Iterator[Any], device: Device, depth: int, output: Output) -> None:
        super().__init__()
        self._output = output
        # Held until the thread has ended, so that it is dropped on the consumer's thread.
        self._items: Iterator[Any] | None = items
        self._workers = Workers(1)
        work = itertools.repeat((None, partial(_upload_next, items, device)))
        self._pipeline = Pipeline(work, self._workers, depth)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        self.refuse_inherited()
        taken = self._pipeline.take(0)
        if taken is None or taken[1] is _END:
            self.close()
            raise StopIteration
        return convert(taken[1], self._output)

    def close(self) -> None:
        if hasattr(self, "_pipeline") and not self.inherited:
            self._pipeline.cancel()
            self._workers.close()
            self._items = None

    def __del__(self) -> None:
        self.close()


class prefetch:
    """Wraps an iterable of batches: a thread pins and uploads up to `depth` of them ahead.

    Each batch keeps its structure, as with to_device(). Iterating again iterates `iterable` again.
    """

    def __init__(
        self,
        iterable: Iterable[Any],
        device: DeviceLike = None,
        *,
        depth: int = 2,
        output: Output = None,
    ) -> None:
        self.iterable = iterable
        self._device = device_for_output(device, output)
        self._depth = _checks.count("depth", depth, 1)
        self._output = output
        self._stream: Iterator[Any] | None = None

    def __len__(self) -> int:
        return len(self.iterable)  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        if self._stream:
            stream, self._stream = self._stream, None
            return stream
        # torch forks its workers in iter(), which is safest before a driver has started.
        items = iter(self.iterable)
        return _PrefetchIterator(items, open_device(self._device), self._depth, self._output)

    def __next__(self) -> Any:
        """Steps through one pass, which a later loop continues."""
        self._stream = self._stream or iter(self)
        return next(self._stream)
