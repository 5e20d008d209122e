"""Parquet, Arrow, `datasets` and other tables, compared with what pyarrow reads from them."""

import gzip
import io
import json
import os
import pickle
import re
import shutil
import sys
import types
import warnings
import wave

import numpy as np
import pinfeed
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

ROWS = 23
LISTS = [list(range(i, i + i % 5)) for i in range(ROWS)]
TEXTS = [f"{i}: " + "żółw\0," * (i % 4) for i in range(ROWS)]
GRIDS = np.arange(ROWS * 6, dtype="f4").reshape(ROWS, 2, 3)
POINTS = [[[i, j] for j in range(i % 3)] for i in range(ROWS)]


def columns():
    fixed = pa.list_(pa.list_(pa.float32(), 3), 2)
    return {
        "id": pa.array(range(ROWS)),
        "half": pa.array(np.arange(ROWS, dtype="f2")),
        "flag": pa.array([i % 3 == 0 for i in range(ROWS)]),
        "flags": pa.array([[j % 3 == 0 for j in each] for each in LISTS]),
        "ids": pa.array(LISTS, pa.list_(pa.int32())),
        "large": pa.array(LISTS, pa.large_list(pa.uint16())),
        "grid": pa.array(GRIDS.tolist(), fixed),
        "points": pa.array(POINTS),
        "text": pa.array(TEXTS),
        "long_text": pa.array(TEXTS, pa.large_string()),
        "kind": pa.array(["cba"[i // 9] for i in range(ROWS)]).dictionary_encode(),
        "pair": pa.array([{"a": i, "b": [{"c": i}] * (i % 2)} for i in range(ROWS)]),
    }


def rows_of(source):
    """As pyarrow would give them."""

    def plain(field, value):
        if isinstance(value, str):
            return value
        names = field.class_names
        return np.take(names, value).tolist() if names else value.tolist()

    samples = source.__getitems__(range(len(source)))
    return {name: [plain(f, each[name]) for each in samples] for name, f in source.fields.items()}


def flat(table):
    values = table.to_pydict()
    pairs = values.pop("pair")
    members = {
        "pair.a": [p["a"] for p in pairs],
        "pair.b.c": [[b["c"] for b in p["b"]] for p in pairs],
    }
    return values | members


def write(table, path, rows=5, **options):
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=rows, **options)
    else:
        new = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
        with new(str(path), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
            writer.write_table(table, rows)
    return path


def fingerprint(source):
    return pinfeed.DataLoader(source, 2).state_dict()["data_fingerprint"]


def encoded(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "options", "io_mode"),
    [
        ("t.parquet", {}, "auto"),
        ("t.parquet", {"compression": "zstd", "rows": 100}, "read"),
        ("t.arrow", {}, "auto"),
        ("t.arrow", {}, "read"),
        ("t.arrow", {"compression": "lz4"}, "auto"),
        ("t.arrows", {"rows": 7}, "auto"),
        ("t.arrows", {"compression": "zstd"}, "auto"),
    ],
)
def test_every_kind_of_file_gives_the_table_and_one_fingerprint(tmp_path, name, options, io_mode):
    table = pa.table(columns())
    path = write(table, tmp_path / name, **options)
    source = pinfeed.open(path, io=io_mode)
    assert rows_of(source) == flat(table)
    assert source.fields["points"].shape == (2, 2) and source.fields["grid"].kind == "dense"
    (tmp_path / "packed").write_bytes(gzip.compress(path.read_bytes()))
    assert fingerprint(source) == fingerprint(table) == fingerprint(tmp_path / "packed")
    assert fingerprint(source) != fingerprint(table.take([1, 0, *range(2, ROWS)]))


def test_offsets_views_and_dictionaries():
    more = {
        "view": pa.array(TEXTS, pa.string_view()),
        "list_view": pa.array(POINTS, pa.large_list_view(pa.list_view(pa.int8()))),
        "coded": pa.array([i % 3 * 1.5 for i in range(ROWS)]).dictionary_encode(),
        "tags": pa.array([list("xy"[: i % 3]) for i in range(ROWS)]).cast(
            pa.list_(pa.dictionary(pa.int8(), pa.string()))
        ),
    }
    table = pa.table(columns() | more)
    other = table.set_column(10, "kind", pa.array(["d", "a"] * 11 + ["b"]).dictionary_encode())
    table = pa.concat_tables([table.slice(3, 9), table.slice(0, 0), other.slice(13)])
    source = pinfeed.open(table)
    assert rows_of(source) == flat(table)
    assert source.fields["kind"].class_names == tuple("cbad")
    assert rows_of(pickle.loads(pickle.dumps(source))) == flat(table)


def test_tensors_keep_their_shape_and_rows_are_not_copied():
    grids = GRIDS.copy()
    source = pinfeed.open(pa.table({"t": pa.FixedShapeTensorArray.from_numpy_ndarray(grids)}))
    grids[4, 1, 2] = -1
    assert np.array_equal(source[:]["t"], grids)


def test_a_stream_is_read_once_and_spills_when_it_is_large(monkeypatch):
    class Stream:
        def __arrow_c_stream__(self, requested_schema=None):
            return reader.__arrow_c_stream__(requested_schema)

    table = pa.table(columns())
    reader = pa.RecordBatchReader.from_batches(table.schema, table.to_batches(4))
    monkeypatch.setattr("pinfeed._arrow._MOST_UNSPILLED_BYTES", 2000)
    source = pinfeed.open(Stream(), extra=np.arange(ROWS))
    (batch,) = pinfeed.DataLoader(source, ROWS, columns=["ids", "text"])
    assert batch["text"] == TEXTS and batch["ids_length"].tolist() == [*map(len, LISTS)]
    assert "id" not in batch and batch["extra"].tolist() == [*range(ROWS)]


def test_columns_are_chosen_left_out_and_renamed_with_notices(tmp_path, monkeypatch):
    table = pa.table({
        "index": [7, 8], "words": [["a"], []], "when": pa.array([1, 2], pa.timestamp("s")),
        "mixed": [[[1]], [[1, 2]]], "ids": [[1], []], "ids_length": [5, 6], "index_": [0, 0],
    })  # fmt: skip
    path = write(table, tmp_path / "t.arrow")
    with pytest.warns(pinfeed.PinfeedWarning) as caught:
        source = pinfeed.open(path)
    left_out, renamed = (str(each.message) for each in caught)
    assert re.search("words .*when .*mixed .*columns", left_out)
    assert "'index' is renamed 'index__'" in renamed
    assert rows_of(source) == {
        "index__": [7, 8],
        "ids": [[1], []],
        "ids_length_": [5, 6],
        "index_": [0, 0],
    }
    monkeypatch.chdir(tmp_path)
    (tmp_path / "when").mkdir()
    assert rows_of(pinfeed.open(path, columns=["when", "ids"])) == {
        "when": [1, 2],
        "ids": [[1], []],
    }
    assert rows_of(pinfeed.open(y=f"{path}:index")) == {"y": [7, 8]}
    for name, text in (
        ("words", "lists of strings"),
        ("mixed", "mixed length"),
        ("no", "are index, "),
    ):
        with pytest.raises(pinfeed.DataError, match=f"t.arrow.*'{name}'.*{text}"):
            pinfeed.open(path, columns=name)
    other = write(table.set_column(0, "index", [[7.0, 8.0]]), tmp_path / "u.arrow")
    with pytest.raises(pinfeed.DataError, match=r"u.arrow: column 'index' has another type"):
        pinfeed.open([path, other], columns="index")


def test_a_null_is_named_or_filled(tmp_path):
    table = pa.table({
        "a": pa.array([1, 2, None], pa.uint8()), "ids": [[1, None], None, [3]],
        "text": ["x", None, "z"], "kind": pa.array([None, "k", "k"]).dictionary_encode(),
        "grid": pa.array([[1, 2], None, [None, 4]], pa.list_(pa.float32(), 2)),
    })  # fmt: skip
    path = write(table, tmp_path / "t.arrow", 2)
    for column, row in ("a", 2), ("ids", 0), ("ids", 1), ("text", 1), ("kind", 0), ("grid", 1):
        with pytest.raises(
            pinfeed.DataError, match=f"t.arrow, column '{column}', row {row}: .*null"
        ):
            pinfeed.open([path, path], columns=column)[3 + row]
    with pytest.raises(pinfeed.DataError, match="-1 is no uint8"):
        pinfeed.open(path, fill_null=-1)[2]
    with pytest.raises(pinfeed.ArgumentError, match="'256', which is no uint8"):
        pinfeed.open(path, fill_null={"a": 256})
    batch = pinfeed.open(path, fill_null=["-1", "a=9", "text=no=ne"])[:]
    assert batch.pop("text") == ["x", "no=ne", "z"] and batch["ids_length"].tolist() == [2, 0, 1]
    assert [batch[name].tolist() for name in ("a", "ids", "kind", "grid")] == [
        [1, 2, 9], [[1, -1], [0, 0], [3, 0]], [-1, 0, 0], [[1, 2], [-1, -1], [-1, 4]],
    ]  # fmt: skip


def test_longest_row_replaces_the_scan(tmp_path):
    path = write(pa.table({"ids": LISTS}), tmp_path / "t.parquet")
    source = pinfeed.open(path, longest_row=3)
    assert source[3]["ids"].tolist() == LISTS[3]
    with pytest.raises(pinfeed.DataError, match=r"row 4: its length is 4.*longest_row"):
        source[4]


def test_images_take_the_ops_as_in_a_folder(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (6, 12, 10, 3), np.uint8)
    (tmp_path / "images").mkdir()
    for i, each in enumerate(pixels):
        (tmp_path / "images" / f"{i}.png").write_bytes(encoded(each))
    files = [
        {"bytes": encoded(p) if i % 2 else None, "path": f"images/{i}.png"}
        for i, p in enumerate(pixels)
    ]
    table = pa.table({"photo": files, "raw": [*map(encoded, pixels)], "blob": [b"BMW"] * 6})
    path = write(table, tmp_path / "t.parquet", 4)
    options = dict(batch_size=6, shuffle=True, random_resized_crop=8, flip=True, output="numpy")
    (ours,), (theirs,) = (
        pinfeed.DataLoader(each, **options) for each in (path, tmp_path / "images")
    )
    assert np.array_equal(ours["photo"], theirs["image"]) and np.array_equal(
        ours["raw"], theirs["image"]
    )
    assert ours["blob"].tobytes() == b"BMW" * 6
    (tmp_path / "images" / "2.png").unlink()
    with pytest.raises(pinfeed.DataError, match=r"column 'photo', row 2: .*images/2.png"):
        pinfeed.open(path)[2]
    with pytest.warns(pinfeed.PinfeedWarning, match="row 2"):
        (batch,) = pinfeed.DataLoader(path, 6, on_error="skip")
    assert batch.padding.tolist() == [i == 2 for i in range(6)]


def test_sound_is_decoded_beside_images_and_text(tmp_path):
    def recorded(frames):
        with wave.open(file := io.BytesIO(), "wb") as out:
            out.setparams((1, 2, 8000, 0, "NONE", ""))
            out.writeframes(np.arange(frames, dtype="<i2").tobytes())
        return {"bytes": file.getvalue(), "path": None}

    image = encoded(np.ones((2, 2, 3), "u1"))
    table = pa.table(
        {"voice": [recorded(80), recorded(160)], "face": [image] * 2, "text": ["a", "b"]}
    )
    path = write(table, tmp_path / "t.parquet", 1)
    sample = pinfeed.open(path)[1]
    assert (
        np.array_equal(sample["voice"].ravel() * 32768, range(160)) and sample["face"].sum() == 12
    )
    (batch,) = pinfeed.DataLoader(path, 2, sample_rate=16000)
    assert batch["voice_length"].tolist() == [160, 320] and batch["text"] == ["a", "b"]


def test_tables_mix_and_concatenate_with_files(tmp_path):
    table = pa.table({"ids": LISTS})
    path = write(table, tmp_path / "t.parquet")
    assert rows_of(pinfeed.open([table, table], path))["ids"] == LISTS * 3
    batch = next(iter(pinfeed.DataLoader(pinfeed.open(table, path, mix=[3, 1]), 8)))
    assert sum(batch["source"].tolist()) == 2


def test_documents_are_packed_whatever_holds_them(tmp_path):
    table = pa.table({"ids": [[i + 1] * (i % 7 + 1) for i in range(ROWS)]})
    packed = [
        np.concatenate([batch["ids"].numpy() for batch in pinfeed.DataLoader(each, 4, pack=8)])
        for each in (table, write(table, tmp_path / "t.parquet"))
    ]
    assert np.array_equal(*packed) and packed[0].sum() == sum(map(sum, table["ids"].to_pylist()))
    with pytest.raises(pinfeed.DataError, match=r"row 1: it has a null"):
        list(pinfeed.DataLoader(pa.table({"ids": [[1], None]}), pack=8))


def test_datasets_on_disk_and_in_memory(tmp_path):
    import datasets

    features = datasets.Features({
        "id": datasets.Value("int32"), "label": datasets.ClassLabel(names=["no", "yes"]),
        "tags": datasets.Sequence(datasets.ClassLabel(names=["O", "B"])), "image": datasets.Image(),
        "grid": datasets.Array2D((2, 3), "float32"),
    })  # fmt: skip
    values = {"id": range(ROWS), "label": [i % 2 for i in range(ROWS)], "grid": GRIDS}
    values["tags"] = [[1, 0][: i % 3] for i in range(ROWS)]
    values["image"] = [
        {"bytes": encoded(np.full((2, 2, 3), i, "u1")), "path": None} for i in range(ROWS)
    ]
    dataset = datasets.Dataset.from_dict(values, features)
    splits = datasets.DatasetDict(train=dataset, test=dataset.select([4, 2]))
    splits.save_to_disk(tmp_path / "all", num_shards={"train": 3, "test": 1})
    with pytest.raises(pinfeed.DataError, match=r"has the splits .*test.*all:train"):
        pinfeed.open(tmp_path / "all")
    with pytest.raises(pinfeed.ArgumentError, match=r"train, test; .*\['train'\]"):
        pinfeed.DataLoader(splits)
    source = pinfeed.open(f"{tmp_path}/all:train")
    rows = rows_of(source)
    assert rows["label"][:2] == ["no", "yes"] and rows["tags"][2] == ["B", "O"]
    assert (
        rows["grid"] == GRIDS.tolist() and [each[0][0][0] for each in rows["image"]] == rows["id"]
    )
    assert fingerprint(source) == fingerprint(pinfeed.open(dataset))

    state = json.loads((path := tmp_path / "all" / "train" / "state.json").read_text())
    path.write_text(json.dumps(state | {"_data_files": state["_data_files"][::-1]}))
    stored = datasets.load_from_disk(path.parent)
    assert rows_of(pinfeed.open(path.parent))["id"] == list(stored["id"]) != rows["id"]
    chosen = stored.shuffle(1).select(range(1, 20, 2))
    (batch,) = pinfeed.DataLoader(pickle.loads(pickle.dumps(pinfeed.open(chosen))), 10, resize=4)
    assert batch["id"].tolist() == list(chosen["id"]) and batch["image"].shape == (10, 4, 4, 3)
    for option in ({"columns": "id"}, {"bucket": True}, {"pad": {"tags": -1}}):
        assert isinstance(pinfeed.DataLoader(chosen, **option).dataset, pinfeed.Source)
    for kept in (
        pinfeed.DataLoader(chosen, memory_budget="1G"),
        pinfeed.DataLoader(chosen, collate_fn=len),
        pinfeed.DataLoader(chosen.with_format("numpy")),
    ):
        assert isinstance(kept.dataset, datasets.Dataset)
    assert list(pinfeed.open(chosen.with_format("numpy", ["label"])).fields) == ["label"]
    with pytest.raises(pinfeed.ArgumentError, match="has a transform"):
        pinfeed.open(chosen.with_transform(dict))


def test_a_projects_own_datasets_module_is_no_table(monkeypatch):
    class Dataset(list):
        pass

    monkeypatch.setitem(sys.modules, "datasets", types.SimpleNamespace(Dataset=Dataset))
    assert [batch.tolist() for batch in pinfeed.DataLoader(Dataset([4, 5]), 2)] == [[4, 5]]


@pytest.mark.parametrize("maker", ["pandas.DataFrame", "pyarrow.table", "polars.DataFrame"])
def test_a_table_of_numbers_opens_as_one_array(maker):
    module, name = maker.split(".")
    table = getattr(pytest.importorskip(module), name)({"a": [1, 2], "b": [3, 4]})
    assert rows_of(pinfeed.open(table)) == {"x": [[1, 3], [2, 4]]}
    assert rows_of(pinfeed.open(table, columns="b")) == {"b": [3, 4]}
    assert list(pinfeed.DataLoader(table, 2).dataset.fields) == ["a", "b"]
    collated = pinfeed.DataLoader(table, 2, collate_fn=len)
    assert (collated.dataset is table) == (module != "pyarrow")


def test_features_give_the_rate_and_channels_of_sound(tmp_path):
    def table(**feature):
        with wave.open(file := io.BytesIO(), "wb") as out:
            out.setparams((2, 2, 8000, 0, "NONE", ""))
            out.writeframes(np.arange(160, dtype="<i2").tobytes())
        notes = json.dumps({"info": {"features": {"voice": {"_type": "Audio", **feature}}}})
        rows = {"voice": [{"bytes": file.getvalue(), "path": None}]}
        return pa.table(rows, metadata={"huggingface": notes})

    def shape(data, **options):
        return pinfeed.open(data, **options)[0]["voice"].shape

    cast = table(sampling_rate=16000, num_channels=1)
    assert shape(table()) == (80, 2) and shape(table(mono=True)) == (80, 1)
    assert shape(cast) == shape(write(cast, tmp_path / "t.parquet")) == (160, 1)
    assert shape(cast, sample_rate=4000, mono=False) == (40, 2)
    with pytest.warns(pinfeed.PinfeedWarning, match="num_channels=6 of column 'voice'"):
        assert shape(table(num_channels=6)) == (80, 2)
    with pytest.raises(pinfeed.DataError, match="'voice' a sample rate"):
        shape(table(sampling_rate=-1))


def test_buckets_of_text_decode_nothing(tmp_path, monkeypatch):
    from pinfeed import _arrow

    source = pinfeed.open(write(pa.table({"text": TEXTS}), tmp_path / "t.parquet"))
    order = pinfeed.DataLoader(source, 4, bucket=True)._plan()
    decoded = []
    monkeypatch.setattr(_arrow._Parquet, "_batches", lambda *group: decoded.append(group))
    lengths = [len(TEXTS[i].encode()) for i in order.step(0, 0)[0]]
    assert max(lengths) - min(lengths) <= 10 and not decoded


def test_a_missing_part_gets_a_warning(tmp_path):
    for part in 0, 2:
        write(pa.table(dict(a=[1], b=[2], c=[3])), tmp_path / f"train-{part:05}-of-00003.parquet")
    with pytest.warns(pinfeed.PinfeedWarning, match="one of 3 parts, but its folder has only 2"):
        assert list(pinfeed.open(tmp_path, columns="c,a").fields) == ["c", "a"]


def test_a_folder_of_parts_keeps_its_splits_apart(tmp_path):
    for name, value in ("part-10", 2), ("part-9", 1):
        write(pa.table({"a": [value]}), tmp_path / f"{name}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert rows_of(pinfeed.open(tmp_path)) == {"a": [1, 2]}
    (tmp_path / "part-10.parquet").rename(tmp_path / "train-00000-of-00001.parquet")
    (tmp_path / "part-9.parquet").rename(tmp_path / "my_test.parquet")
    with pytest.raises(pinfeed.DataError, match="has the splits test, train"):
        pinfeed.open(tmp_path)
    assert rows_of(pinfeed.open(f"{tmp_path}:train")) == {"a": [2]}
    (tmp_path / "a.png").write_bytes(encoded(np.zeros((1, 1, 3), "u1")))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert list(pinfeed.open(tmp_path).fields) == ["image"]


@pytest.mark.parametrize("name", ["t.parquet", "t.arrow", "t.arrows"])
def test_truncated_files_are_refused_by_name(tmp_path, name):
    path = write(pa.table(columns()), tmp_path / name)
    for size in path.stat().st_size - 8, 1000, 20:
        os.truncate(path, size)
        with pytest.raises(pinfeed.DataError, match=f"{name}: .*truncated"):
            pinfeed.open(path)


def test_groups_that_outgrow_the_budget(tmp_path):
    values = np.arange(3 << 20, dtype="i4").reshape(-1, 256)
    table = pa.table({"x": pa.FixedSizeListArray.from_arrays(values.ravel(), 256)})
    path = write(table, tmp_path / "t.parquet", 4096, use_dictionary=False, compression="none")

    def check(batches, **options):
        loader = pinfeed.DataLoader(path, 8, memory_budget="6M", index_field=True, **options)
        for _, batch in zip(range(batches), loader, strict=False):
            assert np.array_equal(batch["x"].numpy(), values[batch["index"].numpy()])

    with pytest.warns(pinfeed.PinfeedWarning, match=r"block_size=\d+, give a spill_dir"):
        check(3, shuffle=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check(len(values))
        check(20, shuffle=True, spill_dir=tmp_path / "spill")
    assert not os.listdir(tmp_path / "spill")


def test_real_files(shared_data):
    with pytest.warns(pinfeed.PinfeedWarning, match="'index' is renamed"):
        source = pinfeed.open(shared_data / "hf-arrow" / "pusht")
    table = pa.ipc.open_stream(next(shared_data.glob("hf-arrow/pusht/*.arrow"))).read_all()
    sample, row = source[5], table.slice(5, 1).to_pylist()[0]
    assert np.array_equal(
        sample["observation.image"], Image.open(io.BytesIO(row["observation.image"]["bytes"]))
    )
    assert sample["action"].tolist() == row["action"] and sample["index_"] == row["index"]
    compared = 0
    for path in sorted(shared_data.glob("parquet/*.parquet")):
        table = pq.read_table(path)
        for name, column in zip(table.column_names, table.columns, strict=True):
            is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            if (is_number or pa.types.is_string(column.type)) and len(column):
                fill = 0 if is_number else ""
                ours = pinfeed.open(path, columns=[name], fill_null=0)[:][name]
                np.testing.assert_array_equal(
                    ours, [fill if v is None else v for v in column.to_pylist()]
                )
                compared += 1
    assert compared > 70


def test_the_command_hands_over_to_python(tmp_path, build, watched, cli):
    path = write(pa.table(columns()), tmp_path / "t.parquet")
    assert "pip install 'pinfeed[tables]'" in cli("inspect", path, status=1).stderr
    command = shutil.copy(build / "tools" / "cli" / "pinfeed", tmp_path)
    script = tmp_path / "pinfeed-tables"
    script.write_text(f"#!{sys.executable}\nfrom pinfeed.__main__ import main\nmain()\n")
    script.chmod(0o755)
    arguments = [command, "run", path, "--columns=id,ids", "--batch-size", "4", "--json"]
    done = watched(arguments, env=os.environ | {"PYTHONPATH": str(build / "python")})
    assert json.loads(done.stdout)["samples"] == ROWS, done.stderr


def test_pyarrow_is_optional_and_loaders_end_with_the_process(tmp_path, python):
    write(pa.table({"x": np.arange(1 << 20)}), tmp_path / "t.parquet", 1 << 12)
    done = python("""
        import os, signal, sys, threading, time, pinfeed
        pinfeed.open(x=[1])
        assert "pyarrow" not in sys.modules
        sys.modules["pyarrow"] = None
        try:
            pinfeed.open("t.parquet")
        except pinfeed.UnsupportedError as error:
            print(error, flush=True)
        del sys.modules["pyarrow"]
        source = pinfeed.open("t.parquet")
        take_rows, lock = pinfeed._arrow._take_rows, threading.Lock()
        def take_under_a_lock(*arguments):  # as pyarrow has its own
            with lock:
                time.sleep(0.002)
                return take_rows(*arguments)
        pinfeed._arrow._take_rows = take_under_a_lock
        batches = iter(pinfeed.DataLoader(source, 16, shuffle=True, num_workers=3))
        next(batches)
        if not os.fork():
            signal.alarm(60)
            os._exit(source[[5, 99999]]["x"].tolist() != [5, 99999])
        assert os.wait()[1] == 0
    """)
    assert "t.parquet: " in done.stdout and "pinfeed[tables]" in done.stdout
