"""Patches fetch, and fetch ahead, little but their own bytes."""

import h5py
import numpy as np
import pinfeed
import pytest


@pytest.mark.parametrize("storage", ["npy", "contiguous", "chunks"])
def test_a_patch_does_not_fetch_its_row(mock, storage):
    volumes = np.random.default_rng(0).integers(0, 256, (2, 64, 512, 1024), np.uint8)
    name = "a.npy" if storage == "npy" else "a.h5:a"
    if storage == "npy":
        np.save(mock.root / name, volumes)
    else:
        layout = {"chunks": (1, 1, 512, 1024), "fletcher32": True} if storage == "chunks" else {}
        with h5py.File(mock.root / "a.h5", "w") as file:
            file.create_dataset("a", data=volumes, **layout)
    labels = np.arange(2)
    sources = (pinfeed.open(x=x, y=labels, patch=(2, 8, 8)) for x in (mock.url(name), volumes))
    remote, local = (next(iter(pinfeed.DataLoader(s, 2, device="host")))["x"] for s in sources)
    np.testing.assert_array_equal(remote, local)
    assert mock.sent < volumes.nbytes / 2
