"""Tars that are not plain WebDataset shards. Image N is filled with N."""

import json
import tarfile

import numpy as np
import pytest

from .pictures import classes_of, npy, numbered, numbers_of, the_warning, warnings_of, write_tar


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tar_of(names, path="a.tar"):
    """Images are numbered in their order. NAME=TEXT is any other member."""
    members, count = [], 0
    for name, _, text in (each.partition("=") for each in names.split()):
        if name.endswith("/"):
            members.append(tarfile.TarInfo(name))
            members[-1].type = tarfile.DIRTYPE
        else:
            members.append((name, text.encode() or numbered(count)))
            count += not text
    return write_tar(path, members)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("train/ train/b/ train/b/0.png train/a/0.png train/b/x/1.png", [1, 0, 1]),
        ("./b/0.png ./a/0.png ./b/1.png ./README=x ./b/boxes.txt=x", [1, 0, 1]),
        (
            ".d/b/0.png .d/a/0.png .d/b/1.png .d/.ipynb_checkpoints/0.png __MACOSX/a/._0.png",
            [1, 0, 1],
        ),
        ("b/cat.1.png a/dog.1.png b/cat.2.png", [1, 0, 1]),
        ("x/0.png x/1.png x/2.png", None),
        ("cat.1.png dog.1.png cat.2.png", None),
        ("a.png a.1.png b.rf.9f.png", None),
        ("a.png b.copy.png c.png", None),
        ("a.1.png a.1.cls=5 a.2.png a.2.cls=3 b.png b.cls=4", [5, 3, 4]),
        ("st.bernard.png st.bernard.cls=5 st.paul.png st.paul.cls=3 b.c.png b.c.cls=4", [5, 3, 4]),
        ("0.png 0.label=5 1.png 1.label=3 2.png 2.label=4", [5, 3, 4]),
        ("0.image 0.class=dog 1.image 1.class=BMW 2.image 2.class=dog", [1, 0, 1]),
        ("0.png 0.cls=5 0.json={} 1.png 1.cls=3 1.json={} 2.jfif 2.cls=4 2.json={}", [5, 3, 4]),
    ],
)
def test_samples_and_labels(cli, names, labels):
    found = cli.rows(tar_of(names))
    assert numbers_of(found["image"]) == [0, 1, 2] and not warnings_of(cli, "a.tar")
    assert (found["label"].tolist() if "label" in found else None) == labels
    alone = cli.rows("a.tar:image")
    assert set(alone) == {"image", "index"} and numbers_of(alone["image"]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("0.png 0.mask.png 1.png 1.mask.png", "2, such as 0.mask.png"),
        ("0.png 0.mask.png 1.png", "NAME=a.tar:mask.png"),
        ("0.png 0.cls=1 0.pth=x", "1, such as 0.pth"),
        ("0.png 0.cls=1 0.label=x", "1, such as 0.label"),
        ("0.png 0.label=0.5", "1, such as 0.label"),
        ("a/0.png a/0.json={} b/1.png b/1.json={}", "label=a.tar:json/KEY"),
        ("a/0.png b/1.png top.png", "1, such as top"),
        ("a/0.png b/ c/1.png", '1, such as "b"'),
        ("train/a/0.png val/a/1.png", '"train" and "val" became classes'),
    ],
)
def test_one_warning_names_an_example(cli, names, message):
    assert message in the_warning(cli, tar_of(names))


def test_classes_span_shards_and_yield_to_given_labels(cli):
    tars = tar_of("train/dog/0.png", "0.tar"), tar_of("train/cat/0.png", "1.tar")
    assert classes_of(cli, *tars) == ["cat", "dog"] and cli.rows(*tars)["label"].tolist() == [1, 0]
    np.save("y.npy", [7, 8])
    np.savez("y.npz", label=[7, 8])
    for labels in "label=y.npy", "y.npz":
        assert cli.rows(*tars, labels)["label"].tolist() == [7, 8]


def test_a_tar_of_class_tars(cli, tmp_path):
    inner = [tar_of("0.png 1.png", tmp_path / "n02.tar"), tar_of("0.png", tmp_path / "n01.tar")]
    write_tar("a.tar", [(path.name, path.read_bytes()) for path in inner])
    for io in "map", "read":
        found = cli.rows("a.tar", "--io", io)
        assert numbers_of(found["image"]) == [0, 1, 0] and found["label"].tolist() == [1, 1, 0]
    assert classes_of(cli, "a.tar") == ["n01", "n02"] and not warnings_of(cli, "a.tar")
    write_tar("a.tar", [("n01.tar", inner[0].read_bytes()[:550])])
    assert "a.tar: n01.tar: the tar is truncated" in cli("inspect", "a.tar", status=1).stderr


