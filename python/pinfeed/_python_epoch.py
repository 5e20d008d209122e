"""One pass over a Python dataset."""

import itertools
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np

from ._collate import default_collate, default_convert
from ._device import Device, Output
from ._engine import Engine
from ._lifetime import Running
from ._memory import Upload, convert, pinning_pays
from ._preprocessor import Transformer
from ._state import Place
from ._workers import Pipeline, Workers

_END = object()
_ADVICE = {
    "read": "The dataset's own code is the bottleneck; raise num_workers, or use pinfeed.open.",
    "transform": "Collation is the bottleneck; raise num_workers, or use pinfeed.open.",
    "transfer": "The upload is the bottleneck; send uint8, and convert it with dtype or mean.",
}


@dataclass(slots=True)
class _Step:
    items: Sequence[Any]  # this rank's keys, or an iterable dataset's samples
    padding: Sequence[bool]
    position: int  # over all ranks, after this step
    checksum: int = 0


def _builtin_steps(engine: Engine) -> Iterator[_Step]:
    """The library's own sampler deals the numbers, so the order is that of a native source."""
    while (batch := engine.native.next(0)) is not None:
        keys = np.frombuffer(batch.indices(), np.int64).tolist()
        step = _Step(keys, list(map(bool, batch.padding())), engine.native.position)
        del batch
        engine.report_notices()
        yield step


def _checksum(keys: Iterable[Any], before: int) -> int:
    return zlib.crc32("".join(f"{key}," for key in keys).encode(errors="replace"), before)


