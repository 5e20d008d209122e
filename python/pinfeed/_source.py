"""Native sources: files and arrays that the C library reads without the GIL."""

import dataclasses
import operator
import os
from collections.abc import Callable, Iterator, Mapping, Sequence, ValuesView
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any, Literal

import numpy as np

from . import _checks, _native
from ._arrays import STORAGE, Array
from ._engine import Gatherer
from ._errors import ArgumentError, warn


@dataclass(frozen=True, kw_only=True)
class Field:
    """One row of a field, as stored. The shape of a ragged field or a sequence is its largest."""

    name: str
    kind: Literal["dense", "ragged", "csr", "sequence"]
    dtype_name: str
    shape: tuple[int, ...]
    max_stored_values: int | None = dataclasses.field(repr=False)  # in any row, if it is CSR
    class_names: tuple[str, ...] | None = dataclasses.field(repr=False)
    column_names: tuple[str, ...] | None = dataclasses.field(repr=False)
    role: Literal["image", "mask", "boxes", "text"] | None = dataclasses.field(
        default=None, repr=False
    )
    view_of: str | None = dataclasses.field(default=None, repr=False)  # "image", of image0
    sample_rate: int | None = dataclasses.field(default=None, repr=False)  # of sound, in Hz

    @property
    def dtype(self) -> np.dtype[Any]:
        """As Tensor.dtype: uint16 where `dtype_name` is "bfloat16"."""
        return STORAGE[self.dtype_name]


