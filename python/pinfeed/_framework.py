"""A framework's device as a backend of the library.

native/framework.c forwards the backend table to a Driver, from any thread. So the ring, its
statistics and its placement are the library's own, and a framework only says how it allocates,
copies and computes.

The framework owns the device's memory. A Buffer gets a new array for each batch, and hand_over()
tells the framework which stream will use it. The consumer's arrays are thus ordinary ones, which
are never written again.
"""

import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ._arrays import STORAGE, Array, array_at

ROW_EXTENT = np.dtype([("offset", np.uint64), ("height", np.uint32), ("width", np.uint32)])


class Event(Protocol):
    def query(self) -> bool:
        """Whether the command has completed. It never blocks."""


@dataclass(eq=False)
class Buffer:
    array: Any = None
    dtype_name: str = "uint8"
    shape: tuple[int, ...] = ()
    for_plan: bool = False
    staging: Array | None = None  # what was uploaded; valid until that has completed
    event: Event | None = None  # of the latest command that writes the array


@dataclass(frozen=True)
class Plan:
    """pinfeed_plan, of backend.h."""

    kind: str  # "dense", "ragged" or "csr"
    input_dtype: str
    output_dtype: str
    shape: tuple[int, int, int]  # height, width and channels
    mean: bytes | None  # float32
    scale: bytes | None
    normalize_total: float
    pad_value: float
    swap_rb: bool
    log1p: bool
    channels_first: bool

    @property
    def widens(self) -> bool:
        """From integers to wider ones, with no float in between."""
        return self.input_dtype != self.output_dtype and self.output_dtype.startswith("int")

    @property
    def shrinks_transfer(self) -> bool:
        """Bytes, tokens and sparse rows are smaller on the bus than what they become."""
        if self.widens:
            return self.input_dtype != "bool"
        return (self.kind == "csr" or self.input_dtype == "uint8") and "float" in self.output_dtype


class Driver(ABC):
    """One device. Its commands run in the order in which they were given."""

    output: str  # the `output=` that names the framework
    backend: str
    index: int
    name: str
    pci_address = ""
    memory_bytes = 0
    pins = False  # whether alloc_pinned() works
    runs_plans = False

    def __init__(self) -> None:
        self._buffers: weakref.WeakValueDictionary[int, Buffer] = weakref.WeakValueDictionary()

    def buffer(self, handle: int) -> Buffer:
        return self._buffers[handle]

    # What the backend table calls.

    def new_buffer(self) -> Buffer:
        buffer = Buffer()
        self._buffers[id(buffer)] = buffer
        return buffer

    def retype(
        self, buffer: Buffer, dtype_name: str, shape: tuple[int, ...], for_plan: bool = False
    ) -> None:
        buffer.array = buffer.staging = buffer.event = None
        buffer.dtype_name, buffer.shape, buffer.for_plan = dtype_name, shape, for_plan

    def write(
        self, buffer: Buffer, offset: int, start: int, size: int, blocking: bool
    ) -> Event | None:
        if buffer.array is None:
            buffer.staging = array_at(None, start, buffer.shape, STORAGE[buffer.dtype_name])
            buffer.array = self.upload(buffer, buffer.staging, blocking)
        else:
            self.overwrite(buffer, offset, _bytes_at(start, size), blocking)
        buffer.event = None if blocking else self.mark(buffer)
        return buffer.event

    def read(self, buffer: Buffer, offset: int, start: int, size: int) -> None:
        values = self.download(buffer).reshape(-1).view(np.uint8)
        _bytes_at(start, size)[:] = values[offset : offset + size]

    def prepare_plan(self, *members: Any) -> Any:
        return self.compile(Plan(*members))

    def run_plan(
        self, compiled: Any, source: Buffer, target: Buffer, rows: int, height: int, width: int
    ) -> Event | None:
        target.array = compiled(source.array, source.staging, rows, height, width, target.shape)
        target.event = self.mark(target)
        return target.event

    # What a framework provides.

    def alloc_pinned(self, size: int) -> tuple[object, int]:
        """Pinned memory's owner, and its address."""
        raise NotImplementedError

    @abstractmethod
    def pinned_copy(self, array: Any) -> Any:
        """The framework's host array, with the values of a NumPy or torch array."""

    @abstractmethod
    def upload(self, buffer: Buffer, values: Array, blocking: bool) -> Any:
        """A new array. Unless it blocks, `values` stay unchanged until a later mark() completes."""

    @abstractmethod
    def overwrite(self, buffer: Buffer, offset: int, data: Array, blocking: bool) -> None:
        """Replaces some bytes of a plan's result."""

    @abstractmethod
    def moves_itself(self, data: Any) -> bool:
        """Whether this is an array of the framework's that staging would not preserve."""

    @abstractmethod
    def move(self, buffer: Buffer, data: Any) -> None:
        """Brings such an array to the device, in the framework's own way."""

    @abstractmethod
    def compile(self, plan: Plan) -> Any:
        """The function that run_plan() calls, or None to leave the plan to the host."""

    @abstractmethod
    def mark(self, buffer: Buffer) -> Event | None:
        """An event after the buffer's commands so far, or None if they have all completed."""

    @abstractmethod
    def hand_over(self, buffer: Buffer) -> Any:
        """The array, safe to use and to drop on the calling thread's stream."""

    @abstractmethod
    def download(self, buffer: Buffer) -> Array:
        """The values, in C order."""


def _bytes_at(start: int, size: int) -> Array:
    return array_at(None, start, (size,), STORAGE["uint8"])
