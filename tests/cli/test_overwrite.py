"""No output replaces an input, or a file of another kind."""

import os

import numpy as np
import pytest
from PIL import Image

OUTPUTS = [("run", "--save-state"), ("run", "--trace"), ("preview", "-o")]


@pytest.fixture
def files(tmp_path, monkeypatch, images):
    """A folder of inputs to work in. Afterwards, every file must be as it was."""
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", images)
    np.save("other.npy", images)
    os.makedirs("train/cat")
    os.mkdir("store")
    for name in "train/cat/0.png", "train/beside.png", "store/1.png", "store/2.png":
        Image.fromarray(images[0]).save(name)
    os.symlink("../../store/1.png", "train/cat/1.png")
    (tmp_path / "list.csv").write_text("store/1.png,0\nstore/2.png,1\n")
    (tmp_path / "notes.json").write_text('{"traceEvents": "mine"}')
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    yield tmp_path
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(("command", "option"), OUTPUTS)
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("x.npy", "x.npy"),
        ("train", "train/cat/0.png"),
        ("train", "train/beside.png"),
        ("train", "store/1.png"),
        ("list.csv", "store/2.png"),
        ("list.csv", "list.csv"),
        ("store/*.png", "store/2.png"),
    ],
)
def test_an_input_is_kept_under_any_name(cli, files, command, option, source, target):
    os.symlink(target, "soft")
    os.link(target, "hard")
    for name in [target, files / "soft"] + ["hard"] * ("beside" not in target):
        message = cli(command, source, option, name, status=1).stderr
        assert f"will not overwrite {name}" in message
        assert "input" in message


@pytest.mark.parametrize(("command", "option"), OUTPUTS)
def test_only_a_file_of_the_same_kind_is_replaced(cli, files, command, option):
    for name in "other.npy", "notes.json":
        assert "it is not a" in cli(command, option, name, "x.npy", status=1).stderr
    (files / "out").touch()
    for _ in range(2):
        cli(command, "train", option, "out")
        assert (files / "out").stat().st_size
    for other in set(OUTPUTS) - {(command, option)}:
        assert "it is not a" in cli(*other, "out", "x.npy", status=1).stderr


def test_a_state_may_lie_in_the_input_but_not_in_an_empty_image(cli, files):
    for _ in range(2):
        cli("run", "train", "--save-state", "train/job.state")
    (files / "train/cat/empty.png").touch()
    job = "run", "train", "--on-error", "skip", "--save-state", "train/cat/empty.png"
    assert "it is an input" in cli(*job, status=1).stderr
    assert "own file" in cli("run", "x.npy", "--trace", "a", "--save-state", "a", status=2).stderr


def test_the_doctor_keeps_a_file_of_another_kind(cli, files):
    assert "will not overwrite" in cli("doctor", "--junit", "x.npy", status=1).stderr


def test_a_forgotten_name_before_a_shell_s_pattern(cli, files):
    refusal = cli("preview", "-o", "store/1.png", "store/2.png", status=1).stderr
    assert "will not overwrite store/1.png: it is not a preview" in refusal
    for _ in range(2):
        cli("preview", "-o", "store/grid.png", "store/1.png", "store/2.png")
