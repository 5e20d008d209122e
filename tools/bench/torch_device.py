#!/usr/bin/env python3
"""Measures how long a consumer waits on the tests' torch device, whose copies each start late.

The step sleeps, as a host does while a device computes.
"""

import argparse
import runpy
import statistics
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pinfeed
from pinfeed.torch import DataLoader

SETUP = runpy.run_path(str(Path(__file__).parents[2] / "tests/frameworks/device_setup.py"))
ROWS, STEPS, WARM_STEPS = 64, 40, 4
NORMALISE = {"mean": 120, "std": 60, "layout": "chw"}


def waiting_share(batches: Iterable[Any], step_seconds: float) -> float:
    waits, asked = [], time.perf_counter()
    for batch in batches:
        assert batch["x"].device.type == "late"
        waits.append(time.perf_counter() - asked)
        time.sleep(step_seconds)
        asked = time.perf_counter()
    waited = statistics.mean(waits[WARM_STEPS:])
    return waited / (waited + step_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--young", action="store_true", help="only allocation and copy")
    parser.add_argument("--step-ms", type=float, default=30)
    parser.add_argument("--delay-us", type=int, default=3000, help="before each command")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        SETUP["start"](SETUP["build"](folder), options.young).late_set_delay(options.delay_us)

    images = np.random.default_rng(0).integers(0, 256, (ROWS * STEPS, 64, 64, 3), np.uint8)
    source = pinfeed.open(images)
    samples = [{"x": image} for image in images]
    loaders = {
        "native": DataLoader(source, ROWS, True, device="late", **NORMALISE),
        "Python dataset": DataLoader(samples, ROWS, True, device="late"),
    }
    shares: dict[str, list[float]] = {name: [] for name in loaders}
    for _ in range(options.rounds):
        for name, loader in loaders.items():
            shares[name].append(waiting_share(loader, options.step_ms / 1000))
    for name, each in shares.items():
        print(f"{name:16}{statistics.median(each):6.1%} ({min(each):.1%} to {max(each):.1%})")


if __name__ == "__main__":
    main()
