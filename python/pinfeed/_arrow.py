"""Parquet, Arrow files and Arrow streams, as groups of rows that pyarrow loads for the library.

A description is what python/native/table.c takes: a function that loads a group, the schema, each
group's rows, whether all groups are in memory or mapped, and where they lie in a remote file. Loads
run on the library's workers, several at once, and pyarrow decodes without the GIL.
"""

import array
import contextlib
import io
import itertools
import json
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import pyarrow as pa

from . import _native
from ._errors import DataError, FileError, as_failure
from ._lifetime import no_fork

_PARQUET, _ARROW_FILE = 0, 1
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_MOST_GROUP_BYTES = 1 << 30  # a column's offsets may have only 32 bits
_MOST_UNSPILLED_BYTES = 64 << 20
_MOST_CURSORS = 4

_Description: TypeAlias = tuple[Callable[..., Any], Any, bytes, bool, bytes]
# Gives (group, batch) for any groups that it had to decode on the way, and last for the wanted one.
_Decode: TypeAlias = Callable[[int, list[int]], Iterable[tuple[int, Any]]]


def _media_notes(name: str, feature: Any) -> Iterator[tuple[str, str]]:
    yield f"media:{name}", "image" if feature["_type"] == "Image" else "sound"
    if rate := feature.get("sampling_rate"):
        yield f"sample_rate:{name}", str(int(rate))
    if feature.get("mono") or feature.get("num_channels") == 1:
        yield f"mono:{name}", "1"
    met = {"mode": "RGB", "num_channels": 1, "stream_index": 0}
    if unmet := [f"{k}={feature[k]!r}" for k in met if feature.get(k) not in (None, met[k])]:
        yield f"unmet:{name}", " and ".join(unmet)


def _feature_notes(name: str, feature: Any, in_list: bool = False) -> Iterator[tuple[str, str]]:
    """From the features of `datasets`, as its versions have written them."""
    if isinstance(feature, list):
        yield from _feature_notes(name, feature[0], True)
    elif not isinstance(kind := feature.get("_type"), str):
        for member, inner in feature.items():
            yield from _feature_notes(f"{name}.{member}", inner, in_list)
    elif "feature" in feature:
        yield from _feature_notes(name, feature["feature"], True)
    elif kind in ("Image", "Audio"):
        yield from _media_notes(name, feature)
    elif kind == "ClassLabel":
        yield f"classes:{name}", "".join(f"{each}\0" for each in feature.get("names") or ())
    elif kind.startswith("Array") and None not in feature["shape"] and not in_list:
        yield f"shape:{name}", ",".join(map(str, feature["shape"]))


def _with_notes(schema: Any) -> Any:
    """Says what other libraries' metadata does, in the library's own."""
    metadata = dict(schema.metadata or {})
    notes = [
        (f"shape:{field.name}", ",".join(map(str, field.type.shape)))
        for field in schema
        if isinstance(field.type, pa.FixedShapeTensorType)
    ]
    if text := metadata.pop(b"huggingface", None):
        try:
            for name, feature in (json.loads(text)["info"].get("features") or {}).items():
                notes += _feature_notes(name, feature)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise DataError(f"its huggingface metadata is damaged: {error!r}") from error
    own = {f"pinfeed.{key}".encode(): value.encode() for key, value in notes}
    return schema.with_metadata(own | metadata)


def _spilled(schema: Any, batches: Iterable[Any], folder: Any) -> list[Any]:
    """The batches, mapped from a file that has no name and so ends with them."""
    with tempfile.TemporaryFile(dir=folder) as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        file.flush()
        # pyarrow's map keeps a descriptor only until it is closed, and Python's keeps one for good.
        with pa.memory_map(f"/proc/self/fd/{file.fileno()}") as mapped:
            return list(pa.ipc.open_stream(mapped.read_buffer()))


def _settled(reader: Any, folder: Any) -> list[Any]:
    """A stream's batches: in memory if they are small, and else on disk."""
    batches, size = [], 0
    for batch in reader:
        batches.append(batch)
        if (size := size + batch.get_total_buffer_size()) > _MOST_UNSPILLED_BYTES:
            taken = (batches.pop(0) for _ in range(len(batches)))
            return _spilled(reader.schema, itertools.chain(taken, reader), folder)
    return batches


def settled_table(value: Any, folder: Any) -> Any:
    """From anything with __arrow_c_stream__. What lies in memory already is not copied."""
    if isinstance(value, pa.Table):
        return value
    reader = pa.RecordBatchReader.from_stream(value)
    is_stored = isinstance(value, pa.RecordBatch) or type(value).__name__ == "DataFrame"
    batches = list(reader) if is_stored else _settled(reader, folder and os.fsdecode(folder))
    return pa.Table.from_batches(batches, reader.schema)


