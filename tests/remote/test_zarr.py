"""zarr stores behind a server."""

import math
import shutil

import numpy as np
import pinfeed
import pytest
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = np.random.default_rng(0).integers(0, 1 << 31, (96, 64), np.int32)
ROWS[8:16] = 7  # the fill value, so it is not written
LAYOUTS = {
    "chunks": {},
    "shards": {"shards": (8, 64)},
    "version 2": {"zarr_format": 2, "compressors": None},
}


def write(site, layout, name="a.zarr", **options):
    options |= LAYOUTS[layout]
    zarr.create_array(site.root / name, data=ROWS, chunks=(4, 64), fill_value=7, **options)
    return site.url(name)


def check_epoch(url, **options):
    with pinfeed.DataLoader(url, 8, True, device="host", **options) as loader:
        seen = []
        for batch in loader:
            np.testing.assert_array_equal(batch["x"], ROWS[batch.indices])
            seen += list(batch.indices)
        assert sorted(seen) == list(range(len(ROWS)))
        return loader.state_dict()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_server_without_listings_is_asked_ahead(mock, layout):
    mock.has_index = False
    mock.latency = 0.01
    assert check_epoch(write(mock, layout), num_workers=1) == check_epoch(mock.root / "a.zarr")
    assert mock.most_at_once > 4
    assert mock.sent < 1.5 * ROWS.nbytes


def test_real_servers(nginx, s3):
    for site in nginx, s3:
        check_epoch(write(site, "shards", "plain name"))
        write(site, "version 2", "b.zarr/inner")
        shutil.make_archive(site.root / "b", "zip", site.root / "b.zarr/inner")
        zarr.create_group(site.root / "b.zarr", zarr_format=2)
        check_epoch(site.url("b.zarr:inner"))
        check_epoch(site.url("b.zip"))


@pytest.mark.parametrize("layout", ["chunks", "shards"])
@pytest.mark.parametrize("status", [401, 403, 410])
def test_only_404_is_the_fill_value(mock, layout, status):
    source = pinfeed.open(write(mock, layout))
    mock.fail(status, math.inf, lambda request: "/c/0/" in request.path)
    with pytest.raises(pinfeed.Error, match=f"c/0/0.*{status}"):
        source[0]
    assert (source[8]["x"] == 7).all()


def test_a_patch_fetches_only_its_chunks(mock):
    volume = np.random.default_rng(0).integers(0, 255, (1, 256, 256, 128), np.uint8)
    shape = {"chunks": (1, 64, 64, 64), "shards": volume.shape, "compressors": None}
    zarr.create_array(mock.root / "a.zarr", data=volume, **shape)
    patch = pinfeed.open(mock.url("a.zarr"), patch=(1, 1, 128))[0]["x"]
    assert (volume == patch.ravel()).all(-1).any()
    assert mock.sent < volume.nbytes / 3


@pytest.mark.parametrize("version", [2, 3])
def test_consolidated_metadata_serves_a_bucket_that_hides_what_it_lacks(mock, cli, version):
    root = zarr.create_group(mock.root / "a.zarr", zarr_format=version)
    root.create_group("train").create_array("x", data=ROWS, chunks=(48, 64))
    root.create_array("y", data=ROWS[:, 0])
    zarr.consolidate_metadata(root.store)
    mock.fail(403, math.inf, lambda request: not (mock.root / request.path[1:]).is_file())
    check_epoch(mock.url("a.zarr:train/x"))
    assert not any(
        request.path.endswith(("/train/x/zarr.json", "/train/x/.zarray"))
        for request in mock.requests
    )
    assert cli.json("inspect", mock.url("a.zarr:y"))["members"] == ["train/x", "y"]


def test_a_collection_of_cells_without_listings(mock):
    import anndata
    import pandas as pd
    from scipy import sparse

    x = sparse.csr_matrix((ROWS[:12] % 3).astype(np.float32))
    root = zarr.create_group(
        mock.root / "all", attributes={"encoding-type": "annbatch-preshuffled"}
    )
    for part in range(3):
        obs = pd.DataFrame({"part": [part] * 4}, pd.Index(list("abcd"), object))
        anndata.io.write_elem(root, f"dataset_{part}", {"X": x[4 * part :][:4], "obs": obs})
    mock.has_index = False
    rows = pinfeed.open(mock.url("all"), obs="part")[:]
    np.testing.assert_array_equal(rows["X"], x.toarray())
    np.testing.assert_array_equal(rows["part"], np.arange(12) // 4)
    with pytest.raises(pinfeed.DataError, match="the columns of obs are: part"):
        pinfeed.open(mock.url("all"), obs="other")


@pytest.fixture(params=["local", "mock", "fsspec"])
def spell(request, mock):
    """A function from a name in the mock's folder to an input."""
    before = {"local": f"{mock.root}/", "mock": mock.url(), "fsspec": f"file://{mock.root}/"}
    return lambda name: before[request.param] + name


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_store_that_vanishes_is_not_its_fill_value(mock, spell, layout):
    write(mock, layout)
    source = pinfeed.open(spell("a.zarr"))
    np.testing.assert_array_equal(source[40]["x"], ROWS[40])
    shutil.rmtree(mock.root / "a.zarr")
    with pytest.raises(pinfeed.FileError, match=r"(zarr\.json|\.zarray).*unchanged during a run"):
        source[90]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("anew", [ROWS.view(np.float32), ROWS[:4]], ids=["retyped", "shortened"])
def test_a_store_that_is_written_anew_is_not_read_as_it_was(mock, spell, layout, anew):
    write(mock, layout)
    source = pinfeed.open(spell("a.zarr"))
    options = {"data": anew, "chunks": (4, 64), "overwrite": True, **LAYOUTS[layout]}
    zarr.create_array(mock.root / "a.zarr", **options)
    with pytest.raises(pinfeed.FileError, match="unchanged during a run"):
        source[90]


def test_a_consolidated_store_that_vanishes_is_not_its_fill_value(mock):
    root = zarr.create_group(mock.root / "a.zarr")
    root.create_array("x", data=ROWS, chunks=(4, 64))
    zarr.consolidate_metadata(root.store)
    source = pinfeed.open(mock.url("a.zarr:x"))
    shutil.rmtree(mock.root / "a.zarr")
    with pytest.raises(pinfeed.FileError, match="unchanged during a run"):
        source[90]


@pytest.mark.parametrize("status", [200, 405, 500])
def test_the_answer_for_a_stores_own_url_does_not_matter(mock, status):
    mock.fail(status, math.inf, lambda request: request.path == "/a.zarr")
    check_epoch(write(mock, "chunks"))


def test_labels_that_vanish_while_a_store_opens_are_not_their_fill_value(mock):
    import anndata
    import pandas as pd

    obs = pd.DataFrame({"kind": pd.Categorical([5, 6, 5, 6])}, pd.Index(list("abcd"), object))
    root = zarr.create_group(mock.root / "a.zarr")
    anndata.io.write_elem(root, "X", ROWS[:4])
    anndata.io.write_elem(root, "obs", obs)
    give = mock.answer

    def answer(request):
        if "/categories/c" in request.path:
            shutil.rmtree(mock.root / "a.zarr/obs/kind/categories", ignore_errors=True)
        return give(request)

    mock.answer = answer
    with pytest.raises(pinfeed.FileError, match="unchanged during a run"):
        pinfeed.open(mock.url("a.zarr"), obs="kind")
