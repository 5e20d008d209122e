"""One of two processes, each with two devices. test_jax.py starts them."""

import sys
import warnings

import jax
import numpy as np
import pinfeed
import pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from numpy.testing import assert_array_equal

warnings.simplefilter("error", pinfeed.PinfeedWarning)
address, process = sys.argv[1], int(sys.argv[2])
jax.distributed.initialize(address, 2, process, coordinator_bind_address=address)
grid = np.array(jax.devices()).reshape(2, 2)  # a row for each process
IMAGES = np.random.default_rng(0).integers(0, 256, (44, 6, 6, 3), np.uint8)
SOURCE = pinfeed.open(x=IMAGES, y=np.arange(44))
OPTIONS = {"shuffle": True, "seed": 3, "mean": 120, "std": 60, "index_field": True}
OPTIONS["augment"] = [pinfeed.ops.RandomCrop(4)]


def by_rows(devices):
    return NamedSharding(Mesh(devices, ("data", "model")), PartitionSpec("data"))


def check_against_one_process(sharding, share, state=None, **options):
    loader = pinfeed.jax.DataLoader(SOURCE, 8, sharding=sharding, **OPTIONS, **options)
    alone = pinfeed.DataLoader(SOURCE, 8, output="numpy", rank=0, **OPTIONS, **options)
    for each in (loader, alone) if state else ():
        each.load_state_dict(state)
    rows = 0
    for batch, wanted in zip(loader, alone, strict=True):
        rows += len(wanted["y"])
        state = state or loader.state_dict()
        for name, array in batch.items():
            assert (array.shape, array.sharding) == (wanted[name].shape, sharding)
            for shard in array.addressable_shards:
                assert_array_equal(shard.data, wanted[name][shard.index])
    assert loader.stats()["batches"] and loader.stats()["samples"] <= rows * share
    return state


saved = check_against_one_process(by_rows(grid.reshape(4, 1)), 1 / 2)
check_against_one_process(by_rows(grid), 1 / 2, saved, last_batch="pad")
check_against_one_process(by_rows(grid.T), 1, saved)  # each process needs every row

# Each process holds runs that are not neighbours.
mixed = pinfeed.jax.DataLoader(SOURCE, 8, True, sharding=by_rows(grid.T.reshape(4, 1)))
assert sum(int((batch["y"] ** 2).sum()) for batch in mixed) == (np.arange(44) ** 2).sum()

for batch, start in zip(
    pinfeed.jax.DataLoader(range(16), 8, sharding=by_rows(grid)), (0, 8), strict=True
):
    assert_array_equal(batch.addressable_data(0), start + 4 * process + np.arange(4))

local = pinfeed.jax.DataLoader(SOURCE, 22)
assert_array_equal(next(iter(local))["y"], np.arange(22) + 22 * process)

part = pinfeed.to_device(np.full(2, process), by_rows(grid))
assert (part.shape, int(part.sum())) == ((4,), 2)

with pytest.raises(pinfeed.ArgumentError, match="leave out rank"):
    pinfeed.DataLoader(SOURCE, 8, device=by_rows(grid), rank=0)
print("checked", flush=True)
