"""obs, obsm and layers, and several files as one dataset."""

import shutil

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("compression", [None, "lzf"])
def test_columns_and_members(cli, write, same, fields, compression):
    x = write.counts(4)
    obs = {
        "flag": [True, False, True, True],
        "depth": np.array([1, 2, 3, 4], np.uint16),
        "type": pd.Categorical(["T", None, "B", "T"], categories=["T", "unused", "B"]),
        "dose": pd.Categorical([0.1, 10.0, 0.1, 2.5]),
        "donor": ["zoë", "al", "", "al"],
        "note": pd.array(["b", None, "a", "b"], dtype="string"),
        "age": pd.array([30, None, 5, 7], dtype="Int32"),
        "whole": pd.array([30, 1, 5, 7], dtype="Int32"),
    }
    table = pd.DataFrame({"b": np.arange(4, dtype="i2"), "a": np.ones(4, "f4")}, list("0123"))
    obsm = {"cube": np.arange(4 * 300 * 70.0).reshape(4, 300, 70), "peaks": x, "table": table}
    layers = {"twice": 2 * x, "dense": x.toarray()}
    path = write.anndata(x, obs, compression=compression, obsm=obsm, layers=layers)
    arguments = [path, "--layer", "twice", "--extra-layer", "dense"]
    arguments += [word for key in obs for word in ("--obs", key)]
    arguments += [word for key in obsm for word in ("--obsm", key)]
    rows, described = cli.rows(*arguments), fields(*arguments)

    for name, value in {**obsm, "X": 2 * x, "dense": x.toarray()}.items():
        same(rows[name], value)
    assert described["table"]["column_names"] == ["b", "a"]
    same(rows["flag"], obs["flag"])
    same(rows["depth"], obs["depth"])
    same(rows["age"], [30, np.nan, 5, 7])
    same(rows["whole"], np.array([30, 1, 5, 7], np.int32))
    for name, codes, classes in [
        ("type", [0, -1, 2, 0], ["T", "unused", "B"]),
        ("dose", [0, 2, 0, 1], ["0.1", "2.5", "10.0"]),
        ("donor", [2, 1, 0, 1], ["", "al", "zoë"]),
        ("note", [1, -1, 0, 1], ["a", "b"]),
    ]:
        same(rows[name], codes)
        assert described[name]["class_names"] == classes
    assert set(cli.rows(f"{path}:obs/type")) == {"type", "index"}


def test_codes_and_types_agree_across_files(cli, write, same, fields):
    x = write.counts(6)
    paths = [
        write.anndata(x[:3], {"c": pd.Categorical(list("bcb")), "n": np.int8([-1, 2, 3])}),
        write.anndata(x[:0], {"c": pd.Categorical([], ["b"]), "n": np.int8([])}),
        write.anndata(x[3:].toarray(), {"c": list("acd"), "n": np.uint8([200, 1, 0])}),
    ]
    arguments = [*paths, "--obs", "c", "--obs", "n", "--file-field", "file"]
    rows, described = cli.rows(*arguments), fields(*arguments)
    same(rows["X"], x)
    same(rows["n"], np.int16([-1, 2, 3, 200, 1, 0]))
    assert [described["c"]["class_names"][code] for code in rows["c"]] == list("bcbacd")
    same(rows["file"], [0, 0, 0, 2, 2, 2])
    assert described["file"]["class_names"] == list(map(str, paths))


@pytest.mark.parametrize("forms", ["csr csr csc", "dense dense dense", "dense csr dense"])
def test_genes_are_aligned_by_name(cli, write, same, fields, refused, forms):
    paths = []
    for seed, (form, genes) in enumerate(
        zip(forms.split(), ["dcbaef", "abcdxy", "zcade"], strict=True)
    ):
        x = write.counts(9, len(genes), seed, 0.7, [np.float32, np.int16, np.float32][seed])
        paths.append(
            write.anndata(x.toarray() if form == "dense" else x.asformat(form), None, genes)
        )
    joined = anndata.concat([anndata.read_h5ad(path) for path in paths], join="inner")
    same(cli.rows(*paths, "--join-vars", "inner")["X"], joined.X)
    assert fields(*paths, "--join-vars", "inner")["X"]["column_names"] == list(joined.var_names)
    same(cli.rows(*paths, "--genes", "a,d")["X"], joined[:, ["a", "d"]].copy().X)
    refused(*paths, saying=[paths[0], paths[1], "gene 0 is a, not d", "--join-vars inner"])
    refused(*paths, "--genes", "a,b", saying=[paths[2], "no gene named b"])


