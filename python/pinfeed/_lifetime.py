"""Stops whatever is still running at exit, and makes a forked child leave it alone."""

import atexit
import contextlib
import os
import weakref
from typing import Any

from ._errors import UsageError

_running: "weakref.WeakValueDictionary[int, Running]" = weakref.WeakValueDictionary()
_forks = 0


class Running:
    """Something that owns threads or transfers."""

    def __init__(self) -> None:
        self._forks = _forks
        _running[id(self)] = self

    @property
    def _inherited(self) -> bool:
        return self._forks != _forks

    def _refuse_inherited(self) -> None:
        if self._forks != _forks:
            raise UsageError(
                "this loader was started before fork(), and threads and devices do not survive a "
                'fork; create it in the child, or use multiprocessing\'s "spawn" start method'
            )

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a running loader cannot be copied; save its state_dict() instead")

    def close(self) -> None:
        raise NotImplementedError


def _count_fork() -> None:
    global _forks
    _forks += 1
    _running.clear()


@atexit.register
def _close_all() -> None:
    # Newest first: an iterator is younger than the loaders that it draws from.
    for running in reversed(list(_running.values())):
        with contextlib.suppress(Exception):
            running.close()


os.register_at_fork(after_in_child=_count_fork)
