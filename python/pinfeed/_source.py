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
from ._errors import ArgumentError, DataError, Error, FileError, warn
from ._keywords import TransformOptions, takes_source_options
from ._options import OPTIONS, in_scope
from ._progress import open_source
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
_ONLY_FOR_DECODING = ("max_size", "ignore_exif", "cache", "on_error")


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
        self,
        native: _native.Source,
        reopen: Callable[..., "Source"],
        parts: Sequence["Source"] = (),
    ) -> None:
        self._native = native
        self._reopen = reopen  # takes further options, by the library's names
        self._has_files: bool = any(part._has_files for part in parts)
        self._has_shard_member: bool = any(part._has_shard_member for part in parts)
        # The arrays that take ops.
        self._images: tuple[str, ...] = tuple(name for part in parts for name in part._images)
        self._warnings: list[bytes] = []  # of opening its files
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
    """Further ops and image fields add to the earlier ones. Any other option replaces its value."""
    merged = {**options, **further}
    for name in {"op", "image_field"} & options.keys() & further.keys():
        merged[name] = (*options[name], *further[name])
    return merged


def _main_field(parts: Sequence[Source]) -> str:
    names = [name for part in parts for name in part.fields]
    return next((name for name in ("image", "X", "x") if name in names), names[0])


def _arrays_for_ops(parts: Sequence[Source], options: Mapping[str, Any]) -> list[str]:
    """The library's rule, for fields that it sees only part by part."""
    names = [*options.get("image_field", ()), *(name for part in parts for name in part._images)]
    for name in names:
        if not any(name in part.fields for part in parts):
            raise DataError(f"image_field names {name!r}, but the data has no such field")
    decodes = any(part._native.decodes_images() for part in parts)
    spared = "op" not in options and any(part._has_shard_member for part in parts)
    if names or decodes or spared or "image_field" in options:
        return names
    asks_for_any = Settings(_for_images(options)).given
    return [_main_field(parts)] if asks_for_any else []


def _with_options(
    parts: Sequence[Source], options: Mapping[str, Any], files: Source | None = None
) -> list[Source]:
    """The parts, each made anew with the options that concern it. `files` has them already.

    Options go down to where the data is opened, and join the earlier ones there. So the order in
    which they were given changes nothing, and every image of a sample gets the same random draws.
    """
    arrays = _arrays_for_ops(parts, options)
    decoded = [part.fields.keys() for part in parts if part._native.decodes_images()]
    made = []
    for part in parts:
        decodes = part._native.decodes_images()
        own = tuple(name for name in arrays if name in part.fields)
        if "op" in options and not decodes and part.fields.keys() in decoded:
            raise DataError(
                "images from files are concatenated with arrays; give ops to each before that"
            )
        given = _for_images(options, False) if part._has_files else {}
        if own or decodes or part._has_shard_member:
            unused = _ONLY_FOR_DECODING if decoded and not decodes else ()
            given |= {k: v for k, v in _for_images(options).items() if k not in unused}
        given = {} if part is files else given
        given.pop("image_field", None)
        is_changed = given or not set(own) <= set(part._images)
        made.append(part._reopen(**given, image_field=own) if is_changed else part)
    return made


def _subset(source: Source, indices: Array, /, **options: Any) -> Source:
    (source,) = _with_options([source], options) if options else (source,)
    return Source(source._native.subset(indices), partial(_subset, source, indices), [source])


def _combine(parts: Sequence[Source], side_by_side: bool, /, **options: Any) -> Source:
    parts = _with_options(parts, options) if options else parts
    if len(parts) == 1:
        return parts[0]
    native = _native.combine_sources(tuple(part._native for part in parts), side_by_side)
    return Source(native, partial(_combine, parts, side_by_side), parts)


def join(*sources: Source) -> Source:
    """The fields of sources of one length, side by side."""
    return _combine(sources, True)


def concat(*sources: Source) -> Source:
    """The samples of sources with the same fields, one after the other."""
    return _combine(sources, False)


def _open_files(inputs: Sequence[bytes], own: Mapping[str, Any], /, **options: Any) -> Source:
    own = _merged(own, options)
    native = open_source(tuple(inputs), Settings(own).native())
    source = Source(native, partial(_open_files, inputs, own))
    source._has_files = True
    source._warnings = list(iter(native.take_warning, None))
    # 1.0.0 lets its image options pass over a shard's array that is chosen as a MEMBER.
    source._has_shard_member = source.format == "tar" and any(b":" in path for path in inputs)
    source._images = tuple(_arrays_for_ops([source], own))
    return source


def _wrap(name: str, value: Any, own: Mapping[str, Any], /, **options: Any) -> Source:
    own = _merged(own, options)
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
    source = Source(
        native.augment(Settings(own).native()) if own else native, partial(_wrap, name, value, own)
    )
    source._images = (name,) if own else ()
    return source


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
            parts.append(_wrap(name or "x", value, {}))
    if not parts:
        raise ArgumentError('nothing to open; pass a path or an array, as in open(x="images.npy")')
    return paths, parts


def _open_again(inputs: Sequence[Any], own: Mapping[str, Any], /, **options: Any) -> Source:
    return open_with(inputs, _merged(own, options), warns=False)


def open_with(inputs: Sequence[Any], options: Mapping[str, Any], warns: bool = True) -> Source:
    """open(), with the options apart and by the library's names."""
    options = {
        name: value
        for name, value in options.items()
        if value is not None and (value is not False or OPTIONS[name].type == "bool")
    }
    for name, as_list in ("op", _written), ("image_field", _checks.names):
        if name in options:
            options[name] = as_list(options[name])
    if not options.get("op"):
        options.pop("op", None)
    paths, listed = _list_parts(inputs)
    # Only the whole source has every array that may take ops, so the files come first with none.
    for_files = options if listed == [None] else {**options, "image_field": ()}
    files = _open_files(paths, for_files) if paths else None
    for message in files._warnings if files and warns else ():
        warn(message)
    if files and listed == [None]:
        return files
    parts = [part for each in listed if (part := files if each is None else each) is not None]
    given = Settings(options).given
    unused = [name for name in given if OPTIONS[name].topic not in ("images", "resources")]
    if unused and not any(part._has_files for part in parts):
        raise ArgumentError(
            f"{min(unused)} is an option for files, and these are arrays; for a field of that "
            "name, pass a mapping"
        )
    groups: dict[frozenset[str], list[Source]] = {}
    for part in _with_options(parts, options, files):
        groups.setdefault(frozenset(part.fields), []).append(part)
    source = join(*(concat(*group) for group in groups.values()))
    if len(parts) > 1:
        source._reopen = partial(_open_again, [*inputs], options)
    return source
