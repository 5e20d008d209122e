"""The kernel's own record of each thread's affinity, while `pinfeed run` feeds a simulated GPU."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")


@pytest.fixture
def affinities(cli, simdevice, shared_data, tmp_path):
    """Runs on `cpus`, and gives the CPU sets of the threads of each name, and the messages."""
    np.save(tmp_path / "x.npy", np.zeros((64, 16), np.uint8))

    def observe(*options, cpus="0,1"):
        saved = tmp_path / "saved"
        command = ["taskset", "-c", cpus, cli.program, "run", tmp_path / "x.npy", *options]
        command += ["--topology", shared_data / "hwloc" / "two-socket-2cpu.xml", "--save", saved]
        command += ["--device", "opencl:simdevice", "--workers", "2", "--batch-size", "4"]
        command += ["--epochs", "1000", "--step-ms", "20"]
        env = {**os.environ, **simdevice}
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as run:
            try:
                while not (saved / "x" / "000004.npy").exists():
                    assert run.poll() is None, run.stderr.read()
                    time.sleep(0.01)
                found = {}
                for task in Path(f"/proc/{run.pid}/task").iterdir():
                    name = (task / "comm").read_text().strip()
                    found.setdefault(name, []).append(os.sched_getaffinity(int(task.name)))
            finally:
                run.terminate()
            return found, run.stderr.read()

    return observe


def test_only_the_loaders_threads_move_next_to_the_device(affinities):
    threads, _ = affinities()
    assert threads.pop("pinfeed-work") == [{1}, {1}]
    assert threads.pop("pinfeed-pin") == [{1}]
    assert all(cpus == {0, 1} for group in threads.values() for cpus in group)


def test_no_bind(affinities):
    threads, _ = affinities("--no-bind")
    assert threads["pinfeed-work"] + threads["pinfeed-pin"] == [{0, 1}] * 3


def test_stays_inside_the_affinity_and_says_so(affinities):
    threads, messages = affinities(cpus="0")
    assert threads["pinfeed-work"] + threads["pinfeed-pin"] == [{0}] * 3
    assert "not allowed" in messages
