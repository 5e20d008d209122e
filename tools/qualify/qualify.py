"""Runs the doctor, the conformance tests, the kernels, a soak and a benchmark on one device, and
writes one report. It uses no network, and gives up on whatever is left after 7.5 minutes.
"""

import argparse
import contextlib
import json
import os
import platform
import random
import re
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# Each stage must end this many seconds after the start, so it inherits the time that others left.
STAGES = {"doctor": 150, "conformance": 230, "kernels": 370, "soak": 410, "benchmark": 450}
SKIPPED = 77  # a C test's exit status
MOST_LINES = 80  # of a check's output in the report
BENCHMARK_SECONDS = 2
NORMALISE = ["--mean=120", "--std=60", "--layout=chw"]
CROP = ["--op=random-resized-crop:size=224", "--op=random-horizontal-flip"]


@dataclass
class Result:
    name: str
    status: str  # passed, skipped, failed or unfinished
    seconds: float
    output: str


class Runner:
    """Runs each check in a process of its own, since a driver may hang or crash."""

    def __init__(self, build: Path, device: str, folder: Path) -> None:
        self.build, self.device, self.folder = build, device, folder
        self.pinfeed = build / "tools" / "cli" / "pinfeed"
        self.deadline = time.monotonic() + STAGES["doctor"]

    def __call__(self, name: str, *command: object) -> Result:
        began = time.monotonic()
        if began >= self.deadline:
            return Result(name, "unfinished", 0, "No time was left to start it.")
        path = os.pathsep.join(filter(None, [str(self.build / "python"), os.getenv("PYTHONPATH")]))
        # A file, since a process that is stuck in a driver would keep a pipe open.
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            child = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=os.environ | {"PINFEED_DEVICE": self.device, "PYTHONPATH": path},
                start_new_session=True,
            )
            try:
                code = child.wait(self.deadline - began)
                status = {0: "passed", SKIPPED: "skipped"}.get(code, "failed")
                ending = f"\nExit status {code}." if status == "failed" else ""
            except subprocess.TimeoutExpired:
                status, ending = "unfinished", "\nStopped at the stage's time limit."
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
            output.seek(0)
            return Result(name, status, time.monotonic() - began, output.read().strip() + ending)


def write_npy(path: Path, *shape: int) -> None:
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode())
        rows = random.Random(0)
        file.writelines(rows.randbytes(shape[1] * shape[2] * shape[3]) for _ in range(shape[0]))


def write_data(folder: Path, share: float = 1) -> None:
    write_npy(folder / "small.npy", int(16384 * share), 32, 32, 3)
    write_npy(folder / "large.npy", int(512 * share), 224, 224, 3)
    (folder / "photos").mkdir()
    for number in range(int(256 * share)):
        photo = ROOT / "tests" / "release" / "fixtures" / "images" / "large.jpg"
        shutil.copyfile(photo, folder / "photos" / f"{number}.jpg")


class NativeStages:
    """For a device that the command can open."""

    def __init__(self, run: Runner) -> None:
        self.run = run

    def programs(self, *commands: str) -> Iterator[Result]:
        for command in commands:
            program, *arguments = command.split()
            if program.startswith("opencl/") and not self.run.device.startswith("opencl"):
                yield Result(command, "skipped", 0, "It is for OpenCL devices.")
            elif not (path := self.run.build / "tests" / program).exists():
                yield Result(command, "failed", 0, "It was not built.")
            else:
                yield self.run(command, path, *arguments)

    def open(self) -> Result:
        result = self.run("open", self.run.pinfeed, "run", "small.npy", "--max-batches=1", "--json")
        if report := last_json(result):
            self.run.device = report["device"]  # what "auto" or a part of a name stands for
            result.output = f"{report['device']} is {report['device_name']}"
        return result

    def check(self, stage: str) -> Iterator[Result]:
        return getattr(self, stage)()

    def doctor(self) -> Iterator[Result]:
        yield self.run("devices", self.run.pinfeed, "devices")
        yield self.run("doctor", self.run.pinfeed, "doctor")

    def conformance(self) -> Iterator[Result]:
        yield from self.programs("opencl/test_backend", "opencl/test_interop")
        yield from self.programs("loader/test_pipeline", "loader/test_model", "loader/test_exit")
        if self.run.device.startswith("opencl"):
            yield from self.programs("loader/test_fences unified")

    def kernels(self) -> Iterator[Result]:
        yield from self.programs("opencl/test_kernels", "opencl/test_ops", "opencl/test_decode")

    def soak(self) -> Iterator[Result]:
        crop = "--op=random-resized-crop:size=32"
        yield from self.programs(
            "faults/soak 20000",
            f"faults/soak 1000 small.npy {crop} --std=60 -- --device_ops=on",
            f"faults/soak 300 photos {crop} -- --decode=device",
        )

    def benchmark(self) -> Iterator[Result]:
        arrays = {
            "32x32 arrays": ["small.npy", "--batch-size=256"],
            "224x224 arrays": ["large.npy"],
        }
        for name, job in arrays.items():
            for transfer in "staged", "auto":
                yield self.rate(f"{name}, transfer {transfer}", *job, f"--transfer={transfer}")
        for place in "host", "device":
            yield self.rate(f"JPEG, decode {place}", "photos", *CROP, f"--decode={place}")

    def rate(self, name: str, *job: str) -> Result:
        """A first run builds the kernels, and shows how many batches fill the time."""
        command = [
            self.run.pinfeed,
            "run",
            *job,
            *NORMALISE,
            "--shuffle",
            "--epochs=1000000",
            "--json",
        ]
        result = self.run(name, *command, "--max-batches=12")
        if report := last_json(result):
            batches = BENCHMARK_SECONDS * report["samples_per_second"] / report["batch_size"]
            result = self.run(name, *command, f"--max-batches={min(12 + int(batches), 20000)}")
        if report := last_json(result):
            result.output = result.output.rpartition('{"device"')[0] + (
                "{samples_per_second:,.0f} samples/s; {transfer} transfer, {workers} workers, "
                "{device_decoded} decoded on the device; the bottleneck is {bottleneck}"
            ).format(**report)
        return result


