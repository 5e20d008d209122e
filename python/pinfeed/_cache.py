"""Showing and clearing the disk cache."""

import os
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._settings import Settings


class CacheInfo(NamedTuple):
    """What the disk cache holds, in bytes on the disk."""

    folder: Path  # this user's own, inside cache_dir; it may not exist yet
    data_bytes: int  # fetched from remote storage
    index_bytes: int  # worked out from data, such as the indexes of shards
    limit_bytes: int


def _survey(settings: Settings, clears: bool) -> CacheInfo:
    folder, data, indexes, limit = _native.survey_cache(settings.native(), clears)
    return CacheInfo(Path(os.fsdecode(folder)), data, indexes, limit)


def cache_info(
    cache_dir: str | os.PathLike[str] | None = None, *, cache_size: int | str | None = None
) -> CacheInfo:
    """Describes the disk cache that open() would use with these options."""
    return _survey(Settings({"cache_dir": cache_dir, "cache_size": cache_size}), clears=False)


def clear_cache(cache_dir: str | os.PathLike[str] | None = None) -> CacheInfo:
    """Deletes the disk cache's entries and no other file, and says what was there."""
    return _survey(Settings({"cache_dir": cache_dir}), clears=True)
