""".npz and safetensors, against NumPy, SciPy and safetensors."""

import io
import json
import struct
import zipfile

import numpy as np
import pytest
import safetensors.numpy
from scipy import sparse

both_modes = pytest.mark.parametrize("mode", ["map", "read"])
ARRAYS = {
    "images": np.arange(70 * 6, dtype="u2").reshape(70, 2, 3),
    "odd": np.arange(70, dtype="i1"),
    "a/b:c": np.asfortranarray(np.arange(140, dtype=">f8").reshape(70, 2)),
}


def assert_equal(got, expected):
    assert got.dtype == expected.dtype.newbyteorder("=")
    assert np.array_equal(got, expected, equal_nan=True)


def refusal(cli, *arguments):
    return cli("run", *arguments, "--device", "host", status=1).stderr


@both_modes
@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_members(cli, tmp_path, monkeypatch, mode, zip64, save):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    path = tmp_path / "a.npz"
    save(path, **ARRAYS)
    save(tmp_path / "b.npz", images=ARRAYS["images"], odd=ARRAYS["odd"])
    with zipfile.ZipFile(tmp_path / "b.npz", "a") as archive:
        archive.comment = b"a comment"
    assert (b"PK\6\6" in path.read_bytes()) == zip64

    rows = cli.rows(tmp_path / "b.npz", f"y={path}:a/b:c", f"z={path}:odd.npy", "--io", mode)
    assert set(rows) == {"images", "odd", "y", "z", "index"}
    for field, name in ("images", "images"), ("odd", "odd"), ("y", "a/b:c"), ("z", "odd"):
        assert_equal(rows[field], ARRAYS[name])


def test_a_pattern_takes_a_member_from_each_archive(cli, tmp_path):
    for i in range(3):
        np.savez(tmp_path / f"{i}.npz", x=np.full(i + 1, i), other=np.zeros(9))
    assert cli.rows(f"{tmp_path}/{{0..2}}.npz:x")["x"].tolist() == [0, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("other", "spelling", "cause"),
    [
        (np.zeros(3), "{}", "unequal lengths"),
        (np.array(["a", "b"]), "{}", "strings"),
        (np.array(1.0), "{}", "scalar"),
        (np.zeros(2), "{}:absent", "no member 'absent'"),
        (np.zeros(2), "x={}", "only one"),
    ],
)
def test_members_are_offered(cli, tmp_path, other, spelling, cause):
    path = tmp_path / "a.npz"
    np.savez(path, good=np.arange(2), other=other)
    message = refusal(cli, spelling.format(path))
    assert cause in message and "PATH:MEMBER from: good int64 (2,), other" in message
    assert cli.rows(f"{path}:good")["good"].tolist() == [0, 1]


def test_a_member_named_index_needs_a_field(cli, tmp_path):
    np.savez(tmp_path / "a.npz", index=np.array([5, 6]))
    assert "reserved" in refusal(cli, tmp_path / "a.npz")
    assert cli.rows(f"id={tmp_path}/a.npz")["id"].tolist() == [5, 6]


@both_modes
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damaged_npz(cli, tmp_path, mode, save):
    path = tmp_path / "a.npz"
    save(path, x=np.random.default_rng(0).integers(0, 256, 5000, "u1"))
    good = path.read_bytes()
    path.write_bytes(good[:3000] + bytes([good[3000] ^ 1]) + good[3001:])
    message = refusal(cli, path, "--io", mode)
    assert "a.npz:x is damaged" in message and "checksum" in message
    path.write_bytes(good[:-10])
    assert "truncated" in refusal(cli, path, "--io", mode)


def test_only_deflated_members_count_against_the_budget(cli, tmp_path):
    array = np.zeros((4096, 1024), "u1")
    np.savez(tmp_path / "stored.npz", x=array)
    np.savez_compressed(tmp_path / "deflated.npz", x=array)
    tight = ["--memory-budget", "2M"]
    assert cli.json("run", tmp_path / "stored.npz", "--device", "host", *tight)["samples"] == 4096
    assert "--memory-budget" in refusal(cli, tmp_path / "deflated.npz", *tight)


def test_other_zip_files(cli, tmp_path):
    array = io.BytesIO()
    np.save(array, np.arange(3))
    cases = [
        (b"text", zipfile.ZIP_STORED, "not an .npy"),
        (array.getvalue(), zipfile.ZIP_BZIP2, "other than deflate"),
        (array.getvalue()[:-1], zipfile.ZIP_STORED, "truncated"),
        (array.getvalue() + bytes(10**6), zipfile.ZIP_DEFLATED, "header describes"),
    ]
    for content, method, cause in cases:
        with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
            archive.writestr("x.npy", content)
        assert cause in refusal(cli, tmp_path / "a.zip")
    np.savez(tmp_path / "none.npz")
    assert "no arrays" in refusal(cli, tmp_path / "none.npz")


@both_modes
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_scipy_matrices(cli, tmp_path, mode, compressed, layout):
    matrix = sparse.random(90, 31, 0.1, layout, random_state=1)
    sparse.save_npz(tmp_path / "a.npz", matrix, compressed)
    rows = cli.rows(tmp_path / "a.npz", "--io", mode, "--shuffle")
    assert_equal(rows["x"], matrix.toarray().astype("f4")[rows["index"]])


def save_matrix(path, layout="csr", endian="<", **changes):
    members = {"data": [1, 2, 3, 4], "indices": [2, 0, 2, 1], "indptr": [0, 3, 3, 4]}
    members = {**members, "shape": [3, 3], **changes}
    np.savez(path, format=layout, **{k: np.array(v, endian + "i8") for k, v in members.items()})
    return path


