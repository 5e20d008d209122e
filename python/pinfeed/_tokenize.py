"""A pass over a native source whose text goes through the program's tokenizer, on threads."""

import copy
import dataclasses
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from . import _checks
from ._batch import Batch
from ._epoch import Epoch
from ._errors import ArgumentError, DataError
from ._memory import Upload, convert, is_array, pinning_pays
from ._native_epoch import EngineLender, NativeEpoch
from ._source import Source
from ._state import Place
from ._step import title
from ._workers import Flag, Pipeline, Workers

Tokenizer = Callable[[list[str]], Any]
Tokenizers = Mapping[str, Tokenizer]

_WAIT_SLICE = 0.025
_USUAL_PADS = {"labels": -100}  # as the library has it


def choose_tokenizers(dataset: Any, given: Tokenizer | Tokenizers | None) -> Tokenizers:
    """The function for each text field that has one."""
    if given is None:
        return {}
    if not isinstance(dataset, Source):
        raise ArgumentError("tokenize needs a native source; give a Python dataset a collate_fn")
    texts = [name for name, field in dataset.fields.items() if field.role == "text"]
    if not texts:
        raise DataError(f"tokenize needs a text field, and none of {list(dataset.fields)} is one")
    if not isinstance(given, Mapping):
        if len(texts) > 1:
            raise ArgumentError(
                f"the data has the text fields {texts}; say which to tokenize, as in "
                f"tokenize={{{texts[0]!r}: function}}"
            )
        given = {texts[0]: given}
    for name, function in given.items():
        if name not in texts:
            raise DataError(f"tokenize names {name!r}, but the text fields are {texts}")
        if not callable(function):
            raise ArgumentError(f"tokenize takes a function of a list of str, not {function!r}")
    return dict(given)


def split_pads(given: Any, source: Source) -> tuple[list[str] | None, dict[str, float]]:
    """The option `pad`: its part for the library, and its values for the tokenizer's fields."""
    if isinstance(given, Mapping):
        given = [f"{name}={value}" for name, value in given.items()]
    stored, own = [], {}
    for written in _checks.names(given or ()):
        name, _, value = str(written).rpartition("=")
        field = (source._names | source.fields).get(name)
        if not name or (field and field.role != "text"):
            stored.append(written)
            continue
        try:
            own[name] = float(value)
        except ValueError:
            raise ArgumentError(f"pad takes a number for {name!r}, not {value!r}") from None
    return stored or None, own


def _fields_of(name: str, rows: Any, pad: float) -> dict[str, Any]:
    """An array or text as it is, and a list of rows as a sequence."""
    if is_array(rows) or all(isinstance(row, str) for row in rows):
        return {name: rows if is_array(rows) else list(rows)}
    arrays = [np.asarray(row) for row in rows]
    if not arrays[0].ndim:
        return {name: np.array(arrays)}
    # An empty list says nothing of the type or the other axes.
    full = [array for array in arrays if len(array)] or [np.zeros(0, np.int64)]
    lengths = np.array([len(array) for array in arrays], np.int32)
    items = np.concatenate(full)
    if items.dtype.kind in "iu" and not (
        np.iinfo(items.dtype).min <= pad <= np.iinfo(items.dtype).max and pad == int(pad)
    ):
        raise ValueError(f"they are {items.dtype}, which cannot be padded with {pad:g}")
    padded = np.full((len(arrays), lengths.max(), *items.shape[1:]), pad, items.dtype)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = items
    return {name: padded, f"{name}_length": lengths}


def _call(
    function: Tokenizer, name: str, texts: list[str], pads: Mapping[str, float]
) -> dict[str, Any]:
    result = function(texts)
    fields: dict[str, Any] = {}
    for key, rows in result.items() if isinstance(result, Mapping) else [(name, result)]:
        try:
            if isinstance(rows, str) or len(rows) != len(texts):
                raise ValueError(f"it has {len(rows)}")
            own = _fields_of(key, rows, pads.get(key, _USUAL_PADS.get(key, 0)))
            if not (is_array(own[key]) or isinstance(own[key], list)):
                raise ValueError("they are neither numbers nor text")
        except (TypeError, ValueError) as error:
            raise ArgumentError(
                f"{title(function)} must give a row of {key!r} for each of {len(texts)} texts, "
                f"in an array or a list: {error}"
            ) from None
        fields |= own
    return fields


@dataclass
class _Step:
    place: Place  # after it
    batch: Batch | None  # None ends the epoch
    tokens: dict[str, Any]


