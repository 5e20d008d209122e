"""The lists that public datasets come with. Image N is filled with N."""

import json

import numpy as np
import pytest

from .pictures import classes_of, npy, numbered, numbers_of, the_warning, warnings_of, write_files

LABELS = [10, 2, 7]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = {f"{n}.png": numbered(n) for n in range(3)}
    images |= {f"masks/{n}.png": numbered(50 + n) for n in range(3)}
    return write_files(tmp_path, images)


def rows(pattern, header=""):
    names = ["dog", "sea lion", "dog"]
    cells = (dict(n=n, row=n + 1, label=LABELS[n], name=names[n]) for n in range(3))
    return header + "".join(pattern.format(**each) + "\n" for each in cells)


def objects(**extra):
    return [{"file_name": f"{n}.png", **extra, "label": LABELS[n]} for n in range(3)]


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (rows("{n}.png {label} {n}"), "list.txt:2"),
        (rows("{n}.png  x{n}\t{label}"), "list.txt:3 --path-column 1"),
        (rows("{n}.png {n} {label}", "path width label\n"), "list.txt"),
        (rows("{n}.png {n} {label}", "# path width label\n"), "list.txt"),
        (rows("{n}.png -1  {label}", "3\nBald Young\n"), "list.txt:young"),
        (rows("{row} {label} 4 {n}.png", "image_id class_id super_class_id path\n"), "list.txt"),
        (rows("{label} {n}.png"), "list.txt"),
        ("0.png 10 1,2,3,4\n1.png 2\n2.png 7 1,2,3,4 5,6,7,8\n", "list.txt:2"),
        (rows("{row},{n}.png,{label}", "path,label\n"), "list.txt"),
        (rows("{n},{label}", "id,label\n"), "list.txt"),
        (rows("{label},{n}", "diagnosis,id_code\n"), "list.txt"),
        (rows("{n} {label}"), "list.txt"),
        (rows("{n},{label}"), "list.txt --image-suffix .png"),
        (rows("{n},http://a/{n}.jpg,{label}", "id,url,label\n"), "list.txt --path-column id"),
        (rows("{n}.png,train,{label},a cat", "path,split,age,caption\n"), "list.txt"),
        (lines(objects()), "list.txt"),
        (lines(objects(text='# a "b",\nc', boxes={"a": [1, 2]}, none=None)), "list.txt"),
        ("\ufeff" + lines(objects()).replace("\n", "\r\n\r\n"), "list.txt:2"),
        (lines(dict(sorted(o.items(), reverse=o["label"] == 2)) for o in objects()), "list.txt"),
        (lines(objects()).replace(".png", "").encode("utf-16"), "list.txt"),
        (json.dumps(objects(), indent=2), "list.txt"),
        (lines([f"{n}.png", LABELS[n]] for n in range(3)), "list.txt"),
        (json.dumps([[f"{n}.png", LABELS[n]] for n in range(3)]), "list.txt"),
    ],
)
def test_the_label_is_found(cli, here, text, arguments):
    write_files(here, {"list.txt": text})
    found = cli.rows(*arguments.split())
    assert numbers_of(found["image"]) == [0, 1, 2] and found["label"].tolist() == LABELS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("{n}.png {label} {n}"), "as in list.txt:2"),
        (rows("{n}.png dog train"), "as one name, with list.txt:2-"),
        (rows("{n}.png {name} {label}"), "several columns could be the label"),
        (rows("{n}.png {label},train"), "holds several values"),
        (lines([{"image": {"path": "0.png"}, "label": 1}]), "no column names an image"),
        ("0.png dog 3\n1.png cat NA\n2.png ? ?\n", "several columns could be the label"),
        ("0.png 1\n1.png 1 2\n", "several columns could be the label"),
        (rows("{n}.png {name} a", "path label split\n"), "line 3: the row has 4 words"),
        (rows("{n}.png,1 0 {n}"), "holds several values; use integers or class names, or take"),
        (rows('{n}.png,"[1, 0]"'), "holds several values"),
        (rows("{n}.png,\"['a', 'b']\""), "holds several values"),
        (rows("{n},n01 85 1 499 272", "ImageId,PredictionString\n"), "holds several values"),
        (rows("{n}.png,masks/{n}.png", "image,mask\n"), "list.txt mask=list.txt:2"),
        (rows("{n}.png masks/{n}.png"), "--path-column 1"),
        ("0.png,none\n1.png,masks/1.png\n", "line 2: the label masks/1.png names a file"),
        (rows("{n},{n}"), "several columns name images"),
        ("9\n1\n2\n", "line 1: this row is neither"),
        (lines([{"file_name": "0.png", "objects": {"a": 1}}]), "list.txt:image"),
        (lines(objects()) + '{"file_name": "0.png"}\n', "line 4: the label is missing"),
        ('{"label": 1}\n' + lines(objects()), "line 1: the path is missing"),
        (lines(objects())[:-9], "line 3: the JSON is malformed"),
        (json.dumps(objects())[:-1], "never closed"),
        (json.dumps({"data": objects()}), "no image is named at the top level of its JSON"),
        ("# made today\n" + lines(objects()), "line 2 looks like JSON"),
        ("<annotation>\n<filename>0.png</filename>\n", "it is XML"),
        ("gone.png,1\n", "--image-root"),
    ],
)
def test_refusals_name_the_remedy(cli, here, text, message):
    write_files(here, {"list.txt": text})
    assert message in cli("inspect", "list.txt", status=1).stderr


