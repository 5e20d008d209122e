"""tools/checks/skips, on pytest's and meson's logs."""

import json
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CASES = """
import pytest
def test_unforeseen(): pytest.skip("no reason")
def test_without_data(): pytest.skip("PINFEED_TEST_DATA names no folder of sample data")
"""


@pytest.fixture
def unexpected(watched):
    def run(log, data=""):
        command = [sys.executable, ROOT / "tools" / "checks" / "skips", log]
        done = watched(command, env=os.environ | {"PINFEED_TEST_DATA": data})
        assert done.returncode == bool(done.stderr), done.stderr
        return done.stderr.splitlines()

    return run


def test_python_skips(watched, unexpected, tmp_path):
    (tmp_path / "test_a.py").write_text(CASES)
    (tmp_path / "test_b.py").write_text("import pytest; pytest.importorskip('absent')")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--junit-xml=log.xml"]
    watched(command, cwd=tmp_path)
    module, case = unexpected(tmp_path / "log.xml")
    assert "absent" in module and "test_unforeseen" in case
    assert len(unexpected(tmp_path / "log.xml", data="somewhere")) == 3


def test_c_skips(unexpected, tmp_path):
    def skips_of(result, output):
        test = {"name": "pinfeed:opencl / kernels", "result": result, "stdout": output}
        (tmp_path / "testlog.json").write_text(json.dumps(test) + "\n")
        return unexpected(tmp_path / "testlog.json")

    assert not skips_of("OK", "[  SKIPPED ] the_mask_turns_simd_off\n[  SKIPPED ] 1 test(s):\n")
    assert skips_of("OK", "[  SKIPPED ] other\n" * 2) == ["unexpected skip: :kernels: other"]
    assert skips_of("SKIP", "")
