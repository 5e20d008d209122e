"""Writes whatever is missing of the benchmark's data, always with the same content."""

import argparse
import os
import shutil
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import anndata
import datasets
import h5py
import numpy as np
import pandas as pd
import soundfile
from PIL import Image

PHOTOS = [
    ("skimage", "data/astronaut.png"),
    ("skimage", "data/motorcycle_left.png"),
    ("skimage", "data/hubble_deep_field.jpg"),
    ("skimage", "data/ihc.png"),
    ("skimage", "data/coffee.png"),
    ("skimage", "data/chelsea.png"),
    ("skimage", "data/rocket.jpg"),
    ("sklearn", "datasets/images/china.jpg"),
    ("sklearn", "datasets/images/flower.jpg"),
]
CELLS, GENES, DENSITY = 50_000, 20_000, 0.07
VOCABULARY = 50_257
BLOCK = 500  # rows that are made at once


def write_rows(path: Path, labels: Path | None, shape: tuple[int, ...], seed: int) -> None:
    rng = np.random.default_rng(seed)
    with path.open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(shape[0] // BLOCK):
            file.write(rng.bit_generator.random_raw(BLOCK * int(np.prod(shape[1:])) // 8))
    if labels:
        np.save(labels, rng.integers(0, 10, shape[0], dtype=np.int64))


def write_jpegs(root: Path, count: int) -> None:
    """Crops of real photos, with film grain to bring them near ImageNet's 100 KB."""
    photos = [
        Image.open(Path(find_spec(package).origin).parent / path).convert("RGB")
        for package, path in PHOTOS
    ]
    grain = np.random.default_rng(2).normal(0, 13, (1024, 1024, 1)).astype(np.int16)

    def write(i: int) -> None:
        rng = np.random.default_rng([3, i])
        photo = photos[i % len(photos)]
        w, h = int(rng.integers(470, 531)), int(rng.integers(345, 406))
        if rng.random() < 0.25:
            w, h = h, w
        zoom = min(photo.width / w, photo.height / h) * rng.uniform(0.7, 0.999)
        x, y = rng.uniform(0, photo.width - w * zoom), rng.uniform(0, photo.height - h * zoom)
        cut = photo.resize((w, h), Image.BICUBIC, (x, y, x + w * zoom, y + h * zoom))
        left, top = rng.integers(0, 480, 2)
        pixels = (np.asarray(cut) + grain[top : top + h, left : left + w]).clip(0, 255)
        folder = root / f"class{i % len(photos)}"
        folder.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(pixels.astype(np.uint8))
        image.save(folder / f"{i:05}.jpg", quality=90, subsampling="4:2:0")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(count)))


def cell_block(number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count-like values. A few genes are common and most are rare, and depth varies by cell."""
    popularity = np.random.default_rng(4).lognormal(0, 1, GENES).astype(np.float32)
    popularity *= DENSITY / popularity.mean()
    rng = np.random.default_rng([5, number])
    depth = rng.uniform(0.5, 1.52, (BLOCK, 1)).astype(np.float32)
    stored = rng.random((BLOCK, GENES), np.float32) < depth * popularity
    columns = (np.flatnonzero(stored) % GENES).astype(np.int32)
    return stored.sum(1), columns, rng.geometric(0.55, columns.size).astype(np.float32)


@cache
def cell_matrix() -> list[np.ndarray]:
    """Each row's count of stored values, then the columns and the values."""
    with ThreadPoolExecutor(2) as pool:
        blocks = pool.map(cell_block, range(CELLS // BLOCK))
        return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def write_deflated(dataset: h5py.Dataset, array: np.ndarray) -> None:
    """At h5py's default level, but on every CPU."""
    step = dataset.chunks[0]

    def deflate(start: int) -> bytes:
        return zlib.compress(array[start : start + step].tobytes().ljust(4 * step, b"\0"), 4)

    starts = range(0, array.size, step)
    with ThreadPoolExecutor() as pool:
        for start, chunk in zip(starts, pool.map(deflate, starts), strict=True):
            dataset.id.write_direct_chunk((start,), chunk)


def write_cells(path: Path, repeats: int = 1, compression: str | None = None) -> None:
    counts, columns, values = cell_matrix()
    cells = CELLS * repeats
    anndata.AnnData(
        obs=pd.DataFrame({"label": np.arange(cells) % 10}, [f"c{i}" for i in range(cells)]),
        var=pd.DataFrame(index=[f"g{i}" for i in range(GENES)]),
    ).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        x = file.create_group("X")
        x.attrs.update(
            {"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": (cells, GENES)}
        )
        x["indptr"] = np.concatenate([[0], np.tile(counts, repeats).cumsum()]).astype(np.int32)
        for key, array in (("data", values), ("indices", columns)):
            # chunks=True is h5py's own guess, which is what write_h5ad gives a user.
            layout = {"chunks": True, "maxshape": (None,), "compression": compression}
            dataset = x.create_dataset(key, (array.size * repeats,), array.dtype, **layout)
            if compression:
                write_deflated(dataset, np.tile(array, repeats))
                continue
            for start in range(0, dataset.size, array.size):
                dataset[start : start + array.size] = array


def write_tokens(path: Path) -> None:
    np.random.default_rng(6).integers(VOCABULARY, size=200_000_000, dtype=np.uint16).tofile(path)


def write_documents(path: Path) -> None:
    rng = np.random.default_rng(7)
    lengths = np.clip(rng.lognormal(np.log(200), 0.7, 100_000), 8, 1024).astype(int)
    tokens = [rng.integers(VOCABULARY, size=length, dtype=np.int32) for length in lengths]
    datasets.Dataset.from_dict({"input_ids": tokens}).save_to_disk(path)


def write_parquet(path: Path, jpegs: Path) -> None:
    rows = [
        {"image": {"bytes": file.read_bytes()}, "label": label}
        for label, folder in enumerate(sorted(jpegs.iterdir()))
        for file in sorted(folder.iterdir())
    ]
    features = datasets.Features(image=datasets.Image(), label=datasets.Value("int64"))
    datasets.Dataset.from_list(rows, features).to_parquet(path)


def write_volumes(path: Path) -> None:
    """Random walks along one axis, which deflate about as well as scans do."""
    steps = np.random.default_rng(8).integers(-8, 9, (8, 256, 256, 256), np.int16)
    with h5py.File(path, "w") as file:
        walks = np.add.accumulate(steps, axis=-1, dtype=np.int16)
        file.create_dataset("ct", data=walks, chunks=(1, 32, 32, 32), compression="gzip")


def write_clips(folder: Path, extension: str, rate: int) -> None:
    """32 clips of 2 to 10 s under 128 names each: a gliding buzz in syllables, over faint noise."""
    folder.mkdir()
    for number in range(32):
        rng = np.random.default_rng(number)
        t = np.arange(int(rng.uniform(2, 10) * rate)) / rate
        phase = 2 * np.pi * rng.uniform(90, 220) * (t + 0.02 * np.sin(5 * t))
        buzz = sum(np.sin(k * phase) / k for k in range(1, 12)) * np.sin(9 * t) ** 2
        path = folder / f"{number}.{extension}"
        soundfile.write(path, 0.2 * buzz + rng.normal(0, 0.003, len(t)), rate)
        for copy in range(1, 128):
            os.link(path, path.with_stem(f"{number}-{copy}"))


def copy_jpegs(root: Path, originals: Path, repeats: int) -> None:
    for repeat in range(repeats):
        for folder in originals.iterdir():
            shutil.copytree(folder, root / f"{folder.name}-{repeat}")


def write_listing(root: Path) -> None:
    """As many names as ImageNet has, and as long. A folder's names are links to one image."""
    for number in range(1000):
        folder = root / f"{number:04}"
        folder.mkdir(parents=True)
        names = [folder / f"n{number:08}_{i * 37}.JPEG" for i in range(1300)]
        Image.new("RGB", (8, 8)).save(names[0], "JPEG")
        for name in names[1:]:
            os.link(names[0], name)


def ensure(path: Path, write: Callable[[Path], None]) -> None:
    """Only a finished file or folder gets its name."""
    if not path.exists():
        print(f"writing {path}", flush=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"unfinished-{path.name}")
        shutil.rmtree(unfinished, ignore_errors=True)
        write(unfinished)
        unfinished.rename(path)


def ensure_arrays_and_cells(out: Path, times: int) -> None:
    for seed, (name, count, side) in enumerate([("small", 50_000, 32), ("big", 8000, 224)]):
        shape, labels = (count * times, side, side, 3), out / f"{name}_y.npy"
        ensure(out / f"{name}_x.npy", partial(write_rows, labels=labels, shape=shape, seed=seed))
    ensure(out / "cells.h5ad", partial(write_cells, repeats=times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    out = options.out
    ensure_arrays_and_cells(out, 1)
    ensure(out / "cells_gzip.h5ad", partial(write_cells, compression="gzip"))
    ensure(out / "tiny_x.npy", partial(write_rows, labels=None, shape=(100_000, 64), seed=2))
    ensure(out / "jpeg", partial(write_jpegs, count=2000))
    ensure(out / "photos.parquet", partial(write_parquet, jpegs=out / "jpeg"))
    ensure(out / "tokens.bin", write_tokens)
    ensure(out / "documents", write_documents)
    ensure(out / "volumes.h5", write_volumes)
    for extension, rate in ("wav", 16000), ("flac", 16000), ("mp3", 48000):
        ensure(out / f"{extension}-{rate}", partial(write_clips, extension=extension, rate=rate))
    if options.large:
        ensure_arrays_and_cells(out / "tenfold", 10)
        ensure(out / "tenfold" / "jpeg", partial(copy_jpegs, originals=out / "jpeg", repeats=10))
        ensure(out / "listing", write_listing)


if __name__ == "__main__":
    main()
