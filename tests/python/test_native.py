"""pinfeed.open, and DataLoader on native sources."""

import gc
import itertools
import pickle

import numpy as np
import pinfeed
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from PIL import Image
from pinfeed import DataLoader

X = np.random.default_rng(0).integers(0, 256, (103, 5, 4, 3), np.uint8)
Y = np.arange(103)


def rows(loader, field="y"):
    return [batch[field].tolist() for batch in loader]


def flat(batches):
    return list(itertools.chain.from_iterable(batches))


@pytest.fixture
def source():
    return pinfeed.open(x=X, y=Y)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("pictures"), np.random.default_rng(1)
    for number in range(9):
        (folder / f"class{number % 2}").mkdir(exist_ok=True)
        pixels = random.integers(0, 256, (20 + number, 31 - number, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"class{number % 2}" / f"{number}.png")
    return folder


@pytest.mark.parametrize("workers", [None, 0, 3])
def test_batches_hold_the_rows_that_they_name(source, device, workers):
    loader = DataLoader(source, 10, shuffle=True, num_workers=workers, device=device)
    epochs = []
    for _ in range(2):
        epochs.append([])
        for batch in loader:
            assert list(batch) == ["x", "y"]
            assert_array_equal(batch["x"].numpy(), X[batch.indices], strict=True)
            epochs[-1] += batch["y"].tolist()
    assert len(loader) == 11
    assert sorted(epochs[0]) == sorted(epochs[1]) == Y.tolist()
    assert epochs[0] != epochs[1]


def arguments(options):
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield ",".join(map(str, value)) if isinstance(value, list) else value


@pytest.mark.parametrize(
    "options",
    [
        dict(
            shuffle=True, seed=7, random_resized_crop=16, flip=True, mean=[1, 2, 3], std=[4, 5, 6]
        ),
        dict(random_resized_crop=8, crop_scale=[0.5, 0.6], crop_ratio=[1, 2]),
        dict(resize="12x9", layout="chw", dtype="bfloat16", swap_rb=True, last_batch="pad"),
        dict(resize=18, center_crop=10, io="read", rank=1, world_size=2, cache=True),
        dict(pad_divisor=8, pad_value=3, dtype="float16", max_size="40x40", ignore_exif=True),
        dict(shuffle=True, block_size=2, last_batch="drop", memory_budget="64M", prefetch=1),
    ],
)
def test_options_mean_what_the_command_lines_do(cli, pictures, options):
    expected = cli.batches(pictures, "--batch-size", 4, *arguments(options))
    batches = list(DataLoader(pictures, 4, index_field=True, **options))
    assert set(batches[0]) == set(expected)
    for name, arrays in expected.items():
        for batch, array in zip(batches, arrays, strict=True):
            assert_array_equal(batch[name].numpy(), array, strict=True)


def test_each_field_takes_its_own_transform(device):
    transforms = {"a": pinfeed.Transform(layout="chw"), "b": pinfeed.Transform(mean=1, std=2)}
    (batch,) = DataLoader(pinfeed.open(a=X, b=X), 200, transforms=transforms, device=device)
    assert_array_equal(batch["a"].numpy(), X.transpose(0, 3, 1, 2), strict=True)
    assert_array_equal(batch["b"].numpy(), (X.astype(np.float32) - 1) / 2, strict=True)


@pytest.mark.parametrize(
    "array",
    [
        X[::-2, :, 1:3],
        np.asfortranarray(X),
        Y.astype(">i4"),
        Y.astype(np.float16),
        Y % 2 == 0,
        Y * 1j,
        np.broadcast_to(Y, (4, 103)),
    ],
)
def test_arrays_of_any_layout(array):
    (batch,) = DataLoader(pinfeed.open(array), 200)
    assert_array_equal(batch["x"].numpy(), array)


def test_arrays_and_matrices_are_borrowed_and_kept_alive():
    dense = np.zeros((4, 2), np.float32)
    sparse = scipy.sparse.csr_matrix(np.eye(4, dtype=np.float32))
    source = pinfeed.concat(*[pinfeed.open(a=dense, b=sparse)] * 2).subset([7, 0])
    dense += 1
    sparse.data *= 5
    del dense, sparse
    gc.collect()
    (batch,) = DataLoader(source, 2)
    assert batch["a"].tolist() == [[1, 1], [1, 1]]
    assert batch["b"].tolist() == [[0, 0, 0, 5], [5, 0, 0, 0]]


def test_files_and_arrays_combine(tmp_path):
    np.save(tmp_path / "a.npy", X[:50])
    np.save(tmp_path / "b.npy", X[50:])
    source = pinfeed.open({"cache": Y}, x=[tmp_path / "a.npy", str(tmp_path / "b.npy")])
    source = pickle.loads(pickle.dumps(source))
    assert source.fields["x"].shape == (5, 4, 3)
    assert_array_equal(source[-1]["x"], X[-1])
    assert_array_equal(source[48:53]["x"], X[48:53])
    assert [sample["cache"] for sample in source] == Y.tolist()


@pytest.mark.parametrize("workers", [None, 0])
@pytest.mark.parametrize("transfer", ["staged", "auto"])
def test_kept_batches_and_views_stay_right(source, device, workers, transfer):
    loader = DataLoader(
        source, 4, num_workers=workers, prefetch=1, device=device, transfer=transfer
    )
    batches = list(loader)
    views = [batch["x"].numpy()[1:] for batch in loader]
    previous = None
    for batch in loader:
        if previous:
            assert_array_equal(previous["x"].numpy(), X[previous.indices])
        previous = batch
    del loader
    assert_array_equal(np.concatenate([batch["x"] for batch in batches]), X)
    assert_array_equal(np.concatenate(views), X[Y % 4 != 0])


def test_a_plain_loop_stays_within_the_ring(source):
    loader = DataLoader(source, 1)
    handles = {batch["x"].handle for batch in loader}
    assert len(handles) <= loader.stats()["ring_batches"]


def test_iterators_are_independent_and_each_begins_an_epoch(source):
    reference = DataLoader(source, 10, shuffle=True)
    epochs = [rows(reference) for _ in range(4)]
    loader = DataLoader(source, 10, shuffle=True)
    pairs = [(a["y"].tolist(), b["y"].tolist()) for a, b in zip(loader, loader, strict=True)]
    assert pairs == list(zip(epochs[0], epochs[1], strict=True))
    assert next(iter(loader))["y"].tolist() == epochs[2][0]
    assert rows(loader) == epochs[3]
    loader.set_epoch(1)
    assert rows(loader) == epochs[1]


def test_samplers_and_batch_samplers(source):
    order = [5, 5, 102, 0, 9]
    loader = DataLoader(source, 2, sampler=order)
    assert (len(loader), rows(loader)) == (3, [[5, 5], [102, 0], [9]])
    order.reverse()
    assert rows(loader) == [[9, 0], [102, 5], [5]]
    assert rows(DataLoader(source, 2, sampler=order, drop_last=True)) == [[9, 0], [102, 5]]
    assert rows(DataLoader(source, 2, sampler=[])) == []
    assert rows(DataLoader(source, 200, sampler=[1] * 150)) == [[1] * 150]
    batches = [[1], [2, 3]]
    loader = DataLoader(source, batch_sampler=batches)
    assert rows(loader) == batches
    batches.append(list(range(50)) * 3)
    assert rows(loader) == batches
    with pytest.raises(ValueError, match="103"):
        rows(DataLoader(source, sampler=[103]))
    with pytest.raises(TypeError):
        rows(DataLoader(source, sampler=[1.5]))


def test_an_endless_sampler(source, monkeypatch):
    monkeypatch.setattr("pinfeed._native_epoch.RUN_SAMPLES", 10)
    loader = DataLoader(source, 3, sampler=itertools.cycle(range(7)))
    assert flat(rows(itertools.islice(loader, 20))) == [i % 7 for i in range(60)]


def test_built_in_samplers(source):
    assert flat(rows(DataLoader(source, 8, subset=[7, 3, 9]))) == [7, 3, 9]
    drawn = flat(rows(DataLoader(source, 8, weights=(Y == 4) + (Y == 9), draws=50)))
    assert (len(drawn), set(drawn)) == (50, {4, 9})
    skewed = pinfeed.open(y=(Y < 3).astype(np.int64))
    assert 0.4 < np.mean(flat(rows(DataLoader(skewed, 500, balance="y", draws=2000)))) < 0.6
    train, validation = (
        flat(rows(DataLoader(source, 8, split=part, validation_fraction=0.2, split_seed=3)))
        for part in ("train", "validation")
    )
    assert sorted(train + validation) == Y.tolist()
    assert len(validation) in (20, 21)
    assert len(DataLoader(source, split="validation")) == round(len(Y) / 10)
    with pytest.raises(pinfeed.ArgumentError, match="split_seed needs split"):
        DataLoader(source, split_seed=3)
    with pytest.raises(ValueError, match="above 0"):
        DataLoader(source, split="train", validation_fraction=0)


def test_a_subset_may_be_a_mask(source):
    mask = Y % 40 == 3
    assert flat(rows(DataLoader(source, 8, subset=mask))) == [3, 43, 83]
    assert flat(rows(DataLoader(source.subset(mask), 8))) == [3, 43, 83]
    with pytest.raises(pinfeed.ArgumentError, match="one entry for each"):
        DataLoader(source, subset=mask[1:])


def test_descriptions_agree_with_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PINFEED_BACKEND_PATH", "relative")
    listed = cli.json("devices")
    assert pinfeed.device_problems() == listed["problems"] != []
    modes = [(device["device"], device["auto_transfer"]) for device in listed["devices"]]
    assert [(device.string, device.auto_transfer) for device in pinfeed.devices()] == modes

    scipy.sparse.save_npz(tmp_path / "x.npz", scipy.sparse.csr_matrix(np.tri(3, 5)))
    [described] = cli.json("inspect", tmp_path / "x.npz")["fields"]
    [field] = pinfeed.open(tmp_path / "x.npz").fields.values()
    assert (field.dtype, field.max_stored_values) == (described["dtype"], 3)


def test_collate_fn_gets_each_sample_at_its_own_size(pictures, device):
    loader = DataLoader(pictures, 3, collate_fn=lambda s: [x["image"] for x in s], device=device)
    for tensor, path in zip(flat(loader), sorted(pictures.glob("*/*")), strict=True):
        assert tensor.device.info.backend == device
        assert_array_equal(tensor.numpy(), np.asarray(Image.open(path)))


def test_without_a_batch_size_samples_come_alone(source):
    assert rows(DataLoader(source, None)) == Y.tolist()
    assert rows(DataLoader(source, None, sampler=[[3, 1], [2]])) == [[3, 1], [2]]


def test_a_bad_sample_fails_its_batch_or_is_skipped(tmp_path):
    for number in range(6):
        Image.fromarray(X[number]).save(tmp_path / f"{number}.png")
    (tmp_path / "2.png").write_bytes((tmp_path / "2.png").read_bytes()[:60])
    batches = iter(DataLoader(tmp_path, 2, resize=(4, 4)))
    assert next(batches).indices.tolist() == [0, 1]
    with pytest.raises(pinfeed.DataError, match="2.png"):
        next(batches)
    assert [batch.indices.tolist() for batch in batches] == [[4, 5]]
    with pytest.warns(pinfeed.PinfeedWarning, match="2.png"):
        (batch,) = DataLoader(tmp_path, 6, resize=(4, 4), on_error="skip")
    assert batch.padding.tolist() == [False, False, True, False, False, False]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (dict(batch_size=0), "batch_size"),
        (dict(batch_size=2**32 + 1), "batch_size"),
        (dict(batch_size=1.5), "batch_size"),
        (dict(num_workers=-1), "num_workers"),
        (dict(seed=-1), "seed"),
        (dict(timeout=-1), "timeout"),
        (dict(shuffle=True, sampler=[0]), "shuffle"),
        (dict(batch_size=2, batch_sampler=[[0]]), "batch_sampler"),
        (dict(num_workers=0, prefetch_factor=2), "prefetch_factor"),
        (dict(drop_last=True, last_batch="pad"), "last_batch"),
        (dict(rank=2, world_size=2), "rank"),
        (dict(world_size=2), "rank"),
        (dict(mean=[1, 2]), "mean"),
        (dict(std=0), "std"),
        (dict(dtype="int8"), "dtype"),
        (dict(subset=[]), "subset"),
        (dict(subset=Y / 2), "subset"),
        (dict(memory_budget="lots"), "memory_budget"),
        (dict(output="mlx"), "output"),
        (dict(cache=True), "cache"),
        (dict(obs="kind"), "obs"),
    ],
)
def test_bad_options_are_refused_at_once(source, options, named):
    with pytest.raises(ValueError, match=named):
        DataLoader(source, **options)


