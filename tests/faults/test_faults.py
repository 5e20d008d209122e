"""Fails each allocation, read, thread and OpenCL call in turn, for every kind of source."""

import gzip
import json
import os
import struct
import tarfile

import numpy as np
import pytest

TARGETS = "--masks=mask --views=2 --view_op=1:random-rotation:degrees=9"
RECIPE = (
    "--op=random-resized-crop:size=8:interpolation=bicubic --op=rand-augment "
    "--op=color-jitter:hue=0.1 --op=gaussian-blur:kernel_size=3 --op=random-erasing:p=1 "
    "--op=cut-mix --op=mix-up --std=60"
)
# A device sees kinds of field, and no formats. So these stand for the rest in its own sweep.
FIELD_JOBS = [
    "@arrays",
    "--inline --balance --normalise @arrays",
    "@stream",
    "--normalise @ragged",
    "@sparse",
    "--crop-array a.npy",
    "--seq_len=4 --position_ids=on --io=read corpus.idx",
    "--documents=on --max_length=6 --bucket=on --bucket_size=2 --io=read corpus.idx",
    "--skip --crop damaged.csv",
    "--crop captioned.tar caption=captioned.tar:txt",
    "--obs csr.h5ad",
]
JOBS = [
    "@callback",
    "--inline --subset --mean=1,2,3 --std=2 --genes=a,b --pad=y=-1 @arrays",
    "x=a.npy x=a.npy y=both.idx.gz",
    "--read fortran.npy",
    "--mix=3,1 stored.npz deflated.npz",
    "stored.npz",
    "--read deflated.npz",
    "--documents=on --max_length=6 --pack=4 --io=read corpus.idx corpus.idx",
    "--seq_len=4 --token_dtype=uint16 --eod_token=3 bare.bin corpus.bin",
    "csr.npz",
    "tensors.safetensors",
    "--normalise pictures",
    "--crop --read pictures",
    "--skip rarer",
    "--crop list.csv",
    "--crop shard-{0..1}.tar",
    "--crop ids.jsonl",
    "--crop table.txt:2-",
    "--crop classes.tar other=pictures",
    "rows",
    "--read shard.tgz",
    "--read --inner --obs csr.h5ad dense.h5ad",
    "csc.h5ad",
    "--io=read --patch=2x2 --packed_values=unpack scaled.h5:a y=a.npy",
    "--crop-array --patch=2x2 a.npy",
    "--inline --table saved parts",
    "--obs nested.h5mu:mod/rna",
    "--inline --read --obs cells.zarr",
    "fortran.zarr.zip",
    f"{TARGETS} coco.json",
    f"{TARGETS} labels mask=images",
    "sounds",
    "--sample_rate=8000 --max_duration=0.01 --on_error=skip speech.csv",
    "--two-epochs --inline --random_resized_crop=8 pictures",
    "--inline kept.tar hollow.tar",
]
# libpng and zlib allocate through pinfeed. docs/failures.md says why some others are missing.
LIBRARY_JOBS = [
    ("libjpeg.", "--skip --crop codecs"),
    ("libwebp.", "--skip --crop codecs"),
    ("libgif.", "--skip --crop rarer"),
    ("libdeflate.", "--skip codecs"),
    ("libdeflate.", "--skip --crop members.tgz"),
    ("libdeflate.", "deflated.npz"),
    ("libdeflate.", "csr.h5ad"),
    ("libzstd.", "nested.h5mu:mod/rna"),
    ("libjansson.", "tensors.safetensors"),
    # ASan cannot start a thread without memory from libc.
    ("libc.", "--inline --skip --crop codecs"),
    ("libc.", "--inline --read --skip --crop shard-*.tar"),
]


def write_arrays(folder, rng):
    import scipy.sparse
    from safetensors.numpy import save_file

    x = rng.integers(0, 255, (4, 5, 3), np.uint8)
    np.save(folder / "a.npy", x)
    np.save(folder / "fortran.npy", np.asfortranarray(x.astype(">i2")))
    (folder / "both.idx.gz").write_bytes(gzip.compress(struct.pack(">II", 0x801, 8) + b"01234567"))
    np.arange(10, dtype="u2").tofile(folder / "bare.bin")
    np.arange(13, dtype="i4").tofile(folder / "corpus.bin")
    index = struct.pack("<9sQB2Q2i5q", b"MMIDIDX", 1, 4, 2, 3, 6, 7, 0, 24, 0, 1, 2)
    (folder / "corpus.idx").write_bytes(index)
    for name in "saved", "parts":
        (folder / name).mkdir()
        (folder / name / "train.parquet").write_bytes(b"PAR1")
    (folder / "saved" / "dataset_info.json").touch()
    (folder / "saved" / "state.json").write_text('{"_data_files": [{"filename": "train.parquet"}]}')
    np.savez(folder / "stored.npz", x=x, y=np.arange(4))
    np.savez_compressed(folder / "deflated.npz", x=x, y=np.arange(4))
    scipy.sparse.save_npz(folder / "csr.npz", scipy.sparse.csr_matrix(x[:, :, 0] % 3))
    save_file(
        {"x": x, "a_name_that_outgrows_the_parser_s_buffer": np.arange(4)},
        folder / "tensors.safetensors",
    )


