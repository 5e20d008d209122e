"""A native source and its options, as the dataset and the sampler that torch's trainers expect."""

import copy
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

from torch.utils import data

from . import _native, _order, _torch_callers
from ._device import DeviceLike
from ._errors import ArgumentError, UnsupportedError
from ._loader import DataLoader
from ._memory import to_device
from ._options import OPTIONS, in_scope
from ._source import Source
from ._torch_lookahead import Lookahead, Run, Ticket
from ._torch_unpadded import UnpaddedEpoch

_RANKS = frozenset(_order.Ranks._fields)
_SAMPLING = frozenset(each.keyword for each in OPTIONS.values() if each.topic == "sampling")
_BATCHING = frozenset(("batch_size", "shuffle", "sampler", "batch_sampler", "drop_last"))
_FOR_OPENING = frozenset(in_scope("source")) - {"memory_budget"}
_TRANSFORMS = frozenset((*in_scope("transform"), "transforms"))


def _without(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in names}


def _local_ranks() -> dict[str, Any]:
    """They share out this machine's CPUs and memory."""
    ranks = _order.job_ranks()
    return {"local_rank": ranks.local_rank, "local_size": ranks.local_size}


def _wrapped_by_lightning(sampler: Any) -> Any:
    """The sampler that Lightning's DistributedSampler deals to the ranks, if this is one."""
    is_distributed = isinstance(sampler, data.DistributedSampler)
    return getattr(sampler.dataset, "_sampler", None) if is_distributed else None


def _is_plain_distributed(sampler: Any) -> bool:
    return getattr(type(sampler), "__iter__", None) is data.DistributedSampler.__iter__


def _steps(order: _native.Order | _native.Loader, epoch: int) -> Iterator[Sequence[int]]:
    position = 0
    while step := order.step(epoch, position):
        samples, _, position = step
        yield samples


class _AllRanks:
    """A DistributedSampler's order before it is dealt. The library deals in the same way, but also
    marks the padding, and has one state for all ranks.
    """

    def __init__(self, sampler: Any, padded: bool) -> None:
        self._sampler, self._padded = sampler, padded

    def __len__(self) -> int:
        total: int = self._sampler.total_size
        return total if self._padded else min(total, len(self._sampler.dataset))

    def __iter__(self) -> Iterator[int]:
        whole = copy.copy(self._sampler)
        whole.rank, whole.num_replicas = 0, 1
        whole.total_size = whole.num_samples = len(self)
        return iter(whole)  # type: ignore[no-any-return]


class _RelayLoader(DataLoader):
    """Reads an order that another loader of the same source has made, and a trainer has dealt."""

    _has_mixed_sampler = True


class Samples(Sequence[dict[str, Any]]):
    """A batch, which is split into samples only for a collate_fn that looks at them."""

    def __init__(self, batch: dict[str, Any], split: Callable[[Any], list[Any]]) -> None:
        self.batch, self._split = batch, split

    @cached_property
    def _samples(self) -> list[dict[str, Any]]:
        return self._split(self.batch)

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, key: Any) -> Any:
        return self._samples[key]


def whole_batch(samples: Samples) -> dict[str, Any]:
    return samples.batch


