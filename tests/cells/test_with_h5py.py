"""The library in a process that has the same file open in h5py."""

import subprocess
import sys

import pytest

SCRIPT = """
import ctypes, sys

def length(path):
    library, source = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
    if library.pinfeed_source_open(path.encode(), None, ctypes.byref(source), None):
        return None
    return library.pinfeed_source_length(source)

path, truncated, first = sys.argv[2:]
if first == "pinfeed":
    assert length(path) == 60
import h5py
with h5py.File(path, "r+") as file:
    assert length(path) == 60
    assert length(truncated) is None
    assert len(file["X/indptr"][:]) == 61
"""


@pytest.mark.parametrize("first", ["pinfeed", "h5py"])
def test_either_order_is_silent(build, write, tmp_path, first):
    path, truncated = write(write.counts()), tmp_path / "truncated.h5ad"
    truncated.write_bytes((tmp_path / path).read_bytes()[:2000])
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, build / "libpinfeed.so", path, truncated, first],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
