"""Test images, and what Pillow makes of them."""

import io
import tarfile

import numpy as np
from PIL import Image, ImageOps


def photo(seed, width=48, height=36):
    """Smooth colours with some grain, different for each seed."""
    random = np.random.default_rng(seed)
    coarse = Image.fromarray(random.integers(0, 256, (5, 6, 3), dtype=np.uint8))
    smooth = np.asarray(coarse.resize((width, height), Image.BICUBIC))
    return Image.fromarray((smooth + random.normal(0, 4, smooth.shape)).clip(0, 255).astype("u1"))


def encode(image, format="PNG", **options):
    out = io.BytesIO()
    image.save(out, format, **options)
    return out.getvalue()


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def exif(orientation):
    tags = Image.Exif()
    tags[0x112] = orientation
    return tags


def upright(path):
    with Image.open(path) as image:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey
        image = Image.fromarray((np.asarray(image) >> 8).astype("u1"))
    return Image.fromarray(np.asarray(image.convert("RGBA"))[..., :3])


def unpadded(saved):
    """Each row of Cli.batches() at its own size."""
    if "image_size" not in saved:
        return list(np.concatenate(saved["image"]))
    rows = [row for batch in saved["image"] for row in batch]
    return [
        row[:h, :w] for row, (h, w) in zip(rows, np.concatenate(saved["image_size"]), strict=True)
    ]


def difference(ours, theirs):
    theirs = np.asarray(theirs)
    assert ours.shape == theirs.shape
    return np.abs(ours.astype(int) - theirs)


def assert_same(ours, theirs):
    assert len(ours) == len(theirs)
    for row, image in zip(ours, theirs, strict=True):
        assert difference(row, image).max() == 0


def write_tar(path, members, mode="w", format=tarfile.GNU_FORMAT):
    """`members` holds (name, bytes) pairs, or a TarInfo for a link."""
    with tarfile.open(path, mode, format=format) as tar:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                tar.addfile(member)
                continue
            info = tarfile.TarInfo(member[0])
            info.size = len(member[1])
            tar.addfile(info, io.BytesIO(member[1]))
    return path


def warnings_of(cli, *arguments, **options):
    lines = cli("inspect", *arguments, **options).stderr.splitlines()
    assert all("warning" in line for line in lines)
    return lines


def the_warning(cli, *arguments, **options):
    (line,) = warnings_of(cli, *arguments, **options)
    return line


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def numbered(number):
    """A PNG whose every value is the number."""
    return encode(Image.new("RGB", (4, 3), (number,) * 3))


def numbers_of(images):
    return images[:, 0, 0, 0].tolist()


def write_files(folder, files):
    """`files` maps names to text or bytes. A name that ends in a slash is a folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def classes_of(cli, *arguments, **options):
    fields = cli.json("inspect", *arguments, **options)["fields"]
    return next(field.get("class_names") for field in fields if field["name"] == "label")
