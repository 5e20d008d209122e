"""DataLoader: torch's interface, on the C library."""

import contextlib
import os
import time
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _checks, _lazy, _native, _open, _part_options, _source, _state, _tables
from ._augment import split_augment
from ._batch import Batch
from ._device import (
    Device,
    DeviceLike,
    Output,
    device_for_output,
    device_string,
    open_device,
    sharding_of,
)
from ._engine import Engine, create_loader, device_of_rank
from ._epoch import Epoch
from ._errors import ArgumentError, DataError, Error, PinfeedWarning, UnsupportedError, UsageError
from ._keywords import takes_all_options
from ._memory import convert
from ._native_epoch import NativeEpoch
from ._options import OPTIONS, in_scope
from ._order import given_ranks
from ._preprocessor import Transformer
from ._python_epoch import Assembly, PythonEpoch
from ._sampling import Sampling, is_mixture
from ._settings import Settings
from ._state import Place
from ._tokenize import TokenizedEpoch, Tokenizer, Tokenizers, choose_tokenizers, split_pads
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

    _made = _epoch_was_set = False
    _padding: Sequence[bool] = ()
    _latest: "weakref.ref[Epoch] | None" = None
    _engine: Engine | None = None  # the latest, for its statistics
    _idle_engine: Engine | None = None
    _idle_workers: Workers | None = None
    _assembly: Assembly | None = None
    _mixture_state: tuple[int, ...] | None = None  # as loaded: each source goes on from there
    _has_mixed_sampler = False  # a sampler that lists the mixture's own order
    _planned: tuple[tuple[int, int], _native.Loader | _native.Order] | None = None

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
        tokenize: Tokenizer | Tokenizers | None = None,
        **options: "Unpack[LoaderOptions]",
    ) -> None:
        keywords, self._implied_options = split_augment(options)
        for_source, for_transform, for_loader = _sort_by_scope(keywords)
        for_loader["memory_budget"] = budget = for_source.pop("memory_budget", None)
        if _source.is_path(dataset) and for_loader.get("bucket"):
            for_source["bucket"] = for_loader["bucket"]  # files of tokens then give their documents
        insists = for_source or _tables.needs_source(
            {**keywords, "tokenize": tokenize, "index_field": index_field, "trace": trace}
        )
        is_table = _tables.is_native(dataset, insists, collate_fn or batch_size is None)
        if _source.is_path(dataset):  # a rank fetches only its share of remote shards
            for_source |= dict(world_size=world_size, local_size=local_size)
        if _lazy.is_native(dataset, insists):
            dataset = _open.open(dataset)
        self.dataset = _opened(dataset, budget, for_source, is_table)
        if "dtype" in self._implied_options:
            _refuse_scaling(self.dataset, keywords.get("transform_field"))
        self._tokenizers = choose_tokenizers(self.dataset, tokenize)
        if self._tokenizers:
            for_loader["pad"], self._token_pads = split_pads(for_loader.get("pad"), self.dataset)
        self.num_workers, self.prefetch_factor = num_workers, prefetch_factor
        self.collate_fn, self.worker_init_fn = collate_fn, worker_init_fn
        self.pin_memory, self.persistent_workers = pin_memory, persistent_workers
        self.timeout, self.generator, self.batch_sampler = timeout, generator, batch_sampler
        self.batch_size = None if batch_sampler is not None else batch_size
        drop_last = _checks.flag("drop_last", drop_last)
        self.drop_last = drop_last or last_batch == "drop"
        self._output, self._trace, self._index_field = output, trace, index_field
        if trace:
            _native.check_trace_path(os.fsencode(trace))
        self._device = device_for_output(device or pin_memory_device or None, output)
        self._transforms = gather_transforms(transforms, for_transform)
        self._transform_settings = [transform._settings() for transform in self._transforms]
        self._native = batch_size is not None and isinstance(self.dataset, _source.Source)
        self._refuse_conflicts(batch_size, shuffle or sampler is not None, last_batch, prefetch)
        self._rows = 1 if batch_size is None else _checks.count("batch_size", batch_size, 1)
        ranks = given_ranks(rank, world_size, local_rank, local_size)
        if (sharding := sharding_of(self._device)) and batch_sampler is None:
            ranks, for_loader["contiguous_ranks"] = sharding.ranks(ranks), True
            self._rows = 1 if batch_size is None else sharding.local_rows(self._rows)
        self._prefetch = prefetch or self._native * _ahead(num_workers, prefetch_factor) or None
        if subset is not None:
            for_loader["subset"] = _checks.selection("subset", subset, self.dataset)
        last = "drop" if drop_last else last_batch
        for_loader |= dict(batch_size=self._rows, last_batch=last, prefetch=self._prefetch)
        settings = Settings(for_loader | dict(pin_memory=pin_memory, workers=num_workers))
        self._sampling = Sampling(
            self.dataset, settings, ranks, sampler, batch_sampler, shuffle, generator, seed
        )
        self._mixes = is_mixture(self.dataset) and not self._has_mixed_sampler
        _checks.refuse({
            "a mixture draws its own order, and a sampler would lose its weights; use shuffle, "
            "seed and rank": self._mixes and self._sampling.own_order,
            "a mixture needs a batch_size": self._mixes and batch_size is None,
            "pack makes rows the samples, and this sampler counts documents; use shuffle and "
            "rank, or make the sampler for pinfeed.open(data, pack=N)":
                for_source.get("pack") and self._sampling.own_order and not self._has_mixed_sampler,
            "pad_value and pad_divisor do not reach what tokenize gives; use pad={field: value}, "
            "and the tokenizer's own padding": self._tokenizers
                and any(for_transform.get(name) for name in ("pad_value", "pad_divisor"))
                and all(f.role == "text" or not f.shape for f in self.dataset.fields.values()),
        })  # fmt: skip
        if not self._native:  # its plan sees only the options for the order
            _checks.refuse({"pad needs a source from pinfeed.open": "pad" in settings.given})
            for each in (settings, *self._transform_settings):
                each.check()
        self._place = self._upcoming = Place(0)
        self._plan()
        if sharding and last is None:
            self._pad_unless_divisible(sharding.parts)
        self._made = True

    def _pad_unless_divisible(self, parts: int) -> None:
        sampling = self._sampling
        items = self.dataset if sampling.sampler is None else sampling.sampler
        if not self.batch_size or not isinstance(items, Sized):
            return
        samples = len(items) if sampling.own_order else self._plan().info()["epoch_samples"]
        if (short := samples % self.batch_size) % parts:
            sampling.settings, self._planned = sampling.settings.replace(last_batch="pad"), None
            warnings.warn(
                f"the last batch's {short} rows cannot be cut into {parts} equal parts, so it is "
                "filled up with repeated samples; pass drop_last=True, or last_batch='pad' with "
                "index_field=True, which marks them as -1",
                PinfeedWarning,
                stacklevel=4,
            )

    def _refuse_conflicts(
        self, batch_size: int | None, ordered: bool, last_batch: str | None, prefetch: int | None
    ) -> None:
        _checks.refuse({
            "timeout cannot be negative": not self.timeout >= 0,
            "batch_sampler is mutually exclusive with batch_size, shuffle, sampler, drop_last and "
            "last_batch": self.batch_sampler is not None
                and (batch_size != 1 or ordered or self.drop_last or last_batch),
            "drop_last contradicts last_batch": self.drop_last and last_batch not in (None, "drop"),
            "drop_last and transforms need a batch_size":
                batch_size is None and ((self.drop_last and not last_batch) or self._transforms),
            "tokenize needs a batch_size": batch_size is None and self._tokenizers,
            "prefetch_factor and persistent_workers need num_workers above 0": self.num_workers == 0
                and (self.prefetch_factor is not None or self.persistent_workers),
            "give either prefetch, or prefetch_factor for each worker":
                prefetch and self.prefetch_factor,
            "trace and index_field need a source from pinfeed.open":
                not self._native and (self._trace or self._index_field),
        })  # fmt: skip

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and self._made:
            raise ArgumentError(f"{name} cannot be set after the DataLoader is made; make another")
        super().__setattr__(name, value)
        if name in ("collate_fn", "worker_init_fn") and self._made:
            self.close()
            self._assembly = None

    def __len__(self) -> int:
        """The batches of a whole epoch, on each rank."""
        self._follow_job()
        sampling = self._sampling
        if self.batch_sampler is not None:
            return len(self.batch_sampler)  # type: ignore[arg-type]
        samples = len(self.dataset if sampling.sampler is None else sampling.sampler)  # type: ignore[arg-type]
        if not samples:
            return 0
        plan = sampling.order(samples) if sampling.own_order else self._plan()
        return int(plan.info()["epoch_batches"])

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        self._follow_job()
        self._sampling.warn_if_unsharded()
        if self._native and self.num_workers == 0 and _state.may_be_saved_by_a_handler():
            # The first state reads the data, and in a handler would wait for the interrupted read.
            with contextlib.suppress(Error):
                self._plan().get_state()
        place = self._seeded(self._upcoming)
        upcoming = Place(place.epoch + 1)
        # Lightning sets a sampler's epoch only after iter().
        lazy = any(hasattr(each, "set_epoch") for each in self._sampling.samplers)
        epoch: Epoch
        if self._tokenizers:
            threads = 1 if self.num_workers is None else self.num_workers
            epoch = TokenizedEpoch(self, self._tokenizers, self._token_pads, threads, place, lazy)
        else:
            epoch = (NativeEpoch if self._native else PythonEpoch)(self, place, lazy)
        self._place, self._upcoming, self._latest = place, upcoming, weakref.ref(epoch)
        return epoch

    @property
    def sampler(self) -> Any:
        """The sampler, or in its absence an object with only set_epoch(), for trainers to call."""
        sampler = self._sampling.sampler
        return _EpochSetter(self._follow_trainer) if sampler is None else sampler

    @property
    def device(self) -> Device:
        """Where the batches arrive. Asking opens it."""
        return device_of_rank(self._device, self._sampling.ranks.local_rank)

    @property
    def seed(self) -> int:
        return self._sampling.seed

    @property
    def epoch(self) -> int:
        """The epoch under way, or between epochs the next."""
        return self._place.epoch

    @property
    def padding(self) -> NDArray[np.bool_]:
        """For a Python dataset: which rows of the latest batch are padding, as Batch.padding."""
        if self._native and not self.collate_fn:
            raise UsageError(
                "native batches carry their own marks: use batch.padding, or index_field=True"
            )
        return np.array(self._padding, np.bool_)

    def set_epoch(self, epoch: int) -> None:
        """Makes the next iter() begin `epoch`, or resume it if its state was just loaded.

        A sampler's or the dataset's own set_epoch() is called too.
        """
        if _checks.count("epoch", epoch, bits=63) != self._upcoming.epoch:
            self._upcoming = Place(int(epoch))
        self._place = self._upcoming
        self._pass_on_epoch(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The place after the latest batch, the same on every rank, in plain numbers and text."""
        place = self._place
        plan = self._plan()
        if self._mixes and isinstance(plan, _native.Loader):
            plan.seek(place.epoch, place.position)  # for what each source has given by then
        state = _state.from_native(plan.get_state())
        state.update(epoch=place.epoch, position=place.position)
        if self._sampling.own_order:
            checksum = place.order_checksum
            state["order_checksum"] = checksum(place.position) if checksum else 0
        if generator := self._sampling.generator:
            state["generator"] = place.generator or _state_of(generator)
        if self._sampling.iterable:
            state["epoch_was_set"] = int(self._epoch_was_set)
        return _state.seal(state)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iter() give the rest of the saved epoch, on any number of ranks.

        The loader adopts the state's seed, unless it was given another. The state of other data or
        of another order is refused, and changes nothing.
        """
        _state.check(state)
        if ("order_checksum" in state) != self._sampling.own_order:
            raise DataError("the state is of another order: only one of the two has a sampler")
        seed = self.seed if self._sampling.seed_given else state["seed"]
        # The library knows nothing of a sampler's length.
        known = {**state, "position": 0} if self._sampling.own_order else state
        plan = self._create_plan(seed)
        order_fingerprint = _state.from_native(plan.get_state())["order_fingerprint"]
        plan.set_state(_state.to_native(known))
        if self._mixes:
            self._mixture_state, self._planned = _state.to_native(known), None
        if size := plan.info().get("bucket_size"):  # a job keeps its buckets on any world size
            self._sampling.settings = self._sampling.settings.replace(bucket_size=size)
            self._planned, own = None, self._create_plan(seed).get_state()
            order_fingerprint = _state.from_native(own)["order_fingerprint"]
        if order_fingerprint != state["order_fingerprint"]:
            self._sampling.swap_windows()
            self._planned = None
        if seed != self.seed or not self._planned:
            self.close()
        self._sampling.seed, self._sampling.seed_may_differ = seed, False
        if state.get("epoch_was_set"):
            self._pass_on_epoch(state["epoch"])
        if self._sampling.generator and "generator" in state:
            import torch

            saved = bytearray.fromhex(state["generator"])
            self._sampling.generator.set_state(torch.frombuffer(saved, dtype=torch.uint8))
        checksum, self._latest = state.get("order_checksum", 0), None
        self._place = self._upcoming = Place(state["epoch"], state["position"], lambda _: checksum)

    def save_state(self, path: Path) -> None:
        """Writes the file of `pinfeed run --save-state`, atomically."""
        state = self.state_dict()
        if self._sampling.own_order:
            raise UnsupportedError("a state file holds only pinfeed's orders; save state_dict()")
        _native.save_state(_state.to_native(state), os.fsencode(path))

    def load_state(self, path: Path) -> None:
        """load_state_dict(), from such a file."""
        values = _native.load_state(os.fsencode(path))
        self.load_state_dict(_state.seal(_state.from_native(values)))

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
    def _step(self) -> int:
        return self._rows * self._sampling.ranks.world_size

    def _follow_job(self) -> None:
        if self._sampling.follow_job():
            self.close()
            self._planned = self._assembly = None

    def _follow_trainer(self, epoch: int) -> None:
        """set_epoch(), for a trainer that may call it after iter(), as Lightning does."""
        latest = self._latest and self._latest()
        self.set_epoch(epoch)
        if latest and latest.place.epoch == epoch:
            self._place = latest.place
        elif latest and latest.untouched:
            self._place = self._seeded(replace(self._place))
            latest.move_to(self._place)

    def _pass_on_epoch(self, epoch: int) -> None:
        self._epoch_was_set = True
        for each in (self.dataset, *self._sampling.samplers):
            if set_epoch := getattr(each, "set_epoch", None):
                set_epoch(epoch)

    def _seeded(self, place: Place) -> Place:
        place.worker_seed = (self.seed + (place.epoch << 16)) % (1 << 63)
        if generator := self._sampling.generator:
            import torch

            place.generator = _state_of(generator)
            # torch draws its workers' seed first, which moves the generator on for the shuffle.
            # Persistent workers get only the one.
            if not (self.persistent_workers and place.epoch):
                drawn = torch.empty((), dtype=torch.int64).random_(generator=generator)
                place.worker_seed = int(drawn)
        return place

    def _create_plan(self, seed: int) -> _native.Loader | _native.Order:
        device = device_string(self._device)
        if not self._native:
            return self._sampling.order(self._sampling.length(), seed, device)
        settings = self._sampling.settings.replace(seed=seed)
        return create_loader(
            self.dataset._native, device, settings, self._transform_settings, self._index_field
        )

    def _plan(self) -> _native.Loader | _native.Order:
        """It never starts: it checks the options, and knows the length and the state."""
        key = self.seed, self._sampling.length()
        if not self._planned or self._planned[0] != key:
            self._planned = key, self._create_plan(self.seed)
            if self._mixture_state:
                self._planned[1].set_state(self._mixture_state)
        return self._planned[1]

    def _take_engine(self, rows: int | None = None) -> Engine:
        engine, self._idle_engine = self._idle_engine, None
        if engine:
            engine._refuse_inherited()
        # An iterator may have returned its engine after a state changed the order.
        order = self.seed, self._sampling.settings, self._mixture_state
        if engine and ((rows or 0) > engine.batch_size or engine.order != order):
            engine.close()
        if not engine or engine.closed:
            settings = self._sampling.settings
            settings = settings.replace(seed=self.seed, batch_size=rows or self._rows)
            if self._sampling.own_order and 0 < len(self.dataset) < (step := rows or self._step):
                # A sampler may repeat samples, so the ring needs more rows than the source has.
                longer: dict[str, Any] = (
                    {"draws": step} if is_mixture(self.dataset) else {"subset": np.zeros(step)}
                )
                settings = settings.replace(**longer)
            engine = Engine(
                self.dataset._native,
                open_device("host") if self.collate_fn else self.device,
                settings,
                transforms=self._transform_settings,
                index_field=self._index_field,
                trace=self._trace is not None,
            )
            if self._mixture_state:
                engine.native.set_state(self._mixture_state)
        self._engine, engine.order = engine, order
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

    def _take_workers(self, seed: int) -> Workers | None:
        workers, self._idle_workers = self._idle_workers, None
        if workers:
            workers._refuse_inherited()
        elif self.num_workers != 0:
            # A dataset may not be safe on several threads, and one stream cannot be split.
            count = 1 if self._sampling.iterable else self.num_workers or 1
            workers = Workers(count, self.dataset)
            if self.worker_init_fn:
                workers.initialise(self.worker_init_fn, seed)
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


class _EpochSetter:
    def __init__(self, set_epoch: Callable[[int], None]) -> None:
        self.set_epoch = set_epoch

    def __bool__(self) -> bool:
        return False


def _state_of(generator: Any) -> str:
    return str(generator.get_state().numpy().tobytes().hex())


def _ahead(num_workers: int | None, prefetch_factor: int | None) -> int:
    workers = 0 if num_workers is None else _checks.count("num_workers", num_workers)
    factor = _checks.optional_count("prefetch_factor", prefetch_factor)
    return factor * (workers or len(os.sched_getaffinity(0)))


def _sort_by_scope(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The keywords for the source, the transform and the loader, by the library's names."""
    if unknown := set(options).difference(*_SCOPES):
        raise TypeError(f"DataLoader got an unexpected keyword argument {min(unknown)!r}")
    return [{scope[key].name: options[key] for key in options if key in scope} for scope in _SCOPES]


def _refuse_scaling(source: _source.Source, name: str | None) -> None:
    name = name or "".join(_part_options.main_field([source], {}))
    field = (source._names | source.fields).get(name)
    if field and field.dtype_name != "uint8":
        raise ArgumentError(
            f"ToTensor and ToDtype are for uint8, but {field.name!r} is {field.dtype_name}; give "
            "mean, std and dtype in their place"
        )


def _opened(
    dataset: Any, memory_budget: int | str | None, options: dict[str, Any], is_table: bool
) -> Any:
    if is_table or _source.is_path(dataset) or (options and isinstance(dataset, _source.Source)):
        if is_table and options.get("columns") is None:  # to a loader, it was never an array
            options |= _tables.as_columns(dataset)
        if memory_budget is not None:
            options["memory_budget"] = memory_budget
        return _open.open_with([dataset], options)
    if options:
        keyword = OPTIONS[min(options)].keyword
        raise ArgumentError(f"{keyword} needs a path, or a source from pinfeed.open")
    return dataset
