"""Stops whatever is still running at exit, and makes a forked child leave it alone."""

import atexit
import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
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


class SharedIterator(Running):
    """Threads that share it take turns, so that each item goes to exactly one of them."""

    _ended_by_exit = False

    def __init__(self) -> None:
        self._turn = threading.RLock()
        super().__init__()

    def _next(self) -> Any:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        with self._turn:
            try:
                return None if self._ended_by_exit else self._next()
            finally:
                # StopIteration would run the code after the loop, as if the epoch were whole.
                if self._ended_by_exit:
                    raise _exit_error() from None


def _exit_error() -> BaseException:
    if threading.current_thread() is threading.main_thread():
        return UsageError("the process is exiting, and has stopped this iterator")
    return SystemExit()  # which ends a thread in silence


class _ForkGate:
    """fork() waits for the threads inside it. They run other libraries' code, whose locks a child
    would find held for ever.

    Each thread has a plain lock, since a signal's handler could raise in the middle of a Python
    __exit__, and leave the gate shut.
    """

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(
            before=self._empty,
            after_in_parent=lambda: self._held.pop_all().close(),
            after_in_child=self._reset,
        )

    def _reset(self) -> None:
        self._entrance, self._held = threading.RLock(), contextlib.ExitStack()
        self._locks: dict[int, threading.RLock] = {}

    def _empty(self) -> None:
        self._held.enter_context(self._entrance)
        for lock in list(self._locks.values()):
            self._held.enter_context(lock)

    def __call__(self) -> "threading.RLock":
        with self._entrance:
            return self._locks.setdefault(threading.get_ident(), threading.RLock())


no_fork = _ForkGate()


def _shared_iterators() -> list[SharedIterator]:
    return [each for each in list(_running.values()) if isinstance(each, SharedIterator)]


def _count_fork() -> None:
    global _forks
    _forks += 1
    for iterator in _shared_iterators():  # the thread whose turn it was is gone
        iterator._turn = threading.RLock()
    _running.clear()


@atexit.register
def _close_all() -> None:
    for iterator in _shared_iterators():
        iterator._ended_by_exit = True
    # Newest first: an iterator is younger than the loaders that it draws from.
    for running in reversed(list(_running.values())):
        with contextlib.suppress(Exception):
            running.close()


os.register_at_fork(after_in_child=_count_fork)
