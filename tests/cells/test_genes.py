"""Genes named by a column of var, and the outer join."""

import anndata
import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize("column", [list, pd.Categorical, lambda names: pd.array(names, "string")])
def test_genes_by_a_column(cli, write, same, fields, refused, column):
    x, symbols = write.counts(9, 4), ["CD4", "MS4A1", "CD4", "LYZ"]
    var = {"length": [1.5, 2, 3, 4], "symbol": column(symbols)}
    path = write.anndata(x, genes="wxyz", var=var)
    by_symbol = [path, "--gene-column", "symbol"]
    same(cli.rows(*by_symbol, "--genes", "LYZ,MS4A1")["X"], x[:, [3, 1]])
    assert fields(*by_symbol)["X"]["column_names"] == symbols
    refused(path, "--genes", "LYZ,MS4A1", saying=[path, "LYZ", "--gene-column symbol"])
    refused(*by_symbol, "--genes", "CD4", saying=[path, "two genes are named CD4", "symbol"])
    refused(path, "--gene-column", "nope", saying=[path, "nope", "length, symbol"])


def test_files_are_aligned_by_the_column(cli, write, same, refused):
    x = write.counts(9, 3, density=0.9)
    first = write.anndata(x, genes="abc", var={"id": list("123")})
    second = write.anndata(x, genes="abc", var={"id": list("342")})
    inner = ["--gene-column", "id", "--join-vars", "inner"]
    expected = np.concatenate([x.toarray()[:, [1, 2]], x.toarray()[:, [2, 0]]])
    same(cli.rows(first, second, *inner)["X"], expected)
    refused(first, second, "--gene-column", "id", saying=[second, "gene 0 is 3, not 1"])
    unnamed = [
        write.anndata(x, genes="abc", var={"id": pd.Categorical(ids)})
        for ids in (["1", None, "3"], [None, "1", "3"])
    ]
    refused(*unnamed, *inner, saying=[unnamed[1], "no name"])


@pytest.mark.parametrize("forms", ["sss", "ddd", "dsd"])
def test_outer_join_is_anndatas(cli, write, same, fields, forms):
    paths = []
    for seed, (form, genes) in enumerate(zip(forms, ["dBéa", "zd", "aBdzé"], strict=True)):
        x = write.counts(7, len(genes), seed, density=0.9)
        x = x if form == "s" else x.toarray()
        paths.append(write.anndata(x, genes=genes, layers={"twice": 2 * x}))
    parts = [anndata.read_h5ad(path) for path in paths]
    joined = anndata.concat(parts, join="outer", fill_value=0, index_unique="-")
    rows = cli.rows(*paths, "--join-vars", "outer", "--extra-layer", "twice", "--shuffle")
    same(rows["X"], joined.X[rows["index"]])
    same(rows["twice"], joined.layers["twice"][rows["index"]])
    assert fields(*paths, "--join-vars", "outer")["X"]["column_names"] == list(joined.var_names)
    assert fields(paths[0], paths[0], "--join-vars", "outer")["X"]["column_names"] == list("dBéa")


def test_outer_join_of_chosen_genes(cli, write, same, refused):
    x = np.array([[1, 2]], np.int16)
    ab, bc, yz = (write(x, genes) for genes in ("ab", "bc", "yz"))
    outer = ["--join-vars", "outer"]
    same(cli.rows(ab, bc, *outer, "--genes", "c,q,a")["X"], np.int16([[0, 0, 1], [2, 0, 0]]))
    assert not cli("inspect", ab, bc, *outer, "--genes", "c,a").stderr
    said = cli("inspect", ab, bc, *outer, "--genes", "c,q,a").stderr
    assert "warning" in said and "1 of the 3 chosen genes are in no file, such as q" in said
    said = cli("inspect", ab, bc, yz, *outer).stderr
    assert "warning" in said and f"{yz}: it has no gene in common" in said
    refused(ab, bc, "--genes", "b,c", saying=[ab, "no gene named c", "--join-vars outer"])
    refused(ab, yz, *outer, "--genes", "a,b", saying=[yz, "nor any of the others"])
    refused(ab, write(x, "cc"), *outer, saying=["two genes are named c"])
