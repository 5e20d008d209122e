"""Writes .h5ad files with h5py, for control over every detail of their storage."""

import h5py
import numpy as np
import pytest
from scipy import sparse


class Writer:
    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    @staticmethod
    def counts(rows=60, columns=40, seed=0, density=0.3, dtype=np.float32):
        rng = np.random.default_rng(seed)
        values = rng.geometric(0.4, (rows, columns)) * (rng.random((rows, columns)) < density)
        return sparse.csr_matrix(values.astype(dtype))

    @staticmethod
    def matrix(file, name, value, **storage):
        """An array, a SciPy matrix, or a dictionary of shape, data, indices and indptr."""
        if isinstance(value, np.ndarray):
            return file.create_dataset(name, data=value, **storage)
        group = file.create_group(name)
        group.attrs["encoding-type"] = f"{getattr(value, 'format', 'csr')}_matrix"
        group.attrs["encoding-version"] = "0.1.0"
        part = value.get if isinstance(value, dict) else lambda key: getattr(value, key)
        group.attrs["shape"] = part("shape")
        group["indptr"] = part("indptr")
        for key in ("data", "indices"):
            group.create_dataset(key, data=part(key), **storage)
        return group

    def open(self, **options):
        self.count += 1
        return h5py.File(self.folder / f"cells{self.count:04}.h5ad", "w", **options)

    def __call__(self, x, genes=None, file_options=None, **storage):
        with self.open(**(file_options or {})) as file:
            self.matrix(file, "X", x, **storage)
            if genes is not None:
                file.create_group("var").attrs["_index"] = "_index"
                file["var/_index"] = np.array(list(genes), dtype=h5py.string_dtype())
            return file.filename

    def anndata(self, x, obs=None, genes=None, compression=None, var=None, **members):
        """The same, through anndata."""
        import anndata
        import pandas as pd

        anndata.settings.allow_write_nullable_strings = True
        frame = pd.DataFrame(obs, index=range(x.shape[0]))
        frame.index = frame.index.astype(str)
        var = None if genes is None else pd.DataFrame(var, index=list(genes))
        self.count += 1
        path = self.folder / f"cells{self.count:04}.h5ad"
        anndata.AnnData(x, obs=frame, var=var, **members).write_h5ad(
            path, compression=compression, convert_strings_to_categoricals=False
        )
        return path


@pytest.fixture
def write(tmp_path):
    return Writer(tmp_path)


@pytest.fixture(scope="session")
def same():
    """Asserts that rows are what a reference matrix holds: sparse as float32, dense as it is."""

    def check(rows, reference):
        if sparse.issparse(reference):
            reference = reference.toarray().astype(np.float32)
        reference = np.asarray(reference)
        assert rows.dtype == reference.dtype.newbyteorder("=")
        assert rows.shape == reference.shape
        np.testing.assert_array_equal(rows, reference)

    return check


@pytest.fixture(scope="session")
def fields(cli):
    def describe(*arguments):
        return {field["name"]: field for field in cli.json("inspect", *arguments)["fields"]}

    return describe


@pytest.fixture(scope="session")
def refused(cli):
    def run(*arguments, saying, status=1):
        message = cli("run", *arguments, "--device", "host", status=status).stderr
        assert "HDF5-DIAG" not in message
        for text in saying:
            assert str(text) in " ".join(message.split())

    return run
