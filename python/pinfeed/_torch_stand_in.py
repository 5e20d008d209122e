"""Stands in for the workers of a torch DataLoader, wherever C gives the same batches.

The loader stays torch's own in all else: its dataset, its samplers and its draws from torch's
generator. Like new workers, each epoch sees the dataset as it is then.
"""

import contextlib
import operator
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import torch
from torch.utils import data
from torch.utils._pytree import tree_map

from . import _order
from ._device import device_string
from ._errors import ArgumentError, DataError, Error, FileError, UnsupportedError, warn
from ._foreign import Untranslatable
from ._loader import DataLoader
from ._memory import to_device
from ._step import title
from ._torch_python import OrderSampler
from ._torch_sources import Form, Reading, origin, read

# A function that names nothing else cannot reach the dataset.
_SEEDING = frozenset((
    "torch", "np", "numpy", "random", "seed", "manual_seed", "initial_seed", "get_state", "int",
))  # fmt: skip
_KNOWN_SEEDERS = (
    *(
        f"{p}.utilities.seed.pl_worker_init_function"
        for p in ("lightning.fabric", "lightning_fabric")
    ),
    "transformers.trainer_utils.seed_worker",
    "mmengine.dataset.utils.worker_init_fn",
)


def _only_seeds(function: Any) -> bool:
    if origin(getattr(function, "func", function)) in _KNOWN_SEEDERS:
        return True
    if not (code := getattr(function, "__code__", None)):
        return False
    numbers = {name for name in code.co_names if type(function.__globals__.get(name)) is int}
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    return (
        set(code.co_names) <= _SEEDING | numbers
        and all(type(each) is int for each in (*captured, *(function.__defaults__ or ())))
        and not any(isinstance(each, type(code)) for each in code.co_consts)
        and not hasattr(function, "__self__")
    )


def _read(loader: Any) -> Reading:
    try:
        reading = read(loader.dataset)
    except Untranslatable:
        raise
    except Exception as error:  # its members can be anything, and torch may know what to do
        raise Untranslatable(f"the dataset has unexpected members ({error!r})") from error
    if loader.batch_sampler is None:
        raise Untranslatable("batch_size is None")
    if loader.num_workers and loader.worker_init_fn and not _only_seeds(loader.worker_init_fn):
        raise Untranslatable(
            f"the worker_init_fn {title(loader.worker_init_fn)} may do more than seed"
        )
    return reading


def _is_host(device: Any) -> bool:
    return device is None or device_string(device) in ("cpu", "host")


def to_channels_last(batch: Any) -> Any:
    def lay_out(value: Any) -> Any:
        is_images = isinstance(value, torch.Tensor) and value.ndim == 4
        return value.contiguous(memory_format=torch.channels_last) if is_images else value

    return tree_map(lay_out, batch)


class _Order:
    """The native loader's batch sampler, which each epoch replaces."""

    batches: Iterable[list[int]] = ()

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self.batches)


class _Route:
    """A native loader for one reading of the dataset."""

    def __init__(self, loader: Any, reading: Reading) -> None:
        self.form, self.length, self.order = reading.form, reading.length, _Order()
        self.stacks = loader.collate_fn is data.default_collate
        options = self.form.recipe.transform_options if self.form.recipe else {}
        self.permutes = bool(options and loader.channels_last and self.stacks)
        if self.permutes:
            del options["layout"]
        try:
            if any(field.kind != "dense" for field in reading.source.fields.values()):
                raise Untranslatable("the images have mixed sizes after the transform")
            self.loader = DataLoader(
                reading.source,
                batch_sampler=self.order,
                num_workers=loader.num_workers or None,
                timeout=loader.timeout,
                device=loader.device if self.stacks else None,
                output="torch",
                **options,
            )
        except Untranslatable:
            raise
        except (ArgumentError, DataError, FileError, UnsupportedError, TypeError) as error:
            raise Untranslatable(f"the library refuses it ({error})") from error

    def members(self, batch: Mapping[str, Any]) -> list[Any]:
        members = [batch[name] for name in self.form.fields]
        if self.permutes:
            members[0] = members[0].permute(0, 3, 1, 2)
        return members


def _samples(members: list[Any], form: Form) -> list[tuple[Any, ...]]:
    """As the dataset would give them."""

    def rows(batch: Any, holder: str) -> Any:
        if holder == "image":
            return map(sys.modules["torchvision"].tv_tensors.Image, batch)
        return (
            batch.tolist() if holder == "number" else batch.numpy() if holder == "numpy" else batch
        )

    return list(zip(*map(rows, members, form.holders), strict=True))


