"""Each way in which HDF5 can store groups, links and attributes."""

import ctypes
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

# h5py lacks some settings, so they go straight to the libhdf5 that it has loaded.
libhdf5 = ctypes.CDLL(h5py.h5p.__file__)


def set_property(name, plist, *values):
    assert getattr(libhdf5, name)(ctypes.c_int64(plist.id), *values) >= 0


def create(path, libver, sizes=(8, 8), shared=False):
    creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    creation.set_sizes(*sizes)
    if shared:
        space_type_and_fill, filters_and_attributes = 1 << 1 | 1 << 3 | 1 << 5, 1 << 11 | 1 << 12
        set_property("H5Pset_shared_mesg_nindexes", creation, 2)
        set_property("H5Pset_shared_mesg_index", creation, 0, space_type_and_fill, 1)
        set_property("H5Pset_shared_mesg_index", creation, 1, filters_and_attributes, 1)
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_libver_bounds(getattr(h5py.h5f, f"LIBVER_{libver.upper()}"), h5py.h5f.LIBVER_LATEST)
    return h5py.File(h5py.h5f.create(bytes(path), fcpl=creation, fapl=access))


def write_frame(group, count, stem="column", notes=20):
    """A data frame whose column i holds i. Long names make its list of them a huge attribute."""
    names = [f"{stem}{i}" for i in range(count)]
    group.attrs.update({f"note{i}": i for i in range(notes)})
    group.attrs["encoding-type"] = "dataframe"
    group.attrs["column-order"] = names
    for i, name in enumerate(names):
        group[name] = np.full(2, i, np.int16)
    return np.tile(np.arange(count, dtype=np.int16), (2, 1))


@pytest.mark.parametrize("io", ["map", "read"])
@pytest.mark.parametrize(
    ("libver", "count", "stem", "track_order"),
    [
        ("earliest", 700, "c", False),  # a tree of two levels
        ("earliest", 30, "c", True),
        ("latest", 3, "c", False),  # all in the header
        ("latest", 12, "c", False),  # a heap of one block
        ("latest", 2500, "é" * 150, False),  # tables inside a table, and a deep tree
        ("latest", 12, "c" * 500, True),
    ],
    ids=lambda value: str(value)[:8],
)
def test_groups_of_every_size(cli, write, same, io, libver, count, stem, track_order):
    with write.open(libver=libver) as file:
        path = file.filename
        frame = file.create_group("obsm/frame", track_order=track_order)
        expected = write_frame(frame, count, stem, notes=min(count, 300))
    same(cli.rows(f"{path}:obsm/frame", "--io", io)["frame"], expected)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_members_that_were_deleted(cli, write, same, refused, libver):
    with write.open(libver=libver) as file:
        path = file.filename
        for i in range(600):
            file[f"layers/m{i:03}"] = np.full((2, 2), i)
        for i in range(600):
            if i % 250:
                del file[f"layers/m{i:03}"]
    same(cli.rows(path, "--layer", "m500")["X"], np.full((2, 2), 500))
    refused(path, "--layer", "m001", saying=["are: layers/m000, layers/m250, layers/m500"])


@pytest.mark.parametrize("libver", ["earliest", "v18"])
@pytest.mark.parametrize("sizes", [(2, 4), (4, 4), (4, 8), (8, 4)])
def test_narrow_addresses(cli, same, tmp_path, libver, sizes):
    with create(tmp_path / "narrow.h5ad", libver, sizes) as file:
        frame = file.create_group("obsm/frame")
        expected = write_frame(frame, 10, "")
        frame.attrs["column-order"] = np.array(list("0123456789"), "S500")
    same(cli.rows(f"{tmp_path}/narrow.h5ad:obsm/frame")["frame"], expected)


@pytest.mark.parametrize("notes", [0, 20])
def test_shared_messages(cli, write, same, tmp_path, notes):
    x = write.counts()
    with create(tmp_path / "shared.h5ad", "v18", shared=True) as file:
        for name in ("layers/first", "X"):
            matrix = write.matrix(file, name, x, compression="gzip", fillvalue=1)
            matrix.attrs.update({f"note{i}": i for i in range(notes)})
    same(cli.rows(tmp_path / "shared.h5ad")["X"], x)


def test_an_attribute_of_a_named_type(cli, write, same):
    x = write.counts()
    with write.open() as file:
        path = file.filename
        file["type"] = np.dtype(">u2")
        write.matrix(file, "X", x).attrs.create("shape", x.shape, dtype=file["type"])
    same(cli.rows(path)["X"], x)


@pytest.mark.parametrize("count", [10, 300])
def test_a_compressed_group(cli, write, same, count):
    plist = h5py.h5p.create(h5py.h5p.GROUP_CREATE)
    set_property("H5Pset_deflate", plist, 6)
    with write.open(libver="v108") as file:
        path = file.filename
        frame = h5py.Group(h5py.h5g.create(file.create_group("obsm").id, b"frame", gcpl=plist))
        expected = write_frame(frame, count)
        frame["long" * 2000] = frame["column1"]  # too long for a block of the heap
        frame["last"] = h5py.SoftLink("long" * 2000)
        frame.attrs["column-order"] = [*frame.attrs["column-order"], "last"]
    same(cli.rows(f"{path}:obsm/frame")["frame"], expected[:, [*range(count), 1]])


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_soft_links(cli, write, same, refused, libver):
    x = write.counts()
    with write.open(libver=libver) as file:
        path = file.filename
        write.matrix(file, "real/inner/counts", x)
        file["layers"] = h5py.SoftLink("real//./inner/")
        file["real/inner/near"] = h5py.SoftLink("counts")
        file["real/inner/far"] = h5py.SoftLink("/layers/near")
        file["real/inner/nowhere"] = h5py.SoftLink("/real/gone")
        file["real/inner/circle"] = h5py.SoftLink("circle")
    for name in ("counts", "near", "far"):
        same(cli.rows(path, "--layer", name)["X"], x)
    refused(path, "--layer", "nowhere", saying=[path, "has no layers/nowhere"])
    refused(path, "--layer", "circle", saying=[path, "circle"])


@pytest.mark.parametrize(
    ("libver", "signature", "at"),
    [
        ("earliest", b"SNOD", 0),
        ("earliest", b"HEAP", 14),
        ("earliest", b"TREE", 4),
        ("latest", b"\x89HDF", 36),
        ("latest", b"FRHP", 20),
        ("latest", b"FHIB", 20),
        ("latest", b"FHDB", 30),
        ("latest", b"BTLF", 10),
    ],
)
def test_damaged_groups(write, refused, libver, signature, at):
    with write.open(libver=libver) as file:
        path = Path(file.filename)
        write_frame(file.create_group("obsm/frame"), 100)
    content = bytearray(path.read_bytes())
    content[content.index(signature) + at] ^= 0x55
    path.write_bytes(content)
    refused(f"{path}:obsm/frame", saying=[path, "claims" if signature == b"HEAP" else "damaged"])


def test_a_file_whose_writer_died(write, refused, tmp_path):
    with write.open(libver="latest") as file:
        file["X"] = np.ones((2, 2))
        file.flush()
        shutil.copy(file.filename, tmp_path / "left.h5ad")
    refused(tmp_path / "left.h5ad", saying=["still being written"])
