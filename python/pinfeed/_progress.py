"""Opens inputs so that Ctrl-C is seen at once, and shows how a long open goes."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable

from . import _native
from ._errors import printable
from ._workers import Job

_QUIET_SECONDS = 1.0  # an open that is shorter shows nothing
_LOG_SECONDS = 5.0


class _Progress:
    """The library tells it on one thread, and another shows it."""

    def __init__(self) -> None:
        self.wanted = True
        self._latest = "opening", b"", 0, 0
        self._next = time.monotonic() + _QUIET_SECONDS
        self._visible = False

    def __call__(self, task: str, path: bytes, done: int, total: int) -> bool:
        self._latest = task, path, done, total
        return self.wanted

    def show(self) -> None:
        if (now := time.monotonic()) < self._next:
            return
        task, path, done, total = self._latest
        amount = f" {done / total:.0%}" if total else f" {done:,}" if done else ""
        line = " ".join(f"{task}{amount} {printable(path)}".split())
        if _is_terminal():
            self._draw(f"pinfeed: {line}"[: shutil.get_terminal_size().columns - 1])
            self._next = now + 0.1
        else:
            import logging

            logging.getLogger("pinfeed").info("%s", line)
            self._next = now + _LOG_SECONDS

    def end(self) -> None:
        self.wanted = False
        if self._visible:
            self._draw("")

    def _draw(self, line: str) -> None:
        self._visible = True
        print(f"\r{line}\033[K", end="", file=sys.stderr, flush=True)


def _is_terminal() -> bool:
    try:
        return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    except (AttributeError, ValueError):  # it was replaced, or closed
        return False


def open_source(
    inputs: tuple[bytes, ...],
    settings: _native.Settings,
    opener: Callable[..., _native.Source] | None = None,
) -> _native.Source:
    """On a thread of its own, since one read or one inflation can take seconds.

    After Ctrl-C that thread ends alone, at the library's next step.
    """
    job = Job(lambda: (opener or _native.open_source)(inputs, settings), 0)
    thread = threading.Thread(target=job.run, name="pinfeed-open", daemon=True)
    settings.watch(progress := _Progress())
    try:
        try:
            thread.start()
        except RuntimeError:  # at exit, or out of threads
            job.run()
        else:
            while not job.ends_soon():
                progress.show()
            thread.join()
    finally:
        progress.end()
    return job.result()  # type: ignore[no-any-return]