def write_images(folder, rng):
    from PIL import Image

    names = ["cat/0.jpg", "cat/1.png", "dog/2.webp", "dog/3.jpg"]
    for number, name in enumerate(names):
        path = folder / "pictures" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 255, (16 + number, 20, 3), np.uint8)).save(path)
    (folder / "list.csv").write_text("".join(f"pictures/{name},{name[:3]}\n" for name in names))
    (folder / "cut.jpg").write_bytes((folder / "pictures" / names[0]).read_bytes()[:-99])
    (folder / "damaged.csv").write_text((folder / "list.csv").read_text() + "cut.jpg,cat\n")
    (folder / "label").write_text("1")
    ids = (json.dumps({"id": f"pictures/{name[:5]}", "label": name[:3]}) for name in names)
    (folder / "ids.jsonl").write_text("\n".join(ids))
    (folder / "table.txt").write_text("A B\n" + "".join(f"pictures/{n} 1 0.5\n" for n in names))
    with tarfile.open(folder / "classes.tar", "w") as tar:
        for name in reversed(names):
            tar.add(folder / "pictures" / name, name)
    with tarfile.open(folder / "captioned.tar", "w") as tar:
        for name in names:
            tar.add(folder / "pictures" / name, name[4:])
            tar.add(folder / "list.csv", name[4] + ".txt")
    (folder / "rows" / "a").mkdir(parents=True)
    for number in range(2):
        np.save(folder / "rows" / "a" / f"{number}.npy", np.full(3, number))
    for shard, mode in (("shard-0.tar", "w"), ("shard-1.tar", "w"), ("shard.tgz", "w:gz")):
        with tarfile.open(folder / shard, mode) as tar:
            for name in names:
                tar.add(folder / "pictures" / name, name[4:])
                tar.add(folder / "label", name[4] + ".cls")


def write_sounds(folder, rng):
    import soundfile

    (folder / "sounds").mkdir()
    names = ["0.wav", "1.flac", "2.mp3", "3.ogg"]
    for name in names:
        soundfile.write(folder / "sounds" / name, rng.uniform(-0.5, 0.5, 900), 16000)
    rows = (f"sounds/{name},some words,{name[2]}\n" for name in [*names, "gone.wav"])
    (folder / "speech.csv").write_text("path,text,class\n" + "".join(rows))


def write_targets(folder, rng):
    from PIL import Image

    for name in "images", "labels":
        (folder / name).mkdir()
    Image.fromarray(rng.integers(0, 255, (6, 8), np.uint8)).save(folder / "images" / "0.png")
    (folder / "labels" / "0.txt").write_text("0 .5 .5 .5 .5")
    (folder / "labels" / "classes.txt").write_text("cat")
    cat = {"category_id": 1, "bbox": [1, 1, 4, 4], "segmentation": [[1, 1, 5, 1, 5, 5]]}
    document = {
        "images": [{"id": 0, "file_name": "0.png", "width": 8, "height": 6}],
        "annotations": [{"image_id": 0, **cat}],
        "categories": [{"id": 1, "name": "cat"}],
    }
    (folder / "coco.json").write_text(json.dumps(document))


def write_codecs(folder, rng):
    """An image for each way in which a codec allocates."""
    from PIL import Image, PngImagePlugin

    clear = Image.fromarray(rng.integers(0, 255, (16, 20, 4), np.uint8))
    solid = clear.convert("RGB")
    profile = PngImagePlugin.PngInfo()
    profile.add_text("Raw profile type exif", "\nexif\n2\n4949", zip=True)
    (folder / "codecs").mkdir()
    for name, image, options in (
        ("plain.jpg", solid, {}),
        ("progressive.jpg", solid, {"progressive": True}),
        ("lossy.webp", solid, {}),
        ("alpha.webp", clear, {}),  # noise, so that its alpha is stored without compression
        ("profile.png", solid.resize((16, 16)), {"pnginfo": profile}),
    ):
        image.save(folder / "codecs" / name, **options)
    (folder / "rarer").mkdir()
    for name, image, options in (
        ("gif.jpg", solid, {"format": "GIF"}),
        ("a.bmp", solid, {}),
        ("deep.pgm", solid.convert("I;16"), {}),
        ("plain.tif", solid, {}),
        ("lzw.tif", solid.convert("P"), {"compression": "tiff_lzw"}),
    ):
        image.save(folder / "rarer" / name, **options)
    png = (folder / "codecs" / "profile.png").read_bytes()
    (folder / "0.png.gz").write_bytes(gzip.compress(png))
    with tarfile.open(folder / "members.tgz", "w:gz") as tar:
        tar.add(folder / "0.png.gz", "0.png.gz")


