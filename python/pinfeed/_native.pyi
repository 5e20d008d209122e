from collections.abc import Callable
from typing import Any, TypeAlias, final

VERSION: str
STATE_VERSION: int

_Memory: TypeAlias = Any  # anything with the buffer protocol
_Shape: TypeAlias = tuple[int, ...]
_Tensor: TypeAlias = tuple[str, str, _Shape, int]  # name, dtype, shape, handle
_State: TypeAlias = tuple[int, ...]  # pinfeed_state's members, from version on

@final
class Device:
    def info(self) -> dict[str, Any]: ...
    def opencl(self) -> tuple[int, int]: ...  # cl_context and cl_device_id, or zeros

@final
class Pinned:
    def __new__(cls, device: Device, size: int, /) -> Pinned: ...
    @property
    def address(self) -> int: ...

@final
class Event:
    def done(self) -> bool: ...
    def wait(self) -> None: ...

@final
class Buffer:
    def __new__(cls, device: Device, size: int, /) -> Buffer: ...
    @property
    def handle(self) -> int: ...
    def upload(self, data: _Memory, /) -> Event: ...
    def read(self, out: _Memory, /) -> None: ...

@final
class View:
    def __new__(cls, owner: object, address: int, size: int, /) -> View: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Source:
    def fields(self) -> tuple[dict[str, Any], ...]: ...
    def length(self) -> int: ...
    def format(self) -> str: ...
    def subset(self, indices: _Memory, /) -> Source: ...

@final
class Batch:
    fence: Callable[[], object] | None
    def field(self, index: int, /) -> _Tensor: ...
    def read(self, index: int, out: _Memory, /) -> None: ...
    def info(self) -> tuple[int, int, int, int]: ...  # epoch, position, rows, samples
    def indices(self) -> bytearray: ...
    def padding(self) -> bytearray: ...

@final
class Loader:
    def __new__(
        cls,
        source: Source,
        /,
        *,
        batch_size: int = ...,
        seed: int = ...,
        last_batch: int = ...,
        shuffle: bool = ...,
        index_field: bool = ...,
        trace: bool = ...,
        sampler: tuple[Any, ...] | None = ...,
        ranks: tuple[int, int, int, int] | None = ...,
        transforms: tuple[tuple[Any, ...], ...] = ...,
        device: Device | str | None = ...,
        transfer: int = ...,
        pin_memory: int = ...,
        non_blocking: int = ...,
        device_transforms: int = ...,
        device_timeout_ms: int = ...,
        workers: int = ...,
        prefetch: int = ...,
        bind: int = ...,
        topology: bytes | None = ...,
        memory_budget: int = ...,
    ) -> Loader: ...
    @property
    def notices(self) -> list[tuple[int, bytes]]: ...
    @property
    def position(self) -> int: ...
    def start(self) -> Device: ...
    def next(self, timeout: float, /) -> Batch | None: ...
    def seek(self, epoch: int, position: int, /) -> None: ...
    def set_order(self, indices: _Memory, batch_sizes: _Memory | None, /) -> None: ...
    def get_state(self) -> _State: ...
    def set_state(self, state: _State, /) -> None: ...
    def write_trace(self, path: bytes, /) -> None: ...
    def stats(self) -> dict[str, Any]: ...
    def info(self) -> dict[str, Any]: ...
    def fields(self) -> list[_Tensor]: ...
    def close(self) -> None: ...

def open_device(string: str | None, /) -> Device: ...
def wrap_opencl(context: int, device_id: int, /) -> Device: ...
def list_devices() -> list[dict[str, Any]]: ...
def list_problems() -> list[bytes]: ...
def launcher_ranks() -> tuple[int, int, int, int]: ...
def open_source(
    inputs: tuple[bytes, ...],
    io: int,
    memory_budget: int,
    resize: int,
    resize_to: tuple[int, int],
    center_crop: int,
    random_resized_crop: int,
    max_size: tuple[int, int],
    on_error: int,
    flip: bool,
    ignore_exif: bool,
    cache: bool,
    join_vars: int,
    layer: str | None,
    obs: tuple[bytes, ...],
    obsm: tuple[bytes, ...],
    layers: tuple[bytes, ...],
    genes: tuple[bytes, ...],
    file_field: str | None,
    crop_scale: tuple[float, float],
    crop_ratio: tuple[float, float],
) -> Source: ...
def array_source(
    name: bytes,
    dtype: str,
    shape: _Shape,
    data: memoryview,
    row_pointer_dtype: str = ...,
    row_pointers: memoryview = ...,
    column_dtype: str = ...,
    columns: memoryview = ...,
    /,
) -> Source: ...
def function_source(
    fill: Callable[[int, int], tuple[int, int]],
    length: int,
    dtype: str,
    shape: _Shape,
    ragged: bool,
    /,
) -> Source: ...
def combine_sources(parts: tuple[Source, ...], side_by_side: bool, /) -> Source: ...
def save_state(state: _State, path: bytes, /) -> None: ...
def load_state(path: bytes, /) -> _State: ...
def dlpack(
    owner: object,
    address: int,
    device: tuple[int, int],
    dtype: tuple[int, int],
    shape: _Shape,
    versioned: bool,
    copied: bool,
    /,
) -> object: ...
