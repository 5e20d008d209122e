"""The things that are timed. Each is set up once, and then measured in turn with the others."""

import contextlib
import json
import os
import resource
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from environments import python_of, why_missing
from workloads import LIMIT_FILES, Peer, Workload

SERVE = Path(__file__).with_name("peers") / "serve.py"
PATIENCE = 180  # seconds, for any one answer
Figures = dict[str, Any]


class Unavailable(Exception):
    """This cannot be measured. The run goes on, and the report quotes the reason."""


@dataclass
class Setup:
    data: Path
    envs: Path
    build: Path
    seconds: float
    rounds: int
    only: list[str] = field(default_factory=list)
    device: str = "opencl:cpu"

    @property
    def pinfeed(self) -> Path:
        return self.build / "tools" / "cli" / "pinfeed"

    def program(self, name: str) -> Path:
        return self.build / "tools" / "bench" / name


def read_bytes_field(path: str, names: Sequence[str]) -> int:
    """The sum of some fields of a /proc file that counts in KiB; 0 once the process is gone."""
    with contextlib.suppress(OSError), open(path) as lines:
        return 1024 * sum(int(line.split()[1]) for line in lines if line.split(":")[0] in names)
    return 0


class Finished(NamedTuple):
    report: Figures  # its standard output
    seconds: float
    cpu: float
    peak_bytes: int  # resident, with the pages of mapped files
    own_bytes: int  # without them


def run_json(command: Sequence[Any], folder: Path | None = None, **variables: str) -> Finished:
    def children_cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def watch_memory() -> None:
        nonlocal peak, own
        while not ended.wait(0.05):
            peak = max(peak, read_bytes_field(f"/proc/{process.pid}/status", ["VmHWM"]))
            own = max(own, read_bytes_field(f"/proc/{process.pid}/status", ["RssAnon", "RssShmem"]))
            if time.perf_counter() > start + PATIENCE:
                process.kill()

    peak = own = 0
    ended, cpu, start = threading.Event(), children_cpu(), time.perf_counter()
    try:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
    except OSError as error:
        raise Unavailable(f"{Path(command[0]).name}: {error.strerror}") from error
    threading.Thread(target=watch_memory, daemon=True).start()
    output, errors = process.communicate()
    seconds = time.perf_counter() - start
    ended.set()
    if process.returncode:
        raise Unavailable(f"status {process.returncode}: {' '.join(errors.split())[-300:]}")
    return Finished(json.loads(output), seconds, children_cpu() - cpu, peak, own)


def files_in(paths: Iterable[Path]) -> list[Path]:
    return [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]


def warm(paths: Iterable[Path]) -> None:
    buffer = bytearray(1 << 20)
    for path in files_in(paths):
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


