"""Plain zarr arrays, against what zarr-python reads."""

import json
import os
import shutil
import zipfile

import numcodecs
import numpy as np
import pinfeed
import pytest
import zarr
from zarr import codecs

pytestmark = pytest.mark.filterwarnings("ignore")

VALUES = np.random.default_rng(0).integers(1, 100, (11, 7, 5))


def create(path, values=VALUES, dtype="i2", chunks=(4, 3, 5), **options):
    array = zarr.create_array(path, shape=values.shape, dtype=dtype, chunks=chunks, **options)
    array[...] = values
    return array


def read(*inputs, **options):
    return pinfeed.open(*map(str, inputs), **options)[:]["x"]


def edit(path, change):
    metadata = json.loads(path.read_text())
    change(metadata)
    path.write_text(json.dumps(metadata))


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def zipped(folder, method=zipfile.ZIP_STORED, within=""):
    with zipfile.ZipFile(f"{folder}.zip", "w", method) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, within + str(path.relative_to(folder)))
    return folder.with_name(f"{folder.name}.zip")


def old(**options):
    return {"zarr_format": 2, "compressors": None, **options}


def sharded(**options):
    serializer = codecs.ShardingCodec(chunk_shape=(2, 3, 5), **options)
    return {"chunks": (4, 6, 5), "serializer": serializer, "compressors": None}


