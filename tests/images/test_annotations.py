"""COCO's JSON and YOLO's text files, and how the command shows masks, boxes and views."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from .pictures import encode, exif, photo, save, write_tar

NAMES = ["b é.png", "a.png", "empty.png"]


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def coco(folder="val2017"):
    for seed, name in enumerate(NAMES):
        save(Path(folder, name), photo(seed, 40, 30))
    return {
        "info": {"description": 'with "]}" in it' * 400},
        "annotations": [
            {"image_id": 4, "category_id": 3, "bbox": [2, 3, 10, 20.5], "iscrowd": 0},
            {"image_id": 90, "category_id": 1, "bbox": [30, 20, 15, 5], "iscrowd": 1},
            {"image_id": 4, "category_id": 1, "bbox": [0, 0, 1e1, 4]},
        ],
        "images": [
            {"id": id, "file_name": name, "width": 40, "height": 30}
            for id, name in zip([90, 4, 5], NAMES, strict=True)
        ],
        "categories": [{"id": 3, "name": "dög 🐕"}, {"id": 1, "name": "cat"}],
    }


def write_json(document, path="annotations/instances_val2017.json", **options):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(document, **options))
    return path


COCO_BOXES = np.float32(
    [[[30, 20, 40, 25], [0] * 4], [[2, 3, 12, 23.5], [0, 0, 10, 4]], [[0] * 4] * 2]
)


@pytest.mark.parametrize(
    "options", [dict(separators=",:"), dict(indent=1, ensure_ascii=False, sort_keys=True)]
)
def test_coco(cli, options):
    path = write_json(coco(), **options)
    rows = cli.rows(path, "--resize", 60)
    assert_array_equal(rows["boxes"], COCO_BOXES * 2, strict=True)
    assert rows["boxes_length"].tolist() == rows["labels_length"].tolist() == [1, 2, 0]
    assert rows["labels"].tolist() == [[1, 0], [3, 1], [0, 0]]
    assert rows["iscrowd"][:, 0].tolist() == [True, False, False]
    assert rows["image_id"].tolist() == [90, 4, 5]
    assert_array_equal(cli.rows(path)["image"][1], photo(1, 40, 30))
    fields = {field["name"]: field for field in cli.json("inspect", path)["fields"]}
    assert fields["labels"]["class_names"] == ["", "cat", "", "dög 🐕"]
    assert (fields["boxes"]["kind"], fields["boxes"]["role"]) == ("sequence", "boxes")


@pytest.mark.parametrize("folder", ["annotations", "annotations/data", "images/val2017", "other"])
def test_cocos_images_are_found_or_asked_for(cli, folder):
    path = write_json(coco(folder))
    if folder == "other":
        assert "add the images' folder" in cli("inspect", path, status=1).stderr
        path += ":../other"
    assert cli.json("run", path)["samples"] == 3


def test_a_folder_of_masks_is_paired_with_cocos_images_by_name(cli):
    for number, name in enumerate(NAMES):
        save(Path("stuff", name), Image.new("L", (40, 30), number))
    rows = cli.rows(write_json(coco()), "stuff=stuff", "--masks", "stuff")
    assert rows["stuff"][:, 0, 0].tolist() == [0, 1, 2] and rows["image_id"].tolist() == [90, 4, 5]


def test_cocos_boxes_go_by_the_size_that_it_gives(cli):
    path = write_json(coco())
    save(Path("val2017", NAMES[0]), photo(0, 80, 60))
    save(Path("val2017", NAMES[1]), photo(1, 40, 30), exif=exif(6))
    boxes = cli.rows(path)["boxes"]
    assert boxes[:2, 0].tolist() == [[60, 40, 80, 50], [6.5, 2, 27, 12]]
    save(Path("val2017", NAMES[2]), photo(2, 30, 30))
    assert "of an image of 30x40, but this one is 30x30" in cli("run", path, status=1).stderr


@pytest.mark.parametrize("label", [3, 300])
def test_cocos_outlines_become_masks(cli, label):
    document = coco()
    first, second, third = document["annotations"]
    first["segmentation"] = [[2, 3, 12, 3, 12, 23, 2, 23], [20, 0, 40, 0, 40, 20]]
    first["category_id"] = label
    second["segmentation"] = {"size": [30, 40], "counts": "l0<b0Km1L^n0"}  # by pycocotools
    third["segmentation"] = {"counts": [0, 4, *[26, 4] * 9, 926], "size": [30, 40]}
    wanted = np.zeros((3, 30, 40), np.uint8 if label < 256 else np.uint16)
    wanted[0] = np.repeat([0, 1, 0, 1, 0, 1, 0], [28, 12, 18, 7, 79, 3, 1053]).reshape(40, 30).T
    wanted[1, 3:23, 2:12] = label
    wanted[1, :20, 20:] = np.triu(np.full((20, 20), label))
    wanted[1, :4, :10] = 1
    flip = "--op", "random-horizontal-flip:p=1"
    masks = cli.rows(write_json(document), "--masks", "mask", *flip)["mask"]
    assert_array_equal(masks, wanted[..., ::-1], strict=True)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ('"image_id": 90', '"image_id": 91', 'image_id 91, but "images" has no such'),
        ('"id": 90', '"id": 4', "two images have the id 4"),
        ("20.5", "NaN", "line 11, column 1: there should be a finite number"),
        ("20.5", "-1", "not negative"),
        ('"category_id": 3', '"caption": "a dog"', "captions"),
        ('"file_name"', '"coco_url"', '"file_name"'),
        ('"cat"\n}\n]\n}', '"cat"', "truncated"),
        ('"cat"\n}\n]\n}', '"cat"}]}{}', "more follows"),
        ('"iscrowd": 1', '"segmentation": {"size": [30, 40], "counts": [5]}', "do not add up"),
        ('"iscrowd": 1', '"segmentation": {"size": [30, 40], "counts": "P"}', "damaged"),
    ],
)
def test_cocos_faults_are_named(cli, old, new, message):
    document = coco()
    document["info"] = "x" * 5000
    path = Path(write_json(document, indent=0))
    path.write_text(path.read_text().replace(old, new))
    said = cli("inspect", path, "--masks", "mask", status=1).stderr
    assert message in said and path.name in said


def yolo(text="1 0.5 0.5 0.5 0.2\n0 .25 .5 .5 1.2\n", labels="labels/train"):
    for seed, name in enumerate(["a.1", "b", "c"]):
        save(Path(f"images/train/{name}.png"), photo(seed, 40, 30))
    Path(labels).mkdir(parents=True, exist_ok=True)
    Path(labels, "a.1.txt").write_text("")
    Path(labels, "c.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    Path(labels, "classes.txt").write_text("cat\nhot dog\n")
    return labels


def assert_yolos_objects(rows):
    assert rows["boxes_length"].tolist() == [0, 0, 2] and rows["labels"][2].tolist() == [1, 0]
    assert_allclose(rows["boxes"][2], [[10, 12, 30, 18], [0, 0, 20, 30]], atol=1e-5)
    assert_array_equal(rows["image"][2], photo(2, 40, 30))


@pytest.mark.parametrize(
    "labels, inputs",
    [
        ("labels/train", "labels/train"),
        ("labels/train", "images/train boxes=labels/train/ --boxes boxes"),
        ("images/train", "images/train:yolo"),
    ],
)
def test_yolo(cli, labels, inputs):
    yolo(labels=labels)
    assert_yolos_objects(cli.rows(*inputs.split()))
    report = cli.json("inspect", *inputs.split())
    assert report["fields"][2]["class_names"] == ["cat", "hot dog"]


@pytest.mark.parametrize(
    "text, member",
    [
        ("\ufeff1.0\t0.5  5e-1 0.5 0.2 \r\n\r\n0 .25 .5 .5 1.2 0.97", ""),
        ("1 0.5 0.5 0.5 0.2\r0 .25 .5 .5 1.2\r".encode("utf-16"), ""),
        ("1 .25 .4 .75 .5 .5 .6\n0 .25 .5 .5 1.2", ":yolo-polygons"),
        ("1 .5 .5 .5 .2 .1 .1 2\n0 .25 .5 .5 1.2 0 0 0", ":yolo-keypoints"),
    ],
)
def test_yolo_as_other_tools_write_it(cli, text, member):
    assert_yolos_objects(cli.rows(yolo(text) + member))


@pytest.mark.parametrize(
    "line, message",
    [
        ("1 20 15 20 6", "from 0 to 1"),
        ("1 0,5 0,5 0,5 0,2", '"0,5" is not a number'),
        ("cat .5 .5 .5 .2", '"cat" is not a number'),
        (".5 .5 .5 .2 1", "the class is 0.5"),
        ("1 .5 .5 .5", "4 numbers"),
        ("1 .25 .4 .75 .5 .5 .6", ":yolo-polygons or :yolo-keypoints"),
    ],
)
def test_yolos_faults_are_named(cli, line, message):
    said = cli("inspect", yolo(f"0 .5 .5 1 1\n{line}"), status=1).stderr
    assert "c.txt: line 2: " in said and message in said


def test_a_label_file_with_no_image_gets_a_warning(cli):
    Path(yolo(), "d.txt").write_text("0 .5 .5 1 1")
    said = cli("inspect", "labels/train").stderr
    assert "warning" in said and "d.txt" in said


def drawn(cli, *arguments):
    report = cli.json("preview", *arguments, "-o", "grid.png")
    return report, np.asarray(Image.open("grid.png")).astype(int)


def test_preview_has_gutters_and_captions(cli):
    for seed, name in enumerate(["cat", "dog", "cat"]):
        save(Path(f"pets/{name}/{seed}.png"), photo(seed, 40, 30))
    report, grid = drawn(cli, "pets")
    assert report["captions"] == ["cat", "cat", "dog"] and grid.shape == (83, 89, 3)
    assert_array_equal(grid[3:33, 46:86], photo(2, 40, 30))
    assert (grid[:, 43:46] == 255).all() and (grid[40:43] == 255).all()
    first, second, third = grid[33:40, 3:43], grid[33:40, 46:86], grid[73:80, 3:43]
    assert (first == 0).any() and (first == second).all() and (first != third).any()


def test_preview_draws_each_views_mask_and_boxes(cli):
    mask = np.zeros((1, 30, 40), np.uint8)
    mask[0, 20:, :10] = 5
    np.savez("a.npz", image=np.zeros((1, 30, 40, 3), np.uint8), mask=mask, boxes=[[[2, 2, 12, 9]]])
    views = "--views", 2, "--view-op", "1:random-horizontal-flip:p=1"
    report, grid = drawn(cli, "a.npz", "--masks", "mask", "--boxes", "boxes", *views)
    wanted = mask[0] > 0
    wanted[2:9, 2:12] = True
    wanted[3:8, 3:11] = False
    assert report["captions"] == ["#0"]
    assert_array_equal(grid[3:33, 3:43].any(2), wanted)
    assert_array_equal(grid[3:33, 46:86].any(2), wanted[:, ::-1])


def test_a_shards_mask_is_an_input_of_its_own(cli):
    classes = np.arange(30 * 40, dtype=np.uint8).reshape(30, 40)
    mask = Image.fromarray(classes)
    mask.putpalette(bytes(range(256))[::-1] * 3)
    write_tar("a.tar", [("0.jpg", encode(photo(0, 40, 30), "JPEG")), ("0.mask.png", encode(mask))])
    assert "mask=PATH:mask.png" in cli("run", "a.tar", "--masks", "mask", status=1).stderr
    inputs = "a.tar", "mask=a.tar:mask.png", "--resize", "15x20"
    assert "--masks mask keeps them" in cli("inspect", *inputs).stderr
    assert_array_equal(cli.rows(*inputs, "--masks", "mask")["mask"], classes[None, ::2, ::2])
