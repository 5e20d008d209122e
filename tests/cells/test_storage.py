"""Each way in which HDF5 can store a matrix."""

import gzip
import zlib
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
from scipy import sparse

FILTERS = [
    {},
    {"chunks": True},
    {"compression": "gzip"},
    {"compression": "lzf"},
    {"compression": "gzip", "shuffle": True},
    {"compression": "lzf", "shuffle": True, "fletcher32": True},
    {"shuffle": True},
    {"fletcher32": True},
    hdf5plugin.Zstd(),
    {**hdf5plugin.LZ4(), "shuffle": True, "fletcher32": True},
    hdf5plugin.Blosc(),
]


def layers_of(cli, path, *options):
    with h5py.File(path) as file:
        names = list(file["layers"])
    return cli.rows(*(f"{name}={path}:layers/{name}" for name in names), *options)


@pytest.mark.parametrize("io", ["map", "read"])
@pytest.mark.parametrize("libver", ["earliest", "v110", "latest"])
def test_filters(cli, write, same, io, libver):
    x = write.counts()
    with write.open(libver=libver) as file:
        path = file.filename
        for i, storage in enumerate(FILTERS):
            for name, value, chunks in [
                ("csr", x, (37,)),
                ("csc", x.tocsc(), (37,)),
                ("tiles", x.toarray(), (7, 9)),
                ("bands", x.toarray(), (7, 40)),
            ]:
                options = {**storage, "chunks": chunks} if storage else {}
                write.matrix(file, f"layers/{name}{i}", value, **options)
    rows = layers_of(cli, path, "--io", io, "--shuffle")
    order = rows.pop("index")
    assert len(rows) == 4 * len(FILTERS)
    for got in rows.values():
        same(got, x[order])


def test_the_settings_of_plugins(cli, write, same):
    """Each chunk spans several blocks: of zeros, of counts, and of noise that does not shrink."""
    rng = np.random.default_rng(0)
    x = np.zeros((600, 500), np.uint32)
    x[200:400], x[400:] = rng.poisson(1, (200, 500)), rng.integers(0, 2**32, (200, 500))
    plugins = [hdf5plugin.Zstd(-5), hdf5plugin.Zstd(9), hdf5plugin.LZ4(), hdf5plugin.LZ4(70_000)]
    names = ["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"]
    plugins += [hdf5plugin.Blosc(name, 3, i % 3) for i, name in enumerate(names)]
    plugins.append(hdf5plugin.Blosc(clevel=0))
    with write.open() as file:
        path = file.filename
        for i, plugin in enumerate(plugins):
            file.create_dataset(f"layers/a{i}", data=x, chunks=(150, 500), **plugin)
    rows = layers_of(cli, path)
    for i in range(len(plugins)):
        same(rows[f"a{i}"], x)


@pytest.mark.parametrize("name", ["zstd", "lz4"])
def test_plugins_through_anndata(cli, write, same, fields, name):
    x, kinds, genes = write.counts(), ["b", "a"] * 30, [f"g{i}" for i in range(40)]
    path = write.anndata(x, {"kind": kinds}, genes, compression=hdf5plugin.FILTERS[name])
    rows = cli.rows(path, "--obs", "kind")
    same(rows["X"], x)
    assert rows["kind"].tolist() == [1, 0] * 30
    assert fields(path)["X"]["column_names"] == genes


@pytest.mark.parametrize("order", "<>")
def test_types(cli, write, same, order):
    x = write.counts()
    kinds = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
    indices = ["u1", "i2", "u2", "i4", "u4", "i8", "u8"]
    expected = {}
    with write.open() as file:
        path = file.filename
        for i, kind in enumerate([*kinds, "c8", "c16"]):
            dense = x.toarray() * (1 + 2j if "c" in kind else 1)
            expected[f"dense{i}"] = dense.astype(order + kind)
            write.matrix(file, f"layers/dense{i}", expected[f"dense{i}"])
        for i, kind in enumerate(kinds):
            parts = {
                "shape": x.shape,
                "data": x.data.astype(order + kind),
                "indices": x.indices.astype(order + indices[i % 7]),
                "indptr": x.indptr.astype(order + indices[3 + i % 4]),
            }
            write.matrix(file, f"layers/sparse{i}", parts, chunks=(50,), compression="gzip")
            expected[f"sparse{i}"] = x.astype(bool) if kind == "?" else x
    rows = layers_of(cli, path)
    for name, value in expected.items():
        same(rows[name], value)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_matrix])
