"""AnnData objects inside larger files, plain arrays, and the listing of both."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def mudata(write):
    """Laid out as mudata writes it. The cells of `late` are in another order."""
    rna, protein, cells = write.counts(6, 4), write.counts(6, 2, 1, 0.9).toarray(), list("uvwxyz")
    obs = pd.DataFrame({"kind": pd.Categorical(list("abbaab"))}, cells)
    var = pd.DataFrame({"symbol": list("ABCD")}, list("abcd"))
    whole = anndata.AnnData(rna, obs, var, layers={"twice": 2 * rna}, obsm={"pca": protein})
    whole.raw = whole.copy()
    with write.open(userblock_size=512) as file:
        path, modalities = file.filename, file.create_group("mod")
        anndata.io.write_elem(file, "obs", pd.DataFrame({"donor": range(6)}, cells))
        anndata.io.write_elem(file, "var", var)
        anndata.io.write_elem(modalities, "rna", whole)
        for name, order in {"prot": cells, "late": list("uvxwyz")}.items():
            anndata.io.write_elem(
                modalities, name, anndata.AnnData(protein, pd.DataFrame(index=order))
            )
    return path, rna, protein


def test_an_anndata_in_a_group(cli, same, mudata):
    path, rna, protein = mudata
    for member in ("mod/rna", "/mod/rna/", "mod/rna/X", "mod/rna/raw/X"):
        same(cli.rows(f"{path}:{member}", "--genes", "c,a")["X"], rna[:, [2, 0]])
    rows = cli.rows(f"{path}:mod/rna", "--layer", "twice", "--obs", "kind", "--obsm", "pca")
    same(rows["X"], 2 * rna)
    same(rows["pca"], protein)
    assert rows["kind"].tolist() == [0, 1, 1, 0, 0, 1]
    assert cli.rows(f"{path}:mod/rna/obs/kind")["kind"].tolist() == [0, 1, 1, 0, 0, 1]


def test_modalities_join_only_with_the_same_cells(cli, same, refused, mudata):
    path, rna, protein = mudata
    rows = cli.rows(f"rna={path}:mod/rna", f"prot={path}:mod/prot", f"{path}:obs/donor")
    same(rows["rna"], rna)
    same(rows["prot"], protein)
    assert rows["donor"].tolist() == [*range(6)]
    saying = [path, "row 2 is the cell x in mod/late, but w in"]
    refused(f"rna={path}:mod/rna", f"late={path}:mod/late", saying=saying)
    refused(f"{path}:obs/donor", f"{path}:mod/late", saying=saying)
    same(cli.rows(f"{path}:mod/prot", f"{path}:mod/late")["X"], np.tile(protein, (2, 1)))


def test_refusals_list_the_modalities(refused, mudata):
    path = mudata[0]
    members = "mod/late/X, mod/prot/X, mod/rna/X, mod/rna/raw/X, mod/rna/layers/twice"
    refused(path, saying=[path, "has no X", members])
    refused(f"{path}:mod", saying=[path, "is a group", members])
    refused(f"{path}:mod/atac", saying=[path, "has no mod/atac", members])
    refused(f"{path}:mod/rna", "--layer", "a", saying=[path, "has no mod/rna/layers/a", members])


def test_inspect_lists_members_and_columns(cli, write, mudata):
    x = write.counts(3, 2)
    obs = {"kind": pd.Categorical(list("aba")), "depth": [1, 2, 3]}
    path = write.anndata(x, obs, "ab", var={"symbol": list("AB")}, layers={"n": x}, uns={"k": 1})
    report = cli.json("inspect", path, write(x, "ab"))
    assert report["members"] == ["X", "layers/n"]
    assert (report["obs_columns"], report["var_columns"]) == (["depth", "kind"], ["symbol"])
    np.save(write.folder / "y.npy", np.arange(3))
    text = cli("inspect", write.folder / "y.npy", path).stdout
    assert text.endswith("members  X, layers/n\nobs columns  depth, kind\nvar columns  symbol\n")
    report = cli.json("inspect", f"{mudata[0]}:mod/rna")
    assert report["obs_columns"] == ["kind"] and "mod/rna/raw/X" in report["members"]
    assert "members" not in cli.json("inspect", write.folder / "y.npy")


def test_plain_arrays(cli, write, same, refused):
    images, labels = np.arange(120, dtype=np.uint8).reshape(4, 5, 2, 3), np.array([1, 0, 2, 1])
    with write.open() as file:
        path = file.filename
        file.create_dataset("train/images", data=images, chunks=(3, 2, 2, 3), compression="gzip")
        file["labels"], file["names"] = labels, list("abcd")
        file["outside"] = h5py.ExternalLink("other.h5", "x")
    same(cli.rows(f"{path}:/train/images")["x"], images)
    rows = cli.rows(f"x={path}:train/images", f"y={path}:labels", "--shuffle")
    same(rows["x"], images[rows["index"]])
    same(rows["y"], labels[rows["index"]])
    assert cli.json("inspect", f"{path}:labels")["format"] == "hdf5"
    refused(path, saying=[path, "has no X", "are: labels, names, train/images"])
    refused(f"{path}:train", saying=[path, "is a group", "train/images"])
    refused(f"{path}:names", saying=[path, "names", "does not hold numbers"])
    same(cli.rows(write(images))["X"], images)
    refused(write(images, "abcde"), saying=["not a matrix of cells by genes"])


def test_a_listing_ends_where_links_lead_in_circles(cli, write):
    with write.open() as file:
        path = file.filename
        file["a"] = [1]
        for name in "bcdefghijk":
            file[name] = file["/"]
    members = cli.json("inspect", f"{path}:a")["members"]
    assert members[0] == "a" and members[-1] == "..." and len(members) < 1000
