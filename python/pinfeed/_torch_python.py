"""pinfeed's options on a Python dataset, as a sampler and a collate_fn, which trainers keep."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from torch.utils import data

from . import _order, _torch_callers
from ._device import open_device
from ._errors import ArgumentError
from ._loader import DataLoader
from ._memory import convert
from ._options import OPTIONS
from ._preprocessor import Transformer
from ._sampling import _is_iterable
from ._transform import Transform

_RANKS = frozenset((*_order.Ranks._fields, "contiguous_ranks"))
_ORDER = _RANKS | {"seed", "last_batch", "subset"}
_ORDER |= {each.keyword for each in OPTIONS.values() if each.topic == "sampling"}


class Stream(data.IterableDataset):  # type: ignore[misc]
    """An iterable that knows nothing of torch's workers, so each keeps only its part."""

    def __init__(self, samples: Iterable[Any]) -> None:
        self.samples = samples

    def __iter__(self) -> Iterator[Any]:
        worker = data.get_worker_info()
        first, step = (worker.id, worker.num_workers) if worker else (0, 1)
        return itertools.islice(self.samples, first, None, step)


class OrderSampler(data.Sampler):  # type: ignore[misc]
    """The batches of `numbers`, a loader of the samples' numbers, end to end."""

    def __init__(self, numbers: DataLoader, pads: bool) -> None:
        self._numbers, self._is_even = numbers, pads or numbers.drop_last

    def __len__(self) -> int:
        numbers = self._numbers
        steps, sampling = len(numbers), numbers._sampling
        if self._is_even:
            return steps * numbers._rows
        total = len(numbers.sampler) if sampling.own_order else None
        total = numbers._plan().info()["epoch_samples"] if total is None else total
        return int(-(-total // sampling.ranks.world_size))

    def __iter__(self) -> Iterator[int]:
        if isinstance(self, DealtSampler) and _torch_callers.deals_batches():
            raise ArgumentError("Accelerate deals out the batches itself; leave out rank")
        for batch in self._numbers:
            yield from batch.tolist()

    @property
    def upcoming(self) -> tuple[int, int]:
        """The seed and the epoch of the next loop."""
        return self._numbers.seed, self._numbers._upcoming.epoch

    def set_epoch(self, epoch: int) -> None:
        self._numbers.set_epoch(epoch)


class DealtSampler(OrderSampler, data.DistributedSampler):  # type: ignore[misc]
    """By this class Lightning knows not to deal the samples again."""


class TransformingCollate:
    def __init__(self, collate: Callable[[Any], Any], transforms: list[Transform]) -> None:
        self._collate, self._transforms = collate, transforms

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._collate, self._transforms)

    @cached_property
    def _transformers(self) -> list[Transformer]:
        return [Transformer(each, open_device("host")) for each in self._transforms]

    def __call__(self, samples: Any) -> Any:
        batch = self._collate(samples)
        for transformer in self._transformers:
            batch = transformer.apply(batch)
        return convert(batch, "torch")


def _is_ours(sampler: Any) -> bool:
    """Lightning replays a loader's options, with a wrapper around the sampler that they made."""
    inner = getattr(getattr(sampler, "dataset", None), "_sampler", None)
    return isinstance(sampler, OrderSampler) or isinstance(inner, OrderSampler)


def with_options(given: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """torch's arguments `given`, changed so that they carry out `options`."""
    dataset, sampler, batch_sampler = given["dataset"], given["sampler"], given["batch_sampler"]
    is_stream = isinstance(dataset, data.IterableDataset)
    if not is_stream and not hasattr(dataset, "__getitem__") and _is_iterable(dataset, False):
        given, is_stream = given | {"dataset": Stream(dataset)}, True
    if options.pop("output", None) not in (None, "torch"):
        raise ArgumentError("this loader gives torch's tensors; leave out output")
    order = {name: options.pop(name) for name in _ORDER.intersection(options)}
    order = {name: value for name, value in order.items() if value is not None}

    if options and (transforms := DataLoader((), given["batch_size"], **options)._transforms):
        collate = TransformingCollate(given["collate_fn"] or data.default_collate, transforms)
        given = given | {"collate_fn": collate}
    if not order or _is_ours(getattr(batch_sampler, "sampler", sampler)):
        return given
    if is_stream or batch_sampler is not None:
        raise ArgumentError(
            f"{min(order)} needs an order that the loader makes, so it does not go with an "
            "iterable dataset or a batch_sampler"
        )
    order |= {name: given[name] for name in ("shuffle", "sampler", "drop_last", "generator")}
    order |= {"num_workers": 0, "collate_fn": np.array, "output": "numpy"}
    numbers = DataLoader(range(len(dataset)), given["batch_size"] or 1, **order)
    numbers._sampling._must_warn = False  # a trainer may deal the sampler out
    is_dealt = not _RANKS.isdisjoint(order) or isinstance(sampler, data.DistributedSampler)
    sampler = (DealtSampler if is_dealt else OrderSampler)(
        numbers, order.get("last_batch") == "pad"
    )
    return given | {"shuffle": None, "sampler": sampler}