def test_errors_have_the_expected_types(source, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\\x1b"):
        pinfeed.open(tmp_path / "absent\x1b.npy")
    with pytest.raises(TypeError, match="suffle"):
        DataLoader(source, suffle=True)
    with pytest.raises(ValueError, match="fliip"):
        pinfeed.open(X, fliip=True)
    with pytest.raises(pinfeed.DataError, match="103"):
        pinfeed.open(x=X, y=Y[:5])
    with pytest.raises(pinfeed.DeviceError, match="host"):
        iter(DataLoader(source, device="opencl:no such device"))


def test_a_batch_can_be_edited_like_a_dict():
    first, second = pinfeed.DataLoader(pinfeed.open(x=np.arange(4), y=np.ones(4)), 2)
    assert first.pop("y").tolist() == [1, 1]
    first["x"], first["mask"] = 7, None
    assert dict(first) == {"x": 7, "mask": None}
    assert {name: value.tolist() for name, value in second.items()} == {"x": [2, 3], "y": [1, 1]}


def test_tensors_compare_by_value(device):
    (batch,) = pinfeed.DataLoader(pinfeed.open(np.arange(3)), 3, device=device)
    assert (batch["x"] == 1).tolist() == [False, True, False]
    assert (batch["x"] != 1).tolist() == [True, False, True]