class NativeDataset(data.Dataset):  # type: ignore[misc]
    """`loader.dataset` for native data. It owns the pinfeed.DataLoader that does the work."""

    def __init__(
        self,
        dataset: Any,
        options: dict[str, Any],
        generator: Any,
        device: DeviceLike,
        collate_fn: Callable[[Any], Any],
    ) -> None:
        if options.pop("output", None) not in (None, "torch"):
            raise ArgumentError("this loader gives torch's tensors; leave out output")
        self._seeded_by_generator = self._relays = False
        if isinstance(dataset, NativeDataset):
            self._seeded_by_generator = dataset._seeded_by_generator
            options, dataset = dataset._lasting_options | options, dataset.source
        if generator is not None and options.get("seed") is None:
            options["seed"], self._seeded_by_generator = _order.seed_of(generator), True
        self._collate_fn, self._device = collate_fn, device
        self.sampler = options["sampler"]
        self._lasting_options: dict[str, Any] = _without(options, _BATCHING | _FOR_OPENING)
        self._options = self._follow_sampler(options)
        self._options |= {"output": "torch", "device": device if self._keeps_batches else None}
        self.source: Source = dataset
        self.source = self.loader.dataset
        self._lasting_options |= self.loader._implied_options
        self._options = _without(self._options, _FOR_OPENING) | self.loader._implied_options
        self._sampler_epoch = self._gathers = self._gather_epoch = 0
        self._run: Run | None = None
        self._in_wrapper = self._epoch_begun = False

    @property
    def _keeps_batches(self) -> bool:
        return self._collate_fn is whole_batch

    def _follow_sampler(self, options: dict[str, Any]) -> dict[str, Any]:
        """Turns a sampler that deals to the ranks into the library's own options for that."""
        sampler = options["sampler"]
        outer = getattr(options["batch_sampler"], "sampler", sampler)
        inner = _wrapped_by_lightning(outer)
        if isinstance(inner, EpochSampler) and outer is sampler:
            self.sampler = None
            options |= {"sampler": None, "shuffle": inner.dataset._options["shuffle"]}
        elif isinstance(own := outer if inner is None else inner, EpochSampler):
            if own is inner:
                own.dataset._refuse_second_dealing()
            self._relays = True
            return _without(options, _SAMPLING | _RANKS | {"last_batch"})  # all applied by `own`
        elif _is_plain_distributed(sampler) or (inner is not None and outer is sampler):
            drops = options["drop_last"] or options.get("last_batch") == "drop"
            options["sampler"] = _AllRanks(sampler, padded=drops)
        else:
            return options
        return options | {"rank": sampler.rank, "world_size": sampler.num_replicas} | _local_ranks()

    @cached_property
    def loader(self) -> DataLoader:
        loader = (_RelayLoader if self._relays else DataLoader)(self.source, **self._options)
        if self._options.get("world_size") is None:
            loader._sampling.share = getattr(self._outer_sampler, "rank", None) or 0
        return loader

    @cached_property
    def _lookahead(self) -> Lookahead:
        order = _BATCHING | _SAMPLING | _RANKS | {"last_batch", "persistent_workers"}
        options = _without(self._options, order) | _local_ranks()
        options["seed"] = self.loader.seed
        processes = 1 if self._is_dealt else _order.job_ranks().world_size
        return Lookahead(partial(_RelayLoader, self.source, **options), processes)

    def __getstate__(self) -> dict[str, Any]:
        return _without(vars(self), ("loader", "_lookahead")) | {"_run": None}

    @property
    def _ranks(self) -> _order.Ranks:
        if self._options.get("rank") == "auto":
            return _order.job_ranks()
        return _order.Ranks(self._options.get("rank") or 0, self._options.get("world_size") or 1)

    @property
    def _is_dealt(self) -> bool:
        return self._ranks.world_size > 1

    def _refuse_second_dealing(self) -> None:
        if self._is_dealt:
            raise ArgumentError(
                "the trainer deals out an order that is already one rank's share, which would "
                "lose samples; leave out rank and DistributedSampler"
            )

    def _refuse_generator(self) -> None:
        if self._seeded_by_generator and self.sampler is None:
            raise ArgumentError(
                "all ranks must agree on the order, but a generator may differ between them; "
                "pass seed in its place"
            )

    def current_epoch(self) -> int:
        """Programs tell the sampler its epoch, and not the loader."""
        epoch = getattr(self._outer_sampler, "epoch", self._sampler_epoch)
        if isinstance(epoch, int) and epoch != self._sampler_epoch:
            self._move_to(epoch)
        return self.loader.epoch

    @property
    def _outer_sampler(self) -> Any:
        return getattr(self._options["batch_sampler"], "sampler", self.sampler)

    def set_epoch(self, epoch: int) -> None:
        if _torch_callers.counts_its_own_loops():
            # Its count misses earlier runs, loops left early, and those of skip_first_batches().
            epoch, self._in_wrapper = max(epoch, self.loader.epoch + self._epoch_begun), True
        self._move_to(epoch)

    def begin_order(self) -> int:
        """The epoch whose order is about to be read from a sampler."""
        if _torch_callers.deals_batches():
            self._refuse_second_dealing()
        epoch = self.current_epoch()
        self._epoch_begun = self._in_wrapper
        return epoch

    def end_order(self, epoch: int) -> None:
        if self._epoch_begun and self._options["sampler"] is None:
            self._move_to(epoch + 1)

    def _move_to(self, epoch: int) -> None:
        self.loader.set_epoch(epoch)
        self._epoch_begun = False
        self._gather_epoch, self._gathers = epoch, 0
        if isinstance(self._options["sampler"], _AllRanks):
            self.sampler.set_epoch(epoch)
        self._sampler_epoch = getattr(self._outer_sampler, "epoch", 0)

    def state_dict(self) -> dict[str, Any]:
        self.current_epoch()
        return self.loader.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.loader.load_state_dict(state)
        self.loader._place.may_differ = _torch_callers.resumes_unasked()
        self._epoch_begun = False
        if "_lookahead" in vars(self):
            del self._lookahead  # the seed may be another now

    def stats(self) -> dict[str, Any]:
        return (self.loader if self._run is None else self._lookahead.loader).stats()

    def close(self) -> None:
        self.loader.close()
        if "_lookahead" in vars(self):
            self._lookahead.close()

    def batches(self) -> Iterator[Any]:
        """The next epoch, for pinfeed.torch.DataLoader itself."""
        if self._is_dealt:
            self._refuse_generator()
        self.current_epoch()
        self._run, self._in_wrapper, self._epoch_begun = None, False, False
        keeps_last = not self.loader.drop_last and self._options.get("last_batch") != "pad"
        if self._is_dealt and self.sampler is None and keeps_last:
            rows, samples = self._options["batch_size"], self.total_dataset_length
            return map(self._finish, UnpaddedEpoch(self.loader, self._ranks, rows, samples))
        return map(self._finish, self.loader)

    def _finish(self, batch: Mapping[str, Any]) -> Any:
        if self._keeps_batches:
            return dict(batch)
        collated = self._collate_fn(self._split(dict(batch)))
        if self._device is None:
            return collated
        return to_device(collated, self._device, output="torch")

    def _split(self, batch: Mapping[str, Any]) -> list[dict[str, Any]]:
        return self.source._split_rows(batch, crop=_TRANSFORMS.isdisjoint(self._options))

    def __len__(self) -> int:
        return len(self.source)

    @property
    def total_dataset_length(self) -> int:
        """By this Accelerate tells the padding in an epoch's last batch."""
        if self.sampler is not None:
            return len(self.sampler)
        return int(self.loader._plan().info()["epoch_samples"])

    def rank_samples(self) -> Iterator[int]:
        """This rank's part of the current epoch, padding included."""
        if self._options.get("balance"):
            raise UnsupportedError("a balanced order cannot be read as a sampler; pass weights")
        self.loader._follow_job()
        if self.loader._mixes or self._options.get("bucket"):
            return islice(
                chain.from_iterable(_steps(self.loader._plan(), self.begin_order())),
                len(EpochSampler(self)),
            )
        settings = self.loader._sampling.settings.about("order", "sampling", "ranks").replace(
            seed=self.loader.seed, batch_size=1 << 12, last_batch=None, device="host"
        )
        order = _native.Order(len(self), settings.native())
        return chain.from_iterable(_steps(order, self.begin_order()))

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.__getitems__([range(len(self))[operator.index(index)]])[0]  # type: ignore[no-any-return]

    def __getitems__(self, indices: Sequence[int]) -> Samples:
        """For torch's own loader, which Accelerate puts in the place of ours."""
        if isinstance(indices, Ticket) and indices.is_intact():
            batch = self._redeem(indices)
        else:
            self.current_epoch()
            self._gathers += 1
            worker_seed = getattr(data.get_worker_info(), "seed", 0)
            key = self._gather_epoch, self._gathers, worker_seed, *map(int, indices)
            batch = self._lookahead.gather(indices, key)
        return Samples(dict(batch), self._split)

    def _redeem(self, ticket: Ticket) -> Mapping[str, Any]:
        if ticket.run is not self._run:
            if not self._in_wrapper:
                self._move_to(ticket.run.epoch + 1)  # for a loop that never sets it
            self._run, self._gather_epoch = ticket.run, ticket.run.epoch
        batch = self._lookahead.take(ticket)
        if self._lookahead.processes > 1 or ticket.rows < ticket.run.batch_size:
            self._refuse_second_dealing()
            self._refuse_generator()
        return batch


class EpochSampler(data.Sampler):  # type: ignore[misc]
    """`loader.sampler` where the library makes the order: this rank's samples."""

    def __init__(self, dataset: NativeDataset) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return -(-self.dataset.total_dataset_length // self.dataset._ranks.world_size)

    def __iter__(self) -> Iterator[int]:
        return self.dataset.rank_samples()

    def set_epoch(self, epoch: int) -> None:
        self.dataset.set_epoch(epoch)
