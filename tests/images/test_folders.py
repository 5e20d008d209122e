"""Folders, against torchvision's ImageFolder."""

import json
import os
import shutil

import pytest
from torchvision.datasets import ImageFolder

from .pictures import assert_same, difference, photo, save, unpadded, upright

NAMES = [
    *("Zebra/b.PNG", "Zebra/B.png", "Zebra/10.png", "Zebra/9.png", "Zebra/.dotted.png"),
    *("ant/z.png", "ant/a/z.png", "ant/a-b/x.png", "ant/a/b/y.png", "ant/a b/one two.png"),
    *("éclair/猫.png", "éclair/é.png", "éclair/folder.png/inside.png", "beside.png"),
]


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(NAMES):
        save(tmp_path / "data" / name, photo(seed, 8, 6))
    (tmp_path / "data" / "empty").mkdir()
    (tmp_path / "data" / "linked").symlink_to("ant/a")
    (tmp_path / "data" / "ant" / "link.png").symlink_to("../Zebra/9.png")
    return tmp_path / "data"


def assert_as_listed(cli, folder, theirs):
    saved = cli.batches(folder, "--batch-size", 1000)
    assert saved["label"][0].tolist() == theirs.targets
    for row, (path, _) in zip(unpadded(saved), theirs.samples, strict=True):
        assert difference(row, upright(path)).max() <= 2
    assert json.dumps(theirs.classes) in json.dumps(cli.json("inspect", folder))


def test_public_folder(cli, shared_data):
    folder = shared_data / "imagefolder" / "grocery"
    assert_as_listed(cli, folder, ImageFolder(folder))


def test_clutter_and_loops_leave_torchvision_s_order(cli, folder):
    theirs = ImageFolder(folder, allow_empty=True)
    assert_as_listed(cli, folder, theirs)
    for name in (".DS_Store", "ant/._z.png", "ant/Thumbs.db", "ant/notes.txt"):
        (folder / name).write_bytes(b"\0\5\x16\7")
    for name in (".ipynb_checkpoints/a.png", "ant/.ipynb_checkpoints/a.png", "__MACOSX/a.png"):
        save(folder / name, photo(99, 8, 6))
    save(folder.parent / "outside.png", photo(99, 8, 6))
    for name, target in [
        ("again", "."),
        ("Zebra/again", "."),
        ("Zebra/up", ".."),
        ("Zebra/out", "../.."),
        ("Zebra/knot", "knot"),
    ]:
        (folder / name).symlink_to(target)
    assert_as_listed(cli, f"{folder}/", theirs)


def test_a_flat_folder_has_no_labels(cli, folder):
    (folder / "Zebra" / "nothing here").mkdir()
    rows = cli.rows(folder / "Zebra")
    assert set(rows) == {"image", "index"}
    assert_same(rows["image"], [upright(p) for p in sorted((folder / "Zebra").glob("*.[pP]*"))])


def test_folders_share_their_classes(cli, tmp_path):
    for name in ("one/dog", "one/fox", "two/cat", "two/fox"):
        save(tmp_path / name / "a.png", photo(0))
    assert cli.rows(tmp_path / "one", tmp_path / "two")["label"].tolist() == [1, 2, 0, 2]


def test_refusals(cli, folder):
    assert "no images" in cli("inspect", folder / "empty", status=1).stderr
    assert "label them all alike" in cli("inspect", folder, folder / "Zebra", status=1).stderr
    (folder / "ant" / "gone.jpg").symlink_to("nowhere")
    os.mkfifo(folder / "ant" / "pipe.jpg")
    done = cli("inspect", folder, "--verify", status=1, timeout=60)
    assert all(name in done.stdout + done.stderr for name in ("gone.jpg", "pipe.jpg"))


def test_state_survives_a_move_but_not_other_data(cli, folder, tmp_path):
    options = ["--shuffle", "--batch-size", 4, "--random-resized-crop", 4, "--flip"]
    state, moved = tmp_path / "state.json", tmp_path / "moved"
    whole = cli.rows(folder, *options)["image"]
    cli.rows(folder, *options, "--max-batches", 1, "--save-state", state)
    shutil.move(folder, moved)
    assert_same(cli.rows(moved, *options, "--load-state", state)["image"], whole[4:])
    (moved / "Zebra" / "10.png").rename(moved / "ant" / "10.png")
    cli("run", moved, *options, "--load-state", state, "--device", "host", status=1)
