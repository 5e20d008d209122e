"""WebDataset shards."""

import gzip
import tarfile

import numpy as np
import pytest

from .pictures import assert_same, encode, npy, photo, the_warning, upright, write_tar


def samples(numbers, folder=""):
    for n in numbers:
        yield f"{folder}{n:03}.cls", f"{n % 7}\n".encode()
        yield f"{folder}{n:03}.json", b"{}"
        yield f"{folder}{n:03}.png", encode(photo(n, 9, 7))


def assert_samples(rows, numbers):
    assert rows["label"].tolist() == [n % 7 for n in numbers]
    assert_same(rows["image"], [photo(n, 9, 7) for n in numbers])


def link(name, target, kind):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


@pytest.mark.parametrize("name", ["sample.tar", "sample.tgz"])
def test_public_shards(cli, shared_data, name):
    path = shared_data / "webdataset" / name
    with tarfile.open(path) as tar:
        labels = [int(tar.extractfile(m).read()) for m in tar if m.name.endswith(".cls")]
        images = [upright(tar.extractfile(m)) for m in tar if m.name.endswith(".png")]
    rows = cli.rows(path)
    assert rows["label"].tolist() == labels
    assert_same(rows["image"], images)


@pytest.mark.parametrize("name", ["testgz.tar", "compressed.tar"])
def test_public_text_shards_are_refused(cli, shared_data, name):
    assert ".txt.gz" in cli("inspect", shared_data / "webdataset" / name, status=1).stderr


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("io_mode", ["map", "read"])
def test_formats_with_long_names(cli, tmp_path, format, io_mode):
    members = [*samples([1, 2], "v1.0/" + "é" * 60 + "/"), ("._001.png", b"\0\5")]
    path = write_tar(tmp_path / "a.tar", members, format=format)
    assert_samples(cli.rows(path, "--io", io_mode), [1, 2])


def test_many_shards_shuffle_as_one(cli, tmp_path):
    for shard, mode in enumerate(["w", "w:gz", "w"]):
        write_tar(tmp_path / f"s-{shard:03}.tar", samples(range(10 * shard, 10 * shard + 10)), mode)
    for pattern in ("s-{000..002}.tar", "s-*.tar"):
        rows = cli.rows(tmp_path / pattern, "--shuffle")
        assert sorted(rows["index"]) == list(range(30))
        assert len(set(rows["index"][:10] // 10)) > 1
        assert_samples(rows, rows["index"])


def test_unsorted_linked_gzipped_and_joined(cli, tmp_path):
    unsorted = sorted(samples([1, 2]), key=lambda member: member[0][4:])
    linked = [link("x.PNG", "002.png", tarfile.LNKTYPE), link("x.cls", "002.cls", tarfile.LNKTYPE)]
    gzipped = [(name + ".gz", gzip.compress(content)) for name, content in samples([3])]
    first = write_tar(tmp_path / "a.tar", unsorted + linked + gzipped).read_bytes()
    second = write_tar(tmp_path / "b.tar", samples([1])).read_bytes()
    (tmp_path / "both.tar").write_bytes(first + second)
    assert_samples(cli.rows(tmp_path / "both.tar"), [1, 2, 2, 3, 1])


def test_arrays_and_members(cli, tmp_path):
    boxes = np.arange(24, dtype="f4").reshape(2, 3, 4)
    stored = [boxes[0], np.asfortranarray(boxes[1]).astype(">f4")]
    members = list(samples([0, 1]))
    for n in (0, 1):
        members += [(f"{n:03}.box.npy", npy(stored[n])), (f"{n:03}.mask.png", encode(photo(n + 5)))]
        members += [(f"{n:03}.npy.gz", gzip.compress(npy(np.int16(n + 3))))]
    path = write_tar(tmp_path / "a.tar", members)
    rows = cli.rows(path, f"mask={path}:mask.png")
    assert_samples(rows, [0, 1])
    assert np.array_equal(rows["box"], boxes) and rows["npy"].tolist() == [3, 4]
    assert_same(rows["mask"], [photo(5), photo(6)])
    assert set(cli.rows(f"x={path}:box", f"y={path}:cls")) == {"x", "y", "index"}


PNG = encode(photo(0, 9, 7))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([("a.png", PNG), ("a.cls", b"cat")], 'a.cls: the label "cat"'),
        ([("a.png", PNG), ("a.cls", b"1"), ("b.png", PNG)], "b.cls: this member is missing"),
        ([("a.png", PNG), ("a.cls", b"1"), ("b.cls", b"1")], "b.png: this member is missing"),
        ([("a.png", PNG), ("a.jpg", PNG)], "also has .jpg"),
        ([("a.png", PNG), ("a.png", PNG)], "twice in a row"),
        ([("a.left.png", PNG), ("a.right.png", PNG)], "--tar-keys last-dot"),
        ([("a.png", PNG), ("b.png", PNG[:-20])], "b.png: the PNG is truncated"),
        ([("a.png", PNG), ("b.bmp", encode(photo(0), "BMP")[:-9])], "b.bmp: the BMP"),
        ([("a.png.gz", gzip.compress(PNG)[:-9])], "gzip data is damaged"),
        ([link("a.png", "b.png", tarfile.SYMTYPE)], "--dereference"),
        ([("a.npy", npy(np.zeros(2))), ("b.npy", npy(np.zeros(3)))], "b.npy: the array is"),
        ([("a.npy", npy(np.zeros(2))[:-1])], "a.npy: the array is truncated"),
        ([("a.index.npy", npy(np.zeros(2)))], "reserved"),
    ],
)
def test_refusals(cli, tmp_path, members, message):
    path = write_tar(tmp_path / "a.tar", members)
    assert message in cli("run", path, "--device", "host", status=1).stderr


def test_a_cut_or_damaged_shard(cli, tmp_path):
    path = write_tar(tmp_path / "a.tar", samples([1, 2]))
    whole = path.read_bytes()
    for size in (300, 700, 3100, 4096):
        path.write_bytes(whole[:size])
        assert "truncated" in cli("inspect", path, status=1).stderr
    path.write_bytes(whole[:1030] + b"?" + whole[1031:])
    assert "byte 1024" in cli("inspect", path, status=1).stderr


def test_a_missing_end_mark_gives_a_warning(cli, tmp_path):
    path = write_tar(tmp_path / "a.tar", samples([1]))
    with tarfile.open(path) as tar:
        last = tar.getmembers()[-1]
    members = path.read_bytes()[: last.offset_data + -(-last.size // 512) * 512]
    path.write_bytes(members)
    assert "no end mark: 1, such as" in the_warning(cli, path)
    assert_samples(cli.rows(path), [1])


def test_empty_shards_add_nothing(cli, tmp_path):
    for shard, numbers in enumerate([[], [1, 2], [], [3], []]):
        write_tar(tmp_path / f"{shard}.tar", samples(numbers), "w:gz" if shard == 2 else "w")
    assert_samples(cli.rows(tmp_path / "{0..4}.tar"), [1, 2, 3])
    assert "shard is empty" in cli("inspect", tmp_path / "0.tar", status=1).stderr
    (tmp_path / "4.tar").write_bytes(bytes(20480))
    assert "starts with zeros" in cli("inspect", tmp_path / "{0..4}.tar", status=1).stderr
