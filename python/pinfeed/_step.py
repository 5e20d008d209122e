"""A Python function among the ops. The library knows it by a number, in the op "python"."""

import inspect
import itertools
import threading
import traceback
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._arrays import STORAGE, array_at, is_instance
from ._errors import ArgumentError

_steps: "weakref.WeakValueDictionary[int, Step]" = weakref.WeakValueDictionary()
_numbers = itertools.count()


def title(value: object) -> str:
    return str(getattr(value, "__qualname__", type(value).__name__))


class Step:
    """It works for as long as this object lives."""

    def __init__(self, function: Callable[..., Any]) -> None:
        is_function = callable(function) and not isinstance(function, type)
        if (
            not is_function
            or is_instance(function, "torch.nn", "Module")
            or not _takes_two(function)
        ):
            raise ArgumentError(
                "augment takes the ops of pinfeed.ops, transforms of torchvision and timm, and "
                f"functions of (image, generator) that return an image; not {function!r}"
            )
        self.function, self._number = function, next(_numbers)
        _steps[self._number] = self

    def __str__(self) -> str:
        return f"python:number={self._number}"

    def __repr__(self) -> str:
        return repr(self.function)

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (self.function,)


def _takes_two(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


def _run(number: int, key: int, start: int, dtype_name: str, shape: tuple[int, ...]) -> None:
    """On a worker. The function gets a copy, since it may keep what it is given."""
    function = _steps[number].function
    pixels = array_at(None, start, shape, STORAGE[dtype_name])
    try:
        result = np.asarray(function(pixels.copy(), np.random.default_rng(key)))
    except BaseException as error:  # only its text can cross the library
        is_main = threading.get_ident() == threading.main_thread().ident
        if is_main and not isinstance(error, Exception):  # as on Ctrl-C
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{place.filename}, line {place.lineno}"
        raise RuntimeError(f"{title(function)} raised {error!r} in {where}") from None
    if (result.shape, result.dtype) != (shape, pixels.dtype):
        raise ValueError(
            f"{title(function)} must return {pixels.dtype} of the shape {shape}, as it was given, "
            f"and not {result.dtype} of the shape {result.shape}"
        )
    pixels[...] = result


OWN_OPS = _native.list_ops()
_native.register_steps(_run)
