"""The C examples, run as a user would."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

FASHION = Path("/usr/share/datasets/fashion-mnist")
TRAIN_SAMPLES, TEST_SAMPLES = 601, 301  # odd, so that the ranks get unequal padding


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=240)


def write_idx(path, array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    path.write_bytes(gzip.compress(header + array.tobytes(), 1))


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    """A folder in Fashion-MNIST's form, and its training images and labels."""
    folder = tmp_path_factory.mktemp("noise")
    random = np.random.default_rng(0)
    for part, count in ("t10k", TEST_SAMPLES), ("train", TRAIN_SAMPLES):
        images = random.integers(0, 150, (count, 28, 28), np.uint8)
        labels = random.integers(0, 10, count, np.uint8)
        write_idx(folder / f"{part}-images-idx3-ubyte.gz", images)
        write_idx(folder / f"{part}-labels-idx1-ubyte.gz", labels)
    return folder, images, labels


@pytest.mark.skipif(not FASHION.is_dir(), reason="dataset-fashion-mnist is not installed")
def test_fashion_passes_80_percent(build):
    done = run(build / "examples" / "train_fashion")
    assert done.returncode == 0, done.stderr
    assert float(re.findall(r"accuracy ([\d.]+)%", done.stdout)[-1]) > 80


def test_fashion_fails_when_it_learns_nothing(build, noise):
    done = run(build / "examples" / "train_fashion", noise[0])
    assert done.returncode == 1
    assert "epoch 3" in done.stdout


def test_fashion_names_a_missing_file(build, tmp_path):
    done = run(build / "examples" / "train_fashion", tmp_path)
    assert done.returncode == 1
    assert "train-images-idx3-ubyte.gz" in done.stderr


@pytest.fixture(scope="module")
def reference_weights(cli, noise):
    """Plain gradient descent over the single process's batches, which have no padding."""
    folder, images, labels = noise
    options = ["--shuffle", "--batch-size", "256", "--epochs", "2"]
    order = cli.batches(folder / "train-labels-idx1-ubyte.gz", *options)["index"]
    inputs = np.c_[(images.reshape(len(images), -1) - 73.0) / 90, np.ones(len(images))]
    weights = np.zeros((10, inputs.shape[1]))
    for rows in order:
        odds = np.exp(inputs[rows] @ weights.T)
        slopes = odds / odds.sum(1, keepdims=True) - np.eye(10)[labels[rows]]
        weights -= 0.02 * slopes.T @ inputs[rows] / len(rows)
    return weights.ravel()


@pytest.mark.parametrize("ranks", [1, 2])
def test_mpi_ranks_train_the_single_process_model(build, noise, reference_weights, tmp_path, ranks):
    program = build / "examples" / "mpi_train"
    if not program.exists() or not shutil.which("mpirun"):
        pytest.skip("Open MPI is not installed")
    local = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
    local += ["--mca", "oob_tcp_if_include", "lo"]
    root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    launcher = ["mpirun", "-n", ranks, "--oversubscribe", "--bind-to", "none", *local, *root]
    done = run(*launcher, program, noise[0], tmp_path / "weights")
    assert done.returncode == 0, done.stderr
    assert f"on {TEST_SAMPLES} samples" in done.stdout
    weights = np.fromfile(tmp_path / "weights", np.float32)
    np.testing.assert_allclose(weights, reference_weights, atol=1e-7, rtol=1e-4)
