"""What a native source gives at each step."""

import sys
from collections.abc import Iterable, Iterator, MutableMapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._device import Device, Output
from ._native import Batch as NativeBatch
from ._tensor import Tensor

_ADDED = -1  # in place of a field's number


class Batch(MutableMapping[str, Any]):
    """A Tensor for each field, or a framework's array if the loader has an `output`.

    Text is a list of str.

    Trainers and tree maps rebuild a batch as Batch(mapping). That one has only the fields.
    """

    __slots__ = ("__weakref__", "_fields", "_native", "_output", "_values", "device")
    _native: NativeBatch
    _output: Output
    device: Device

    def __init__(self, items: Any = (), /, **more: Any) -> None:
        self._values: dict[str, Any] = dict(items, **more)
        self._fields = dict.fromkeys(self._values, _ADDED)

    @classmethod
    def _of(
        cls, native: NativeBatch, fields: dict[str, int], device: Device, output: Output
    ) -> "Batch":
        self = cls.__new__(cls)
        self._native, self._fields, self._values = native, fields, {}
        self.device, self._output = device, output
        return self

    def __getitem__(self, name: str) -> Any:
        value = self._values.get(name)
        if value is None and name not in self._values:
            if name not in self._fields:
                raise KeyError(f"no field {name!r}; the batch has {list(self._fields)}")
            value = self._native.texts(self._fields[name]) or self._tensor(name)._as(self._output)
            self._values[name] = value
        return value

    def _tensor(self, name: str) -> Tensor:
        """A field that has not been handed to any framework."""
        field = self._fields[name]
        _, dtype_name, shape, handle = self._native.field(field)
        return Tensor(self._native.only(field), field, handle, shape, dtype_name, self.device)

    def _only(self, names: Iterable[str]) -> "Batch":
        """The same rows, with no hold on the other fields."""
        fields = {name: self._fields[name] for name in names}
        return self._of(self._native.only(*fields.values()), fields, self.device, self._output)

    def _change_fields(self, fields: dict[str, int]) -> None:
        """The table is shared between batches, so a change makes a new one."""
        self._fields = fields
        if hasattr(self, "_native"):
            self._native = self._native.only(*(each for each in fields.values() if each != _ADDED))

    def __setitem__(self, name: str, value: Any) -> None:
        if self._fields.get(name) != _ADDED:
            self._change_fields({**self._fields, name: _ADDED})
        self._values[name] = value

    def __delitem__(self, name: str) -> None:
        fields = dict(self._fields)
        del fields[name]
        self._change_fields(fields)
        self._values.pop(name, None)

    def __contains__(self, name: object) -> bool:
        return name in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        where = f" of {self.rows} rows on {self.device}" if hasattr(self, "device") else ""
        return f"<pinfeed.Batch{where}: {', '.join(self._fields)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)

    @property
    def _marks(self) -> NativeBatch:
        if not hasattr(self, "_native"):
            raise AttributeError(
                "this batch was rebuilt, so it has only its fields; with index_field=True, the "
                "field 'index' has each row's sample, or -1 for padding"
            )
        return self._native

    @property
    def rows(self) -> int:
        """Padding included."""
        return self._marks.info()[2]

    @property
    def samples(self) -> int:
        """The rows that are not padding."""
        return self._marks.info()[3]

    @property
    def indices(self) -> NDArray[np.int64]:
        """For each row, the sample that it holds."""
        return np.frombuffer(self._marks.indices(), np.int64)

    @property
    def padding(self) -> NDArray[np.bool_]:
        """For each row, whether to leave it out of losses and metrics."""
        return np.frombuffer(self._marks.padding(), np.bool_)


# A tree's structure is the names alone. With more in it, jax.jit would compile for every batch.
def _rebuild(names: Iterable[str], values: Iterable[Any]) -> Batch:
    return Batch(zip(names, values, strict=True))


def _register_with_torch(pytree: Any) -> None:
    pytree.register_pytree_node(
        Batch,
        lambda batch: (list(batch.values()), list(batch)),
        lambda values, names: _rebuild(names, values),
        serialized_type_name="pinfeed.Batch",
        flatten_with_keys_fn=lambda batch: (
            [(pytree.MappingKey(name), value) for name, value in batch.items()],
            list(batch),
        ),
    )


def _register_with_jax(tree: Any) -> None:
    tree.register_pytree_with_keys(
        Batch,
        lambda batch: ([(tree.DictKey(name), batch[name]) for name in batch], tuple(batch)),
        _rebuild,
    )


_unregistered = {"torch.utils._pytree": _register_with_torch, "jax.tree_util": _register_with_jax}


def register_as_pytree() -> None:
    """With each framework that the program has imported by now."""
    for name in list(_unregistered):
        module = sys.modules.get(name)
        if hasattr(module, "tree_map") and (register := _unregistered.pop(name, None)):
            register(module)
