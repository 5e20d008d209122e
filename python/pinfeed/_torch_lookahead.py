"""Loads ahead for a loader that asks for one batch at a time.

Accelerate replaces any loader with torch's own, which hands each list from the batch sampler to
the dataset. Our lists are tickets, which know their place in the epoch. A process gets evenly
spaced ones, so its coming batches can be foreseen. A wrong guess costs time, and nothing else.
"""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from torch.utils import data

from . import _state
from ._batch import Batch
from ._loader import DataLoader

# A sampler may be endless, so it is read this far ahead.
RUN_SAMPLES = 1 << 18


@dataclass(frozen=True, eq=False)
class Run:
    """A stretch of an epoch's order."""

    epoch: int
    number: int
    samples: NDArray[np.int64]
    batch_size: int


class Ticket(list[int]):
    """The samples of `run` from `start`, unless somebody has changed the list."""

    def __init__(self, run: Run, start: int, rows: int) -> None:
        super().__init__(run.samples[start : start + rows].tolist())
        self.run, self.start, self.rows = run, start, rows

    def __getitem__(self, key: Any) -> Any:
        """Accelerate's split_batches gives each process a slice."""
        if isinstance(key, slice) and key.step is None and self.is_intact():
            part = range(len(self))[key]
            return Ticket(self.run, self.start + part.start, len(part))
        return super().__getitem__(key)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def is_intact(self) -> bool:
        return bool(self == self.run.samples[self.start : self.start + self.rows].tolist())


class Epochs(Protocol):
    def set_epoch(self, epoch: int) -> None: ...
    def begin_order(self) -> int: ...
    def end_order(self, epoch: int) -> None: ...


class TicketSampler(data.BatchSampler):  # type: ignore[misc]
    """Lightning makes another from the first three arguments."""

    def __init__(
        self, sampler: Iterable[int], batch_size: Any, drop_last: bool, epochs: Epochs | None = None
    ) -> None:
        super().__init__(sampler, batch_size, drop_last)
        self._epochs = epochs

    def set_epoch(self, epoch: int) -> None:
        if self._epochs is not None:
            self._epochs.set_epoch(epoch)

    def __iter__(self) -> Iterator[Ticket]:
        epoch = 0 if self._epochs is None else self._epochs.begin_order()
        rows, order = self.batch_size, iter(self.sampler)
        for number in itertools.count():
            samples = np.fromiter(itertools.islice(order, -(-RUN_SAMPLES // rows) * rows), np.int64)
            if self.drop_last:
                samples = samples[: len(samples) // rows * rows]
            if not samples.size:
                break
            run = Run(epoch, number, samples, rows)
            yield from (Ticket(run, start, rows) for start in range(0, len(samples), rows))
        if self._epochs is not None:
            self._epochs.end_order(epoch)


class Lookahead:
    """Reads batches by their sample numbers, on a loader that it keeps."""

    def __init__(self, create: Callable[..., DataLoader], processes: int) -> None:
        """`processes` is a guess at how many take turns at the batches."""
        self._planned: list[Sequence[int]] = []
        self.loader = create(batch_sampler=self._planned, persistent_workers=True)
        self.processes = processes
        self._batches: Any = None
        self._run: Run | None = None
        self._start = self._rows = self._stride = 0

    def take(self, ticket: Ticket) -> Batch:
        run, start, rows = ticket.run, ticket.start, ticket.rows
        gap = start - self._start if run is self._run and rows == self._rows else 0
        if gap <= 0 or gap != self._stride:
            if gap > 0:
                self.processes = max(gap // run.batch_size, 1)
            elif rows < run.batch_size:
                self.processes = 1
            self._run, self._rows, self._stride = run, rows, self.processes * run.batch_size
            # The plan begins at the epoch's first batch, so that skipping changes no augmentation.
            first = start % self._stride
            starts = range(first, len(run.samples), self._stride)
            plan = [run.samples[each : each + rows].tolist() for each in starts]
            self._begin(plan, start // self._stride, (run.epoch, run.number, first))
        self._start = start
        try:
            return next(self._batches)  # type: ignore[no-any-return]
        except BaseException:
            self._run = None  # the batch may or may not have been passed over
            raise

    def gather(self, samples: Sequence[int], key: tuple[int, ...]) -> Batch:
        """A batch that nobody foresaw. `key` picks its augmentation."""
        self._run = None
        self._begin([samples], 0, key)
        return next(self._batches)  # type: ignore[no-any-return]

    def _begin(self, plan: list[Sequence[int]], skip: int, key: tuple[int, ...]) -> None:
        if self._batches is not None:
            self._batches.close()
        self._planned[:] = plan
        skipped = np.array(plan[:skip], np.int64)
        place = {
            "epoch": hash(key) % (1 << 62),
            "position": skipped.size,
            "order_checksum": zlib.crc32(skipped.tobytes()),
        }
        self.loader.load_state_dict(_state.seal(self.loader.state_dict() | place))
        self._batches = iter(self.loader)

    def close(self) -> None:
        if self._batches is not None:
            self._batches.close()
        self._batches = self._run = None
        self.loader.close()
