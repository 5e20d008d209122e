"""Tells tables from other inputs, and lends the library a reader for their files.

pyarrow is imported only once a table is met.
"""

import atexit
import sys
import threading
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentError, UnsupportedError, as_failure

_EXIT_SECONDS = 10.0
_DATASETS_MODULES = {"Dataset": "datasets.arrow_dataset", "DatasetDict": "datasets.dataset_dict"}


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


def _is_from_datasets(value: object, name: str) -> bool:
    """By the module that defines the class, since a project may have a datasets.py of its own."""
    module = sys.modules.get(_DATASETS_MODULES[name])
    return isinstance(value, getattr(module, name, ()))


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
    """Release 1.0.0 opens a table of numbers as one array."""
    if not hasattr(type(value), "__array__"):
        return False
    try:
        return np.asarray(getattr(value, "iloc", value)[:0]).dtype.kind in "biufc"
    except Exception:  # each library has errors of its own for columns that make no array
        return False


def as_columns(value: Any) -> dict[str, Any]:
    """The options that keep a table of numbers from being one array."""
    if not is_array_too(value):
        return {}
    names = value.column_names if hasattr(type(value), "column_names") else value.columns
    return {"columns": [*map(str, names)]}


def needs_source(keywords: Mapping[str, Any]) -> bool:
    """Whether a loader has an option, other than the source's own, that no Python dataset takes."""
    return any(keywords.get(name) for name in ("bucket", "pad", "tokenize", "index_field", "trace"))


def is_native(value: Any, insists: object, wants_samples: object) -> bool:
    """Whether a loader reads this table in C.

    Release 1.0.0 runs a Dataset as a Python dataset, and other tables too if a collate_fn takes
    their items. So they stay such, unless the loader `insists` by an option that needs a source.
    """
    if not is_table(value):
        return False
    if insists or _is_from_datasets(value, "Dataset"):
        return bool(insists)
    return not wants_samples or hasattr(type(value), "column_names")  # pyarrow's items are columns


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
