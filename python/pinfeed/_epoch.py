"""What the iterators of both kinds of dataset share."""

from collections.abc import Sized

from ._lifetime import SharedIterator
from ._state import Place


class Epoch(SharedIterator):
    """Until it has given a batch, a trainer may still choose which epoch it is."""

    def __init__(self, loader: Sized, place: Place, lazy: bool) -> None:
        """A lazy one reads its sampler at the first next(), and not at once."""
        super().__init__()
        self._sized, self.place, self._waiting, self.untouched = loader, place, lazy, True
        if not lazy:
            self._begin()

    def move_to(self, place: Place) -> None:
        self.close()
        self.place, self._waiting, self.untouched = place, True, True

    def _begin(self) -> None:
        raise NotImplementedError

    def _touch(self) -> None:
        self.untouched = False
        if self._waiting:
            self._waiting = False
            self._begin()

    def close(self) -> None:
        """Stops the threads now. Dropping the iterator does the same."""
        self._waiting = self.untouched = False

    def __len__(self) -> int:
        return len(self._sized)

    def __del__(self) -> None:
        self.close()
