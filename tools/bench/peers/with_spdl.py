"""SPDL: a pipeline of threads, each of which makes whole batches."""

import ctypes
import itertools
import math
import random
import sys
from collections.abc import Callable, Sequence

import numpy as np
import spdl.io
import torch
from common import CROP, Batches, Settings, list_jpegs, load_rows, shuffled, torch_normaliser
from spdl.pipeline import PipelineBuilder


def ring_depth(settings: Settings) -> int:
    """Batches in the making, in the pipeline's two queues and between them, and being uploaded."""
    return settings.workers + 7


def batches_of(
    load: Callable[[np.ndarray], Sequence[np.ndarray]], length: int, settings: Settings
) -> Batches:
    normalise = torch_normaliser(settings, ring_depth(settings))

    def make(index: np.ndarray) -> Sequence[np.ndarray]:
        x, *labels = load(index)
        return normalise(torch.from_numpy(x)).numpy(), *labels

    pipeline = (
        PipelineBuilder()
        .add_source(shuffled(length, settings.batch))
        .pipe(make, concurrency=settings.workers)
        .add_sink(2)
        .build(num_threads=settings.workers + 1)
    )
    with pipeline.auto_stop():
        yield from pipeline


def rows(settings: Settings) -> Batches:
    x, y = load_rows(settings)
    shape = (ring_depth(settings), settings.batch, *x.shape[1:])
    ring = itertools.cycle(list(np.empty(shape, x.dtype)))
    return batches_of(lambda i: (x.take(i, 0, next(ring), "clip"), y[i]), len(x), settings)


def random_filter(width: int, height: int) -> str:
    """RandomResizedCrop and RandomHorizontalFlip, as an FFmpeg filter."""
    box = f"{width}:{height}"
    for _ in range(10):
        area, ratio = width * height * random.uniform(0.08, 1), (4 / 3) ** random.uniform(-1, 1)
        w, h = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if w <= width and h <= height:
            box = f"{w}:{h}:{random.randint(0, width - w)}:{random.randint(0, height - h)}"
            break
    flip = ",hflip" * random.getrandbits(1)
    return f"crop={box},scale={CROP}:{CROP}:flags=bilinear,format=pix_fmts=rgb24{flip}"


def jpegs(settings: Settings) -> Batches:
    files = list_jpegs(settings.data)
    labels = np.array([label for _, label in files])

    def decode_with_ffmpeg(index: np.ndarray) -> Sequence[np.ndarray]:
        frames = []
        for i in index:
            packets = spdl.io.demux_image(files[i][0].read_bytes())
            geometry = random_filter(packets.width, packets.height)
            frames.append(spdl.io.decode_packets(packets, filter_desc=geometry))
        return spdl.io.to_numpy(spdl.io.convert_frames(frames)), labels[index]

    if settings.variant == "ffmpeg":
        # SPDL's wheel looks for FFmpeg on the system's path, not in its own environment.
        ctypes.CDLL(f"{sys.prefix}/lib/libavdevice.so")
        return batches_of(decode_with_ffmpeg, len(files), settings)

    from with_torch import image_folder

    folder = image_folder(settings)
    shape = (ring_depth(settings), settings.batch, 3, CROP, CROP)
    ring = itertools.cycle(list(torch.empty(shape, dtype=torch.uint8).permute(0, 1, 3, 4, 2)))

    def decode_with_torchvision(index: np.ndarray) -> Sequence[np.ndarray]:
        out = next(ring)
        for row, i in zip(out, index, strict=True):
            row.copy_(folder[i][0])
        return out.numpy(), labels[index]

    return batches_of(decode_with_torchvision, len(files), settings)
