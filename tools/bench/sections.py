"""The measurements that involve no peer. Each gives the rows of one table."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from contenders import Contender, Figures, Pinfeed, Setup, Unavailable, files_in, run_json, warm
from race import median_of, race, ratios
from workloads import SAMPLES, SMALL, WORKLOADS, Workload

MIB = 1 << 20
Rows = Iterator[Figures]
# Who fills the page cache decides the size of its pages, which matters most for short rows.
TENFOLD_CASES = [("A1", "pinfeed"), *((name, "read()") for name in ("A1", "B1", "C", "D1"))]
# Mapped files of these sizes load in pieces of 2 MiB. Other reads are of a sample's size.
COLD_CASES = [(name, io) for name in ("A1", "B1", "D1") for io in ("map", "read")] + [("C", "read")]


def duel(setup: Setup, base: Callable[[], Contender], other: Callable[[], Contender]) -> Figures:
    results = race(setup, {"base": base, "other": other})
    for result in results.values():
        if "missing" in result:
            raise Unavailable(result["missing"])
    return results | {"ratio": median(ratios(results["other"], results["base"]))}


def need_folder(setup: Setup, name: str) -> Path:
    if not (setup.data / name).is_dir():
        raise Unavailable("its data is missing; run `bench.py data --large`")
    return setup.data / name


def evict(paths: Iterable[Path]) -> None:
    for path in files_in(paths):
        with path.open("rb") as file:
            os.fdatasync(file.fileno())  # dirty pages would stay
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run_once(
    setup: Setup, workload: Workload, *extra: object, folder: Path | None = None, **variables: str
) -> Figures:
    command = [setup.pinfeed, "run", *workload.arguments.split(), "--batch-size", workload.batch]
    command += ["--shuffle", "--json", *extra]
    return run_json(command, folder or setup.data, **variables).report


def tenfold(setup: Setup) -> Rows:
    """Ten times the dataset, in the page cache"""
    folder = need_folder(setup, "tenfold")
    for name, loader in TENFOLD_CASES:
        workload = WORKLOADS[name]
        for side in (setup.data, folder):
            evict(side.glob(workload.files))
            if loader == "pinfeed":
                run_once(setup, workload, "--device", "host", folder=side)
        # The first epoch also maps each page of the files; leave it out on both sides.
        epoch = SAMPLES[workload.dataset] // workload.batch if workload.moves else 0
        results = duel(
            setup,
            partial(Pinfeed, setup, workload._replace(fill_batches=epoch)),
            partial(Pinfeed, setup, workload._replace(fill_batches=10 * epoch), folder=folder.name),
        )
        evict(folder.glob(workload.files))
        yield {
            "Workload": name,
            "Cache filled by": loader,
            "Samples/s": median_of(results["base"]),
            "Samples/s, tenfold": median_of(results["other"]),
            "Ratio": results["ratio"],
            "Own MiB": median_of(results["base"], "own_bytes") / MIB,
            "Own MiB, tenfold": median_of(results["other"], "own_bytes") / MIB,
        }


def fio_rate(setup: Setup, read_bytes: int) -> float:
    command = ["fio", "--name=cold", "--filename=big_x.npy", "--readonly", "--rw=randread"]
    command += [f"--bs={read_bytes}", "--direct=1", "--ioengine=libaio", "--iodepth=32"]
    # Direct reads pass the cache by, and emptying it would count against fio's time.
    command += ["--invalidate=0", "--ramp_time=100ms"]
    command += ["--time_based", f"--runtime={setup.seconds * 500:.0f}ms", "--output-format=json"]
    return run_json(command, setup.data).report["jobs"][0]["read"]["bw_bytes"]


def cold(setup: Setup) -> Rows:
    """One shuffled epoch from a cold page cache, against fio's random reads of the same size"""
    for name, io in COLD_CASES:
        workload = WORKLOADS[name]
        files = files_in(setup.data.glob(workload.files))
        total = sum(file.stat().st_size for file in files)
        sample_bytes = -(-total // SAMPLES[workload.dataset] // 4096) * 4096  # direct reads align
        read_bytes = 2 * MIB if io == "map" else sample_bytes
        ours, disk, cached = [], [], []
        for _ in range(setup.rounds):
            disk.append(fio_rate(setup, read_bytes))
            evict(files)
            for rates in (ours, cached):
                report = run_once(setup, workload, "--device=host", "--cache-size=0", "--io", io)
                rates.append(total / report["seconds"])
        yield {
            "Workload": name,
            "`--io`": io,
            "Read size": read_bytes,
            "pinfeed MB/s": median(ours) / 1e6,
            "fio MB/s": median(disk) / 1e6,
            "Ratio": median(a / b for a, b in zip(ours, disk, strict=True)),
            "pinfeed MB/s, warm": median(cached) / 1e6,
        }


class Sleeper(Contender):
    def __init__(self, setup: Setup, workers: int) -> None:
        self.command = [setup.program("probe"), "sleep", setup.device, workers, setup.seconds / 2]

    def measure(self) -> Figures:
        return run_json(self.command).report


def scaling(setup: Setup) -> Rows:
    """More workers"""

    def decoder(setup: Setup, workers: int) -> Contender:
        return Pinfeed(setup, WORKLOADS["C"], f"--workers {workers}")

    for source, make, workers in (("C", decoder, 2), ("a callback that sleeps 2 ms", Sleeper, 64)):
        results = duel(setup, partial(make, setup, 1), partial(make, setup, workers))
        yield {
            "Source": source,
            "Workers": workers,
            "Samples/s, one worker": median_of(results["base"]),
            "Samples/s": median_of(results["other"]),
            "Ratio": results["ratio"],
        }


def life(setup: Setup) -> Rows:
    """A loader's life, on A1: memory beyond the open device's, idling with a full ring, ending"""
    command = [setup.program("probe"), "life", setup.device, WORKLOADS["A1"].batch, *SMALL.split()]
    report = run_json(command, setup.data).report
    yield {
        "Ring MiB": report["ring_bytes"] / MIB,
        "MiB after 1 epoch": report["bytes_after_1_epoch"] / MIB,
        "MiB after 100": report["bytes_after_100_epochs"] / MIB,
        "Idle, % of a core": 100 * report["idle_cores"],
        "Destroy, ms": 1000 * report["destroy_seconds"],
    }


def overlap(setup: Setup) -> Rows:
    """The consumer's wait, on B1 under simdevice, with a training step of 20 ms"""
    layer = setup.build / "tools" / "simdevice" / "libpinfeed-simdevice.so"
    if not layer.exists():
        raise Unavailable("simdevice was not built")
    warm(setup.data.glob(WORKLOADS["B1"].files))
    for options in ("", "--blocking --workers 0"):
        extra = f"--device opencl --step-ms 20 --max-batches 75 {options}".split()
        report = run_once(setup, WORKLOADS["B1"], *extra, OPENCL_LAYERS=str(layer))
        yield {"Options": options or "the defaults", "Waiting, %": 100 * report["wait_fraction"]}


def listing(setup: Setup) -> Rows:
    """Listing an image folder, warm, up to the first batch"""
    folder = need_folder(setup, "listing")
    options = ["--device", "host", "--resize", "8x8", "--batch-size", 1, "--json", "--max-batches"]
    whole, part = ([setup.pinfeed, "run", path, *options] for path in (folder, folder / "0000"))
    held = [4, "--step-ms", 100]  # long enough to look at its memory
    listed = run_json([*whole, *held])
    files = len(os.listdir(folder)) * len(os.listdir(folder / "0000"))
    base = run_json([*part, *held])
    yield {
        "Files": files,
        "Seconds": run_json([*whole, 1]).seconds,
        "Bytes a file": (listed.own_bytes - base.own_bytes) / files,
        "Bytes a file, at the peak": (listed.peak_bytes - base.peak_bytes) / files,
    }


SECTIONS = {run.__name__: run for run in (scaling, life, overlap, listing, cold, tenfold)}


def run_section(setup: Setup, name: str) -> Figures:
    result: Figures = {"title": SECTIONS[name].__doc__, "rows": []}
    try:
        for row in SECTIONS[name](setup):
            result["rows"].append(row)
    except Unavailable as reason:
        result["missing"] = str(reason)
    return result
