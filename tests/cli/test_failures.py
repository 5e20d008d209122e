"""Bad input, bad names and a hostile environment."""

import io
import json
import os
import tarfile

import anndata
import numpy as np
import pytest
import scipy.sparse
from PIL import Image

NAMES = ["../up", "a/b", "a%2Fb", "..", ".", "/root", 'q"\\', "\x1b[31m\n", "\x9b", "é猫"]
NAMES += ["n" * 300 + "1", "n" * 300 + "2"]


@pytest.fixture
def named(tmp_path):
    """An archive whose members have awkward names, and their own number as content."""
    np.savez(tmp_path / "named.npz", **{name: [number] for number, name in enumerate(NAMES)})
    return tmp_path / "named.npz"


def test_names_cannot_leave_the_folder_or_collide(cli, named, tmp_path):
    out = tmp_path / "deep/out"
    cli("run", named, "--save", out)
    files = [path for path in tmp_path.rglob("*.npy") if path.parent.name != "index"]
    assert {path.parent.parent for path in files} == {out}
    assert sorted(np.load(path)[0] for path in files) == list(range(len(NAMES)))
    assert (out / "é猫").is_dir()


@pytest.mark.parametrize("command", ["inspect", "run"])
def test_names_stay_text(cli, named, command):
    assert [field["name"] for field in cli.json(command, named)["fields"]] == NAMES
    text = cli(command, named).stdout
    assert "é猫" in text
    assert not {"\x1b", "\x9b"} & set(text)


def test_invalid_bytes_give_valid_json(cli, npy):
    name = os.fsdecode(b"a\xff\xc0\xaf\xed\xa0\x80\xe2\x82")
    done = cli("inspect", f"{name}={npy([1])}", "--json")
    assert "\ufffd" not in done.stdout  # what decoding would have put for a raw byte
    assert json.loads(done.stdout)["fields"][0]["name"] == "a" + "\ufffd" * 8


def test_messages_hold_no_control_characters(cli):
    assert "gone?[2J?" in cli("run", "gone\x1b[2J\n", status=1).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["z=missing.npy"], "missing.npy"),
        (["--device", "nothing"], "host"),
        (["--mean", "1,2"], "mean"),
        (["--balance", "z"], 'no field "z"'),
        (["--memory-budget", "1K"], "budget"),
        (["--topology", "missing.xml"], "missing.xml"),
        (["--load-state", "missing.state"], "missing.state"),
        (["--save-state", "/nonexistent/state"], "/nonexistent/state"),
        (["--trace", "/nonexistent/trace.json"], "/nonexistent/trace.json"),
        (["--trace", "/dev/full"], "No space"),
    ],
)
def test_failures_give_one_message_and_status_1(cli, data, options, cause):
    done = cli("run", *data, *options, "--json", status=1)
    assert cause in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_a_malformed_device_is_status_2(cli, data):
    assert "device string" in cli("run", *data, "--device", "opencl:", status=2).stderr


def test_no_samples_is_a_failure(cli, npy):
    assert "no samples" in cli("run", npy(np.zeros((0, 3))), status=1).stderr


def test_a_folder_that_is_not_empty_is_refused(cli, data, tmp_path):
    (tmp_path / ".kept").touch()
    assert "not empty" in cli("run", *data, "--save", tmp_path, status=1).stderr
    assert "Not a directory" in cli("run", *data, "--save", tmp_path / ".kept", status=1).stderr
    assert os.listdir(tmp_path) == [".kept"]


def test_a_full_disk_leaves_no_partial_batch(cli, data, tmp_path):
    """The resume begins with a short batch, which fits; the one after it does not."""
    state, out = tmp_path / "state", tmp_path / "out"
    job = [*reversed(data), "--batch-size", 48, "--epochs", 2, "--save-state", state]
    cli("run", *job, "--max-batches", 1)
    done = cli("run", *job, "--load-state", state, "--save", out, limits={"fsize": 2000}, status=1)
    assert "x/000001.npy" in done.stderr
    assert [path.name for path in out.glob("*/*")] == ["000000.npy"] * 3
    assert cli.json("run", *job, "--load-state", state)["samples"] == 50


