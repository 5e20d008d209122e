"""./dev qualify on native devices. tests/frameworks/device_cases.py has a torch device."""

import functools
import importlib
import sys
from pathlib import Path

import pytest


@pytest.fixture
def qualify(build, tmp_path, monkeypatch):
    """Runs it with little data, and gives its status and its report."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools" / "qualify")
    module = importlib.import_module("qualify")
    monkeypatch.setattr(module, "write_data", functools.partial(module.write_data, share=1 / 64))
    monkeypatch.setattr(module, "BENCHMARK_SECONDS", 0)
    monkeypatch.setenv("PINFEED_DOCTOR_CHECKS", "round-trip")
    monkeypatch.setenv("PINFEED_TEST_SMALL", "1")

    def run(device, **stages):
        if stages:
            monkeypatch.setattr(module, "STAGES", stages)
        report = tmp_path / "report.md"
        monkeypatch.setattr(sys, "argv", ["", device, f"--build={build}", f"--report={report}"])
        return module.main(), report.read_text()

    return run


@pytest.fixture
def defect(simdevice, monkeypatch):
    monkeypatch.setenv("OPENCL_LAYERS", simdevice["OPENCL_LAYERS"])
    return functools.partial(monkeypatch.setenv, "PINFEED_SIMDEVICE")


def test_a_healthy_device_passes_every_stage(qualify):
    status, report = qualify("host")
    assert status == 0 and report.startswith("# pinfeed on host: passed"), report
    for stage in "doctor", "conformance", "soak", "benchmark":
        assert f"| {stage} |" in report and f"## {stage.capitalize()}" in report
    assert report.count("samples/s;") == 6 and "20000 batches: " in report


def test_a_device_that_corrupts_does_not_pass(qualify, defect):
    defect("delay_us=0,corrupt_write=1+")
    status, report = qualify("opencl:simdevice", doctor=100)
    assert status == 1 and report.startswith("# pinfeed on opencl:0: NOT PASSED")
    assert "| doctor | failed |" in report and "corrupted" in report


def test_a_device_that_hangs_is_stopped(qualify, defect):
    defect("hang_call=clGetDeviceIDs")
    status, report = qualify("opencl", doctor=0.5, soak=100)
    assert status == 1 and "| open | unfinished |" in report and "| not run |" in report
