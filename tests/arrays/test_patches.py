"""Random patches, from every kind of array. Each element holds its own place, so a patch tells
where it was cut."""

import itertools

import h5py
import numpy as np
import pinfeed
import pytest
import zarr
from numpy.testing import assert_array_equal

SHAPE = 5, 9, 10, 11


def numbered(shape=SHAPE, dtype="<i4"):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def places(patches, whole):
    """The slices of `whole`, which is numbered, that the patches are."""
    found = []
    for patch in patches:
        row, *start = np.unravel_index(int(patch.flat[0]), whole.shape)
        found.append((row, *map(slice, start, np.add(start, patch.shape))))
        assert_array_equal(patch, whole[found[-1]])
    return found


@pytest.mark.parametrize("io", ["map", "read"])
@pytest.mark.parametrize("dtype", ["<i4", ">u2"])
def test_every_storage_gives_the_same_patches(epoch, stored, tmp_path, io, dtype):
    whole = numbered(dtype=dtype)
    np.save(tmp_path / "c.npy", whole)
    np.save(tmp_path / "f.npy", np.asfortranarray(whole))
    zarr.create_array(tmp_path / "a.zarr", data=whole, chunks=(1, 5, 5, 6), shards=(3, 10, 5, 12))
    inputs = [
        tmp_path / "c.npy",
        tmp_path / "f.npy",
        tmp_path / "a.zarr",
        stored(whole),
        stored(whole, chunks=(2, 4, 3, 5)),
        stored(whole, chunks=(1, 4, 10, 11), compression="gzip", shuffle=True),
        stored(whole, chunks=(3, 2, 3, 4), compression="lzf", fletcher32=True),
        [stored(whole[:2].astype("u2")), stored(whole[2:], chunks=True)],
    ]
    for patch in (4, 5, 6), (9, 1, 11), (3, 7), 8:
        expected = epoch(pinfeed.open(whole, patch=patch), shuffle=True, seed=1)["x"]
        assert expected.shape[-np.size(patch) :] == tuple(np.ravel(patch))
        places(expected, whole)
        for each in inputs:
            # With so small a budget, the array in Fortran order is not put in order first.
            budget = {"memory_budget": 9000} if each == inputs[1] else {}
            source = pinfeed.open(each, patch=patch, io=io, **budget)
            assert_array_equal(epoch(source, shuffle=True, seed=1)["x"], expected)


def test_long_runs_and_wide_gaps_of_a_file_that_is_read(epoch, tmp_path):
    whole = numbered((2, 3, 40, 2500))
    np.save(tmp_path / "x.npy", whole)
    for patch in (2, 30, 2400), (2, 30, 9), (3, 40, 2500), (2, 39, 2500):
        places(epoch(pinfeed.open(tmp_path / "x.npy", patch=patch, io="read"))["x"], whole)


def test_every_place_is_drawn_about_equally_often(epoch):
    whole = np.broadcast_to(numbered((1, 4, 5)), (3000, 4, 5))
    corners = epoch(pinfeed.open(whole, patch=(2, 2)), 1000)["x"][:, 0, 0]
    drawn, counts = np.unique(corners, return_counts=True)
    assert_array_equal(drawn, whole[0, :3, :4].ravel())
    assert counts.min() > 190 and counts.max() < 310


@pytest.mark.parametrize("channels", ["none", "first", "last", "many last"])
def test_images_and_labels_are_cut_at_one_place(epoch, stored, tmp_path, channels):
    labels = numbered()
    image = {
        "none": -labels,
        "first": np.stack([labels, -labels], 1),
        "last": np.stack([labels, -labels, labels], -1),
        "many last": np.stack([labels] * 7, -1),
    }[channels]
    np.save(tmp_path / "y.npy", labels)
    x = stored(image, chunks=True, compression="gzip")
    source = pinfeed.open(x=x, y=tmp_path / "y.npy", age=np.arange(5), patch="2x3x3")
    rows = epoch(source.subset([4, 0, 2, 1]))
    assert_array_equal(rows["age"], [4, 0, 2, 1])
    for patch, (row, *place) in zip(rows["x"], places(rows["y"], labels), strict=True):
        assert_array_equal(patch, image[row][(..., *place) if channels == "first" else (*place,)])


@pytest.mark.parametrize(
    ("row", "options", "expected"),
    [
        ((8, 9, 3), {"patch": (2, 2)}, (2, 2, 3)),
        ((3, 8, 9), {"patch": (2, 2)}, (3, 2, 2)),
        ((7, 8, 9), {"patch": (2, 2)}, (7, 2, 2)),
        ((20, 20, 9), {"patch": (12, 12)}, (12, 12, 9)),
        ((7, 8, 9), {"patch": (2, 2), "patch_axis": 0}, (2, 2, 9)),
        ((3, 4, 5, 6, 7), {"patch": (2, 2, 2, 2, 2)}, (2, 2, 2, 2, 2)),
    ],
)
def test_which_axes_are_cut(epoch, row, options, expected):
    whole = numbered((2, *row))
    patches = epoch(pinfeed.open(whole, **options))["x"]
    assert patches.shape[1:] == expected
    places(patches, whole)


