"""annbatch, from its own shuffled Zarr collection or from an .h5ad file in memory."""

import itertools
from pathlib import Path

import anndata
import numpy as np
import zarr
from annbatch import DatasetCollection, Loader
from common import Batches, Settings

zarr.config.set({"codec_pipeline.path": "zarrs.ZarrsCodecPipeline"})


def convert(settings: Settings, output: Path) -> None:
    DatasetCollection(output).add_adatas([settings.h5ad], shuffle=True)


def open_lazily(group: zarr.Group) -> anndata.AnnData:
    labels = anndata.io.read_elem(group["obs"])[["label"]]
    return anndata.AnnData(X=anndata.io.sparse_dataset(group["X"]), obs=labels)


def cells(settings: Settings) -> Batches:
    """The variant is ROWSxRUNS: it shuffles runs of that many rows, and mixes that many runs."""
    run_rows, runs = map(int, settings.variant.split("x"))
    loader = Loader(
        batch_size=settings.batch,
        chunk_size=run_rows,
        preload_nchunks=runs,
        shuffle=True,
        drop_last=True,
        preload_to_gpu=False,
    )
    if settings.converted:
        loader.use_collection(DatasetCollection(settings.converted), load_adata=open_lazily)
    else:
        loader.add_adata(anndata.read_h5ad(settings.h5ad))
    ring = itertools.cycle(np.empty((2, settings.batch, loader.n_var), np.float32))
    while True:
        for batch in loader:
            yield batch["X"].toarray(out=next(ring)), batch["obs"]["label"].to_numpy().copy()
