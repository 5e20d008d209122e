import os
import subprocess
import time

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def on_the_host(monkeypatch):
    """Tests that want another device name it."""
    monkeypatch.setenv("PINFEED_DEVICE", "host")


@pytest.fixture(scope="session")
def images():
    return np.random.default_rng(1).integers(0, 256, (50, 6, 5, 3), dtype=np.uint8)


@pytest.fixture(scope="session")
def labels():
    return (np.arange(50) % 10 == 0).astype(np.int64)


@pytest.fixture(scope="session")
def data(tmp_path_factory, images, labels):
    """The inputs for the fields x and y."""
    folder = tmp_path_factory.mktemp("data")
    np.save(folder / "x.npy", images)
    np.save(folder / "y.npy", labels)
    return [f"x={folder}/x.npy", f"y={folder}/y.npy"]


@pytest.fixture
def npy(tmp_path):
    """Saves an array, and gives its path."""

    def save(array, name="array.npy"):
        np.save(tmp_path / name, array)
        return tmp_path / name

    return save


@pytest.fixture
def spawn(cli):
    """Starts the command, and returns the process once `until(process)` holds."""
    started = []

    def start(*arguments, until, env=None):
        process = subprocess.Popen(
            [cli.program, *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, **(env or {})},
        )
        started.append(process)
        while not until(process):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()
