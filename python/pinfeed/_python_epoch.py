"""One pass over a Python dataset."""

import copy
import itertools
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Protocol

from . import _native
from ._collate import default_collate, default_convert
from ._device import Device, Output
from ._epoch import Epoch
from ._memory import Upload, convert, pinning_pays, warn_of_arrays_left
from ._preprocessor import Transformer
from ._sampling import Sampling
from ._state import Place
from ._workers import Flag, Pipeline, Workers

_END = object()
_ADVICE = {
    "read": "The dataset's own code is the bottleneck; raise num_workers, or use pinfeed.open.",
    "transform": "Collation is the bottleneck; raise num_workers, or use pinfeed.open.",
    "transfer": "The upload is the bottleneck; send uint8, and convert it with dtype or mean.",
}


@dataclass(slots=True)
class _Step:
    items: Sequence[Any]  # this rank's keys, or an iterable dataset's samples
    samples: int  # the rest is padding
    position: int  # over all ranks, after this step
    checksum: int = 0


def _builtin_steps(order: _native.Order, place: Place) -> Iterator[_Step]:
    position = place.position
    while step := order.step(place.epoch, position):
        keys, samples, position = step
        yield _Step(list(keys), samples, position)


def _checksum(keys: Iterable[Any], before: int) -> int:
    return zlib.crc32("".join(f"{key}," for key in keys).encode(errors="replace"), before)


class _DealtSteps:
    """Steps of items that only Python can hold: a sampler's keys, or an iterable's samples.

    The library deals their positions. This is no generator, so that an error does not end it.
    """

    def __init__(
        self, sampling: Sampling, size: int, items: Iterable[Any], place: Place, stop: Flag
    ) -> None:
        self._sampling, self._size, self._start, self._stop = sampling, size, place, stop
        self._source = items
        self._items: Iterator[Any] | None = None
        self._first: list[Any] = []  # padding repeats these
        self._position = self._checksum = 0

    @cached_property
    def _whole(self) -> Any:
        """Every step but the last is dealt alike."""
        return self._sampling.order(self._size).step(0, 0)

    def __iter__(self) -> Iterator[_Step]:
        return self

    def _take(self, count: int) -> list[Any]:
        if self._items is None:
            self._items = iter(())  # if iter() fails, there is nothing to go on with
            self._items = iter(self._source)
        taken: list[Any] = []
        try:
            if not self._sampling.iterable:
                taken += itertools.islice(self._items, count)
                self._checksum = _checksum(taken, self._checksum)
            else:  # samples may be slow, so closing does not wait for all of them
                for item in itertools.islice(self._items, count):
                    taken.append(item)
                    if self._stop.is_set:
                        raise StopIteration
        finally:
            self._position += len(taken)
            self._first += taken[: self._size - len(self._first)]
        if len(taken) < count:
            self._items = iter(())
        return taken

    def __next__(self) -> _Step:
        if self._position < (start := self._start.position):
            most = self._size if self._sampling.iterable else 4096  # samples may be large
            while self._position < start and self._take(min(start - self._position, most)):
                pass
            self._start.verify_order(self._checksum if self._position == start else -1)
        taken = self._take(self._size)
        if len(taken) == self._size:
            step, start = self._whole, 0
        else:
            start = self._position - len(taken)
            step = self._sampling.order(self._position).step(0, start) if taken else None
        if not step:
            raise StopIteration
        items = [taken[i - start] if i >= start else self._first[i] for i in step[0]]
        return _Step(items, step[1], self._position, self._checksum)


def _batch_sampler_steps(batches: Iterable[Iterable[Any]], place: Place) -> Iterator[_Step]:
    start, position, checksum = place.position, 0, 0
    for batch in batches:
        keys = list(batch)
        resumed = position >= start
        position, checksum = position + len(keys), _checksum(keys, checksum)
        if resumed:
            yield _Step(keys, len(keys), position, checksum)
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
        starved = self.wait > _native.NEGLIGIBLE_WAIT * steady
        stage = max(self.busy, key=self.busy.__getitem__) if starved else None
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
        self._checked = device.is_host

    def fetch(self, keys: Sequence[Any], stop: Flag) -> Any:
        start = time.perf_counter()
        if self.batched and (fetch_all := getattr(self.dataset, "__getitems__", None)):
            samples = fetch_all(keys)
        else:
            samples = [self.dataset[key] for key in keys if not stop.is_set]
        return None if stop.is_set else self.finish(samples, start)

    def draw(self, steps: Iterator[_Step]) -> Any:
        start = time.perf_counter()
        step = next(steps, None)
        return _END if step is None else (step, self.finish(step.items, start))

    def finish(self, samples: Any, start: float) -> Any:
        fetched = time.perf_counter()
        batch = self.collate(samples if self.batched else samples[0])
        for transformer in self.transformers:
            batch = transformer.apply(batch)
        collated = time.perf_counter()
        upload = self.upload()
        batch = upload(batch)
        upload.wait()
        if not self._checked:
            self._checked = True
            warn_of_arrays_left(batch, self.device)
        busy = self.timings.busy
        busy["read"] += fetched - start
        busy["transform"] += collated - fetched
        busy["transfer"] += time.perf_counter() - collated
        return batch


