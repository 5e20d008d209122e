"""Native sources: files and arrays that the C library reads without the GIL."""

import dataclasses
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from . import _checks, _native
from ._arrays import STORAGE, Array, on_host
from ._engine import Gatherer
from ._errors import ArgumentError, Error, FileError
from ._keywords import TransformOptions, takes_source_options
from ._options import OPTIONS, in_scope
from ._schema import Option
from ._settings import Settings
from .ops import Op

SOURCE_OPTIONS = in_scope("source")

# To release 1.0.0, every other keyword of open() was a field. So this list never grows.
_NEVER_FIELDS = frozenset({
    "io", "memory_budget", "resize", "center_crop", "random_resized_crop", "crop_scale",
    "crop_ratio", "flip", "max_size", "ignore_exif", "cache", "on_error", "obs", "obsm", "layer",
    "extra_layers", "genes", "join_vars", "file_field",
})  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Field:
    """One row of a field, as stored. A ragged field's shape is its largest."""

    name: str
    kind: Literal["dense", "ragged", "csr"]
    dtype_name: str
    shape: tuple[int, ...]
    max_stored_values: int | None = dataclasses.field(repr=False)  # in any row, if it is CSR
    class_names: tuple[str, ...] | None = dataclasses.field(repr=False)
    column_names: tuple[str, ...] | None = dataclasses.field(repr=False)

    @property
    def dtype(self) -> np.dtype[Any]:
        """As Tensor.dtype: uint16 where `dtype_name` is "bfloat16"."""
        return STORAGE[self.dtype_name]


