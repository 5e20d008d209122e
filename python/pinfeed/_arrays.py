"""Host arrays of any library, as NumPy arrays and an element type's name."""

import math
import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import DataError

Array: TypeAlias = NDArray[Any]

_NUMPY_NAMES = (
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)
# NumPy has no bfloat16, so its bits travel as uint16.
STORAGE: dict[str, np.dtype[Any]] = {name: np.dtype(name) for name in _NUMPY_NAMES}
STORAGE["bfloat16"] = np.dtype(np.uint16)
# Reading dtype.name takes microseconds.
_NAMES = {STORAGE[name]: name for name in _NUMPY_NAMES}


def is_instance(value: object, module: str, name: str) -> bool:
    """Never imports: an object cannot come from a library that is not loaded."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def is_torch(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def is_numeric(value: object) -> bool:
    """An array that belongs on a device. Arrays of text or of objects do not."""
    return value.dtype.kind not in "OSUT" if isinstance(value, np.ndarray) else is_torch(value)


def on_host(value: Any) -> tuple[Array, str]:
    """Shares the memory wherever it can."""
    if is_torch(value):
        value = value.detach().cpu().resolve_conj().resolve_neg()
        torch = sys.modules["torch"]
        if value.dtype == torch.bfloat16:
            return value.view(torch.int16).numpy().view(np.uint16), "bfloat16"
        value = value.numpy()
    array = np.asarray(value)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if name := _NAMES.get(array.dtype):
        return array, name
    if array.dtype.name == "bfloat16":
        return array.view(np.uint16), "bfloat16"
    raise TypeError(f"a device cannot hold an array of {array.dtype}; convert it to numbers first")


def as_torch(array: Array, dtype_name: str) -> Any:
    """The inverse of on_host, for torch."""
    import torch

    if dtype_name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def as_jax_values(array: Array, dtype_name: str) -> Array:
    """In the type that JAX will give them. It narrows 64 bits, and would let integers wrap."""
    import jax

    array = array.view(jax.numpy.dtype(dtype_name))
    narrow: Array = array.astype(jax.dtypes.canonicalize_dtype(array.dtype), copy=False)
    if narrow is not array and array.dtype.kind in "iu" and (lost := array[narrow != array]).size:
        raise DataError(
            f"JAX narrows {array.dtype} to {narrow.dtype}, which cannot hold {lost[0]}; call "
            'jax.config.update("jax_enable_x64", True)'
        )
    return narrow


def address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def array_at(owner: object, start: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """An array on `owner`'s memory. It and its views keep `owner` alive."""
    view: Any = _native.View(owner, start, math.prod(shape) * dtype.itemsize)
    return np.ndarray(shape, dtype, view)
