"""What the peers share. A peer is a function from Settings to an endless iterator of batches."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

MEAN = np.float32([0.485, 0.456, 0.406]) * 255
STD = np.float32([0.229, 0.224, 0.225]) * 255
CROP, WINDOW, PATCH, SPEECH_RATE = 224, 1024, 64, 16000
# Arguments of timm's create_transform and create_loader.
EVALUATION = {"interpolation": "bicubic", "crop_pct": 0.875}
TRAINING = {"interpolation": "bicubic", "is_training": True, "auto_augment": "rand-m9-mstd0.5-inc1"}
TRAINING |= {"re_prob": 0.25, "re_mode": "pixel"}

Batches = Iterator[Sequence[np.ndarray]]


@dataclass
class Settings:
    data: Path
    dataset: str  # small, big, tiny, jpeg, cells, cells_gzip, or a job's function
    batch: int
    workers: int
    threads: int  # torch's own
    normalise: str  # "host", "own" (the peer's operator), "device", or "" for not at all
    variant: str
    converted: Path | None  # the data in the peer's own format

    @property
    def h5ad(self) -> Path:
        return self.data / f"{self.dataset}.h5ad"


def shuffled(length: int, batch: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    while True:
        yield from rng.permutation(length)[: length - length % batch].reshape(-1, batch)


def epochs_of(loader: Iterable[Any]) -> Batches:
    return itertools.chain.from_iterable(itertools.repeat(loader))


def timm_folder(settings: Settings, recipe: dict[str, Any]) -> Any:
    from timm.data import create_transform
    from torchvision.datasets import ImageFolder

    return ImageFolder(settings.data / "jpeg", create_transform(CROP, **recipe))


def load_rows(settings: Settings) -> list[np.ndarray]:
    """The mapped rows, then their labels if they have any."""
    rows = np.asarray(np.load(settings.data / f"{settings.dataset}_x.npy", mmap_mode="c"))
    labels = settings.data / f"{settings.dataset}_y.npy"
    return [rows, np.load(labels)] if labels.exists() else [rows]


def list_jpegs(data: Path) -> list[tuple[Path, int]]:
    folders = sorted((data / "jpeg").iterdir())
    return [(path, n) for n, folder in enumerate(folders) for path in sorted(folder.iterdir())]


def torch_normaliser(settings: Settings, depth: int = 2) -> Callable[[Any], Any]:
    """From uint8 NHWC tensors to float32 NCHW, in a ring of `depth` batches."""
    import torch

    torch.set_num_threads(settings.threads)
    if settings.normalise != "host":
        return lambda images: images
    scale, shift = (torch.from_numpy(v).view(3, 1, 1) for v in (1 / STD, -MEAN / STD))
    side = 32 if settings.dataset == "small" else CROP
    ring = itertools.cycle(list(torch.empty(depth, settings.batch, 3, side, side)))
    return lambda images: next(ring).copy_(images.permute(0, 3, 1, 2)).mul_(scale).add_(shift)