def test_choosing_where_keys_end(cli):
    tar_of("a.left.png a.right.png")
    assert numbers_of(cli.rows("a.tar", "--tar-keys", "last-dot")["image"]) == [0, 1]
    tar_of("a/1.png a/1.jpg b/1.png")
    assert "--tar-keys whole" in cli("inspect", "a.tar", status=1).stderr
    assert cli.rows("a.tar", "--tar-keys", "whole")["label"].tolist() == [0, 0, 1]
    tar_of("0.0.png 0.1.png 1.0.png 1.1.png")
    assert numbers_of(cli.rows("a.tar:1.png")["image"]) == [1, 3]
    assert "first dot" in cli("inspect", "a.tar", "--tar-keys", "first-dot", status=1).stderr


def test_labels_from_any_member(cli):
    members = []
    for n, name in enumerate(["dog", "cat"]):
        record = json.dumps({"id": 7 - n, "kind": name, "caption": "x" * 300}).encode()
        members += [(f"{n}.png", numbered(n)), (f"{n}.txt", f"{name}\n".encode())]
        members += [
            (f"{n}.json", record),
            (f"{n}.bin", npy(np.int16(n))),
            (f"{n}.raw", numbered(9)),
        ]
    write_tar("a.tar", members)
    for member, labels in ("txt", [1, 0]), ("json/kind", [1, 0]), ("json/id", [7, 6]):
        assert cli.rows("a.tar", f"label=a.tar:{member}")["label"].tolist() == labels
    assert not warnings_of(cli, "a.tar", "label=a.tar:txt")
    found = cli.rows("x=a.tar:bin", "y=a.tar:raw")
    assert found["x"].tolist() == [0, 1] and numbers_of(found["y"]) == [9, 9]
    for member, message in ("json", "json/KEY"), ("json/no", "its keys are id, kind, caption"):
        assert message in cli("inspect", "a.tar", f"label=a.tar:{member}", status=1).stderr


def test_members_in_the_disk_s_order_stay_with_their_samples(cli):
    tar_of("a.png b.png b.mask.png a.mask.png b.txt=2 a.txt=1")
    found = cli.rows("a.tar", "mask=a.tar:mask.png", "label=a.tar:txt")
    assert numbers_of(found["mask"]) == [3, 2] and found["label"].tolist() == [1, 2]


def test_an_array_that_does_not_follow_its_image(cli):
    arrays = [("0.mask.npy", npy(np.zeros((20, 30), "u1"))), ("0.pose.npy", npy(np.zeros((20, 4))))]
    write_tar("a.tar", [("0.png", numbered(0)), *arrays])
    assert "--image-field mask" in the_warning(cli, "a.tar", "--flip")
    assert not warnings_of(cli, "a.tar") + warnings_of(
        cli, "a.tar", "--flip", "--image-field", "mask"
    )


def test_one_tar_for_each_class(cli):
    tars = tar_of("n02_1.png n02_2.png", "n02.tar"), tar_of("n01_1.png", "n01.tar")
    assert "such as n02_1; if each tar is a class, give --label-by-tar" in the_warning(cli, *tars)
    assert cli.rows(*tars, "--label-by-tar")["label"].tolist() == [1, 1, 0]
    assert classes_of(cli, *tars, "--label-by-tar") == ["n01", "n02"]
    assert not warnings_of(cli, *tars, "--label-by-tar")
    assert not warnings_of(cli, tar_of("00_1.png", "00.tar"), tar_of("01_1.png", "01.tar"))
    refusal = cli("inspect", tar_of("0.png 0.cls=1"), "--label-by-tar", status=1).stderr
    assert "have labels already" in refusal


def test_a_refusal_names_dots_in_keys(cli):
    tar_of("x/a.png x/shot.10.11.png y/c.jpg.png y/c.jpg")
    assert "--tar-keys last-dot" in cli("inspect", "a.tar", status=1).stderr
    assert cli.rows("a.tar", "--tar-keys", "last-dot")["label"].tolist() == [0, 0, 1, 1]
