"""Tells tables from other inputs, and lends the library a reader for their files.

pyarrow is imported only once a table is met.
"""

import atexit
import sys
import threading
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from . import _native
from ._errors import ArgumentError, UnsupportedError, as_failure

_EXIT_SECONDS = 10.0


def _arrow() -> ModuleType:
    try:
        from . import _arrow
    except ImportError as error:
        raise UnsupportedError(
            f"tables are read through pyarrow ({error}); run pip install 'pinfeed[tables]'"
        ) from error
    return _arrow


def register() -> None:
    _native.read_tables_with(as_failure(lambda *file: _arrow().describe_file(*file)))


@atexit.register
def _wait_for_opening() -> None:
    """After Ctrl-C an open ends at its next step. Until then, pyarrow must not lose Python."""
    for thread in threading.enumerate() if f"{__package__}._arrow" in sys.modules else ():
        if thread.name == "pinfeed-open":
            thread.join(_EXIT_SECONDS)


def _is_from_datasets(value: object, *names: str) -> bool:
    # Reading a name that is not there would import more of a lazy package.
    module = vars(sys.modules.get("datasets", sys))
    return any(isinstance(kind := module.get(n), type) and isinstance(value, kind) for n in names)


def is_table(value: Any) -> bool:
    """Whether it has columns that the library can take. A dataset of splits is an error."""
    if _is_from_datasets(value, "DatasetDict"):
        raise ArgumentError(
            f"this DatasetDict has the splits {', '.join(map(str, value))}; choose one, as in "
            f"dataset[{next(iter(value), 'train')!r}]"
        )
    is_column = getattr(value, "ndim", 2) == 1 or type(value).__name__ in ("ChunkedArray", "Series")
    has_stream = hasattr(type(value), "__arrow_c_stream__") and not is_column
    return has_stream or _is_from_datasets(value, "Dataset")


def is_array_too(value: Any) -> bool:
    """Release 1.0.0 opens a pandas frame of numbers as one array."""
    is_frame = isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))
    return is_frame and value.iloc[:0].to_numpy().dtype.kind in "biufc"


def is_native(value: Any, source_options: object, wants_samples: object) -> bool:
    """Whether a loader reads this table in C.

    A Dataset is a Python dataset too. It stays one if it has a format of its own, or a collate_fn
    expects its samples, unless the loader has options that only a source takes.
    """
    if source_options or not _is_from_datasets(value, "Dataset"):
        return is_table(value)
    is_plain = type(value).__getitem__ is sys.modules["datasets"].Dataset.__getitem__
    return is_plain and not wants_samples and not value.format["type"]


class Table:
    """A table that can be opened any number of times, though a stream can be read only once."""

    def __init__(self, value: Any, spill_dir: Any = None) -> None:
        self.name = f"the {type(value).__name__}"
        if not _is_from_datasets(value, "Dataset"):
            value = _arrow().settled_table(value, spill_dir)
        elif value.format["type"] == "custom":
            raise ArgumentError(
                "this Dataset has a transform, which is Python code for each batch; pass "
                "dataset.with_format(None), and give the transform's steps as augment"
            )
        self._value = value  # a Dataset pickles as the names of its files

    def describe(self) -> tuple[Any, ...]:
        table = self._value
        if _is_from_datasets(table, "Dataset"):
            chosen = None if table.format["output_all_columns"] else table.format["columns"]
            notes = table.features.arrow_schema.metadata
            table = table.data.table.select(chosen or table.column_names)
            table = table.replace_schema_metadata(notes)
        return _arrow().describe_batches(table.schema, table.to_batches())  # type: ignore[no-any-return]

    @property
    def indices(self) -> Any:
        """The rows that a Dataset has selected or shuffled, or None for all."""
        mapping = getattr(self._value, "_indices", None)
        return None if mapping is None else mapping.column(0).to_numpy()


def fill_texts(value: Any) -> tuple[str, ...]:
    """The option fill_null, from a value or a mapping of columns to values."""
    if isinstance(value, Mapping):
        return tuple(f"{column}={fill}" for column, fill in value.items())
    return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