def last_json(result: Result) -> dict | None:
    return json.loads(result.output.splitlines()[-1]) if result.status == "passed" else None


class TorchStages:
    """For a device of PyTorch's. torch_stages.py holds the checks."""

    def __init__(self, run: Runner, modules: list[str]) -> None:
        self.run, self.modules = run, modules

    def open(self) -> Result:
        return next(self.check("open"))

    def check(self, stage: str) -> Iterator[Result]:
        script = HERE / "torch_stages.py"
        yield self.run(stage, sys.executable, "-u", script, stage, self.run.device, *self.modules)


def describe_system(run: Runner) -> dict[str, str]:
    def first(path: str, pattern: str) -> str:
        found = Path(path).exists() and re.search(pattern, Path(path).read_text(), re.M)
        return found[1] if found else "unknown"

    commit = shutil.which("git") and run(
        "git", "git", "-C", ROOT, "describe", "--always", "--dirty"
    )
    prefixes = ("PINFEED_", "OCL_", "OPENCL_", "POCL_", "RUSTICL_")
    return {
        "Date": time.strftime("%Y-%m-%d"),
        "Version": " ".join(run("version", run.pinfeed, "--version").output.split()),
        "Commit": commit.output if commit and commit.status == "passed" else "unknown",
        "System": first("/etc/os-release", '^PRETTY_NAME="(.*)"') + f", Linux {platform.release()}",
        "CPU": first("/proc/cpuinfo", r"^model name\s*: (.*)")
        + f", {platform.machine()}, {len(os.sched_getaffinity(0))} allowed",
        "Memory": first("/proc/meminfo", r"^MemTotal:\s*(.*)"),
        "Variables": " ".join(f"{k}={v}" for k, v in os.environ.items() if k.startswith(prefixes)),
    }


def has_passed(results: list[Result]) -> bool:
    return all(result.status in ("passed", "skipped") for result in results)


def excerpt(result: Result) -> str:
    lines = result.output.splitlines()
    if result.status == "passed":
        lines = [line for line in lines if not re.match(r"\[( RUN  |       OK |=====)", line)]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES // 2 : -MOST_LINES // 2] = ["..."]
    return "\n".join(lines)


def render(device: str, system: dict[str, str], stages: dict[str, list[Result]]) -> str:
    passed = len(stages) == len(STAGES) and all(map(has_passed, stages.values()))
    lines = [f"# pinfeed on {device}: {'passed' if passed else 'NOT PASSED'}", ""]
    lines += [f"- {name}: {value or 'none'}" for name, value in system.items()]
    lines += ["", "| Stage | Check | Result | Seconds |", "|---|---|---|---:|"]
    for stage in STAGES:
        for each in stages.get(stage, [Result("", "not run", 0, "")]):
            lines.append(f"| {stage} | {each.name} | {each.status} | {each.seconds:.1f} |")
    for stage, results in stages.items():
        lines += ["", f"## {stage.capitalize()}"]
        for each in results:
            lines += ["", f"{each.name}: {each.status}", "", "```", excerpt(each), "```"]
    text = "\n".join(lines).replace(str(ROOT), ".") + "\n"
    return text if Path.home() == Path("/") else text.replace(f"{Path.home()}/", "~/")


def main() -> int:
    parser = argparse.ArgumentParser("./dev qualify", description=__doc__)
    parser.add_argument("device", help="as opencl:0, or one of PyTorch's, as xpu (default: opencl)")
    parser.add_argument("--report", type=Path, default=ROOT / "qualify-report.md", metavar="FILE")
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module that adds the device to PyTorch",
    )
    parser.add_argument("--torch", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help=argparse.SUPPRESS)
    options = parser.parse_args()

    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="pinfeed-qualify-") as folder:
        write_data(Path(folder))
        run = Runner(options.build.resolve(), options.device, Path(folder))
        system = describe_system(run)
        checks = TorchStages(run, options.modules) if options.torch else NativeStages(run)
        opened = checks.open()
        print(opened.output, flush=True)
        stages = {"doctor": [opened]}
        options.report.write_text(render(run.device, system, stages))
        for stage, ends in STAGES.items() if opened.status == "passed" else ():
            run.deadline = began + ends
            for result in checks.check(stage):
                print(f"{stage:13}{result.status:12}{result.name}", flush=True)
                stages.setdefault(stage, []).append(result)
                # After each check, so that a driver which takes the machine down leaves a report.
                options.report.write_text(render(run.device, system, stages))
    passed = all(map(has_passed, stages.values()))
    print(f"{run.device} {'passed' if passed else 'did NOT pass'}. The report is {options.report}")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
