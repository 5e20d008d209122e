"""The files that the jobs read. No library's version changes a byte that pinfeed hashes.

Real DEFLATE streams, which do vary, only wrap whole files and .npz members: fingerprints cover what
those inflate to. Whatever else needs an encoder is in fixtures/.
"""

import gzip
import hashlib
import io
import json
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).resolve().parent / "fixtures"


def noise(name, shape, dtype="u1"):
    """Bytes that depend on the name alone."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(hashlib.shake_128(name.encode()).digest(size), dtype).reshape(shape)


def numbers(name, shape, dtype):
    values = noise(name, shape, "<i2")
    return (values / 64 if np.dtype(dtype).kind in "fc" else values).astype(dtype)


def counts(name, shape, dtype="f4"):
    """Mostly zeros, with an empty second row."""
    values = noise(name, shape) % 32 * (noise(name + "mask", shape) < 100)
    values[1] = 0
    return values.astype(dtype)


def npy(array, version=1, order="C"):
    array = np.asarray(array)
    kind = array.dtype.descr if array.dtype.names else array.dtype.str
    header = repr({"descr": kind, "fortran_order": order == "F", "shape": array.shape}).encode()
    start = b"\x93NUMPY" + bytes([version, 0])
    width = 2 if version == 1 else 4
    header += b" " * (-(len(start) + width + len(header) + 1) % 64) + b"\n"
    return start + len(header).to_bytes(width, "little") + header + array.tobytes(order)


def npz(method=zipfile.ZIP_STORED, zip64=False, **members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, value in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=zip64) as member:
                member.write(value if isinstance(value, bytes) else npy(value))
    return out.getvalue()


def sparse_npz(form, dense, method=zipfile.ZIP_DEFLATED):
    lines = dense.T if form == "csc" else dense
    major, minor = (axis.astype("i4") for axis in np.nonzero(lines))
    pointers = np.searchsorted(major, np.arange(len(lines) + 1)).astype("i4")
    data = lines[major, minor]
    minor[::3] = minor[::3] // 2  # some become unsorted, and some repeat
    places = dict(row=major, col=minor) if form == "coo" else dict(indices=minor, indptr=pointers)
    return npz(method, format=np.array(form, "S"), shape=dense.shape, data=data, **places)


def idx(array, code):
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def safetensors(**tensors):
    header, data = {"__metadata__": {"format": "np"}}, b""
    for name, (dtype, array) in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def stored(data):
    """One DEFLATE block, uncompressed."""
    return struct.pack("<BHH", 1, len(data), 0xFFFF - len(data)) + data


def stored_gzip(data):
    start = b"\x1f\x8b\x08" + bytes(7)
    return start + stored(data) + struct.pack("<II", zlib.crc32(data), len(data))


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(pixels, interlaced=False):
    height, width, channels = pixels.shape
    adam7 = zip("0040201", "0402010", "8884422", "8844221", strict=True)
    passes = [map(int, step) for step in adam7] if interlaced else [(0, 0, 1, 1)]
    rows = (row for y, x, down, across in passes for row in pixels[y::down, x::across])
    lines = b"".join(b"\0" + row.tobytes() for row in rows)
    kind = 8 * pixels.itemsize, 0 if channels == 1 else 2, 0, 0, interlaced
    return (
        b"\x89PNG\r\n\x1a\n"
        + png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, *kind))
        + png_chunk(b"IDAT", b"\x78\1" + stored(lines) + struct.pack(">I", zlib.adler32(lines)))
        + png_chunk(b"IEND", b"")
    )


def tar(members, format=tarfile.GNU_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=format) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


DTYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split()  # noqa: SIM905
IDX_CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
X, Y = noise("x", (12, 9, 7, 3)), np.array([0, 0, 1, 0, 2, 0, 0, 1, 0, 0, 3, 0], "i8")
COUNTS = counts("counts", (12, 37))


def arrays():
    files = {
        "x.npy": npy(X),
        "y.npy": npy(Y),
        "version2.npy": npy(X, 2),
        "version3.npy": npy(X, 3),
        "fortran.npy": npy(X, order="F"),
        "big-endian.npy": npy(numbers("big", (12, 5), ">f4")),
        "big-endian-fortran.npy": npy(numbers("big", (12, 5, 2), ">c8"), order="F"),
        "structured.npy": npy(np.zeros(12, [("a", "i4"), ("b", "f4")])),
        "grey.npy": npy(noise("grey", (12, 9, 7))),
        "rgba.npy": npy(noise("rgba", (12, 5, 6, 4))),
        "video.npy": npy(noise("video", (12, 2, 4, 5, 3))),
        "floats.npy": npy(numbers("floats", (12, 9, 7, 3), "f8")),
        "counts.npy": npy(COUNTS),
        "large.npy": npy(noise("large", (12, 90001))),  # a fingerprint samples it, past 1 MiB
        "large-fortran.npy": npy(noise("large", (12, 22501), ">i4"), order="F"),
        "stored.npz": npz(x=X, y=Y),
        "deflated.npz": npz(zipfile.ZIP_DEFLATED, x=X, y=Y),
        "zip64.npz": npz(zipfile.ZIP_DEFLATED, True, a=npy(X, order="F"), b=Y.astype(">i2")),
        "uneven.npz": npz(train=X, test=X[:7], names=np.array(["a", "b"])),
        "dtypes.npz": npz(**{np.dtype(t).name: numbers(t, (12, 3), t) for t in DTYPES}),
        "csr.npz": sparse_npz("csr", COUNTS),
        "csr-stored.npz": sparse_npz("csr", COUNTS.astype("i8"), zipfile.ZIP_STORED),
        "csc.npz": sparse_npz("csc", COUNTS.astype("f8")),
        "coo.npz": sparse_npz("coo", COUNTS.astype("u1")),
        "x.safetensors": safetensors(
            y=("I64", Y),
            x=("U8", X),
            half=("F16", numbers("half", (12, 3), "f2")),
            brain=("BF16", noise("brain", (12, 3), "u2") & 0xBFFF),
            flag=("BOOL", Y > 0),
        ),
        "many.npy": npy(np.arange(300, dtype="i2")),
        "many-labels.npy": npy(np.minimum(noise("labels", 300) // 40, 3).astype("i4")),
        "indices.npy": npy(noise("indices", 41).astype("i8")),
        "mask.npy": npy(noise("mask", 300) < 40),
        "weights.npy": npy(noise("weights", 300) // 32 / 4),
        "few.npy": npy(np.array([7, 2, 2, 11, 0, 5, 9])),
    }
    files |= {f"{t}.idx": idx(numbers(t, (12, 4, 3), t), code) for t, code in IDX_CODES.items()}
    files |= {f"part-{n:02}.npy": npy(X[n - 8 :: 3]) for n in (8, 9, 10)}
    files |= {f"loose/{n}.npy": npy(X[n % 3 :: 3]) for n in (2, 9, 10)}
    for name in "x.npy large.npy fortran.npy i2.idx deflated.npz csr.npz x.safetensors".split():  # noqa: SIM905
        files[f"{name}.gz"] = gzip.compress(files[name], 1)
    files["members.npy.gz"] = gzip.compress(npy(X)[:999]) + gzip.compress(npy(X)[999:])
    return files


def images():
    encoded = {path.name: path.read_bytes() for path in sorted((FIXTURES / "images").iterdir())}
    files = {f"photos/{name.split('.')[1]}/{name}": data for name, data in encoded.items()}
    even = [png(noise(f"even{n}", (14, 19, 3))) for n in range(12)]
    files |= {f"even/{['cat', 'Dog', 'émeu'][n % 3]}/{n}.png": even[n] for n in range(12)}
    files |= {f"other/{['ant', 'cat'][n % 2]}/deep/{n}.PNG": even[n] for n in range(4)}
    files |= {"other/bee/notes.txt": b"no images", "other/.hidden/0.png": even[0]}
    files |= {"other/ant/._0.png": b"a resource fork", "other/beside.png": even[0]}
    files |= {f"spaced/a, b {n}.png": even[n] for n in range(7)}
    whole = [encoded[name] for name in ("420.jpg", "rgb.png", "lossy.webp")]
    damaged = [*whole, *(data[: len(data) * 3 // 4] for data in whole), b"not an image", *even[:2]]
    files |= {f"damaged/{'ab'[n % 2]}/{n}.jpg": data for n, data in enumerate(damaged)}

    paths = [name for name in files if name.startswith("even/")][::-1]
    names = ["dog", "chat é", "猫", "🐈"]

    def rows(pattern, end="\n"):
        cells = (dict(path=p, n=n * 7 % 5, name=names[n % 4]) for n, p in enumerate(paths))
        return "".join(pattern.format(**row) + end for row in cells)

    lists = {
        "list.csv": "path,label\n" + rows("{path},{name}"),
        "list.tsv": rows("{path}\t{n}"),
        "list.txt": rows("{path} {n}"),
        "paths.txt": rows("{path}"),
        "semicolons.csv": "\ufeffMy pets\r\n\r\nfile;class\r\n" + rows("{path};{name}", "\r\n"),
        "bars.txt": "# a comment\n" + rows("{path}|{n}\n").replace("/", "\\"),
        "columns.csv": "id,path,species,label\n" + rows("7,{path},{name},{n}"),
        "quoted.csv": '"path","label"\n' + rows('"{path}","a ""{name}"", b"'),
        "padded.csv": rows("{path} , {name} ").rstrip(),
        "commas.csv": "".join(f'"spaced/a, b {n}.png",{n % 2}\n' for n in range(7)),
        "spaces.txt": "".join(f"spaced/a, b {n}.png {n % 2}\n" for n in range(7)),
        "lists/up.csv": rows("../{path},{n}"),
        "missing.csv": rows("{path},{n}") + "even/cat/gone.png,1\n",
    }
    files |= {name: text.encode() for name, text in lists.items()}
    wide = "\ufeffpath\tlabel\r\n" + rows("{path}\t{name}", "\r\n")
    files |= {f"utf16{order}.tsv": wide.encode(f"utf-16-{order}") for order in ("le", "be")}
    files["list.csv.gz"] = gzip.compress(files["list.csv"])

    def samples(numbers, prefix="", **members):
        return {f"{prefix}{n:03}.{end}": make(n) for n in numbers for end, make in members.items()}

    def label(n):
        return b"%d\n" % (n % 3)

    def mask(n, extra=0):
        return png(noise(f"mask{n}", (14 + extra, 19 - extra, 1)))

    photos = {}
    for n, (name, data) in enumerate(encoded.items()):
        photos |= {f"{n:03}.{name.split('.')[1]}": data, f"{n:03}.cls": label(n)}
    plain = dict(png=even.__getitem__, cls=label)
    rich = plain | {
        "mask.png": mask,
        "depth.png": lambda n: mask(n, 1 + n % 3),
        "npy": lambda n: npy(X[n]),
        "boxes.npy": lambda n: npy(numbers(f"boxes{n}", (2, 4), ">f4"), order="F"),
        "json": lambda n: b"{}",
    }
    zipped = {f"{end}.gz": lambda n, e=end: stored_gzip(rich[e](n)) for end in (*plain, "npy")}
    long = "folder/" * 16
    shards = {
        "photos.tar": tar(photos),
        "shard-0.tar": tar(samples(range(4), **plain), tarfile.USTAR_FORMAT),
        "shard-1.tar": tar(samples(range(4, 9), long, **plain), tarfile.PAX_FORMAT),
        "shard-2.tar": tar({}),
        "shard-3.tar": tar(samples(range(9, 12), long, **plain)),
        "rich.tar": tar(samples(range(12), **rich)),
        "apart.tar": tar(samples(range(12), cls=label) | samples(range(11, -1, -1), png=mask)),
        "arrays.tar": tar(samples(range(40), cls=label, npy=lambda n: npy(noise(str(n), 5)))),
        "zipped.tar": tar(samples(range(12), **zipped)),
        "damaged.tar": tar(samples(range(9), jpg=damaged.__getitem__, cls=label, npy=rich["npy"])),
    }
    shards |= {f"{name}.gz": gzip.compress(shards[name], 1) for name in ("rich.tar", "shard-0.tar")}
    return files | shards


def cells():
    files = {path.name: path.read_bytes() for path in (FIXTURES / "cells").iterdir()}
    return files | {name[:-3]: gzip.decompress(data) for name, data in files.items()}


def tiny():
    """The same twelve rows of six bytes, in each format."""
    x = (np.arange(12 * 6) * 37 % 251).astype("u1").reshape(12, 6)
    paths = [f"images/{'ab'[n // 6]}/{n:02}.png" for n in range(12)]
    files = {path: png(row.reshape(1, 2, 3)) for path, row in zip(paths, x, strict=True)}
    members = {}
    for n, path in enumerate(paths):
        members |= {f"{n:02}.png": files[path], f"{n:02}.cls": b"%d" % (n // 6)}
    rows = (f"{paths[n]},{'xy'[n % 2]}\n" for n in reversed(range(12)))
    files |= {
        "x.npy": npy(x),
        "half.npy": npy(x[:6]),
        "xy.npz": npz(zipfile.ZIP_DEFLATED, x=x, y=np.arange(12)),
        "x.idx": idx(x, 0x08),
        "x.safetensors": safetensors(x=("U8", x)),
        "shard.tar": tar(members),
        "list.csv": ("path,label\n" + "".join(rows)).encode(),
    }
    return {f"tiny/{name}": data for name, data in files.items()}


def write_inputs(folder):
    for name, content in (arrays() | images() | cells() | tiny()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "genes.txt").write_text("e\na\nd\n")
    (folder / "other/linked").symlink_to("../even/cat")
