"""Whole jobs in Python, through pinfeed. jobs_peers.py has the other side of each."""

from typing import Any

import pinfeed
import pinfeed.torch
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
    timm_folder,
)
from pinfeed import ops

UPLOADS = True  # a job ends with torch tensors on the CPU


def load(dataset: Any, settings: Settings, **options: Any) -> Batches:
    return epochs_of(
        pinfeed.torch.DataLoader(
            dataset, settings.batch, shuffle=True, drop_last=True, device="cpu", **options
        )
    )


def evaluation(settings: Settings) -> Batches:
    return load(timm_folder(settings, EVALUATION), settings, native=True)


def training(settings: Settings) -> Batches:
    return load(timm_folder(settings, TRAINING), settings, native=True)


def small_images(settings: Settings) -> Batches:
    augment = [ops.RandomCrop(32, padding=4), ops.RandomHorizontalFlip()]
    tensors = {"mean": MEAN.tolist(), "std": STD.tolist(), "layout": "chw"}
    return load(settings.data / "small_x.npy", settings, augment=augment, **tensors)


def parquet(settings: Settings) -> Batches:
    path = settings.data / "photos.parquet"
    return load(path, settings, random_resized_crop=CROP, flip=True, layout="chw")


def tokens(settings: Settings) -> Batches:
    return load(settings.data / "tokens.bin", settings, seq_len=WINDOW, token_dtype="uint16")


def documents(settings: Settings) -> Batches:
    return load(settings.data / "documents", settings, dtype="int64")


def speech(settings: Settings) -> Batches:
    return load(settings.data / settings.variant, settings, sample_rate=SPEECH_RATE)


def patches(settings: Settings) -> Batches:
    volumes = f"{settings.data}/volumes.h5:ct"
    return load(volumes, settings, patch=(PATCH,) * 3, memory_budget="64M")
