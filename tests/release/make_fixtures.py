"""Shows how fixtures/ was made, and adds the files that it lacks.

Encoders change their bytes from version to version, so a file that exists is never rewritten.
"""

import gzip
import io
import zlib

import h5py
import numpy as np
from job_inputs import FIXTURES, counts, noise, png, png_chunk
from PIL import Image
from scipy import sparse


def photo(name, width=45, height=34):
    coarse = Image.fromarray(noise(name, (5, 6, 3)))
    smooth = np.asarray(coarse.resize((width, height), Image.BICUBIC))
    return Image.fromarray(smooth ^ (noise(name, (height, width, 1)) > 250) * np.uint8(96))


def exif(orientation):
    tags = Image.Exif()
    tags[0x112] = orientation
    return tags


def encode(name, size=(45, 34), mode="RGB", **options):
    image, out = photo(name, *size), io.BytesIO()
    if "A" in mode:
        image.putalpha(photo(name + "alpha", *size).convert("L"))
    image = image.quantize(2 ** options.get("bits", 6)) if mode == "P" else image.convert(mode)
    image.save(out, Image.registered_extensions()["." + name.split(".")[-1]], **options)
    return out.getvalue()


XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="8"/></x:xmpmeta>'
SMALL = (23, 17)
IMAGES = {
    "grey.jpg": dict(mode="L"),
    "420.jpg": dict(subsampling=2),
    "422.jpg": dict(subsampling=1, size=(31, 50)),
    "444.jpg": dict(subsampling=0),
    "progressive.jpg": dict(progressive=True, size=(70, 67)),
    "restarts.jpg": dict(restart_marker_blocks=2),
    "cmyk.jpg": dict(mode="CMYK"),
    "xmp.jpg": dict(xmp=XMP),
    **{f"exif{n}.jpg": dict(exif=exif(n), size=(37, 26)) for n in range(2, 9)},
    "large.jpg": dict(size=(523, 389), quality=40),
    "large-exif6.jpg": dict(size=(341, 203), quality=40, exif=exif(6)),
    "large-progressive.jpg": dict(size=(163, 250), quality=40, subsampling=0, progressive=True),
    "rgb.png": dict(size=(33, 29)),
    "rgba.png": dict(size=SMALL, mode="RGBA"),
    "grey.png": dict(size=SMALL, mode="L"),
    "grey-alpha.png": dict(size=SMALL, mode="LA"),
    "bilevel.png": dict(size=SMALL, mode="1"),
    "palette.png": dict(size=SMALL, mode="P", transparency=3),
    "palette4.png": dict(size=SMALL, mode="P", bits=4),
    "exif6.png": dict(size=SMALL, exif=exif(6)),
    "lossy.webp": dict(size=(97, 64)),
    "lossless.webp": dict(size=SMALL, lossless=True),
    "alpha.webp": dict(mode="RGBA"),
    "exif5.webp": dict(exif=exif(5)),
}


def images():
    yield from ((name, encode(name, **options)) for name, options in IMAGES.items())
    # Pillow writes none of these.
    yield "rgb16.png", png(noise("rgb16", (9, 11, 3), ">u2"))
    yield "grey16.png", png(noise("grey16", (9, 11, 1), ">u2"))
    yield "interlaced.png", png(noise("interlaced", (13, 10, 3)), interlaced=True)
    tags = exif(8).tobytes()
    text = zlib.compress(b"\nexif\n%8d\n%s\n" % (len(tags), tags.hex().encode()))
    plain = png(noise("ztxt", (9, 14, 3)))
    profile = png_chunk(b"zTXt", b"Raw profile type exif\0\0" + text)
    yield "ztxt8.png", plain[:-12] + profile + plain[-12:]


def text(words):
    return np.array(list(words), h5py.string_dtype())


def group(parent, name, kind, /, **members):
    made = parent.create_group(name)
    made.attrs.update({"encoding-type": kind, "encoding-version": "0.2.0"})
    made.update(members)
    return made


def frame(parent, name, index, **columns):
    made = group(parent, name, "dataframe", _index=text(index), **columns)
    made.attrs.update({"_index": "_index", "column-order": text(columns)})
    return made


def matrix(parent, name, values, form="csr", **storage):
    if form == "dense":
        return parent.create_dataset(name, data=values, **storage)
    packed = sparse.csr_matrix(values.astype(values.dtype.newbyteorder("="))).asformat(form)
    made = group(parent, name, f"{form}_matrix", indptr=packed.indptr)
    made.attrs["shape"] = values.shape
    made.create_dataset("data", data=packed.data.astype(values.dtype), **storage)
    made.create_dataset("indices", data=packed.indices, **storage)
    return made


