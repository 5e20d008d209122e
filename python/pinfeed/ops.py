"""Ops for `augment=[...]`, named as in torchvision.transforms.v2.

>>> augment = [ops.RandomResizedCrop(224), ops.RandomHorizontalFlip()]
>>> loader = pinfeed.DataLoader("train/", 256, augment=augment)

Each class is made from the library's schema of its op. The build writes this module's stub.
"""

import dataclasses
from collections.abc import Iterable
from typing import Any, ClassVar

from . import _native
from ._arrays import is_instance
from ._errors import ArgumentError
from ._schema import Option, class_name
from ._settings import plain, store
from ._step import OWN_OPS, Step


class Op:
    """An op with its arguments. str() gives it as the command line takes it."""

    _number: ClassVar[int]
    _name: ClassVar[str]
    _schema: ClassVar[list[Option]]
    _text: str

    def __post_init__(self) -> None:
        settings, words = _native.Settings(self._number), [self._name]
        for argument in self._schema:
            value = getattr(self, argument.name)
            if value is None and not argument.required:
                continue
            if argument.type == "texts":
                object.__setattr__(self, argument.name, members := _members(value))
                words.append(f"{argument.name}=[{';'.join(map(str, members))}]")
                continue
            value = plain(argument, value)
            store(settings, argument.name, value)
            text = value.decode() if isinstance(value, bytes) else ",".join(map(_digits, value))
            words.append(f"{argument.name}={text}")
        object.__setattr__(self, "_text", ":".join(words))

    def __str__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[Any, ...]:
        """The text holds the numbers of functions, which another process gives anew."""
        return type(self), tuple(getattr(self, argument.name) for argument in self._schema)


def _members(given: Any) -> tuple[Op | Step | str, ...]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(map(_member, listed))


def _member(given: Any) -> Op | Step | str:
    if is_instance(given, "torch.nn", "Module"):
        raise ArgumentError(
            f"a group takes ops and functions; put {given!r} in torchvision's own RandomApply or "
            "RandomChoice"
        )
    return given if isinstance(given, Op | Step | str) else Step(given)


def _digits(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _make_class(number: int, name: str, about: str) -> type:
    schema = [Option(**row) for row in _native.Settings(number).schema()]
    fields = [
        (each.name, each.annotation, dataclasses.MISSING if each.required else each.default)
        for each in schema
    ]
    lines = [f"{about[0].upper()}{about[1:]}.", "", *(f"{a.name}: {a.help}" for a in schema)]
    members = {"_number": number, "_name": name, "_schema": schema, "__doc__": "\n".join(lines)}
    made = dataclasses.make_dataclass(
        class_name(name), fields, bases=(Op,), namespace=members, frozen=True
    )
    made.__module__ = __name__  # for pickle
    return made


_CLASSES = [_make_class(number, *op) for number, op in enumerate(OWN_OPS)]
globals().update({each.__name__: each for each in _CLASSES})
__all__ = ["Op"]
__all__ += [each.__name__ for each in _CLASSES]
