"""AnnLoader, against AnnData."""

import anndata
import numpy as np
import pandas
import pinfeed
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

FORMS = {"dense": np.asarray, "csr": scipy.sparse.csr_matrix, "csc": scipy.sparse.csc_matrix}


def make(seed, cells, genes, form="csr", density=0.4):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 99, (cells, len(genes))) * (
        random.random((cells, len(genes))) < density
    )
    counts = counts.astype(np.float32)
    obs = {
        "kind": pandas.Categorical(random.choice(["B", "T", f"own{seed}"], cells)),
        "depth": random.random(cells),
    }
    return anndata.AnnData(
        FORMS[form](counts),
        obs=pandas.DataFrame(obs, index=[f"{seed}-{cell}" for cell in range(cells)]),
        var=pandas.DataFrame(index=list(genes)),
        obsm={"depth": random.random((cells, 3), np.float32)},
        layers={"double": FORMS[form](2 * counts)},
    )


def dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def offer(adata, how, path):
    if how == "memory":
        return adata
    adata.write_h5ad(path)
    return path if how == "path" else anndata.read_h5ad(path, backed=how)


def assert_gives(loader, whole):
    seen = []
    for batch in list(loader):
        cells = whole[batch.indices]
        assert_array_equal(batch.X.numpy(), dense(cells.X))
        assert_array_equal(batch.layers["double"].numpy(), dense(cells.layers["double"]))
        assert_array_equal(batch.obsm["depth"].numpy(), cells.obsm["depth"])
        assert_array_equal(batch.obs["depth"].numpy(), cells.obs["depth"])
        kinds = [loader.categories("kind")[code] for code in batch.obs["kind"].tolist()]
        assert kinds == list(cells.obs["kind"])
        seen += batch.indices.tolist()
    assert sorted(seen) == list(range(whole.n_obs))
    assert list(loader.var_names) == list(whole.var_names)
    assert (list(batch.obs), list(batch.layers)) == (["kind", "depth"], ["double"])


@settings(max_examples=30)
@given(
    parts=st.lists(
        st.tuples(st.integers(1, 12), st.sampled_from(["path", "path", "memory", "r"])),
        min_size=1,
        max_size=3,
    ),
    genes=st.integers(1, 9),
    form=st.sampled_from(list(FORMS)),
    density=st.sampled_from([0, 0.3, 1]),
    batch_size=st.integers(1, 9),
    ahead=st.booleans(),
)
def test_batches_are_anndatas(tmp_path_factory, parts, genes, form, density, batch_size, ahead):
    folder = tmp_path_factory.mktemp("cells")
    adatas = [make(i, part[0], "abcdefghi"[:genes], form, density) for i, part in enumerate(parts)]
    inputs = [offer(a, parts[i][1], folder / f"{i}.h5ad") for i, a in enumerate(adatas)]
    named = dict(obs=["kind", "depth"], obsm="depth", extra_layers="double") if ahead else {}
    assert_gives(pinfeed.AnnLoader(inputs, batch_size, True, **named), anndata.concat(adatas))


@pytest.mark.parametrize("how", ["path", "memory", "r", "r+"])
def test_common_genes_are_aligned_by_name(how, device, tmp_path):
    adatas = [make(0, 7, "abcd"), make(1, 5, "dxba")]
    inputs = [offer(adata, how, tmp_path / f"{i}.h5ad") for i, adata in enumerate(adatas)]
    with pytest.raises(pinfeed.DataError, match="inner"):
        pinfeed.AnnLoader(inputs)
    loader = pinfeed.AnnLoader(inputs, 4, True, device=device, join_vars="inner")
    assert_gives(loader, anndata.concat(adatas)[:, ["a", "b", "d"]].copy())


@pytest.mark.parametrize("form", list(FORMS))
@pytest.mark.parametrize("how", ["path", "memory"])
def test_an_outer_join_by_a_column(how, form, tmp_path):
    adatas = [make(0, 7, "dbca", form), make(1, 5, "dxba", form)]
    joined = anndata.concat(adatas, join="outer", fill_value=0)
    for adata in adatas:
        adata.var["symbol"], adata.var_names = list(adata.var_names), list("0123")
    inputs = [offer(adata, how, tmp_path / f"{i}.h5ad") for i, adata in enumerate(adatas)]
    assert_gives(
        pinfeed.AnnLoader(inputs, 4, True, join_vars="outer", gene_column="symbol"), joined
    )


@pytest.mark.parametrize("how", ["memory", "r"])
def test_a_view_gives_only_its_own_cells_and_genes(how, tmp_path):
    adata = make(0, 12, "abcde")
    chosen = adata.obs["depth"].to_numpy() > 0.4, [3, 0]
    view = offer(adata, how, tmp_path / "cells.h5ad")[chosen]
    assert_gives(pinfeed.AnnLoader(view, 3), adata[chosen].copy())


