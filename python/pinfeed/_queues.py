"""The OpenCL frameworks: their command queues, and pinfeed's buffers as their arrays.

Each array is tied to its owner through the framework's buffer object, which every view shares.
"""

import ctypes
import sys
from typing import Any, Protocol

import numpy as np

from ._errors import UnsupportedError


class Marker(Protocol):
    @property
    def int_ptr(self) -> int: ...
    def wait(self) -> None: ...


class Queue(Protocol):
    context: int
    device_id: int

    def marker(self) -> Marker:
        """An event that completes after everything that is queued now."""


class Fence(list[Queue]):
    """The queues that may be reading a batch. Releasing the batch calls it."""

    has_unknown_reader = False

    def __call__(self) -> Marker | None:
        """None means that the batch's buffers must never be written again."""
        if self.has_unknown_reader:
            return None
        # The library takes one event, and a second queue is rare.
        for queue in self[1:]:
            queue.marker().wait()
        return self[0].marker()


class PyOpenCLQueue:
    def __init__(self, queue: Any) -> None:
        import pyopencl.array

        self._cl = pyopencl
        self.queue = queue
        self.context: int = queue.context.int_ptr
        self.device_id: int = queue.device.int_ptr

    @classmethod
    def create(cls, context: int, device_id: int) -> "PyOpenCLQueue":
        import pyopencl as cl

        return cls(
            cl.CommandQueue(cl.Context.from_int_ptr(context), cl.Device.from_int_ptr(device_id))
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PyOpenCLQueue) and bool(self.queue == other.queue)

    def marker(self) -> Marker:
        marker: Marker = self._cl.enqueue_marker(self.queue)
        return marker

    def array(
        self, owner: object, memory: int, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> Any:
        buffer = self._cl.Buffer.from_int_ptr(memory)
        try:
            buffer.pinfeed_owner = owner
        except AttributeError:
            raise UnsupportedError("this PyOpenCL is too old; upgrade it with pip") from None
        return self._cl.array.Array(self.queue, shape, dtype, data=buffer)


def _pointer(handle: Any) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


class _TinygradMarker:
    def __init__(self, runtime: Any, queue: Any) -> None:
        self._runtime = runtime
        self._event = runtime.cl.cl_event()
        runtime.check(runtime.cl.clEnqueueMarkerWithWaitList(queue, 0, None, self._event))
        self.int_ptr = _pointer(self._event)

    def wait(self) -> None:
        self._runtime.check(self._runtime.cl.clWaitForEvents(1, self._event))

    def __del__(self) -> None:
        if self._event:
            self._runtime.cl.clReleaseEvent(self._event)


class TinygradQueue:
    def __init__(self, device: Any) -> None:
        self._runtime = sys.modules[type(device).__module__]
        self.device = device
        self.context = _pointer(device.context)
        self.device_id = _pointer(device.cl_dev)

    @classmethod
    def opened(cls, device_id: int) -> "TinygradQueue | None":
        """tinygrad's handle on this device, if the program already has one."""
        registry = getattr(sys.modules.get("tinygrad"), "Device", None)
        if registry is None:
            return None
        names = sorted(name for name in registry._opened_devices if name.split(":")[0] == "CL")
        queues = (cls(registry[name]) for name in names)
        return next((queue for queue in queues if queue.device_id == device_id), None)

    @classmethod
    def create(cls, context: int, device_id: int) -> "TinygradQueue | None":
        """Opens tinygrad's OpenCL device on `context`, unless it is open already.

        tinygrad always makes a context of its own, but nothing refers to that one yet.
        """
        from tinygrad import Device
        from tinygrad.runtime import ops_cl

        if "CL" in Device._opened_devices:
            return None
        device, cl = Device["CL"], ops_cl.cl
        if _pointer(device.cl_dev) != device_id:
            return None
        shared, status = ctypes.cast(context, cl.cl_context), ctypes.c_int32()
        queue = cl.clCreateCommandQueue(shared, device.cl_dev, cl.CL_QUEUE_PROFILING_ENABLE, status)
        ops_cl.check(status.value)
        ops_cl.check(cl.clRetainContext(shared))
        cl.clReleaseCommandQueue(device.queue)
        cl.clReleaseContext(device.context)
        device.context, device.queue = shared, queue
        return cls(device)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TinygradQueue) and self.device is other.device

    def marker(self) -> Marker:
        return _TinygradMarker(self._runtime, self.device.queue)

    def array(self, owner: object, memory: int, shape: tuple[int, ...], dtype_name: str) -> Any:
        from tinygrad import Tensor, dtypes

        if not hasattr(dtypes, dtype_name):
            raise UnsupportedError(f"tinygrad has no {dtype_name}")
        tensor = Tensor.empty(shape, dtype=getattr(dtypes, dtype_name), device=self.device.device)
        if 0 not in shape:
            buffer: Any = tensor.uop.buffer
            handle = ctypes.cast(memory, self._runtime.cl.cl_mem)
            # With external_ptr, tinygrad releases the handle in the end and does not recycle it.
            self._runtime.check(self._runtime.cl.clRetainMemObject(handle))
            buffer.allocate(opaque=handle, external_ptr=memory)
            buffer.pinfeed_owner = owner
        return tensor
