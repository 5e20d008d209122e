"""What the iterators of both kinds of dataset share."""

from collections.abc import Sized
from typing import Any

from ._lifetime import SharedIterator
from ._state import Place


class Epoch(SharedIterator):
    """Until it has given a batch, a trainer may still choose which epoch it is.

    A signal's handler may raise at any point. So the place moves only once a batch is ready, and an
    epoch that could not carry on from that point begins again at its place.
    """

    _must_begin_again = False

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

    def _take(self) -> Any:
        raise NotImplementedError

    def _can_carry_on(self) -> bool:
        """After an interruption of _take()."""
        raise NotImplementedError

    def _next(self) -> Any:
        has_begun = not (self._waiting or self._must_begin_again)
        try:
            if self._must_begin_again:
                self.move_to(self.place)
            if self.untouched:
                self._touch()
            has_begun = True
            return self._take()
        except Exception:
            raise
        except BaseException:
            self._must_begin_again = not (has_begun and self._can_carry_on())
            raise

    def _touch(self) -> None:
        self.untouched = False
        if self._waiting:
            self._waiting = False
            self._begin()

    def close(self) -> None:
        """Stops the threads now. Dropping the iterator does the same."""
        self._waiting = self.untouched = self._must_begin_again = False

    def __len__(self) -> int:
        return len(self._sized)

    def __del__(self) -> None:
        self.close()
