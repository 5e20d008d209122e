"""Turns the caller's options into the exact numbers that the extension takes."""

import operator
import re
from collections.abc import Iterable, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError


def count(name: str, value: Any, least: int = 0, bits: int = 31) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ArgumentError(f"{name} must be an integer, not {value!r}")
    number = operator.index(value)
    if not least <= number < 1 << bits:
        raise ArgumentError(f"{name} must be at least {least} and below 2**{bits}, not {number}")
    return number


def optional_count(name: str, value: Any, bits: int = 31) -> int:
    """Zero, the C interface's default, stands for None."""
    return 0 if value is None else count(name, value, 1, bits)


def choice(name: str, value: object, *allowed: object) -> int:
    if value not in allowed:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return allowed.index(value)


def switch(value: bool | None) -> int:
    return 0 if value is None else 1 if value else 2


def size(name: str, value: int | str | None) -> int:
    """Bytes, from a number or from text such as "128M"."""
    if isinstance(value, str):
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", value.upper())
        if not match:
            raise ArgumentError(f'{name} must be a size such as "512M", not {value!r}')
        value = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    return optional_count(name, value, 63)


def height_and_width(name: str, value: Any) -> tuple[int, int]:
    """From (height, width) or "HxW"; zeros for None."""
    if value is None:
        return 0, 0
    if isinstance(value, str) and re.fullmatch(r"\d+x\d+", value):
        value = [int(side) for side in value.split("x")]
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ArgumentError(f'{name} must be (height, width) or "HxW", not {value!r}')
    return count(name, value[0], 1), count(name, value[1], 1)


def interval(name: str, value: Any) -> tuple[float, float]:
    """Zeros for None."""
    if value is None:
        return 0.0, 0.0
    if np.shape(value) != (2,) or not 0 < value[0] <= value[1]:
        raise ArgumentError(f"{name} must be (least, most), both above 0, not {value!r}")
    return float(value[0]), float(value[1])


def encoded(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def names(value: str | Iterable[str] | None) -> tuple[str, ...]:
    return () if value is None else (value,) if isinstance(value, str) else tuple(value)


def indices(name: str, value: Any) -> NDArray[np.int64]:
    array = np.asarray(value)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ArgumentError(
            f"{name} must be a flat sequence of integers; for a mask, use numpy.flatnonzero"
        )
    return np.ascontiguousarray(array, np.int64)


def selection(name: str, value: Any, dataset: object) -> NDArray[np.int64]:
    """Indices, from themselves or from a boolean mask."""
    array = np.asarray(value)
    if array.dtype != np.bool_ or not isinstance(dataset, Sized):
        return indices(name, array)
    if array.shape != (len(dataset),):
        raise ArgumentError(
            f"{name} is a mask of shape {array.shape}, and the data has {len(dataset)} samples; "
            "give one entry for each"
        )
    return indices(name, np.flatnonzero(array))
