"""Every format gives the same batches from a URL as from local files, and shares its state."""

import gzip
import json
import shutil
import struct
import tarfile
import wave

import h5py
import numpy as np
import pinfeed
import pytest
from reading import ROWS, assert_same_batches, batches, write_images

TOKENS = np.arange(5000, dtype=np.uint16)


def npy(folder):
    np.save(folder / "a.npy", ROWS)
    return "a.npy", {}


def gzipped(folder):
    npy(folder)
    (folder / "a.npy.gz").write_bytes(gzip.compress((folder / "a.npy").read_bytes()))
    return "a.npy.gz", {}


def npz(folder):
    np.savez_compressed(folder / "a.npz", x=ROWS, y=ROWS[:, 0])
    return "a.npz", {}


def safetensors(folder):
    entry = {"dtype": "I32", "shape": ROWS.shape, "data_offsets": [0, ROWS.nbytes]}
    header = json.dumps({"x": entry}).encode().ljust(120)
    (folder / "a.safetensors").write_bytes(struct.pack("<Q", 120) + header + ROWS.tobytes())
    return "a.safetensors", {}


def h5ad(folder):
    with h5py.File(folder / "a.h5ad", "w") as file:
        file.create_dataset("X", data=ROWS.astype("f4"), chunks=(7, 100), compression="gzip")
    return "a.h5ad", {}


def images(folder):
    write_images(folder / "set", names="abcd")
    return "set", {"random_resized_crop": 4}


def image_list(folder):
    images(folder)
    lines = [f"../set/{label}/{name}.png,{label}\n" for label in ["cat", "dog"] for name in "abcd"]
    (folder / "lists").mkdir()
    (folder / "lists/all.csv").write_text("path,label\n" + "".join(lines))
    return "lists/all.csv", {}


def shards(folder):
    images(folder)
    for number, label in enumerate(["cat", "dog"]):
        with tarfile.open(folder / f"{number}.tar", "w") as shard:
            shard.add(folder / "set" / label, label)
    return "{0..1}.tar", {"flip": True}


def tokens(folder):
    for number in range(2):
        (TOKENS + number).tofile(folder / f"{number}.bin")
    return "*.bin", {"seq_len": 512, "token_dtype": "uint16"}


def megatron(folder):
    TOKENS.tofile(folder / "a.bin")
    index = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, 1, 2) + struct.pack("<iqqq", 5000, 0, 0, 1)
    (folder / "a.idx").write_bytes(index)
    return "a.bin", {"seq_len": 512}


def table():
    import pyarrow

    return pyarrow.table({"a": ROWS[:, 0], "b": list(ROWS[:, :3])})


def parquet(folder):
    import pyarrow.parquet

    pyarrow.parquet.write_table(table(), folder / "a.parquet", row_group_size=9)
    return "a.parquet", {}


def arrow(folder):
    import pyarrow

    with pyarrow.ipc.new_file(folder / "a.arrow", table().schema) as writer:
        writer.write_table(table(), max_chunksize=9)
    return "a.arrow", {}


def sound(folder):
    for number in range(8):
        (folder / f"set/{number % 2}").mkdir(parents=True, exist_ok=True)
        with wave.open(str(folder / f"set/{number % 2}/{number}.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            file.writeframes(TOKENS[number : 100 * number + 100].tobytes())
    return "set", {}


WRITERS = [npy, gzipped, npz, safetensors, h5ad, images, image_list, shards, tokens, megatron]
WRITERS += [parquet, arrow, sound]


@pytest.fixture(params=["nginx", "s3", "fsspec"])
def place(request, tmp_path):
    """A folder, and a function that gives its URL once it is written."""
    if request.param == "fsspec":
        return tmp_path, lambda: f"file://{tmp_path}/"
    site = request.getfixturevalue(request.param)
    return site.root, site.url


@pytest.mark.parametrize("write", WRITERS)
def test_batches_and_state_are_those_of_local_files(place, write):
    folder, url = place
    name, options = write(folder)
    local, remote = (pinfeed.open(root + name, **options) for root in [f"{folder}/", url()])
    order = {"shuffle": True, "seed": 3}
    wanted = batches(local, 2, **order)
    assert_same_batches(batches(remote, 2, **order), wanted)
    for first, second in [(local, remote), (remote, local)]:
        with pinfeed.DataLoader(first, 2, device="host", **order) as loader:
            next(iter(loader))
            state = loader.state_dict()
        assert_same_batches(batches(second, 2, state=state, **order), wanted[1:])


def test_a_zarr_store_is_found_on_a_server_that_has_no_folders(mock):
    import zarr

    zarr.create_array(mock.root / "a.zarr", data=ROWS, chunks=(8, 256))
    shutil.rmtree(mock.root / "a.zarr/c/4")
    mock.has_index = False
    assert_same_batches(batches(mock.url("a.zarr")), batches(mock.root / "a.zarr"))
