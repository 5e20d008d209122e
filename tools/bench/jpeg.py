#!/usr/bin/env python3
"""Times folders of JPEGs in their first epoch and in later ones, against another build of pinfeed.

Each folder's files are linked again and again, until an epoch is long enough to time.
"""

import argparse
import itertools
import tempfile
from pathlib import Path
from statistics import median

from contenders import Figures, run_json, warm
from workloads import JPEG

EPOCH_BYTES = 64 << 20
LATER_EPOCHS = 2


def link_files(folder: Path, into: Path) -> None:
    files = sorted(folder.rglob("*.jpg"))
    count = EPOCH_BYTES * len(files) // sum(file.stat().st_size for file in files)
    for number, file in enumerate(itertools.islice(itertools.cycle(files), min(count, 2000))):
        (into / f"{number}.jpg").symlink_to(file.resolve())
    warm(into.iterdir())


def run(program: Path, folder: Path, epochs: int, *options: str) -> Figures:
    command = [program, "run", folder, *JPEG.split()[1:], "--shuffle", "--device", "opencl:cpu"]
    with tempfile.TemporaryDirectory() as empty:  # so that each run makes its own checkpoints
        command += ["--epochs", epochs, "--json", *options]
        return run_json(command, PINFEED_CACHE_DIR=empty).report


def rates(program: Path, folder: Path, batch: str) -> tuple[float, float]:
    """Of the first epoch, from its first batch on; and of the later ones."""
    first, whole = (run(program, folder, n, "--batch-size", batch) for n in (1, 1 + LATER_EPOCHS))
    seconds = [(r["samples"] - r["batch_size"]) / r["samples_per_second"] for r in (first, whole)]
    return first["samples_per_second"], LATER_EPOCHS * first["samples"] / (seconds[1] - seconds[0])


def spread(values: list[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def compare(options: argparse.Namespace, name: str, folder: Path) -> None:
    batch = "64" if len(list(folder.iterdir())) > 512 else "4"
    rounds = [
        [rates(program, folder, batch) for program in (options.pinfeed, options.against)]
        for _ in range(options.rounds)
    ]
    for part, epochs in enumerate(("first", "later")):
        ours = median(new[part] for new, _ in rounds)
        ratios = [new[part] / old[part] for new, old in rounds]
        print(f"| {name} | {epochs} | {ours:,.0f} | {spread(ratios)} |", flush=True)


def compare_places(options: argparse.Namespace, name: str, folder: Path) -> None:
    for epochs in 1, 10:
        host, device = (
            run(options.pinfeed, folder, epochs, "--decode", where)["worker_cpu_seconds"]
            for where in ("host", "device")
        )
        print(
            f"| {name} | {epochs} | {host:.2f} | {device:.2f} | {device / host:.2f} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--pinfeed", type=Path, default=Path("build/tools/cli/pinfeed"))
    parser.add_argument(
        "--against",
        type=Path,
        help="the other build; without it, give the workers' CPU seconds for each --decode",
    )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as linked:
            link_files(folder, Path(linked))
            (compare if options.against else compare_places)(options, folder.name, Path(linked))


if __name__ == "__main__":
    main()
