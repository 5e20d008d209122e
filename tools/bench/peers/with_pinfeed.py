"""pinfeed's own Python package, for comparison with its command line."""

from collections.abc import Iterator
from typing import Any

import pinfeed
from common import CROP, MEAN, STD, Settings

UPLOADS = True  # its batches are already on the device


def steps_of(source: Any, settings: Settings) -> Iterator[None]:
    tensors = {"mean": MEAN.tolist(), "std": STD.tolist(), "layout": "chw"}
    loader = pinfeed.DataLoader(
        source,
        settings.batch,
        shuffle=True,
        drop_last=True,
        device="opencl:cpu",
        **(tensors if settings.normalise else {}),
    )
    while True:
        for _ in loader:
            yield


def rows(settings: Settings) -> Iterator[None]:
    paths = {name: settings.data / f"{settings.dataset}_{name}.npy" for name in "xy"}
    return steps_of(pinfeed.open({k: str(p) for k, p in paths.items() if p.exists()}), settings)


def jpegs(settings: Settings) -> Iterator[None]:
    source = pinfeed.open(str(settings.data / "jpeg"), random_resized_crop=CROP, flip=True)
    return steps_of(source, settings)


def cells(settings: Settings) -> Iterator[None]:
    return steps_of(pinfeed.open(str(settings.h5ad), obs="label"), settings)
