""".npy and IDX files, against NumPy."""

import gzip
import io
import pickle
import struct

import numpy as np
import pytest

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
both_modes = pytest.mark.parametrize("mode", ["map", "read"])


def noise(dtype, shape):
    size = np.dtype(dtype).itemsize * np.prod(shape)
    top = 2 if np.dtype(dtype) == bool else 256
    return np.random.default_rng(0).integers(0, top, size, "u1").view(dtype).reshape(shape)


def assert_same_bits(got, expected):
    if not expected.dtype.isnative:
        expected = expected.byteswap().view(expected.dtype.newbyteorder())
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tobytes() == expected.tobytes()


def npy_bytes(array, version=None):
    out = io.BytesIO()
    np.lib.format.write_array(out, np.asanyarray(array), version)
    return out.getvalue()


def npy_header(shape, descr="|u1"):
    text = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


def idx_bytes(array):
    code = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}[array.dtype.str[1:]]
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


@both_modes
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("endian", "<>")
def test_every_dtype(cli, tmp_path, mode, order, endian):
    arrays = {
        f"f{i}": np.asarray(noise(endian + dtype, (37, 3, 1, 5)), order=order)
        for i, dtype in enumerate(DTYPES)
    }
    for i, (name, array) in enumerate(arrays.items()):
        (tmp_path / name).write_bytes(npy_bytes(array, (1 + i % 3, 0)))
    inputs = [f"{name}={tmp_path / name}" for name in arrays]
    rows = cli.rows(*inputs, "--io", mode, "--shuffle", "--batch-size", 16)
    for name, array in arrays.items():
        assert_same_bits(rows[name], array[rows["index"]])


@both_modes
@pytest.mark.parametrize("shape", [(5000,), (300, 700), (5, 40000), (2,) + (1,) * 14 + (3,)])
def test_rows_smaller_and_larger_than_a_tile(cli, tmp_path, mode, shape):
    array = noise(">u2", shape)
    np.save(tmp_path / "a.npy", array)
    rows = cli.rows(tmp_path / "a.npy", "--io", mode, "--batch-size", 256)
    assert_same_bits(rows["x"], array)


@both_modes
def test_idx_plain_and_gzipped(cli, tmp_path, mode):
    arrays = {
        dtype: noise(">" + dtype, (9, 4, 2)) for dtype in ["u1", "i1", "i2", "i4", "f4", "f8"]
    }
    for i, (name, array) in enumerate(arrays.items()):
        (tmp_path / name).write_bytes((gzip.compress if i % 2 else bytes)(idx_bytes(array)))
    rows = cli.rows(*[f"{name}={tmp_path / name}" for name in arrays], "--io", mode)
    for name, array in arrays.items():
        assert_same_bits(rows[name], array)


@pytest.mark.parametrize("level", [0, 6])
@pytest.mark.parametrize("piece", [3, 60000, 10**7])
def test_gzip_members_and_padding(cli, tmp_path, level, piece):
    array = noise("u1", (3, 9) if piece == 3 else (300, 3000))
    data = npy_bytes(array)
    members = [gzip.compress(data[at : at + piece], level) for at in range(0, len(data), piece)]
    (tmp_path / "a.gz").write_bytes(b"".join(members) + bytes(100))
    assert_same_bits(cli.rows(tmp_path / "a.gz")["x"], array)


def test_state_survives_moving_and_compressing_but_not_new_data(cli, tmp_path):
    array = noise("u1", (100, 8))
    (tmp_path / "a").write_bytes(npy_bytes(array))
    (tmp_path / "b").write_bytes(gzip.compress(npy_bytes(array)))
    array[50, 3] ^= 1
    (tmp_path / "c").write_bytes(npy_bytes(array))
    state = tmp_path / "state"
    cli.rows(tmp_path / "a", "--max-batches", 1, "--save-state", state)
    rows = cli.rows(tmp_path / "b", "--io", "read", "--load-state", state)
    assert rows["index"].tolist() == list(range(64, 100))
    cli("run", tmp_path / "c", "--device", "host", "--load-state", state, status=1)


