"""What the library's order needs from the program: this process's place in its job, and a seed."""

import contextlib
import os
import sys
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _checks, _native
from ._arrays import is_instance
from ._errors import ArgumentError


class Ranks(NamedTuple):
    rank: int = 0
    world_size: int = 1
    local_rank: int = 0
    local_size: int | None = None


GivenRanks: TypeAlias = Ranks | Literal["auto"] | None


def _framework_ranks() -> tuple[int, int] | None:
    torch = sys.modules.get("torch.distributed")
    if torch and torch.is_available() and torch.is_initialized():
        return torch.get_rank(), torch.get_world_size()
    # Asking JAX for its process number would start its backends, so only a job's are asked.
    jax = sys.modules.get("jax")
    if jax and getattr(jax.distributed, "is_initialized", bool)():
        return jax.process_index(), jax.process_count()
    return None


def job_ranks() -> Ranks:
    """This process's place: from torch.distributed or JAX if they have one, else the launcher's."""
    if not (known := _framework_ranks()):
        return Ranks(*_native.launcher_ranks())
    with contextlib.suppress(ArgumentError):
        if (launched := _native.launcher_ranks())[:2] == known:
            return Ranks(*launched)
    local_rank = os.environ.get("LOCAL_RANK", "")
    return Ranks(*known, int(local_rank) if local_rank.isdecimal() else 0)


def given_ranks(
    rank: int | Literal["auto"] | None,
    world_size: int | None,
    local_rank: int | None,
    local_size: int | None,
) -> GivenRanks:
    if (world_size, local_rank, local_size) == (None, None, None) and rank in (None, "auto"):
        return "auto" if rank else None
    if rank == "auto":
        raise ArgumentError('rank="auto" takes the other rank options from the launcher')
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