@dataclass(frozen=True)
class Dealer:
    """The library's rule for steps, ranks and padding, for items that only Python can hold."""

    batch_size: int
    rank: int
    world_size: int
    last_batch: str

    def steps(self, items: Iterable[Any], place: Place | None = None) -> Iterator[_Step]:
        """With a place, the items are keys: it skips to there, and keeps their checksum."""
        stream, size = iter(items), self.batch_size * self.world_size
        first: list[Any] = []  # padding repeats these
        position = checksum = 0
        padded = self.world_size > 1 or self.last_batch == "pad"
        while place and position < place.position:
            if not (
                skipped := list(itertools.islice(stream, min(place.position - position, 4096)))
            ):
                break
            first += skipped[: size - len(first)]
            position, checksum = position + len(skipped), _checksum(skipped, checksum)
        if place:
            place.verify_order(checksum)
        while taken := list(itertools.islice(stream, size)):
            real = len(taken)
            if real < size and self.last_batch == "drop":
                return
            first += taken[: size - len(first)] if padded else ()
            position, checksum = position + real, _checksum(taken, checksum) if place else 0
            rows = self.batch_size if self.last_batch == "pad" else -(-real // self.world_size)
            taken += itertools.islice(itertools.cycle(first), rows * self.world_size - real)
            mine = range(self.rank, len(taken), self.world_size)
            yield _Step([taken[i] for i in mine], [i >= real for i in mine], position, checksum)
            if real < size:
                return


def _batch_sampler_steps(batches: Iterable[Iterable[Any]], place: Place) -> Iterator[_Step]:
    start, position, checksum = place.position, 0, 0
    for batch in batches:
        keys = list(batch)
        resumed = position >= start
        position, checksum = position + len(keys), _checksum(keys, checksum)
        if resumed:
            yield _Step(keys, [False] * len(keys), position, checksum)
        elif position >= start:
            place.verify_order(checksum)
    if position < start:
        place.verify_order(-1)


@dataclass
class Timings:
    """Seconds, summed over the threads, under the names of the library's statistics."""

    device: str
    workers: int
    created: float = field(default_factory=time.perf_counter)
    first: float = 0.0
    latest: float = 0.0
    batches: int = 0
    samples: int = 0
    wait: float = 0.0
    busy: dict[str, float] = field(default_factory=lambda: dict.fromkeys(_ADVICE, 0.0))

    def count_batch(self, asked: float, samples: int) -> None:
        self.latest = time.perf_counter()
        self.wait += self.latest - asked if self.batches else 0.0
        self.first = self.first or self.latest
        self.batches += 1
        self.samples += samples

    def stats(self) -> dict[str, Any]:
        steady = self.latest - self.first
        stage = max(self.busy, key=self.busy.__getitem__) if self.wait > 0.1 * steady else None
        return {
            "device": self.device,
            "workers": self.workers,
            "bottleneck": stage or "consumer",
            "advice": _ADVICE[stage] if stage else "The loader keeps up with the consumer.",
            "batches": self.batches,
            "samples": self.samples,
            "skipped": 0,
            "first_batch_seconds": self.first - self.created if self.batches else 0.0,
            "steady_seconds": steady,
            "wait_seconds": self.wait,
            "decode_seconds": 0.0,
            **{f"{name}_seconds": seconds for name, seconds in self.busy.items()},
        }


class Assembly:
    """Turns samples into a batch on the device. It refers to no iterator, which can thus die."""

    def __init__(
        self,
        dataset: Any,
        batched: bool,
        collate_fn: Callable[[Any], Any] | None,
        pin: bool | None,
        device: Device,
    ) -> None:
        self.dataset, self.batched, self.device = dataset, batched, device
        self.collate = collate_fn or (default_collate if batched else default_convert)
        self.transformers: list[Transformer] = []
        self.upload = partial(
            Upload,
            device,
            staged=pinning_pays(device) if pin is None else pin,
            own_methods=bool(pin),
            owned=self.collate is default_collate,
        )
        self.timings = Timings(str(device), 0)

    def fetch(self, keys: Sequence[Any], stop: threading.Event) -> Any:
        start = time.perf_counter()
        if self.batched and (fetch_all := getattr(self.dataset, "__getitems__", None)):
            samples = fetch_all(keys)
        else:
            samples = [self.dataset[key] for key in keys if not stop.is_set()]
        return None if stop.is_set() else self.finish(samples, start)

    def draw(self, steps: Iterator[_Step]) -> Any:
        start = time.perf_counter()
        step = next(steps, None)
        return _END if step is None else (step.padding, self.finish(step.items, start))

    def finish(self, samples: Any, start: float) -> Any:
        fetched = time.perf_counter()
        batch = self.collate(samples if self.batched else samples[0])
        for transformer in self.transformers:
            batch = transformer.apply(batch)
        collated = time.perf_counter()
        upload = self.upload()
        batch = upload(batch)
        upload.wait()
        busy = self.timings.busy
        busy["read"] += fetched - start
        busy["transform"] += collated - fetched
        busy["transfer"] += time.perf_counter() - collated
        return batch


class _StreamSteps:
    """An iterable dataset's steps. An error ends a generator, but not the dataset's iterator."""

    def __init__(self, dealer: Dealer, dataset: Iterable[Any], stop: threading.Event) -> None:
        self._dealer, self._dataset, self._stop = dealer, dataset, stop
        self._samples: Iterator[Any] | None = None
        self._steps: Iterator[_Step] | None = None

    def __iter__(self) -> Iterator[_Step]:
        return self

    def __next__(self) -> _Step:
        if self._samples is None:
            self._samples = iter(())  # if iter() fails, there is nothing to go on with
            self._samples = iter(self._dataset)
        steps = self._steps or self._dealer.steps(_until(self._stop, self._samples))
        self._steps = None
        step = next(steps, None)
        self._steps = steps
        if step is None:
            raise StopIteration
        return step


def _until(stop: threading.Event, items: Iterator[Any]) -> Iterator[Any]:
    while not stop.is_set() and (item := next(items, _END)) is not _END:
        yield item


def _fetches(
    steps: Iterator[_Step], assembly: Assembly, stop: threading.Event
) -> Iterator[tuple[_Step | None, Callable[[], Any]]]:
    for step in steps:
        yield step, partial(assembly.fetch, step.items, stop)


class WorkerLender(Protocol):
    """What an epoch needs of its loader."""

    dataset: Any
    sampler: Iterable[Any] | None
    batch_sampler: Iterable[Iterable[Any]] | None
    timeout: float
    prefetch_factor: int | None
    _prefetch: int | None
    _iterable: bool
    _dealer: Dealer
    _output: Output
    _padding: Sequence[bool]

    def _order_engine(self) -> Engine: ...
    def _take_assembly(self) -> Assembly: ...
    def _take_workers(self) -> Workers | None: ...
    def _return_workers(self, workers: Workers) -> None: ...
    def __len__(self) -> int: ...


class PythonEpoch(Running):
    _pipeline: Pipeline | None = None
    _workers: Workers | None = None
    _order: Engine | None = None

    def __init__(self, loader: WorkerLender, place: Place, seed: int) -> None:
        super().__init__()
        self._loader, self._place = loader, place
        self._stop = threading.Event()
        self._assembly = assembly = loader._take_assembly()
        work: Iterator[tuple[_Step | None, Callable[[], Any]]]
        if loader._iterable:
            steps = _StreamSteps(loader._dealer, loader.dataset, self._stop)
            work = itertools.repeat((None, partial(assembly.draw, steps)))
        else:
            work = _fetches(self._steps(), assembly, self._stop)
        self._workers = loader._take_workers()
        assembly.timings.workers = len(self._workers.queues) if self._workers else 0
        depth = assembly.timings.workers * (loader.prefetch_factor or 2)
        self._pipeline = Pipeline(work, self._workers, loader._prefetch or depth, seed)

    def _steps(self) -> Iterator[_Step]:
        loader, place = self._loader, self._place
        # The place moves on while the steps are drawn, so they start from a copy.
        start = Place(place.epoch, place.position, place.order_checksum)
        if loader.batch_sampler is not None:
            return _batch_sampler_steps(loader.batch_sampler, start)
        if loader.sampler is not None:
            return loader._dealer.steps(loader.sampler, start)
        if not len(loader.dataset):
            return iter(())
        self._order = loader._order_engine()
        self._order.native.seek(place.epoch, place.position)
        return _builtin_steps(self._order)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        self._refuse_inherited()
        if not self._pipeline:
            raise StopIteration
        asked = time.perf_counter()
        taken = self._pipeline.take(self._loader.timeout)
        if taken is None or taken[1] is _END:
            if not self._stop.is_set():
                self._place.finish_epoch()
            self.close()
            raise StopIteration
        step, batch = taken
        if step is None:
            padding, batch = batch
        else:
            padding, checksum = step.padding, step.checksum
            self._place.position = step.position
            self._place.order_checksum = lambda _: checksum
        self._loader._padding = padding
        self._assembly.timings.count_batch(asked, len(padding) - sum(padding))
        return convert(batch, self._loader._output)

    def close(self) -> None:
        """Stops the threads now. Dropping the iterator does the same."""
        if self._inherited:
            return
        self._stop.set()
        pipeline, workers, self._pipeline, self._workers = self._pipeline, self._workers, None, None
        if pipeline:
            pipeline.cancel()
        if workers:
            self._loader._return_workers(workers)
        if self._order:
            self._order.close()

    def __del__(self) -> None:
        self.close()
