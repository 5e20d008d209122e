"""Every test here runs in the folder of the jobs' inputs."""

import json
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))
from job_inputs import write_inputs


@pytest.fixture(scope="session")
def recorded():
    return json.loads(Path(__file__).with_name("recorded.json").read_text())


@pytest.fixture(scope="session")
def job_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    write_inputs(folder)
    return folder


@pytest.fixture(autouse=True)
def among_the_inputs(job_folder, monkeypatch):
    monkeypatch.chdir(job_folder)
