"""torch's DataLoader, which also takes paths and native sources, and a device.

Trainers rebuild a loader from its public attributes. So for native data `dataset` carries every
option, and the other attributes are safe to give to this class or to torch's own.
"""

import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.utils import data

from . import _checks, _lazy, _open, _source, _tables
from ._device import DeviceLike, device_string
from ._errors import ArgumentError
from ._lifetime import SharedIterator
from ._prefetch import prefetch
from ._torch_callers import replaces_the_loader
from ._torch_dataset import EpochSampler, NativeDataset, whole_batch
from ._torch_lookahead import TicketSampler
from ._torch_python import with_options
from ._torch_stand_in import StandIn, to_channels_last

__all__ = ["DataLoader"]

# Only native data has these. Lightning saves the state of any loader that has the methods.
_NATIVE_METHODS = ("set_epoch", "state_dict", "load_state_dict", "stats", "close")


class DataLoader(data.DataLoader):  # type: ignore[misc]
    """Batches of torch tensors on `device`; docs/pytorch.md describes it.

    On a path or a pinfeed.Source it runs in C, takes the options of pinfeed.DataLoader, and gives
    dictionaries. On a Python dataset it gives torch's batches: from C if it knows the dataset and
    its transform, else from torch's workers. `native=True` insists on C, and False on torch.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        device: DeviceLike = None,
        native: bool | None = None,
        channels_last: bool = False,
        **options: Any,
    ) -> None:
        # These two depend on torch's version.
        for_torch = {k: options.pop(k) for k in ("pin_memory_device", "in_order") if k in options}
        threads = {
            "num_workers": num_workers,
            "pin_memory": pin_memory,
            "timeout": timeout,
            "prefetch_factor": prefetch_factor,
            "persistent_workers": persistent_workers,
        }
        device = torch.device(device) if isinstance(device, int) else device
        self.device, self.channels_last = device, _checks.flag("channels_last", channels_last)
        # Lightning takes the argument from here, and everyone else gets the property.
        self.__dict__["native"] = wish = None if native is None else _checks.flag("native", native)
        self._stand_in: StandIn | None = None
        is_source = isinstance(dataset, _source.Source | NativeDataset) or _source.is_path(dataset)
        opens = options.keys() & _open.SOURCE_OPTIONS.keys() - {"memory_budget"}
        insists = wish or opens or _tables.needs_source(options)
        if wish is not False and _tables.is_native(dataset, insists, collate_fn):
            is_source = True
            if wish and not opens:
                dataset = _open.open(dataset, **_tables.as_columns(dataset))
        if wish is not False and _lazy.is_native(dataset, insists):
            dataset, is_source = _open.open(dataset), True
        is_batched = batch_size is not None or batch_sampler is not None
        self._reads_source = is_source and is_batched and wish is not False
        if not self._reads_source:
            if _source.is_path(dataset):
                raise ArgumentError("a path needs a batch_size, and cannot have native=False")
            given = {"dataset": dataset, "batch_size": batch_size, "shuffle": shuffle}
            given |= {"sampler": sampler, "batch_sampler": batch_sampler, "drop_last": drop_last}
            given |= {"collate_fn": collate_fn, "generator": generator}
            super().__init__(
                **with_options(given, options),
                worker_init_fn=worker_init_fn,
                multiprocessing_context=multiprocessing_context,
                **threads,
                **for_torch,
            )
            if wish is not False:
                self._stand_in = StandIn(required=bool(wish))
                self._stand_in.follow(self)
            return
        if channels_last:
            raise ArgumentError(
                "a source's images are channels_last already; leave out layout, and take "
                "images.permute(0, 3, 1, 2), which copies nothing"
            )

        if isinstance(batch_sampler, TicketSampler):
            sampler, batch_size = batch_sampler.sampler, batch_sampler.batch_size
            drop_last, batch_sampler = batch_sampler.drop_last, None
        options |= {name: value for name, value in threads.items() if value}
        options |= {"batch_size": batch_size, "shuffle": shuffle, "drop_last": drop_last}
        options |= {"sampler": sampler, "batch_sampler": batch_sampler}
        collate_fn = collate_fn or whole_batch
        served = NativeDataset(dataset, options, generator, device, collate_fn)
        sampler = served.sampler
        if batch_sampler is None:
            sampler = EpochSampler(served) if sampler is None else sampler
            drop_last = served.loader.drop_last
            super().__init__(
                served, batch_size, sampler=sampler, collate_fn=collate_fn, drop_last=drop_last
            )
            # Lightning replays the arguments that it saw, and for a batch sampler of another class
            # would add a batch_size beside a positional one.
            if not hasattr(self, "__pl_saved_args"):
                tickets = TicketSampler(sampler, batch_size, drop_last, served)
                object.__setattr__(self, "batch_sampler", tickets)
        else:
            super().__init__(served, batch_sampler=batch_sampler, collate_fn=collate_fn)
        for name in _NATIVE_METHODS:
            if not hasattr(type(self), name):  # a subclass's own comes first
                setattr(self, name, getattr(served, name))

    @property
    def native(self) -> bool:
        """Whether C makes the batches."""
        return self._reads_source or bool(self._stand_in and self._stand_in.serves)

    @data.DataLoader.multiprocessing_context.getter  # type: ignore[untyped-decorator]
    def multiprocessing_context(self) -> Any:
        """Reading this is the only sign that the loader is about to be replaced."""
        if self._stand_in and replaces_the_loader():
            self._stand_in.give_way()
        return super().multiprocessing_context

    def __len__(self) -> int:
        return len(self.dataset.loader) if self._reads_source else int(super().__len__())

    def __iter__(self) -> Iterator[Any]:
        if self._reads_source:
            return _Epoch(self, self.dataset.batches)
        if self._stand_in and self._stand_in.follow(self):
            return _Epoch(self, self._stand_in.prepare_epoch(self))
        if self.device is None or device_string(self.device) in ("cpu", "host"):
            batches: Iterator[Any] = super().__iter__()
            return _Epoch(self, batches.__iter__) if self.channels_last else batches
        # Persistent workers have one iterator, so an earlier epoch's thread must stop drawing.
        for earlier in _uploading.get(self, ()) if self.persistent_workers else ():
            earlier.close()
        # The upload pins for itself, and torch's pinning raises on a device that has none.
        pin_memory, self.pin_memory = self.pin_memory, False  # type: ignore[has-type]
        try:
            batches = super().__iter__()
        finally:
            self.pin_memory = pin_memory
        epoch = _Epoch(self, prefetch(batches, self.device, output="torch").__iter__)
        _uploading[self] = weakref.WeakSet([epoch])
        return epoch


class _Epoch(SharedIterator):
    """Begins at the first next(), because Lightning sets a resumed epoch only after iter()."""

    def __init__(self, loader: DataLoader, begin: Callable[[], Iterator[Any]]) -> None:
        super().__init__()
        self._loader, self._begin = loader, begin
        self._batches: Iterator[Any] | None = None

    def __len__(self) -> int:
        return len(self._loader)

    def _next(self) -> Any:
        if self._batches is None:
            self._batches = self._begin()
        batch = next(self._batches)
        return to_channels_last(batch) if self._loader.channels_last else batch

    def close(self) -> None:
        batches, self._batches = self._batches, iter(())
        if close := getattr(batches, "close", None):
            close()


# Kept outside the loaders, which must stay fit for pickling.
_uploading: "weakref.WeakKeyDictionary[DataLoader, weakref.WeakSet[_Epoch]]" = (
    weakref.WeakKeyDictionary()
)