@pytest.mark.parametrize("how", ["path", "memory"])
def test_transforms_and_missing_keys(how, tmp_path):
    adata = make(0, 9, "abcde", density=1)
    cells = offer(adata, how, tmp_path / "cells.h5ad")
    (batch,) = pinfeed.AnnLoader(cells, 9, normalize_total=100, log1p=True, output="numpy")
    counts = dense(adata.X)
    assert_allclose(batch.X, np.log1p(100 * counts / counts.sum(1, keepdims=True)), rtol=1e-5)
    assert_array_equal(batch.layers["double"], 2 * counts)
    assert "absent" not in batch.obs
    assert "absent" not in batch.layers


def whole_x(adatas, **options):
    return np.concatenate([batch.X.numpy() for batch in pinfeed.AnnLoader(adatas, 8, **options)])


def test_a_backed_objects_genes_go_by_position_after_renaming(tmp_path):
    adata = make(0, 20, "abcd")
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    backed.var_names = list("dcbe")
    assert_array_equal(whole_x(backed[:, [0, 1]]), dense(adata.X)[:, [0, 1]])
    assert_array_equal(whole_x(backed, genes=["e", "d"]), dense(adata.X)[:, [3, 0]])


@pytest.mark.filterwarnings("ignore:Variable names")
def test_a_backed_view_that_swaps_genes_of_one_name_is_refused(tmp_path):
    make(0, 20, "aab").write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    with pytest.raises(pinfeed.DataError, match="var_names_make_unique"):
        whole_x(backed[:, [1, 0, 2]])


def test_objects_of_different_types_are_promoted():
    first, second = make(0, 9, "abc", "dense"), make(1, 9, "abc", "dense")
    second.X = second.X.astype(np.float64) / 7
    assert_array_equal(whole_x([first, second]), np.concatenate([dense(first.X), second.X]))


def test_balance_names_a_column_of_obs():
    adata = make(0, 100, "ab")
    adata.obs["rare"] = pandas.Categorical(["yes"] + ["no"] * 99)
    (batch,) = pinfeed.AnnLoader(adata, 1000, balance="rare", draws=1000)
    assert 400 < batch.obs["rare"].numpy().sum() < 600


@pytest.mark.parametrize("as_paths", [False, True])
def test_each_cell_names_its_input(tmp_path, as_paths):
    inputs = [
        anndata.AnnData(np.ones((count, 2), np.float32), obs={"n": np.arange(count)})
        for count in (2, 18)
    ]
    if as_paths:
        for number, adata in enumerate(inputs):
            inputs[number] = tmp_path / f"{number}.h5ad"
            adata.write_h5ad(inputs[number])
    (batch,) = pinfeed.AnnLoader(inputs, 24, obs="n", file_field="from", last_batch="pad")
    assert (batch.rows, batch.samples) == (24, 20)
    assert batch.obs["from"].tolist()[:20] == [0] * 2 + [1] * 18
    (batch,) = pinfeed.AnnLoader(inputs, 1000, file_field="from", balance="from", draws=1000)
    assert 0.4 < batch.obs["from"].numpy().mean() < 0.6


@pytest.mark.parametrize("name", ["cells.h5ad:raw/X", "c*.h5ad:raw.X"])
def test_a_member_takes_the_place_of_x(tmp_path, name):
    whole = make(0, 9, "abcde")
    whole.raw = whole.copy()
    whole[:, ["d", "b"]].write_h5ad(tmp_path / "cells.h5ad")
    loader = pinfeed.AnnLoader(f"{tmp_path}/{name}", 9, obs="kind", extra_layers="double")
    (batch,) = loader
    assert_array_equal(batch.X, dense(whole.X))
    assert [loader.categories("kind")[code] for code in batch.obs["kind"].tolist()] == list(
        whole.obs["kind"]
    )
    assert_array_equal(batch.obsm["depth"], whole.obsm["depth"])
    assert_array_equal(batch.layers["double"], 2 * dense(whole.X)[:, [3, 1]])
    assert "*" in name or list(batch.obs) == ["kind", "depth"]


@pytest.mark.parametrize("how", ["memory", "path", "r"])
def test_genes_by_a_mask_or_by_position(tmp_path, how):
    adata = make(0, 9, "abcd")
    offered = offer(adata, how, tmp_path / "cells.h5ad")
    mask = pandas.Series([False, True, False, True], adata.var_names)
    for genes in mask, mask.to_numpy(), mask.tolist(), [1, 3], {"d", "b"}:
        loader = pinfeed.AnnLoader(offered, 9, genes=genes, extra_layers="double")
        (batch,) = loader
        assert list(loader.var_names) == ["b", "d"]
        assert_array_equal(batch.X, dense(adata.X)[:, [1, 3]])
        assert_array_equal(batch.layers["double"], 2 * batch.X.numpy())
    if how == "path":
        assert pinfeed.open(offered, genes=mask).fields["X"].column_names == ("b", "d")
    for wrong in [True, False], [False] * 4, [4], 2:
        with pytest.raises(pinfeed.ArgumentError, match="genes"):
            pinfeed.AnnLoader(offered, 9, genes=wrong)
