"""DataLoader's options for the order, checked and in the extension's form."""

from typing import Any, Literal

import numpy as np

from . import _checks, _native
from ._arrays import is_instance
from ._errors import ArgumentError


def is_iterable_dataset(dataset: object, sampled: bool) -> bool:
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


def pack_ranks(
    rank: int | Literal["auto"] | None,
    world_size: int | None,
    local_rank: int | None,
    local_size: int | None,
) -> tuple[int, int, int, int] | None:
    if rank == "auto":
        if (world_size, local_rank, local_size) != (None, None, None):
            raise ArgumentError('rank="auto" takes the other rank options from the launcher')
        found, world, local, neighbours = _native.launcher_ranks()
        return found, max(world, 1), local, neighbours
    if (rank, world_size, local_rank, local_size) == (None, None, None, None):
        return None
    if rank is None and world_size not in (None, 1):
        raise ArgumentError('world_size needs a rank; or pass rank="auto" alone')
    return (
        _checks.count("rank", rank or 0),
        _checks.optional_count("world_size", world_size) or 1,
        _checks.count("local_rank", local_rank or 0),
        _checks.optional_count("local_size", local_size),
    )


def pack_sampler(
    subset: Any = None,
    weights: Any = None,
    balance: str | None = None,
    draws: int | None = None,
    split: Literal["train", "validation"] | None = None,
    validation_fraction: float | None = None,
    split_seed: int = 0,
    block_size: int | None = None,
) -> tuple[Any, ...] | None:
    if split is None and (validation_fraction is not None or split_seed):
        raise ArgumentError('validation_fraction and split_seed need split="train" or "validation"')
    if all(option is None for option in (subset, weights, balance, draws, split, block_size)):
        return None
    if validation_fraction == 0:
        raise ArgumentError("validation_fraction must be above 0; leave the split out for none")
    if subset is not None and not (subset := _checks.indices("subset", subset).tobytes()):
        raise ArgumentError("subset is empty; leave it out to take every sample")
    if weights is not None and not (weights := np.asarray(weights, np.float64).tobytes()):
        raise ArgumentError("weights is empty; give one for each sample")
    return (
        _checks.choice("split", split, None, "train", "validation"),
        validation_fraction or 0.0,
        _checks.count("split_seed", split_seed, bits=64),
        subset,
        weights,
        balance,
        _checks.optional_count("draws", draws, 63),
        _checks.optional_count("block_size", block_size, 63),
    )


def seed_of(generator: Any) -> int:
    if is_instance(generator, "torch", "Generator"):
        return int(generator.initial_seed())
    if isinstance(generator, np.random.Generator):
        return int(generator.integers(1 << 63))
    raise ArgumentError(f"generator must be torch's or NumPy's, not {generator!r}; or pass seed")
