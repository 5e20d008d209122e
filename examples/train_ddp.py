#!/usr/bin/env python3
"""PyTorch's DistributedDataParallel on pinfeed's ranks, with a checkpoint that any job can resume.

    torchrun --nproc-per-node 2 --master-addr 127.0.0.1 examples/train_ddp.py

Any number of processes, one included, reaches the same weights: each step covers the same samples.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pinfeed
import torch
import torch.distributed as dist
from torch import nn

GLOBAL_BATCH = 64


def make_data() -> pinfeed.Source:
    """1,001 samples, so that the last step is short and one rank gets a padding row."""
    random = np.random.default_rng(0)
    x = random.standard_normal((1001, 16), np.float32)
    return pinfeed.open(x=x, y=x @ random.standard_normal((16, 1), np.float32))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--checkpoint", type=Path, help="resume from here, and save here")
    options = parser.parse_args()

    distributed = "RANK" in os.environ
    if distributed:
        dist.init_process_group("gloo")
    rank, world_size = (dist.get_rank(), dist.get_world_size()) if distributed else (0, 1)

    torch.manual_seed(0)
    model = nn.Linear(16, 1)
    loader = pinfeed.DataLoader(
        make_data(), GLOBAL_BATCH // world_size, shuffle=True, rank="auto", output="torch"
    )
    if options.checkpoint and options.checkpoint.exists():
        saved = torch.load(options.checkpoint)
        model.load_state_dict(saved["model"])
        loader.load_state_dict(saved["loader"])
    parallel = nn.parallel.DistributedDataParallel(model) if distributed else model

    for epoch in range(loader.epoch, options.epochs):
        loader.set_epoch(epoch)
        for batch in loader:
            real = torch.from_numpy(~batch.padding)
            errors = (parallel(batch["x"]) - batch["y"])[real]
            # DistributedDataParallel averages the ranks' gradients, and this makes it a sum.
            (errors.square().sum() * world_size / GLOBAL_BATCH).backward()
            with torch.no_grad():
                for parameter in model.parameters():
                    parameter -= 0.01 * parameter.grad
            model.zero_grad()

    if rank == 0:
        print("weights:", *(f"{weight:.7f}" for weight in model.weight.flatten().tolist()))
        if options.checkpoint:
            state = {"model": model.state_dict(), "loader": loader.state_dict()}
            torch.save(state, options.checkpoint)
    if distributed:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
