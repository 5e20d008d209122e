"""Which samples a DataLoader gives to this rank, and when. The library's order decides that."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Sized
from typing import Any

from . import _checks, _native
from ._arrays import is_instance
from ._errors import ArgumentError, PinfeedWarning
from ._order import GivenRanks, Ranks, job_ranks, seed_of
from ._settings import Settings
from ._source import Source


class Sampling:
    """`settings` has the options for the order, and receives the ranks. The seed is apart."""

    share = 0  # ranks with samplers of their own differ in this, and so in their augmentation

    def __init__(
        self,
        dataset: Any,
        settings: Settings,
        ranks: GivenRanks,
        sampler: Iterable[Any] | None,
        batch_sampler: Iterable[Iterable[Any]] | None,
        shuffle: bool | None,
        generator: Any,
        seed: int | None,
    ) -> None:
        shuffle = _checks.flag("shuffle", shuffle)
        sampled = sampler is not None or batch_sampler is not None
        builtin = bool(settings.about("sampling").given)
        self.iterable = _is_iterable(dataset, sampled)
        _checks.refuse({
            "sampler is mutually exclusive with shuffle": sampler is not None and shuffle,
            "a sampler is mutually exclusive with subset, weights, balance, split, bucket and "
            "block_size": sampled and builtin,
            "an iterable dataset decides its own order; leave out shuffle and the samplers":
                self.iterable and (shuffle or sampled or builtin),
        })  # fmt: skip
        self.dataset, self.sampler, self.batch_sampler = dataset, sampler, batch_sampler
        self.generator = generator if is_instance(generator, "torch", "Generator") else None
        self.seed_given = seed is not None
        # Until a state replaces it, the generator's seed may be this rank's alone.
        self.seed_may_differ = bool(shuffle) and generator is not None and seed is None
        if seed is None:
            seed = 0 if generator is None else seed_of(generator)
        self.seed = _checks.count("seed", seed, bits=64)
        if self.seed_may_differ and self.generator and not (builtin or is_mixture(dataset)):
            from torch.utils.data import RandomSampler

            self.sampler, shuffle = RandomSampler(dataset, generator=generator), False
        self.own_order = self.iterable or self.sampler is not None or batch_sampler is not None
        self.ranks, self._given_ranks = Ranks(), ranks
        self.settings = settings.replace(shuffle=shuffle, **self.ranks._asdict())
        # The caller's sampler or subset may well be sharded already.
        self._must_warn = ranks is None and not sampled and "subset" not in settings.given
        # On Lightning's later nodes, only the process group that is yet to come knows the rank.
        if ranks != "auto" or "NODE_RANK" not in os.environ:
            self.follow_job()

    @property
    def samplers(self) -> tuple[Any, ...]:
        return self.sampler, self.batch_sampler, getattr(self.batch_sampler, "sampler", None)

    def follow_job(self) -> bool:
        """Returns whether the ranks have changed: a job may start after its loader was made."""
        ranks = job_ranks() if self._given_ranks == "auto" else self._given_ranks or Ranks()
        if ranks.world_size > 1 and any(_shards(each, ranks) for each in self.samplers):
            ranks = ranks._replace(rank=0, world_size=1)
        if ranks == self.ranks:
            return False
        if ranks.world_size > 1 and self.batch_sampler is not None:
            raise ArgumentError(
                "batch_sampler cannot be dealt to ranks; give each rank a batch_sampler of its own"
            )
        if ranks.world_size > 1 and self.seed_may_differ:
            self._share_seed()
        self.ranks, self.settings = ranks, self.settings.replace(**ranks._asdict())
        return True

    def _share_seed(self) -> None:
        if self.seed:
            _warn(
                "ranks must share one order, and a generator is often seeded by rank, so the "
                "shuffle uses seed 0 instead; pass seed=, with the same value on every rank"
            )
        self.seed, self.seed_may_differ = 0, False
        if self.generator:
            self.generator = type(self.generator)().manual_seed(0)
        if self.sampler is not None:
            self.sampler.generator = self.generator  # type: ignore[attr-defined]

    def swap_windows(self) -> None:
        """For a state that fits with another fingerprint: it has the other block shuffle."""
        short = "short_last_window" in self.settings.given
        self.settings = self.settings.replace(short_last_window=not short)

    def warn_if_unsharded(self) -> None:
        ranks = Ranks()
        with contextlib.suppress(ArgumentError):
            ranks = job_ranks() if self._must_warn else ranks
        if ranks.world_size > 1:
            self._must_warn = False
            _warn(
                f"this is rank {ranks.rank} of {ranks.world_size}, but the loader is not sharded, "
                "so every rank gets all the data; use rank='auto', or rank=0 if that is meant"
            )

    def length(self) -> int:
        """For the library's order, which the state describes even where a sampler replaces it."""
        sized = not self.iterable and isinstance(self.dataset, Sized)
        return max(len(self.dataset), 1) if sized else 1

    def order(self, length: int, seed: int = 0, device: str | None = "host") -> _native.Order:
        settings = self.settings.about("order", "sampling", "ranks")
        return _native.Order(length, settings.replace(seed=seed, device=device).native())


def is_mixture(dataset: object) -> bool:
    return isinstance(dataset, Source) and bool(dataset._native.mixed_count())


def _warn(message: str) -> None:
    warnings.warn(message, PinfeedWarning, stacklevel=4)


def _shards(sampler: object, ranks: Ranks) -> bool:
    """Whether it gives only this rank's part, as torch's and MMEngine's distributed samplers do."""
    parts = getattr(sampler, "num_replicas", None) or getattr(sampler, "world_size", 1)
    if parts == 1 or (part := getattr(sampler, "rank", None)) is None:
        return False
    if (part, parts) != ranks[:2]:
        raise ArgumentError(
            f"the sampler gives part {part} of {parts}, which rank {ranks.rank} of "
            f"{ranks.world_size} would shard again; leave out the sampler, or the rank"
        )
    return True


def _is_iterable(dataset: object, sampled: bool) -> bool:
    if is_instance(dataset, "torch.utils.data", "IterableDataset"):
        return True
    kind = type(dataset)
    if hasattr(kind, "__getitem__") and (sampled or hasattr(kind, "__len__")):
        return False
    if not hasattr(kind, "__iter__"):
        raise TypeError(
            "dataset must be a path, a pinfeed.Source, an iterable, or have __getitem__ and "
            f"__len__; it is a {kind.__name__}"
        )
    return True
