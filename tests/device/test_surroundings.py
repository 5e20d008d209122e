"""Low limits, a read-only home and signals, as docs/failures.md describes them."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

DATA = np.arange(64 * 512, dtype=np.uint16).reshape(64, 512)
POCL = Path("/etc/OpenCL/vendors/pocl.icd")


@pytest.fixture
def array(tmp_path):
    np.save(tmp_path / "x.npy", DATA)
    return tmp_path / "x.npy"


@pytest.mark.parametrize("kind", ["unified=0", "unified=1"])
def test_too_little_pinned_memory(cli, simdevice, array, kind):
    env = {**simdevice, "PINFEED_SIMDEVICE": f"pinned=1K,{kind}"}
    device = "opencl:simdevice"
    refusal = cli("run", array, "--device", device, "--transfer", "staged", env=env, status=1)
    assert "ulimit -l" in refusal.stderr
    assert "--no-pin-memory" in refusal.stderr
    assert refusal.stderr.count("smaller --batch-size") == 1
    assert np.array_equal(cli.rows(array, "--no-pin-memory", device=device, env=env)["x"], DATA)


def test_a_memlock_limit_of_zero(cli, array):
    rows = cli.rows(array, "--no-pin-memory", device="opencl", limits={"memlock": 0})
    assert np.array_equal(rows["x"], DATA)


@pytest.mark.skipif(not POCL.exists() or "OCL_ICD_VENDORS" in os.environ, reason="needs PoCL")
def test_a_home_that_cannot_be_written(cli, array, monkeypatch):
    monkeypatch.delenv("POCL_CACHE_DIR", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    # Not even root can make a folder in /proc.
    env = {"HOME": "/proc", "OCL_ICD_VENDORS": POCL.name, "PINFEED_DOCTOR_CHECKS": "device"}
    assert "POCL_CACHE_DIR" in cli("run", array, "--device", "opencl", env=env, status=1).stderr
    assert cli.json("run", array, "--device", "auto", env=env)["device"] == "host"
    assert "POCL_CACHE_DIR" in cli("doctor", "--device", "auto", env=env).stdout
    env["POCL_CACHE_DIR"] = str(array.parent)
    assert cli.json("run", array, "--device", "auto", env=env)["device"] == "opencl:0"


def signal_set(process, name):
    """The classic signals in one of the kernel's masks for the main thread."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    mask = int(re.search(rf"^{name}:\s*(\w+)", status, re.MULTILINE)[1], 16)
    return {number for number in range(1, 32) if mask >> (number - 1) & 1}


def wait_until(process, condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_run_with_kernels_leaves_the_handlers_alone(cli, array):
    def handlers(device):
        saved = array.parent / device
        command = [cli.program, "run", array, "--device", device, "--transfer", "staged"]
        command += ["--dtype", "float32", "--epochs", "9999", "--step-ms", "20", "--save", saved]
        with subprocess.Popen(command) as run:
            try:
                wait_until(run, (saved / "x" / "000002.npy").exists)
                return [signal_set(run, name) for name in ("SigCgt", "SigIgn", "SigBlk")]
            finally:
                run.kill()

    assert handlers("opencl") == handlers("host")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_driver_that_hangs_as_it_starts_can_be_stopped(cli, simdevice, array, number):
    env = {**os.environ, **simdevice, "PINFEED_SIMDEVICE": "hang_call=clGetDeviceIDs"}
    with subprocess.Popen([cli.program, "run", array, "--device", "opencl"], env=env) as run:
        try:
            maps = Path(f"/proc/{run.pid}/maps")
            wait_until(run, lambda: "simdevice" in maps.read_text())
            assert number in signal_set(run, "SigBlk")
            run.send_signal(number)
            assert run.wait(timeout=20) == 128 + number
        finally:
            run.kill()