def test_unsorted_and_repeated_indices_add_up(cli, write, same, kind):
    rng = np.random.default_rng(1)
    x = kind((rng.random(600), rng.integers(0, 20, 600), np.arange(0, 601, 30)), shape=(20, 20))
    same(cli.rows(write(x))["X"], x)


@pytest.mark.parametrize("libver", ["earliest", "v110", "latest"])
@pytest.mark.parametrize("compression", [None, "lzf"])
def test_chunk_indexes(cli, write, same, libver, compression):
    """Enough chunks for deep trees and paged arrays, some of them never written."""
    x = np.arange(90 * 150, dtype=np.int32).reshape(90, 150)
    holed = x.copy()
    holed[20:60] = -7
    limits = [None, (None, 150), (90, None), (None, None), (100, 170), (None, 170), (100, None)]
    with write.open(libver=libver) as file:
        path = file.filename
        for i, maxshape in enumerate(limits):
            options = {"chunks": (1, 2), "maxshape": maxshape, "compression": compression}
            made = file.create_dataset(f"layers/m{i}", x.shape, x.dtype, fillvalue=-7, **options)
            made[:20], made[60:] = x[:20], x[60:]
        file.create_dataset("layers/single", data=holed, chunks=x.shape, compression=compression)
    rows = layers_of(cli, path)
    del rows["index"]
    assert len(rows) == len(limits) + 1
    for got in rows.values():
        same(got, holed)


def test_paged_blocks_of_an_extensible_array(cli, write, same):
    x = np.zeros((140, 1000), np.uint8)
    x[[3, 131, 133, 139]] = np.arange(1000) % 251
    with write.open(libver="v110") as file:
        path = file.filename
        made = file.create_dataset("X", x.shape, x.dtype, chunks=(1, 1), maxshape=(None, 1000))
        for row in (3, 131, 133, 139):
            made[row] = x[row]
    same(cli.rows(path)["X"], x)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_rare_layouts(cli, write, same, libver):
    x = write.counts(10, 12).toarray()
    with write.open(libver=libver, userblock_size=8192) as file:
        path = file.filename
        layers = file.create_group("layers")
        for name in ("compact", "early"):
            plist = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            if name == "compact":
                plist.set_layout(h5py.h5d.COMPACT)
            else:
                plist.set_chunk((3, 5))
                plist.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
            space = h5py.h5s.create_simple(x.shape)
            h5py.h5d.create(layers.id, name.encode(), h5py.h5t.IEEE_F32LE, space, plist)
            layers[name][:] = x
        file["type"] = x.dtype
        layers.create_dataset("named_type", data=x, dtype=file["type"])
        layers["linked"] = h5py.SoftLink("/layers/compact")
        masked = layers.create_dataset(
            "masked", x.shape, x.dtype, chunks=(5, 12), compression="gzip", shuffle=True
        )
        masked.id.write_direct_chunk((0, 0), x[:5].tobytes(), filter_mask=3)
        masked.id.write_direct_chunk((5, 0), zlib.compress(x[5:].tobytes()), filter_mask=1)
        layers.create_dataset("unwritten", x.shape, x.dtype, fillvalue=2.5)
        file["var/_index"] = np.array([f"g{i}" for i in range(12)], h5py.string_dtype())
    for io in ("map", "read"):
        rows = layers_of(cli, path, "--io", io)
        same(rows["unwritten"], np.full_like(x, 2.5))
        for name in ("compact", "early", "named_type", "linked", "masked"):
            same(rows[name], x)


def test_attributes_outside_the_header(cli, write, same):
    x = write.counts()
    with write.open(libver="v110") as file:
        path = file.filename
        write.matrix(file, "X", x).attrs.update({f"note{i}": i for i in range(20)})
    same(cli.rows(path)["X"], x)


