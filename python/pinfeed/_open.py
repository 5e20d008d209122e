"""pinfeed.open: from paths, arrays and tables to one source."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from . import _checks, _fsspec, _lazy, _native, _tables
from ._arrays import on_host
from ._augment import written
from ._errors import ArgumentError, DataError, Error, FileError, warn
from ._keywords import TransformOptions, takes_source_options
from ._options import OPTIONS, in_scope
from ._part_options import arrays_for_ops, for_images, with_options
from ._progress import open_source
from ._schema import Option
from ._sequences import Sequences
from ._settings import Settings
from ._source import Source, concat, is_path, join, merged, mix

SOURCE_OPTIONS = in_scope("source")
_tables.register()
_fsspec.register()

# To release 1.0.0, every other keyword of open() was a field. So this list never grows.
_NEVER_FIELDS = frozenset({
    "io", "memory_budget", "resize", "center_crop", "random_resized_crop", "crop_scale",
    "crop_ratio", "flip", "max_size", "ignore_exif", "cache", "on_error", "obs", "obsm", "layer",
    "extra_layers", "genes", "join_vars", "file_field",
})  # fmt: skip
_FOR_TARGETS = ("masks", "boxes", "mask_fill", "follow")
_FOR_WHOLE_ROWS = ("max_length", "pack", "pack_by", "patch", "patch_axis")
_INPUTS = str, bytes, os.PathLike, Source, _tables.Table


def _all_genes(inputs: Sequence[bytes], options: Mapping[str, Any]) -> Sequence[str]:
    fields = _open_files(inputs, {**options, "genes": None}).fields
    for field in sorted(fields.values(), key=lambda field: field.name != "X"):
        if field.column_names:
            return field.column_names
    raise DataError("genes chooses among the genes of .h5ad files, and these inputs name none")


def _opened(native: _native.Source, make: Callable[..., Source], own: Mapping[str, Any]) -> Source:
    source = Source(native, make)
    source._has_files = True
    source._roles = {name: own[name] for name in _FOR_TARGETS if name in own}
    source._warnings = list(iter(native.take_warning, None))
    return source


def _open_table(table: _tables.Table, own: Mapping[str, Any], /, **options: Any) -> Source:
    own = merged(own, options)
    opener = partial(_native.open_table, table.describe())
    native = open_source((table.name.encode(),), Settings(own).native(), opener)
    source = _opened(native, partial(_open_table, table, own), own)
    source._images = tuple(arrays_for_ops([source], own))
    if (indices := table.indices) is not None:
        source = source.subset(indices)
        source._make, source._parts = partial(_open_table, table, own), ()
    return source


def _with_tables(value: Any, options: Mapping[str, Any]) -> Any:
    """An input, or a list of them, with each table ready to be opened."""
    if isinstance(value, list | tuple) and value and _tables.is_table(value[0]):
        return [_with_tables(each, options) for each in value]
    asks_for_table = any(OPTIONS[name].topic == "tables" for name in options)
    if _tables.is_table(value) and (asks_for_table or not _tables.is_array_too(value)):
        return _tables.Table(value, options.get("spill_dir"))
    return value


def _open_files(inputs: Sequence[bytes], own: Mapping[str, Any], /, **options: Any) -> Source:
    own = merged(own, options)
    if own.get("genes") is not None:
        own["genes"] = _checks.gene_names(own["genes"], partial(_all_genes, inputs, own))
    native = open_source(tuple(inputs), Settings(own).native())
    source = _opened(native, partial(_open_files, inputs, own), own)
    # 1.0.0 lets its image options pass over a shard's array that is chosen as a MEMBER.
    source._has_shard_member = source.format == "tar" and any(b":" in path for path in inputs)
    source._images = tuple(arrays_for_ops([source], own))
    return source


def _wrap(name: str, value: Any, own: Mapping[str, Any], /, **options: Any) -> Source:
    own = merged(own, options)
    if isinstance(value := _lazy.prepared(value), _lazy.Reader):
        native = value.source(name)
    elif hasattr(value, "tocsr"):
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
    elif isinstance(value, Sequences):
        data, dtype = on_host(value.items)
        shape = (len(value), *data.shape[1:])
        native = _native.array_source(
            _checks.encoded(name), dtype, shape, data.data, "int64", value.offsets.data
        )
    elif np.ndim(value) == 0:
        shown = "{...}" if isinstance(value, Mapping) else repr(value)  # it may hold a password
        raise ArgumentError(
            f"{name}={shown} is neither a path, nor an array with a row for each sample, nor one "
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
    if isinstance(value, Sequences) or _lazy.is_lazy(value):
        return True
    first = next(iter(value), None) if isinstance(value, list | tuple) else value
    if option.name == "views" and first is not value and not is_path(first):
        with contextlib.suppress(TypeError, ValueError):  # as lists of ops give
            return bool(np.asarray(value, float).size)
        return False
    if is_path(first):
        if isinstance(first, str) and option.topic == "tables" and os.path.isdir(first):
            return False  # a column such as "audio" may well have a folder of its name
        return not isinstance(first, str) or _opens(first)
    if first is None or (option.type in ("reals", "extent") and first is not value):
        return False
    return hasattr(value, "tocsr") or (np.ndim(value) > 0 and np.asarray(value).dtype != object)


@takes_source_options
def open(*inputs: Any, **fields: Any) -> Source:
    """Opens files and wraps arrays, as one source.

    An input is "[FIELD=]PATH[:MEMBER]", a list of those, an array of NumPy, h5py or zarr, a CPU
    torch tensor, a SciPy sparse matrix, Sequences, a Source, a datasets.Dataset, a table with
    __arrow_c_stream__, or a mapping from field names to paths and arrays. A keyword is a field too,
    unless it is one of the options in the signature.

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


