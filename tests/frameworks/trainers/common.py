"""For the jobs, which run as two processes and check what both have seen."""

import gc

import numpy as np
import pinfeed
import torch.distributed as dist
from pinfeed import ops
from pinfeed.torch import DataLoader

# In the last of four steps, only one rank has a sample left.
SAMPLES, ROWS, STEPS = 25, 4, 4


def source(samples=SAMPLES):
    images = np.random.default_rng(0).integers(0, 256, (samples, 8, 8, 1), np.uint8)
    return pinfeed.open(x=images, y=np.arange(samples))


def loader(samples=SAMPLES, **options):
    return DataLoader(source(samples), ROWS, augment=ops.RandomCrop(2), std=255, **options)


def record(batch):
    """Each sample's number, with its crop."""
    assert batch["x"].shape[1:] == (2, 2, 1) and batch["x"].max() <= 1
    return list(zip(batch["y"].tolist(), batch["x"].flatten(1).tolist(), strict=True))


def numbers(steps):
    return [number for step in steps for number, _ in step]


def of_both(values):
    gathered = [None, None]
    dist.all_gather_object(gathered, values)
    return gathered[0] + gathered[1]


def check_epochs(steps, count, repeats=0):
    """Every epoch has each sample, in an order of its own."""
    assert len(steps) == count * STEPS
    orders = [of_both(numbers(steps[at : at + STEPS])) for at in range(0, len(steps), STEPS)]
    for order in orders:
        assert set(order) == set(range(SAMPLES)) and len(order) == SAMPLES + repeats, order
    assert len(set(map(tuple, orders))) == count


def finish():
    """A thread of gloo that outlives the interpreter can abort the process."""
    gc.collect()
    dist.destroy_process_group()
    print("checked")
