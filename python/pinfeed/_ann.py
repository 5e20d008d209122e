"""AnnLoader: batches of cells, shaped like an AnnData object."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _source
from ._batch import Batch
from ._cells import Files, Objects
from ._device import Device, DeviceLike, Output
from ._engine import Gatherer
from ._errors import ArgumentError, DataError
from ._loader import DataLoader
from ._source import Source

_GROUPS = ("obs", "obsm", "layers")


class _Members:
    """Finds obs columns, obsm entries and layers: among the batch's fields, or else on demand."""

    def __init__(self, cells: Files | Objects, output: Output) -> None:
        self.cells, self._output = cells, output
        self.fields: dict[tuple[str, str], str] = {}
        self.categories: dict[str, Sequence[Any] | None] = {}
        self._gatherers: dict[tuple[str, str, Device], Gatherer] = {}

    def open(self, field: str, group: str, key: str) -> Source:
        if group == "layers":
            return self.cells.layer(field, key)
        source, categories = self.cells.annotation(field, group, key)
        if group == "obs":
            self.categories[key] = categories
        return source

    def read(self, batch: Batch, group: str, key: str) -> Any:
        if field := self.fields.get((group, key)):
            return batch[field]
        if not (gather := self._gatherers.get((group, key, batch.device))):
            try:
                source = self.open("x", group, key)
            except DataError as error:
                raise KeyError(str(error)) from None
            gather = Gatherer(source._native, batch.device)
            self._gatherers[group, key, batch.device] = gather
        return gather(batch.indices)._tensor("x")._as(self._output)


class _Group(Mapping[str, Any]):
    def __init__(self, members: _Members, batch: Batch, name: str) -> None:
        own = (field for (group, _), field in members.fields.items() if group == name)
        self._members, self._batch, self._name = members, batch._only(own), name
        self._values: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._values:
            self._values[key] = self._members.read(self._batch, self._name, key)
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members.cells.keys(self._name))

    def __len__(self) -> int:
        return len(self._members.cells.keys(self._name))


class AnnBatch:
    """Dense `X`, and the mappings `obs`, `obsm` and `layers`, for the same cells."""

    __slots__ = ("_batch", "layers", "obs", "obsm")

    def __init__(self, members: _Members, batch: Batch) -> None:
        self._batch = batch
        self.obs: Mapping[str, Any] = _Group(members, batch, "obs")
        self.obsm: Mapping[str, Any] = _Group(members, batch, "obsm")
        self.layers: Mapping[str, Any] = _Group(members, batch, "layers")

    @property
    def X(self) -> Any:
        return self._batch["X"]

    @property
    def device(self) -> Device:
        return self._batch.device

    @property
    def rows(self) -> int:
        """Padding included, as len()."""
        return self._batch.rows

    @property
    def samples(self) -> int:
        """The rows that are not padding."""
        return self._batch.samples

    @property
    def indices(self) -> NDArray[np.int64]:
        """Each row's cell, counted through all the inputs."""
        return self._batch.indices

    @property
    def padding(self) -> NDArray[np.bool_]:
        return self._batch.padding

    def __len__(self) -> int:
        return self._batch.rows

    def __repr__(self) -> str:
        return f"<pinfeed.AnnBatch of {len(self)} cells on {self._batch.device}>"


class AnnLoader(DataLoader):
    """Batches of cells from .h5ad files, zarr stores and AnnData objects, in memory or backed.

    The keys named in `obs`, `obsm` and `extra_layers` are loaded ahead with X, and any other when a
    batch is asked for it. Categories and text come as int64 codes: see categories(). `layer` reads
    a layer in X's place, and `file_field` adds an obs key with the number of each cell's input.
    Transforms apply to X, and the other options are DataLoader's.
    """

    def __init__(
        self,
        adatas: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        *,
        device: DeviceLike = None,
        obs: str | Iterable[str] | None = None,
        obsm: str | Iterable[str] | None = None,
        extra_layers: str | Iterable[str] | None = None,
        layer: str | None = None,
        file_field: str | None = None,
        **options: Any,
    ) -> None:
        if isinstance(adatas, Mapping):
            adatas = list(adatas.values())
        inputs = list(adatas) if isinstance(adatas, list | tuple) else [adatas]
        if not inputs or batch_size is None or options.get("collate_fn"):
            raise ArgumentError("AnnLoader needs an input and a batch_size, and has no collate_fn")
        for_opening = {"io", "genes", "gene_column", "join_vars"}
        opening = {k: options.pop(k) for k in options.keys() & for_opening}
        opening["memory_budget"] = options.get("memory_budget")
        cells = (Files if all(map(_source.is_path, inputs)) else Objects)(inputs, opening)
        self._members = members = _Members(cells, options.get("output"))
        if file_field is None:
            parts = [cells.matrix("X", layer)]
        else:
            parts = [cells.numbered_matrix("X", layer, "input")]
            members.fields["obs", file_field] = "input"
            members.categories[file_field] = parts[0].fields["input"].class_names
        obs = _checks.names(obs)
        if (balance := options.get("balance")) is not None and balance not in obs:
            obs += (balance,)
        for group, keys in zip(_GROUPS, (obs, obsm, extra_layers), strict=True):
            for key in _checks.names(keys):
                if (group, key) in members.fields:
                    continue
                field = members.fields[group, key] = f"{group}_{len(parts)}"
                parts.append(members.open(field, group, key))
        if balance is not None:
            options["balance"] = members.fields["obs", balance]
        super().__init__(_source.join(*parts), batch_size, shuffle, device=device, **options)

    @property
    def var_names(self) -> Sequence[str] | None:
        """The gene of each column of X."""
        cells = self._members.cells
        return cells.genes if isinstance(cells, Objects) else self.dataset.fields["X"].column_names

    def categories(self, key: str) -> Sequence[Any] | None:
        """What the codes in obs[key] stand for, or None for numbers. -1 is a missing value."""
        if key not in self._members.categories:
            self._members.open("x", "obs", key)
        return self._members.categories[key]

    def _batch_finisher(self) -> Callable[[Batch], AnnBatch]:
        return partial(AnnBatch, self._members)
