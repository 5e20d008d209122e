"""From Python's values to the library's settings. The schema alone says how, and checks them."""

import operator
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _checks, _native
from ._errors import ArgumentError
from ._options import OPTIONS
from ._schema import Option

_Plain: TypeAlias = bytes | tuple[bytes, ...] | NDArray[np.float64]


def _flips(chance: float) -> bool:
    if chance not in (0, 0.5):
        raise ArgumentError(
            f"flip is True or False, and True flips half of the images; for a chance of {chance}, "
            f"pass augment=[pinfeed.ops.RandomHorizontalFlip({chance})]"
        )
    return bool(chance)


def _text(option: Option, value: Any) -> str:
    if option.name == "flip" and isinstance(value, float | np.floating):
        value = _flips(float(value))
    if option.type in ("bool", "switch") and not (isinstance(value, str) and value == "auto"):
        return "on" if _checks.flag(option.keyword, value) else "off"
    if option.type == "choice":  # also from a NumPy or torch type, or an enum's member
        name = getattr(value, "__name__", None) or getattr(value, "value", value)
        return str(name).removeprefix("torch.").lower()
    if option.type == "real":
        return repr(float(value))
    if isinstance(value, str):
        return value
    integral = hasattr(value, "__index__") and not isinstance(value, bool)
    return str(operator.index(value)) if integral else repr(value)


def plain(option: Option, value: Any) -> _Plain:
    """A copy of the value as text, texts or numbers."""
    if option.name == "pad" and isinstance(value, Mapping):
        value = [f"{field}={number}" for field, number in value.items()]
    elif option.name == "pad" and isinstance(value, int | float):
        raise ArgumentError(f"pad takes a value for each field, as in pad={{'input_ids': {value}}}")
    if option.type == "names" and option.name != "genes" and isinstance(value, str):
        value = value.split(",")  # to release 1.0.0, such text is one gene
    if option.type in ("texts", "names"):
        names = _checks.names(value)
        if not all(isinstance(name, str) for name in names):
            raise ArgumentError(
                f"{option.name} takes names; for a field of that name, pass a mapping"
            )
        return tuple(map(_checks.encoded, names))
    if value is True and option.type in ("real", "reals") and option.name != "pad_value":
        raise ArgumentError(f"{option.keyword} takes a number, not True")
    if isinstance(value, bool) and option.type == "extent":
        return repr(value).encode()  # for the library to refuse
    if option.type in ("reals", "extent", "samples", "weights") and not isinstance(value, str):
        return np.array(np.asarray(value), np.float64).ravel()
    if option.type == "text" and (option.takes_path or not isinstance(value, str)):
        return os.fsencode(value)
    return _checks.encoded(_text(option, value))


def _is_default(option: Option, value: _Plain) -> bool:
    if isinstance(value, bytes) and option.name == "mono":
        return False  # a table's metadata may have another default
    if isinstance(value, bytes):
        default = plain(option, option.default) if option.default is not None else None
        return isinstance(default, bytes) and value == default
    return option.type == "texts" and len(value) == 0 and option.name != "image_field"


def store(settings: _native.Settings, name: str, value: _Plain) -> None:
    if isinstance(value, bytes):
        settings.set(name, value)
    elif isinstance(value, tuple):
        settings.set_texts(name, value)
    else:
        settings.set_numbers(name, value)


class Settings:
    """Values by the library's names, which never change. None or the default leaves one out."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        given = {name: plain(OPTIONS[name], v) for name, v in values.items() if v is not None}
        self.given = {name: v for name, v in given.items() if not _is_default(OPTIONS[name], v)}

    def replace(self, **values: Any) -> "Settings":
        changed = Settings(values)
        changed.given |= {name: v for name, v in self.given.items() if name not in values}
        return changed

    def about(self, *topics: str) -> "Settings":
        return self.replace(
            **{name: None for name in self.given if OPTIONS[name].topic not in topics}
        )

    def check(self) -> None:
        """Raises ArgumentError for a value that the schema forbids, as native() does."""
        self.native()

    def native(self) -> _native.Settings:
        settings = _native.Settings()
        for name, value in self.given.items():
            store(settings, name, value)
        return settings