def _describe(schema: Any, rows: Iterable[int], load: Any, resident: bool) -> _Description:
    @as_failure
    def export(group: int, columns: bytes, brief: bool) -> tuple[Any, int]:
        with no_fork():
            batch, size = load(group, list(memoryview(columns).cast("Q")), brief)
            batch.validate()  # that the buffers are as long as the library will trust
            return batch.__arrow_c_array__()[1], size

    counts = array.array("q", rows).tobytes()
    return export, _with_notes(schema).__arrow_c_schema__(), counts, resident, b""


def describe_batches(schema: Any, batches: Sequence[Any]) -> _Description:
    rows = [batch.num_rows for batch in batches]
    return _describe(schema, rows, lambda at, columns, _: (batches[at].select(columns), 0), True)


def _describe_encoded(
    schema: Any, rows: Sequence[int], decode: _Decode, spill_dir: str | None
) -> _Description:
    spilled: dict[int, Any] = {}

    def load(group: int, columns: list[int], brief: bool) -> tuple[Any, int]:
        spills = spill_dir is not None and not brief
        if not spills or group not in spilled:
            for at, batch in decode(group, columns):
                if spills and at not in spilled:
                    (spilled[at],) = _spilled(batch.schema, [batch], spill_dir)
            pa.default_memory_pool().release_unused()
        return (spilled[group], 0) if spills else (batch, batch.get_total_buffer_size() or 1)

    return _describe(schema, rows, load, False)


class _StoredFile(io.RawIOBase):
    """A file in any of the library's storages."""

    def __init__(self, handle: object, size: int) -> None:
        self._handle, self._size, self._place = handle, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def readinto(self, room: Any, /) -> int:
        count = max(min(len(room), self._size - self._place), 0)
        _native.read_file(self._handle, min(self._place, self._size), memoryview(room)[:count])
        self._place += count
        return count


def _opener(path: bytes, handle: object, size: int) -> Callable[[], Any]:
    """Encoded groups are read and not mapped, so that their bytes do not stay in the process."""

    def version(facts: os.stat_result) -> tuple[int, ...]:
        return facts.st_ino, facts.st_size, facts.st_mtime_ns

    def open_local() -> Any:
        file = pa.OSFile(path)
        if version(os.fstat(file.fileno())) != first:
            raise FileError("the file was changed while in use; leave files unchanged during a run")
        return file

    path = os.path.abspath(path)
    with contextlib.suppress(OSError):
        if (first := version(os.stat(path)))[1] == size:  # and so not one that was inflated
            return open_local
    return lambda: pa.PythonFile(_StoredFile(handle, size), "r")


def _decoded_size(row_group: Any) -> int:
    """A guess. Dictionary encoding hides most of the size of numbers."""
    widths = {"BOOLEAN": 0, "INT64": 8, "DOUBLE": 8}
    chunks = map(row_group.column, range(row_group.num_columns))
    return sum(
        max(each.total_uncompressed_size, each.num_values * widths.get(each.physical_type, 4))
        for each in chunks
    )


def _take_rows(batches: Iterator[Any], count: int, names: list[str]) -> Any:
    pieces: list[Any] = []
    while sum(map(len, pieces)) < count and (piece := next(batches, None)) is not None:
        pieces.append(piece)
    return pa.Table.from_batches(pieces).select(names).combine_chunks().to_batches()[0]


