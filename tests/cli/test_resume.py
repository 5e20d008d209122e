"""Saving state, on request and on a signal, and going on from it."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest

JOB = ["--shuffle", "--batch-size", 16, "--epochs", 3]


def indices(saved):
    return [list(batch) for batch in saved.get("index", [])]


@pytest.mark.parametrize("stop", [0, 2, 3, 4, 5, 12])
def test_a_resume_gives_the_remaining_batches(cli, data, tmp_path, stop):
    state = tmp_path / "state"
    whole = indices(cli.batches(*data, *JOB, "--seed", 9))
    cli("run", *data, *JOB, "--seed", 9, "--max-batches", stop, "--save-state", state)
    assert os.listdir(tmp_path) == ["state"]
    assert indices(cli.batches(*data, *JOB, "--load-state", state, "--workers", 0)) == whole[stop:]


def test_a_finished_job_says_so(cli, data, tmp_path):
    cli("run", *data, *JOB, "--save-state", tmp_path / "state")
    resume = ["run", *data, *JOB, "--load-state", tmp_path / "state"]
    assert "already finished" in cli(*resume).stderr
    assert cli.json(*resume, "--epochs", 4)["samples"] == 50


def test_a_resume_on_other_ranks_covers_the_rest(cli, data, tmp_path):
    state = tmp_path / "state"
    first = ["--shuffle", "--batch-size", 4, "--world-size", 2, "--max-batches", 2]
    then = ["--shuffle", "--batch-size", 5, "--world-size", 3, "--load-state", state]
    parts = [cli.rows(*data, *first, "--rank", rank, "--save-state", state) for rank in range(2)]
    parts += [cli.rows(*data, *then, "--rank", rank) for rank in range(3)]
    seen = np.concatenate([part["index"] for part in parts])
    assert sorted(seen[seen >= 0]) == list(range(50))


def test_foreign_state_is_refused(cli, data, npy, tmp_path):
    state = tmp_path / "state"
    cli("run", *data, *JOB, "--seed", 9, "--max-batches", 1, "--save-state", state)
    resume = ["run", *JOB, "--load-state", state]
    assert "seed" in cli(*resume, *data, "--seed", 0, status=1).stderr
    assert "data" in cli(*resume, npy(np.arange(50)), status=1).stderr
    state.write_bytes(state.read_bytes()[:-3])
    assert str(state) in cli(*resume, *data, status=1).stderr


def test_a_run_that_cannot_start_leaves_the_state_alone(cli, data, tmp_path):
    state = tmp_path / "state"
    state.write_text("precious")
    cli("run", *data, "--device", "host:7", "--save-state", state, status=1)
    assert (os.listdir(tmp_path), state.read_text()) == (["state"], "precious")


@pytest.mark.parametrize("step_ms", [0, 600_000])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_what_was_counted(cli, spawn, data, tmp_path, number, step_ms):
    state, out = tmp_path / "state", tmp_path / "out"
    job = [*data, *JOB, "--epochs", 10**9]
    outputs = ["--json", "--save", out, "--save-state", state, "--step-ms", step_ms]
    process = spawn("run", *job, *outputs, until=lambda _: (out / "index/000000.npy").exists())
    process.send_signal(number)
    process.send_signal(number)  # launchers signal both the process and its group
    report = json.loads(process.communicate()[0])
    assert (process.returncode, report["stopped_by"]) == (128 + number, number.name)
    assert {len(os.listdir(folder)) for folder in out.iterdir()} == {report["batches"]}

    cli("run", *job, "--max-batches", report["batches"], "--save-state", tmp_path / "expected")
    # The end of an epoch and the start of the next are two states for one place.
    found, expected = (
        cli.rows(*job, "--max-batches", 20, "--load-state", path)["index"].tolist()
        for path in (state, tmp_path / "expected")
    )
    assert found == expected


def test_a_signal_does_not_wait_for_a_stalled_device(cli, spawn, data, simdevice, tmp_path):
    state, out = tmp_path / "state", tmp_path / "out"
    stall = {**simdevice, "PINFEED_SIMDEVICE": "stall_write=10+"}
    job = ["run", *data, "--batch-size", 1, "--prefetch", 2, "--device-timeout", 3600]
    outputs = ["--device", "opencl", "--save", out, "--save-state", state]
    process = spawn(*job, *outputs, env=stall, until=lambda _: (out / "index/000008.npy").exists())
    process.terminate()
    assert process.wait() == 143
    assert cli.json(*job, "--load-state", state)["samples"] == 41


def test_a_signal_ends_a_slow_open(spawn, data, tmp_path):
    def handles_sigterm(process):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGTERM - 1) & 1

    os.mkfifo(tmp_path / "genes")
    process = spawn("run", *data, "--genes", f"@{tmp_path}/genes", until=handles_sigterm)
    process.terminate()
    assert process.wait() == 143


def test_a_signal_ends_a_driver_that_hangs_at_its_start(cli, spawn, data, simdevice, tmp_path):
    def driver_is_loaded(process):
        return "simdevice" in Path(f"/proc/{process.pid}/maps").read_text()

    hang = {**simdevice, "PINFEED_SIMDEVICE": "hang_call=clCreateBuffer"}
    options = ["--device", "opencl", "--save-state", tmp_path / "state"]
    process = spawn("run", *data, *options, env=hang, until=driver_is_loaded)
    process.terminate()
    assert (process.wait(), os.listdir(tmp_path)) == (143, ["state"])
    assert cli.json("run", *data, "--load-state", tmp_path / "state")["samples"] == 50
