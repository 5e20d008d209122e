"""Lists of paths and labels, as people save them."""

import pytest

from .pictures import assert_same, photo, save

PATHS = ["b/one two.png", "a/é, too.png", "c.PNG"]
CLEAN = 'b/one two.png,dog\n"a/é, too.png",cat\nc.PNG,dog\n'
SEMICOLONS = "b/one two.png;dog\na/é, too.png;cat\nc.PNG;dog\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listed")
    for seed, path in enumerate(PATHS):
        save(folder / path, photo(seed, 8, 6))
    return folder


def write(folder, text):
    (folder / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "list.csv"


def table(header, row):
    labels = ["dog", "cat", "dog"]
    return header + "".join(row.format(p, labels[i], i) for i, p in enumerate(PATHS))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("dog", "a").replace("cat", "A"),
        "\ufeffpath,label\r\n" + CLEAN.replace("\n", "\r\n\r\n,\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("dog", "1").replace("cat", "0.0"),
        "My pictures\n\n# exported today\nfile,species\n" + CLEAN + "file,species\n# the end\n",
        "0,1\n" + CLEAN,
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", " "),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        table("", ' "{1}" , "{0}" ,\n'),
        table(",Image Path,Label\n", '{2},"{0}",{1}\n'),
        table("id|width|class_name|path\n", "{2}|8|{1}|{0}\n"),
    ],
)
def test_forms(cli, folder, text):
    rows = cli.rows(write(folder, text))
    assert rows["label"].tolist() == [1, 0, 1]
    assert_same(rows["image"], [photo(seed, 8, 6) for seed in range(3)])


def test_numbers_are_kept_and_labels_are_optional(cli, folder):
    assert cli.rows(write(folder, "c.PNG,10\nc.PNG,9\nc.PNG,-1"))["label"].tolist() == [10, 9, -1]
    for text in ("b/one two.png\nc.PNG\n", "path\nc.PNG\nb/one two.png\n"):
        rows = cli.rows(write(folder, text))
        assert set(rows) == {"image", "index"} and len(rows["image"]) == 2


def test_where_paths_start(cli, folder, tmp_path):
    path = write(tmp_path, f"c.PNG,1\n{folder}/c.PNG,2\n")
    assert_same(cli.rows(path, cwd=folder)["image"], [photo(2, 8, 6)] * 2)


def test_choosing_the_label(cli, folder):
    path = write(folder, "path,age,sex\nc.PNG,31,0\n")
    assert "age, sex" in cli("inspect", path, status=1).stderr
    assert cli.rows(f"{path}:age")["label"].tolist() == [31]
    assert cli.rows(f"{path}:3")["label"].tolist() == [0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c.PNG,1\nc.PNG,\n", "line 2: the label is missing"),
        ("c.PNG,1\nc.PNG;2\n", "line 2: the label is missing"),
        ("c.PNG,1\n,2\n", "line 2: the path is missing"),
        ("c.PNG,1\nc.PNG,2,3\n", "line 2: the row has 3 cells"),
        ("c.PNG,1\nc.PNG,n/a\n", '"n/a" here and "1" on line 1'),
        ("c.PNG,dog\nc.PNG,NaN\n", "line 2: the label NaN marks a missing value"),
        ("c.PNG,#N/A\nc.PNG,dog\n", "line 1: the label #N/A marks a missing value"),
        ("c.PNG,dog\nc.PNG,Dog.\n", "nearly the same"),
        ("c.PNG,\u00e9lan\nc.PNG,e\u0301lan\n", "nearly the same"),
        ("c.PNG,dog\nc.PNG,\uff24og\n", "nearly the same"),
        ("c.PNG,1.000\n", "1.000 is not a plain integer"),
        ("c.PNG,dog\nc.PNG,d\0g\n", "line 2: it is not text"),
        ("c.PNG,0.5\n", "0.5 is not a plain integer"),
        ('c.PNG,1\n"c.PNG,2\n', "line 2: a quote is never closed"),
        ("c,1\nc.PNG,2\n", "line 1: this row is neither"),
        ("c,1\npath,label\nc.PNG,2\n", "line 1: this row is neither"),
        ("c,dog\nc.PNG,dog\n", "line 1: this row is neither"),
        ("c.PNG,c.PNG,1\n", "several columns name images"),
        ("c.PNG,1,2\n", "several columns could be the label"),
        ("path,label\n", "no image is named"),
        ("c.PNG,1\ngone.png,2\n", "gone.png: cannot read"),
    ],
)
def test_refusals(cli, folder, text, message):
    assert message in cli("run", write(folder, text), "--device", "host", status=1).stderr
