import pytest


@pytest.fixture(autouse=True)
def in_its_own_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("PINFEED_DEVICE", "host")
    monkeypatch.chdir(tmp_path)