@pytest.mark.parametrize("command", ["inspect", "run"])
def test_a_closed_pipe(cli, data, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = cli(command, *data, stdout=writer, status=1)
    os.close(writer)
    assert "standard output: Broken pipe" in done.stderr


@pytest.mark.parametrize("command", ["inspect --verify", "run", "run --json"])
def test_a_full_disk_under_standard_output(cli, data, command):
    with open("/dev/full", "w") as full:
        done = cli(*command.split(), *data, stdout=full, status=1)
    assert "standard output: No space" in done.stderr


def test_a_full_disk_keeps_the_earlier_state(cli, data, tmp_path):
    state = tmp_path / "state"
    cli("run", *data, "--batch-size", 8, "--max-batches", 1, "--save-state", state)
    earlier = state.read_bytes()
    done = cli("run", *data, "--save-state", state, limits={"fsize": 10}, status=1)
    assert f"{state}: " in done.stderr
    assert (os.listdir(tmp_path), state.read_bytes()) == (["state"], earlier)


def test_saving_the_state_spares_its_neighbours(cli, watched, data, tmp_path):
    """In a container, the process's number is as small as a rank's."""
    script = 'printf "another rank\'s" > state.$$ && exec "$@" --save-state state'
    assert (
        watched(["sh", "-c", script, "-", cli.program, "run", *data], cwd=tmp_path).returncode == 0
    )
    assert [path.read_text() for path in tmp_path.glob("state.*")] == ["another rank's"]


@pytest.mark.parametrize("device", ["host", "opencl"])
def test_few_descriptors_give_the_samples_or_the_cause(cli, watched, tmp_path, device):
    """With --on-error skip, a want of descriptors must not pass for a bad image either."""
    for number in range(8):
        Image.new("RGB", (4, 4)).save(tmp_path / f"{number}.png")
    job = [cli.program, "run", tmp_path, "--device", device, "--io", "read", "--json"]
    job += ["--on-error", "skip", "--batch-size", "1", "--workers", "4"]
    statuses = set()
    for limit in 4, 5, 6, 7, 32:
        done = watched(job, limits={"nofile": limit})
        statuses.add(done.returncode)
        if done.returncode:
            assert "Too many open files" in done.stderr
        else:
            assert json.loads(done.stdout)["samples"] == 8
    assert statuses - {1} == {0}


@pytest.mark.parametrize("options", ["--io map", "--io map --workers 0", "--io read"])
def test_truncating_a_file_during_a_run(spawn, npy, tmp_path, options):
    path, out = npy(np.ones((64, 8192), np.uint8)), tmp_path / "out"
    job = [path, *options.split(), "--batch-size", 2, "--epochs", 10**9, "--step-ms", 1]
    process = spawn("run", *job, "--save", out, until=lambda _: (out / "index").exists())
    os.truncate(path, 0)
    message = process.communicate()[1]
    assert (process.returncode, message.count("\n")) == (1, 1)
    assert str(path) in message
    assert all(np.load(saved).all() for saved in (out / "x").iterdir())


def write_shard(path, name, save):
    with tarfile.open(path, "w") as shard:
        for number in range(2):
            content = io.BytesIO()
            save(content)
            member = tarfile.TarInfo(f"{number}.{name}")
            member.size = content.tell()
            shard.addfile(member, io.BytesIO(content.getvalue()))
    os.truncate(path, 3072)  # its end marker stays, within one page


def write_cells(path, matrix):
    anndata.AnnData(matrix).write_h5ad(path)


SEVENS = np.full((2, 24), 7, np.float32)
WRITERS = {
    "a.npy": lambda path: np.save(path, SEVENS),
    "swapped.npy": lambda path: np.save(path, SEVENS.astype(">f4")),
    "a.npz": lambda path: np.savez(path, x=SEVENS),
    "csr.npz": lambda path: scipy.sparse.save_npz(path, scipy.sparse.csr_matrix(SEVENS), False),
    "arrays.tar": lambda path: write_shard(path, "npy", lambda file: np.save(file, SEVENS)),
    "images.tar": lambda path: write_shard(
        path, "png", lambda file: Image.new("RGB", (2, 2)).save(file, "png")
    ),
    "dense.h5ad": lambda path: write_cells(path, SEVENS),
    "csr.h5ad": lambda path: write_cells(path, scipy.sparse.csr_matrix(SEVENS)),
}


@pytest.mark.parametrize("name", WRITERS)
def test_truncation_inside_a_mapped_page_is_noticed(spawn, tmp_path, name):
    """The rest of that page reads as zeros, and raises no SIGBUS."""
    path, out = tmp_path / name, tmp_path / "out"
    WRITERS[name](path)
    job = [path, "--batch-size", 1, "--prefetch", 1, "--epochs", 1000, "--step-ms", 10]
    process = spawn("run", *job, "--save", out, until=lambda _: (out / "index").exists())
    os.truncate(path, len(path.read_bytes().rstrip(b"\0")) - 1)
    message = process.communicate()[1]
    assert process.returncode == 1
    assert str(path) in message
    assert "truncated" in message


def test_a_stalled_device_times_out(cli, data, simdevice):
    stall = {**simdevice, "PINFEED_SIMDEVICE": "stall_write=1"}
    done = cli("run", *data, "--device", "opencl", "--device-timeout", 0.2, env=stall, status=1)
    assert "opencl:" in done.stderr


def test_a_lost_device_keeps_the_position(cli, data, simdevice, tmp_path):
    state, out = tmp_path / "state", tmp_path / "out"
    job = ["run", *data, "--batch-size", 1, "--prefetch", 2]
    lost = {**simdevice, "PINFEED_SIMDEVICE": "lose_after=30"}
    cli(*job, "--device", "opencl", "--save", out, "--save-state", state, env=lost, status=1)
    saved = len(os.listdir(out / "index"))
    assert 0 < saved == 50 - cli.json(*job, "--load-state", state)["samples"]
