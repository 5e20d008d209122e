"""Any torch device as a Driver, through calls that every accelerator shares."""

import contextlib
import gc
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import torch
from torch.nn.utils.rnn import PackedSequence

from . import _native
from ._arrays import STORAGE, Array, as_torch, is_torch, on_host
from ._errors import DeviceError
from ._framework import Buffer, Driver, Event, Plan
from ._torch_plan import TorchPlan
from ._tree import is_container

_STAGED_DTYPES = {getattr(torch, name, None) for name in STORAGE}
# Leaving a stream's block alone would start the thread's default device too. Older torch must.
_on_device = getattr(getattr(torch, "accelerator", None), "device_index", contextlib.nullcontext)


def knows(string: str) -> bool:
    try:
        torch.device(string)
    except RuntimeError:
        return False
    return True


def locate(device: Any) -> Any:
    """The device with its index, which torch takes from the calling thread if it is left out."""
    try:
        return torch.empty(0, device=device).device
    except Exception as error:  # torch has many ways to say so, AssertionError among them
        cause = str(error).partition("\n")[0]
        raise DeviceError(f"torch cannot use the device '{device}': {cause}") from error


def _side_stream(device: Any) -> Any:
    """None unless the device has all that the two fences need."""
    try:
        stream, event = torch.Stream(device), torch.Event(device)
        with _on_device(device.index), stream:
            probe = torch.empty(1, device=device)
        event.record(stream)
        event.query()
        probe.record_stream(torch.accelerator.current_stream(device))
    except Exception:
        return None
    return stream


def _tensors_in(data: Any) -> Iterator[Any]:
    """What the collector can reach through containers and attributes, for any class of batch."""
    left, seen = [data], set()
    while left:
        if is_torch(node := left.pop()):
            yield from () if node.is_nested else [node]
        elif id(node) not in seen and not isinstance(node, type | ModuleType | FunctionType):
            seen.add(id(node))
            left += gc.get_referents(node)


class TorchDriver(Driver):
    output = "torch"

    def __init__(self, device: Any) -> None:
        super().__init__()
        self._device = device
        self._stream = _side_stream(device)
        self.backend, self.index, self.name = device.type.lower(), device.index or 0, str(device)
        self.runs_plans = self._stream is not None
        with contextlib.suppress(Exception):
            # torch pins for its current accelerator only.
            if torch.accelerator.current_accelerator().type == device.type:
                self.pins = bool(self.alloc_pinned(1)[0].is_pinned())
        with contextlib.suppress(Exception):  # each property is optional
            about = torch.get_device_module(device).get_device_properties(self.index)
            self.name = str(getattr(about, "name", self.name))
            self.memory_bytes = int(getattr(about, "total_memory", 0))
            self.pci_address = (
                f"{about.pci_domain_id:04x}:{about.pci_bus_id:02x}:{about.pci_device_id:02x}.0"
            )

    @contextlib.contextmanager
    def _aside(self) -> Iterator[None]:
        """`with stream` keeps its state in the stream, so each use needs an object of its own."""
        if (side := self._stream) is None:
            yield
            return
        stream = torch.Stream(side.stream_id, side.device_index, side.device_type)
        with _on_device(self.index), stream:
            yield

    def alloc_pinned(self, size: int) -> tuple[Any, int]:
        with self._aside():
            block = torch.empty(size, dtype=torch.uint8, device="cpu", pin_memory=True)
        return block, block.data_ptr()

    def pinned_copy(self, array: Any) -> Any:
        # The memory is torch's, because only torch knows when the caller's own copies are over.
        values, dtype_name = on_host(array)
        dtype = getattr(torch, dtype_name)
        with self._aside():
            pinned = torch.empty(values.shape, dtype=dtype, device="cpu", pin_memory=self.pins)
        on_host(pinned)[0][...] = values
        if self.pins:
            storage: Any = pinned.untyped_storage()
            storage._for_children = _native.Inherited(storage.data_ptr(), storage.nbytes())
        return pinned

    def upload(self, buffer: Buffer, values: Array, blocking: bool) -> Any:
        source = as_torch(values, buffer.dtype_name)
        with self._aside():
            array = torch.empty(source.shape, dtype=source.dtype, device=self._device)
            return array.copy_(source, non_blocking=not blocking and self._stream is not None)

    def overwrite(self, buffer: Buffer, offset: int, data: Array, blocking: bool) -> None:
        with self._aside():
            target = buffer.array.view(-1).view(torch.uint8)[offset : offset + len(data)]
            target.copy_(torch.from_numpy(data), non_blocking=not blocking)

    def moves_itself(self, data: Any) -> bool:
        if not is_torch(data):
            # A PackedSequence keeps some of its tensors on the host.
            closed = isinstance(data, PackedSequence) or not is_container(data)
            has_to = closed and callable(getattr(type(data), "to", None))
            return has_to and next(_tensors_in(data), None) is not None  # it may convert units
        return not (
            type(data) is torch.Tensor
            and data.is_cpu
            and data.layout == torch.strided
            and data.dtype in _STAGED_DTYPES
            and not (data.is_nested or data.requires_grad)
        )

    def move(self, buffer: Buffer, data: Any) -> None:
        if is_torch(data):
            shape = () if data.is_nested else tuple(data.shape)
            self.retype(buffer, str(data.dtype).removeprefix("torch."), shape)
        moved = data.to(self._device)
        buffer.array = data if moved is None else moved
        if self._stream is not None:
            buffer.event = torch.accelerator.current_stream(self._device).record_event()

    def compile(self, plan: Plan) -> Any:
        if not plan.shrinks_transfer:
            return None
        try:
            with self._aside():
                compiled = TorchPlan(plan, self._device)
                compiled.rehearse()
        except (RuntimeError, TypeError):  # the device lacks an op or a type
            return None

        def run(*arguments: Any) -> Any:
            with self._aside():
                return compiled(*arguments)

        return run

    def mark(self, buffer: Buffer) -> Event | None:
        return None if self._stream is None else self._stream.record_event()

    def hand_over(self, buffer: Buffer) -> Any:
        array = buffer.array
        if array is None:  # nothing is written to an array without elements
            dtype = getattr(torch, buffer.dtype_name)
            return torch.empty(buffer.shape, dtype=dtype, device=self._device)
        if self._stream is not None:
            consumer = torch.accelerator.current_stream(self._device)
            if buffer.event and not buffer.event.query():
                consumer.wait_event(buffer.event)
            for tensor in _tensors_in(array):
                if tensor.device == self._device and tensor.layout == torch.strided:
                    tensor.record_stream(consumer)
        return array

    def download(self, buffer: Buffer) -> Array:
        return on_host(self.hand_over(buffer).cpu().contiguous())[0]
