"""A JAX device or sharding as a Driver."""

import functools
from typing import Any

import jax
import numpy as np

from ._arrays import STORAGE, Array, address, as_jax_values, is_numeric, on_host
from ._framework import Buffer, Driver, Event, Plan
from ._jax_plan import run_on_device
from ._jax_sharding import RowSharding, row_sharding
from ._tree import is_container

_ALIGNMENT = 256  # from which JAX takes host memory as it is


def _aligned_copy(values: Array) -> Array:
    block = np.empty(values.nbytes + _ALIGNMENT, np.uint8)
    start = -address(block) % _ALIGNMENT
    copy = block[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def _shares_host_memory(device: Any) -> bool:
    """On the CPU, an array is the very memory that it was put from, whatever may_alias says."""
    values = _aligned_copy(np.zeros(1 << 20, np.uint8))
    array = jax.device_put(values, device).block_until_ready()
    values[0] = 1
    return bool(np.asarray(array)[0])


class _Ready:
    def __init__(self, array: Any) -> None:
        self._array = array

    def query(self) -> bool:
        array = self._array
        if array is not None and all(each.data.is_ready() for each in array.addressable_shards):
            self.wait()  # for its error, if it has one
        return self._array is None

    def wait(self) -> None:
        """It then lets go of the array, which the consumer may donate."""
        if (array := self._array) is not None:
            array.block_until_ready()
            self._array = None


class JaxDriver(Driver):
    output = backend = "jax"
    rows: RowSharding

    def __init__(self, device: Any) -> None:
        super().__init__()
        self.rows = row_sharding(device)
        sharding = self.rows.sharding
        first = min(sharding.addressable_devices, key=lambda each: each.id)
        self.index, self.name = first.id, first.device_kind
        self.runs_plans = sharding.memory_kind in (None, first.default_memory().kind)
        self._must_copy = _shares_host_memory(
            jax.sharding.SingleDeviceSharding(first, memory_kind=sharding.memory_kind)
        )

    def write(
        self, buffer: Buffer, offset: int, start: int, size: int, blocking: bool
    ) -> Event | None:
        event = super().write(buffer, offset, start, size, False)
        if blocking and isinstance(event, _Ready):
            event.wait()
        return None if blocking else event

    def pinned_copy(self, array: Any) -> Any:
        values, dtype_name = on_host(array)
        return _aligned_copy(values).view(jax.numpy.dtype(dtype_name))

    def upload(self, buffer: Buffer, values: Array, blocking: bool) -> Any:
        """A plan uploads its own input, since only it knows which bytes each device needs."""
        return None if buffer.for_plan else self._put(values, buffer.dtype_name)

    def _put(self, stored: Array, dtype_name: str) -> Any:
        values = as_jax_values(stored, dtype_name)

        def shard(device: Any, index: tuple[slice, ...]) -> Any:
            piece = np.asarray(values[index])
            return jax.device_put(_aligned_copy(piece) if self._must_copy else piece, device)

        return self.rows.assemble(values.shape, shard)

    def overwrite(self, buffer: Buffer, offset: int, data: Array, blocking: bool) -> None:
        """Only a sample that was skipped needs this, so it may well go through the host."""
        values = self.download(buffer)
        values.reshape(-1).view(np.uint8)[offset : offset + len(data)] = data
        buffer.array = self._put(values, buffer.dtype_name)

    def moves_itself(self, data: Any) -> bool:
        """So does a class that only JAX knows as a pytree."""
        if isinstance(data, jax.Array):
            return True
        return data is not None and not is_container(data) and not jax.tree_util.all_leaves([data])

    def move(self, buffer: Buffer, data: Any) -> None:
        if isinstance(data, jax.Array):
            self.retype(buffer, data.dtype.name, data.shape)
        buffer.array = jax.block_until_ready(jax.tree.map(self._move_leaf, data))

    def _move_leaf(self, leaf: Any) -> Any:
        if isinstance(leaf, jax.Array):
            if not (self.rows.spans_processes and leaf.is_fully_addressable):
                return jax.device_put(leaf, self.rows.for_axes(leaf.ndim))
        elif not is_numeric(leaf):
            return leaf
        return self._put(*on_host(leaf))  # this process's part, like any other array

    def compile(self, plan: Plan) -> Any:
        # With images of mixed size, nearly every batch would be compiled anew.
        if plan.kind == "ragged" or not plan.shrinks_transfer:
            return None
        # Where JAX narrows int64, only the host can say that a value would wrap.
        narrowed = jax.dtypes.canonicalize_dtype(plan.output_dtype)
        if plan.widens and not np.can_cast(plan.input_dtype, narrowed):
            return None

        def run(
            _: None, staging: Array, rows: int, height: int, width: int, shape: tuple[int, ...]
        ) -> Any:
            def shard(device: Any, index: tuple[slice, ...]) -> Any:
                put = functools.partial(jax.device_put, device=device)
                # The caller's mesh would claim the computation for all of its devices.
                with jax.set_mesh(None):
                    whole = run_on_device(plan, staging, index[0], (height, width), shape[1:], put)
                    return whole[(slice(None), *index[1:])]

            return self.rows.assemble(shape, shard)

        return run

    def mark(self, buffer: Buffer) -> Event | None:
        return None if buffer.array is None else _Ready(buffer.array)

    def hand_over(self, buffer: Buffer) -> Any:
        if buffer.array is None:  # nothing is written to an array without elements
            return self._put(np.empty(buffer.shape, STORAGE[buffer.dtype_name]), buffer.dtype_name)
        if isinstance(buffer.event, _Ready):
            buffer.event.wait()
        return buffer.array

    def download(self, buffer: Buffer) -> Array:
        values = np.zeros(buffer.shape, jax.numpy.dtype(buffer.dtype_name))
        self.rows.copy_to_host(self.hand_over(buffer), values)
        return values.view(STORAGE[buffer.dtype_name])
