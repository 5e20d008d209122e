"""What the benchmark compares and writes. Nothing here depends on a rate."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

BENCH = Path(__file__).resolve().parents[2] / "tools" / "bench"


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)
    return importlib.import_module


def bench(*arguments):
    command = [sys.executable, BENCH / "bench.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_chart_is_drawn_where_asked(tmp_path):
    ours = {"rounds": [{"samples_per_second": 123e3}], "first_batch_seconds": 1.0}
    results = {"machine": "a box", "versions": [], "conversions": {}, "sections": {}}
    results["workloads"] = {"A2": {"pinfeed": ours}}
    (tmp_path / "results.json").write_text(json.dumps(results))
    done = bench("report", "--out", tmp_path, "--chart", tmp_path / "readme.svg")
    assert done.returncode == 0, done.stderr
    assert ">123 k<" in (tmp_path / "readme.svg").read_text()


def test_a_missing_build_is_refused_before_any_work(tmp_path):
    done = bench("run", "tiny", "--build", tmp_path, "--data", tmp_path, "--out", tmp_path)
    assert done.returncode == 2 and "pinfeed is not built" in done.stderr


def test_fio_reads_the_size_that_pinfeed_does(module, monkeypatch, cli, tmp_path):
    sections = module("sections")
    np.save(tmp_path / "small_x.npy", np.zeros((8, 3072), np.uint8))
    np.save(tmp_path / "small_y.npy", np.zeros(8, np.int64))
    sizes = []
    monkeypatch.setattr(sections, "fio_rate", lambda _, size: sizes.append(size) or 1.0)
    rows = sections.cold(sections.Setup(tmp_path, tmp_path, cli.program.parents[2], 1, 1))
    assert [next(rows)["`--io`"] for _ in range(2)] == ["map", "read"]
    assert sizes == [2 << 20, 4096]


@pytest.mark.parametrize(("name", "like"), [("C-cached", "C"), ("D2", "D1")])
def test_no_peer_that_can_run_is_left_out(module, name, like):
    workloads = module("workloads").WORKLOADS
    assert {p.name for p in workloads[name].peers} == {p.name for p in workloads[like].peers}
