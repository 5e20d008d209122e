"""The jobs whose results are recorded, as arguments of `pinfeed run`.

Each runs for two epochs, with --batch-size 5 and --seed 3 unless it says otherwise.
"""

from itertools import product

import numpy as np
from job_inputs import COUNTS, IDX_CODES, X, Y, numbers
from scipy import sparse


def table(text):
    """Entries are separated by new lines or by bars."""
    return [entry.strip() for entry in text.replace("\n", "|").split("|") if entry.strip()]


def combine(*choices):
    return [" ".join(filter(None, parts)) for parts in product(*choices)]


# What `inspect` gives is recorded for these too.
FORMATS = [f"{dtype}.idx" for dtype in IDX_CODES] + table("""
    x.npy | y.npy | version2.npy | version3.npy | fortran.npy | big-endian.npy
    big-endian-fortran.npy | large.npy | large-fortran.npy
    stored.npz | deflated.npz | zip64.npz | dtypes.npz | uneven.npz:test
    image=deflated.npz:x label=stored.npz:y
    csr.npz | csr-stored.npz | csc.npz | coo.npz | x.safetensors | w=x.safetensors:brain
    x.npy.gz | large.npy.gz | fortran.npy.gz | members.npy.gz | i2.idx.gz | deflated.npz.gz
    csr.npz.gz | x.safetensors.gz
    part-{08..10}.npy | {x,fortran}.npy | loose/*.npy | x.npy x.npy.gz stored.npz:x
    a=x.npy b=y.npy c=csr.npz d=f4.idx | x=x.npy y=y.npy x=fortran.npy y=y.npy | csr.npz csc.npz

    photos/jpg/420.jpg | photos/jpg/exif?.jpg | photos/jpg | photos/png | photos/webp | photos
    even | other | even other | picture=even | even extra=x.npy
    list.csv | list.tsv | list.txt | paths.txt | semicolons.csv | bars.txt | quoted.csv
    padded.csv | commas.csv | spaces.txt | lists/up.csv | utf16le.tsv | utf16be.tsv | list.csv.gz
    columns.csv | columns.csv:species | columns.csv:3 | list.csv quoted.csv | even list.csv
    photos.tar | shard-{0..3}.tar | shard-0.tar.gz shard-3.tar | rich.tar | rich.tar.gz
    apart.tar | arrays.tar | zipped.tar | rich.tar:boxes.npy | rich.tar:cls
    rich.tar mask=rich.tar:mask.png depth=rich.tar:depth.png

    dense.h5ad | dense-gzip.h5ad | dense-lzf.h5ad | dense-fixed-index.h5ad | dense-tree-index.h5ad
    dense-one-chunk.h5ad | dense-holes.h5ad | dense-compact.h5ad | dense-large.h5ad
    csr.h5ad | csr-gzip.h5ad | csr-lzf.h5ad | csr-growing.h5ad | csr-user-block.h5ad
    csc.h5ad | csc-gzip.h5ad | csr-gzip.h5ad.gz | dense.h5ad csr-lzf.h5ad csc.h5ad
    dense.h5ad dense-gzip.h5ad dense-lzf.h5ad
    legacy.h5ad --obs kind --obs depth --obsm pca | referenced.h5ad --obs kind
    a.h5ad --obs kind --obs dose --obs age --obs donor --obs flag --obs depth
    b.h5ad --obs kind --obs donor --obsm pca --obsm table --obsm peaks
    a.h5ad --layer twice --extra-layer dense | a.h5ad raw=a.h5ad:raw/X | a.h5ad:layers/dense
    a.h5ad:obs/kind | b.h5ad:obsm/pca | a.h5ad y=y.npy
    a.h5ad --genes f,a,c | b.h5ad --genes z,a | a.h5ad --genes @genes.txt --extra-layer twice
    a.h5ad b.h5ad --join-vars inner --obs kind --obs donor --file-field file
    b.h5ad a.h5ad --genes d,a --extra-layer dense

    tiny/x.npy | tiny/half.npy tiny/half.npy | a=tiny/x.npy b=tiny/x.idx | tiny/xy.npz
    tiny/x.safetensors | tiny/images | tiny/list.csv | tiny/shard.tar | tiny.h5ad
""")

