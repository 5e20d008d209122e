"""Which rows of a batch each JAX device holds, and so which this process loads."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax.sharding import NamedSharding, PartitionSpec, SingleDeviceSharding

from ._errors import ArgumentError
from ._order import GivenRanks, Ranks, job_ranks

Shape = tuple[int, ...]


@functools.cache
def row_sharding(device: Any) -> "RowSharding":
    return RowSharding(SingleDeviceSharding(device) if isinstance(device, jax.Device) else device)


class RowSharding:
    """A sharding, for arrays of any number of axes. It cuts the first into `parts` equal runs.

    Processes that hold the same runs are one rank, and load the same rows.
    """

    def __init__(self, sharding: Any) -> None:
        self.sharding = sharding
        if isinstance(sharding, NamedSharding):
            sharding = self.for_axes(1)
        devices = len(sharding.device_set)
        starts = {
            device: index[0].start or 0
            for device, index in sharding.devices_indices_map((devices,)).items()
        }
        self.parts = len(set(starts.values()))
        runs: dict[int, set[int]] = {}
        for device, start in starts.items():
            runs.setdefault(device.process_index, set()).add(start * self.parts // devices)
        shares = sorted({tuple(sorted(each)) for each in runs.values()})
        if jax.process_index() not in runs:
            raise ArgumentError(f"this process has none of the devices of {self.sharding}")
        if {len(share) * len(shares) for share in shares} != {self.parts}:
            raise ArgumentError(
                "the processes must hold equal shares of the rows, which are the same or do not "
                f"overlap; they do not under {self.sharding}"
            )
        self._runs = tuple(sorted(runs[jax.process_index()]))
        self._rank, self.shares = shares.index(self._runs), len(shares)
        self.spans_processes = len(runs) > 1
        self._shards = functools.lru_cache(64)(self._find_shards)

    def ranks(self, given: GivenRanks) -> GivenRanks:
        """Where the sharding spans processes, it alone can say which loads what."""
        if not self.spans_processes:
            return given
        ranks = given if isinstance(given, Ranks) else job_ranks()
        if ranks is given and ranks[:2] != (self._rank, self.shares):
            raise ArgumentError(
                f"the sharding gives this process part {self._rank} of {self.shares}; leave out "
                "rank and world_size"
            )
        return ranks._replace(rank=self._rank, world_size=self.shares)

    def local_rows(self, batch_size: int) -> int:
        if batch_size % self.parts:
            raise ArgumentError(
                f"batch_size counts the rows of all devices, so it must be a multiple of "
                f"{self.parts} for this sharding, not {batch_size}"
            )
        return batch_size // self.shares

    def for_axes(self, count: int) -> Any:
        """Labels have fewer axes than the images that a spec was written for."""
        whole = self.sharding
        if not isinstance(whole, NamedSharding) or len(whole.spec) <= count:
            return whole
        spec = PartitionSpec(*tuple(whole.spec)[:count])
        return NamedSharding(whole.mesh, spec, memory_kind=whole.memory_kind)

    def _find_shards(self, shape: Shape) -> tuple[Shape, Any, list[tuple[Any, tuple[slice, ...]]]]:
        sharding = self.for_axes(len(shape))
        whole = (shape[0] * self.shares, *shape[1:]) if shape else ()
        if whole and whole[0] % self.parts:
            raise ArgumentError(
                f"the sharding cannot cut {whole[0]} rows into {self.parts} equal parts; if that "
                'is the last batch, pass drop_last=True or last_batch="pad"'
            )
        shards = []
        for device, index in sharding.addressable_devices_indices_map(whole).items():
            if whole and (rows := whole[0] // self.parts):
                first = self._runs.index((index[0].start or 0) // rows) * rows
                index = (slice(first, first + rows), *index[1:])
            shards.append((SingleDeviceSharding(device, memory_kind=sharding.memory_kind), index))
        return whole, sharding, shards

    def assemble(self, shape: Shape, shard: Callable[[Any, tuple[slice, ...]], Any]) -> Any:
        """The array of which this process has `shape`. `shard` puts a slice of that on a device."""
        whole, sharding, shards = self._shards(shape)
        arrays = [shard(device, index) for device, index in shards]
        return jax.make_array_from_single_device_arrays(whole, sharding, arrays)

    def copy_to_host(self, array: Any, out: Any) -> None:
        """The inverse of assemble()."""
        held = {shard.device: shard.data for shard in array.addressable_shards}
        for device, index in self._shards(out.shape)[2]:
            (only,) = device.device_set
            out[index] = held[only]
