"""Checks for the arguments that are not in the library's schema."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

_WORDS = dict.fromkeys(("on", "true", "yes", "1"), True)
_WORDS |= dict.fromkeys(("off", "false", "no", "0", ""), False)


def count(name: str, value: Any, least: int = 0, bits: int = 31) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ArgumentError(f"{name} must be an integer, not {value!r}")
    number = operator.index(value)
    if not least <= number < 1 << bits:
        raise ArgumentError(f"{name} must be at least {least} and below 2**{bits}, not {number}")
    return number


def optional_count(name: str, value: Any, bits: int = 31) -> int:
    """Zero stands for None."""
    return 0 if value is None else count(name, value, 1, bits)


def choice(name: str, value: object, *allowed: object) -> None:
    if value not in allowed:
        raise ArgumentError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def size(name: str, value: int | str | None) -> int:
    """Bytes, from a number or from text such as "128M"."""
    if isinstance(value, str):
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", value.upper())
        if not match:
            raise ArgumentError(f'{name} must be a size such as "512M", not {value!r}')
        value = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    return optional_count(name, value, 63)


def encoded(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def names(value: str | Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(value, set | frozenset):  # its order differs from process to process
        return tuple(sorted(value))
    return () if value is None else (value,) if isinstance(value, str) else tuple(value)


def gene_names(value: Any, list_all: Callable[[], Sequence[str]]) -> tuple[str, ...]:
    """From names, a boolean mask or positions."""
    listed = names(value) if isinstance(value, Iterable) else (value,)
    array = np.asarray(listed[:1] if listed and isinstance(listed[0], str) else listed)
    if array.ndim != 1 or array.dtype.kind not in "biu":
        return listed
    genes = list_all()
    if array.dtype == np.bool_:
        refuse({
            f"genes is a mask of {len(array)} entries, and the data has {len(genes)} genes; give "
            "one entry for each": len(array) != len(genes),
            "genes is a mask that chooses no gene": not array.any(),
        })  # fmt: skip
        array = np.flatnonzero(array)
    elif not isinstance(value, Iterable) or array.min() < 0 or array.max() >= len(genes):
        raise ArgumentError(
            f"genes takes names, a boolean mask, or a list of positions from 0 to {len(genes) - 1}"
        )
    return tuple(genes[position] for position in array)


def flag(name: str, value: Any) -> bool:
    """Python would take "false", a probability or a size for true."""
    if isinstance(value, str) and value.lower() in _WORDS:
        return _WORDS[value.lower()]
    # torch goes by truth, and programs rely on that, as in pin_memory=gpu_count.
    by_truth = name in ("shuffle", "drop_last", "pin_memory") and not isinstance(value, float)
    if by_truth or value is None or (np.ndim(value) == 0 and value in (0, 1)):
        return bool(value)
    raise ArgumentError(f"{name} must be True or False, not {value!r}")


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


def refuse(conflicts: Mapping[str, object]) -> None:
    """Raises the first message whose condition holds."""
    for message, conflict in conflicts.items():
        if conflict:
            raise ArgumentError(message)