RANDOM_CROP = "--random-resized-crop 16"
RESIZES = ["", "--resize 20", "--resize 18x27"]
CROPS = ["", "--center-crop 15", "--center-crop 40", RANDOM_CROP]
CROPS += [f"{RANDOM_CROP} --crop-scale 0.5,0.9 --crop-ratio 0.5,2"]
GEOMETRY = [
    *combine(["photos"], RESIZES, CROPS, ["", "--flip", "--flip --cache"]),
    # Several images in a sample, and arrays that look like images and must stay as they are.
    *combine(
        ["rich.tar mask=rich.tar:mask.png depth=rich.tar:depth.png", "even extra=x.npy"],
        ["--flip", "--resize 8", "--center-crop 6", f"--resize 12x9 {RANDOM_CROP} --flip --cache"],
    ),
    *combine(
        ["photos --ignore-exif", "photos.tar", "photos.tar --cache"],
        ["", "--resize 20 --center-crop 15", f"{RANDOM_CROP} --flip"],
    ),
    *combine(
        ["damaged", "damaged.tar", "missing.csv"],
        ["--on-error skip"],
        ["", "--center-crop 8", f"{RANDOM_CROP} --flip --cache", "--max-size 40x50"],
    ),
    *table(f"""
        photos --resize 7 | photos --resize 45 | photos --resize 90 --center-crop 64
        photos --random-resized-crop 4 | photos --random-resized-crop 61 --flip
        photos {RANDOM_CROP} --crop-scale 1,1 --crop-ratio 5,6 | photos {RANDOM_CROP} --seed 4
        photos --resize 20 --max-size 40x40 --flip | photos --max-size 40x50 --on-error skip
        even --max-size 20x20 | even --max-size 16x16 {RANDOM_CROP} | even --resize 14x19
        a=even b=paths.txt --flip | a=spaced b=spaced {RANDOM_CROP} --flip
        even other {RANDOM_CROP} --flip | even shard-0.tar {RANDOM_CROP} --flip
        even {RANDOM_CROP} --flip --rank 1 --world-size 2 --last-batch pad
        even {RANDOM_CROP} --flip --cache --subset few.npy
    """),
]

NORMALISE = "--mean 123.675,116.28,103.53 --std 58.395,57.12,57.375"
PLANS = [
    *combine(
        ["x.npy", "floats.npy", "photos --resize 12"],
        table(f"""
            --dtype float32 | --dtype float16 --mean 100 | --dtype bfloat16 --std 3 | --swap-rb
            --layout chw | --pad-divisor 8 --pad-value 7 | {NORMALISE}
            {NORMALISE} --swap-rb --layout chw --pad-divisor 4 --pad-value -1.5 --dtype float16
        """),
    ),
    *combine(
        ["counts.npy", "csr.npz", "csr-gzip.h5ad", "dense-lzf.h5ad"],
        table("""
            --log1p | --normalize-total 10000 | --dtype float16
            --normalize-total 100 --log1p --mean 0.5 --std 2 --dtype bfloat16
        """),
    ),
    *table(f"""
        grey.npy --layout chw --pad-divisor 4 --mean 72.9 --std 90 | rgba.npy --swap-rb --layout chw
        video.npy --layout chw {NORMALISE} | a=x.npy b=floats.npy --transform-field b --std 2
        photos {RANDOM_CROP} --flip --layout chw {NORMALISE} | x.npy --log1p --last-batch pad
        damaged --on-error skip --resize 12 {NORMALISE} --pad-value 9
    """),
]

