"""A source's warnings reach each front end once."""

import json

import pytest
from PIL import Image

import pinfeed


@pytest.fixture
def folder(tmp_path):
    for name in "ant/0.png", "bee/0.png", "beside.png":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (8, 6)).save(tmp_path / name)
    return tmp_path


@pytest.mark.parametrize("command", [("inspect",), ("run", "--device", "host", "--epochs", 2)])
def test_the_command(cli, folder, command):
    done = cli(*command, folder, "--json")
    assert done.stderr.count("warning") == 1 and "1, such as beside.png" in done.stderr
    assert [notice["kind"] for notice in json.loads(done.stdout)["notices"]].count("warning") == 1


def test_python(folder):
    with pytest.warns(pinfeed.PinfeedWarning, match="beside.png") as caught:
        source = pinfeed.open(folder)
        list(pinfeed.DataLoader(source.subset([0, 1]), 2, resize=4))
    assert [warning.filename for warning in caught] == [__file__]
