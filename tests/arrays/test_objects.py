"""h5py's and zarr's own objects, as inputs."""

import io
import pickle

import h5py
import numpy as np
import pinfeed
import pytest
import zarr
from numpy.testing import assert_array_equal

VALUES = np.random.default_rng(0).integers(0, 99, (40, 100, 90)).astype(">i4")
CHUNKS = 8, 50, 45


@pytest.fixture
def asked(monkeypatch):
    """How many elements each indexing of an h5py dataset gives."""
    sizes, index = [], h5py.Dataset.__getitem__

    def counting(self, key):
        values = index(self, key)
        sizes.append(values.size)
        return values

    monkeypatch.setattr(h5py.Dataset, "__getitem__", counting)
    monkeypatch.delattr(h5py.Dataset, "__array__")
    return sizes


@pytest.fixture(params=["named", "writing", "file-like", "filter", "zarr", "zarr in memory"])
def array(request, tmp_path):
    if request.param.startswith("zarr"):
        store = tmp_path / "a.zarr" if request.param == "zarr" else {}
        yield zarr.create_array(store, name="deep/a", data=VALUES, chunks=CHUNKS)
        return
    place = io.BytesIO() if request.param == "file-like" else tmp_path / "a.h5"
    with h5py.File(place, "w") as file:
        values = VALUES.astype("i4") if request.param == "filter" else VALUES
        coding = {"scaleoffset": 0} if request.param == "filter" else {}
        file.create_dataset(
            "a", data=values * (request.param != "writing"), chunks=CHUNKS, **coding
        )
    with h5py.File(place, "r+" if request.param == "writing" else "r") as file:
        if request.param == "writing":
            file["a"][:] = VALUES  # and not yet flushed
        yield file["a"]


def test_objects_give_what_the_array_in_memory_would(epoch, array):
    for options in {}, {"patch": (7, 9)}:
        sources = [
            pinfeed.open(each, **options).subset([3, 39, 3, 4, 5]) for each in (array, VALUES)
        ]
        ours, expected = (epoch(source, 4, shuffle=True, seed=2) for source in sources)
        assert ours["x"].dtype == np.int32
        assert_array_equal(ours["x"], expected["x"])
        states = [pinfeed.DataLoader(source, 4, device="host").state_dict() for source in sources]
        assert states[0] == states[1]


def test_only_what_is_needed_is_asked_for(epoch, array, asked, request):
    if isinstance(array, zarr.Array):
        asked, select = [], zarr.Array.get_orthogonal_selection

        def counting(*arguments, **keywords):
            asked.append((values := select(*arguments, **keywords)).size)
            return values

        patching = request.getfixturevalue("monkeypatch")
        patching.setattr(zarr.Array, "get_orthogonal_selection", counting)
        patching.delattr(zarr.Array, "__array__")
    pinfeed.open(patch=array)
    assert not asked
    assert epoch(array, patch=(7, 9))["x"].shape == (40, 7, 9)
    is_native = request.node.callspec.params["array"] in ("named", "zarr")
    assert asked == ([] if is_native else [7 * 9] * 40)


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_source_outlives_its_file_and_is_pickled(stored, mode):
    with h5py.File(stored(VALUES)[:-2], mode) as file:
        source = pinfeed.open(file)
    for each in source, pickle.loads(pickle.dumps(source)):
        assert_array_equal(each[[5, 1]]["a"], VALUES[[5, 1]])
        assert pinfeed.DataLoader(each, 4, device="host").state_dict()


def test_a_file_that_has_lost_its_name_is_still_the_one_that_is_read(stored, tmp_path):
    path = stored(VALUES)[:-2]
    with h5py.File(path) as file:
        (tmp_path / stored(VALUES + 1)[:-2]).rename(path)
        assert_array_equal(pinfeed.open(file["a"])[3]["x"], VALUES[3])


def test_a_closed_file_with_no_name_is_an_error_unless_it_was_small():
    with h5py.File(io.BytesIO(), "w") as file:
        file["large"], file["small"] = VALUES, VALUES[:2]
        large, small = pinfeed.open(file["large"]), pinfeed.open(file["small"])
    assert_array_equal(small[:]["x"], VALUES[:2])
    with pytest.raises(pinfeed.DataError, match="array 'x': sample 7: .*file is closed"):
        large[7]


def test_stored_numbers_are_given_as_h5py_gives_them(stored, recwarn):
    with h5py.File(stored(VALUES, {"scale_factor": 2.0})[:-2]) as file:
        assert_array_equal(pinfeed.open(file["a"])[0]["x"], VALUES[0])
    assert not recwarn.list


def test_a_zarr_group_gives_a_field_for_each_array():
    group = zarr.group()
    group["scan"], group["label"] = VALUES[:, :2], VALUES[:, 0, 0]
    rows = pinfeed.open(group)[:]
    assert list(rows) == ["label", "scan"]
    assert_array_equal(rows["scan"], VALUES[:, :2])


def test_an_anndatas_group_is_sent_to_its_path(tmp_path):
    with h5py.File(tmp_path / "cells.h5ad", "w") as file:
        file.attrs["encoding-type"] = "anndata"
        file.create_group("obs")
        with pytest.raises(pinfeed.ArgumentError, match="pass the path"):
            pinfeed.open(file)
