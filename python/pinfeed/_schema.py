"""A row of the library's schema, as Python spells it.

The build makes the stubs with this file too, so it imports nothing from the package.
"""

from typing import Any, NamedTuple

_KEYWORDS = {"workers": "num_workers", "op": "augment"}

# These options also take objects of Python's own: NumPy's and torch's types, and ops.
_OWN_ANNOTATIONS = {
    "dtype": "Any",
    "fill_null": "Any",
    "op": "Op | str | Callable[..., Any] | Iterable[Op | str | Callable[..., Any]] | None",
    "pad": "Mapping[str, float] | str | Iterable[str] | None",
    "transforms": "Iterable[Op | str | Callable[..., Any]]",
    "views": "int | Sequence[Any] | None",
}

_ANNOTATIONS = {
    "bool": "bool",
    "switch": "bool",
    "whole": "int",
    "size": "int | str",
    "real": "float",
    "reals": "float | Sequence[float] | NDArray[Any]",
    "extent": "int | Sequence[int] | str",
    "text": "str",
    "texts": "str | Iterable[str]",
    "names": "str | Iterable[str]",
    "samples": "Sequence[int] | NDArray[Any]",
    "weights": "Sequence[float] | NDArray[Any]",
}


def class_name(op_name: str) -> str:
    return op_name.title().replace("-", "")


class Option(NamedTuple):
    name: str
    type: str
    scope: str
    help: str | None
    default_value: str | None
    choices: str | None
    placeholder: str | None
    topic: str | None
    required: bool

    @property
    def keyword(self) -> str:
        return _KEYWORDS.get(self.name, self.name)

    @property
    def words(self) -> list[str]:
        return self.choices.split("|") if self.choices else []

    @property
    def takes_path(self) -> bool:
        return self.type == "text" and (self.placeholder or "").startswith(("FILE", "DIR"))

    def value_of(self, text: str) -> Any:
        """The Python value that the library's text stands for."""
        if self.type in ("bool", "switch"):
            return None if text == "auto" else text in ("on", "true")
        if self.type == "real":
            return float(text)
        if self.type == "reals":
            return tuple(map(float, text.split(",")))
        return int(text) if self.type in ("whole", "size", "extent") and text.isdigit() else text

    @property
    def default(self) -> Any:
        if self.default_value is None:
            return False if self.type == "bool" else None
        return self.value_of(self.default_value)

    @property
    def annotation(self) -> str:
        if self.name in _OWN_ANNOTATIONS:
            return _OWN_ANNOTATIONS[self.name]
        kinds = [_ANNOTATIONS[self.type]] if self.type != "choice" else []
        if self.words:
            kinds.append(f"Literal[{', '.join(map(repr, self.words))}]")
        if self.takes_path:
            kinds.append("PathLike[str]")
        if self.default is None and not self.required:
            kinds.append("None")
        return " | ".join(kinds)