def _fetches(
    steps: Iterator[_Step], assembly: Assembly, stop: Flag
) -> Iterator[tuple[_Step | None, Callable[[], Any]]]:
    for step in steps:
        yield step, partial(assembly.fetch, step.items, stop)


class WorkerLender(Protocol):
    """What an epoch needs of its loader."""

    timeout: float
    prefetch_factor: int | None
    _sampling: Sampling
    _prefetch: int | None
    _output: Output
    _padding: Sequence[bool]

    @property
    def _step(self) -> int: ...
    def _plan(self) -> Any: ...
    def _take_assembly(self) -> Assembly: ...
    def _take_workers(self, seed: int) -> Workers | None: ...
    def _return_workers(self, workers: Workers) -> None: ...
    def __len__(self) -> int: ...


class PythonEpoch(Epoch):
    _pipeline: Pipeline | None = None
    _workers: Workers | None = None

    def __init__(self, loader: WorkerLender, place: Place, lazy: bool) -> None:
        self._loader, self._stop = loader, Flag()
        super().__init__(loader, place, lazy)

    def _begin(self) -> None:
        self._refuse_inherited()
        loader, self._stop = self._loader, Flag()
        self._assembly = assembly = loader._take_assembly()
        work: Iterator[tuple[_Step | None, Callable[[], Any]]]
        if loader._sampling.iterable:
            work = itertools.repeat((None, partial(assembly.draw, self._steps())))
        else:
            work = _fetches(self._steps(), assembly, self._stop)
        self._workers = loader._take_workers(self.place.worker_seed)
        assembly.timings.workers = len(self._workers.queues) if self._workers else 0
        depth = loader._prefetch or assembly.timings.workers * (loader.prefetch_factor or 2)
        self._pipeline = Pipeline(work, self._workers, depth, self.place.worker_seed)

    def _steps(self) -> Iterator[_Step]:
        # The place moves on while the steps are drawn, so they start from a copy.
        sampling, start = self._loader._sampling, copy.copy(self.place)
        if sampling.batch_sampler is not None:
            return _batch_sampler_steps(sampling.batch_sampler, start)
        if sampling.own_order:
            items = sampling.dataset if sampling.sampler is None else sampling.sampler
            return _DealtSteps(sampling, self._loader._step, items, start, self._stop)
        return _builtin_steps(self._loader._plan(), start) if len(sampling.dataset) else iter(())

    def _take(self) -> Any:
        self._refuse_inherited()
        if not (pipeline := self._pipeline):
            raise StopIteration
        asked = time.perf_counter()
        taken = pipeline.take(self._loader.timeout)
        if taken is None or taken[1] is _END or self._stop.is_set:
            if not self._stop.is_set:
                self._pipeline = None
                self.place.finish_epoch()
                pipeline.cancel()
            self.close()
            raise StopIteration
        step, batch = taken if taken[0] else taken[1]
        checksum = step.checksum
        self._loader._padding = [False] * step.samples + [True] * (len(step.items) - step.samples)
        self._assembly.timings.count_batch(asked, step.samples)
        batch = convert(batch, self._loader._output)
        self.place.position, self.place.order_checksum = step.position, lambda _: checksum
        return batch

    def _can_carry_on(self) -> bool:
        """An iterable's samples may come only once, so it never begins again."""
        return not self._pipeline or self._pipeline.is_intact or self._loader._sampling.iterable

    def close(self) -> None:
        if self._inherited:
            return
        super().close()
        self._stop.is_set = True
        pipeline, workers, self._pipeline, self._workers = self._pipeline, self._workers, None, None
        if pipeline:
            pipeline.cancel()
        if workers:
            self._loader._return_workers(workers)
