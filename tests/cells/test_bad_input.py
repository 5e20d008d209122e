"""Each fault gets an error that names the file, and the row where there is one."""

import json
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest


def change(path, name, at, value):
    with h5py.File(path, "r+") as file:
        file[name][at] = value


def flip_byte(path, at):
    content = bytearray(Path(path).read_bytes())
    content[at] ^= 0x55
    Path(path).write_bytes(content)


def test_unknown_names_list_what_exists(write, refused):
    x = write.counts()
    path = write.anndata(x, {"depth": np.arange(60)}, layers={"a": x}, obsm={"pca": x.toarray()})
    for arguments in ([f"{path}:nope"], [f"{path}:obsm"], [path, "--layer", "b"]):
        refused(*arguments, saying=[path, "X, layers/a, obsm/pca"])
    for column in ("nope", "depth/deeper", "depth/"):
        refused(path, "--obs", column, saying=[path, "no such column", "depth"])
    refused(path, "--obs", "depth", "--obs", "depth", saying=["two fields"], status=2)
    refused(f"{path}:raw/X", "--layer", "a", saying=["only one"], status=2)


@pytest.mark.parametrize(
    ("at", "value", "saying"),
    [
        (8, 3, ["row 7", "fall"]),
        (8, -1, ["row 7", "fall"]),
        (60, 10**6, ["row 59", "overrun"]),
        (0, 1, ["row 0", "begin at 1"]),
    ],
)
def test_row_pointers(write, refused, at, value, saying):
    path = write(write.counts())
    change(path, "X/indptr", at, value)
    refused(path, saying=[path, *saying])


@pytest.mark.parametrize("value", [40, -1, 2**31 - 1])
def test_column_out_of_range(write, refused, value):
    x = write.counts()
    genes = [f"g{i}" for i in range(40)]
    path = write(x, genes)
    change(path, "X/indices", x.indptr[17], value)
    refused(write(x, genes), path, saying=[path, "row 17", value])
    refused(path, "--genes", "g3", saying=[path, "row 17", value])


def test_csc(write, refused):
    x = write.counts(3000, 200).tocsc()
    path = write(x)
    refused(path, "--memory-budget", "1M", saying=[path, "CSC", "--memory-budget", "tocsr"])
    change(path, "X/indices", x.indptr[5], 3000)
    refused(path, saying=[path, "column 5", "row index 3000"])


@pytest.mark.parametrize(
    ("replaced", "saying"),
    [
        ({"shape": (61, 40)}, "62 row pointers"),
        ({"shape": (2**60, 40)}, "row pointers"),
        ({"shape": (60, 2**40)}, "limit"),
        ({"shape": (60,)}, "shape"),
        ({"data": np.ones(3)}, "one length"),
        ({"data": np.ones(3, complex)}, "real numbers"),
        ({"indices": np.ones(3)}, "not integers"),
        ({"indptr": np.zeros(61)}, "integers"),
    ],
)
def test_parts_that_do_not_fit(write, refused, replaced, saying):
    x = write.counts()
    parts = {key: getattr(x, key) for key in ("shape", "data", "indices", "indptr")}
    path = write(parts | replaced)
    refused(path, saying=[path, saying])


