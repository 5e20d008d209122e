"""Tells a trainer's calls from the program's. Only the stack can, since they look alike."""

import sys
from collections.abc import Iterator
from types import FrameType


def _frames(depth: int) -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(2)
    while frame and (depth := depth - 1) >= 0:
        yield frame
        frame = frame.f_back


def _runs(function: str, *modules: str, depth: int = 6) -> bool:
    return any(
        frame.f_code.co_name == function and frame.f_globals.get("__name__", "").endswith(modules)
        for frame in _frames(depth)
    )


def counts_its_own_loops() -> bool:
    """Accelerate's and Fabric's wrappers set the epoch to the number of their own loops so far."""
    return _runs("__iter__", "accelerate.data_loader", "fabric.wrappers")


def replaces_the_loader() -> bool:
    """Accelerate's prepare() makes a loader of torch's own from the attributes of ours."""
    return _runs("prepare_data_loader", "accelerate.data_loader")


def resumes_unasked() -> bool:
    """Lightning loads the first rank's state on every rank, and restores no sampler."""
    return _runs("_load_state_dicts", "utilities.combined_loader")


def deals_batches() -> bool:
    """Accelerate reads the sampler, to give each process a part of it."""
    selves = (each.f_locals.get("self") for each in _frames(8) if "iter" in each.f_code.co_name)
    return any(type(each).__name__ == "BatchSamplerShard" for each in selves)
