"""FFCV, from its own .beton files."""

from pathlib import Path
from typing import Any

import numpy as np
from common import CROP, MEAN, STD, Batches, Settings, list_jpegs, load_rows, torch_normaliser
from ffcv import transforms
from ffcv.fields import IntField, RGBImageField, decoders
from ffcv.loader import Loader, OrderOption
from ffcv.writer import DatasetWriter


class Jpegs:
    def __init__(self, data: Path) -> None:
        self.files = list_jpegs(data)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[np.ndarray, int]:
        from PIL import Image

        path, label = self.files[index]
        return np.asarray(Image.open(path).convert("RGB")), label


def convert(settings: Settings, output: Path) -> None:
    """The variant is FFCV's write mode: "jpg" encodes again at the same quality, or "raw"."""
    if settings.dataset == "jpeg":
        dataset = Jpegs(settings.data)
    else:
        dataset = list(zip(*load_rows(settings), strict=True))
    fields = {"x": RGBImageField(write_mode=settings.variant, jpeg_quality=90), "y": IntField()}
    DatasetWriter(str(output), fields).from_indexed_dataset(dataset)


def batches_of(steps: list[Any], settings: Settings) -> Batches:
    """FFCV's own normalising leaves channels last. That is less work, and it is allowed."""
    if settings.normalise == "own":
        steps = [*steps, transforms.NormalizeImage(MEAN, STD, np.float32)]
    normalise = torch_normaliser(settings)
    loader = Loader(
        str(settings.converted),
        settings.batch,
        num_workers=settings.workers,
        order=OrderOption.RANDOM,
        os_cache=True,
        drop_last=True,
        pipelines={
            "x": [*steps, transforms.ToTensor()],
            "y": [decoders.IntDecoder(), transforms.ToTensor()],
        },
    )
    while True:
        for x, y in loader:
            yield normalise(x).numpy(), y.numpy()


def rows(settings: Settings) -> Batches:
    return batches_of([decoders.SimpleRGBImageDecoder()], settings)


def jpegs(settings: Settings) -> Batches:
    crop = decoders.RandomResizedCropRGBImageDecoder((CROP, CROP))
    return batches_of([crop, transforms.RandomHorizontalFlip()], settings)
