"""The loops that an expert writes in place of a loader."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from common import CROP, Batches, Settings, load_rows, shuffled


def rows(settings: Settings) -> Batches:
    x, *labels = load_rows(settings)
    ring = itertools.cycle(np.empty((2, settings.batch, *x.shape[1:]), x.dtype))
    for index in shuffled(len(x), settings.batch):
        yield x.take(index, 0, next(ring), "clip"), *(y[index] for y in labels)


def jpegs(settings: Settings) -> Batches:
    import torch
    from with_torch import image_folder

    torch.set_num_threads(1)
    folder = image_folder(settings)
    pool, labels = ThreadPoolExecutor(settings.workers), np.array(folder.targets)
    ring = itertools.cycle(torch.empty(2, settings.batch, CROP, CROP, 3, dtype=torch.uint8))
    for index in shuffled(len(folder), settings.batch):
        out = next(ring)
        list(pool.map(lambda row, i: row.copy_(folder[i][0]), out, index))
        yield out.numpy(), labels[index]


def cells(settings: Settings) -> Batches:
    import h5py
    from scipy.sparse import csr_array

    file = h5py.File(settings.h5ad)
    values, columns, starts = file["X/data"], file["X/indices"], file["X/indptr"][:]
    labels, shape = file["obs/label"][:], tuple(file["X"].attrs["shape"])
    backed = settings.variant == "backed"
    matrix = None if backed else csr_array((values[:], columns[:], starts), shape)
    ring = itertools.cycle(np.empty((2, settings.batch, shape[1]), np.float32))
    for index in shuffled(shape[0], settings.batch):
        out = next(ring)
        if backed:
            out.fill(0)
            spans = zip(out, starts[index].tolist(), starts[index + 1].tolist(), strict=True)
            for row, first, end in spans:
                row[columns[first:end]] = values[first:end]
        else:
            matrix[index].toarray(out=out)
        yield out, labels[index]
