"""AnnData's zarr stores, against the .h5ad files of the same cells."""

import shutil

import anndata
import numpy as np
import pandas as pd
import pinfeed
import pytest
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")


def cells(write, genes="abcdé", seed=0):
    x = write.counts(4, len(genes), seed, 0.7)
    obs = {
        "flag": [True, False, True, True],
        "type": pd.Categorical(["T", None, f"B{seed}", "T"]),
        "donor": ["zoë", "al", "", "al"],
        "note": pd.array(["b", None, "a", "b"], dtype="string"),
        "age": pd.array([30, None, 5, 7], dtype="Int32"),
    }
    table = pd.DataFrame({"b": np.arange(4, dtype="i2"), "a": np.ones(4, "f4")}, list("0123"))
    adata = anndata.AnnData(
        x,
        pd.DataFrame(obs, list("0123")),
        pd.DataFrame({"symbol": list(genes.upper())}, list(genes)),
        obsm={"table": table},
        layers={"by_column": (2 * x).tocsc(), "dense": x.toarray()},
    )
    adata.raw = anndata.AnnData(3 * x)
    return adata


def save(adata, path, version=3):
    settings = {"allow_write_nullable_strings": True, "zarr_write_format": version}
    with anndata.settings.override(**settings):
        if path.suffix == ".h5ad":
            adata.write_h5ad(path, convert_strings_to_categoricals=False)
        else:
            shards = {"chunks": (2,), "shards": (4,)} if version == 3 else {}
            group = zarr.open_group(path, mode="w", zarr_format=version)
            anndata.io.write_elem(group, "/", adata)
            anndata.io.write_elem(group, "X", adata.X, dataset_kwargs=shards)
    return path


def assert_alike(ours, theirs):
    assert ours.fields == theirs.fields
    for name, rows in ours[:].items():
        np.testing.assert_array_equal(rows, theirs[:][name])


@pytest.mark.parametrize("version", [2, 3])
def test_every_option(write, same, tmp_path, version):
    adata = cells(write)
    file, store = save(adata, tmp_path / "a.h5ad"), save(adata, tmp_path / "a.zarr", version)
    same(pinfeed.open(store)[:]["X"], adata.X)
    archive = shutil.make_archive(store, "zip", store)
    for member, options in [
        ("", {"obs": list(adata.obs), "obsm": "table", "extra_layers": "dense"}),
        ("", {"layer": "by_column", "genes": ["É", "B"], "gene_column": "symbol"}),
        (":raw/X", {}),
        (":obs/type", {}),
    ]:
        for path in store, archive:
            ours = pinfeed.open(f"{path}{member}", **options)
            assert ours.format == "zarr"
            assert_alike(ours, pinfeed.open(f"{file}{member}", **options))
    with pytest.raises(pinfeed.DataError, match="a.zarr: obs/x: .* are: age, donor, flag, note"):
        pinfeed.open(store, obs="x")

    loader = pinfeed.AnnLoader(store, 4, device="cpu", output="numpy")
    batch = next(iter(loader))
    assert (list(batch.obs), list(batch.obsm)) == (list(adata.obs), ["table"])
    assert [loader.categories("donor")[code] for code in batch.obs["donor"]] == [*adata.obs.donor]
    same(np.asarray(next(iter(pinfeed.AnnLoader([store, adata], 8, device="cpu"))).X)[:4], adata.X)


def test_stores_files_and_collections_are_joined_alike(write, tmp_path):
    parts = [cells(write, genes, seed) for seed, genes in enumerate(["abcd", "dcbe"])]
    files = [save(part, tmp_path / f"{i}.h5ad") for i, part in enumerate(parts)]
    collection = tmp_path / "all"
    zarr.create_group(collection, attributes={"encoding-type": "annbatch-preshuffled"})
    stores = [save(part, collection / f"dataset_{i}") for i, part in enumerate(parts)]
    for number in range(2, 11):  # dataset_10 does not follow dataset_1
        (collection / f"dataset_{number}").symlink_to(stores[number == 10 or number == 4].name)
    order = [0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1]

    options = {"obs": "type", "join_vars": "outer"}
    for inputs in stores, [stores[0], files[1]], [files[0], stores[1]]:
        assert_alike(pinfeed.open(inputs, **options), pinfeed.open(files, **options))
    expected = pinfeed.open([files[i] for i in order], **options)
    assert_alike(pinfeed.open(collection, **options), expected)
    np.testing.assert_array_equal(
        pinfeed.open(f"{collection}:obs/type")[:]["type"], expected[:]["type"]
    )
    numbered = pinfeed.open(collection, file_field="part", join_vars="inner")
    assert numbered.fields["part"].class_names[10] == f"{collection}/dataset_10"
    assert len(pinfeed.open(f"{collection}:dataset_1")) == 4
    batch = next(iter(pinfeed.AnnLoader(collection, 4, device="cpu", join_vars="inner")))
    assert list(batch.obs) == list(parts[0].obs)
    with pytest.raises(pinfeed.DataError, match="all/dataset_1: var: its genes do not match"):
        pinfeed.open(collection)
    (collection / "dataset_5").unlink()
    with pytest.raises(pinfeed.DataError, match="the collection has no dataset_5"):
        pinfeed.open(collection, **options)


@pytest.mark.parametrize("version", [2, 3])
def test_every_kind_of_string(tmp_path, version):
    obs = zarr.create_group(tmp_path, zarr_format=version).create_group("obs")
    long = "y" * 100_000  # it compresses too well for the first guess at its size
    kinds = {
        "U": ["é𝄞", "", "", "", "b"],
        ">U": ["é", "ab", "", "", "c"],
        "S": [*"xy", "", "", "z"],
    }
    for number, (kind, texts) in enumerate([*kinds.items(), ("T", [long, "é", "-", "-", "a"])]):
        values = np.array(texts, kind)
        obs.create_array(str(number), data=values, chunks=(2,), fill_value=values[2])
        source = pinfeed.open(x=f"{tmp_path}:obs/{number}")
        assert [source.fields["x"].class_names[code] for code in source[:]["x"]] == texts
    chunk = tmp_path / "obs/3" / ("0" if version == 2 else "c/0")
    chunk.write_bytes(chunk.read_bytes()[:-2])
    with pytest.raises(pinfeed.DataError, match="the chunk obs/3/.*0 is damaged"):
        pinfeed.open(f"{tmp_path}:obs/3")


def test_a_store_of_anndata_0_7(shared_data, same):
    path = shared_data / "zarr/anndata-v0.7.0.zarr.zip"
    adata = anndata.read_zarr(zarr.storage.ZipStore(path, mode="r"))
    source = pinfeed.open(path, obs=list(adata.obs))
    same(source[:]["X"], adata.X)
    same(source[:]["float64"], adata.obs["float64"])
    same(pinfeed.open(f"{path}:raw/X")[:]["X"], adata.raw.X)
    assert list(source.fields["X"].column_names) == list(adata.var_names)
    for name in "obs_cat", "cat_ordered":
        assert [source.fields[name].class_names[i] for i in source[:][name]] == [*adata.obs[name]]
