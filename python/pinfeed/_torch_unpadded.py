"""An epoch without its padding row, which a trainer would count in its metrics."""

import warnings
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from . import _state
from ._errors import DataError, FileError, PinfeedWarning
from ._loader import DataLoader
from ._order import Ranks


class UnpaddedEpoch(Iterator[Mapping[str, Any]]):
    """All ranks take the last step. One with no sample left saves one from the step before."""

    def __init__(self, loader: DataLoader, ranks: Ranks, rows: int, samples: int) -> None:
        """`samples` is the epoch's length over all ranks."""
        self._loader, self._rank, self._rows, self._samples = loader, ranks.rank, rows, samples
        self._batches: Any = iter(loader)
        self._state = loader.state_dict()
        self._step, self._left = rows * ranks.world_size, samples - self._state["position"]
        self._is_short = 0 < self._left % ranks.world_size <= ranks.rank

    def __next__(self) -> Mapping[str, Any]:
        try:
            batch = self._trimmed() if self._is_short else next(self._batches)
        except (DataError, FileError):
            self._left -= self._step  # the loader has passed over the batch
            raise
        self._left -= self._step
        return batch  # type: ignore[no-any-return]

    def _trimmed(self) -> Any:
        step_before = self._samples - self._left - self._step
        if self._is_empty_step(self._left) and step_before >= 0:
            # Reading that step again, rather than keeping it, also serves a run that resumed here.
            self._batches.close()
            self._loader.load_state_dict(_state.seal(self._state | {"position": step_before}))
            self._batches = iter(self._loader)
            before, _ = islice(self._batches, 2)
            return {name: value[-1:] for name, value in before.items()}
        batch = next(self._batches)
        if self._rank < self._left < self._step or self._is_empty_step(self._left - self._step):
            return {name: value[:-1] for name, value in batch.items()}
        if self._left <= self._rank and "index" not in batch:
            warnings.warn(
                "this rank has no sample left for the last step, so it repeats one, which metrics "
                "will count; pass a batch_size above 1, or index_field=True, which marks it as -1",
                PinfeedWarning,
                stacklevel=1,
            )
        return batch

    def _is_empty_step(self, left: int) -> bool:
        return 0 < left <= self._rank and self._rows > 1
