"""Everything that `device=` accepts, as one type."""

import functools
import importlib.util
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _checks, _native
from ._arrays import is_instance
from ._errors import ArgumentError, DeviceError, printable
from ._framework import Driver
from ._queues import PyOpenCLQueue, Queue, TinygradQueue

if TYPE_CHECKING:
    from ._jax_sharding import RowSharding

# A string, a Device, a pyopencl.CommandQueue, a device of tinygrad, torch or JAX, or a sharding.
DeviceLike: TypeAlias = Any
Output: TypeAlias = Literal["numpy", "torch", "jax", "pyopencl", "tinygrad"] | None


@dataclass(frozen=True, kw_only=True)
class DeviceInfo:
    """One line of `pinfeed devices`. `string` opens the device."""

    string: str
    backend: str
    name: str
    vendor: str
    driver: str
    pci_address: str
    memory_bytes: int
    max_buffer_bytes: int
    type: Literal["host", "cpu", "gpu", "accelerator"]
    auto_transfer: Literal["staged", "zero-copy"]
    unified_memory: bool
    pinned_memory: bool
    transforms: bool


class Device:
    """An open device. Get one from open_device()."""

    def __init__(
        self, native: _native.Device, queue: Queue | None = None, driver: Driver | None = None
    ) -> None:
        self._native = native
        self._driver = driver
        self.info = DeviceInfo(**native.info())
        self.is_host = self.info.backend == "host"
        self._context, self._id = native.opencl()
        self._pyopencl = queue if isinstance(queue, PyOpenCLQueue) else None
        self._tinygrad = queue if isinstance(queue, TinygradQueue) else None

    def __str__(self) -> str:
        return self.info.string

    def __repr__(self) -> str:
        return f"<pinfeed.Device {self.info.string}: {self.info.name}>"

    def _known_queues(self) -> list[Queue]:
        return [queue for queue in (self._pyopencl, self._tinygrad) if queue]

    def _pyopencl_queue(self, queue: Any = None) -> PyOpenCLQueue:
        if not self._context:
            raise DeviceError(f'PyOpenCL cannot use memory on {self}; pass device="opencl"')
        if queue is None:
            self._pyopencl = self._pyopencl or PyOpenCLQueue.create(self._context, self._id)
            return self._pyopencl
        chosen = PyOpenCLQueue(queue)
        if chosen.context != self._context:
            raise DeviceError("that queue belongs to another OpenCL context; pass it as device=")
        return chosen

    def _tinygrad_queue(self) -> TinygradQueue:
        if not self._tinygrad and self._context:
            queue = TinygradQueue.opened(self._id) or TinygradQueue.create(self._context, self._id)
            if queue and queue.context == self._context:
                self._tinygrad = queue
        if not self._tinygrad:
            raise DeviceError(
                f'tinygrad cannot use this memory on {self}; pass device=tinygrad.Device["CL"]'
            )
        return self._tinygrad


# Devices stay open, so that their contexts and compiled kernels serve every later call.
_by_string: dict[str, Device] = {}
_by_queue: dict[object, Device] = {}
by_framework: dict[object, Device] = {}
_MOST_QUEUES = 16
os.register_at_fork(after_in_child=_by_string.clear)
os.register_at_fork(after_in_child=by_framework.clear)


def devices() -> list[DeviceInfo]:
    """Every device of every backend. This starts their drivers."""
    return [DeviceInfo(**info) for info in _native.list_devices()]


def device_problems() -> list[str]:
    """Why a backend, a plug-in or a device is missing from devices(), with the remedy."""
    return [printable(problem) for problem in _native.list_problems()]


def _from_queue(key: object, kind: type[PyOpenCLQueue | TinygradQueue], framework: Any) -> Device:
    device = _by_queue.pop(key, None)
    if not device:
        queue = kind(framework)
        if "OPENCL_LAYERS" in os.environ:
            # PyOpenCL's wheels bring their own ICD loader. The system's, which the library calls,
            # would bypass the layers until it has listed its platforms.
            _native.list_devices()
        device = Device(_native.wrap_opencl(queue.context, queue.device_id), queue)
    _by_queue[key] = device
    for oldest in list(_by_queue)[:-_MOST_QUEUES]:
        _by_queue.pop(oldest, None)
    return device