@pytest.mark.parametrize(
    ("storage", "saying"),
    [
        ({"compression": "gzip"}, "damaged"),
        ({"fletcher32": True}, "checksum"),
        ({"compression": "lzf", "fletcher32": True}, "checksum"),
    ],
)
def test_damaged_chunk(write, refused, storage, saying):
    path = write(write.counts().toarray(), chunks=(10, 40), **storage)
    with h5py.File(path) as file:
        chunk = file["X"].id.get_chunk_info_by_coord((30, 0))
    flip_byte(path, chunk.byte_offset + chunk.size // 2)
    refused(path, saying=[path, "row 30", saying])


def test_damaged_chunk_index(write, refused):
    path = write(write.counts().toarray(), file_options={"libver": "v110"}, chunks=(10, 40))
    flip_byte(path, Path(path).read_bytes().index(b"FADB") + 14)
    refused(path, saying=[path, "checksum"])


@pytest.mark.parametrize("at", [17, 27])
def test_damaged_heap_of_strings(write, refused, at):
    path = write(write.counts())
    flip_byte(path, Path(path).read_bytes().index(b"GCOL") + at)
    refused(path, saying=[path, "heap of strings is damaged"])


def test_missing_filter(write, refused):
    with write.open() as file:
        path = file.filename
        file.create_dataset("X", data=np.zeros((99, 99), "f4"), **hdf5plugin.Bitshuffle())
        file.create_dataset("layers/a", data=np.zeros((99, 99), "f4"), **hdf5plugin.SZ3(absolute=1))
        made = file.create_dataset(
            "layers/b", (4, 4), "f4", chunks=(4, 4), compression=40000, allow_unknown_filter=True
        )
        made.id.write_direct_chunk((0, 0), b"anything")
    refused(path, saying=[path, "filter 32008 (bitshuffle)", "gzip"])
    refused(path, "--layer", "a", saying=[path, "filter 32024 (", "SZ3"])
    refused(path, "--layer", "b", saying=[path, "filter 40000 (unknown)"])


@pytest.mark.parametrize("plugin", [hdf5plugin.Zstd, hdf5plugin.LZ4, hdf5plugin.Blosc])
def test_chunks_of_plugins_that_are_damaged(cli, write, plugin):
    path = write(write.counts().toarray(), chunks=(10, 40), **plugin())
    with h5py.File(path, "r+") as file:
        chunks = file["X"].id
        whole = chunks.read_direct_chunk((0, 0))[1]
        other = file.create_dataset(
            "other", data=np.ones((11, 40), "f4"), chunks=(11, 40), **plugin()
        )
        too_long = other.id.read_direct_chunk((0, 0))[1]
        for i, bad in enumerate([whole[:-3], whole[:11], b"\xff" * 20 + whole[20:], too_long]):
            chunks.write_direct_chunk((10 * i + 10, 0), bad)
    done = cli("inspect", path, "--verify", "--json", status=1)
    assert [bad["index"] for bad in json.loads(done.stdout)["bad_samples"]] == [*range(10, 50)]
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("io", ["map", "read"])
def test_truncated_file(write, refused, io):
    path = Path(write(write.counts()))
    path.write_bytes(path.read_bytes()[:-100])
    refused(path, "--io", io, saying=[path, "truncated"])


def test_values_in_other_files(write, refused):
    other = write(np.ones((4, 4)))
    with write.open() as file:
        path = file.filename
        file["X"] = h5py.ExternalLink(other, "X")
        file.create_dataset("layers/outside", (4, 4), "f4", external=[(other, 0, 64)])
    refused(path, saying=[path, "another file"])
    refused(path, "--layer", "outside", saying=[path, "external"])


def test_huge_claims(write, refused):
    with write.open() as file:
        path = file.filename
        file["X"] = np.ones((4, 4))
        file.create_dataset("obs/long", (2**50,), "i8", chunks=(2**26,))
        file.create_dataset("layers/crumbs", (2**20, 2**20), "f4", chunks=(1, 1))
    refused(path, "--obs", "long", saying=[path, "budget"])
    refused(path, "--layer", "crumbs", saying=[path, "limit"])


def test_bad_columns(write, refused):
    x = write.counts(3, 2)
    path = write.anndata(x, {"c": pd.Categorical(list("aba"))}, "ab")
    other = write.anndata(x, {"c": [1, 2, 3]}, "ab")
    refused(path, other, "--obs", "c", saying=[other, "numbers, but categories"])
    change(path, "obs/c/codes", 1, 2)
    with h5py.File(path, "r+") as file:
        file["obs/short"] = [1, 2]
        file["layers/text"] = np.full((3, 2), b"a")
        file["layers/wide"] = np.ones((3, 5))
    refused(path, "--obs", "c", saying=[path, "row 1", "code 2"])
    refused(path, "--obs", "short", saying=[path, "2 rows, but X has 3"])
    refused(path, "--layer", "text", saying=[path, "numbers"])
    refused(path, "--extra-layer", "wide", saying=[path, "5 columns"])