class Source:
    """Named fields with one row for each sample. Get one from pinfeed.open().

    Indexing gives NumPy arrays, so it is also a dataset for torch's own DataLoader.
    """

    def __init__(
        self,
        native: _native.Source,
        make: Callable[..., "Source"],
        parts: Sequence["Source"] = (),
    ) -> None:
        """`make` gives it anew: from its parts, or without any, from further options."""
        self._native, self._make, self._parts = native, make, parts
        self._has_files: bool = any(part._has_files for part in parts)
        self._has_shard_member: bool = any(part._has_shard_member for part in parts)
        # The arrays that take ops.
        self._images: tuple[str, ...] = (*{name: 0 for part in parts for name in part._images},)
        # The options that make its masks and boxes follow.
        self._roles: dict[str, Any] = reduce(merged, (part._roles for part in parts), {})
        # Of opening its files.
        self._warnings: list[bytes] = list(dict.fromkeys(w for p in parts for w in p._warnings))
        self._gather = Gatherer(native, "host")

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {field["name"]: Field(**field) for field in self._native.fields()}

    @cached_property
    def _names(self) -> dict[str, Field]:
        """The fields by their names from before there were views."""
        return {field.view_of or name: field for name, field in self.fields.items()}

    @property
    def format(self) -> str:
        return self._native.format()

    def __len__(self) -> int:
        return self._native.length()

    def __repr__(self) -> str:
        fields = (f"{f.name}: {f.dtype_name}{list(f.shape)}" for f in self.fields.values())
        return f"<pinfeed.Source of {len(self)} samples: {', '.join(fields)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._parts:
            return self._make, ()
        # As a list of steps, since a program's loop can nest sources deeper than pickle goes.
        numbers: dict[int, int] = {}
        steps: list[_Step] = []
        stack = [self]
        while stack:
            if waiting := [part for part in stack[-1]._parts if id(part) not in numbers]:
                stack += waiting
            elif id(source := stack.pop()) not in numbers:
                numbers[id(source)] = len(steps)
                parts = [numbers[id(part)] for part in source._parts]
                steps.append((source._make, parts) if parts else source)
        return _from_steps, (steps,)

    def __getitem__(self, key: int | Sequence[int] | slice) -> dict[str, Any]:
        """One sample, or the batch of several. A DataLoader is much faster."""
        if isinstance(key, slice):
            key = range(len(self))[key]
        if np.ndim(key) == 0:
            return self._split_rows(self[[operator.index(key)]])[0]  # type: ignore[arg-type]
        indices = _checks.indices("the key", key)
        if not indices.size or indices.min() < -len(self) or indices.max() >= len(self):
            raise IndexError(f"{key!r} does not select from the {len(self)} samples")
        batch = self._gather(indices % len(self))
        return {k: v if isinstance(v, list) else v.numpy().copy() for k, v in batch.items()}

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Array]]:
        if self._native.mixed_count():  # only a loader calls this
            warn(
                b"this loader takes a mixture's sources end to end, and so loses their weights; "
                b"give the whole mixture to one of pinfeed's loaders"
            )
        return self._split_rows(self[indices])

    def _split_rows(self, batch: Mapping[str, Array], crop: bool = True) -> list[dict[str, Array]]:
        """A batch's samples. `crop` cuts images and sequences back to their own."""
        rows = [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
        for name, field in self.fields.items():
            for row in rows if crop and field.kind == "ragged" else ():
                height, width = row[f"{name}_size"]
                row[name] = row[name][:height, :width]
            is_padded = field.kind == "sequence" and f"{name}_length" in batch
            is_padded = is_padded and not isinstance(batch[name], list)
            for row in rows if crop and is_padded else ():
                row[name] = row[name][: row[f"{name}_length"]]
        return rows

    def subset(self, indices: Sequence[int] | Array) -> "Source":
        """These samples, or those of a boolean mask, numbered anew from 0."""
        return _subset(_checks.selection("indices", indices, self).copy(), self)


_Step = Source | tuple[Callable[..., Source], list[int]]


def _from_steps(steps: Sequence[_Step]) -> Source:
    made: list[Source] = []
    for step in steps:
        made.append(step if isinstance(step, Source) else step[0](*(made[i] for i in step[1])))
    return made[-1]


def merged(options: Mapping[str, Any], further: Mapping[str, Any]) -> dict[str, Any]:
    """Further ops and lists of fields add to the earlier ones. Other options replace theirs."""
    merged = {**options, **further}
    for name in {"op", "view_op", "image_field"} & options.keys() & further.keys():
        merged[name] = (*options[name], *further[name])
    for name in {"masks", "boxes"} & options.keys() & further.keys():
        merged[name] = (*dict.fromkeys((*options[name], *further[name])),)
    return merged


def _subset(indices: Array, source: Source) -> Source:
    return Source(source._native.subset(indices), partial(_subset, indices), [source])


def _combine(side_by_side: bool, *parts: Source) -> Source:
    if len(parts) == 1:
        return parts[0]
    native = _native.combine_sources(tuple(part._native for part in parts), side_by_side)
    return Source(native, partial(_combine, side_by_side), parts)


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _sources(function: str, given: Sequence[Any]) -> list[Source]:
    listed = len(given) == 1 and isinstance(given[0], Sequence | Iterator | ValuesView)
    sources = list(given[0] if listed and not is_path(given[0]) else given)
    for each in sources:
        if not isinstance(each, Source):
            raise ArgumentError(
                f"{function} takes sources, not {type(each).__name__}; make one with pinfeed.open, "
                "which also joins and concatenates paths and arrays"
            )
    return sources


def join(*sources: Source | Sequence[Source]) -> Source:
    """The fields of sources of one length, side by side. They may come as one list."""
    return _combine(True, *_sources("join", sources))


def concat(*sources: Source | Sequence[Source]) -> Source:
    """The samples of sources with the same fields, one after the other. They may come as a list."""
    return _combine(False, *_sources("concat", sources))


def _mix(weights: Array, *parts: Source) -> Source:
    if len(weights) != len(parts):
        raise ArgumentError(
            f"mix has {len(weights)} weights for {len(parts)} sources; give one for each"
        )
    native = _native.combine_sources(tuple(p._native for p in parts), False, weights.tobytes())
    return Source(native, partial(_mix, weights), parts)


def mix(sources: Sequence[Source], weights: Sequence[float] | Array) -> Source:
    """Sources with the same fields, from which a DataLoader draws in proportion to `weights`.

    It adds the field "source". Indexing sees the sources one after the other.
    """
    try:
        numbers = np.array(weights, np.float64).ravel()
    except (TypeError, ValueError):
        raise ArgumentError(f"mix takes a number for each source, not {weights!r}") from None
    return _mix(numbers, *_sources("mix", [sources]))