def test_names_with_spaces(cli, here):
    write_files(here, {"ragged.txt": rows("{n}.png {name}"), "even.txt": rows("{n}.png Audi A{n}")})
    assert classes_of(cli, "ragged.txt") == classes_of(cli, "ragged.txt:2") == ["dog", "sea lion"]
    assert "ragged.txt:2-" in the_warning(cli, "ragged.txt")
    assert not warnings_of(cli, "ragged.txt:2-")
    assert classes_of(cli, "even.txt:2-") == ["Audi A0", "Audi A1", "Audi A2"]


def test_attribute_tables(cli, here):
    table = rows("{n}.png -1  1 {label}", "3\r\nBald Big_Lips Young \r\n")
    write_files(
        here, {"a.txt": table, "b.csv": rows('{n}.png,"[0.5, {n}]"'), "c.csv": "0.png,1,\n"}
    )
    assert "(no name), Bald, Big_Lips" in cli("inspect", "a.txt", status=1).stderr
    every = cli.rows("a.txt:2-")["label"]
    assert every.dtype == np.int64 and every.tolist() == [[-1, 1, label] for label in LABELS]
    assert cli.rows("a.txt:Young,Bald")["label"].tolist() == [[label, -1] for label in LABELS]
    assert cli.json("inspect", "a.txt:3-4")["fields"][1]["column_names"] == ["Big_Lips", "Young"]
    fractions = cli.rows("b.csv:2-2")["label"]
    assert fractions.dtype == np.float32 and fractions.tolist() == [[0.5, n] for n in range(3)]
    assert "no such column" in cli("inspect", "a.txt:Bald,Old", status=1).stderr
    write_files(here, {"c.csv": "0.png,1,2\n1.png,1,\n", "d.txt": table.replace("Bald", "Old")})
    assert "line 2: column 3" in cli("inspect", "c.csv:2-", status=1).stderr
    write_files(here, {"c.csv": "0.png,1,(2)\n"})
    assert "not a number" in cli("inspect", "c.csv:2-", status=1).stderr
    assert "not those of the list" in cli("inspect", "a.txt:2-", "d.txt:2-", status=1).stderr


def test_columns_of_masks(cli, here):
    pairs = rows("{n}.png,masks/{n}.png", "image,mask\n")
    write_files(here, {"a.csv": pairs, "b.txt": rows("{n}.png masks/{n}.png {label}")})
    for arguments in "a.csv mask=a.csv:mask", "b.txt mask=b.txt:2 --path-column 1":
        found = cli.rows(*arguments.split())
        assert numbers_of(found["image"]) == [0, 1, 2] and numbers_of(found["mask"]) == [50, 51, 52]
        assert ("label" in found) == ("b.txt" in arguments)
        assert not warnings_of(cli, *arguments.split())
    assert "masks/0.png" in the_warning(cli, "b.txt", "--path-column", 1)


@pytest.mark.parametrize(
    ("name", "text", "root"),
    [
        ("train.csv", rows("x{n}.png,{label}", "image_id,label\n"), "train"),
        ("labels.csv", rows("x{n},{label}", "id,label\n"), "train"),
        ("places.txt", rows("/x{n}.png {label}"), "train"),
        ("sets/main/train.txt", rows("x{n} {label}"), "sets/main/../../train"),
    ],
)
def test_images_in_another_folder(cli, here, name, text, root):
    write_files(here, {name: text} | {f"train/x{n}.png": numbered(20 + n) for n in range(3)})
    write_files(here, {"test/x0.png": numbered(99)})
    assert f"--image-root {root}" in cli("inspect", name, status=1).stderr
    found = cli.rows(name, "--image-root", root)
    assert numbers_of(found["image"]) == [20, 21, 22] and found["label"].tolist() == LABELS
    assert "no such folder" in cli("inspect", name, "--image-root", "x", status=1).stderr


