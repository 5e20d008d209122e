"""Fixtures for every Python test. PINFEED_BUILD names the build folder; ./dev test sets it."""

import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import uuid
from pathlib import Path

# The tests' arrays are small, and the idle threads of these pools spin on the other tests' CPUs.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PINFEED_BUILD", ROOT / "build")).resolve()
# Here, since xdist's own process imports the class of each warning that a test gives.
sys.path.insert(0, str(BUILD / "python"))
# A shell's background job ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

UNDER_ASAN = "libclang_rt.asan" in Path("/proc/self/maps").read_text()
LARGE_PACKAGES = re.findall(r"^\w+", (ROOT / "tests" / "requirements-all.txt").read_text(), re.M)


def skip_for_want_of_a_package(report):
    """A test that needs a large package skips without it, in whichever process it imports it."""
    missing = report.failed and re.search(r"No module named \\?'(\w+)", report.longreprtext)
    if missing and missing[1] in LARGE_PACKAGES and not importlib.util.find_spec(missing[1]):
        report.outcome = "skipped"
        report.longrepr = ("tests", None, f"needs {missing[1]}, which ./dev test --all installs")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return skip_for_want_of_a_package((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return skip_for_want_of_a_package((yield))


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory):
    """Keeps the fixtures of modules and of the session out of the disk cache in the user's home."""
    os.environ["PINFEED_CACHE_DIR"] = str(tmp_path_factory.mktemp("caches") / "session")
    return Path(os.environ["PINFEED_CACHE_DIR"]).parent


@pytest.fixture(autouse=True)
def cache_dir(_session_cache):
    """Each test starts with a disk cache of its own, whose folder does not exist yet."""
    folder = _session_cache / uuid.uuid4().hex
    os.environ["PINFEED_CACHE_DIR"] = str(folder)
    return folder


def stacks(pid):
    """Where each thread of a process is: from gdb, or else from the kernel."""
    report = [
        f"{(task / 'comm').read_text().strip()} waits in {(task / 'wchan').read_text()}"
        for task in Path(f"/proc/{pid}/task").iterdir()
    ]
    if shutil.which("gdb"):
        command = ["gdb", "-nx", "-batch", "-p", str(pid), "-ex", "thread apply all backtrace"]
        report.append(subprocess.run(command, capture_output=True, text=True, timeout=60).stdout)
    return "\n".join(report)


def run_watched(command, timeout=120, input=None, limits=None, **options):
    """subprocess.run with text output. A program that hangs fails the test, with its stacks.

    `limits` are prlimit's, as {"nofile": 64}. Use no preexec_fn: it runs Python in a fork of a
    process that has threads, where a lock that one of them held is never released.
    """
    if limits and UNDER_ASAN:  # it reserves terabytes
        limits = {name: most for name, most in limits.items() if name != "data"}
    if limits:
        command = ["prlimit", *(f"--{name}={most}" for name, most in limits.items()), *command]
    options.setdefault("stdin", subprocess.DEVNULL if input is None else subprocess.PIPE)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen(command, text=True, errors="replace", **options) as child:
        try:
            out, err = child.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            pytest.fail(f"{command} still runs after {timeout} s:\n{stacks(child.pid)}")
        finally:
            child.kill()
    return subprocess.CompletedProcess(command, child.returncode, out, err)


class Cli:
    """Runs the built command. `env` adds to the environment."""

    program = BUILD / "tools" / "cli" / "pinfeed"

    def __init__(self, folders):
        self.folders = folders

    def __call__(self, *arguments, status=0, env=None, **options):
        command = [self.program, *map(str, arguments)]
        done = run_watched(command, env={**os.environ, **(env or {})}, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def batches(self, *arguments, device="host", **options):
        """What `run` put on the device: for each field, and for "index", a list of arrays."""
        out = self.folders.mktemp("saved")
        self("run", *arguments, "--device", device, "--save", out, **options)
        return {f.name: [np.load(p) for p in sorted(f.iterdir())] for f in out.iterdir()}

    def rows(self, *arguments, **options):
        """The same, with each field's batches joined."""
        return {k: np.concatenate(v) for k, v in self.batches(*arguments, **options).items()}


@pytest.fixture(scope="session")
def cli(tmp_path_factory):
    return Cli(tmp_path_factory)


@pytest.fixture(scope="session")
def watched():
    return run_watched


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def simdevice():
    """The environment that loads the layer."""
    layer = BUILD / "tools" / "simdevice" / "libpinfeed-simdevice.so"
    assert layer.exists()
    return {"OPENCL_LAYERS": str(layer)}


@pytest.fixture(scope="session")
def shared_data():
    """Real public files, which are not part of the project."""
    if not (folder := os.environ.get("PINFEED_TEST_DATA")):
        pytest.skip("PINFEED_TEST_DATA names no folder of sample data")
    return Path(folder).resolve()
