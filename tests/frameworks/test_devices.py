"""Torch devices. Each kind needs a process of its own, in which pytest runs its file of cases."""

import os
import runpy
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return runpy.run_path(HERE / "device_setup.py")["build"](tmp_path_factory.mktemp("late"))


@pytest.mark.parametrize("kind", ["full", "young"])
def test_a_torch_device(library, build, watched, kind):
    path = os.pathsep.join(map(str, [build / "python", HERE]))
    settings = {"PYTHONPATH": path, "LATE_LIBRARY": str(library), "LATE_KIND": kind}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    done = watched([*command, HERE / "device_cases.py"], 280, env={**os.environ, **settings})
    assert done.returncode == 0, done.stdout + done.stderr
