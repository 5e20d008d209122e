"""Folders that are not plain class folders of images. Image N is filled with N."""

import numpy as np
import pytest

from .pictures import npy, numbered, numbers_of, the_warning, warnings_of, write_files, write_tar


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder_of(tmp_path, names, name="data"):
    write_files(tmp_path / name, {each: numbered(n) for n, each in enumerate(names.split())})
    return name


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("1.png 0.png more/2.png", "left out: 2, such as 0.png"),
        ("images/0.png images/1.png val.txt", 'the only class folder is "images"'),
        ("train/a/0.png seg_test/a/1.png", '"seg_test" and "train" became classes'),
        ("images/0.png masks/0.png", '"images" and "masks" became classes'),
        ("a/0.png b/ c/1.png", '1, such as "b"'),
        ("a/0.png b/1.png b/2.heic a/3", "2, such as a/3"),
        ("a/0.png b/1.png b/1.npy", "1, such as b/1.npy"),
        ("0.png 1.png labels.csv", "1, such as labels.csv"),
        ("a/0.png b/1.png metadata.jsonl", "1, such as metadata.jsonl"),
        ("00/0.png 00/0.txt 00/0.json 01/1.png 01/1.txt 01/1.json", "4, such as 00/0.json"),
    ],
)
def test_one_warning_names_an_example(cli, tmp_path, names, message):
    assert message in the_warning(cli, folder_of(tmp_path, names))


@pytest.mark.parametrize(
    "names",
    [
        "a/0.png b/1.png a/Thumbs.db .DS_Store README.md LICENSE a/boxes.txt",
        "0.png 1.png readme.txt",
        "train/0.png bus/1.png",
        "with_mask/0.png without_mask/1.png",
    ],
)
def test_ordinary_folders_get_none(cli, tmp_path, names):
    assert not warnings_of(cli, folder_of(tmp_path, names))


def test_images_with_rare_extensions(cli, tmp_path):
    folder_of(tmp_path, "a/0.png a/1.gif b/2.JFIF b/3.png")
    assert "2, such as a/1.gif; --all-images" in the_warning(cli, "data")
    assert numbers_of(cli.rows("data")["image"]) == [0, 3]
    assert numbers_of(cli.rows("data", "--all-images")["image"]) == [0, 1, 2, 3]
    assert cli.rows(folder_of(tmp_path, "a/0.gif b/1.gif", "only"))["label"].tolist() == [0, 1]
    write_files(tmp_path, {"only/list": "a/0.gif 5\n", "only/ids.csv": "b/1,6\n"})
    assert cli.rows("only/list", "only/ids.csv")["label"].tolist() == [5, 6]


def test_all_images_without_labels(cli, tmp_path):
    found = cli.rows(folder_of(tmp_path, "0.png 1.png more/2.png") + ":image")
    assert set(found) == {"image", "index"} and numbers_of(found["image"]) == [0, 1, 2]
    assert not warnings_of(cli, "data:image")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("a/ .DS_Store", "is empty"),
        ("s/0.tar s/1.tar", "'data/s/*.tar'"),
        ("0.parquet 0.tar 0_stats.json 1.parquet 1.tar", "'data/*.tar'"),
        ("a/0.npz b/0.npz", "if each is one sample, convert them"),
        ("a/0.mp4 b/0.mp4", "2, such as a/0.mp4; pinfeed does not read .mp4 files"),
        ("README.md en/0.parquet", "'data/en/*.parquet'"),
        ("train.csv", "name it as the input"),
    ],
)
def test_a_refusal_names_what_the_folder_holds(cli, tmp_path, names, message):
    assert message in cli("inspect", folder_of(tmp_path, names), status=1).stderr


def test_one_array_for_each_sample(cli, tmp_path):
    arrays = np.arange(40 * 6, dtype="f4").reshape(40, 2, 3)
    files = {f"{'ab'[n // 20]}/{n:02}.npy": npy(array) for n, array in enumerate(arrays)}
    write_files(tmp_path / "data", files | {"a/01.npy": npy(np.asfortranarray(arrays[1], ">f4"))})
    found = cli.rows("data", "--shuffle", "--batch-size", 8)
    assert found["x"].dtype == "f4" and np.array_equal(found["x"], arrays[found["index"]])
    assert np.array_equal(found["label"], found["index"] // 20) and not warnings_of(cli, "data")
    assert set(cli.rows("data/a")) == {"x", "index"}
    flipped = cli.rows("data:npy", "--op", "random-horizontal-flip:p=1")["x"]
    assert np.array_equal(flipped, arrays[:, :, ::-1])

    cli.rows("data", "--max-batches", 1, "--batch-size", 8, "--save-state", "state")
    write_files(tmp_path / "data", {"a/00.npy": npy(arrays[1])})
    cli("run", "data", "--device", "host", "--load-state", "state", status=1)
    write_files(tmp_path / "data", {"a/03.npy": npy(arrays[:2])})
    assert "a/03.npy: the array is" in cli("run", "data", "--device", "host", status=1).stderr


@pytest.mark.parametrize("second", ["masks", "masks/*.png", "masks.tar"])
@pytest.mark.parametrize("pattern", ["{}.png", "{}_mask.png", "gt-{}.png"])
def test_files_are_paired_by_name(cli, tmp_path, second, pattern):
    masks = {pattern.format(n): numbered(n) for n in (2, 10, 1)}
    write_files(tmp_path / "images", {f"{n}.jpg": numbered(n) for n in (1, 10, 2)})
    write_files(tmp_path / "masks", masks)
    write_tar(tmp_path / "masks.tar", masks.items())
    found = cli.rows("images", f"mask={second}")
    assert numbers_of(found["image"]) == numbers_of(found["mask"]) == [1, 10, 2]
    assert not warnings_of(cli, "images", f"mask={second}")


def test_class_folders_are_paired(cli, tmp_path):
    folder_of(tmp_path, "a/i1.png a/i10.png b/i1.png", "images")
    folder_of(tmp_path, "a/1_m.png a/10_m.png b/1_m.png", "masks")
    found = cli.rows("images", "mask=masks")
    assert numbers_of(found["mask"]) == [0, 1, 2] and found["label"].tolist() == [0, 0, 1]


def test_unlike_names_get_a_warning_unless_the_order_was_given(cli, tmp_path):
    folder_of(tmp_path, "01.png 02.png", "images")
    folder_of(tmp_path, "11.png 12.png", "masks")
    assert "images/01 gets masks/11" in the_warning(cli, "images", "mask=masks")
    write_files(tmp_path, {"list.txt": "images/02.png\nimages/01.png\n"})
    for given in ["other=list.txt"], ["other=images/02.png", "other=images/01.png"]:
        assert numbers_of(cli.rows("images", *given)["other"]) == [1, 0]
        assert not warnings_of(cli, "images", *given)
