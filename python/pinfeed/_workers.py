"""Threads that run Python code ahead of the consumer, and hand the results back in order."""

import contextlib
import queue
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ._errors import TimedOutError
from ._lifetime import Running

# A signal may reach another thread, and then only ends the main thread's wait at the next slice.
_WAIT_SLICE = 0.025
# Python code cannot be stopped, so a thread that is stuck in it for longer is left to end alone.
_JOIN_SECONDS = 5.0


@dataclass(frozen=True, kw_only=True)
class WorkerInfo:
    """As torch's, except that every worker shares the one `dataset` object."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


class _Local(threading.local):
    info: WorkerInfo | None = None


_local = _Local()


def get_worker_info() -> WorkerInfo | None:
    """The worker that is running this code, or None outside the workers."""
    return _local.info


def call(work: Callable[[], Any]) -> Any:
    """Runs the program's code inside a __next__, where its StopIteration would end the epoch."""
    try:
        return work()
    except StopIteration as error:
        raise RuntimeError("the dataset or collate_fn raised StopIteration") from error


class Flag:
    """In place of threading.Event, whose lock Ctrl-C can leave held."""

    is_set = False


class Job:
    def __init__(self, work: Callable[[], Any], seed: int) -> None:
        self.work: Callable[[], Any] | None = work
        self.seed = seed
        self._running, self._is_done = threading.Lock(), False  # and no Event: see Flag
        self._running.acquire()
        self._value: Any = None
        self._errors: list[BaseException] = []

    def run(self) -> None:
        try:
            if work := self.work:
                self._value = call(work)
        except BaseException as error:
            self._errors.append(error)
        self.work = work = None
        self._is_done = True
        self._running.release()

    def ends_soon(self) -> bool:
        """Waits for one slice at most."""
        return self._is_done or self._running.acquire(timeout=_WAIT_SLICE) or self._is_done

    def wait(self) -> None:
        while not self.ends_soon():
            pass

    def result(self) -> Any:
        if self._errors:
            # Popped, so that no cycle through the traceback keeps the iterator alive.
            raise self._errors.pop()
        value, self._value = self._value, None
        return value


def _serve(jobs: "queue.SimpleQueue[Job | None]", number: int, count: int, dataset: Any) -> None:
    while job := jobs.get():
        if dataset is not None:
            _local.info = WorkerInfo(
                id=number, num_workers=count, seed=job.seed + number, dataset=dataset
            )
        job.run()
        del job


@contextlib.contextmanager
def _as_in_a_worker_process(seed: int) -> Iterator[None]:
    """torch.initial_seed() is `seed`, and seeding the global generators does not outlast this."""
    with contextlib.ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state(legacy=False))
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            restore.callback(generator.set_state, generator.get_state())
            generator.manual_seed(seed)
        yield


class Workers(Running):
    def __init__(self, count: int, dataset: Any = None) -> None:
        super().__init__()
        self.queues: list[queue.SimpleQueue[Job | None]] = []
        self._threads: list[threading.Thread] = []
        self.closed = False
        self.patient = True
        for number in range(count):
            self.queues.append(queue.SimpleQueue())
            arguments = self.queues[-1], number, count, dataset
            thread = threading.Thread(None, _serve, f"pinfeed-{number}", arguments, daemon=True)
            thread.start()
            self._threads.append(thread)

    def initialise(self, function: Callable[[int], object], seed: int) -> None:
        """Runs it on each worker in turn, while nothing else draws from the global generators."""
        self.patient = False
        for number, jobs in enumerate(self.queues):
            with _as_in_a_worker_process(seed + number):
                jobs.put(job := Job(partial(function, number), seed))
                job.wait()
            job.result()
        self.patient = True

    def close(self) -> None:
        if self.closed or self._inherited:
            return
        self.closed = True
        for jobs in self.queues:
            jobs.put(None)
        deadline = time.monotonic() + (_JOIN_SECONDS if self.patient else _WAIT_SLICE)
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(max(deadline - time.monotonic(), 0))

    def __del__(self) -> None:
        self.close()


class Pipeline:
    """Keeps `depth` pieces of work ahead, dealt to the workers in turn.

    Without workers, each runs when it is asked for, and again if a signal interrupts it.
    """

    is_intact = False  # an interrupted take() can be repeated, and loses nothing
    _interrupted: tuple[Any, Callable[[], Any]] | None = None

    def __init__(
        self,
        work: Iterator[tuple[Any, Callable[[], Any]]],
        workers: Workers | None,
        depth: int,
        seed: int = 0,
    ) -> None:
        self._work, self._workers, self._depth, self._seed = work, workers, depth, seed
        self._pending: deque[tuple[Any, Job]] = deque()
        self._dealt = 0
        self._fill(depth)

    def _fill(self, depth: int) -> None:
        while self._workers and len(self._pending) < depth and (item := next(self._work, None)):
            job = Job(item[1], self._seed)
            self._pending.append((item[0], job))
            self._workers.queues[self._dealt % len(self._workers.queues)].put(job)
            self._dealt += 1

    def take(self, timeout: float) -> tuple[Any, Any] | None:
        """The next piece's tag and result, or None at the end."""
        self.is_intact = False
        if not self._workers:
            item, self._interrupted = self._interrupted or next(self._work, None), None
            try:
                return item and (item[0], call(item[1]))
            except BaseException as error:
                if not isinstance(error, Exception):
                    self._interrupted, self.is_intact = item, True
                raise
        self._fill(self._depth + 1)
        if not self._pending:
            return None
        tag, job = self._pending[0]
        deadline = time.monotonic() + timeout
        # If Ctrl-C or the timeout ends this wait, closing must not wait for the same work again.
        self._workers.patient, self.is_intact = False, True
        while not job.ends_soon():
            if self._workers.closed:
                return None
            if timeout and time.monotonic() >= deadline:
                raise TimedOutError(f"DataLoader timed out after {timeout:g} seconds")
        self._workers.patient, self.is_intact = True, False
        self._pending.popleft()
        return tag, job.result()

    def settle(self) -> None:
        """Waits for the work that is ahead, and leaves its results in place."""
        for _, job in list(self._pending):
            job.wait()

    def cancel(self) -> list[Job]:
        """Returns the jobs that were ahead. Those that had not begun will give None."""
        jobs = [job for _, job in self._pending]
        self._pending.clear()
        for job in reversed(jobs):
            job.work = None
        self._work = iter(())
        return jobs
