"""Training batches from files to accelerators.

>>> loader = pinfeed.DataLoader(pinfeed.open(x="images.npy", y="labels.npy"), batch_size=256)
>>> for batch in loader:
...     batch["x"].numpy()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._errors import (
    ArgumentError,
    DataError,
    DeviceError,
    Error,
    FileError,
    MissingFileError,
    OutOfMemoryError,
    PinfeedWarning,
    SystemRefusalError,
    TimedOutError,
    UnsupportedError,
    UsageError,
)
from ._native import VERSION as __version__

if TYPE_CHECKING:
    from . import ops
    from ._ann import AnnBatch, AnnLoader
    from ._batch import Batch
    from ._bundled import simdevice_path
    from ._cache import CacheInfo, cache_info, clear_cache
    from ._collate import default_collate
    from ._device import Device, DeviceInfo, device_problems, devices, open_device
    from ._loader import DataLoader
    from ._memory import pin_memory, to_device
    from ._open import open
    from ._pool import pinned_pool
    from ._prefetch import prefetch
    from ._preprocessor import DataPreprocessor
    from ._sequences import Sequences
    from ._source import Field, Source, concat, join, mix
    from ._tensor import Tensor
    from ._transform import Transform
    from ._workers import WorkerInfo, get_worker_info

__all__ = [
    "AnnBatch",
    "AnnLoader",
    "ArgumentError",
    "Batch",
    "CacheInfo",
    "DataError",
    "DataLoader",
    "DataPreprocessor",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "Field",
    "FileError",
    "MissingFileError",
    "OutOfMemoryError",
    "PinfeedWarning",
    "Sequences",
    "Source",
    "SystemRefusalError",
    "Tensor",
    "TimedOutError",
    "Transform",
    "UnsupportedError",
    "UsageError",
    "WorkerInfo",
    "__version__",
    "cache_info",
    "clear_cache",
    "concat",
    "default_collate",
    "device_problems",
    "devices",
    "get_worker_info",
    "join",
    "mix",
    "open",
    "open_device",
    "ops",
    "pin_memory",
    "pinned_pool",
    "prefetch",
    "simdevice_path",
    "to_device",
]

# Importing NumPy would be nearly all of the import's time, so names load on first use.
_HOMES = {
    "_ann": ("AnnBatch", "AnnLoader"),
    "_batch": ("Batch",),
    "_bundled": ("simdevice_path",),
    "_cache": ("CacheInfo", "cache_info", "clear_cache"),
    "_collate": ("default_collate",),
    "_device": ("Device", "DeviceInfo", "device_problems", "devices", "open_device"),
    "_loader": ("DataLoader",),
    "_memory": ("pin_memory", "to_device"),
    "_open": ("open",),
    "_pool": ("pinned_pool",),
    "_prefetch": ("prefetch",),
    "_preprocessor": ("DataPreprocessor",),
    "_sequences": ("Sequences",),
    "_source": ("Field", "Source", "concat", "join", "mix"),
    "_tensor": ("Tensor",),
    "_transform": ("Transform",),
    "_workers": ("WorkerInfo", "get_worker_info"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("ops", "torch", "jax"):
            return import_module(f".{name}", __name__)
        for home, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(f".{home}", __name__), name)
                return value
        raise AttributeError(f"module 'pinfeed' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
