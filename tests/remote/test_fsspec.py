"""Any file system of fsspec as a storage."""

import os
import shutil
import sys
import threading
import time
import types

import fsspec
import numpy as np
import pinfeed
import pytest
from fsspec.implementations.local import LocalFileSystem
from numpy.testing import assert_array_equal
from reading import (
    ODD_NAMES,
    ROWS,
    assert_same_batches,
    batches,
    holds_in_a_child,
    interrupted_once,
    refusal,
    rows,
    write_images,
)


class Lent(LocalFileSystem):
    """lent://ANYTHING/PATH is the local /PATH. A test may run code before each read."""

    protocol = "lent"
    before_read = None
    urls = ()

    @classmethod
    def _strip_protocol(cls, path):
        return "/" + path.split("/", 3)[3].rstrip("/") if "://" in path else path

    @staticmethod
    def _get_kwargs_from_urls(url):
        Lent.urls += (url,)
        return {}

    def cat_file(self, path, start=None, end=None):
        if Lent.before_read:
            Lent.before_read(path)
        return super().cat_file(path, start, end)


@pytest.fixture
def lent(tmp_path, monkeypatch):
    """The URL of the test's folder, which has a.npy."""
    fsspec.register_implementation("lent", Lent, clobber=True)
    monkeypatch.setattr(Lent, "before_read", None)
    np.save(tmp_path / "a.npy", ROWS)
    return f"lent://host:22{tmp_path}"


def test_patterns_and_members_in_memory():
    for number in range(2):
        with fsspec.open(f"memory://part-{number}.npz", "wb") as file:
            np.savez(file, a=ROWS + number, b=ROWS)
    for pattern in ["part-*.npz:a", "part-{0,1}.npz:a"]:
        assert_array_equal(rows(f"x=memory://{pattern}"), np.concatenate([ROWS, ROWS + 1]))


def test_a_folder_with_odd_names(lent, tmp_path):
    write_images(tmp_path / "set", classes=ODD_NAMES[:2], names=ODD_NAMES)
    assert_same_batches(batches(f"{lent}/set"), batches(tmp_path / "set"))


def test_what_is_missing_is_named(lent, monkeypatch):
    assert "absent.npy: No such file" in refusal(f"{lent}/absent.npy", pinfeed.MissingFileError)
    assert "no storage for nowhere://" in refusal("nowhere://a.npy")
    monkeypatch.setitem(sys.modules, "fsspec", None)
    assert "pip install fsspec" in refusal(f"{lent}/a.npy", pinfeed.UnsupportedError)


def test_a_denial_that_is_called_a_missing_file_is_not_absent(lent, monkeypatch):
    def deny(self, path):
        denial = OSError("denied")
        denial.response = types.SimpleNamespace(status_code=403)
        raise FileNotFoundError(path) from denial

    monkeypatch.setattr(Lent, "info", deny)
    assert "No such file" not in refusal(f"{lent}/a.npy")


def test_a_file_that_changes_is_an_error(lent):
    Lent.before_read = lambda path: os.utime(path, (1, 1))
    assert "has changed" in refusal(f"{lent}/a.npy")


def test_a_later_run_sees_new_content(lent, tmp_path):
    assert_array_equal(rows(f"{lent}/a.npy"), ROWS)
    np.save(tmp_path / "a.npy", -ROWS)
    os.utime(tmp_path / "a.npy", (1, 1))
    assert_array_equal(rows(f"{lent}/a.npy"), -ROWS)


def test_a_time_in_whole_seconds_is_no_version_until_it_is_over(lent, tmp_path):
    second = int(time.time()) + 1
    for content in ROWS, -ROWS:
        np.save(tmp_path / "a.npy", content)
        os.utime(tmp_path / "a.npy", (second, second))
        assert_array_equal(rows(f"{lent}/a.npy"), content)


def test_a_password_reaches_only_the_file_system(lent):
    def fail(path):
        raise PermissionError("the password hunter/2 is wrong")

    Lent.before_read = fail
    url = lent.replace("://", "://alice:hunter%2F2@") + "/a.npy"
    message = refusal(url)
    assert "PermissionError" in message and "hunter" not in message
    assert Lent.urls[-1] == url


@pytest.mark.parametrize("workers", [0, 2])
def test_ctrl_c_ends_a_wait(lent, tmp_path, workers):
    write_images(tmp_path / "set")
    source = pinfeed.open(f"{lent}/set", resize=(8, 8))
    stalled, released = threading.Event(), threading.Event()
    Lent.before_read = lambda path: (stalled.set(), released.wait())
    with interrupted_once(stalled):
        batches(source, num_workers=workers)
    released.set()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_reads_too(lent):
    kept = pinfeed.open(f"{lent}/a.npy")
    assert holds_in_a_child(lambda: (rows(f"{lent}/a.npy") == ROWS).all())
    assert_array_equal(rows(kept), ROWS)


EXITS_IN_A_READ = """
import sys, threading, fsspec.implementations.local as local, pinfeed
source, stalled = pinfeed.open(sys.argv[1], resize=(8, 8)), threading.Event()
local.LocalFileSystem.cat_file = lambda *_, **__: (stalled.set(), threading.Event().wait())
loader = pinfeed.DataLoader(source, 2, device="host", num_workers=2)
threading.Thread(target=lambda: list(loader), daemon=True).start()
stalled.wait()
"""


def test_python_exits_while_a_read_hangs(tmp_path, build, watched):
    write_images(tmp_path)
    command = [sys.executable, "-c", EXITS_IN_A_READ, f"file://{tmp_path}"]
    done = watched(command, env={**os.environ, "PYTHONPATH": build / "python"})
    assert (done.returncode, done.stderr) == (0, "")


def test_the_command_hands_over_to_python(cli, tmp_path, build, watched):
    np.save(tmp_path / "a.npy", ROWS)
    url = f"file://{tmp_path}/a.npy"
    assert "through fsspec" in cli("inspect", url, status=1).stderr
    script = tmp_path / "pinfeed-tables"
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pinfeed "$@"\n')
    script.chmod(0o755)
    paths = {"PYTHONPATH": build / "python", "LD_LIBRARY_PATH": build}
    command = [shutil.copy(cli.program, tmp_path), "inspect", url]
    done = watched(command, env={**os.environ, **paths})
    assert done.stdout.replace("file://", "") == cli("inspect", tmp_path / "a.npy").stdout