def write_kept(folder, rng):
    """Just enough for the disk cache to keep each of its kinds, and for two walks at once."""
    from PIL import Image

    Image.fromarray(rng.integers(0, 255, (8, 8, 3), np.uint8)).save(folder / "kept.jpg")
    os.truncate(folder / "kept.jpg", 8192)
    (folder / ".hollow").write_bytes(bytes(16 << 20))
    for shard, count in ("kept.tar", 255), ("hollow.tar", 1):
        with tarfile.open(folder / shard, "w") as tar:
            for number in range(count):
                tar.add(folder / "kept.jpg", f"{number}.jpg")
            if count == 1:
                tar.add(folder / ".hollow", ".hollow")


def write_cells(folder, rng):
    import anndata
    import h5py
    import numcodecs
    import pandas as pd
    import scipy.sparse
    import zarr

    x = rng.poisson(0.7, (5, 6)).astype(np.float32)
    obs = pd.DataFrame({"kind": pd.Categorical(list("abcab")), "depth": range(5)}, list("01234"))
    for name, matrix, genes, compression in (
        ("csr", scipy.sparse.csr_matrix(x), "ABCDEF", "gzip"),
        ("csc", scipy.sparse.csc_matrix(x), "ABCDEF", None),
        ("dense", x, "FEDCXY", "lzf"),
    ):
        cells = anndata.AnnData(matrix, obs=obs, var=pd.DataFrame(index=list(genes)))
        cells.write_h5ad(folder / f"{name}.h5ad", compression=compression)
    store = zarr.create_group(folder / "cells.zarr")
    anndata.io.write_elem(store, "obs", obs)
    shards = {"chunks": (8,), "shards": (16,)}
    anndata.io.write_elem(store, "X", scipy.sparse.csr_matrix(x), dataset_kwargs=shards)
    with zarr.storage.ZipStore(folder / "fortran.zarr.zip", mode="w", compression=8) as store:
        zarr.create_array(store, data=x, chunks=(3, 4), zarr_format=2, order="F", fill_value=1)
    with h5py.File(folder / "scaled.h5", "w") as file:
        scaled = file.create_dataset(
            "a", data=np.ones((4, 5, 3), "u1"), chunks=(1, 2, 2), shuffle=True
        )
        scaled.attrs["scale_factor"] = 0.5
    with h5py.File(folder / "nested.h5mu", "w") as file:
        anndata.io.write_elem(file.create_group("mod"), "rna", cells)
        del file["mod/rna/X"]
        zstd = {"chunks": x.shape, "compression": 32015, "allow_unknown_filter": True}
        matrix = file.create_dataset("mod/rna/X", x.shape, x.dtype, **zstd)
        matrix.id.write_direct_chunk((0, 0), numcodecs.Zstd().encode(x))


@pytest.fixture(scope="module")
def fail_each(build, watched, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    for write in (write_arrays, write_images, write_targets, write_codecs, write_cells):
        write(folder, np.random.default_rng(0))
    write_sounds(folder, np.random.default_rng(0))
    write_kept(folder, np.random.default_rng(0))

    def run(faults, job, env):
        command = [build / "tests" / "faults" / "fail_each", faults, *job.split()]
        done = watched(command, timeout=240, cwd=folder, env=os.environ | env)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "faults became errors" in done.stdout
        assert all(line.startswith("[") for line in done.stderr.splitlines()), "a library printed"

    return run


@pytest.mark.parametrize(
    "job", [*FIELD_JOBS, *JOBS, pytest.param(f"{RECIPE} pictures", id="recipe")]
)
def test_system_faults(fail_each, job):
    fail_each("system", job, {})


@pytest.mark.parametrize(("library", "job"), LIBRARY_JOBS)
def test_allocations_inside_libraries(fail_each, library, job):
    fail_each(library, job, {})


@pytest.mark.parametrize(
    "job",
    [
        *FIELD_JOBS,
        "--zero-copy --normalise @arrays",
        "--device-ops --crop-array a.npy",
        "--two-epochs --device-decode pictures",
        pytest.param(f"--device-ops {RECIPE} pictures", id="recipe"),
    ],
)
def test_opencl_faults(fail_each, simdevice, job):
    env = {"PINFEED_DEVICE": "opencl", "PINFEED_OPENCL_SVM": "0", "PINFEED_SIMDEVICE": "unified=1"}
    fail_each("opencl", job, simdevice | env)
