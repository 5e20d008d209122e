"""Exceptions. Each is a pinfeed.Error, and also the built-in type that a caller would expect."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

from . import _native
from ._options import respell


class Error(Exception):
    """The base of everything that the library reports."""


class ArgumentError(Error, ValueError):
    """An option is malformed, or conflicts with another."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file does not exist."""


class DataError(Error, ValueError):
    """The data or the state is damaged, or does not fit the options."""


class UnsupportedError(Error, NotImplementedError):
    """This build, device or source cannot do it."""


class OutOfMemoryError(Error, MemoryError):
    """Host memory, device memory or the budget has run out."""


class DeviceError(Error, RuntimeError):
    """The device is missing or has failed."""


class UsageError(Error, RuntimeError):
    """The call is not allowed now, as after fork()."""


class SystemRefusalError(Error, OSError):
    """The operating system refused, as when it is out of threads."""


class TimedOutError(Error, RuntimeError, TimeoutError):
    """No batch came within `timeout`. Nothing was lost, so the iterator can be asked again."""


class PinfeedWarning(UserWarning):
    """A skipped sample, or a setting that is probably a mistake."""


_BY_STATUS: dict[int, type[Error]] = {
    2: TimedOutError,
    -1: ArgumentError,
    -2: FileError,
    -3: DataError,
    -4: UnsupportedError,
    -5: OutOfMemoryError,
    -6: DeviceError,
    -7: UsageError,
    -8: SystemRefusalError,
}


def printable(message: bytes) -> str:
    """A message of the library, with options spelled as keywords.

    It may quote names from the data, which must not be able to steer a terminal.
    """
    text = respell(message.decode(errors="backslashreplace"))
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def warn(message: bytes) -> None:
    """Gives a warning of the library, at the nearest line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(printable(message), PinfeedWarning, stacklevel=level)


def as_failure(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a reader of data that the library calls: an exception becomes a status and a message."""

    def reporting(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            kind, message = type(error), str(error).strip() or type(error).__name__
            if isinstance(error, MemoryError):
                kind, message = OutOfMemoryError, "out of memory"
            elif isinstance(error, NotImplementedError):
                kind = UnsupportedError
            elif isinstance(error, FileError) or getattr(error, "errno", None):
                kind = FileError
            elif not isinstance(error, Error):
                kind, message = DataError, f"it is damaged or truncated: {message}"
            status = next((code for code, each in _BY_STATUS.items() if each is kind), -3)
            return status, message.replace("\0", "").encode(errors="backslashreplace")

    return reporting


def _from_status(status: int, message: bytes) -> Error:
    kind = _BY_STATUS.get(status, Error)
    if kind is FileError and b"No such file" in message:
        kind = MissingFileError
    return kind(printable(message))


_native.raise_with(_from_status)