class _Parquet:
    """A row group that is too large becomes several groups, which decode only from its start."""

    # Where the latest of those have got to, so that reading in order decodes each row once.
    _cursors: "weakref.WeakKeyDictionary[_Parquet, Any]" = weakref.WeakKeyDictionary()

    def __init__(self, open_file: Callable[[], Any], group_bytes: int) -> None:
        from pyarrow import parquet

        self._open: Callable[..., Any] = lambda **how: parquet.ParquetFile(open_file(), **how)
        file = self._open()
        self._metadata, self.schema = file.metadata, file.schema_arrow
        self.rows: list[int] = []
        self._origins: list[
            tuple[int, range]
        ] = []  # each group's row group, and all groups of that
        for number in range(self._metadata.num_row_groups):
            row_group = self._metadata.row_group(number)
            count, start = row_group.num_rows, len(self.rows)
            step = max(count * group_bytes // max(_decoded_size(row_group), 1), 1)
            self.rows += [min(step, count - first) for first in range(0, count, step)]
            self._origins += [(number, range(start, len(self.rows)))] * (len(self.rows) - start)

    def extents(self) -> bytes:
        """As pinfeed_table has them. The groups of one row group share its bytes evenly."""
        places = {name: place for place, name in enumerate(self.schema.names)}
        numbers = array.array("Q")
        for group, (number, groups) in enumerate(self._origins):
            row_group = self._metadata.row_group(number)
            starts, sizes = [0] * len(self.schema), [0] * len(self.schema)
            for leaf in map(row_group.column, range(row_group.num_columns)):
                name = leaf.path_in_schema
                if (place := places.get(name, places.get(name.partition(".")[0]))) is not None:
                    start = leaf.dictionary_page_offset or leaf.data_page_offset
                    starts[place] = starts[place] or start
                    sizes[place] += leaf.total_compressed_size
            for start, size in zip(starts, sizes, strict=True):
                share = -(-size // len(groups))
                extent = start + share * (group - groups[0]), share
                numbers.extend(value % (1 << 64) for value in extent)  # damage is found by a load
        return numbers.tobytes()

    def _batches(self, number: int, groups: range, columns: list[int]) -> Iterator[tuple[int, Any]]:
        names = [self.schema.field(column).name for column in columns]
        file = self._open(
            metadata=self._metadata,
            pre_buffer=False,
            buffer_size=1 << 20,
            page_checksum_verification=True,
        )
        read = file.iter_batches(self.rows[groups[0]], [number], names, use_threads=False)
        return ((group, _take_rows(read, self.rows[group], names)) for group in groups)

    def __call__(self, group: int, columns: list[int]) -> Iterator[tuple[int, Any]]:
        number, groups = self._origins[group]
        place, own_columns, batches = self._cursors.pop(self, (-1, None, None))
        if not groups[0] <= place <= group or own_columns != columns:
            place, batches = groups[0], self._batches(number, groups, columns)
        yield from itertools.islice(batches, group + 1 - place)
        if group + 1 in groups:
            self._cursors[self] = group + 1, columns, batches
            for old in self._cursors.keyrefs()[:-_MOST_CURSORS]:
                self._cursors.pop(old() or self, None)


def _lies_in(batch: Any, whole: Any) -> bool:
    """False for a batch that had to be decompressed."""
    buffers = (each for column in batch.columns for each in column.buffers() if each and each.size)
    return all(0 <= each.address - whole.address < whole.size for each in buffers)


def _mapped_batches(batches: Iterable[Any], whole: Any) -> list[Any] | None:
    kept = []
    for batch in batches:
        if not _lies_in(batch, whole):
            return None
        kept.append(batch)
    return kept


def describe_file(
    kind: int,
    path: bytes,
    handle: object,
    size: int,
    address: int,
    group_bytes: int,
    spill_dir: bytes | None,
) -> _Description:
    """The arguments are those of pinfeed_table_file."""
    folder = spill_dir and os.path.abspath(os.fsdecode(spill_dir))
    if folder:
        os.makedirs(folder, exist_ok=True)
    open_file = _opener(path, handle, size)
    if kind == _PARQUET:
        file = _Parquet(open_file, min(group_bytes, _MOST_GROUP_BYTES))
        description = _describe_encoded(file.schema, file.rows, file, folder or None)
        return (*description[:-1], file.extents()) if b"://" in path else description

    whole = pa.foreign_buffer(address, size, base=handle) if address else None

    def options(columns: list[int] | None = None) -> Any:
        return pa.ipc.IpcReadOptions(included_fields=columns, use_threads=False)

    if kind == _ARROW_FILE:
        reader = pa.ipc.open_file(whole or open_file(), options=options())
        numbers = range(reader.num_record_batches)
        if (
            whole
            and (batches := _mapped_batches(map(reader.get_batch, numbers), whole)) is not None
        ):
            return describe_batches(reader.schema, batches)

        def decode(at: int, columns: list[int]) -> list[tuple[int, Any]]:
            return [(at, pa.ipc.open_file(open_file(), options=options(columns)).get_batch(at))]

        counter = pa.ipc.open_file(open_file(), options=options([0]))
        rows = [counter.get_batch(at).num_rows for at in numbers]
        return _describe_encoded(reader.schema, rows, decode, folder or None)

    # A stream has no index, so one that was cut between two batches would pass for whole.
    _native.read_file(handle, size - len(_END_OF_STREAM), end := bytearray(len(_END_OF_STREAM)))
    if end != _END_OF_STREAM:
        raise DataError("the stream has no end mark: it is truncated, or its writer was not closed")
    reader = pa.ipc.open_stream(whole or open_file(), options=options())
    if not whole or (batches := _mapped_batches(reader, whole)) is None:
        batches = _spilled(reader.schema, pa.ipc.open_stream(open_file()), folder or None)
    return describe_batches(reader.schema, batches)
