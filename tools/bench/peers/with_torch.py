"""PyTorch's DataLoader, torchvision, and anndata's AnnLoader."""

from typing import Any

import numpy as np
import torch
from common import CROP, Batches, Settings, load_rows, torch_normaliser
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset


def batches_of(dataset: Any, settings: Settings, **options: Any) -> Batches:
    """Workers hand over uint8 NHWC; normalising whole batches here keeps their traffic small."""
    normalise = torch_normaliser(settings)
    loader = DataLoader(
        dataset,
        settings.batch,
        shuffle=True,
        drop_last=True,
        num_workers=settings.workers,
        persistent_workers=settings.workers > 0,
        **options,
    )
    while True:
        for x, *labels in loader:
            yield [tensor.numpy() for tensor in (normalise(x), *labels)]


class FetchedInBatches(TensorDataset):
    def __getitems__(self, indices: list[int]) -> list[torch.Tensor]:
        index = np.array(indices)
        return [torch.from_numpy(tensor.numpy().take(index, 0)) for tensor in self.tensors]


def rows(settings: Settings) -> Batches:
    tensors = map(torch.from_numpy, load_rows(settings))
    if settings.variant == "item":
        return batches_of(TensorDataset(*tensors), settings)
    return batches_of(FetchedInBatches(*tensors), settings, collate_fn=lambda batch: batch)


def image_folder(settings: Settings) -> Any:
    """Gives augmented uint8 HWC tensors."""
    from torchvision import datasets, io
    from torchvision.transforms import v2

    augment = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()])
    root = settings.data / "jpeg"
    if settings.variant == "pillow":
        return datasets.ImageFolder(root, lambda image: torch.from_numpy(np.array(augment(image))))
    return datasets.ImageFolder(
        root,
        lambda image: augment(image).permute(1, 2, 0),
        loader=lambda path: io.decode_jpeg(io.read_file(path), io.ImageReadMode.RGB),
    )


def jpegs(settings: Settings) -> Batches:
    return batches_of(image_folder(settings), settings)


def cells(settings: Settings) -> Batches:
    import anndata
    from anndata.experimental import AnnLoader

    torch.set_num_threads(settings.threads)
    table = anndata.read_h5ad(settings.h5ad, backed="r" if settings.variant == "backed" else None)
    labels = table.obs["label"].to_numpy()  # batch.obs["label"] raises ValueError with pandas 3
    if settings.workers:  # AnnLoader's own worker path fails in collate, so fetch whole batches
        loader = AnnLoader(
            table,
            batch_size=None,
            sampler=BatchSampler(RandomSampler(range(table.n_obs)), settings.batch, True),
            num_workers=settings.workers,
            persistent_workers=True,
            collate_fn=lambda batch: (batch.X, batch.oidx),
        )
    else:
        loader = AnnLoader(table, batch_size=settings.batch, shuffle=True, drop_last=True)
    while True:
        for batch in loader:
            x, index = batch if settings.workers else (batch.X, batch.oidx)
            yield x.numpy(), labels[index]