def annotated(file, name, genes, kinds, form):
    x, cells = counts(name, (12, len(genes))), [f"{name}{n}" for n in range(12)]
    matrix(file, "X", x, form, compression="gzip")
    frame(file, "var", genes)
    some = noise(name, 12)
    donor = text(["zoë", "al", "", name] * 3)
    obs = frame(file, "obs", cells, depth=some.astype("u2"), flag=some > 99, donor=donor)
    codes = (some % 4).astype("i1") - 1
    group(obs, "kind", "categorical", codes=codes, categories=text(kinds))
    group(obs, "dose", "categorical", codes=codes, categories=[0.1, 2.5, 10.0])
    group(obs, "age", "nullable-integer", values=some.astype("i4"), mask=some > 200)
    obs.attrs["column-order"] = text(sorted(set(obs) - {"_index"}))
    file["obsm/pca"] = counts(name, (12, 3), "f8") / 8
    frame(file["obsm"], "table", cells, b=some.astype("i2"), a=some.astype("f4") / 4)
    matrix(file["obsm"], "peaks", counts(name + "peaks", (12, 7)))
    matrix(file, "layers/twice", 2 * x)
    matrix(file, "layers/dense", x.astype("i2"), "dense")
    matrix(file, "raw/X", counts(name + "raw", (12, 9)))
    frame(file["raw"], "var", "abcdefghi")


def legacy(file):
    """As anndata 0.6 wrote: tables of records, with the categories in uns."""
    made = matrix(file, "X", counts("legacy", (12, 6)))
    made.attrs.clear()
    made.attrs.update({"h5sparse_format": "csr", "h5sparse_shape": (12, 6)})
    rows = [(b"c%d" % n, n % 3, n / 4) for n in range(12)]
    file["obs"] = np.array(rows, [("index", "S4"), ("kind", "i1"), ("depth", "f4")])
    file["var"] = np.array([(b"g%d" % n,) for n in range(6)], [("index", "S2")])
    file["obsm"] = np.array([((n, -n),) for n in range(12)], [("pca", "f4", 2)])
    file["uns/kind_categories"] = np.array([b"T", b"B", b"NK"])


def referenced(file):
    """As anndata 0.7 wrote: codes that refer to their categories."""
    matrix(file, "X", counts("referenced", (12, 6)), "dense")
    obs = frame(file, "obs", map(str, range(12)), kind=np.arange(12, dtype="i1") % 3)
    obs["__categories/kind"] = text(["T", "B", "NK"])
    obs["kind"].attrs["categories"] = obs["__categories/kind"].ref


def holes(file):
    file.create_dataset("X", (23, 17), "f4", chunks=(4, 5), fillvalue=7)[5:11, 3:9] = 1


def compact(file):
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_layout(h5py.h5d.COMPACT)
    file.create_dataset("X", data=counts("compact", (12, 6)), dcpl=settings)


def tiny(file):
    made = file.create_group("X")
    made.attrs.update({"encoding-type": "csr_matrix", "shape": (12, 6)})
    made["data"] = (np.arange(12 * 6) * 37 % 251).astype("f4")
    made["indices"] = np.tile(np.arange(6, dtype="i4"), 12)
    made["indptr"] = np.arange(13, dtype="i4") * 6


def only_x(form, dtype="f4", **storage):
    return lambda file: matrix(file, "X", counts("X", (23, 17), dtype), form, **storage)


GZIP, LZF = dict(compression="gzip"), dict(compression="lzf")
LATEST = dict(libver="latest")
# How each file is filled, and h5py's options for it.
CELLS = {
    "a": (lambda file: annotated(file, "a", "dcbaef", ["T", "unused", "B"], "csr"), {}),
    "b": (lambda file: annotated(file, "b", "abcdxyz", ["NK", "B", "T"], "dense"), LATEST),
    "tiny": (tiny, {}),
    "legacy": (legacy, {}),
    "referenced": (referenced, {}),
    "dense": (only_x("dense"), {}),
    "dense-gzip": (only_x("dense", "f8", chunks=(4, 5), shuffle=True, **GZIP), {}),
    "dense-lzf": (only_x("dense", ">i2", chunks=(6, 17), **LZF), {}),
    "dense-fixed-index": (only_x("dense", chunks=(4, 5), fletcher32=True), LATEST),
    "dense-tree-index": (only_x("dense", chunks=(4, 5), maxshape=(None, None), **GZIP), LATEST),
    "dense-one-chunk": (only_x("dense", "u1", chunks=(23, 17), **GZIP), LATEST),
    "dense-holes": (holes, {}),
    "dense-compact": (compact, {}),
    "dense-large": (lambda file: matrix(file, "X", np.eye(12, 24001, 9, "f4"), "dense"), {}),
    "csr": (only_x("csr"), {}),
    "csr-gzip": (only_x("csr", chunks=(11,), **GZIP), {}),
    "csr-lzf": (only_x("csr", "i8", chunks=(64,), shuffle=True, **LZF), {}),
    "csr-growing": (only_x("csr", ">f8", chunks=(11,), maxshape=(None,), **GZIP), LATEST),
    "csr-user-block": (only_x("csr", chunks=(32,)), dict(userblock_size=512)),
    "csc": (only_x("csc"), {}),
    "csc-gzip": (only_x("csc", "u2", chunks=(11,), shuffle=True, fletcher32=True, **GZIP), {}),
}


def cells():
    for name, (fill, options) in CELLS.items():
        out = io.BytesIO()
        with h5py.File(out, "w", **options) as file:
            fill(file)
        yield f"{name}.h5ad.gz", gzip.compress(out.getvalue(), mtime=0)


if __name__ == "__main__":
    for folder, files in ("images", images()), ("cells", cells()):
        (FIXTURES / folder).mkdir(parents=True, exist_ok=True)
        for name, content in files:
            if not (path := FIXTURES / folder / name).exists():
                path.write_bytes(content)
