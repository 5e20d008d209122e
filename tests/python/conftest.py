"""Imports the package from the build folder, here and in the programs that tests start."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = Path(os.environ.get("PINFEED_BUILD", ROOT / "build")).resolve() / "python"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def host_by_default(monkeypatch):
    monkeypatch.setenv("PINFEED_DEVICE", "host")


@pytest.fixture(params=["host", "opencl"])
def device(request):
    return request.param


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter on the given code, or with the given list of arguments."""

    def run(program, env=None):
        arguments = ["-c", textwrap.dedent(program)] if isinstance(program, str) else program
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            timeout=240,
            env={**os.environ, "PYTHONPATH": str(PACKAGE), **(env or {})},
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run
