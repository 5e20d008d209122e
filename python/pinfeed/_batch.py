"""What a native source gives at each step."""

from collections.abc import Iterator, MutableMapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._device import Device, Output
from ._tensor import Tensor

_ADDED = -1  # in place of a field's number


class Batch(MutableMapping[str, Any]):
    """A Tensor for each field, or a framework's array if the loader has an `output`."""

    __slots__ = ("__weakref__", "_fields", "_native", "_output", "_values", "device")

    def __init__(
        self, native: _native.Batch, fields: dict[str, int], device: Device, output: Output
    ) -> None:
        self._native = native
        self._fields = fields
        self._output = output
        self._values: dict[str, Any] = {}
        self.device = device

    def __getitem__(self, name: str) -> Any:
        value = self._values.get(name)
        if value is None and name not in self._values:
            if (field := self._fields.get(name)) is None:
                raise KeyError(f"no field {name!r}; the batch has {list(self._fields)}")
            _, dtype_name, shape, handle = self._native.field(field)
            value = Tensor(self._native, field, handle, shape, dtype_name, self.device)
            value = self._values[name] = value._as(self._output)
        return value

    # The table of fields is shared between batches, so a change makes a new one.
    def __setitem__(self, name: str, value: Any) -> None:
        if name not in self._fields:
            self._fields = {**self._fields, name: _ADDED}
        self._values[name] = value

    def __delitem__(self, name: str) -> None:
        fields = dict(self._fields)
        del fields[name]
        self._fields = fields
        self._values.pop(name, None)

    def __contains__(self, name: object) -> bool:
        return name in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"<pinfeed.Batch of {self.rows} rows on {self.device}: {', '.join(self._fields)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)

    @property
    def rows(self) -> int:
        """Padding included."""
        return self._native.info()[2]

    @property
    def samples(self) -> int:
        """The rows that are not padding."""
        return self._native.info()[3]

    @property
    def indices(self) -> NDArray[np.int64]:
        """For each row, the sample that it holds."""
        return np.frombuffer(self._native.indices(), np.int64)

    @property
    def padding(self) -> NDArray[np.bool_]:
        """For each row, whether to leave it out of losses and metrics."""
        return np.frombuffer(self._native.padding(), np.bool_)