class Source:
    """Named fields with one row for each sample. Get one from pinfeed.open().

    Indexing gives NumPy arrays, so it is also a dataset for torch's own DataLoader.
    """

    def __init__(
        self, native: _native.Source, reopen: Callable[..., "Source"], has_files: bool
    ) -> None:
        self._native = native
        self._reopen = reopen  # takes further options, by the library's names
        self._has_files = has_files
        self._gather = Gatherer(native, "host")

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {field["name"]: Field(**field) for field in self._native.fields()}

    @property
    def format(self) -> str:
        return self._native.format()

    def __len__(self) -> int:
        return self._native.length()

    def __repr__(self) -> str:
        fields = (f"{f.name}: {f.dtype_name}{list(f.shape)}" for f in self.fields.values())
        return f"<pinfeed.Source of {len(self)} samples: {', '.join(fields)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reopen, ()

    def __getitem__(self, key: int | Sequence[int] | slice) -> dict[str, Array]:
        """One sample, or the batch of several. A DataLoader is much faster."""
        if isinstance(key, slice):
            key = range(len(self))[key]
        if np.ndim(key) == 0:
            return self.__getitems__([operator.index(key)])[0]  # type: ignore[arg-type]
        indices = _checks.indices("the key", key)
        if not indices.size or indices.min() < -len(self) or indices.max() >= len(self):
            raise IndexError(f"{key!r} does not select from the {len(self)} samples")
        batch = self._gather(indices % len(self))
        return {name: tensor.numpy().copy() for name, tensor in batch.items()}

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Array]]:
        return self._split_rows(self[indices])

    def _split_rows(self, batch: Mapping[str, Array], crop: bool = True) -> list[dict[str, Array]]:
        """A batch's samples. `crop` cuts images of mixed size back to their own."""
        rows = [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
        for name, field in self.fields.items():
            for row in rows if crop and field.kind == "ragged" else ():
                height, width = row[f"{name}_size"]
                row[name] = row[name][:height, :width]
        return rows

    def subset(self, indices: Sequence[int] | Array) -> "Source":
        """These samples, or those of a boolean mask, numbered anew from 0."""
        return _subset(self, _checks.selection("indices", indices, self).copy())


def _for_images(options: Mapping[str, Any], wanted: bool = True) -> dict[str, Any]:
    return {k: v for k, v in options.items() if (OPTIONS[k].topic == "images") == wanted}


def _merged(options: Mapping[str, Any], further: Mapping[str, Any]) -> dict[str, Any]:
    """Further ops run after the earlier ones. Any other option replaces its earlier value."""
    return {**options, **further, "op": (*options.get("op", ()), *further.get("op", ()))}


def _reopened(source: Source, options: Mapping[str, Any]) -> Source:
    """With its files opened anew, if further options concern them."""
    if not source._native.decodes_images():
        options = _for_images(options, False)
    return source._reopen(**options) if options and source._has_files else source


def _augment(source: Source, own: Mapping[str, Any], /, **options: Any) -> Source:
    source, own = _reopened(source, options), _merged(own, _for_images(options))
    native = source._native.augment(Settings(own).native())
    return Source(native, partial(_augment, source, own), source._has_files)


def _subset(source: Source, indices: Array, /, **options: Any) -> Source:
    source = _reopened(source, options)
    return Source(
        source._native.subset(indices), partial(_subset, source, indices), source._has_files
    )


def _combine(parts: Sequence[Source], side_by_side: bool, /, **options: Any) -> Source:
    parts = [_reopened(part, options) for part in parts]
    if len(parts) == 1:
        return parts[0]
    native = _native.combine_sources(tuple(part._native for part in parts), side_by_side)
    has_files = any(part._has_files for part in parts)
    return Source(native, partial(_combine, parts, side_by_side), has_files)


def join(*sources: Source) -> Source:
    """The fields of sources of one length, side by side."""
    return _combine(sources, True)


def concat(*sources: Source) -> Source:
    """The samples of sources with the same fields, one after the other."""
    return _combine(sources, False)


def _open_files(inputs: Sequence[bytes], own: Mapping[str, Any], /, **options: Any) -> Source:
    own = _merged(own, options)
    native = _native.open_source(tuple(inputs), Settings(own).native())
    return Source(native, partial(_open_files, inputs, own), has_files=True)


def _wrap(name: str, value: Any) -> Source:
    if hasattr(value, "tocsr"):
        matrix = value.tocsr()
        arrays = (matrix.data[: matrix.nnz], matrix.indptr, matrix.indices[: matrix.nnz])
        (data, dtype), (pointers, pointer_dtype), (columns, column_dtype) = (
            on_host(np.ascontiguousarray(array)) for array in arrays
        )
        if len(matrix.shape) != 2 or len(pointers) != matrix.shape[0] + 1:
            raise ArgumentError(f"{name} must be a sparse matrix with one row for each sample")
        if len(data) != len(columns):
            raise ArgumentError(f"{name} has {len(data)} values but {len(columns)} column numbers")
        native = _native.array_source(
            _checks.encoded(name),
            dtype,
            tuple(matrix.shape),
            data.data,
            pointer_dtype,
            pointers.data,
            column_dtype,
            columns.data,
        )
    elif np.ndim(value) == 0:
        raise ArgumentError(
            f"{name}={value!r} is neither a path, nor an array with a row for each sample, nor one "
            f"of the options {', '.join(sorted(SOURCE_OPTIONS))}"
        )
    else:
        data, dtype = on_host(value)
        native = _native.array_source(_checks.encoded(name), dtype, data.shape, data.data)
    return Source(native, partial(_wrap, name, value), has_files=False)


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _opens(path: Any) -> bool:
    try:
        _open_files([os.fsencode(path)], {})
    except Error as error:
        return not isinstance(error, FileError | ArgumentError)
    return True


def _is_field(option: Option, value: Any) -> bool:
    """Whether a keyword that has an option's name brings data."""
    if option.name in _NEVER_FIELDS or option.takes_path:
        return False
    first = next(iter(value), None) if isinstance(value, list | tuple) else value
    if is_path(first):
        return not isinstance(first, str) or _opens(first)
    if first is None or (option.type in ("reals", "extent") and first is not value):
        return False
    return hasattr(value, "tocsr") or (np.ndim(value) > 0 and np.asarray(value).dtype != object)


@takes_source_options
def open(*inputs: Any, **fields: Any) -> Source:
    """Opens files and wraps arrays, as one source.

    An input is "[FIELD=]PATH[:MEMBER]", a list of those, a NumPy array, a CPU torch tensor, a SciPy
    sparse matrix, a Source, or a mapping from field names to paths and arrays. A keyword is a field
    too, unless it is one of the options in the signature.

    Inputs with the same fields are concatenated, and different fields are joined row by row.
    Arrays are not copied, so they must not change while the source is in use.
    """
    options = {
        option.name: fields.pop(keyword)
        for keyword, option in SOURCE_OPTIONS.items()
        if keyword in fields and not _is_field(option, fields[keyword])
    }
    for misplaced in dataclasses.fields(TransformOptions):
        if misplaced.name in fields:
            raise ArgumentError(
                f"{misplaced.name} is an option of DataLoader; for a field of that name, pass a "
                "mapping"
            )
    return open_with([*inputs, fields], options)


def _written(ops: Any) -> tuple[str, ...]:
    listed = list(ops) if isinstance(ops, Iterable) and not isinstance(ops, str) else [ops]
    for op in listed:
        if not isinstance(op, Op | str):
            raise ArgumentError(f"augment takes the ops of pinfeed.ops, not {op!r}")
    return tuple(map(str, listed))


def _list_parts(inputs: Sequence[Any]) -> tuple[list[bytes], list[Source | None]]:
    """The paths, and the other inputs as sources, among which None holds the files' place."""
    entries: list[tuple[str | None, Any]] = []
    for value in inputs:
        entries += value.items() if isinstance(value, Mapping) else [(None, value)]

    paths: list[bytes] = []
    parts: list[Source | None] = []
    for name, value in entries:
        listed = [value] if is_path(value) else value
        if isinstance(listed, list | tuple) and all(map(is_path, listed)):
            if not listed:
                raise ArgumentError("a list of paths is empty; check the pattern that made it")
            prefix = b"" if name is None else _checks.encoded(name) + b"="
            paths += (prefix + os.fsencode(path) for path in listed)
            parts += [] if None in parts else [None]
        elif isinstance(value, Source) and name is None:
            parts.append(value)
        else:
            parts.append(_wrap(name or "x", value))
    if not parts:
        raise ArgumentError('nothing to open; pass a path or an array, as in open(x="images.npy")')
    return paths, parts


def open_with(inputs: Sequence[Any], options: Mapping[str, Any]) -> Source:
    """open(), with the options apart and by the library's names."""
    options = dict(options)
    if (ops := options.pop("op", None)) is not None:
        options["op"] = _written(ops)
    paths, parts = _list_parts(inputs)
    if parts == [None]:
        return _open_files(paths, options)

    # The library opens the files, but only the whole source has every array that may take ops.
    for_files = {name: value for name, value in options.items() if name != "image_field"}
    groups: dict[frozenset[str], list[Source]] = {}
    spares_arrays = False
    for part in parts:
        if part is None:
            source = _open_files(paths, {**for_files, "image_field": ()})
            # 1.0.0 lets its image options pass over a shard's array that is chosen as a MEMBER.
            is_member = source.format == "tar" and any(b":" in path for path in paths)
            spares_arrays = is_member and "op" not in options
        else:
            source = _reopened(part, for_files)
        groups.setdefault(frozenset(source.fields), []).append(source)
    source = join(*(concat(*group) for group in groups.values()))

    given = Settings(options).given
    unused = [name for name in given if OPTIONS[name].topic not in ("images", "resources")]
    if unused and not source._has_files:
        raise ArgumentError(
            f"{min(unused)} is an option for files, and these are arrays; for a field of that "
            "name, pass a mapping"
        )
    spares_arrays |= source._native.decodes_images()
    if "image_field" in given or (_for_images(given) and not spares_arrays):
        return _augment(source, _for_images(options))
    return source
