"""Lists, tars and folders whose reading has been worked on since release 1.0.0.

With PINFEED_BUILD at a build of that release, `python layouts.py > layouts.json` records the state
that it saves after one batch of each, and the batches that it gives from there.
"""

import contextlib
import io
import json
import struct
import tarfile
import tempfile
import zlib
from pathlib import Path

import numpy as np
from observe import pinfeed

N = range(6)
GIF = bytes.fromhex("474946383961010001008000000909090000002c00000000010001000002024401003b")


def png(value):
    """One grey pixel. Nothing is compressed, since a state depends on the file's bytes."""
    row = bytes([0, value])
    stored = b"\x78\x01\x01\x02\x00\xfd\xff" + row + struct.pack(">I", zlib.adler32(row))
    chunks = b"IHDR" + struct.pack(">IIB4x", 1, 1, 8), b"IDAT" + stored, b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def tar(**patterns):
    """For each n, a member for each pattern, in which c is a class."""
    contents = {"png": png, "gif": lambda n: GIF, "text": lambda n: b"%d" % (n % 3)}
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for n in N:
            for kind, names in patterns.items():
                for i, name in enumerate(names.split()):
                    info = tarfile.TarInfo(name.format(n=n, c="ba"[n % 2], half=n // 2))
                    content = contents[kind](n + 10 * i)
                    info.size = len(content)
                    archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


def table(separator, labels, header=""):
    return header + "".join(f"flat/{n}.png{separator}{labels[n % len(labels)]}\n" for n in N)


FILES = {
    **{f"flat/{n}.png": png(n) for n in N},
    **{f"classes/{'ba'[n % 2]}/{n}.png": png(n) for n in N},
    **{f"images/{n}.png": png(n) for n in (1, 2, 3, 10, 11, 20)},
    **{f"masks/{n}_mask.png": png(n) for n in (1, 2, 3, 10, 11, 20)},
    "classes/a/9.gif": GIF,
    "classes/beside.png": png(9),
    **{f"zarr/{n}.png": png(n) for n in N},
    "zarr/zarr.json": "{}",
    "classes.tar": tar(png="train/{c}/{n}.png"),
    "flat.tar": tar(png="{n}.png"),
    "label.tar": tar(png="{n}.png", text="{n}.label"),
    "masks.tar": tar(png="{n}.png {n}.mask.png", text="{n}.cls"),
    "dotted.tar": tar(png="{n}.png {n}.v{n}.png"),
    "clutter.tar": tar(png="{n}.png .ipynb_checkpoints/{n}-checkpoint.png"),
    "gif.tar": tar(gif="{n}.gif", text="{n}.cls"),
    "img.tar": tar(png="{n}.img", text="{n}.cls"),
    "cars.txt": table(" ", ["Audi A4", "BMW X5", "Audi A6"]),
    "titled.txt": table(" ", ["Boeing 747", "Boeing 737"], "path label\n"),
    "spaced_title.txt": table(" ", ["sea lion", "red fox"], "path class name\n"),
    "planes.txt": table(" ", ["Cessna 172", "Spitfire", "Cessna Citation"]),
    "years.txt": table(" ", ["Audi 100 Sedan 1994", "Acura TL Sedan 2012", "Geo Metro 1993"]),
    "trains.txt": table(" ", ["bullet train", "bus"]),
    "stages.txt": table(" ", ["Stage 1", "Normal", "Stage 2"]),
    "fname.txt": table(" ", ["Stage 2", "Stage 1"], "fname target\n"),
    "comment.txt": table(" ", ["BMW X5", "Audi A4"], "# path name\n"),
    "signs.csv": table(",", ['"1,000 yen"', "{", "+ -"]),
    "types.csv": table(",", ["N95", "FFP2"], "path,mask_type\n"),
    "ages.csv": table(",", ['"(25, 32)"', '"[0, 2)"', "60 - 100"]),
    "heights.csv": table(",", [180, 165, 172], "path,height\n"),
    "splits.csv": table(",", ["val", "train"], "path,split\n"),
    "words.csv": table(",", ["stop", "exit"], "path,text\n"),
    "pathology.csv": table(",", ["type2", "type1"], "path,pathology\n"),
    "gone.csv": "".join(f"gone/{n}.png,{n % 2}\n" for n in N),
    "numbers.txt": table(" ", ["10 0", "2 1", "7 0"]),
    "with_split.txt": table(" ", ["dog train", "cat val"]),
    "captions.csv": table(",", ["a dog", "a cat on a mat"], "path,caption\n"),
    "pairs.csv": table(",", ["masks/2_mask.png", "masks/1_mask.png"], "image,mask\n"),
    "boxes.csv": table(",", ["2.xml", "1.xml"]),
    "vectors.csv": table(",", ["1 0 1", "0 1 1"]),
    "from_r.csv": "path,label\n" + "".join(f"{n + 1},flat/{n}.png,{n % 2}\n" for n in N),
}
LABELS = np.array([5, 3, 4, 3, 5, 4])


def paths(*inputs, **options):
    return lambda open: open(*inputs, **options)


# Each takes pinfeed.open, and gives a source. Release 1.0.0 read these rightly, or reasonably.
KEPT = {
    **{name: paths(name) for name in (
        "classes", "masks.tar", "cars.txt", "titled.txt", "titled.txt:label", "titled.txt:2",
        "spaced_title.txt", "planes.txt", "planes.txt:2", "years.txt", "trains.txt", "ages.csv",
        "heights.csv", "splits.csv", "words.csv", "pathology.csv", "captions.csv:2",
        "stages.txt", "fname.txt", "comment.txt", "signs.csv", "types.csv",
    )},
    "missing images": paths("gone.csv", center_crop=1, on_error="skip"),
    "a shard's masks": paths("masks.tar", "mask=masks.tar:mask.png"),
    "folder, tar, folder": paths("flat", "flat.tar:png", "images"),
    "tar and labels": paths("classes.tar", label=LABELS),
    "label members and labels": paths("label.tar", label=LABELS),
    "tar and flat folder": paths("classes.tar", "flat"),
    "flat folder and tar": paths("flat", "classes.tar"),
    "join": lambda open: pinfeed.join(open("classes.tar", flip=True), open(label=LABELS)),
    "join of a subset": lambda open: pinfeed.join(
        open(label=LABELS), open("label.tar").subset([5, 4, 3, 2, 1, 0])
    ),
    "concat": lambda open: pinfeed.concat(open("classes.tar"), open("flat.tar")),
    "sources": lambda open: open(open("classes.tar"), open("flat")),
}  # fmt: skip
# These have the same samples, and a label besides.
LABELLED = {
    "classes.tar": paths("classes.tar"),
    "label.tar": paths("label.tar"),
    "join of tars": lambda open: pinfeed.join(open("classes.tar"), open(b="classes.tar")),
}
# These have the same samples, and an image besides.
PICTURED = {name: paths(name) for name in ("gif.tar", "img.tar")}
CORRECTED = {
    **{name: paths(name) for name in (
        "dotted.tar", "clutter.tar", "numbers.txt", "numbers.txt:2",
        "cars.txt:2", "with_split.txt", "captions.csv", "pairs.csv", "pairs.csv:mask", "boxes.csv",
        "vectors.csv", "from_r.csv", "zarr",
    )},
    "paired folders": paths("images", "mask=masks"),
    "path, array, path": paths(
        "flat", {"image": np.full((2, 1, 1, 3), 77, np.uint8)}, "images", y=np.arange(14)
    ),
}  # fmt: skip
CASES = KEPT | LABELLED | PICTURED | CORRECTED


def write_files(folder):
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def loader_of(source):
    return pinfeed.DataLoader(source, batch_size=2, shuffle=True, seed=3, device="host")


def first_values(batches):
    """For each field, each batch's rows by their first value."""
    found = {}
    for batch in batches:
        for name in batch.keys():  # noqa: SIM118
            rows = np.asarray(batch[name])
            found.setdefault(name, []).append(rows.reshape(len(rows), -1)[:, 0].tolist())
    return found


def record(case):
    loader = loader_of(case(pinfeed.open))
    batches = iter(loader)
    next(batches)
    return {"state": loader.state_dict(), "rest": first_values(batches)}


if __name__ == "__main__":
    assert pinfeed.__version__ == "1.0.0" and not hasattr(pinfeed, "ops")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_files(Path(folder))
        lines = [f"{json.dumps(name)}: {json.dumps(record(case))}" for name, case in CASES.items()]
    print("{", ",\n".join(lines), "}", sep="\n")