def _from_framework(kind: Callable[[Any], Driver], device: Any) -> Device:
    if device not in by_framework:
        driver = kind(device)
        about = driver.backend, driver.index, driver.name, driver.pci_address, driver.memory_bytes
        native = _native.adopt_framework(driver, *about, driver.pins, driver.runs_plans)
        by_framework.setdefault(device, Device(native, driver=driver))
    return by_framework[device]


def is_for_jax(device: DeviceLike) -> bool:
    return is_instance(device, "jax", "Device") or is_instance(device, "jax.sharding", "Sharding")


def sharding_of(device: DeviceLike) -> "RowSharding | None":
    if isinstance(device, Device):
        return getattr(device._driver, "rows", None)
    if not is_for_jax(device):
        return None
    from ._jax_sharding import row_sharding

    return row_sharding(device)


@functools.cache
def _is_own(backend: str) -> bool:
    return backend in ("auto", "cpu", "opencl") or _native.has_backend(backend)


def _is_for_torch(string: str) -> bool:
    """The library's own names come first, so only an unknown one imports torch."""
    if not re.fullmatch(r"\w+(:\d+)?", string, re.ASCII) or _is_own(string.partition(":")[0]):
        return False
    if not sys.modules.get("torch") and not importlib.util.find_spec("torch"):
        return False
    from ._torch_device import knows

    return knows(string)


def _prefer_tinygrad(device: Device) -> Device:
    """tinygrad can use no context but its own, whereas pinfeed and PyOpenCL can use any."""
    queue = TinygradQueue.opened(device._id) if device._context else None
    return open_device(queue.device) if queue and queue.context != device._context else device


def from_native(native: _native.Device) -> Device:
    return _prefer_tinygrad(_by_string.setdefault(native.info()["string"], Device(native)))


def _is_for_tinygrad(string: str) -> bool:
    return bool(re.fullmatch(r"CL(:\d+)?", string))


def _default_string() -> str:
    return os.environ.get("PINFEED_DEVICE") or "auto"


def device_string(device: DeviceLike) -> str | None:
    """The string that the library would open, or None for any other kind of device."""
    if device is None:
        string = _default_string()
        return None if _is_for_torch(string) else string
    if is_instance(device, "torch", "device"):
        return {"cpu": "host", "opencl": str(device)}.get(device.type)
    if not isinstance(device, str) or _is_for_tinygrad(device) or _is_for_torch(device):
        return None
    return device


def open_device(device: DeviceLike = None) -> Device:
    """Opens a device string, a PyOpenCL queue, a device of torch, JAX or tinygrad, or a sharding.

    None means $PINFEED_DEVICE, else "auto".
    """
    if isinstance(device, Device):
        return device
    if (string := device_string(device)) is not None:
        if string not in _by_string:
            native = _native.open_device(string)
            _by_string[string] = _by_string.setdefault(native.info()["string"], Device(native))
        return _prefer_tinygrad(_by_string[string])
    if isinstance(device, str) and _is_for_tinygrad(device):
        import tinygrad

        device = tinygrad.Device[device]
    if device is None or isinstance(device, str) or is_instance(device, "torch", "device"):
        from ._torch_device import TorchDriver, locate

        return _from_framework(TorchDriver, locate(device or _default_string()))
    if is_for_jax(device):
        from ._jax_device import JaxDriver

        return _from_framework(JaxDriver, device)
    if is_instance(device, "pyopencl", "CommandQueue"):
        return _from_queue(device.int_ptr, PyOpenCLQueue, device)
    if is_instance(device, "tinygrad.runtime.ops_cl", "CLDevice"):
        return _from_queue(device, TinygradQueue, device)
    raise ArgumentError(
        'device must be a string such as "opencl", a torch.device, a JAX device or sharding, '
        f'a pyopencl.CommandQueue or tinygrad.Device["CL"], not {device!r}'
    )


def device_for_output(device: DeviceLike, output: Output) -> DeviceLike:
    """Left out, the device is the one where `output`'s arrays live."""
    homes = {None: None, "numpy": "host", "torch": "host", "pyopencl": "opencl", "tinygrad": "CL"}
    _checks.choice("output", output, *homes, "jax")
    if device is None and output == "jax":
        import jax

        return jax.local_devices()[0]
    if device is None and output == "pyopencl":
        return None if _default_string().startswith("opencl") else "opencl"
    return homes[output] if device is None else device
