"""State that version 1 saved, for each format. Every later version must resume from these bytes."""

import io
import struct
import tarfile
import zlib

import h5py
import numpy as np
import pytest

X = (np.arange(12 * 6) * 37 % 251).astype(np.uint8).reshape(12, 6)


def png(row):
    """Written by hand and uncompressed, so that no library's version changes its bytes."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    line = b"\0" + row.tobytes()
    stored = b"\x78\1\1" + struct.pack("<HH", 7, 0xFFFF - 7) + line
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 2, 1, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", stored + struct.pack(">I", zlib.adler32(line)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    np.save(folder / "x.npy", X)
    np.save(folder / "half.npy", X[:6])
    np.savez_compressed(folder / "xy.npz", x=X, y=np.arange(12))
    (folder / "x.idx").write_bytes(struct.pack(">III", 0x802, 12, 6) + X.tobytes())
    header = b'{"x":{"dtype":"U8","shape":[12,6],"data_offsets":[0,72]}}'
    (folder / "x.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + X.tobytes())
    with tarfile.open(folder / "shard.tar", "w") as tar:
        for number, row in enumerate(X):
            path = folder / "images" / "ab"[number // 6] / f"{number:02}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(png(row))
            tar.add(path, path.name)
            label = tarfile.TarInfo(f"{number:02}.cls")
            label.size = 1
            tar.addfile(label, io.BytesIO(b"%d" % (number // 6)))
    rows = (f"images/{'ab'[n // 6]}/{n:02}.png,{'xy'[n % 2]}\n" for n in reversed(range(12)))
    (folder / "list.csv").write_text("path,label\n" + "".join(rows))
    with h5py.File(folder / "cells.h5ad", "w") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        matrix["data"] = X.ravel().astype(np.float32)
        matrix["indices"] = np.tile(np.arange(6, dtype=np.int32), 12)
        matrix["indptr"] = np.arange(13, dtype=np.int32) * 6
    return folder


# Each was saved after one batch of five, with --shuffle --seed 3. Only the data's fingerprint and
# the checksum differ.
START = (
    "50494e464545445301000000480000000300000000000000"
    "000000000000000005000000000000000c00000000000000"
)
ENDS = {
    "x.npy": "be134d69cb1414bef0f13383a2eaff623c13d564fa09670d",
    "half.npy half.npy": "36450db6986fb0c4f0f13383a2eaff620ff649c66a668ef3",
    "a=x.npy b=x.idx": "7b50aa579ae9bbd6f0f13383a2eaff628179e958b9def402",
    "xy.npz": "16f4eee4b5bd684bf0f13383a2eaff6234dcb50ea3a24344",
    "x.safetensors": "be134d69cb1414bef0f13383a2eaff623c13d564fa09670d",
    "images": "34d536f9b7e15a30f0f13383a2eaff62e482173fbaead600",
    "list.csv": "1ac1636937c680eff0f13383a2eaff62f660e401c34ff7b3",
    "shard.tar": "49b68f8fdb9aa231f0f13383a2eaff623e8bbdc8dbc7e008",
    "cells.h5ad": "5df85bcce3139aa4f0f13383a2eaff62ebfa1e1ecb637760",
}
REST = [4, 11, 6, 3, 2, 1, 10]


@pytest.mark.parametrize("inputs", ENDS)
def test_version_1_resumes(cli, folder, tmp_path, inputs):
    (tmp_path / "state").write_bytes(bytes.fromhex(START + ENDS[inputs]))
    rows = cli.rows(*inputs.split(), "--shuffle", "--load-state", tmp_path / "state", cwd=folder)
    assert rows["index"].tolist() == REST