def _list_parts(inputs: Sequence[Any]) -> list[bytes | _tables.Table | Source]:
    """Each path with its field's name, each table, and each other input as a source."""
    entries: list[tuple[str | None, Any]] = []
    for value in inputs:
        value = _lazy.members_of(value)
        entries += value.items() if isinstance(value, Mapping) else [(None, value)]

    parts: list[bytes | _tables.Table | Source] = []
    for name, value in entries:
        if isinstance(value, list | tuple) and not value:
            raise ArgumentError("a list of paths is empty; check the pattern that made it")
        # Any other list is the rows of one array.
        kinds = set(map(type, value)) if isinstance(value, list | tuple) else set()
        of_inputs = any(issubclass(kind, _INPUTS) for kind in kinds)
        for each in value if of_inputs else [value]:
            if is_path(each):
                prefix = b"" if name is None else _checks.encoded(name) + b"="
                parts.append(prefix + os.fsencode(each))
            elif isinstance(each, Source | _tables.Table) and name is None:
                parts.append(each)
            else:
                parts.append(_wrap(name or "x", each, {}))
    if not parts:
        raise ArgumentError('nothing to open; pass a path or an array, as in open(x="images.npy")')
    return parts


def _field_of(path: bytes) -> bytes | None:
    field, equals, _ = path.partition(b"=")
    return field if equals and b"/" not in field and not os.path.exists(path) else None


def _open_paths(listed: Sequence[bytes | Source], options: Mapping[str, Any]) -> list[Source]:
    """The inputs as sources, in their order.

    The paths open together, and so share their classes and genes, unless that would move rows past
    another input. Then each run of paths for one field opens alone.
    """
    together: list[Source | list[bytes]] = []
    in_runs: list[Source | list[bytes]] = []
    paths: list[bytes] = []
    runs: dict[bytes | None, list[bytes]] = {}
    met: set[str] = set()  # the fields of the other inputs since the first path
    passed: set[str] = set()  # those that a later path would move past
    for each in listed:
        if isinstance(each, Source):
            together.append(each)
            in_runs.append(each)
            met.update(each.fields if paths else ())
            runs = {}
            continue
        together += [] if paths else [paths]
        paths.append(each)
        passed |= met
        if (field := _field_of(each)) not in runs:
            in_runs.append(runs.setdefault(field, []))
        runs[field].append(each)

    def opened(parts: Sequence[Source | list[bytes]]) -> list[Source]:
        return [each if isinstance(each, Source) else _open_files(each, options) for each in parts]

    if len(together) == 1 or not paths:
        return opened(together)
    if str(options.get("read_as")) == "1.0":  # which moved later paths up to the first
        return opened(together)
    with contextlib.suppress(DataError):  # as when only some of the files' fields are whole
        parts = opened(together)
        fields = parts[together.index(paths)].fields.keys()
        overlapping = (part.fields.keys() for part in parts if fields & part.fields.keys())
        if not fields & passed and all(fields == each for each in overlapping):
            return parts
    return opened(in_runs)


def _without_folder_labels(files: Source) -> Source:
    """As in the library, labels that are given take the place of a tar's folders."""
    has_them = files.format == "tar" and "label" in files.fields
    return files._make(ignore_tar_folders=True) if has_them else files


def _announced(source: Source, earlier: Iterable[Source]) -> Source:
    """Gives the source's warnings, but for those that the earlier sources have given."""
    given = {message for each in earlier for message in each._warnings}
    for message in source._warnings:
        if message not in given:
            warn(message)
    return source


