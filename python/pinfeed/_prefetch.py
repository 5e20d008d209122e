"""Feeds a device from a loader that the program already has."""

import itertools
import os
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from . import _checks
from ._device import Device, DeviceLike, Output, device_for_output, open_device
from ._errors import UsageError
from ._lifetime import SharedIterator
from ._memory import Upload, convert, pinning_pays, warn_of_arrays_left
from ._workers import Job, Pipeline, Workers

_END = object()


def _upload_next(items: Iterator[Any], device: Device, first: bool = False) -> Any:
    if (item := next(items, _END)) is _END:
        return _END
    upload = Upload(device, staged=pinning_pays(device))
    item = upload(item)
    upload.wait()
    if first:
        warn_of_arrays_left(item, device)
    return (item,)  # a cancelled job gives None, which an item may be too


class _PrefetchIterator(SharedIterator):
    """It first gives what the jobs in `left` drew, and leaves its own there when it is closed."""

    def __init__(
        self, items: Iterator[Any], device: Device, depth: int, output: Output, left: deque[Job]
    ) -> None:
        super().__init__()
        self._output, self._left = output, left
        # Held until the thread has ended, so that it is dropped on the consumer's thread.
        self._items: Iterator[Any] | None = items
        self._workers = Workers(1)
        upload = partial(_upload_next, items, device)
        work = itertools.chain([(None, partial(upload, True))], itertools.repeat((None, upload)))
        self._pipeline = Pipeline(work, self._workers, depth)

    def _next(self) -> Any:
        self._refuse_inherited()
        while self._left and self._items is not None:
            if (drawn := self._left.popleft().result()) is not None and drawn is not _END:
                return convert(drawn[0], self._output)
        taken = self._pipeline.take(0)
        if taken is None or taken[1] is _END:
            self.close()
            raise StopIteration
        return convert(taken[1][0], self._output)

    def _settle(self) -> None:
        """Waits until the thread has stopped drawing ahead."""
        if not self._inherited:
            self._pipeline.settle()

    def close(self) -> None:
        if hasattr(self, "_pipeline") and not self._inherited:
            self._left.extend(self._pipeline.cancel())
            self._workers.close()
            self._items = None

    def __del__(self) -> None:
        self.close()


class prefetch:
    """Wraps an iterable of batches: a thread pins and uploads up to `depth` of them ahead.

    Each batch keeps its structure, as with to_device(). Iterating again iterates `iterable` again,
    or continues it if it is an iterator.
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
        self._left: deque[Job] = deque()
        self._process = os.getpid()
        self._passes: weakref.WeakSet[_PrefetchIterator] = weakref.WeakSet()

    def __len__(self) -> int:
        return len(self.iterable)  # type: ignore[arg-type]

    def __getattr__(self, name: str) -> Any:
        # Not the state, which is ahead of the consumer.
        if name not in ("dataset", "sampler", "batch_sampler", "batch_size", "drop_last"):
            raise AttributeError(f"prefetch has no attribute {name!r}; see its `iterable`")
        return getattr(self.iterable, name)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        with _turns.setdefault(self, threading.RLock()):
            return self._begin_pass()

    def _begin_pass(self) -> Iterator[Any]:
        if self._stream:
            stream, self._stream = self._stream, None
            return stream
        left: deque[Job] = deque()
        if isinstance(self.iterable, Iterator):
            # There is only one pass, so what a loop drew ahead belongs to the next loop.
            if live := next((each for each in self._passes if each._items is not None), None):
                return live
            if self._left and self._process != os.getpid():
                raise UsageError("this prefetch was started before fork(); create it in the child")
            left, self._process = self._left, os.getpid()
            for job in left:
                job.wait()
        # An iterable may rewind one iterator for each pass, as torch's persistent workers do. An
        # earlier pass's thread would then take this one's first batches.
        for earlier in list(self._passes):
            earlier._settle()
        # torch forks its workers in iter(), which is safest before a driver has started.
        items = iter(self.iterable)
        new = _PrefetchIterator(items, open_device(self._device), self._depth, self._output, left)
        self._passes.add(new)
        return new

    def __next__(self) -> Any:
        """Steps through one pass, which a later loop continues."""
        with _turns.setdefault(self, threading.RLock()):
            stream = self._stream = self._stream or self._begin_pass()
        return next(stream)


# Kept outside the wrappers, which must stay fit for pickling.
_turns: "weakref.WeakKeyDictionary[prefetch, threading.RLock]" = weakref.WeakKeyDictionary()
os.register_at_fork(after_in_child=_turns.clear)