def test_row_numbers_and_folders_as_labels(cli, here):
    names = [f"{'ba'[n // 2]} c/{n} x.png" for n in range(3)]
    write_files(here, {f"cub/images/{name}": numbered(n) for n, name in enumerate(names)})
    write_files(here, {"cub/images.txt": "".join(f"{n + 1} {names[n]}\n" for n in range(3))})
    assert "--image-root cub/images" in cli("inspect", "cub/images.txt", status=1).stderr
    assert "images.txt:folder" in the_warning(cli, "cub/images.txt", "--image-root", "images")
    assert set(cli.rows("cub/images.txt", "--image-root", "images")) == {"image", "index"}
    found = cli.rows("cub/images.txt:folder", "--image-root", "images")
    assert numbers_of(found["image"]) == [0, 1, 2] and found["label"].tolist() == [1, 1, 0]


def test_ids_with_several_extensions(cli, here):
    write_files(here, {"a.JPEG": numbered(7), "a.npy": "", "list.csv": "id\n1\na\ngone\n"})
    found = cli.rows("list.csv", "--on-error", "skip")
    assert numbers_of(found["image"]) == [1, 7, 0] and found["index"].tolist() == [0, 1, -1]
    write_files(here, {"1.jpg": numbered(9)})
    assert "--image-suffix" in cli("inspect", "list.csv", status=1).stderr


def test_a_list_of_arrays(cli, here):
    write_files(here, {f"{n}.npy": npy(np.full(2, n)) for n in range(3)})
    write_files(here, {"list.txt": rows("{n}.npy {label}")})
    found = cli.rows("list.txt")
    assert found["x"].tolist() == [[0, 0], [1, 1], [2, 2]] and found["label"].tolist() == LABELS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("{n}.png,a {name}", "file_name,text\n"), 'column 2, with "a dog"'),
        (rows("{n}.png,{n}_m", "image,mask\n"), "such as 0_m"),
        (rows("{n}.png,{n}.xml"), "such as 0.xml"),
        ("0.png cat\n1.png cat 3\n", "are taken as one class name"),
        ("0.png,cat|dog\n1.png,cat\n", '1, such as "cat|dog"'),
        ("0.png,cat dog\n1.png,cat\n2.png,dog\n", '1, such as "cat dog"'),
        ("image,tags\n0.png,haze water\n1.png,cloudy\n", '1, such as "haze water"'),
        ('0.png,"(25, 32)"\n1.png,"(0, 2)"\n', '2, such as "(0, 2)"'),
        ("".join(f"0.png,{n}\n" for n in range(20)), "from 0 to 19"),
        ("".join(f"0.png,p{n}\n" for n in range(20)), "each of the 20 samples"),
    ],
)
def test_doubtful_labels_get_one_warning(cli, here, text, message):
    write_files(here, {"list.csv": text})
    assert message in the_warning(cli, "list.csv")
    assert not warnings_of(cli, "list.csv:image")


def test_ordinary_names_get_none(cli, here):
    write_files(here, {"a.csv": '0.png,hot dog\n1.png,dog\n2.png,"Audi 100, Sedan 1994"\n'})
    assert not warnings_of(cli, "a.csv")


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ("pathology", ["grade1", "grade2"]),
        ("retinopathy", ["stage1", "stage2"]),
        ("profile", ["p1", "p2"]),
        ("age", ["11 - 20", "21 - 30"]),
        ("age", ["(-0.1, 9.5]", "[10, 20)"]),
    ],
)
def test_classes_that_resemble_files_or_numbers(cli, here, title, names):
    write_files(here, {"a.csv": f'path,{title}\n0.png,"{names[1]}"\n1.png,"{names[0]}"\n'})
    assert cli.rows("a.csv")["label"].tolist() == [1, 0]
    assert classes_of(cli, "a.csv") == names and not warnings_of(cli, "a.csv")


def test_an_absolute_path_that_exists_wins_over_the_root(cli, here):
    write_files(here, {f"root{here}/0.png": numbered(9), "a.csv": f"{here}/0.png\n"})
    assert numbers_of(cli.rows("a.csv", "--image-root", "root")["image"]) == [0]
