"""Whole jobs in Python, as their users write them today."""

from typing import Any

import numpy as np
import torch
from common import (
    CROP,
    EVALUATION,
    MEAN,
    PATCH,
    SPEECH_RATE,
    STD,
    TRAINING,
    WINDOW,
    Batches,
    Settings,
    epochs_of,
    shuffled,
    timm_folder,
)
from torch.nn.utils.rnn import pad_sequence

UPLOADS = True  # a job ends with torch tensors on the CPU


def load(dataset: Any, settings: Settings, collate: Any = None) -> Batches:
    options = {"num_workers": settings.workers, "persistent_workers": True, "collate_fn": collate}
    return epochs_of(
        torch.utils.data.DataLoader(dataset, settings.batch, True, drop_last=True, **options)
    )


def through_timm(settings: Settings, recipe: dict[str, Any]) -> Batches:
    """Its workers hand over uint8, and whole batches are normalised."""
    from timm.data import create_loader

    options = {"device": torch.device("cpu"), "num_workers": settings.workers, **recipe}
    return epochs_of(create_loader(timm_folder(settings, recipe), CROP, settings.batch, **options))


def evaluation(settings: Settings) -> Batches:
    return through_timm(settings, EVALUATION)


def training(settings: Settings) -> Batches:
    return through_timm(settings, TRAINING)


def small_images(settings: Settings) -> Batches:
    """All images are padded beforehand, so that a batch of crops is one gather."""
    images = torch.from_numpy(np.load(settings.data / "small_x.npy")).permute(0, 3, 1, 2)
    framed = torch.nn.functional.pad(images, (4,) * 4).contiguous().numpy()
    crops = np.lib.stride_tricks.sliding_window_view(framed, (32, 32), axis=(2, 3))
    scale, shift = (torch.from_numpy(v).view(3, 1, 1) for v in (1 / STD, -MEAN / STD))
    floats, rng = torch.empty(settings.batch, 3, 32, 32), np.random.default_rng(1)
    for rows in shuffled(len(images), settings.batch):
        y, x = rng.integers(9, size=(2, len(rows)))
        batch = torch.from_numpy(crops[rows, :, y, x])
        mirrored = batch[len(rows) // 2 :]  # the rows are in a random order already
        mirrored.copy_(mirrored.flip(-1))
        yield floats.copy_(batch).mul_(scale).add_(shift)


def parquet(settings: Settings) -> Batches:
    """From the Arrow copy that `datasets` makes of the file."""
    from datasets import Dataset
    from torchvision.transforms import v2

    steps = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip(), v2.PILToTensor()])

    def transform(rows: dict[str, list[Any]]) -> dict[str, list[Any]]:
        return rows | {"image": list(map(steps, rows["image"]))}

    path, copies = settings.data / "photos.parquet", settings.data / "converted"
    photos = Dataset.from_parquet(str(path), cache_dir=copies)
    return load(photos.with_transform(transform), settings)


def tokens(settings: Settings) -> Batches:
    corpus = np.memmap(settings.data / "tokens.bin", np.uint16, "r").view(np.ndarray)
    count = (len(corpus) - 1) // WINDOW
    windows = np.lib.stride_tricks.as_strided(corpus, (count, WINDOW + 1), (2 * WINDOW, 2))
    for rows in shuffled(count, settings.batch):
        both = windows[rows]
        yield [torch.from_numpy(both[:, at : at + WINDOW].astype(np.int64)) for at in (0, 1)]


def documents(settings: Settings) -> Batches:
    from datasets import load_from_disk

    dataset = load_from_disk(settings.data / "documents").with_format("torch")
    return load(dataset, settings, lambda rows: pad_sequence([r["input_ids"] for r in rows], True))


class Clips(torch.utils.data.Dataset):
    def __init__(self, settings: Settings) -> None:
        self.paths = sorted(map(str, (settings.data / settings.variant).iterdir()))

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        import soundfile
        import soxr

        frames, rate = soundfile.read(self.paths[index], dtype="float32", always_2d=True)
        if rate != SPEECH_RATE:
            frames = soxr.resample(frames, rate, SPEECH_RATE)
        return torch.from_numpy(frames)


def speech(settings: Settings) -> Batches:
    return load(Clips(settings), settings, lambda rows: pad_sequence(rows, True))


class Volumes(torch.utils.data.IterableDataset):
    """Each worker opens the file for itself, with its half of pinfeed's budget as a chunk cache."""

    def __init__(self, settings: Settings) -> None:
        self.path = settings.data / "volumes.h5"

    def __iter__(self) -> Batches:
        import h5py

        volumes = h5py.File(self.path, rdcc_nbytes=32 << 20)["ct"]
        rng = np.random.default_rng(torch.initial_seed())
        while True:
            for volume in rng.permutation(len(volumes)):
                corner = rng.integers(np.subtract(volumes.shape[1:], PATCH - 1))
                yield volumes[(volume, *(slice(at, at + PATCH) for at in corner))]


def patches(settings: Settings) -> Batches:
    options = {"batch_size": settings.batch, "num_workers": settings.workers}
    return iter(torch.utils.data.DataLoader(Volumes(settings), **options))
