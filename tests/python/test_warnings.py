"""A source's warnings reach each front end once, and files take their options in Python."""

import json
import tarfile

import numpy as np
import pinfeed
import pytest
from PIL import Image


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


def test_one_that_later_options_cause(tmp_path):
    np.save(tmp_path / "mask.npy", np.zeros((1, 20, 30), "u1"))
    Image.new("RGB", (30, 20)).save(tmp_path / "0.png")
    inputs = tmp_path / "0.png", {"mask": tmp_path / "mask.npy"}
    with pytest.warns(pinfeed.PinfeedWarning, match="image_field='mask'") as caught:
        pinfeed.open(pinfeed.open(*inputs), flip=True)
        pinfeed.open(*inputs, y=np.zeros(1), flip=True, image_field="mask")
    assert len(caught) == 1


def test_given_labels_take_the_place_of_a_tar_s_folders(folder):
    with tarfile.open(folder / "a.tar", "w") as tar:
        for name in "bee", "ant":
            tar.add(folder / name, name)
    assert pinfeed.open(folder / "a.tar")[:]["label"].tolist() == [1, 0]
    assert pinfeed.open(folder / "a.tar", label=np.array([7, 8]))[:]["label"].tolist() == [7, 8]


def test_a_list_s_options(folder):
    (folder / "list.csv").write_text("0,5\n")
    source = pinfeed.open(folder / "list.csv", image_root=folder / "ant", path_column="1")
    assert source[0]["label"] == 5
    with pytest.raises(pinfeed.DataError, match="image_root='"):
        pinfeed.open(folder / "list.csv")