def test_a_gzipped_file(cli, write, same, tmp_path):
    x = write.counts()
    (tmp_path / "cells.h5ad.gz").write_bytes(gzip.compress(Path(write(x)).read_bytes()))
    same(cli.rows(tmp_path / "cells.h5ad.gz")["X"], x)


@pytest.mark.parametrize("pointer_type", [np.uint32, np.int64])
def test_more_than_two_billion_stored_values(cli, write, same, tmp_path, pointer_type):
    filler, length = 2200, 1_000_000
    x = write.counts(5)
    start = filler * length
    with write.open() as file:
        path = file.filename
        group = file.create_group("X")
        group.attrs.update({"encoding-type": "csr_matrix", "shape": (filler + 5, 40)})
        pointers = np.concatenate([np.arange(filler) * length, x.indptr.astype(int) + start])
        group["indptr"] = pointers.astype(pointer_type)
        for key, values in (("data", x.data), ("indices", x.indices)):
            made = group.create_dataset(key, (start + x.nnz,), values.dtype, chunks=(65536,))
            made[start:] = values
    np.save(tmp_path / "last.npy", np.arange(filler, filler + 5))
    same(cli.rows(path, "--subset", tmp_path / "last.npy", "--batch-size", 5)["X"], x)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
@pytest.mark.parametrize("order", [["--shuffle"], ["--shuffle", "--block-size", 8], []])
def test_a_budget_smaller_than_the_data(cli, write, same, dtype, order):
    x = write.counts(1000, 2000, dtype=dtype)
    x.data[::50_000] = 70_000  # chunks that cannot be packed
    path = write(x, chunks=(3000,), compression="gzip", compression_opts=1)
    options = ["--memory-budget", "900K", "--batch-size", 4, "--workers", 3, "--prefetch", 3]
    rows = cli.rows(path, *options, *order, "--epochs", 2, "--max-batches", 300)
    same(rows["X"], x[rows["index"]])


def test_workers_share_the_scratch_that_the_budget_has_room_for(cli, write, same):
    """Each of the 8 workers would want 44 MiB for these chunks of 16 MiB."""
    x = np.broadcast_to(np.arange(2048, dtype=np.float32)[:, None] + 0.5, (2048, 16384))
    path = write(x, chunks=(256, 16384), compression="lzf", shuffle=True)
    job = [path, "--shuffle", "--batch-size", 1, "--max-batches", 12, "--workers", 8]

    def within(mebibytes):
        return {"limits": {"stack": 2**21, "data": mebibytes << 20}}

    rows = cli.rows(*job, "--memory-budget", "100M", **within(100 + 40))
    same(rows["X"], x[rows["index"]])
    job = ["run", *job, "--device", "host", "--memory-budget"]
    assert "smaller chunks" not in cli(*job, "50M", **within(50 + 40)).stderr
    assert "smaller chunks" in cli(*job, "4M", **within(44 + 40)).stderr


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_a_gzipped_file_is_sized_by_its_superblock(cli, write, same, refused, tmp_path, libver):
    x = np.arange(2**21, dtype=np.float32).reshape(512, -1) % 7
    data = Path(write(x, file_options={"libver": libver})).read_bytes()
    path = tmp_path / "cells.h5ad.gz"
    path.write_bytes(gzip.compress(data[:-10], 1) + gzip.compress(data[-10:]))
    same(cli.rows(path)["X"], x)
    refused(path, "--memory-budget", "2M", saying=["at least 8"])


@pytest.mark.parametrize(
    ("order", "advice"), [([], "try --block-size 256"), (["--block-size", 2], "a larger --block")]
)
def test_advice_on_inflating_fits_the_order(cli, write, order, advice):
    x = np.random.default_rng(0).random((65536, 16), np.float32)
    path = write(x, chunks=(16384, 16), compression="gzip", compression_opts=1)
    options = ["--memory-budget", "256K", "--batch-size", 8, "--max-batches", 4, "--workers", 1]
    assert (
        advice in cli.json("run", path, "--device", "host", "--shuffle", *options, *order)["advice"]
    )
