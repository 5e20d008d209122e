"""DALI in CPU mode."""

from collections.abc import Callable
from typing import Any

import numpy as np
from common import CROP, MEAN, STD, Batches, Settings, load_rows, shuffled
from nvidia.dali import fn, pipeline_def

REUSES_OUTPUT = True  # at its next run()


def batches_of(read: Callable[[], tuple[Any, Any, Any]], settings: Settings) -> Batches:
    @pipeline_def(batch_size=settings.batch, num_threads=settings.workers, device_id=None, seed=1)
    def graph() -> tuple[Any, Any]:
        x, y, flip = read()
        if settings.normalise:
            x = fn.crop_mirror_normalize(x, mean=MEAN.tolist(), std=STD.tolist(), mirror=flip)
        return x, y

    pipeline = graph()
    while True:
        yield [np.asarray(output.as_tensor()) for output in pipeline.run()]


def rows(settings: Settings) -> Batches:
    def read() -> tuple[Any, Any, Any]:  # DALI's own .npy reader wants a file for each sample
        xs, ys = load_rows(settings)
        source = ((xs.take(i, 0), ys[i, None]) for i in shuffled(len(xs), settings.batch))
        return *fn.external_source(source, num_outputs=2, layout=["HWC", ""], no_copy=True), 0

    return batches_of(read, settings)


def jpegs(settings: Settings) -> Batches:
    def read() -> tuple[Any, Any, Any]:
        x, y = fn.readers.file(file_root=str(settings.data / "jpeg"), shuffle_after_epoch=True)
        x = fn.decoders.image_random_crop(
            x, random_area=[0.08, 1.0], random_aspect_ratio=[3 / 4, 4 / 3], num_attempts=10
        )
        return fn.resize(x, size=[CROP, CROP]), y, fn.random.coin_flip()

    return batches_of(read, settings)
