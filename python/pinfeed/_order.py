"""What a DataLoader must itself know about the order of its samples."""

from typing import Any, Literal, NamedTuple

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


class Ranks(NamedTuple):
    rank: int = 0
    world_size: int = 1
    local_rank: int = 0
    local_size: int | None = None


def find_ranks(
    rank: int | Literal["auto"] | None,
    world_size: int | None,
    local_rank: int | None,
    local_size: int | None,
) -> Ranks | None:
    if rank == "auto":
        if (world_size, local_rank, local_size) != (None, None, None):
            raise ArgumentError('rank="auto" takes the other rank options from the launcher')
        return Ranks(*_native.launcher_ranks())
    if (rank, world_size, local_rank, local_size) == (None, None, None, None):
        return None
    if rank is None and world_size not in (None, 1):
        raise ArgumentError('world_size needs a rank; or pass rank="auto" alone')
    return Ranks(
        _checks.count("rank", rank or 0),
        _checks.optional_count("world_size", world_size) or 1,
        _checks.count("local_rank", local_rank or 0),
        local_size,
    )


def seed_of(generator: Any) -> int:
    if is_instance(generator, "torch", "Generator"):
        return int(generator.initial_seed())
    if isinstance(generator, np.random.Generator):
        return int(generator.integers(1 << 63))
    raise ArgumentError(f"generator must be torch's or NumPy's, not {generator!r}; or pass seed")