def test_workers_epochs_and_resuming(stored):
    path = stored(numbered(), chunks=(1, 4, 4, 4), compression="gzip")

    def loader(workers):
        options = {"shuffle": True, "seed": 3, "device": "host", "num_workers": workers}
        return pinfeed.DataLoader(path, 2, patch=(3, 3, 3), **options)

    def batches(loader):
        return [np.array(batch["x"]).tolist() for batch in loader]

    alone = loader(0)
    first, second = batches(alone), batches(alone)
    assert sorted(sum(first, [])) != sorted(sum(second, []))
    assert batches(loader(3)) == first
    stopped, resumed = loader(1), loader(2)
    next(iter(stopped))
    resumed.load_state_dict(stopped.state_dict())
    assert batches(resumed) == first[1:]


def test_only_the_chunks_of_a_patch_are_read(epoch, stored):
    whole = numbered((1, 32, 32))
    path = stored(whole, chunks=(1, 4, 4), fletcher32=True)
    ((_, rows, columns),) = places(epoch(pinfeed.open(path, patch=(6, 6)))["x"], whole)
    touched = np.zeros((32, 32), bool)
    touched[rows, columns] = True
    with h5py.File(path[:-2], "r+") as file:
        for y, x in itertools.product(range(0, 32, 4), repeat=2):
            if not touched[y : y + 4, x : x + 4].any():
                file["a"].id.write_direct_chunk((0, y, x), b"\1" * 68)
    assert_array_equal(epoch(pinfeed.open(path, patch=(6, 6)))["x"], whole[:, rows, columns])
    with pytest.raises(pinfeed.DataError, match="checksum"):
        epoch(pinfeed.open(path))


def test_a_row_may_be_larger_than_any_memory(cli, tmp_path):
    side = 1 << 13
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset(
            "a", (2, side, side, side), "i8", chunks=(1, 256, 256, 256), fillvalue=7
        )
    np.lib.format.open_memmap(tmp_path / "b.npy", "w+", "u1", (2, side, side, side))
    inputs = f"{tmp_path}/a.h5:a", f"y={tmp_path}/b.npy"
    rows = cli.rows(*inputs, "--patch", "8x9x10", "--memory-budget", "8M", "--batch-size", 2)
    assert_array_equal(rows["x"], np.full((2, 8, 9, 10), 7))
    assert rows["y"].shape == (2, 8, 9, 10) and not rows["y"].any()


def test_a_cache_that_packs_its_chunks(epoch, stored):
    whole = numbered((8, 64, 64, 64)) % 7
    path = stored(whole, chunks=(1, 16, 16, 16), compression="lzf")
    expected = epoch(pinfeed.open(whole, patch=(20, 20, 20)), 1)["x"]
    assert_array_equal(epoch(path, 1, patch=(20, 20, 20), memory_budget="1M")["x"], expected)


def test_patches_follow_ops_and_precede_the_plan(epoch):
    whole = numbered((4, 6, 7, 3), "u1")
    flipped = whole[:, :, ::-1]
    options = {"patch": (3, 4), "augment": ["random-horizontal-flip:p=1"]}
    expected = epoch(pinfeed.open(flipped, patch=(3, 4)))["x"]
    rows = epoch(pinfeed.open(whole, **options), mean=1, layout="chw")
    assert_array_equal(rows["x"], expected.transpose(0, 3, 1, 2) - 1.0)


def test_volumes_of_different_shapes_mix_once_they_are_cut(epoch, cli, stored):
    inputs = stored(np.zeros((2, 6, 7), "u1")), stored(np.ones((3, 9, 5), "u1"))
    rows = cli.rows(*inputs, "--mix", "1,1", "--patch", "4x5")
    assert_array_equal(rows["x"], np.broadcast_to(rows["source"][:, None, None], (5, 4, 5)))
    source = pinfeed.concat([pinfeed.open(each, patch=(4, 5)) for each in inputs])
    assert epoch(source)["x"].sum() == 3 * 4 * 5


def test_a_field_of_another_size_stays_whole_with_a_warning():
    with pytest.warns(pinfeed.PinfeedWarning, match=r"leaves 'y' whole.*\(9, 10, 10\)"):
        source = pinfeed.open(x=numbered(), y=numbered()[..., :10], patch=(2, 2, 2))
    assert source.fields["y"].shape == (9, 10, 10)


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"patch": (9, 11, 11)}, r"\(9, 11, 11\) does not fit.*\(9, 10, 11\); make it smaller"),
        ({"patch": (1, 2, 2, 2)}, "first one counts the samples"),
        ({"patch": (2, 2), "patch_axis": 2}, "from patch_axis on"),
        ({"patch": (2, 0)}, "up to 15 sides"),
        ({"patch_axis": 1}, "patch"),
    ],
)
def test_refusals(options, saying):
    with pytest.raises(pinfeed.Error, match=saying):
        pinfeed.open(numbered(), **options)


def test_rows_that_are_not_dense_are_refused():
    with pytest.raises(pinfeed.DataError, match="are sequences"):
        pinfeed.open(pinfeed.Sequences([[1, 2], [3, 4, 5]]), patch=2)
