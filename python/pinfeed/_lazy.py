"""h5py's datasets and zarr's arrays, which are never loaded whole.

Where the library can open the same array by its path, it reads that, with no Python for a row.
Otherwise its workers index the object.
"""

import contextlib
import math
import os
import sys
from typing import Any

import numpy as np

from . import _checks, _native
from ._arrays import STORAGE, Array, array_at, is_instance
from ._errors import ArgumentError, Error
from ._lifetime import no_fork
from ._progress import open_source
from ._settings import Settings

# A dataset up to this size is copied if it could not be opened again once its file is closed.
_SMALL_BYTES = 1 << 20


def is_lazy(value: Any) -> bool:
    is_array = is_instance(value, "h5py", "Dataset") or is_instance(value, "zarr", "Array")
    return is_array and bool(value.shape) and value.dtype.name in STORAGE


def is_native(value: Any, insists: object) -> bool:
    """Whether a loader opens it. Release 1.0.0 runs one that has a length as a Python dataset."""
    return is_lazy(value) and bool(insists or not hasattr(type(value), "__len__"))


def members_of(value: Any) -> Any:
    """A group of zarr 3 as a mapping, like those of h5py and zarr 2; any other value as it is."""
    is_group = is_instance(value, "zarr", "Group") or is_instance(value, "h5py", "Group")
    if is_group and str(value.attrs.get("encoding-type")) in ("anndata", "csr_matrix"):
        raise ArgumentError("this group is AnnData's; pass the path of its file or store instead")
    if is_instance(value, "zarr", "Group") and hasattr(type(value), "members"):
        return {name: value[name] for name in sorted(value)}
    return value


def _numbers(address: int, count: int) -> Array:
    return array_at(None, address, (count,), STORAGE["int64"])


class Reader:
    """What the library calls, on several threads, with the addresses of its own arrays."""

    def __init__(self, array: Any) -> None:
        self.shape: tuple[int, ...] = tuple(array.shape)
        self.dtype = STORAGE[array.dtype.name]
        self._array = array

    def path(self) -> str | None:
        """An input from which the library would read the same values."""
        raise NotImplementedError

    def _rows(self, key: tuple[Any, ...]) -> Any:
        raise NotImplementedError

    def _points(self, places: tuple[Array, ...]) -> Any:
        raise NotImplementedError

    def read(self, rows: int, count: int, starts: int, sizes: int, out: int) -> None:
        start, size = (_numbers(at, len(self.shape) - 1).tolist() for at in (starts, sizes))
        rising, order = np.unique(_numbers(rows, count), return_inverse=True)
        first, last = int(rising[0]), int(rising[-1])
        chosen = slice(first, last + 1) if last - first < len(rising) else rising
        section = (slice(at, at + length) for at, length in zip(start, size, strict=True))
        values = self._rows((chosen, *section))
        array_at(None, out, (count, *size), self.dtype)[:] = values[order] if count > 1 else values

    def pick(self, places: int, count: int, out: int) -> None:
        points = np.unravel_index(_numbers(places, count), self.shape)
        array_at(None, out, (count,), self.dtype)[:] = self._points(points)

    def source(self, name: str) -> _native.Source:
        about = _checks.encoded(name), self.dtype.name, self.shape, self
        path = self.path()
        if path and not set(path) & set("*?[{"):
            with contextlib.suppress(Error):  # as for a filter that only Python has
                settings = Settings({"packed_values": "keep"}).native()
                stored = open_source((b"x=" + os.fsencode(path),), settings)
                return _native.lazy_source(*about, stored)
        return _native.lazy_source(*about)


class _Zarr(Reader):
    def path(self) -> str | None:
        array = self._array
        if type(array) is not sys.modules["zarr"].Array:
            return None
        store = array.store
        kind = f"{type(store).__module__}.{type(store).__name__}"
        if kind == "zarr.storage._local.LocalStore":
            root = store.root
        elif kind == "zarr.storage.DirectoryStore" and array.chunk_store is store:  # zarr 2
            if array.is_view:  # it has a shape, a type or filters of its own
                return None
            root = store.path
        else:
            return None
        return os.path.abspath(f"{root}/{array.path}")

    def _rows(self, key: tuple[Any, ...]) -> Any:
        with no_fork():
            return self._array.oindex[key]

    def _points(self, places: tuple[Array, ...]) -> Any:
        with no_fork():
            return self._array.vindex[places]


class _Hdf5(Reader):
    """It outlives its file, which a `with` block may close, and it can be pickled.

    It stays out of `no_fork`: h5py takes its own lock for a fork, which would then wait for ever.
    """

    def __init__(self, dataset: Any) -> None:
        super().__init__(dataset)
        file = dataset.file
        self._place: tuple[str, str] | None = None
        self._is_settled = file.mode == "r" and not file.swmr_mode
        self._is_settled &= type(dataset) is sys.modules["h5py"].Dataset
        with contextlib.suppress(OSError):
            # Its name may be relative to another folder, or be another file's by now.
            is_named = file.driver == "sec2" and os.path.samestat(
                os.fstat(file.id.get_vfd_handle()), os.stat(file.filename)
            )
            if is_named and dataset.name and file.get(dataset.name) == dataset:
                self._place = os.path.abspath(file.filename), dataset.name

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_array": None} if self._place else vars(self)

    def path(self) -> str | None:
        return ":".join(self._place) if self._place and self._is_settled else None

    def _dataset(self) -> Any:
        if not self._array:
            if not self._place:
                raise OSError("its h5py file is closed; keep that open while it is read")
            import h5py

            self._array = h5py.File(self._place[0], "r")[self._place[1]]
        return self._array

    def _rows(self, key: tuple[Any, ...]) -> Any:
        return self._dataset()[key]

    def _points(self, places: tuple[Array, ...]) -> Any:
        dataset = self._dataset()
        values, points = np.empty(len(places[0]), self.dtype), dataset.id.get_space()
        points.select_elements(np.stack(places, 1))
        dataset.id.read(sys.modules["h5py"].h5s.create_simple(values.shape), points, values)
        return values


def prepared(value: Any) -> Any:
    """A Reader for an h5py or zarr object, and any other value as it is."""
    if not is_lazy(value):
        return value
    if is_instance(value, "zarr", "Array"):
        return _Zarr(value)
    reader = _Hdf5(value)
    is_small = math.prod(reader.shape) * reader.dtype.itemsize <= _SMALL_BYTES
    return value[...] if is_small and not reader._place else reader
