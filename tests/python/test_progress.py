"""A long open shows its progress and gives way to Ctrl-C, in the command and in Python."""

import io
import os
import pty
import tarfile

import numpy as np
import pytest


@pytest.fixture
def slow_disk(build):
    """Each read then takes 10 ms."""
    library = build / "tests/cli/libslow-storage.so"
    preloaded = f"{os.environ.get('LD_PRELOAD', '')} {library}"
    return {"LD_PRELOAD": preloaded.strip(), "TERM": "xterm"}


def write_shard(path, samples):
    np.save(content := io.BytesIO(), np.zeros(3))
    with tarfile.open(path, "w") as tar:
        for sample in range(samples):
            member = tarfile.TarInfo(f"{sample}.npy")
            member.size = len(content.getvalue())
            tar.addfile(member, io.BytesIO(content.getvalue()))
    return path


def test_the_command_shows_it_on_a_terminal_only(cli, slow_disk, tmp_path):
    arguments = "inspect", write_shard(tmp_path / "a.tar", 14), "--io", "read"
    assert not cli(*arguments, env=slow_disk).stderr
    terminal, side = pty.openpty()
    cli(*arguments, env=slow_disk, stderr=side)
    os.write(side, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(terminal, 4096)
    assert b"\rindexing " in shown
    assert shown.endswith(b"\r\033[Kend")


def test_python_shows_it_and_ctrl_c_ends_the_work(python, slow_disk, tmp_path):
    write_shard(tmp_path / "a.tar", 3000)  # a minute's work
    done = python(
        """
        import logging, os, signal, threading
        import pinfeed

        class Interrupt(logging.Handler):
            def emit(self, record):
                print(record.getMessage())
                os.kill(os.getpid(), signal.SIGINT)

        logging.getLogger("pinfeed").addHandler(Interrupt())
        logging.getLogger("pinfeed").setLevel(logging.INFO)
        try:
            pinfeed.open("a.tar", io="read")
        except KeyboardInterrupt:
            for thread in set(threading.enumerate()) - {threading.current_thread()}:
                thread.join(15)
            print(threading.active_count())
        """,
        slow_disk,
    )
    progress, threads = done.stdout.splitlines()
    assert progress.startswith("indexing ")
    assert progress.endswith("% a.tar")
    assert threads == "1"
