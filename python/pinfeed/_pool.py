"""Pinned memory is slow to allocate and scarce, so blocks are reused, within a bound."""

import os
import threading
from collections import deque
from dataclasses import dataclass

import numpy as np

from . import _checks, _native
from ._arrays import Array, array_at
from ._device import Device
from ._errors import DeviceError
from ._lifetime import Running

_SMALLEST_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class _Block:
    memory: _native.Pinned
    device: Device
    size: int


class _Lease:
    """Lives as long as an array on its block. It may die on any thread, so it takes no lock."""

    def __init__(self, block: _Block, returned: deque[_Block], kept: bool) -> None:
        self._block, self._returned = block, returned
        self._for_children = _native.Inherited(block.memory.address, block.size) if kept else None

    def __del__(self) -> None:
        self._for_children = None
        self._returned.append(self._block)


def _block_size(needed: int) -> int:
    """Four sizes for each power of two, so that similar requests share blocks."""
    unit = max(_SMALLEST_BLOCK, 1 << max(needed.bit_length() - 3, 0))
    return max(-(-needed // unit), 1) * unit


class PinnedPool(Running):
    """The pinned memory behind pin_memory(), to_device() and Python datasets.

    It never holds more than `limit` bytes. When arrays that the program keeps fill it, further
    ones come in ordinary memory, and uploads block.
    """

    def __init__(self) -> None:
        self._limit = 256 << 20
        self._reset()

    def _reset(self) -> None:
        super().__init__()
        self._lock = threading.RLock()
        self._size = 0
        self._idle: deque[_Block] = deque()  # oldest first
        self._uploads: deque[tuple[_native.Event, Array]] = deque()

    @property
    def size(self) -> int:
        """The bytes that are pinned now, in use or not."""
        return self._size

    @property
    def limit(self) -> int:
        return self._limit

    @limit.setter
    def limit(self, value: int | str) -> None:
        with self._lock:
            self._limit = _checks.size("limit", value)
            self._shrink_to(self._limit)

    def close(self) -> None:
        """Waits for the uploads, and frees every block that no array uses."""
        with self._lock:
            self._shrink_to(0)

    def _shrink_to(self, size: int) -> None:
        while self._size > size and self._free_some():
            pass

    def _free_some(self) -> bool:
        """Frees the oldest idle block, else waits for the oldest upload, else returns False."""
        if self._idle:
            self._size -= self._idle.popleft().size
        elif self._uploads:
            event = self._uploads[0][0]
            try:
                event.wait()
            except DeviceError:
                if not event.done():  # a mere failure is for its own tensor to report
                    raise
            self._uploads.popleft()
        else:
            return False
        return True

    def _take(self, device: Device, size: int) -> _Block | None:
        while True:
            while self._uploads and self._uploads[0][0].done():
                self._uploads.popleft()
            for block in reversed(list(self._idle)):
                if block.size == size and block.device is device:
                    self._idle.remove(block)
                    return block
            if self._size + size <= self._limit:
                block = _Block(_native.Pinned(device._native, size), device, size)
                self._size += size
                return block
            if not self._free_some():
                return None

    def _copy(
        self, array: Array, device: Device, *, kept: bool
    ) -> tuple[Array, _native.View] | None:
        """The array in pinned memory, and a view of that which does not keep the lease.

        An array that the program has `kept` also works in a forked child.
        """
        size = _block_size(array.nbytes)
        with self._lock:
            block = self._take(device, size) if size <= self._limit else None
        if not block:
            return None
        start = block.memory.address
        pinned = array_at(_Lease(block, self._idle, kept), start, array.shape, array.dtype)
        np.copyto(pinned, array)
        return pinned, _native.View(block.memory, start, array.nbytes)

    def _pin(self, array: Array, device: Device) -> Array:
        copy = self._copy(array, device, kept=True)
        return copy[0] if copy else np.array(array, order="C")

    def _upload(self, array: Array, device: Device, buffer: _native.Buffer) -> _native.Event | None:
        """Starts an upload from a pinned copy, or returns None if there is no room for one."""
        if not (copy := self._copy(array, device, kept=False)):
            return None
        event = buffer.upload(copy[1])
        self._uploads.append((event, copy[0]))
        return event


pinned_pool = PinnedPool()
os.register_at_fork(after_in_child=pinned_pool._reset)
