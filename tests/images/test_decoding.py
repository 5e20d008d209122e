"""Pixels against Pillow, and what happens to bad images."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from .pictures import difference, encode, exif, photo, save, unpadded, upright


def assert_like_pillow(cli, paths):
    rows = unpadded(cli.batches(*paths, "--batch-size", 1))
    for row, path in zip(rows, paths, strict=True):
        assert difference(row, upright(path)).max() <= 2, path


def test_every_public_file(cli, shared_data):
    readable, refused = [], []
    for path in sorted([*shared_data.glob("jpeg/**/*.jpg"), *shared_data.glob("png/**/*.png")]):
        try:
            upright(path)
        except (OSError, SyntaxError):
            refused.append(path)
        else:
            readable.append(path)
    done = cli("inspect", *readable[:1], *refused, "--verify", status=1)
    assert all(str(path) in done.stdout + done.stderr for path in refused)
    assert_like_pillow(cli, [path for path in readable if "lossless" not in str(path)])


def test_modes_and_orientations(cli, tmp_path):
    image = photo(0, 37, 29)
    paths = [
        save(tmp_path / f"{mode}.jpg", image.convert(mode)) for mode in ("L", "RGB", "CMYK")
    ] + [save(tmp_path / f"{mode}.png", image.convert(mode)) for mode in ("1", "P", "LA", "RGBA")]
    see_through = image.copy()
    see_through.putalpha(photo(1, 37, 29).convert("L"))
    paths += [
        save(tmp_path / "progressive.jpg", image, progressive=True),
        save(tmp_path / "really-png.JPEG", image, format="PNG"),
        save(tmp_path / "lossless.webp", see_through, lossless=True),
        save(tmp_path / "alpha.webp", see_through),
        save(tmp_path / "xmp.jpg", image, xmp=b'<x tiff:Orientation="8"/>'),
        save(tmp_path / "long-header.jpg", image, icc_profile=bytes(200_000), exif=exif(6)),
    ]
    for suffix in ("jpg", "png", "webp"):
        paths += [save(tmp_path / f"{n}.{suffix}", image, exif=exif(n)) for n in range(10)]
    assert_like_pillow(cli, paths)
    stored = cli.rows(tmp_path / "6.jpg", "--ignore-exif")["image"][0]
    assert difference(stored, Image.open(tmp_path / "6.jpg")).max() <= 2


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def test_exif_after_the_pixels_counts_in_the_scan(cli, tmp_path):
    png = encode(photo(0, 90, 70))
    (tmp_path / "a.png").write_bytes(png[:-12] + chunk(b"eXIf", exif(6).tobytes()[6:]) + png[-12:])
    assert_like_pillow(cli, [tmp_path / "a.png"])


def test_exif_in_a_png_text_chunk(cli, tmp_path):
    png, raw, keyword = encode(photo(0, 90, 70)), exif(6).tobytes(), b"Raw profile type exif\0"
    text = f"\nexif\n{len(raw):8}\n{raw[:9].hex()}\n{raw[9:].hex()}\n".encode()
    packed = keyword + b"\0" + zlib.compress(text)
    chunks = {
        "plain": chunk(b"tEXt", keyword + text),
        "packed": chunk(b"zTXt", packed),
        "overruled": chunk(b"eXIf", exif(3).tobytes()[6:]) + chunk(b"zTXt", packed),
        "damaged": chunk(b"zTXt", packed[:-20]),
    }
    for name, extra in chunks.items():
        (tmp_path / f"{name}.png").write_bytes(png[:33] + extra + png[33:])
    assert upright(tmp_path / "packed.png").size == (70, 90)
    assert_like_pillow(cli, [tmp_path / f"{name}.png" for name in ("plain", "packed", "overruled")])
    assert difference(cli.rows(tmp_path / "damaged.png")["image"][0], photo(0, 90, 70)).max() == 0


def bad_files():
    image = photo(0, 200, 200)
    jpeg, png, webp = (encode(image, format) for format in ("JPEG", "PNG", "WEBP"))
    huge = png[:8] + chunk(b"IHDR", struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0)) + png[33:]
    moving = io.BytesIO()
    image.save(moving, "WEBP", save_all=True, append_images=[photo(1, 200, 200)])
    return {
        "cut.jpg": (jpeg[:-100], "truncated"),
        "cut-and-closed.jpg": (jpeg[:-100] + b"\xff\xd9", "truncated"),
        "cut-progressive.jpg": (encode(image, "JPEG", progressive=True)[:-100], "truncated"),
        "cut.png": (png[:-100], "truncated"),
        "flipped.png": (png[:-30] + bytes([png[-30] ^ 1]) + png[-29:], "damaged"),
        "cut.webp": (webp[:-20], "truncated"),
        "moving.webp": (moving.getvalue(), "animated"),
        "huge.png": (huge, "limit"),
        "empty.jpg": (b"", "empty"),
        "page.jpg": (b"<html>Not found</html>", "not a JPEG"),
        "a.bmp": (encode(image, "BMP")[:-100], "truncated"),
        "a.ppm": (encode(image, "PPM")[:-100], "truncated"),
        "a.tiff": (encode(image, "TIFF")[:-100], "truncated"),
        "heic.jpg": (b"\0\0\0\x18ftypheic" + bytes(99), "HEIC"),
    }


BAD = bad_files()


@pytest.mark.parametrize("name", BAD)
def test_a_bad_image_fails_even_outside_the_crop(cli, tmp_path, name):
    content, reason = BAD[name]
    (tmp_path / name).write_bytes(content)
    message = cli("run", tmp_path, "--center-crop", 8, "--device", "host", status=1).stderr
    assert reason in message.split(f"{tmp_path / name}: ")[1]


@pytest.mark.parametrize("options", [[], ["--random-resized-crop", 8, "--cache"]])
def test_skipping(cli, tmp_path, options):
    save(tmp_path / "a" / "good.png", photo(0))
    save(tmp_path / "b" / "zz.png", photo(1, 20, 20))
    for name, (content, _) in BAD.items():
        (tmp_path / "b" / name).write_bytes(content)
    arguments = [tmp_path, "--on-error", "skip", "--epochs", 2, *options]
    rows = cli.rows(*arguments)
    assert rows["index"].tolist() == [0, *[-1] * len(BAD), len(BAD) + 1] * 2
    skipped = rows["index"] < 0
    assert not rows["image"][skipped].any() and not rows["label"][skipped].any()
    assert all(row.any() for row in rows["image"][~skipped])
    named = cli("run", *arguments, "--device", "host").stderr
    assert [named.count(f"/b/{name}:") for name in BAD] == [1] * len(BAD)


def test_trailing_bytes_are_harmless(cli, tmp_path):
    path = tmp_path / "a.jpg"
    path.write_bytes(encode(photo(0), "JPEG") + bytes(100) + b"trailer")
    rows = cli.rows(path, "--epochs", 3, "--workers", 1)["image"]
    assert np.all(rows == rows[0]) and difference(rows[0], upright(path)).max() <= 2


def test_checkpoints_never_lock_a_later_loader_out(tmp_path):
    import pinfeed

    Image.new("L", (256, 256)).save(tmp_path / "0.jpg")
    for i in range(1, 300):
        (tmp_path / f"{i}.jpg").hardlink_to(tmp_path / "0.jpg")
    source = pinfeed.open(tmp_path, center_crop=64)
    for batch_size in 4, 64:
        loader = pinfeed.DataLoader(source, batch_size, device="host", memory_budget="1600K")
        assert sum(len(batch.indices) for batch in loader) == 300
