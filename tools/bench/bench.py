#!/usr/bin/env python3
"""Measures pinfeed against its peers and the machine's limits. See README.md."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import chart
import report
from contenders import SERVE, Figures, Setup, Unavailable, files_in, run_json, warm
from environments import RECIPES, python_of, set_up, why_missing
from race import race_workload
from sections import SECTIONS, run_section
from workloads import CONVERSIONS, WORKLOADS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WORK = ROOT / "build-bench"
PACKAGES = ("torch", "torchvision", "anndata", "nvidia_dali*", "spdl", "ffcv", "annbatch")
PACKAGES += ("timm", "datasets", "h5py", "soundfile")


def read_json(path: Path) -> Figures:
    return json.loads(path.read_text()) if path.exists() else {}


def make_data(options: argparse.Namespace) -> None:
    if reason := why_missing(options.envs, "torch"):
        sys.exit(f"the data is made in the torch environment, but {reason}")
    command = [python_of(options.envs, "torch"), HERE / "make_data.py", options.data]
    subprocess.run(command + ["--large"] * options.large, check=True)


def convert(options: argparse.Namespace) -> None:
    """Times each conversion that has not been done yet."""
    folder = options.data / "converted"
    folder.mkdir(exist_ok=True)
    done = read_json(folder / "conversions.json")
    for name, (environment, module, dataset, variant) in CONVERSIONS.items():
        output = folder / name
        if (name in done and output.exists()) or why_missing(options.envs, environment):
            continue
        shutil.rmtree(output, ignore_errors=True)
        warm(options.data.glob(next(w.files for w in WORKLOADS.values() if w.dataset == dataset)))
        command = [python_of(options.envs, environment), SERVE, module, options.data, dataset]
        try:
            timed = run_json([*command, f"--variant={variant}", "--converted", output, "--convert"])
        except Unavailable as reason:
            sys.exit(f"{name}: {reason}")
        done[name] = timed.report | {"bytes": sum(f.stat().st_size for f in files_in([output]))}
        (folder / "conversions.json").write_text(json.dumps(done, indent=1))
        print(f"{name}: {done[name]}", flush=True)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cpus = f"{len(os.sched_getaffinity(0))} CPUs ({models[0] if models else os.uname().machine})"
    return f"{cpus}, {memory:.0f} GiB; the OpenCL device is PoCL, on the same CPUs"


def peer_versions(envs: Path) -> list[str]:
    found = {
        path.stem.split("-py")[0].replace("-", " ")
        for package in PACKAGES
        for path in envs.glob(f"*/lib/python3*/site-packages/{package}-[0-9]*-info")
    }
    return sorted(found)


def save(results: Figures, options: argparse.Namespace) -> None:
    folder = options.out
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps(results, indent=1))
    (folder / "results.md").write_text(report.markdown(results))
    (options.chart or folder / "chart.svg").write_text(chart.svg(results))


def run(options: argparse.Namespace) -> None:
    setup = Setup(
        options.data,
        options.envs,
        options.build,
        options.seconds,
        options.rounds,
        options.only,
    )
    results = {"workloads": {}, "sections": {}} | read_json(options.out / "results.json")
    results["machine"], results["versions"] = describe_machine(), peer_versions(setup.envs)
    results["conversions"] = read_json(setup.data / "converted" / "conversions.json")
    for name in options.names or [*WORKLOADS, *SECTIONS]:
        start = time.perf_counter()
        if name in WORKLOADS:
            results["workloads"][name] = race_workload(setup, name)
            print(report.workload_text(name, results["workloads"][name]))
        else:
            results["sections"][name] = run_section(setup, name)
            print(report.section_text(results["sections"][name]))
        save(results, options)
        print(f"{name} took {time.perf_counter() - start:.0f} s\n", flush=True)
    print(report.summary(results["workloads"]))


def parse() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("command", choices=["all", "setup", "data", "convert", "run", "report"])
    add(
        "names",
        nargs="*",
        help=f"to run: {' '.join([*WORKLOADS, *SECTIONS])}; to set up: {' '.join(RECIPES)}",
    )
    add("--build", type=path, default=ROOT / "build", help="meson's build folder")
    add("--envs", type=path, default=WORK / "envs", help="the folder of the peers' environments")
    add("--data", type=path, default=WORK / "data")
    add("--out", type=path, default=WORK / "results")
    add("--chart", type=path, help="where to draw the chart; the manual's is docs/chart.svg")
    add("--large", action="store_true", help="also make the data of tenfold and listing (21 GB)")
    add("--rounds", type=int, default=3)
    add("--seconds", type=float, default=1.5, help="for each contender in each round")
    add("--only", action="append", default=[], help="time only contenders with this in their name")
    options = parser.parse_intermixed_args()
    known = RECIPES if options.command == "setup" else WORKLOADS | SECTIONS
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
    if options.rounds < 1 or options.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")
    if options.command == "report" and not (options.out / "results.json").exists():
        parser.error(f"there are no results in {options.out}; run the benchmark first")
    if options.command in ("run", "all") and not (options.build / "tools/cli/pinfeed").exists():
        parser.error(f"pinfeed is not built in {options.build}; build it, or pass --build")
    return options


def main() -> None:
    options = parse()
    os.environ["PINFEED_CACHE_DIR"] = str(options.data / "disk-cache")
    # Unwinding ends the stopped peers, which would otherwise stay for ever.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    if options.command in ("setup", "all"):
        set_up(options.envs, options.names if options.command == "setup" else [])
    if options.command in ("data", "all"):
        make_data(options)
    if options.command in ("convert", "all"):
        convert(options)
    if options.command in ("run", "all"):
        run(options)
    if options.command == "report":
        save(read_json(options.out / "results.json"), options)


if __name__ == "__main__":
    main()
