"""Every member of real files, in each layout since 2018, against anndata."""

import anndata
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = [
    "10x_pbmc68k_reduced",
    "anndata-v0.5.0",
    "anndata-v0.7.0",
    "anndataR-example",
    "cellxgene-nan",
    "example_anndata",
    "krumsiek11",
    "pbmc-small-seuratdisk",
    "pbmc-small-x-csc",
    "pbmc-small-x-csr",
    "pbmc-small-x-dense",
    "x-empty",
]


def test_every_file_is_covered(shared_data):
    assert {p.stem for p in (shared_data / "h5ad").iterdir()} == {*NAMES, "anndata-v0.11.4"}


@pytest.mark.parametrize("name", NAMES)
def test_every_member(cli, shared_data, same, fields, name):
    path = shared_data / "h5ad" / f"{name}.h5ad"
    reference = anndata.read_h5ad(path)
    layers = {k: v for k, v in reference.layers.items() if k}
    obsm = {k: v for k, v in reference.obsm.items() if not isinstance(v, pd.DataFrame)}
    arguments = [path, *(f"obsm.{key}={path}:obsm/{key}" for key in obsm)]
    arguments += [f"obs.{key}={path}:obs/{key}" for key in reference.obs]
    arguments += [f"layer.{key}={path}:layers/{key}" for key in layers]
    arguments += [f"raw={path}:raw/X"] if reference.raw else []
    rows, described = cli.rows(*arguments, "--batch-size", 512), fields(*arguments)

    same(rows["X"], reference.X)
    assert described["X"]["column_names"] == list(reference.var_names)
    if reference.raw:
        same(rows["raw"], reference.raw.X)
        assert described["raw"]["column_names"] == list(reference.raw.var_names)
    for key, value in layers.items():
        same(rows[f"layer.{key}"], value)
    for key, value in obsm.items():
        same(rows[f"obsm.{key}"], value)
    for key, column in reference.obs.items():
        got = rows[f"obs.{key}"]
        if not pd.api.types.is_numeric_dtype(column):
            column = column.astype("category").cat
            same(got, column.codes.to_numpy(np.int64))
            assert described[f"obs.{key}"]["class_names"] == list(map(str, column.categories))
        elif isinstance(column.dtype, np.dtype):
            same(got, column.to_numpy())
        elif column.hasnans:
            same(got, column.to_numpy(np.float64, na_value=np.nan))
        else:
            same(got, column.to_numpy(column.dtype.numpy_dtype))


def test_refusals(shared_data, refused):
    refused(shared_data / "h5ad/anndata-v0.11.4.h5ad", saying=["v0.11.4.h5ad", "has no X"])
    refused(shared_data / "h5ad/anndata-v0.7.0.h5ad", "--obsm", "df", saying=["column cat"])
    old = shared_data / "h5ad/anndata-v0.5.0.h5ad"
    refused(old, "--obs", "nope", saying=["nope", "bulk_labels, n_genes"])
    refused(old, "--obsm", "nope", saying=["X, raw/X, obsm/X_pca, obsm/X_umap"])
