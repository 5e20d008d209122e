"""An array on a device, and the ways to hand it to a framework."""

import math
import sys
from typing import Any

import numpy as np

from . import _native
from ._arrays import STORAGE, Array, address, array_at, as_jax_values, as_torch, is_instance
from ._device import Device, Output, open_device
from ._queues import Fence, Queue

_DL_CPU, _DL_OPENCL, _DL_OTHER = 1, 4, 12
_DL_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_DL_BFLOAT = 4


class Tensor:
    """A dense array in C order, in a device's memory.

    That memory is not reused while the tensor, or any array made from it, is alive.
    """

    __slots__ = ("_field", "_handle", "_owner", "_upload", "device", "dtype_name", "shape")

    def __init__(
        self,
        owner: _native.Batch | _native.Buffer | Array,
        field: int,
        handle: int,
        shape: tuple[int, ...],
        dtype_name: str,
        device: Device,
        upload: _native.Event | None = None,
    ) -> None:
        self._owner = owner
        self._field = field
        self._handle = handle
        self._upload = upload
        self.shape = shape
        self.dtype_name = dtype_name
        self.device = device

    @classmethod
    def _of_array(cls, array: Array, dtype_name: str) -> "Tensor":
        """Takes over a C-ordered array that nothing else refers to."""
        return cls(array, 0, address(array), array.shape, dtype_name, open_device("host"))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of numpy()'s result: uint16 where `dtype_name` is "bfloat16"."""
        return STORAGE[self.dtype_name]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor without axes has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self.__array__())

    # Comparing identities would make `labels == 3` quietly False.
    def __eq__(self, other: object) -> Any:
        return self.__array__() == np.asarray(other)

    def __ne__(self, other: object) -> Any:
        return self.__array__() != np.asarray(other)

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<pinfeed.Tensor {self.dtype_name}{list(self.shape)} on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle holds the values, on the host."""
        return Tensor._of_array, (self.numpy().copy(), self.dtype_name)

    def wait(self) -> None:
        """Waits for a non-blocking upload. Every method that hands the data over implies it."""
        if upload := self._upload:
            upload.wait()
            self._upload = None

    def _fence(self) -> Fence:
        """Only a batch's buffers are ever written again, so only a batch keeps its fence."""
        if not isinstance(self._owner, _native.Batch):
            return Fence()
        if not isinstance(fence := self._owner.fence, Fence):
            fence = self._owner.fence = Fence()
        return fence

    def _lend(self, *queues: Queue) -> int:
        self.wait()
        if queues:
            fence = self._fence()
            fence.extend([queue for queue in queues if queue not in fence])
        return self._handle

    def _lend_to_stream(self, stream: object) -> int:
        if self.device.is_host:
            return self.handle  # its readers have finished when they let go of it
        if is_instance(stream, "pyopencl", "CommandQueue"):
            return self._lend(self.device._pyopencl_queue(stream))
        if stream is not None and not isinstance(stream, int):
            raise BufferError(f"stream must be a pyopencl.CommandQueue or None, not {stream!r}")
        if self.device._context:
            self._fence().has_unknown_reader = True
        return self.handle

    @property
    def handle(self) -> int:
        """The backend's buffer, valid while this tensor lives: a cl_mem, or an address on host."""
        return self._lend(*self.device._known_queues())

    def numpy(self) -> Array:
        """A view on host, and a copy from any other device. bfloat16 comes as its bits."""
        self.wait()
        owner = self._owner
        if isinstance(owner, np.ndarray):
            return owner.view()
        if self.device.is_host and 0 not in self.shape:
            return array_at(owner, self._handle, self.shape, self.dtype)
        out = np.empty(self.shape, self.dtype)
        if out.size and isinstance(owner, _native.Batch):
            owner.read(self._field, out)
        elif out.size and isinstance(owner, _native.Buffer):
            owner.read(out)
        return out

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The values, so bfloat16 widens to float32."""
        array, shared = self.numpy(), self.device.is_host
        if self.dtype_name == "bfloat16":
            wide = array.astype(np.uint32)
            wide <<= 16
            array, shared = wide.view(np.float32), False
        if dtype is not None and array.dtype != dtype:
            array, shared = array.astype(dtype), False
        if copy is False and not shared:
            raise ValueError(f"{self!r} cannot become that NumPy array without a copy")
        return array.copy() if copy and shared else array

    def tolist(self) -> Any:
        return self.__array__().tolist()

    def to_torch(self) -> Any:
        """A CPU tensor: a view on host, and a copy from any other device."""
        return as_torch(self.numpy(), self.dtype_name)

    def to_jax(self) -> Any:
        """A copy on JAX's default device."""
        import jax

        return jax.device_put(as_jax_values(self.numpy(), self.dtype_name).copy())

    def to_pyopencl(self, queue: Any = None) -> Any:
        """A pyopencl.array.Array on the same memory.

        The memory is also kept until the work on the array's queue is done. That queue is `queue`,
        else the one given as `device=`, else one that pinfeed makes.
        """
        chosen = self.device._pyopencl_queue(queue)
        return chosen.array(self, self._lend(chosen), self.shape, self.dtype)

    def to_tinygrad(self) -> Any:
        """A tinygrad Tensor on the same OpenCL memory, which is kept until its work is done.

        From host, it is a copy on tinygrad's default device.
        """
        if self.device.is_host:
            import tinygrad

            copy = tinygrad.Tensor(self.numpy().copy())
            return copy.bitcast("bfloat16") if self.dtype_name == "bfloat16" else copy
        queue = self.device._tinygrad_queue()
        return queue.array(self, self._lend(queue), self.shape, self.dtype_name)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self.device.is_host:
            return _DL_CPU, 0
        number = self.device.info.string.rpartition(":")[2]
        kind = _DL_OPENCL if self.device._context else _DL_OTHER
        return kind, int(number) if number.isdigit() else 0

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """On OpenCL the data pointer is the cl_mem. Asking for the CPU gives a copy.

        The data is complete, so any queue may read it. If `stream` is the pyopencl.CommandQueue
        that will, a batch's memory is reused after that queue's work, and otherwise never.
        """
        here = self.__dlpack_device__()
        target = here if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
        copied = bool(copy) or target != here
        if copied and (copy is False or target != (_DL_CPU, 0)):
            raise BufferError(f"{self!r} can be shared where it is, or copied to the CPU")
        # torch says nothing of itself in the call, and aborts on a device that it does not know.
        if target[0] != _DL_CPU and _is_called_by("torch"):
            raise BufferError(
                f"torch cannot use the memory of {self!r}; call its to_torch() for a copy, or "
                "give the loader one of torch's own devices, as in device=torch.device('xpu')"
            )
        lent = Tensor._of_array(self.numpy().copy(), self.dtype_name) if copied else self
        code = _DL_BFLOAT if self.dtype_name == "bfloat16" else _DL_TYPE_CODES[self.dtype.kind]
        versioned = max_version is not None and max_version[0] >= 1
        element = code, 8 * self.dtype.itemsize
        handle = lent._lend_to_stream(stream)
        return _native.dlpack(lent, handle, target, element, self.shape, versioned, copied)

    def _as(self, output: Output) -> Any:
        if (driver := self.device._driver) and output in (None, driver.output):
            return driver.hand_over(driver.buffer(self._handle))
        if output is None:
            return self
        return self.numpy() if output == "numpy" else getattr(self, "to_" + output)()


def _is_called_by(package: str) -> bool:
    """Whether the caller of this function's caller belongs to `package`."""
    frame = sys._getframe(1).f_back
    return bool(frame and frame.f_globals.get("__name__", "").partition(".")[0] == package)
