#!/usr/bin/env python3
"""What Python costs: its import, its time for each batch, its rate against `pinfeed run`, and
prefetch around torch's loader. Ratios are medians of interleaved rounds.

    PYTHONPATH=build/python tools/bench/python_overhead.py DATA --pinfeed build/tools/cli/pinfeed
"""

import argparse
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pinfeed

NORMALISE = {"layout": "chw", "mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}
# The inputs, the batch size and the options, which have the same names on both sides.
WORKLOADS: dict[str, tuple[list[str], int, dict[str, Any]]] = {
    "A2": (["x={}/small_x.npy", "y={}/small_y.npy"], 256, NORMALISE),
    "B2": (["x={}/big_x.npy", "y={}/big_y.npy"], 64, NORMALISE),
    "C": (["{}/jpeg"], 64, {"random_resized_crop": 224, "flip": True, **NORMALISE}),
    "D1": (["{}/cells.h5ad"], 128, {"obs": "label"}),
}


def forever(loader: Iterable[Any]) -> Iterator[Any]:
    return itertools.chain.from_iterable(itertools.repeat(loader))


def python_rate(loader: Iterable[Any], seconds: float) -> float:
    """Batches per second from the first batch on, touching each field as a training loop would."""
    for count, batch in enumerate(forever(loader)):
        for name in batch:
            batch[name]
        if count == 0:
            start = time.perf_counter()
        elif (elapsed := time.perf_counter() - start) > seconds:
            break
    return count / elapsed


def command_rate(program: Path, arguments: list[Any], batches: int) -> float:
    command = [program, "run", *arguments, "--epochs", 10**6, "--max-batches", batches, "--json"]
    report = json.loads(subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL))
    return float(report["samples_per_second"] * report["batches"] / report["samples"])


def flags(options: dict[str, Any]) -> Iterator[Any]:
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield ",".join(map(str, value)) if isinstance(value, list) else value


def report(name: str, ratios: list[float], rate: float, of: str) -> None:
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"{name}: {median(ratios):.2f} of {of} ({spread}), at {rate:.0f} batches/s", flush=True)


def against_command(name: str, settings: argparse.Namespace) -> None:
    patterns, batch_size, options = WORKLOADS[name]
    inputs = [pattern.format(settings.data) for pattern in patterns]
    options = {**options, "batch_size": batch_size, "shuffle": True, "last_batch": "drop"}
    options["device"] = settings.device
    python_rate(pinfeed.DataLoader(pinfeed.open(inputs), **options), settings.seconds / 2)
    ratios = []
    for _ in range(settings.rounds):
        rate = python_rate(pinfeed.DataLoader(pinfeed.open(inputs), **options), settings.seconds)
        batches = round(rate * settings.seconds) + 1
        ratios.append(rate / command_rate(settings.pinfeed, [*inputs, *flags(options)], batches))
    report(name, ratios, rate, "pinfeed run")


def per_batch(settings: argparse.Namespace) -> None:
    """Two one-byte fields on the caller's own thread: an upper bound, with the library's share."""
    source = pinfeed.open(x=np.zeros(100_000, np.uint8), y=np.zeros(100_000, np.uint8))
    rate = python_rate(pinfeed.DataLoader(source, num_workers=0, device="host"), settings.seconds)
    print(f"batch: {1e6 / rate:.1f} microseconds")


def import_time(settings: argparse.Namespace) -> None:
    for statement in "import pinfeed", "from pinfeed import DataLoader":
        timer = f"from time import perf_counter as now; t = now(); {statement}; print(now() - t)"
        command = [sys.executable, "-c", timer]
        times = [float(subprocess.check_output(command)) for _ in range(settings.rounds)]
        print(f"{statement}: {1000 * median(times):.0f} ms")


class Jpegs:
    """Workload C, as a torch dataset."""

    def __init__(self, folder: Path) -> None:
        from torchvision.transforms import v2

        self.paths = sorted(folder.glob("*/*.jpg"))
        self.augment = v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> dict[str, Any]:
        from torchvision.io import decode_image

        return {"image": self.augment(decode_image(str(self.paths[index]), "RGB")), "label": index}


def around_torch(settings: argparse.Namespace) -> None:
    import torch

    def rate(loader: Iterable[Any]) -> float:
        start = time.perf_counter()
        return sum(1 for _ in loader) / (time.perf_counter() - start)

    jpegs = Jpegs(settings.data / "jpeg")
    loader = torch.utils.data.DataLoader(jpegs, 64, True, num_workers=2, persistent_workers=True)
    rate(loader)
    wrapped = pinfeed.prefetch(loader, pinfeed.open_device(settings.device))
    rates = [(rate(wrapped), rate(loader)) for _ in range(settings.rounds)]
    report("prefetch", [ours / bare for ours, bare in rates], rates[-1][0], "torch alone")


def main() -> None:
    others = {"import": import_time, "batch": per_batch, "prefetch": around_torch}
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("data", type=Path, help="the folder of the benchmark's data")
    parser.add_argument("names", nargs="*", help=f"default: {' '.join([*WORKLOADS, *others])}")
    parser.add_argument("--pinfeed", type=Path, default="pinfeed")
    parser.add_argument("--device", default="opencl")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2)
    settings = parser.parse_intermixed_args()
    if unknown := set(settings.names) - {*WORKLOADS, *others}:
        parser.error(f"nothing is called {', '.join(sorted(unknown))}")
    for name in settings.names or [*WORKLOADS, *others]:
        if name in others:
            others[name](settings)
        else:
            against_command(name, settings)


if __name__ == "__main__":
    main()