def _followed(source: Source, roles: Mapping[str, Any], options: Mapping[str, Any]) -> Source:
    """The library's last step of opening, which needs an image and its targets in one source."""
    on_error = options.get("on_error") if source._native.decodes_images() else None
    settings = Settings({**roles, "image_field": (), "on_error": on_error})
    whole = Source(source._native.augment(settings.native()), source._make, [source])
    whole._warnings += [
        w for w in iter(whole._native.take_warning, None) if w not in whole._warnings
    ]
    whole._parts, whole._roles = source._parts, {**roles} or source._roles
    return whole


def _fitted(options: Mapping[str, Any], source: Source) -> Source:
    """The source with its rows cut and packed; in a mixture, each source on its own."""
    if source._native.mixed_count():
        parts = [_fitted(options, part) for part in source._parts]
        return source._make(*parts) if parts else source._make(**options)
    fit = source._native.fit_rows
    native = open_source((), Settings(options).native(), lambda _, settings: fit(settings))
    whole = Source(native, partial(_fitted, options), [source])
    whole._warnings += [w for w in iter(native.take_warning, None) if w not in whole._warnings]
    return whole


def _open_again(inputs: Sequence[Any], own: Mapping[str, Any], /, **options: Any) -> Source:
    return open_with(inputs, merged(own, options), warns=False)


def open_with(inputs: Sequence[Any], options: Mapping[str, Any], warns: bool = True) -> Source:
    """open(), with the options apart and by the library's names."""
    options = {
        name: value
        for name, value in options.items()
        if value is not None
        and (value is not False or OPTIONS[name].type == "bool" or name == "fill_null")
    }
    if isinstance(views := options.get("views"), list | tuple):
        own = (op for view, ops in enumerate(views) for op in written(ops, f"{view}:"))
        options |= {
            "views": len(views),
            "view_op": (*_checks.names(options.get("view_op", ())), *own),
        }
    for name in options.keys() & {"op", "view_op", "image_field", "masks", "boxes"}:
        options[name] = (written if name == "op" else _checks.names)(options[name])
    if not options.get("op"):
        options.pop("op", None)
    if "fill_null" in options:
        options["fill_null"] = _tables.fill_texts(options["fill_null"])
    inputs = [_with_tables(each, options) for each in inputs]
    listed = _list_parts(inputs)
    others = {each for each in listed if isinstance(each, Source)}
    are_paths = all(map(is_path, listed))
    if not are_paths and (weights := options.pop("mix", None)) is not None:
        return mix([open_with([each], options, warns) for each in listed], weights)
    if not are_paths and (last := {k: options.pop(k) for k in _FOR_WHOLE_ROWS if k in options}):
        Settings(last).check()
        whole = _fitted(last, documents := open_with(inputs, options, warns))
        return _announced(whole, [documents]) if warns else whole
    is_whole = are_paths or (not others and len(listed) == 1)
    # Only the whole source has every array that may take ops, so the files come first with none.
    # Likewise, masks and boxes follow only once they are joined with their image.
    roles = {name: options[name] for name in _FOR_TARGETS if name in options}
    for_parts = {**options, "follow": "none"} if roles else options
    for_files = options if is_whole else {**for_parts, "image_field": ()}
    parts = _open_paths(
        [_open_table(x, for_files) if isinstance(x, _tables.Table) else x for x in listed],
        for_files,
    )
    if any("label" in each.fields and not {"image", "npy"} & each.fields.keys() for each in others):
        parts = [part if part in others else _without_folder_labels(part) for part in parts]
    files = dict.fromkeys(part for part in parts if part not in others)
    if is_whole:
        return _announced(parts[0], ()) if warns else parts[0]
    given = [name for name in Settings(options).given if options[name] is not False]
    unused = [name for name in given if OPTIONS[name].topic not in ("images", "resources")]
    if unused and not any(part._has_files for part in parts):
        raise ArgumentError(
            f"{min(unused)} is an option for files, and these are arrays; for a field of that "
            "name, pass a mapping"
        )
    groups: dict[frozenset[str], list[Source]] = {}
    ready = with_options(parts, for_parts, files)
    kinds = {frozenset(part.fields) for part in ready}
    for part in ready:
        kind = frozenset(part.fields)
        if part.format == "tar" and kind - {"label"} in kinds:  # concat drops its folders' labels
            kind -= {"label"}
        groups.setdefault(kind, []).append(part)
    source = join(*(concat(*group) for group in groups.values()))
    if roles:
        earlier = (part._roles for part in others if part._roles.get("follow") != "none")
        roles = reduce(merged, [*earlier, roles])
    if for_images(options) or (len(parts) > 1 and any(f.role for f in source.fields.values())):
        source = _followed(source, roles, options)
    if len(parts) > 1 or roles:
        source._make, source._parts = partial(_open_again, [*inputs], options), ()
    return _announced(source, others) if warns else source