class _Work:
    """What the threads share. It refers to no TokenizedEpoch, which can thus die."""

    def __init__(
        self, batches: NativeEpoch, tokenizers: Tokenizers, pads: Mapping[str, float]
    ) -> None:
        self.batches, self._tokenizers, self._pads = batches, tokenizers, pads
        self.stop = Flag()
        self._is_warm = False

    def jobs(self) -> Iterator[tuple[None, Callable[[], _Step | None]]]:
        turn = threading.Event()
        turn.set()
        while True:
            next_turn = threading.Event()
            yield None, partial(self._run, turn, next_turn)
            turn = next_turn

    def _run(self, turn: threading.Event, next_turn: threading.Event) -> _Step | None:
        """Jobs draw their batches in turn, and then tokenize side by side."""
        while not turn.wait(_WAIT_SLICE):
            if self.stop.is_set:
                return None
        try:
            batch = next(self.batches, None)
            step = _Step(copy.copy(self.batches.place), batch, {})
            # A Hugging Face tokenizer configures itself in its first call, and must be alone then.
            if self._is_warm:
                next_turn.set()
            if batch is not None and not self.stop.is_set:
                step.tokens = self._tokenize(batch)
                self._is_warm = True
            return step
        finally:
            next_turn.set()

    def _tokenize(self, batch: Batch) -> dict[str, Any]:
        upload = Upload(batch.device, staged=pinning_pays(batch.device))
        texts = {name: batch.pop(name) for name in self._tokenizers}
        for name, rows in texts.items():
            if not isinstance(rows, list):
                raise ArgumentError(f"{name!r} is converted, so it is no text; leave out dtype")
            del batch[f"{name}_length"]
        tokens: dict[str, Any] = {}
        for name, function in self._tokenizers.items():
            for key, rows in _call(function, name, texts[name], self._pads).items():
                if key in batch or key in tokens:
                    raise ArgumentError(
                        f"{title(function)} gives {key!r}, which the batch has already; return it "
                        "under another name"
                    )
                tokens[key] = upload(rows) if is_array(rows) else rows
        upload.wait()
        if unused := [name for name in self._pads if f"{name}_length" not in tokens]:
            raise ArgumentError(
                f"pad names {unused[0]!r}, but that is neither a field of the data nor a list of "
                "rows from the tokenizer"
            )
        return tokens


class TokenizedEpoch(Epoch):
    """A NativeEpoch runs ahead in a place of its own. This one's follows the consumer."""

    _pipeline: Pipeline | None = None

    def __init__(
        self,
        loader: EngineLender,
        tokenizers: Tokenizers,
        pads: Mapping[str, float],
        threads: int,
        place: Place,
        lazy: bool,
    ) -> None:
        self._loader, self._threads = loader, threads
        self._new_work = partial(_Work, tokenizers=tokenizers, pads=pads)
        self._timeout, self._output = loader.timeout, loader._batch_output
        self._finish = loader._batch_finisher()
        super().__init__(loader, place, lazy)

    def _begin(self) -> None:
        self._refuse_inherited()
        batches = NativeEpoch(self._loader, copy.copy(self.place), lazy=False)
        batches._finish = None
        batches._timeout = 0 if self._threads else self._timeout
        self._move(batches.place)
        self._work = self._new_work(batches)
        self._workers = Workers(self._threads) if self._threads else None
        self._pipeline = Pipeline(self._work.jobs(), self._workers, self._threads)

    def _move(self, place: Place) -> None:
        for field in dataclasses.fields(place):
            setattr(self.place, field.name, getattr(place, field.name))

    def _take(self) -> Any:
        self._refuse_inherited()
        taken = self._pipeline and self._pipeline.take(self._timeout)
        step = taken[1] if taken and not self._work.stop.is_set else None
        if not step or step.batch is None:
            self.close()
            if step:
                self._move(step.place)
            raise StopIteration
        try:
            step.batch.update(convert(step.tokens, self._output))
            batch = self._finish(step.batch) if self._finish else step.batch
        except Exception:  # the next call goes on with the next batch
            self._move(step.place)
            raise
        self._move(step.place)
        return batch

    def _can_carry_on(self) -> bool:
        """Without threads, the interrupted job had drawn its batch."""
        return not self._pipeline or bool(self._workers and self._pipeline.is_intact)

    def close(self) -> None:
        super().close()
        pipeline, self._pipeline = self._pipeline, None
        if pipeline and not self._inherited:
            self._work.stop.is_set = True
            pipeline.cancel()
            if self._workers:
                self._workers.close()
            self._work.batches.close()
