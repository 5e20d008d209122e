"""The disk cache: where it lies, what it may take, and that no mishap gives a wrong byte."""

import os
import resource
import shutil
import signal
import stat
import subprocess
import time

import numpy as np
import pinfeed
import pytest

ROWS = np.random.default_rng(0).integers(0, 256, (600, 20_000), np.uint8)
# The least pool, of 8 MiB, cannot hold the rows.
TIGHT = {"memory_budget": "8M"}


@pytest.fixture
def url(mock):
    np.save(mock.root / "a.npy", ROWS)
    return mock.url("a.npy")


def check_rows(url, epochs=1, between_batches=lambda: None, **options):
    """Gives the bytes that were fetched."""
    with pinfeed.DataLoader(
        url, 50, shuffle=True, index_field=True, device="host", **TIGHT, **options
    ) as loader:
        for _ in range(epochs):
            for batch in loader:
                assert (np.array(batch["x"]) == ROWS[np.array(batch["index"])]).all()
                between_batches()
        return loader.stats()["fetched_bytes"]


def entries(cache_dir=None):
    return list(pinfeed.cache_info(cache_dir).folder.glob("*.?"))


def bytes_on_disk():
    return sum(path.stat().st_blocks * 512 for path in entries())


def test_where_it_lies(monkeypatch, tmp_path):
    own = f"pinfeed-{os.geteuid()}"
    monkeypatch.chdir(tmp_path)
    for name, value, folder in [
        ("PINFEED_CACHE_DIR", "", None),
        ("XDG_CACHE_HOME", "relative", None),
        ("HOME", f"{tmp_path}/home", "home/.cache/pinfeed"),
        ("XDG_CACHE_HOME", f"{tmp_path}/xdg", "xdg/pinfeed"),
        ("PINFEED_CACHE_DIR", "variable", "variable"),
    ]:
        monkeypatch.setenv(name, value)
        assert folder is None or pinfeed.cache_info().folder == tmp_path / folder / own
    assert pinfeed.cache_info("given", cache_size="1G") == (tmp_path / "given" / own, 0, 0, 1 << 30)
    assert not list(tmp_path.iterdir())


def test_the_command_shows_and_clears_only_its_own(url, cli, tmp_path):
    check_rows(url, cache_dir=tmp_path)
    shown = cli.json("cache", "--cache-dir", tmp_path)
    assert ROWS.nbytes < shown["data_bytes"] == shown["bytes"] < ROWS.nbytes * 1.05
    folder = pinfeed.cache_info(tmp_path).folder
    assert shown["folder"] == str(folder)
    others = [tmp_path / "notes.txt", tmp_path / entries(tmp_path)[0].name, folder / "notes.f"]
    for path in others:
        path.write_text("mine")
    (folder / f"{'0' * 32}.f").symlink_to(others[0])

    cleared = cli.json("cache", "--clear", "--cache-dir", tmp_path)
    assert (cleared["bytes"], cleared["cleared_bytes"]) == (0, shown["bytes"])
    assert all(path.read_text() == "mine" for path in others)
    assert check_rows(url, cache_dir=tmp_path) > ROWS.nbytes
    assert str(folder) in cli("cache", "--cache-dir", tmp_path).stdout
    assert pinfeed.clear_cache(tmp_path).data_bytes > ROWS.nbytes
    assert pinfeed.cache_info(tmp_path).data_bytes == 0


def test_it_is_private(url):
    check_rows(url)
    folder = pinfeed.cache_info().folder
    assert {stat.S_IMODE(p.stat().st_mode) for p in [folder, *folder.iterdir()]} == {0o700, 0o600}
    for path in entries():
        path.chmod(0o666)
    folder.chmod(0o777)
    assert check_rows(url) > ROWS.nbytes
    with pytest.raises(pinfeed.FileError, match="not private to this user"):
        pinfeed.clear_cache()


def test_a_small_cache_keeps_its_limit_and_serves_its_share(url):
    def check_limit():
        assert bytes_on_disk() <= 6 << 20

    check_rows(url, 2, check_limit, cache_size="6M")
    assert bytes_on_disk() > 5 << 20
    assert check_rows(url, cache_size="6M") < ROWS.nbytes * 0.8


def test_new_data_pushes_out_an_earlier_runs(url, mock):
    check_rows(url, cache_size="16M")
    for path in entries():
        os.utime(path, (0, 0))
    shutil.copy(mock.root / "a.npy", mock.root / "b.npy")
    check_rows(mock.url("b.npy"), cache_size="16M")
    assert check_rows(mock.url("b.npy"), cache_size="16M") == 0
    assert bytes_on_disk() <= 16 << 20


def test_a_changed_file_is_fetched_anew(mock):
    np.save(mock.root / "a.npy", ROWS[::-1])
    with pinfeed.DataLoader(mock.url("a.npy"), 600, device="host") as loader:
        next(iter(loader))
    np.save(mock.root / "a.npy", ROWS)
    check_rows(mock.url("a.npy"))


def test_damage_is_found_and_mended(url):
    check_rows(url)
    with entries()[0].open("r+b") as file:
        for offset in range(500, ROWS.nbytes, 1_000_003):
            os.pwrite(file.fileno(), b"wrong", offset)
    assert 0 < check_rows(url) < ROWS.nbytes / 4
    assert check_rows(url) == 0


def test_deletion_in_mid_run(url):
    folder = pinfeed.cache_info().folder.parent
    check_rows(url, 2, lambda: shutil.rmtree(folder, ignore_errors=True))


def test_a_folder_that_cannot_be_made_only_costs_fetches(url, tmp_path):
    (tmp_path / "file").touch()
    for _ in range(2):
        assert check_rows(url, cache_dir=tmp_path / "file" / "cache") > ROWS.nbytes


def test_turned_off_it_touches_nothing(url):
    check_rows(url, cache_size=0)
    assert not pinfeed.cache_info().folder.parent.exists()


def test_a_limit_on_file_sizes_ends_no_process(url):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    signalled = []
    handler = signal.signal(signal.SIGXFSZ, lambda *_: signalled.append(True))
    resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, before[1]))
    try:
        check_rows(url)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)
    assert not signalled
    assert 0 < check_rows(url) < ROWS.nbytes


def test_ranks_share_it_and_a_killed_one_leaves_it_sound(url, mock, cli):
    job = [cli.program, "run", url, "--shuffle", "--device", "host", "--epochs", "1000000"]
    mock.latency = 0.01
    ranks = [subprocess.Popen([*job, "--rank", rank, "--world-size", "2"]) for rank in "01"]
    while mock.sent < ROWS.nbytes / 2 and all(rank.poll() is None for rank in ranks):
        time.sleep(0.001)
    while not bytes_on_disk() > 1 << 20 and all(rank.poll() is None for rank in ranks):
        time.sleep(0.001)
    for rank in ranks:
        rank.kill()
    assert [rank.wait() for rank in ranks] == [-signal.SIGKILL] * 2
    mock.latency = 0
    assert check_rows(url) < ROWS.nbytes
    assert check_rows(url) == 0
