"""Past a limit, a refusal needs little memory, whatever the file claims. The command runs with too
little of it for anything else, so a late refusal says "out of memory" and not the cause."""

import gzip
import io
import json
import struct
import tarfile
import zipfile
import zlib

import h5py
import numpy as np
import pytest

MIB = 2**20
ZEROS = gzip.compress(bytes(16 * MIB))


def npy(shape):
    text = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


def tensors(header):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text


def tar_header(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def tar(*members):
    blocks = [
        tar_header(name, len(data)) + data + bytes(-len(data) % 512) for name, data in members
    ]
    return b"".join(blocks) + bytes(1024)


def npz(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(f"{name}.npy", data)
    return out.getvalue()


def with_number(data, at, number):
    return data[:at] + struct.pack("<I", number) + data[at:][4:]


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height) + bytes(9)


def h5ad(**dataset):
    out = io.BytesIO()
    with h5py.File(out, "w") as file:
        file.create_dataset("X", dtype="u1", **dataset)
    return out.getvalue()


def members(head, size):
    """`head` and then zeros, as many gzip members."""
    return gzip.compress(head) + ZEROS * (size // (16 * MIB))


def one_member(head, size, claimed):
    """The same as one member, with a false size and checksum."""
    packer = zlib.compressobj(wbits=31)
    start = packer.compress(head) + packer.flush(zlib.Z_FULL_FLUSH)
    zeros = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return start + zeros * (size // MIB) + with_number(packer.flush(), -4, claimed)


SHARD = tar_header("a.png", 2**30)
SMALL_NPZ = npz(x=npy((4,)) + bytes(4))
ENTRY = SMALL_NPZ.index(b"PK\1\2")
BUDGET = "--memory-budget"
# Each gives a file's start, and the cause. A number is the size that a hole brings the file to.
CASES = {
    "npy-axes": (lambda: npy((1,) * 17), "limit of 16"),
    "npy-bytes": (lambda: npy((2**40, 2**40)), "too large"),
    "npy-header": (lambda: b"\x93NUMPY\2\0\0\0\0\x40{", "limit", 2**31),
    "zip-directory": (
        lambda: SMALL_NPZ[:4] + bytes(33 * MIB) + with_number(SMALL_NPZ[-22:], 12, 33 * MIB - 999),
        "limit",
    ),
    "zip-member": (lambda: with_number(SMALL_NPZ, ENTRY + 24, 2**31), BUDGET),
    "zip-fields": (lambda: npz(**{f"x{i}": npy((1,)) + b"1" for i in range(1025)}), "1024"),
    "tensors-header": (lambda: struct.pack("<Q", 2**30) + b'{"', "limit", 2**31),
    "tensors-values": (lambda: tensors(b'{"x":[' + b"[]," * (5 * MIB) + b"0]}"), "limit"),
    "pixels": (lambda: png(20000, 20000), "limit"),
    "side": (lambda: png(2**31 - 1, 1), "limit"),
    "image-file": (lambda: png(8, 8), "limit", 2**31 + 1),
    "tar-extension": (lambda: tar_header("x", 2**30, tarfile.XHDTYPE), "limit", 2**31),
    "tar-member": (lambda: tar_header("a.png", 2**31 + 512), "limit", 2**31 + 2048),
    "tar-fields": (lambda: tar(*[(f"a.x{i}.npy", b"1") for i in range(65)]), "limit"),
    "tar-gzipped": (lambda: tar(("a.png.gz", one_member(b"", 512 * MIB, 2**29))), "limit"),
    "tar-gzipped-lies": (lambda: tar(("a.png.gz", one_member(b"", 512 * MIB, 2**28))), "damaged"),
    "list-row": (lambda: b"a.png,1\nb.png," + b"1" * 8 * MIB, "limit"),
    "list-cells": (lambda: b"a.png,1\nb.png" + b"," * 2000, "limit"),
    "h5ad-axes": (lambda: h5ad(shape=(1,) * 9), "axes"),
    "h5ad-chunks": (lambda: h5ad(shape=(2**20, 2**10), chunks=(1, 1)), "limit"),
    "h5ad-chunk": (lambda: h5ad(shape=(3 * 2**10, 2**20), chunks=(3 * 2**10, 2**20)), "limit"),
    "gzip-members": (lambda: members(SHARD, 2**30) + gzip.compress(bytes(1024)), BUDGET),
    "gzip-padding": (lambda: one_member(SHARD, 2**30, 2**30) + bytes(512), BUDGET),
    "gzip-tiny-claim": (lambda: one_member(SHARD, 2**30, 1000), BUDGET),
    "gzip-cheap-claim": (lambda: one_member(SHARD, 2**30, 64 * MIB), BUDGET),
    "gzip-large-claim": (lambda: one_member(SHARD, 2**30, 150 * MIB), BUDGET),
    "gzip-list": (lambda: members(b"a.png,1\n" * 600, 2**30), BUDGET),
    "gzip-npy": (lambda: members(npy((2**30,)), 2**30), BUDGET),
    "gzip-npy-lies": (lambda: members(npy((150 * MIB,)), 2**30), "more than"),
    "gzip-npy-header": (lambda: members(b"\x93NUMPY\2\0\0\0\0\x10{", 2**28), "limit"),
    "gzip-tensors-header": (lambda: members(struct.pack("<Q", 2**28) + b'{"', 2**28), "limit"),
    "gzip-image": (lambda: members(png(8, 8), 2**28), "without gzip"),
    "gzip-junk": (lambda: members(b"\7" * 99, 2**28), "known format"),
}


def write_case(path, case):
    make, cause, *size = CASES[case]
    with open(path, "wb") as file:
        file.write(make())
        file.truncate(*size)
    return cause


@pytest.mark.parametrize("case", CASES)
def test_refusal_needs_little_memory(cli, tmp_path, case):
    cause = write_case(tmp_path / "data", case)
    arguments = ["run", "data", "--device", "host", "--workers", 1, BUDGET, "160M"]
    for mode in "map", "read":
        done = cli(*arguments, "--io", mode, status=1, cwd=tmp_path, limits={"data": 90 * MIB})
        message = " ".join(done.stderr.split())
        assert cause in message and "out of memory" not in message


def varied_bytes():
    """Literals with codes of every width, and matches of every length and distance."""
    rng = np.random.default_rng(0)
    data = bytearray(rng.geometric(0.3, 40000).astype("u1").tobytes() + rng.bytes(3000))
    for length in list(range(3, 300)) * 4:
        start = len(data) - int(2 ** rng.uniform(0, 15))
        data += data[start : start + length] + rng.bytes(1)
    return bytes(data)


@pytest.mark.parametrize("strategy", [zlib.Z_DEFAULT_STRATEGY, zlib.Z_FIXED, zlib.Z_HUFFMAN_ONLY])
@pytest.mark.parametrize("level", [0, 1, 9])
def test_gzip_is_counted_to_the_byte(cli, tmp_path, level, strategy):
    data = varied_bytes()
    size = len(data)
    whole = tensors({"x": {"dtype": "U8", "shape": [1, size], "data_offsets": [0, size]}}) + data
    packed = b""
    for piece in whole[:5000], whole[5000:]:
        packer = zlib.compressobj(level, wbits=-15, strategy=strategy)
        packed += b"\x1f\x8b\x08\x1e" + bytes(6) + b"\3\0a\0b" + b"name\0comment\0" + b"\0\0"
        packed += packer.compress(piece) + packer.flush()
        packed += struct.pack("<II", zlib.crc32(piece), len(piece)) + bytes(7)
    path = tmp_path / "data"
    path.write_bytes(packed)
    assert cli.rows(path)["x"].tobytes() == data
    cli("inspect", path, BUDGET, len(whole))
    assert BUDGET in cli("inspect", path, BUDGET, len(whole) - 1, status=1).stderr
    path.write_bytes(packed[:-5000])
    assert "truncated" in cli("inspect", path, status=1).stderr


def test_a_large_claim_that_is_true_is_read(cli, tmp_path):
    packer = zlib.compressobj(1, wbits=31)
    packed = packer.compress(npy((65, MIB)) + bytes(65 * MIB)) + packer.flush()
    (tmp_path / "a.gz").write_bytes(packed)
    (tmp_path / "a.tar").write_bytes(tar(("a.npy.gz", packed)))
    for name in "a.gz", "a.tar":
        cli("inspect", tmp_path / name, "--verify")
