import itertools

import h5py
import numpy as np
import pinfeed
import pytest


@pytest.fixture(scope="session")
def epoch():
    """All the rows of each field, as a loader gives them."""

    def read(source, batch_size=3, **options):
        loader = pinfeed.DataLoader(source, batch_size, device="host", **options)
        batches = [{k: np.array(v) for k, v in batch.items()} for batch in loader]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}

    return read


@pytest.fixture
def stored(tmp_path):
    """Writes an HDF5 dataset, and gives it as an input."""
    numbers = itertools.count()

    def store(array, attributes=(), **storage):
        path = tmp_path / f"{next(numbers)}.h5"
        with h5py.File(path, "w") as file:
            file.create_dataset("a", data=array, **storage).attrs.update(attributes)
        return f"{path}:a"

    return store