class StandIn:
    """With `required`, whatever torch would have to do is an error."""

    def __init__(self, required: bool) -> None:
        self._required, self.serves = required, False
        self._said: set[str] = set()
        self._base_seed = self._epochs = 0
        self._key: object = None
        self._route: _Route | str | None = None  # or why there is none

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_key": None, "_route": None}

    def follow(self, loader: Any) -> bool:
        """Looks at the loader and its dataset as they are now, and says whether it serves them."""
        try:
            reading = _read(loader)
        except Untranslatable as reason:
            self._key, self._route = None, str(reason)
        else:
            arguments = loader.collate_fn, loader.num_workers, loader.timeout, loader.device
            key = reading.key, reading.form, *arguments, loader.channels_last, os.getpid()
            if key != self._key:
                try:
                    self._route = _Route(loader, reading)
                except Untranslatable as reason:
                    self._route = str(reason)
                self._key = key
        self.serves = isinstance(self._route, _Route)
        if not self.serves:
            self._leave_to_torch("this loader", "uses torch's workers", self._route)
        return self.serves

    def give_way(self) -> None:
        if self.serves:
            reason = (
                "Accelerate's prepare() keeps only the dataset, unless that is a pinfeed.Source"
            )
            self._leave_to_torch("the prepared loader", "uses torch's workers", reason)

    def _leave_to_torch(self, what: str, outcome: str, reason: object) -> None:
        if self._required:
            raise UnsupportedError(f"native=True, but {what} cannot run in C: {reason}")
        if what not in self._said:
            self._said.add(what)
            advice = "native=False chooses torch without this warning"
            warn(f"{what} {outcome}, which is slower: {reason}; {advice}".encode(errors="replace"))

    def _draw_epoch(self, loader: Any) -> int:
        """The key of an epoch's augmentation, from the draw that seeds torch's workers."""
        if not (loader.persistent_workers and self._epochs):
            drawn = torch.empty((), dtype=torch.int64).random_(generator=loader.generator)
            self._base_seed = int(drawn)
        self._epochs += 1
        rank = 0
        with contextlib.suppress(Error):
            rank = _order.job_ranks().rank  # ranks are often seeded alike
        key = self._base_seed, self._epochs if loader.persistent_workers else 0
        if isinstance(loader.sampler, OrderSampler):  # the loader was given a seed, or the like
            key = loader.sampler.upcoming
        return hash((*key, rank)) % (1 << 62)

    def prepare_epoch(self, loader: Any) -> Callable[[], Iterator[Any]]:
        """As in torch, the sampler is read at once with workers, and else for the first batch."""
        assert isinstance(self._route, _Route)
        begin = partial(
            _Batches, loader, self._route, self._draw_epoch(loader), self._leave_to_torch
        )
        return begin().__iter__ if loader.num_workers else begin


class _Batches(Iterator[Any]):
    """One epoch. The dataset makes any batch that the library cannot, or raises its error."""

    def __init__(self, loader: Any, route: _Route, epoch: int, leave_to_torch: Any) -> None:
        self._loader, self._route, self._leave_to_torch = loader, route, leave_to_torch
        self._coming: deque[tuple[Any, bool]] = deque()
        has_accelerator = getattr(torch, "accelerator", torch.cuda).is_available()
        self._pins = loader.pin_memory and has_accelerator and _is_host(loader.device)
        route.order.batches = _planned(loader.batch_sampler, route.length, self._coming)
        route.loader.set_epoch(epoch)
        self._native: Any = iter(route.loader)

    def __next__(self) -> Any:
        try:
            batch, problem = next(self._native), None
        except (DataError, FileError) as error:
            batch, problem = None, str(error)
        indices, is_plain = self._coming.popleft()
        loader, route = self._loader, self._route
        if batch is not None and is_plain and route.stacks:
            return self._finish(route.members(batch))
        if batch is not None and is_plain:
            samples = _samples(route.members(batch), route.form)
        else:
            samples = [loader.dataset[index] for index in indices]
            reason = problem or "the sampler gave something other than samples' numbers"
            self._leave_to_torch("a batch", "is made by the dataset itself", reason)
        collated = loader.collate_fn(samples)
        if not _is_host(loader.device):
            collated = to_device(collated, loader.device, output="torch")
        return self._finish(collated)

    def _finish(self, batch: Any) -> Any:
        return data._utils.pin_memory.pin_memory(batch) if self._pins else batch

    def close(self) -> None:
        self._native.close()


def _planned(
    batch_sampler: Iterable[Any], length: int, coming: deque[tuple[Any, bool]]
) -> Iterator[list[int]]:
    """Notes each batch in `coming`. One that the library cannot take is planned as sample 0."""
    for batch in batch_sampler:
        indices = list(batch)
        is_plain = set(map(type, indices)) == {int} and min(indices) >= 0 and max(indices) < length
        if not is_plain and (numbers := _numbers(indices, length)):
            indices, is_plain = numbers, True
        coming.append((indices, is_plain))
        yield indices if is_plain else [0]


def _numbers(indices: list[Any], length: int) -> list[int] | None:
    try:
        return [range(length)[index] for index in map(operator.index, indices)]
    except (IndexError, TypeError):
        return None