MANY = "x=many.npy y=many-labels.npy --batch-size 64"
ORDERS = [
    *combine(
        [MANY],
        table("""
            --seed 0 | --subset indices.npy --batch-size 16 | --subset mask.npy --batch-size 16
            --split train | --split validation --validation-fraction 0.4 --split-seed 9
            --weights weights.npy | --weights weights.npy --draws 150 | --balance y
            --balance y --draws 99 --split train --subset indices.npy
        """),
        ["", "--shuffle", "--shuffle --rank 2 --world-size 3 --batch-size 12"],
    ),
    *combine(
        [f"{MANY} --shuffle"],
        ["--block-size 4", "--block-size 7 --split train", "--block-size 50 --subset mask.npy"],
        ["--batch-size 32", "--batch-size 16 --rank 1 --world-size 2"],
    ),
    *combine(
        ["x.npy --batch-size 2"],
        ["", "--shuffle"],
        ["--world-size 5 --rank 0", "--world-size 5 --rank 4", "--batch-size 5"],
        ["--last-batch keep", "--last-batch drop", "--last-batch pad"],
    ),
    *table(f"""
        {MANY} --shuffle --seed 18446744073709551615 | a.h5ad --obs kind --balance kind
        photos --balance label {RANDOM_CROP} --flip | arrays.tar --balance label
        even {RANDOM_CROP} --flip | csr-gzip.h5ad --shuffle --block-size 3
    """),
]

JOBS = list(dict.fromkeys(combine(FORMATS + GEOMETRY + PLANS, ["--shuffle"]) + ORDERS))

# The exit status and the exception's type are recorded.
REFUSED = table(f"""
    structured.npy | uneven.npz | absent.npy | part-{{08..11}}.npy | x.npy y.npy | a=x.npy b=few.npy
    damaged --resize 8x8 | missing.csv --resize 8x8 | photos --max-size 40x50
    even --center-crop 8 {RANDOM_CROP} | even --crop-scale 0.5,1 | even --obs kind
    y.npy --resize 4 | x.npy --cache | a.h5ad b.h5ad | a.h5ad --obs absent | y.npy --layout chw
""")


def in_memory(pinfeed):
    """What only Python can ask for: functions that give a dataset and DataLoader's options."""
    open, order = pinfeed.open, [7, 2, 2, 11, 0, 5, 9, 1]
    return {
        "arrays": lambda: (open(x=X, y=Y), dict(shuffle=True, index_field=True)),
        "strided": lambda: (open(a=X[::-1, ::2], b=np.asfortranarray(X)), dict(shuffle=True)),
        "big-endian": lambda: (open(numbers("big", (12, 5), ">f4")), {}),
        "large": lambda: (open(numbers("large", (12, 25000), "f4")), dict(shuffle=True)),
        "sparse": lambda: (open(sparse.csr_matrix(COUNTS)), dict(shuffle=True, log1p=True)),
        "beside images": lambda: (open("even", extra=X, resize=8, flip=True), dict(shuffle=True)),
        "join": lambda: (pinfeed.join(open("csr.npz"), open(y=Y)), dict(balance="y")),
        "concat": lambda: (pinfeed.concat(open("x.npy"), open(X[:4])), dict(shuffle=True)),
        "subset": lambda: (open("even", random_resized_crop=8).subset(order), dict(shuffle=True)),
        "two geometries": lambda: (
            pinfeed.join(open(a="spaced", random_resized_crop=8), open(b="spaced", flip=True)),
            dict(shuffle=True),
        ),
        "transforms": lambda: (
            open(x=X, y=Y),
            dict(layout="chw", transforms={"y": pinfeed.Transform(dtype="float16")}),
        ),
        "sampler": lambda: (open("even", flip=True), dict(sampler=order)),
        "batch sampler": lambda: (
            open("even", flip=True),
            dict(batch_size=1, batch_sampler=[order[:3], order[3:4], order[4:]]),
        ),
    }
