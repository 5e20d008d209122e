"""What is measured, and against what. README.md describes each workload in words."""

from typing import NamedTuple

NORMALISE = "--dtype float32 --layout chw --mean 123.675,116.28,103.53 --std 58.395,57.12,57.375"
SMALL = "x=small_x.npy y=small_y.npy"
BIG = "x=big_x.npy y=big_y.npy"
JPEG = f"jpeg --random-resized-crop 224 --flip {NORMALISE}"


class Conversion(NamedTuple):
    environment: str
    module: str
    dataset: str
    variant: str = ""


# By the name of the file that each one writes.
CONVERSIONS = {
    "small.beton": Conversion("ffcv", "with_ffcv", "small", "raw"),
    "big.beton": Conversion("ffcv", "with_ffcv", "big", "raw"),
    "jpeg.beton": Conversion("ffcv", "with_ffcv", "jpeg", "jpg"),
    "decoded.beton": Conversion("ffcv", "with_ffcv", "jpeg", "raw"),
    "cells.zarr": Conversion("annbatch", "with_annbatch", "cells"),
}


class Peer(NamedTuple):
    name: str
    environment: str
    module: str
    options: str = ""  # for peers/serve.py: the fastest that a sweep found on two cores
    converted: str = ""


def torch(options: str = "", name: str = "PyTorch DataLoader") -> Peer:
    return Peer(name, "torch", "with_torch", options)


def by_hand(options: str = "") -> Peer:
    return Peer("hand-written PyOpenCL", "torch", "by_hand", options)


def dali_1(options: str) -> Peer:
    return Peer("DALI 1", "dali", "with_dali", options)


def dali_2(options: str) -> Peer:
    return Peer("DALI 2", "dali-current", "with_dali", options)


def spdl(options: str) -> Peer:
    return Peer("SPDL", "spdl", "with_spdl", options)


def ffcv(options: str, converted: str) -> Peer:
    return Peer("FFCV", "ffcv", "with_ffcv", options, converted)


ON_HOST = "--normalise host"
JPEG_PEERS = [
    torch(f"--workers 2 {ON_HOST}", "PyTorch, torchvision"),
    dali_1(f"--workers 3 {ON_HOST}"),
    dali_2(f"--workers 2 {ON_HOST}"),
    spdl(f"--workers 2 {ON_HOST}"),
    by_hand("--workers 2 --normalise device"),
]
ANNLOADER = torch("--threads 2", "AnnLoader, in RAM")
ANNBATCH_IN_RAM = Peer("annbatch, in RAM", "annbatch", "with_annbatch", "--variant 1x4096")
ANNBATCH = Peer("annbatch, runs", "annbatch", "with_annbatch", "--variant 512x2", "cells.zarr")


class Workload(NamedTuple):
    title: str
    dataset: str
    files: str  # a glob of what it reads
    batch: int
    arguments: str  # for `pinfeed run`; none for a whole job in Python
    moves: tuple[int, int] | None  # the bytes that a sample reads and writes; None for JPEG
    peers: list[Peer]
    variants: dict[str, str]  # of pinfeed, besides the default, with their arguments
    fill_batches: int = 0  # those that only fill a cache, or make checkpoints


def job(title: str, function: str, files: str, batch: int, peer: str, fill: int = 0) -> Workload:
    """`function` is its name in peers/jobs_pinfeed.py and peers/jobs_peers.py."""
    other = Peer(peer, "torch", "jobs_peers", f"--workers 2 --variant {files}")
    return Workload(title, function, files, batch, "", None, [other], {}, fill)


def speech(title: str, folder: str) -> Workload:
    return job(title, "speech", folder, 32, "soundfile and soxr")


