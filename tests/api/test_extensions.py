"""The examples of a registered storage and format, as programs."""

import gzip
import tarfile

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    import anndata
    from safetensors.numpy import save_file

    folder = tmp_path_factory.mktemp("root")
    x = np.random.default_rng(0).integers(0, 256, (6, 9, 7, 3), np.uint8)
    for number, image in enumerate(x):
        path = folder / "train" / "ab"[number % 2] / f"{number}.{['png', 'jpg'][number // 3]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[number:]).save(path)
        np.save(folder / f"part-{number}.npy", x[number:])
    (folder / "train" / "list.csv").write_text("a/0.png,cat\nb/3.jpg,dog\n")
    with tarfile.open(folder / "shard.tar", "w") as shard:
        shard.add(folder / "train/a")
    (folder / "x.gz").write_bytes(gzip.compress((folder / "part-0.npy").read_bytes()))
    np.savez_compressed(folder / "both.npz", x=x, y=np.arange(6))
    save_file({"x": x}, folder / "x.safetensors")
    cells = anndata.AnnData(x.reshape(6, -1).astype("f4"), obs={"kind": list("BTBTBT")})
    cells.write_h5ad(folder / "cells.h5ad", compression="gzip")
    return folder


@pytest.fixture
def example(build, watched, tmp_path):
    def run(name, *arguments, status=0):
        done = watched([build / "examples" / name, *arguments, "--batch_size=4"], cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.mark.parametrize(
    "job",
    [
        "@part-0.npy",
        "x=@part-{1..3}.npy",
        "@part-*.npy",
        "@x.gz",
        "y=@both.npz:y @x.safetensors",
        "@train",
        "@train/ --random_resized_crop=4 --cache=on",
        "@train/*/*.png",
        "@train/list.csv",
        "@shard.tar",
        "@cells.h5ad --obs=kind",
    ],
)
def test_every_format_reads_alike_through_a_storage(example, folder, job):
    local = example("custom_storage", *job.replace("@", f"{folder}/").split(), "--shuffle=on")
    remote = job.replace("@", "data://").split()
    assert example("custom_storage", *remote, f"--data_root={folder}", "--shuffle=on") == local
    assert "checksum" in local


def test_a_storages_root_is_a_folder_too(example, folder):
    remote = example("custom_storage", "data://", f"--data_root={folder}/train")
    assert remote == example("custom_storage", folder / "train")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data://absent.npy"], "cannot open data://absent.npy: No such file"),
        (["data://*.npy"], "no file matches data://*.npy"),
        (["data://x.npy", "--data_root=absent"], "cannot open data://x.npy: No such file"),
        (["nowhere://x.npy"], "no storage for nowhere://"),
    ],
)
def test_a_storages_failures_name_the_path(example, arguments, message):
    assert message in example("custom_storage", *arguments, status=1)


def write_vectors(path, vectors):
    counts = np.full((len(vectors), 1), vectors.shape[1], "i4")
    path.write_bytes(np.hstack([counts.view("f4"), vectors]).tobytes())


@pytest.mark.parametrize("io", ["map", "read"])
def test_a_format_takes_patterns_gzip_joins_and_its_options(example, tmp_path, io):
    vectors = np.random.default_rng(0).normal(size=(9, 5)).astype("f4")
    write_vectors(tmp_path / "0.fvecs", vectors[:4])
    write_vectors(tmp_path / "1.fvecs", vectors[4:])
    (tmp_path / "1.fvecs").write_bytes(gzip.compress((tmp_path / "1.fvecs").read_bytes()))
    np.save(tmp_path / "y.npy", np.arange(9))
    for kept in 5, 2:
        np.save(tmp_path / "x.npy", vectors[:, :kept])
        rest = ["y=y.npy", "--shuffle=on", f"--io={io}"]
        ours = example("custom_format", "v=*.fvecs*", f"--fvecs_dimensions={kept}", *rest)
        assert ours.replace("mixed", "npy") == example("custom_format", "v=x.npy", *rest)
    assert example("custom_format", "0.fvecs").startswith("fvecs, 4 samples")


def test_a_formats_failures_name_the_path(example, tmp_path):
    (tmp_path / "cut.fvecs").write_bytes(b"\2\0\0\0" + bytes(7))
    np.save(tmp_path / "x.npy", np.arange(3))
    assert "cut.fvecs: it is not whole vectors" in example("custom_format", "cut.fvecs", status=1)
    refusal = example("custom_format", "x.npy", "--fvecs_dimensions=2", status=1)
    assert "`fvecs_dimensions` is an option for fvecs" in refusal
