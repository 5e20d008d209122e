"""Walks nested data, and keeps the type of every container."""

import copy
import dataclasses
from collections import deque
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any

_ATOMS = (str, bytes, bytearray, memoryview, range)


def like_mapping(model: Mapping[Any, Any], items: dict[Any, Any]) -> Any:
    try:
        if isinstance(model, MutableMapping):
            clone = copy.copy(model)
            # A shallow copy of a wrapper may share its storage, and the original must not change.
            for name, value in getattr(clone, "__dict__", {}).items():
                if isinstance(value, dict) and value is vars(model).get(name):
                    vars(clone)[name] = copy.copy(value)
            for key, value in items.items():
                clone[key] = value
            return clone
        return type(model)(items)  # type: ignore[call-arg]
    except TypeError:
        return items


def like_sequence(model: Sequence[Any], items: list[Any]) -> Any:
    if type(model) is list:
        return items
    if isinstance(model, tuple) and hasattr(model, "_fields"):
        # A subclass's constructor may insist on its framework's arrays, as PackedSequence's does.
        clone_tuple = tuple.__new__(type(model), items)
        if attributes := getattr(model, "__dict__", None):
            vars(clone_tuple).update(attributes)
        return clone_tuple
    try:
        if isinstance(model, list | deque):
            clone: MutableSequence[Any] = copy.copy(model)
            for index, item in enumerate(items):
                clone[index] = item
            return clone
        return type(model)(items)  # type: ignore[call-arg]
    except TypeError:
        return items


def is_sequence(data: object) -> bool:
    return isinstance(data, Sequence) and not isinstance(data, _ATOMS)


def is_container(data: object) -> bool:
    return isinstance(data, Mapping) or is_sequence(data) or dataclasses.is_dataclass(data)


def map_children(data: Any, function: Callable[[Any], Any]) -> Any:
    """A container with `function` applied to each of its items. Anything else comes back as is."""
    if isinstance(data, Mapping):
        return like_mapping(data, {key: function(value) for key, value in data.items()})
    if is_sequence(data):
        items = [function(item) for item in data]
        unchanged = all(new is old for new, old in zip(items, data, strict=True))
        if unchanged and not isinstance(data, list):
            return data
        return like_sequence(data, items)
    if dataclasses.is_dataclass(data) and not isinstance(data, type):
        # A copy suits frozen classes, and does not run __post_init__ again.
        clone = copy.copy(data)
        for field in dataclasses.fields(data):
            if hasattr(data, field.name):
                object.__setattr__(clone, field.name, function(getattr(data, field.name)))
        return clone
    return data


def map_leaves(data: Any, is_leaf: Callable[[Any], bool], function: Callable[[Any], Any]) -> Any:
    if is_leaf(data):
        return function(data)
    return map_children(data, lambda child: map_leaves(child, is_leaf, function))


def closed_objects(data: Any, is_leaf: Callable[[Any], bool]) -> set[str]:
    """The classes in `data` that map_leaves() does not enter, though they have leaves."""
    names: set[str] = set()

    def visit(node: Any, owner: str | None) -> Any:
        if owner and is_leaf(node):
            names.add(owner)
        elif is_container(node):
            map_children(node, lambda child: visit(child, owner))
        elif not owner and not hasattr(node, "shape"):
            slots = [getattr(node, name, None) for name in getattr(node, "__slots__", ())]
            visit([*getattr(node, "__dict__", {}).values(), *slots], type(node).__name__)
        return node

    visit(data, None)
    return names
