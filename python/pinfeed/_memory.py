"""Pins and uploads nested data."""

import warnings
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, as_torch, is_numeric, is_torch, on_host
from ._device import Device, DeviceLike, Output, by_framework, device_for_output, open_device
from ._errors import PinfeedWarning
from ._framework import Driver
from ._pool import pinned_pool
from ._tensor import Tensor
from ._tree import closed_objects, map_children, map_leaves

_ANY_SIZE = 1 << 47  # a framework's buffer takes no memory until it is given an array


def is_array(data: object) -> bool:
    return isinstance(data, Tensor) or is_numeric(data)


def host_array(data: Any) -> tuple[Array, str]:
    return (data.numpy(), data.dtype_name) if isinstance(data, Tensor) else on_host(data)


def _pins_itself(data: object) -> bool:
    # The type is asked, because a mapping with __getattr__ may answer to any name.
    return callable(getattr(type(data), "pin_memory", None))


def pin_memory(data: Any, device: DeviceLike = None) -> Any:
    """`data`, with a copy of each NumPy or torch array in memory that `device` reads fastest.

    Mappings, named tuples, tuples, lists and dataclasses keep their types. An object with a
    pin_memory() method is replaced by that method's result, and everything else is left alone.
    """
    opened = open_device(device)

    def pin(leaf: Any) -> Any:
        if not is_numeric(leaf):
            return leaf.pin_memory()
        if opened._driver:
            return opened._driver.pinned_copy(leaf)
        array, dtype_name = on_host(leaf)
        pinned = pinned_pool._pin(array, opened)
        if is_torch(leaf):
            return as_torch(pinned, dtype_name)
        return pinned.view(leaf.dtype) if dtype_name == "bfloat16" else pinned

    return map_leaves(data, lambda leaf: is_numeric(leaf) or _pins_itself(leaf), pin)


class Upload:
    """Moves one piece of nested data to a device.

    Once a call returns, the caller's arrays are free to change. `staged` uploads go on from pinned
    copies until wait(), and the others are complete. `owned` arrays are nobody else's.
    """

    def __init__(
        self, device: Device, *, staged: bool, own_methods: bool = True, owned: bool = False
    ) -> None:
        self._device, self._staged, self._owned = device, staged, owned
        # An object's own pin_memory() asks torch, which raises where it cannot pin.
        self._own_methods = own_methods and (not device._driver or device._driver.pins)
        self._tensors: list[Tensor] = []

    def __call__(self, data: Any) -> Any:
        if (driver := self._device._driver) and driver.moves_itself(data):
            return self._leave_to(driver, data)
        if not is_array(data) and self._own_methods and _pins_itself(data):
            data = data.pin_memory()
        return self._move(data) if is_array(data) else map_children(data, self)

    def _move(self, data: Any) -> Tensor:
        device = self._device
        if isinstance(data, Tensor) and data.device is device:
            return data
        array, dtype_name = host_array(data)
        if device.is_host:
            keep = self._owned and array.flags.c_contiguous
            return Tensor._of_array(array if keep else np.array(array, order="C"), dtype_name)
        buffer = _native.Buffer(device._native, array.nbytes)
        if driver := device._driver:
            driver.retype(driver.buffer(buffer.handle), dtype_name, array.shape)
        event = pinned_pool._upload(array, device, buffer) if self._staged and array.size else None
        if array.size and not event:
            buffer.upload(np.ascontiguousarray(array)).wait()
        tensor = Tensor(buffer, 0, buffer.handle, array.shape, dtype_name, device, event)
        self._tensors.append(tensor)
        return tensor

    def _leave_to(self, driver: Driver, data: Any) -> Tensor:
        owner = _native.Buffer(self._device._native, _ANY_SIZE)
        driver.move(buffer := driver.buffer(owner.handle), data)
        return Tensor(owner, 0, owner.handle, buffer.shape, buffer.dtype_name, self._device)

    def wait(self) -> None:
        for tensor in self._tensors:
            tensor.wait()


def _is_host_array(value: Any) -> bool:
    return is_numeric(value) and getattr(value, "is_cpu", True)


def warn_of_arrays_left(batch: Any, device: Device) -> None:
    for name in () if device.is_host else sorted(closed_objects(batch, _is_host_array)):
        warnings.warn(
            f"the arrays inside a {name} stay on the host, and do not reach {device}; "
            "make it a dataclass, a named tuple or a mapping",
            PinfeedWarning,
            stacklevel=1,
        )


def pinning_pays(device: Device) -> bool:
    """On unified memory an upload is a plain copy, and staging it would add a second."""
    return device.info.pinned_memory and not device.info.unified_memory


def convert(data: Any, output: Output) -> Any:
    """On a framework's device, tensors become its arrays even without an `output`."""
    if output is None and not by_framework:
        return data
    return map_leaves(data, lambda leaf: isinstance(leaf, Tensor), lambda leaf: leaf._as(output))


def to_device(
    data: Any, device: DeviceLike = None, non_blocking: bool = False, *, output: Output = None
) -> Any:
    """`data`, with a copy of each array on `device`. It walks `data` as pin_memory() does.

    With `non_blocking`, the uploads go on after the call, from pinned copies: the caller's arrays
    may change at once, and each Tensor waits for its upload when it is first used.
    """
    upload = Upload(open_device(device_for_output(device, output)), staged=non_blocking)
    return convert(upload(data), output)
