"""DataLoader: torch's interface, on the C library."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _checks, _native, _order, _source, _state
from ._arrays import is_instance
from ._batch import Batch
from ._device import Device, DeviceLike, Output, device_for_output, device_string, open_device
from ._engine import Engine, blank_source, create_loader, device_of_rank, room_for_repeats
from ._errors import ArgumentError, DataError, UnsupportedError, UsageError
from ._keywords import takes_all_options
from ._memory import convert
from ._native_epoch import NativeEpoch
from ._options import OPTIONS, in_scope
from ._preprocessor import Transformer
from ._python_epoch import Assembly, Dealer, PythonEpoch
from ._settings import Settings
from ._state import Place
from ._transform import Transform, gather_transforms
from ._workers import Workers, call

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._keywords import LoaderOptions

_SCOPES = [in_scope(scope) for scope in ("source", "transform", "loader")]
_FIXED = frozenset(("dataset", "batch_size", "sampler", "batch_sampler", "drop_last"))
Path = str | os.PathLike[str]


class DataLoader:
    """Batches on a device, from a native source or from any Python dataset.

    The arguments up to `pin_memory_device` are torch's. The others are the library's options,
    those of Transform and of pinfeed.open() included; docs/python.md describes them. Each iter()
    begins the next epoch, unless the state or the epoch was just set. The device is opened by the
    first iter().
    """

    _made = False

    @takes_all_options
    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        num_workers: int | None = None,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool | None = None,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        multiprocessing_context: object = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool | None = None,
        pin_memory_device: str = "",
        in_order: bool = True,
        device: DeviceLike = None,
        output: Output = None,
        seed: int | None = None,
        last_batch: Literal["keep", "drop", "pad"] | None = None,
        transforms: Mapping[str, Transform] | Iterable[Transform] | None = None,
        subset: Sequence[int] | NDArray[Any] | None = None,
        rank: int | Literal["auto"] | None = None,
        world_size: int | None = None,
        local_rank: int | None = None,
        local_size: int | None = None,
        index_field: bool = False,
        prefetch: int | None = None,
        trace: Path | None = None,
        **options: "Unpack[LoaderOptions]",
    ) -> None:
        for_source, for_transform, for_loader = _sort_by_scope(options)
        for_loader["memory_budget"] = budget = for_source.pop("memory_budget", None)
        self.dataset = _open(dataset, budget, for_source)
        self.sampler, self.batch_sampler = sampler, batch_sampler
        self.num_workers, self.prefetch_factor = num_workers, prefetch_factor
        self.collate_fn, self.worker_init_fn = collate_fn, worker_init_fn
        self.pin_memory, self.persistent_workers = pin_memory, persistent_workers
        self.timeout, self.generator = timeout, generator
        self.batch_size = None if batch_sampler is not None else batch_size
        self.drop_last = drop_last or last_batch == "drop"
        self._output, self._trace, self._index_field = output, trace, index_field
        self._device = device_for_output(device or pin_memory_device or None, output)
        self._transforms = gather_transforms(transforms, for_transform)
        self._transform_settings = [transform._settings() for transform in self._transforms]
        self._seed_given = seed is not None

        batched = batch_size is not None
        sampled = sampler is not None or batch_sampler is not None
        self._native = batched and isinstance(self.dataset, _source.Source)
        self._iterable = _order.is_iterable_dataset(self.dataset, sampled)
        if subset is not None:
            for_loader["subset"] = _checks.selection("subset", subset, self.dataset)
        settings = Settings(for_loader)
        builtin = bool(settings.about("sampling").given)
        self._given_ranks = _order.given_ranks(rank, world_size, local_rank, local_size)
        # On Lightning's later nodes, only the process group that is yet to come knows the rank.
        early = rank == "auto" and "NODE_RANK" in os.environ
        self._ranks = None if early else self._find_ranks()
        ranks = self._ranks or _order.Ranks()
        own_batches = batch_sampler is not None
        conflicts = {
            "timeout cannot be negative": not timeout >= 0,
            "sampler is mutually exclusive with shuffle": sampler is not None and shuffle,
            "batch_sampler is mutually exclusive with batch_size, shuffle, sampler, drop_last and "
            "last_batch": own_batches
            and (batch_size != 1 or shuffle or sampler is not None or drop_last or last_batch),
            "batch_sampler cannot be dealt to ranks; give each rank a batch_sampler of its own": (
                own_batches and ranks.world_size > 1
            ),
            "a sampler is mutually exclusive with subset, weights, balance, split and "
            "block_size": sampled and builtin,
            "an iterable dataset decides its own order; leave out shuffle and the samplers": (
                self._iterable and (shuffle or sampled or builtin)
            ),
            "drop_last contradicts last_batch": drop_last and last_batch not in (None, "drop"),
            "drop_last and transforms need a batch_size": not batched
            and (drop_last or self._transforms),
            "prefetch_factor and persistent_workers need num_workers above 0": num_workers == 0
            and (prefetch_factor is not None or persistent_workers),
            "give either prefetch, or prefetch_factor for each worker": prefetch
            and prefetch_factor,
            "trace and index_field need a source from pinfeed.open": not self._native
            and (trace or index_field),
        }
        for message, conflict in conflicts.items():
            if conflict:
                raise ArgumentError(message)

        self._torch_generator = is_instance(generator, "torch", "Generator")
        if shuffle and self._torch_generator and seed is None and not builtin:
            from torch.utils.data import RandomSampler

            self.sampler, shuffle = RandomSampler(self.dataset, generator=generator), False
        if seed is None:
            seed = 0 if generator is None else _order.seed_of(generator)
        last = "drop" if drop_last else last_batch or "keep"
        rows = _checks.count("batch_size", batch_size, 1) if batched else 1
        self._dealer = Dealer(rows, ranks.rank, ranks.world_size, last)
        workers = 0 if num_workers is None else _checks.count("num_workers", num_workers)
        ahead = _checks.optional_count("prefetch_factor", prefetch_factor)
        ahead *= workers or len(os.sched_getaffinity(0))
        self._seed = _checks.count("seed", seed, bits=64)
        self._prefetch = prefetch or self._native * ahead or None
        self._settings = settings.replace(
            batch_size=rows,
            last_batch=last,
            shuffle=shuffle,
            pin_memory=pin_memory,
            workers=num_workers,
            prefetch=self._prefetch,
            # The caller's sampler may well be sharded already, so it gets no warning.
            **(ranks._asdict() if self._ranks or sampled else {}),
        )
        if not self._native:  # its plan sees only the options for the order
            for each in (self._settings, *self._transform_settings):
                each.check()

        self._place = self._upcoming = Place(0)
        self._padding: Sequence[bool] = ()
        self._engine: Engine | None = None  # the latest, for its statistics
        self._idle_engine: Engine | None = None
        self._idle_workers: Workers | None = None
        self._assembly: Assembly | None = None
        self._planned: tuple[tuple[int, int], _native.Loader] | None = None
        self._plan()
        self._made = True

    def _find_ranks(self) -> _order.Ranks | None:
        return _order.job_ranks() if self._given_ranks == "auto" else self._given_ranks

    def _follow_ranks(self) -> None:
        """A trainer may start its job after the loader was made."""
        if (ranks := self._find_ranks()) and ranks != self._ranks:
            self.close()
            self._ranks, self._planned, self._assembly = ranks, None, None
            self._settings = self._settings.replace(**ranks._asdict())
            self._dealer = replace(self._dealer, rank=ranks.rank, world_size=ranks.world_size)

    @property
    def _step(self) -> int:
        return self._dealer.batch_size * self._dealer.world_size

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and self._made:
            raise ArgumentError(f"{name} cannot be set after the DataLoader is made; make another")
        super().__setattr__(name, value)
        if name in ("collate_fn", "worker_init_fn") and self._made:
            self.close()
            self._assembly = None

    def __len__(self) -> int:
        """The batches of a whole epoch, on each rank."""
        self._follow_ranks()
        if self.batch_sampler is not None:
            return len(self.batch_sampler)  # type: ignore[arg-type]
        if self.sampler is None and not self._iterable and len(self.dataset):
            return int(self._plan().info()["epoch_batches"])
        samples = len(self.dataset if self.sampler is None else self.sampler)  # type: ignore[arg-type]
        return samples // self._step if self.drop_last else -(-samples // self._step)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        self._follow_ranks()
        place = self._upcoming
        seed = (self._seed + (place.epoch << 16)) % (1 << 63)
        if self._torch_generator:
            import torch

            place.generator = self._generator_state()
            # torch draws its workers' seed first, which moves the generator on for the shuffle.
            # Persistent workers get only the one.
            if not (self.persistent_workers and place.epoch):
                seed = int(torch.empty((), dtype=torch.int64).random_(generator=self.generator))
        upcoming = Place(place.epoch + 1)
        epoch = NativeEpoch(self, place) if self._native else PythonEpoch(self, place, seed)
        self._place, self._upcoming = place, upcoming
        return epoch

    @property
    def device(self) -> Device:
        """Where the batches arrive. Asking opens it."""
        return device_of_rank(self._device, self._ranks)

    @property
    def seed(self) -> int:
        return self._seed

    @property
    def epoch(self) -> int:
        """The epoch under way, or between epochs the next."""
        return self._place.epoch

    @property
    def padding(self) -> NDArray[np.bool_]:
        """For a Python dataset: which rows of the latest batch are padding, as Batch.padding."""
        if self._native and not self.collate_fn:
            raise UsageError("a native source's batches carry their own marks: use batch.padding")
        return np.array(self._padding, np.bool_)

    def set_epoch(self, epoch: int) -> None:
        """Makes the next iter() begin `epoch`, or resume it if its state was just loaded.

        A sampler's own set_epoch() is called too.
        """
        if _checks.count("epoch", epoch, bits=63) != self._upcoming.epoch:
            self._upcoming = Place(int(epoch))
        self._place = self._upcoming
        inner = getattr(self.batch_sampler, "sampler", None)
        for sampler in (self.sampler, self.batch_sampler, inner):
            if set_epoch := getattr(sampler, "set_epoch", None):
                set_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the latest batch, the same on every rank, in plain numbers and text."""
        self._refuse_stream()
        place = self._place
        state: dict[str, Any] = dict(zip(_state.NATIVE_KEYS, self._plan().get_state(), strict=True))
        state.update(epoch=place.epoch, position=place.position)
        if self._own_order:
            checksum = place.order_checksum
            state["order_checksum"] = checksum(place.position) if checksum else 0
        if self._torch_generator:
            state["generator"] = place.generator or self._generator_state()
        return _state.seal(state)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iter() give the rest of the saved epoch, on any number of ranks.

        The loader adopts the state's seed, unless it was given another. The state of other data or
        of another order is refused, and changes nothing.
        """
        self._refuse_stream()
        _state.check(state)
        if ("order_checksum" in state) != self._own_order:
            raise DataError("the state is of another order: only one of the two has a sampler")
        seed = self.seed if self._seed_given else state["seed"]
        # The library knows nothing of a sampler's length.
        known = {**state, "position": 0} if self._own_order else state
        self._create_plan(seed).set_state(tuple(known[key] for key in _state.NATIVE_KEYS))
        if seed != self.seed:
            self.close()
            self._seed = seed
        if self._torch_generator and "generator" in state:
            import torch

            saved = bytearray.fromhex(state["generator"])
            self.generator.set_state(torch.frombuffer(saved, dtype=torch.uint8))
        checksum = state.get("order_checksum", 0)
        self._place = self._upcoming = Place(state["epoch"], state["position"], lambda _: checksum)

    def save_state(self, path: Path) -> None:
        """Writes the file of `pinfeed run --save-state`, atomically."""
        state = self.state_dict()
        if self._own_order:
            raise UnsupportedError("a state file cannot describe a sampler; save state_dict()")
        _native.save_state(tuple(state[key] for key in _state.NATIVE_KEYS), os.fsencode(path))

    def load_state(self, path: Path) -> None:
        """load_state_dict(), from such a file."""
        values = _native.load_state(os.fsencode(path))
        self.load_state_dict(_state.seal(dict(zip(_state.NATIVE_KEYS, values, strict=True))))

    def stats(self) -> dict[str, Any]:
        """Where the time has gone since the threads last started; see "bottleneck" and "advice"."""
        if self._engine:
            stats = self._engine.stats()
        elif self._assembly:
            stats = self._assembly.timings.stats()
        else:
            raise UsageError("there are no statistics yet; iterate over the loader first")
        steady = stats["steady_seconds"]
        later_samples = stats["samples"] * (1 - 1 / max(stats["batches"], 1))
        stats["samples_per_second"] = later_samples / steady if steady else None
        stats["wait_fraction"] = stats["wait_seconds"] / steady if steady else None
        return stats

    def close(self) -> None:
        """Stops the threads that wait between epochs. Dropping the loader does the same."""
        idle = self._idle_engine, self._idle_workers
        self._idle_engine = self._idle_workers = None
        for running in filter(None, idle):
            running.close()

    def __enter__(self) -> "DataLoader":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _batch_output(self) -> Output:
        return "numpy" if self.collate_fn else self._output

    @property
    def _own_order(self) -> bool:
        return self.sampler is not None or self.batch_sampler is not None

    def _refuse_stream(self) -> None:
        if self._iterable:
            raise UnsupportedError("an iterable dataset has no state; use a map-style dataset")

    def _generator_state(self) -> str:
        return str(self.generator.get_state().numpy().tobytes().hex())

    def _length(self) -> int:
        sized = not self._iterable and isinstance(self.dataset, Sized)
        return max(len(self.dataset), 1) if sized else 1

    def _order_settings(self, seed: int) -> Settings:
        return self._settings.about("order", "sampling", "ranks").replace(seed=seed, workers=0)

    def _create_plan(self, seed: int) -> _native.Loader:
        device = device_string(self._device)
        if not self._native:
            return create_loader(blank_source(self._length()), device, self._order_settings(seed))
        settings = self._settings.replace(seed=seed)
        return create_loader(
            self.dataset._native, device, settings, self._transform_settings, self._index_field
        )

    def _plan(self) -> _native.Loader:
        """A loader that never starts: it checks the options, and knows the length and the state."""
        key = self.seed, self._length()
        if not self._planned or self._planned[0] != key:
            self._planned = key, self._create_plan(self.seed)
        return self._planned[1]

    def _order_engine(self) -> Engine:
        return Engine(
            blank_source(self._length()), open_device("host"), self._order_settings(self.seed)
        )

    def _take_engine(self, rows: int | None = None) -> Engine:
        engine, self._idle_engine = self._idle_engine, None
        if engine:
            engine._refuse_inherited()
        if engine and (rows or 0) > engine.batch_size:
            engine.close()
        if not engine or engine.closed:
            source = self.dataset._native
            settings = self._settings.replace(
                seed=self.seed, batch_size=rows or self._dealer.batch_size
            )
            if self._own_order:
                settings = settings.replace(subset=room_for_repeats(source, rows or self._step))
            engine = Engine(
                source,
                open_device("host") if self.collate_fn else self.device,
                settings,
                transforms=self._transform_settings,
                index_field=self._index_field,
                trace=self._trace is not None,
            )
        self._engine = engine
        return engine

    def _return_engine(self, engine: Engine, finished: bool) -> None:
        """By default a finished epoch's threads stay, since they are already loading the next."""
        keep = finished if self.persistent_workers is None else self.persistent_workers
        try:
            if self._trace is not None and not engine.closed:
                engine.native.write_trace(os.fsencode(self._trace))
        finally:
            if keep and not self._idle_engine:
                self._idle_engine = engine
            else:
                engine.close()

    def _take_workers(self) -> Workers | None:
        workers, self._idle_workers = self._idle_workers, None
        if workers:
            workers._refuse_inherited()
        elif self.num_workers != 0:
            # A dataset may not be safe on several threads, and one stream cannot be split.
            count = 1 if self._iterable else self.num_workers or 1
            workers = Workers(count, self.dataset, self.worker_init_fn)
        return workers

    def _return_workers(self, workers: Workers) -> None:
        if self.persistent_workers and not self._idle_workers:
            self._idle_workers = workers
        else:
            workers.close()

    def _new_assembly(self) -> Assembly:
        batched = self.batch_size is not None or self.batch_sampler is not None
        return Assembly(self.dataset, batched, self.collate_fn, self.pin_memory, self.device)

    def _take_assembly(self) -> Assembly:
        if not self._assembly:
            self._assembly = self._new_assembly()
            device = self._assembly.device
            self._assembly.transformers = [Transformer(each, device) for each in self._transforms]
        return self._assembly

    def _batch_finisher(self) -> Callable[[Batch], Any] | None:
        return partial(self._collate_rows, self._new_assembly()) if self.collate_fn else None

    def _collate_rows(self, assembly: Assembly, batch: Batch) -> Any:
        self._padding = batch.padding.tolist()
        samples = self.dataset._split_rows(batch, crop=not self._transforms)
        return convert(call(partial(assembly.finish, samples, time.perf_counter())), self._output)


def _sort_by_scope(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The keywords for the source, the transform and the loader, by the library's names."""
    if unknown := set(options).difference(*_SCOPES):
        raise TypeError(f"DataLoader got an unexpected keyword argument {min(unknown)!r}")
    return [{scope[key].name: options[key] for key in options if key in scope} for scope in _SCOPES]


def _open(dataset: Any, memory_budget: int | str | None, options: dict[str, Any]) -> Any:
    if _source.is_path(dataset) or (options and isinstance(dataset, _source.Source)):
        if memory_budget is not None:
            options["memory_budget"] = memory_budget
        return _source.open_with([dataset], options)
    if options:
        keyword = OPTIONS[min(options)].keyword
        raise ArgumentError(f"{keyword} needs a path, or a source from pinfeed.open")
    return dataset