@both_modes
@pytest.mark.parametrize("endian", "<>")
def test_unsorted_repeats_add_up(cli, tmp_path, mode, endian):
    by_row = save_matrix(tmp_path / "a.npz", "csr", endian)
    by_column = save_matrix(tmp_path / "b.npz", "csc", endian)
    rows = cli.rows(by_row, by_column, "--io", mode)["x"]
    assert rows[:3].tolist() == rows[3:].T.tolist() == [[2, 0, 4], [0, 0, 0], [0, 4, 0]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"indptr": [0, 3, 2, 4]}, "row 1: the row pointers fall"),
        ({"indptr": [0, 3, 3, 9]}, "row 2: the row pointers overrun"),
        ({"indptr": [0, 3, 4]}, "one more"),
        ({"indices": [2, 0, 2, 3]}, "row 2: "),
        ({"indices": [2, -1, 2, 1]}, "row 0: "),
        ({"shape": [3]}, "two axes"),
        ({"layout": "csc", "indptr": [0, 3, 2, 4]}, "fall or overrun"),
        ({"layout": "csc", "indices": [2, 0, 3, 1]}, "out of range"),
        ({"layout": "csc", "shape": [2**62, 3]}, "tocsr()"),
        ({"layout": "bsr"}, "tocsr()"),
    ],
)
def test_bad_matrices(cli, tmp_path, changes, cause):
    message = refusal(cli, save_matrix(tmp_path / "a.npz", **changes))
    assert "a.npz" in message and cause in message


@both_modes
def test_safetensors(cli, tmp_path, mode):
    dtypes = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
    tensors = {f"é{i}": np.arange(15).reshape(5, 3).astype(t) for i, t in enumerate(dtypes)}
    safetensors.numpy.save_file(tensors, tmp_path / "a", metadata={"note": '[{,"\\'})
    rows = cli.rows(tmp_path / "a", "--io", mode)
    for name, tensor in tensors.items():
        assert_equal(rows[name], tensor)


def tensor_file(path, header, data=bytes(4)):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


def entry(dtype="U8", shape=(4,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def test_bfloat16(cli, tmp_path):
    path = tensor_file(tmp_path / "a", {"x": entry("BF16", [2])}, b"\x80\x3f\x20\xc0")
    assert cli.rows(path)["x"].tolist() == [0x3F80, 0xC020]
    assert cli.rows(path, "--dtype", "float32")["x"].tolist() == [1.0, -2.5]


def test_one_tensor_among_many(cli, tmp_path):
    tensors = {f"layer{i}": np.full(2, i) for i in range(3000)}
    safetensors.numpy.save_file(tensors, tmp_path / "a")
    assert cli.rows(f"x={tmp_path}/a:layer2718")["x"].tolist() == [2718, 2718]
    assert " more" in refusal(cli, tmp_path / "a")


BAD_HEADERS = {
    "json": (b'{"x": }', "not valid JSON"),
    "repeat": (b'{"x": 1, "x": 1}', "duplicate"),
    "deep": (b'{"x":' + b"[" * 10**5, "not valid JSON"),
    "values": (b'{"x":[' + b"{}," * 10**6, "limit"),
    "entry": ({"x": 1}, "lacks"),
    "reversed": ({"x": entry(offsets=[4, 0])}, "lacks"),
    "shape": ({"x": entry(shape=[5])}, "does not match"),
    "negative": ({"x": entry(shape=[-2, -2])}, "does not match"),
    "overflow": ({"x": entry(shape=[2**62 + 1, 4])}, "does not match"),
    "cut": ({"x": entry(shape=[5], offsets=[0, 5])}, "truncated"),
    "long": ({"x": entry(shape=[3], offsets=[0, 3])}, "follow"),
    "overlap": ({"x": entry(), "y": entry()}, "overlaps"),
    "dtype": ({"x": entry("F8_E4M3")}, "F8_E4M3"),
}


@pytest.mark.parametrize("case", BAD_HEADERS)
def test_bad_safetensors(cli, tmp_path, case):
    header, cause = BAD_HEADERS[case]
    message = refusal(cli, tensor_file(tmp_path / "data.bin", header))
    assert "data.bin" in message and cause in message.replace(str(tmp_path), "")


def is_usable(array):
    wide = array.dtype in (np.longdouble, np.clongdouble)
    return array.dtype.kind in "biufc" and not wide and array.ndim > 0 and array.size > 0


@pytest.mark.filterwarnings("ignore:.*Python 2")
def test_public_npz_files(cli, shared_data):
    matched = 0
    for path in (shared_data / "npz").iterdir():
        with np.load(path, allow_pickle=False) as archive:
            for name in archive.files[:12]:
                try:
                    array = archive[name]
                except ValueError:
                    array = np.array(None)
                if is_usable(array):
                    assert_equal(cli.rows(f"x={path}:{name}", "--batch-size", 4096)["x"], array)
                    matched += 1
                else:
                    assert f"{path}:{name}" in refusal(cli, f"x={path}:{name}")
    assert matched > 20
    path = shared_data / "npz" / "csc_py2.npz"
    assert_equal(cli.rows(path)["x"], sparse.load_npz(path).toarray().astype("f4"))


def test_public_safetensors_files(cli, shared_data):
    paths = list((shared_data / "safetensors").iterdir())
    assert paths
    for path in paths:
        rows = cli.rows(path)
        for name, tensor in safetensors.numpy.load_file(path).items():
            assert_equal(rows[name], tensor)
