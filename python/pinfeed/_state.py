"""A loader's place in its job, and that place as a dictionary."""

import signal
import warnings
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import _native
from ._errors import DataError, PinfeedWarning

# The members of the library's state, in its order.
NATIVE_KEYS = (
    "version",
    "seed",
    "epoch",
    "position",
    "source_length",
    "data_fingerprint",
    "order_fingerprint",
)
# A mixture's state goes on with these, the number of its sources, and then the list "mix_taken".
MIXTURE_KEYS = ("mix_epoch_samples", "mix_fingerprint", "mix_origin", "mix_draws")


def from_native(values: Sequence[int]) -> dict[str, Any]:
    keys = (*NATIVE_KEYS, *MIXTURE_KEYS)
    state: dict[str, Any] = dict(zip(keys, values, strict=False))
    if taken := values[len(keys) + 1 :]:
        state["mix_taken"] = list(taken)
    return state


def to_native(state: Mapping[str, Any]) -> tuple[int, ...]:
    if taken := state.get("mix_taken"):
        return (*(state[key] for key in (*NATIVE_KEYS, *MIXTURE_KEYS)), len(taken), *taken)
    return tuple(state[key] for key in NATIVE_KEYS)


@dataclass(slots=True)
class Place:
    """What the consumer has taken. An iterator moves it on."""

    epoch: int
    position: int = 0
    # With the caller's own sampler: the checksum of its first `position` samples.
    order_checksum: Callable[[int], int] | None = None
    generator: str | None = None  # a torch.Generator's state at the start of the epoch
    worker_seed: int = 0
    may_differ: bool = False  # another order is then a warning, and no error

    def finish_epoch(self) -> None:
        self.epoch, self.position = self.epoch + 1, 0
        self.order_checksum = self.generator = None

    def verify_order(self, checksum: int) -> None:
        if self.position and self.order_checksum and self.order_checksum(self.position) != checksum:
            if self.may_differ:
                message = (
                    "the sampler's order is not the checkpoint's, so the rest of this epoch may "
                    "lose and repeat samples; shuffle=True and weights= resume exactly"
                )
                warnings.warn(message, PinfeedWarning, stacklevel=1)
                return
            raise DataError(
                f"the first {self.position} samples are not those of the saved run, so resuming "
                "would lose and repeat samples; restore the dataset, and the sampler's seed and "
                "epoch, first"
            )


def may_be_saved_by_a_handler() -> bool:
    """Whether the program handles one of the signals with which schedulers end a job."""
    numbers = signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2
    handlers = map(signal.getsignal, numbers)
    return any(callable(each) and each is not signal.default_int_handler for each in handlers)


def _checksum(state: Mapping[str, Any]) -> int:
    entries = (f"{key}={state[key]}" for key in sorted(state) if key != "checksum")
    return zlib.crc32(";".join(entries).encode())


def seal(state: dict[str, Any]) -> dict[str, Any]:
    return {**state, "checksum": _checksum(state)}


def check(state: Mapping[str, Any]) -> None:
    if not isinstance(state, Mapping) or not isinstance(state.get("version"), int):
        raise DataError("this is not the state of a pinfeed loader; pass what state_dict() gave")
    if state["version"] > _native.STATE_VERSION + ("mix_taken" in state):
        raise DataError(f"the state has version {state['version']}, of a newer pinfeed; upgrade")
    if any(key not in state for key in NATIVE_KEYS) or state.get("checksum") != _checksum(state):
        raise DataError("the state is damaged, or was edited; use another checkpoint")