BIG = codecs.BytesCodec(endian="big")
TURN = codecs.TransposeCodec(order=(2, 0, 1))
CHECKSUMS = ["CRC32", "CRC32C", "Adler32", "Fletcher32", "JenkinsLookup3"]
LAYOUTS = {
    "default": {},
    "plain": {"compressors": None},
    "gzip": {"compressors": codecs.GzipCodec()},
    "blosc": {"compressors": codecs.BloscCodec(cname="lz4", shuffle="bitshuffle")},
    "checked": {"compressors": [codecs.ZstdCodec(checksum=True), codecs.Crc32cCodec()]},
    "checked first": {"compressors": [codecs.Crc32cCodec(), codecs.GzipCodec()]},
    "big": {"serializer": BIG},
    "dots": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "old keys": {"chunk_key_encoding": {"name": "v2"}},
    "transposed": {"filters": TURN},
    "last axis stays": {"filters": codecs.TransposeCodec(order=(1, 0, 2)), "serializer": BIG},
    "transposed twice": {"filters": [codecs.TransposeCodec(order=(1, 2, 0))] * 2},
    "numcodecs": {
        "filters": [{"name": "numcodecs.delta", "configuration": {"dtype": "<i2"}}],
        "compressors": [
            {"name": f"numcodecs.{name}", "configuration": {}} for name in ("shuffle", "lz4")
        ],
    },
    "shards": {"chunks": (2, 3, 5), "shards": (6, 6, 5)},
    "shard past the edge": {"chunks": (2, 3, 2), "shards": (16, 9, 8)},
    "plain shards": sharded(index_location="start"),
    "bare index": sharded(index_codecs=[BIG], codecs=[BIG, codecs.GzipCodec()]),
    "compressed shards": {**sharded(), "compressors": [codecs.ZstdCodec(), codecs.Crc32cCodec()]},
    "transposed shards": {**sharded(), "chunks": (6, 30, 10), "filters": TURN},
    "nested shards": sharded(
        codecs=[codecs.ShardingCodec(chunk_shape=(1, 3, 1), codecs=[TURN, BIG])]
    ),
    "2 plain": old(),
    "2 slashes": old(chunk_key_encoding={"name": "v2", "separator": "/"}),
    "2 fortran": old(order="F", dtype=">f8", compressors=numcodecs.Zlib()),
    "2 delta": old(dtype=">i4", filters=[numcodecs.Delta(">i4", "<i1")]),
    "2 real delta": old(dtype="f4", filters=[numcodecs.Delta("f4")], order="F"),
    "2 scaled": old(dtype="f4", filters=[numcodecs.FixedScaleOffset(0.3, 0.7, "f4", "u1")]),
    "2 scaled reals": old(dtype="f8", filters=[numcodecs.FixedScaleOffset(1, 0.7, "f8", "f4")]),
    "2 rounded": old(
        dtype="f4", filters=[numcodecs.BitRound(3), numcodecs.Quantize(1, "f4", "f2")]
    ),
    "2 cast": old(dtype="i8", filters=[numcodecs.AsType("u1", "i8")]),
    "2 checksum last": old(filters=[numcodecs.CRC32("end")], compressors=numcodecs.GZip()),
    **{f"2 {name}": old(compressors=getattr(numcodecs, name)()) for name in ["Blosc", "LZ4"]},
    **{
        f"2 {name}": old(filters=[getattr(numcodecs, name)()], compressors=numcodecs.Zstd())
        for name in CHECKSUMS
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tmp_path, same, layout):
    values = VALUES.copy()
    values[:2, :3] = 7
    expected = create(tmp_path / "a", values, fill_value=7, **LAYOUTS[layout])[...]
    assert expected.std() > 20
    same(read(tmp_path / "a"), expected)


@pytest.mark.parametrize("version", [2, 3])
def test_absent_chunks_are_the_fill_value(tmp_path, same, version):
    fills = [("?", True), ("i1", -128), ("u8", 2**64 - 1), ("i8", -(2**63)), (">u2", 258)]
    fills += [("f2", np.inf), ("f4", np.nan), ("f8", 9.969209968386869e36), (">f8", -0.1)]
    fills += [("c8", 1 - 2j), ("f4", None)]
    for number, (dtype, fill) in enumerate(fills):
        path = tmp_path / str(number)
        shards = (4, 4) if version == 3 and number % 2 else None
        options = {"fill_value": fill, "zarr_format": version, "shards": shards}
        array = zarr.create_array(path, shape=(9, 5), dtype=dtype, chunks=(2, 2), **options)
        array[2:4, 2:4] = 0 if fill else 1
        same(read(path), array[...])


def test_other_spellings_of_a_fill_value(tmp_path, same):
    zarr.create_array(tmp_path, shape=(2,), dtype="f4", attributes={"odd": [np.nan, 2**70]})
    for spelling, value in (np.nan, np.nan), (-np.inf, -np.inf), ("0x3fc00000", 1.5), (3, 3):
        edit(tmp_path / "zarr.json", lambda each, to=spelling: each.update(fill_value=to))
        same(read(tmp_path), np.full(2, value, "f4"))


@pytest.mark.parametrize("layout", ["default", "plain", "shards", "plain shards", "2 slashes"])
def test_zipped(tmp_path, same, layout):
    expected = create(tmp_path / "a", name="deep/b", **LAYOUTS[layout])[...]
    same(read(f"{zipped(tmp_path / 'a')}:deep/b"), expected)
    same(read(f"{zipped(tmp_path / 'a', zipfile.ZIP_DEFLATED, 'a/')}:deep/b", io="read"), expected)
    same(read(zipped(tmp_path / "a/deep/b")), expected)


def test_the_last_of_a_zips_repeated_names_wins(tmp_path, same):
    with zarr.storage.ZipStore(tmp_path / "a.zip", mode="w") as store:
        array = create(store)
        array[:5] = 7
        array[:2] = 9
        expected = array[...]
    names = zipfile.ZipFile(tmp_path / "a.zip").namelist()
    assert len(set(names)) < len(names)
    same(read(tmp_path / "a.zip"), expected)


def test_a_store_that_is_one_packed_array_is_named_by_its_path_alone(tmp_path):
    create(tmp_path / "a.zarr", attributes={"scale_factor": 2})
    with pytest.warns(pinfeed.PinfeedWarning, match="a.zarr has a scale_factor"):
        read(tmp_path / "a.zarr")


def test_groups(tmp_path, cli, same):
    images = create(tmp_path, name="train/images")[...]
    labels = create(tmp_path, np.arange(11), chunks=(4,), name="train/labels")[...]
    zarr.consolidate_metadata(tmp_path)
    zarr.open_array(tmp_path / "train/images", mode="r+").append(images)  # so that is out of date
    same(read(f"{tmp_path}:train/images"), np.concatenate([images, images]))
    source = pinfeed.open(x=f"{tmp_path}:/train/labels", y=tmp_path / "train/labels")
    same(source[:]["y"], labels)
    assert source.format in ("zarr", "join")
    listed = cli.json("inspect", f"{tmp_path}:train/labels")
    assert (listed["format"], listed["members"]) == ("zarr", ["train/images", "train/labels"])
    for member in "train", "absent", "../train/labels", "train/./labels":
        with pytest.raises(pinfeed.DataError, match="members are: train/images, train/labels"):
            read(f"{tmp_path}:{member}")


@pytest.mark.parametrize("layout", ["default", "shards", "plain shards"])
def test_a_shuffled_epoch_under_a_small_budget(tmp_path, monkeypatch, same, layout):
    values = np.random.default_rng(1).integers(0, 999, (90, 7, 5), "i2")
    for name, part in ("a", values[:50]), ("b", values[50:]):
        create(tmp_path / name, part, **LAYOUTS[layout])
    monkeypatch.chdir(tmp_path)
    source = pinfeed.open(["a", "b"])
    monkeypatch.chdir("/")
    seen = []
    for batch in pinfeed.DataLoader(source, 8, True, device="cpu", memory_budget=1 << 20):
        same(np.asarray(batch["x"]), values[batch.indices])
        seen += list(batch.indices)
    assert sorted(seen) == list(range(90))


def test_large_plain_chunks_are_read_where_they_lie(tmp_path, same):
    values = np.arange(5 * 70_000, dtype="i4").reshape(5, -1)
    values[2:4] = 0
    create(tmp_path, values, "i4", (2, 70_000), compressors=None)
    same(read(tmp_path, io="read"), values)
    source = pinfeed.open(tmp_path, io="map")
    same(source[:]["x"], values)
    os.truncate(tmp_path / "c/0/0", 2 * 280_000 - 8)
    with pytest.raises(pinfeed.Error, match="truncated"):
        source[1]
    with pytest.raises(pinfeed.DataError, match="c/0/0 is damaged: it holds 559992 bytes"):
        read(tmp_path)


def test_millions_of_chunks_cost_only_their_table(tmp_path):
    array = zarr.create_array(tmp_path, shape=(30_000_000, 2), dtype="u1", chunks=(1, 2))
    array[29_999_998] = 5
    for row in range(1, 300):
        (tmp_path / f"c/{row}").symlink_to("29999998")
    descriptors = len(os.listdir("/proc/self/fd"))
    with pytest.raises(pinfeed.OutOfMemoryError, match="needs 1.1 GiB.*raise memory_budget"):
        pinfeed.open(tmp_path, memory_budget=1 << 30)
    source = pinfeed.open(tmp_path, memory_budget=2 << 30)
    assert source[[0, *range(1, 300), 29_999_998]]["x"].sum() == 300 * 2 * 5
    assert len(os.listdir("/proc/self/fd")) == descriptors
    with open("/proc/self/maps") as maps:
        assert str(tmp_path) not in maps.read()


def test_the_fingerprint_follows_the_content_and_not_the_place(tmp_path):
    def state(path):
        return pinfeed.DataLoader(pinfeed.open(path), 4, device="cpu").state_dict()

    for layout in "default", "shards":
        array = create(tmp_path / layout, **LAYOUTS[layout])
        before = state(tmp_path / layout)
        assert state(zipped(tmp_path / layout, zipfile.ZIP_DEFLATED)) == before
        array[0, 0, 0] = 0
        assert state(tmp_path / layout) != before
    for fill in 1, 2:
        zarr.create_array(tmp_path / str(fill), shape=(8,), dtype="u1", fill_value=fill)
    assert state(tmp_path / "1") != state(tmp_path / "2")


@pytest.mark.parametrize("name", CHECKSUMS)
def test_a_wrong_checksum(tmp_path, name):
    create(tmp_path, **old(compressors=getattr(numcodecs, name)()))
    flip(tmp_path / "1.0.0", 9)
    with pytest.raises(pinfeed.DataError, match=r"row 4: the chunk 1.0.0 is damaged.*checksum"):
        read(tmp_path)


def test_crc32c_in_plain_c(tmp_path, cli):
    create(tmp_path, **LAYOUTS["checked"])
    cli("inspect", tmp_path, "--verify", env={"PINFEED_SIMD": "none"})


def test_damage(tmp_path):
    def damaged(layout, harm, saying):
        path = tmp_path / str(len(os.listdir(tmp_path)))
        create(path, **LAYOUTS[layout])
        with pytest.raises(pinfeed.DataError, match=saying):
            read(harm(path) or path)

    def in_zip(path):
        archive = zipped(path)
        flip(archive, archive.read_bytes().index((path / "c/0/0/0").read_bytes()))
        return archive

    chunk = "c/0/0/0"
    damaged("shards", lambda path: flip(path / chunk, -9), "shard c/0/0/0 is damaged.*crc32c")
    damaged("shards", lambda path: flip(path / chunk, 0), "byte 0 of the shard c/0/0/0")
    damaged("shards", lambda path: os.truncate(path / chunk, 9), "too short to hold its index")
    damaged("plain shards", lambda path: os.truncate(path / chunk, 99), "points past its end")
    damaged("gzip", lambda path: flip(path / chunk, -6), "checksum")
    damaged("plain", lambda path: os.truncate(path / chunk, 999), "wrong size")
    damaged("default", lambda path: os.truncate(path / chunk, 0), "c/0/0/0 is damaged")
    damaged("default", lambda path: os.truncate(path / "zarr.json", 99), "zarr.json: its JSON")
    damaged("plain", in_zip, "CRC checksum")


@pytest.mark.parametrize("layout", ["default", "shards"])
def test_what_cannot_be_read_is_not_the_fill_value(tmp_path, layout):
    create(tmp_path / "a", **LAYOUTS[layout])
    source = pinfeed.open(tmp_path / "a")
    source[0]
    (tmp_path / "a/c/1/0/0").unlink()
    (tmp_path / "a/c/1/0/0").symlink_to("0")
    with pytest.raises(pinfeed.Error, match="c/1/0/0.*symbolic links"):
        source[7]
    shutil.rmtree(tmp_path / "a")
    with pytest.raises(pinfeed.Error, match="was removed while in use"):
        source[10]


@pytest.mark.parametrize("layout", ["default", "shards"])
@pytest.mark.parametrize("key", ["c/1/0/0", "c/1", "c"])
def test_a_broken_link_is_not_the_fill_value(tmp_path, same, layout, key):
    store, away = tmp_path / "store", tmp_path / "away"
    expected = create(store, **LAYOUTS[layout])[...]
    (store / key).rename(away)
    (store / key).symlink_to(away)
    same(read(store), expected)
    away.rename(tmp_path / "gone")
    with pytest.raises(pinfeed.FileError, match=f"{key} is a link to something that is missing"):
        read(store)


def test_the_error_for_a_chunk_that_cannot_be_opened_has_a_cause(tmp_path):
    create(tmp_path)
    (tmp_path / "c/1/0/0").unlink()
    (tmp_path / "c/1/0/0").mkdir()
    with pytest.raises(pinfeed.FileError, match="row 4: cannot read c/1/0/0: ."):
        read(tmp_path)


def test_an_old_store_whose_metadata_omits_that_it_is_nested(tmp_path, same):
    store = tmp_path / "a"
    array = create(store, **old(chunk_key_encoding={"name": "v2", "separator": "/"}))
    edit(store / ".zarray", lambda metadata: metadata.pop("dimension_separator"))
    same(read(zipped(store)), array[...])
    (store / "0/0/0").unlink()
    same(read(store), array[...])


@pytest.mark.parametrize("harm", [shutil.copy, lambda _, chunk: chunk.unlink()])
def test_a_chunk_that_changes_or_disappears_in_a_run_is_an_error(tmp_path, harm):
    create(tmp_path)
    source = pinfeed.open(tmp_path)
    source[0]
    harm(tmp_path / "c/1/0/0", tmp_path / "c/0/0/0")
    with pytest.raises(pinfeed.Error, match=r"c/0/0/0 was (changed|removed) while in use"):
        pinfeed.DataLoader(source, 4, device="cpu").state_dict()  # the fingerprint loads it again


def test_refusals(tmp_path):
    changes = {
        "codec zfp, which pinfeed lacks": lambda m: m.update(codecs=["bytes", {"name": "zfp"}]),
        "codec bz2,": lambda m: m.update(codecs=["bytes", {"name": "numcodecs.bz2"}]),
        "codec gzip at that place": lambda m: m.update(codecs=["gzip", "bytes"]),
        "chunk grid rectilinear": lambda m: m["chunk_grid"].update(name="rectilinear"),
        "chunk key encoding fanout": lambda m: m.update(chunk_key_encoding="fanout"),
        "transformer manifest": lambda m: m.update(storage_transformers=[{"name": "manifest"}]),
        "extension offset": lambda m: m.update(offset=[1, 1, 1]),
        "type is numpy.datetime64": lambda m: m.update(data_type={"name": "numpy.datetime64"}),
        "zarr_format is 4": lambda m: m.update(zarr_format=4),
        "32768, is no value of int16": lambda m: m.update(fill_value=32768),
        "chunk_shape is .6,6,5": lambda m: m.update(shape=[11, 7]),
        "no rows": lambda m: m.update(shape=[]),
        "axes than the limit": lambda m: m.update(shape=[1] * 9),
        "chunks, past the limit": lambda m: m.update(shape=[2**30, 2**10, 5]),
    }
    create(tmp_path, **LAYOUTS["shards"])
    whole = (tmp_path / "zarr.json").read_text()
    for saying, change in changes.items():
        (tmp_path / "zarr.json").write_text(whole)
        edit(tmp_path / "zarr.json", change)
        with pytest.raises(pinfeed.Error, match=saying):
            pinfeed.open(tmp_path)
    (tmp_path / "empty.zarr").mkdir()
    with pytest.raises(pinfeed.DataError, match="it is no zarr store"):
        pinfeed.open(tmp_path / "empty.zarr")


@pytest.mark.parametrize("name", ["zarrita-v2.zarr", "zarrita-v3.zarr", "zarrita-v2.zarr.zip"])
def test_public_stores(shared_data, same, name):
    path = shared_data / "zarr" / name
    store = zarr.storage.ZipStore(path, mode="r") if path.is_file() else path
    found = zipfile.Path(path).iterdir() if path.is_file() else path.iterdir()
    members = [each.name for each in found if each.is_dir() and each.name[1] == "d"]
    numeric = [m for m in members if not any(word in m for word in (".O", ".U", ".S", "string"))]
    assert len(numeric) > 6
    for member in numeric:
        same(read(f"{path}:{member}"), zarr.open_array(store, path=member, mode="r")[...])
