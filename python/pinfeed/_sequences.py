"""Rows of mixed length, as data for pinfeed.open()."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._arrays import Array
from ._errors import ArgumentError


class Sequences:
    """A field whose rows differ in their first axis, such as each image's boxes.

    Give the rows, which are copied once. Or give `offsets`, one more than there are rows, and the
    rows end to end in one array, which is not copied. A batch has F padded to its longest row, and
    F_length.
    """

    def __init__(self, rows: Iterable[Any], offsets: Iterable[int] | None = None) -> None:
        if offsets is None:
            arrays = [np.asarray(row) for row in rows]
            if not arrays or any(array.ndim == 0 for array in arrays):
                raise ArgumentError("Sequences takes rows with at least one axis, and not none")
            offsets = np.cumsum([0, *map(len, arrays)])
            # An empty list says nothing of the type or the other axes.
            arrays = [array for array in arrays if len(array)] or [max(arrays, key=np.ndim)]
            if len(shapes := {array.shape[1:] for array in arrays}) > 1:
                raise ArgumentError(
                    f"only the first axis of Sequences may vary, but the rest are {sorted(shapes)}"
                )
            rows = np.concatenate(arrays)
        self.items: Array = np.ascontiguousarray(rows)
        given = np.asarray(offsets)
        if given.ndim != 1 or not given.size or given.dtype.kind not in "iu":
            raise ArgumentError("offsets must be whole numbers, one more than there are rows")
        self.offsets: Array = np.ascontiguousarray(given, np.int64)

    def __len__(self) -> int:
        return len(self.offsets) - 1