STAGED = {"pinfeed, staged": "--transfer staged"}
CELL_BYTES = (11_200, 80_000)
WORKLOADS = {
    "A1": Workload(
        "32 x 32 arrays, copied", "small", "small_*", 256, SMALL, (3072, 3072),
        [torch(), dali_2("--workers 1"), spdl("--workers 2"), ffcv("--workers 1", "small.beton"),
         by_hand()],
        STAGED,
    ),
    "A2": Workload(
        "32 x 32 arrays, normalised", "small", "small_*", 256, f"{SMALL} {NORMALISE}",
        (3072, 12_288),
        [torch(f"--threads 2 {ON_HOST}"), dali_2(f"--workers 2 {ON_HOST}"),
         spdl(f"--workers 2 {ON_HOST}"), ffcv("--workers 2 --normalise own", "small.beton"),
         by_hand("--normalise device")],
        STAGED,
    ),
    "B1": Workload(
        "224 x 224 arrays, copied", "big", "big_*", 64, BIG, (150_528, 150_528),
        [torch(), dali_2("--workers 1"), spdl("--workers 2"), ffcv("--workers 1", "big.beton"),
         by_hand()],
        STAGED,
    ),
    "B2": Workload(
        "224 x 224 arrays, normalised", "big", "big_*", 64, f"{BIG} {NORMALISE}",
        (150_528, 602_112),
        [torch(f"--threads 2 {ON_HOST}"), dali_1(f"--workers 2 {ON_HOST}"),
         dali_2(f"--workers 2 {ON_HOST}"), spdl(f"--workers 2 {ON_HOST}"),
         ffcv("--workers 2 --normalise own", "big.beton"), by_hand("--normalise device")],
        STAGED,
    ),
    "C": Workload(
        "JPEG files, augmented", "jpeg", "jpeg/*/*", 64, JPEG, None,
        [*JPEG_PEERS, ffcv("--workers 2 --normalise own", "jpeg.beton")],
        STAGED,
        fill_batches=32,
    ),
    "C-cached": Workload(
        "JPEG files, cached", "jpeg", "jpeg/*/*", 64, f"{JPEG} --cache",
        (240_000, 602_112),  # it reads the average crop
        [*JPEG_PEERS, ffcv("--workers 2 --normalise own", "decoded.beton")],
        {},
        fill_batches=62,
    ),
    "D1": Workload(
        "Sparse cells", "cells", "cells.h5ad", 128, "cells.h5ad --obs label", CELL_BYTES,
        [ANNLOADER, ANNBATCH_IN_RAM, ANNBATCH, by_hand()],
        STAGED,
    ),
    "D2": Workload(
        "Sparse cells, gzipped", "cells_gzip", "cells_gzip.h5ad", 128,
        "cells_gzip.h5ad --obs label", CELL_BYTES,
        [ANNLOADER, ANNBATCH_IN_RAM, ANNBATCH, by_hand()],
        {},
        fill_batches=390,
    ),
    "D2-tight": Workload(
        "Sparse cells, gzipped, in 128 MiB", "cells_gzip", "cells_gzip.h5ad", 128,
        "cells_gzip.h5ad --obs label --memory-budget 128M", CELL_BYTES,
        [torch("--workers 2 --variant backed", "AnnLoader, backed"), ANNBATCH,
         by_hand("--variant backed")],
        {"pinfeed, runs": "--block-size 128"},
    ),
    "zarr": Workload(
        "Sparse cells in annbatch's zarr, in 128 MiB", "cells", "converted/cells.zarr", 128,
        "converted/cells.zarr/dataset_* --obs label --block-size 32 --memory-budget 128M",
        CELL_BYTES,
        [ANNBATCH._replace(options="--variant 32x64")],
        {},
    ),
    "tiny": Workload(
        "One 64-byte row a batch", "tiny", "tiny_*", 1, "tiny_x.npy", (64, 64),
        [torch(), by_hand()],
        STAGED,
    ),
    "eval": job("JPEG files, timm's evaluation", "evaluation", "jpeg", 64, "timm", 32),
    "recipe": job("JPEG files, RandAugment and erasing", "training", "jpeg", 64, "timm", 32),
    "parquet": job("JPEGs in Parquet, augmented", "parquet", "photos.parquet", 64, "datasets", 32),
    "cifar": job("32 x 32 arrays, augmented", "small_images", "small_x.npy", 256, "batched torch"),
    "tokens": job("Windows of 1,024 tokens", "tokens", "tokens.bin", 64, "batched NumPy", 3000),
    "documents": job("Documents, padded", "documents", "documents", 64, "datasets"),
    "wav": speech("WAV at 16 kHz", "wav-16000"),
    "flac": speech("FLAC at 16 kHz", "flac-16000"),
    "mp3": speech("MP3 at 48 kHz, resampled", "mp3-48000"),
    "patches": job("Patches of gzipped volumes", "patches", "volumes.h5", 8, "h5py"),
}  # fmt: skip

# The report has a table for each.
KINDS = {
    "Image jobs in PyTorch": ["eval", "recipe", "parquet", "cifar"],
    "Language": ["tokens", "documents"],
    "Speech": ["wav", "flac", "mp3"],
    "Volumes": ["patches"],
    "JPEG files into OpenCL": ["C", "C-cached"],
    "Arrays into OpenCL": ["A1", "A2", "B1", "B2", "tiny"],
    "Cells into OpenCL": ["D1", "D2", "D2-tight", "zarr"],
}

# The file that the limit of each dataset reads.
LIMIT_FILES = {
    "small": "small_x.npy",
    "big": "big_x.npy",
    "tiny": "tiny_x.npy",
    "jpeg": "big_x.npy",
    "cells": "cells.h5ad",
    "cells_gzip": "cells.h5ad",
}
SAMPLES = {"small": 50_000, "big": 8000, "jpeg": 2000, "cells": 50_000}