GOOD = npy_bytes(noise("u1", (50, 40)))
PACKED = gzip.compress(GOOD)
BAD = {
    "empty": (b"", "empty"),
    "foreign": (b"\x07\xff" * 40, "known format"),
    "pickle": (pickle.dumps([1]), "pickle"),
    "cut-prefix": (GOOD[:9], "truncated"),
    "cut-header": (GOOD[:60], "truncated"),
    "cut-data": (GOOD[:-1], "truncated"),
    "version": (GOOD[:6] + b"\4" + GOOD[7:], "version"),
    "objects": (npy_bytes([{}, 1]), "pickled"),
    "strings": (npy_bytes(["a"]), "strings"),
    "structured": (npy_bytes(np.zeros(2, "i2,f4")), "structured"),
    "dates": (npy_bytes(np.zeros(2, "M8[ns]")), "int64"),
    "long-double": (npy_header((1,), "<f16") + bytes(16), "float64"),
    "scalar": (npy_bytes(1.0), "scalar"),
    "no-samples": (npy_header((0, 3)), "no samples"),
    "empty-samples": (npy_header((3, 0)), "samples are empty"),
    "negative": (npy_header((-1, 3)), "damaged"),
    "overflow": (npy_header((2**40, 2**40)), "too large"),
    "axes": (npy_header((1,) * 17) + b"\0", "limit of 16"),
    "header-size": (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "limit"),
    "idx-cut": (idx_bytes(noise("u1", (4, 4)))[:-1], "truncated"),
    "idx-cut-header": (b"\0\0\x08\3\0\0", "truncated"),
    "idx-long": (idx_bytes(noise("u1", (4, 4))) + b"\0", "more than"),
    "idx-overflow": (b"\0\0\x08\3" + b"\xff" * 12, "too large"),
    "gzip-cut": (PACKED[:-20], "truncated"),
    "gzip-checksum": (PACKED[:-8] + b"0000" + PACKED[-4:], "checksum"),
    "gzip-claim": (gzip.compress(npy_header((2**40,))), "truncated"),
    "gzip-budget": (gzip.compress(npy_header((2**23,)) + bytes(2**23)), "--memory-budget"),
    "gzip-bomb": (PACKED + gzip.compress(bytes(2**23)), "more than"),
    "gzip-foreign": (gzip.compress(b"\x07" * 2**23), "known format"),
    "gzip-empty": (gzip.compress(b""), "empty"),
}


@pytest.mark.parametrize("case", BAD)
def test_refusal_names_the_file_and_cause(cli, tmp_path, case):
    content, cause = BAD[case]
    (tmp_path / "data.bin").write_bytes(content)
    arguments = ["run", "data.bin", "--device", "host", "--memory-budget", "4M"]
    message = cli(*arguments, status=1, cwd=tmp_path).stderr
    assert "data.bin" in message and cause in message


def test_unequal_arrays_suggest_fields(cli, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((4, 2), "u1"))
    np.save(tmp_path / "b.npy", np.zeros(4, "i8"))
    message = cli("inspect", "a.npy", "b.npy", status=1, cwd=tmp_path).stderr
    assert "a.npy has uint8 rows of shape (2,)" in message and "x=PATH y=PATH" in message


@pytest.mark.filterwarnings("ignore:.*Python 2")
def test_public_npy_files(cli, shared_data):
    refused = set()
    for path in (shared_data / "npy").iterdir():
        try:
            array = np.load(path)
        except ValueError:
            array = None
        if array is None or array.dtype.names:
            assert path.name in cli("inspect", path, status=1).stderr
            refused.add(path.stem)
        else:
            assert_same_bits(cli.rows(path, "--batch-size", 512)["x"], array)
    assert refused == {"py2-objarr", "stable-loc-scale-sample-data"}


def test_public_idx_files(cli, shared_data):
    paths = list((shared_data / "idx").glob("*/*.gz"))
    assert paths
    for path in paths:
        data = gzip.decompress(path.read_bytes())
        shape = struct.unpack_from(f">{data[3]}I", data, 4)
        array = np.frombuffer(data, {8: "u1", 12: ">i4"}[data[2]], offset=4 + 4 * data[3])
        assert_same_bits(cli.rows(path, "--batch-size", 4096)["x"], array.reshape(shape))
