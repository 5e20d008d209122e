"""JAX's devices. Their number is fixed when JAX starts, so the cases run in other processes."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def environment(build):
    return {**os.environ, "PYTHONPATH": str(build / "python"), "JAX_PLATFORMS": "cpu"}


def test_four_devices(environment, watched):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = watched(
        [*command, HERE / "jax_cases.py"], 280, env=environment | {"JAX_NUM_CPU_DEVICES": "4"}
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_two_processes(environment):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    jobs = [
        subprocess.Popen(
            [sys.executable, HERE / "jax_job.py", address, str(number)],
            env=environment | {"JAX_NUM_CPU_DEVICES": "2"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for number in range(2)
    ]
    try:
        outputs = [job.communicate(timeout=200)[0] for job in jobs]
    finally:
        for job in jobs:
            job.kill()
    assert all("checked" in output for output in outputs), "\n".join(outputs)