class Contender:
    first_batch_seconds: float | None = None  # from the start of the process
    files: Sequence[Path] = ()  # what must be in the page cache

    def measure(self) -> Figures:
        """One round: `samples_per_second`, and whatever else it knows."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class Pinfeed(Contender):
    """Timed from outside, as a long run less a short one: start-up and cache filling cancel."""

    def __init__(self, setup: Setup, workload: Workload, extra: str = "", folder: str = "") -> None:
        self.seconds, self.folder = setup.seconds, setup.data / folder
        self.files = list(self.folder.glob(workload.files))
        self.command = [setup.pinfeed, "run", *workload.arguments.split(), *extra.split()]
        self.command += ["--batch-size", workload.batch, "--shuffle", "--last-batch", "drop"]
        self.command += ["--device", setup.device, "--json", "--epochs", 10**6]
        self.short = max(workload.fill_batches, 10)
        warm(self.files)
        self.run(1)  # builds the kernels
        self.first_batch_seconds = self.run(1).seconds
        # A first guess, which measure() corrects.
        rate = self.run(max(self.short, 32)).report["samples_per_second"]
        self.extra = max(8, round(rate * setup.seconds / workload.batch))

    def run(self, batches: int) -> Finished:
        done = run_json([*self.command, "--max-batches", batches], self.folder)
        if done.report["batches"] != batches:
            raise Unavailable(f"asked for {batches} batches, got {done.report['batches']}")
        return done

    def measure(self) -> Figures:
        short, seconds = self.run(self.short), 0.0
        while seconds < self.seconds * 0.6:
            long = self.run(self.short + self.extra)
            seconds = long.seconds - short.seconds
            self.extra = max(8, round(self.extra * self.seconds / max(seconds, self.seconds / 4)))
        samples = long.report["samples"] - short.report["samples"]
        return {
            "samples_per_second": samples / seconds,
            "cpu_seconds_per_sample": (long.cpu - short.cpu) / samples,
            "peak_bytes": long.peak_bytes,
            "own_bytes": long.own_bytes,
            "note": long.report["transfer"],
        }


class Limit(Contender):
    def __init__(self, setup: Setup, workload: Workload) -> None:
        if workload.moves:
            file = setup.data / LIMIT_FILES[workload.dataset]
            self.command = [setup.program("limit-copy"), setup.seconds, file]
            self.command += [*workload.moves, workload.batch]
        else:
            self.command = [setup.program("limit-jpeg"), setup.seconds, setup.data / workload.files]

    def measure(self) -> Figures:
        return run_json(self.command).report


def family(pid: int) -> list[int]:
    files = Path(f"/proc/{pid}").glob("task/*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


class Served(Contender):
    """A peer in a process group of its own, which is stopped between its rounds."""

    def __init__(self, setup: Setup, workload: Workload, peer: Peer) -> None:
        if reason := why_missing(setup.envs, peer.environment):
            raise Unavailable(reason)
        command = [python_of(setup.envs, peer.environment), SERVE, peer.module, setup.data]
        command += [workload.dataset, "--batch", workload.batch, *peer.options.split()]
        if peer.name.startswith("pinfeed") or not workload.arguments:
            command += ["--fill", workload.fill_batches]
        self.files = list(setup.data.glob(workload.files))
        if peer.converted:
            converted = setup.data / "converted" / peer.converted
            if not converted.exists():
                raise Unavailable(f"{peer.converted} is missing; run `bench.py convert`")
            self.files = [converted]
            command += ["--converted", converted]
        warm(self.files)
        self.seconds = setup.seconds
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        start = time.perf_counter()
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env=os.environ | {"PYTHONPATH": str(setup.build / "python")},
            bufsize=0,
            start_new_session=True,
        )
        self.answer()
        self.first_batch_seconds = time.perf_counter() - start

    def signal(self, number: int) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, number)

    def answer(self) -> Figures:
        try:
            while select.select([self.process.stdout], [], [], PATIENCE)[0]:
                line = self.process.stdout.readline()
                if line.startswith(b"{"):
                    self.signal(signal.SIGSTOP)
                    return json.loads(line)
                if not line:
                    break
            self.errors.seek(0)
            raise Unavailable(f"it gave no answer: {' '.join(self.errors.read().split())[-300:]}")
        except BaseException:
            self.close()
            raise

    def measure(self) -> Figures:
        self.signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(f"{self.seconds}\n".encode())
        timed, pids = self.answer(), family(self.process.pid)
        return {
            "samples_per_second": timed["samples"] / timed["seconds"],
            "cpu_seconds_per_sample": timed["cpu"] / timed["samples"],
            "peak_bytes": sum(read_bytes_field(f"/proc/{pid}/status", ["VmHWM"]) for pid in pids),
            "own_bytes": sum(
                read_bytes_field(f"/proc/{pid}/smaps_rollup", ["Pss_Anon", "Pss_Shmem"])
                for pid in pids
            ),
        }

    def close(self) -> None:
        self.signal(signal.SIGKILL)
        self.process.wait()
        self.errors.close()
