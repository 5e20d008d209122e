"""One pass over a native source."""

import itertools
import operator
import zlib
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ._batch import Batch, register_as_pytree
from ._device import Output
from ._engine import Engine
from ._epoch import Epoch
from ._errors import ArgumentError, DataError, Error, FileError, UsageError
from ._sampling import Sampling
from ._state import Place

# A sampler may be endless, so the library gets its order in runs of at least this many samples.
RUN_SAMPLES = 1 << 18


@dataclass(frozen=True)
class _Run:
    indices: NDArray[np.int64]
    batch_sizes: NDArray[np.uint32] | None
    number: int
    start: int
    checksum_before: int

    def checksum(self, position: int) -> int:
        return zlib.crc32(self.indices[: position - self.start].data, self.checksum_before)


def _integers(values: Iterable[Any]) -> NDArray[np.int64]:
    return np.fromiter(map(operator.index, values), np.int64)


def _length(sampler: object) -> int:
    try:
        return len(sampler) if isinstance(sampler, Sized) else 0
    except (TypeError, NotImplementedError):
        return 0


def _sampler_runs(sampler: Iterable[Any], step: int, position: int) -> Iterator[tuple[Any, Any]]:
    """Every run but the last ends on a whole step, counted from `position`."""
    length = _length(sampler)
    length = -(-(length if RUN_SAMPLES < length <= 1 << 26 else RUN_SAMPLES) // step) * step
    samples, extra = iter(sampler), position % step
    while (indices := _integers(itertools.islice(samples, length + extra))).size:
        yield indices, None
        extra = 0


def _batch_sampler_runs(batch_sampler: Iterable[Iterable[Any]]) -> Iterator[tuple[Any, Any]]:
    indices: list[Any] = []
    sizes: list[int] = []
    for batch in batch_sampler:
        before = len(indices)
        indices.extend(batch)
        sizes.append(len(indices) - before)
        if not sizes[-1]:
            raise ArgumentError("batch_sampler gave an empty batch")
        if len(indices) >= RUN_SAMPLES:
            yield _integers(indices), np.array(sizes, np.uint32)
            indices, sizes = [], []
    if sizes:
        yield _integers(indices), np.array(sizes, np.uint32)


def _numbered(runs: Iterator[tuple[Any, Any]]) -> Iterator[_Run]:
    start = checksum = 0
    for number, (indices, sizes) in enumerate(runs):
        run = _Run(indices, sizes, number, start, checksum)
        start += len(indices)
        checksum = run.checksum(start)
        yield run


class EngineLender(Protocol):
    """What an epoch needs of its loader."""

    timeout: float
    _sampling: Sampling

    @property
    def _step(self) -> int: ...
    @property
    def _batch_output(self) -> Output: ...
    def _batch_finisher(self) -> Callable[[Batch], Any] | None: ...
    def _take_engine(self, rows: int | None = None) -> Engine: ...
    def _return_engine(self, engine: Engine, finished: bool) -> None: ...
    def __len__(self) -> int: ...


class NativeEpoch(Epoch):
    """Has an engine to itself, so iterators of one loader do not disturb each other."""

    _engine: Engine | None = None
    _unfinished_at: int | None = None  # the engine's position, until its batch is handed over
    _is_between_runs = False

    def __init__(self, loader: EngineLender, place: Place, lazy: bool) -> None:
        self._loader = loader
        self._timeout, self._output = loader.timeout, loader._batch_output
        self._finish: Callable[[Batch], Any] | None = loader._batch_finisher()
        super().__init__(loader, place, lazy)

    def _begin(self) -> None:
        register_as_pytree()
        loader, sampling, place = self._loader, self._loader._sampling, self.place
        self._runs: Iterator[_Run] = iter(())
        self._run: _Run | None = None
        self._start, self._epoch = 0, place.epoch
        self._unfinished_at, self._is_between_runs = None, False
        if sampling.batch_sampler is not None:
            self._resume_runs(_batch_sampler_runs(sampling.batch_sampler))
        elif sampling.sampler is not None:
            self._resume_runs(_sampler_runs(sampling.sampler, loader._step, place.position))
        else:
            self._engine = loader._take_engine()
            self._engine.native.seek(place.epoch, place.position)
            self._engine.native.start()

    def _resume_runs(self, runs: Iterator[tuple[Any, Any]]) -> None:
        self._runs, position = _numbered(runs), self.place.position
        for run in self._runs:
            if position <= run.start + len(run.indices):
                self.place.verify_order(run.checksum(position))
                self._begin_run(run, position - run.start)
                return
        self.place.verify_order(-1)
        self.place.finish_epoch()

    def _begin_run(self, run: _Run, position: int) -> None:
        rows = None if run.batch_sizes is None else int(run.batch_sizes.max())
        if self._engine and rows and rows > self._engine.batch_size:
            self._engine.close()
            self._engine = None
        self._engine = self._engine or self._loader._take_engine(rows)
        # Each run is an epoch of its own to the library, or augmentation would repeat.
        stream = run.number + (self._loader._sampling.share << 16)
        self._epoch = (self.place.epoch + (stream << 32)) % (1 << 64)
        self._engine.native.set_order(run.indices, run.batch_sizes)
        self._engine.native.seek(self._epoch, position)
        self._engine.native.start()
        self._run, self._start = run, run.start
        self.place.order_checksum = run.checksum

    def _take(self) -> Any:
        while engine := self._engine:
            native = engine.native
            if self._unfinished_at is not None:  # perhaps in a read, or just as a batch came
                native.seek(self._epoch, self._unfinished_at)
            self._unfinished_at = native.position
            try:
                taken = native.next(self._timeout)
            except Error as error:
                self._unfinished_at = None
                if isinstance(error, DataError | FileError):
                    self._pass_over_batch(engine)
                elif isinstance(error, UsageError) and engine.closed:  # by another thread
                    break
                raise
            if taken is None:
                self._end_run(engine)
                continue
            try:
                if native.notices:
                    engine.report_notices()
                batch = Batch._of(taken, engine.fields, engine.device, self._output)
                batch = self._finish(batch) if self._finish else batch
            except Exception:  # the next call goes on with the next batch
                self.place.position, self._unfinished_at = self._start + native.position, None
                raise
            self.place.position, self._unfinished_at = self._start + native.position, None
            return batch
        raise StopIteration

    def _end_run(self, engine: Engine) -> None:
        engine.report_notices()
        self._is_between_runs = True
        if run := next(self._runs, None):
            self._begin_run(run, 0)
            self._unfinished_at, self._is_between_runs = None, False
        else:
            self._engine, self._is_between_runs = None, False
            self.place.finish_epoch()
            self._loader._return_engine(engine, finished=True)

    def _can_carry_on(self) -> bool:
        return not self._is_between_runs

    def _pass_over_batch(self, engine: Engine) -> None:
        """The library would retry a bad batch; torch's iterators go on with the next."""
        position, step = engine.native.position, self._loader._step
        if self._run and self._run.batch_sizes is not None:
            ends = np.cumsum(self._run.batch_sizes, dtype=np.int64)
            step = int(ends[min(int(np.searchsorted(ends, position, "right")), len(ends) - 1)])
            step -= position
        end = engine.native.info()["epoch_samples"]
        engine.native.seek(self._epoch, min(position + step, end))

    def close(self) -> None:
        super().close()
        engine, self._engine = self._engine, None
        if engine and not self._inherited:
            self._loader._return_engine(engine, finished=False)