def test_repeated_gene_names(cli, write, same, refused):
    x = write.counts(5, 3)
    first, second = write(x, "aab"), write(x, "aab")
    same(cli.rows(first, second, "--join-vars", "inner")["X"], sparse.vstack([x, x]))
    same(cli.rows(first, "--genes", "b")["X"], x[:, 2:])
    refused(first, write(x, "abc"), "--join-vars", "inner", saying=["two genes are named a"])
    refused(first, write(x, "xyz"), "--join-vars", "inner", saying=["no gene in common"])


@pytest.mark.parametrize("io", ["map", "read"])
def test_more_files_than_descriptors(cli, write, same, tmp_path, io):
    x = write.counts(2, 5, density=0.8)
    path = write(x, "abcde", compression="gzip")
    paths = [shutil.copy(path, tmp_path / f"part{i}.h5ad") for i in range(1100)]
    rows = cli.rows(
        *paths,
        *["--io", io, "--shuffle", "--file-field", "file", "--batch-size", 512],
        limits={"nofile": 1024},
    )
    assert sorted(rows["index"]) == list(range(2200))
    same(rows["X"], x[rows["index"] % 2])
    same(rows["file"], rows["index"] // 2)


def test_normalising_matches_scanpy(cli, write):
    import scanpy

    x = write.counts(density=0.05)
    reference = anndata.AnnData(x.toarray())  # sparse input would wait for Numba to compile
    scanpy.pp.normalize_total(reference, target_sum=1e4)
    scanpy.pp.log1p(reference)
    for stored in (x, x.toarray()):
        rows = cli.rows(write(stored), "--normalize-total", 10000, "--log1p")
        np.testing.assert_allclose(rows["X"], reference.X, rtol=1e-5)


def test_saved_state_knows_its_data(cli, write, refused, tmp_path):
    x, state = write.counts(), tmp_path / "state"
    options = ["--batch-size", 10, "--shuffle"]
    first = cli.rows(write(x), *options, "--max-batches", 2, "--save-state", state)
    rest = cli.rows(write(x), *options, "--io", "read", "--load-state", state)
    assert sorted([*first["index"], *rest["index"]]) == list(range(60))
    refused(write(2 * x), *options, "--load-state", state, saying=["data"])


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3)])
def test_two_members_of_the_same_files_share_the_added_fields(cli, write, same, refused, order):
    x = write.counts(6)
    a, b = (write.anndata(x, obs={"n": np.arange(6) + i}, layers={"l": x * 2}) for i in (0, 6))
    inputs = [a, b, f"twice={a}:layers/l", f"twice={b}:layers/l"]
    rows = cli.rows(*(inputs[i] for i in order), "--obs", "n", "--file-field", "file")
    same(rows["twice"], np.tile(2 * x.toarray(), (2, 1)))
    same(rows["n"], np.arange(12))
    same(rows["file"], np.repeat([0, 1], 6))
    same(cli.rows(a, f"{a}:layers/l", "--obs", "n")["n"], np.tile(np.arange(6), 2))
    refused(a, f"other={b}", "--obs", "n", saying=["appears twice"])


def test_files_keep_their_order_around_other_formats(cli, write, same, tmp_path):
    x = np.arange(18, dtype=np.float32).reshape(9, 2)
    a, c = write(x[:3]), write(x[6:])
    np.save(tmp_path / "b.npy", x[3:6])
    np.savez(tmp_path / "b.npz", X=x[3:6])
    for b in f"X={tmp_path / 'b.npy'}", tmp_path / "b.npz", f"X={write(x[3:6])}":
        same(cli.rows(a, b, c)["X"], x)


def test_genes_are_joined_however_the_inputs_are_written(cli, write, same):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    a, b = (write.anndata(x, obs={"n": [1, 2]}, genes=genes) for genes in ("pqr", "rsp"))
    for inputs in (a, f"X={b}:/X"), (a, f"{a}:obs/n", b, f"{b}:obs/n"):
        rows = cli.rows(*inputs, "--join-vars", "inner")
        same(rows["X"], np.vstack([x[:, [0, 2]], x[:, [2, 0]]]))
