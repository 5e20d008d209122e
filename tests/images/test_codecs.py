"""BMP, Netpbm, GIF and TIFF against Pillow; missing end markers; and samples of over 8 bits."""

import io
import json
import re
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from .encoders import bmp, gif_frame, pack_bits, tiff
from .pictures import assert_same, difference, encode, exif, photo, unpadded, upright, write_tar

SIZE = WIDTH, HEIGHT = 37, 29
IMAGE = photo(0, *SIZE)


def noise(most, channels=1, dtype="u1"):
    random = np.random.default_rng([most, channels])
    return random.integers(0, most, (HEIGHT, WIDTH, channels), endpoint=True).astype(dtype)


def bmp_files():
    files = {mode: encode(IMAGE.convert(mode), "BMP") for mode in ("1", "L", "P", "RGB", "RGBA")}
    palette = np.random.default_rng(0).bytes(1024)
    files["4"] = bmp(SIZE, 4, pack_bits(noise(15), 4), palette[:64])
    files["few-colours"] = bmp(SIZE, 8, pack_bits(noise(9), 8), palette[:28])
    files["os2"] = bmp(SIZE, 8, pack_bits(noise(255), 8), palette[:768], header=12)
    files["top-down"] = bmp((WIDTH, -HEIGHT), 24, pack_bits(noise(255, 3), 8), header=124)
    files["unpadded"] = files["RGB"][:-1]
    files["555"] = bmp(SIZE, 16, pack_bits(noise(255, 2), 8))
    files["565"] = bmp(SIZE, 16, pack_bits(noise(255, 2), 8), b"", 3, (0xF800, 0x7E0, 0x1F))
    masks = (0xFF000000, 0xFF0000, 0xFF00, 0xFF)
    files["masks"] = bmp(SIZE, 32, pack_bits(noise(255, 4), 8), b"", 3, masks, header=108)
    # A run, three literals, a row's end; a short row; a jump; a run that is too long.
    runs = b"\4\x12\0\3%b\0\0" + b"\2\x34\0\0" + b"\0\2\3\1" + b"\2\x56\0\0" + b"\x09\x78\0\1"
    files["rle8"] = bmp((7, 5), 8, runs % b"\1\2\3\0", palette, 1)
    files["rle4"] = bmp((7, 5), 4, runs % b"\x12\x30", palette[:64], 2)
    return files


def netpbm(kind, pixels, most=255):
    header = f"P{kind} # of {pixels.size}\r\n{WIDTH}\t{HEIGHT}\n# more\n"
    header += f"{most}\n" if kind > 1 else ""
    if kind > 3:
        return header.encode() + pixels.astype(">u2" if most > 255 else "u1").tobytes()
    return (header + (" " if kind > 1 else "").join(map(str, pixels.flat)) + "\n").encode()


def pnm_files():
    files = {mode: encode(IMAGE.convert(mode), "PPM") for mode in ("1", "L", "RGB")}
    files["text-1"] = netpbm(1, noise(1))
    for kind, channels in ((2, 1), (3, 3), (5, 1), (6, 3)):
        for most in (2, 100, 255, 1023, 65535):
            files[f"{kind}-{most}"] = netpbm(kind, noise(most, channels, "u2"), most)
    return files


def gif_files():
    plain = encode(IMAGE, "GIF", interlace=False)
    files = {mode: encode(IMAGE.convert(mode), "GIF") for mode in ("1", "L", "RGB")}
    files["plain"] = plain
    files["moving"] = encode(IMAGE, "GIF", save_all=True, append_images=[photo(1, *SIZE)], loop=0)
    files["own-palette"] = encode(IMAGE, "GIF", include_color_table=True, comment="a" * 600)
    for name, gif in (("", plain), ("-clear", encode(IMAGE.quantize(9), "GIF", transparency=3))):
        at = gif_frame(gif) + 1
        moved = gif[:at] + struct.pack("<HH", 5, 3) + gif[at + 4 :]
        files[f"past-the-screen{name}"] = moved
        files[f"inside-the-screen{name}"] = moved[:6] + struct.pack("<HH", 50, 40) + moved[10:]
    at = gif_frame(plain)
    files["stray-bytes"] = plain[:at] + b"\0\1" + plain[at:]
    files["no-palette"] = plain[:10] + bytes(3) + plain[at:]
    return files


def tiff_files():
    files = {}
    for mode in ("1", "L", "LA", "P", "PA", "RGB", "RGBA", "CMYK", "I", "F"):
        for compression in ("raw", "tiff_lzw"):
            image = IMAGE.convert("P").convert(mode) if mode == "PA" else IMAGE.convert(mode)
            files[f"{mode}-{compression}"] = encode(image, "TIFF", compression=compression)
    for compression in ("packbits", "tiff_adobe_deflate", "lzma", "zstd"):
        files[compression] = encode(IMAGE, "TIFF", compression=compression, strip_size=999)
    for compression in ("group3", "group4", "tiff_ccitt"):
        files[compression] = encode(IMAGE.convert("1"), "TIFF", compression=compression)
    for mode in ("L", "RGB", "YCbCr"):
        files[f"jpeg-{mode}"] = encode(IMAGE.convert(mode), "TIFF", compression="jpeg")
    files["ycbcr"] = encode(IMAGE.convert("YCbCr"), "TIFF", compression="tiff_lzw")
    files["predicted"] = encode(IMAGE, "TIFF", compression="tiff_lzw", tiffinfo={317: 2})
    files["big"] = encode(IMAGE, "TIFF", big_tiff=True)
    files["pages"] = encode(IMAGE, "TIFF", save_all=True, append_images=[photo(1)])
    for n in range(1, 9):
        files[f"turned-{n}"] = encode(IMAGE, "TIFF", compression="tiff_lzw", exif=exif(n))
    for bits in (1, 2, 4, 8):
        files[f"inverted-{bits}"] = tiff(noise(2**bits - 1), 0, bits=bits)
    colours = {320: noise(65535, dtype="u2").flat[:48]}
    files["palette-4"] = tiff(noise(15), 3, bits=4, tile=(16, 16), tags=colours)
    files["premultiplied"] = tiff(noise(255, 4), 2, tags={338: [1]})
    files["extras"] = tiff(noise(255, 6), 2, tags={338: [2, 0, 0]})
    for order in "<>":
        name = "little" if order == "<" else "big"
        files[f"tiles-{name}"] = tiff(noise(255, 3), 2, order=order, tile=(16, 32))
        files[f"planes-{name}"] = tiff(noise(255, 4), 5, order=order, tile=(16, 16), planar=True)
        files[f"rgb16-{name}"] = tiff(noise(65535, 3, "u2"), 2, order=order)
        files[f"grey16-{name}"] = tiff(noise(65535, 1, "u2"), 1, order=order)
        files[f"signed-{name}"] = tiff(noise(400, dtype="i2") - 70, 1, order=order)
        files[f"real-{name}"] = tiff(noise(4000, dtype="f4") / 10 - 70, 1, order=order)
    return files


FILES = {"bmp": bmp_files, "ppm": pnm_files, "gif": gif_files, "tif": tiff_files}


def write(folder, files, suffix=""):
    for name, content in files.items():
        (folder / f"{name}{suffix}").write_bytes(content)
    return [folder / f"{name}{suffix}" for name in files]


def pillows(path):
    with Image.open(path) as image:
        if image.format == "TIFF" and image.mode in ("I", "F"):
            return np.asarray(image.convert("RGB"))
    return np.asarray(upright(path))


@pytest.mark.parametrize("suffix", FILES)
def test_pixels_are_pillows(cli, tmp_path, suffix):
    paths = write(tmp_path, FILES[suffix](), f".{suffix}")
    rows = unpadded(cli.batches(*paths))
    for row, path in zip(rows, paths, strict=True):
        assert difference(row, pillows(path)).max() == 0, path.name
    # From the second epoch on, only the crop is decoded.
    rows = cli.rows(*paths, "--center-crop", 3, "--epochs", 2, "--workers", 1, "--prefetch", 1)
    for row, path in zip(rows["image"], paths * 2, strict=True):
        whole = pillows(path)
        y, x = (round((side - 3) / 2) for side in whole.shape[:2])
        assert difference(row, whole[y : y + 3, x : x + 3]).max() == 0, path.name
    cli("run", *paths, "--op", "random-crop:size=3:padding=90", "--epochs", 4, "--device", "host")


def bad_samples(cli, *paths):
    done = cli("inspect", *paths, "--verify", "--json", "--center-crop", 1, status=1)
    assert all(line.startswith("pinfeed: ") for line in done.stderr.splitlines()), done.stderr
    return {bad["index"]: bad["message"] for bad in json.loads(done.stdout)["bad_samples"]}


@pytest.mark.parametrize("suffix", FILES)
def test_files_that_lack_pixels_are_errors(cli, tmp_path, suffix):
    files = {
        f"{name}-{share}": content[: max(int(len(content) * share), 18)]
        for name, content in FILES[suffix]().items()
        for share in (0, 0.3)
        if name != "moving"
    }
    if suffix != "tif":  # whose directory may come last
        files |= {name: file[:-9] for name, file in FILES[suffix]().items() if name != "moving"}
    bad = bad_samples(cli, *write(tmp_path, files))
    assert [name for i, name in enumerate(files) if "truncated" not in bad.get(i, "")] == []


def test_refusals_name_the_cause(cli, tmp_path):
    def spoilt(compression, mode="RGB"):
        content = encode(IMAGE.convert(mode), "TIFF", compression=compression)
        with Image.open(io.BytesIO(content)) as image:
            end = image.tag_v2[273][0] + image.tag_v2[279][0]
        return content[: end - 40] + b"\xff\xd9" + bytes(38) + content[end:]

    gif = encode(IMAGE, "GIF")
    cases = [
        (bmp(SIZE, 0, encode(IMAGE), compression=5), "compression 5"),
        (bmp((60000, 60000), 24, b""), "limit"),
        (bmp((7, 5), 8, b"\7\1\0\1", bytes(8), 1), "truncated"),
        (b"P5 60000 60000 255 ", "limit"),
        (b"P2 1 2 9 3 10\n", "PGM is damaged"),
        (b"P6 1 1 0 ...", "PPM is damaged"),
        (gif[: gif_frame(gif)] + b";", "no picture"),
        (gif[:6] + b"\xff" * 4 + gif[10:], "limit"),
        (tiff(noise(9, 5), 1), "5 bands"),
        (tiff(noise(9, dtype="f8"), 1), "64-bit"),
        (tiff(noise(9), 1, tags={259: [34661]}), "JBIG"),
        (tiff(noise(9), 1, tile=(16, 16), tags={322: [65520], 323: [65520]}), "damaged"),
        (tiff(noise(9), 1, tags={256: [60000], 257: [60000]}), "limit"),
        (encode(IMAGE.convert("LAB"), "TIFF"), "colour space"),
        *((spoilt(name), "damaged") for name in ("jpeg", "tiff_lzw", "tiff_adobe_deflate")),
        (spoilt("group4", "1"), "damaged"),
    ]
    bad = bad_samples(cli, *write(tmp_path, {i: case[0] for i, case in enumerate(cases)}))
    for i, (_, reason) in enumerate(cases):
        assert reason in bad.get(i, ""), i


def jpegs():
    """The flat ends of some leave their last bytes zero."""
    yield encode(IMAGE, "JPEG", progressive=True)
    yield encode(IMAGE, "JPEG", restart_marker_blocks=1)
    yield encode(IMAGE.convert("CMYK"), "JPEG")
    for level in range(0, 256, 16):
        yield encode(Image.new("RGB", SIZE, (level, 9, level // 3)), "JPEG", optimize=True)


def test_only_the_end_marker_is_missing(cli, tmp_path):
    png, gif = encode(IMAGE), encode(IMAGE, "GIF")
    pairs = [(jpeg, jpeg[:-cut]) for jpeg in jpegs() for cut in (1, 2)]
    assert any(cut.endswith(bytes(3)) for _, cut in pairs)
    for jpeg in list(jpegs())[:3]:
        pairs += [(jpeg, jpeg[:-2] + tail) for tail in (bytes(2), bytes(300), b"the end\n")]
    pairs += [(png, png[:-cut] + tail) for cut in (1, 12) for tail in (b"", bytes(99))]
    pairs += [(png, png[:-14]), (png, png[:-16]), (gif, gif[:-1]), (gif, gif[:-2])]
    paths = write(tmp_path, {i: cut for i, (_, cut) in enumerate(pairs)})
    whole = [upright(io.BytesIO(content)) for content, _ in pairs]
    assert_same(cli.rows(*paths, "--epochs", 2, "--prefetch", 1)["image"], whole * 2)


def test_a_missing_end_marker_hides_no_missing_pixels(cli, tmp_path):
    progressive, restarts, plain = list(jpegs())[:3]
    files = [progressive[: at.start()] for at in re.finditer(b"\xff[\xda\xc4]", progressive)]
    files += [restarts[: at.start()] for at in re.finditer(b"\xff[\xd0-\xd7]", restarts)]
    files += [jpeg[:-cut] for jpeg in (progressive, restarts, plain) for cut in range(3, 40)]
    files += [jpeg[:-cut] + bytes(999) for jpeg in (restarts, plain) for cut in range(3, 40)]
    files += [encode(IMAGE)[:-cut] + tail for cut in range(24, 40) for tail in (b"", bytes(99))]
    files += [encode(IMAGE, "GIF")[:-cut] for cut in range(3, 300, 9)]
    assert list(bad_samples(cli, *write(tmp_path, dict(enumerate(files))))) == [*range(len(files))]


def deep_png(pixels):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    kind = {1: 0, 2: 4, 3: 2, 4: 6}[pixels.shape[2]]
    chunks = [b"IHDR" + struct.pack(">IIBB3x", *SIZE, 16, kind), b"IDAT" + zlib.compress(rows)]
    framed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.fixture
def deep(tmp_path):
    """A folder of images with 12 and 16 bits, and their values."""
    grey, colour = noise(4095, 1, "u2"), noise(65535, 4, "u2")
    rgb = colour[..., :3]
    cases = {
        "0.png": (deep_png(grey), grey),
        "1.png": (deep_png(colour), rgb),
        "2.png": (deep_png(colour[..., :2]), colour[..., :1]),
        "3.pgm": (netpbm(5, grey, 4095), grey),
        "4.ppm": (netpbm(3, rgb, 65535), rgb),
        "5.tif": (tiff(grey, 1, order=">"), grey),
        "6.tif": (tiff(grey, 1, bits=12), grey),
        "7.tif": (tiff(rgb, 2, tile=(16, 16), planar=True), rgb),
    }
    (tmp_path / "deep").mkdir()
    write(tmp_path / "deep", {name: case[0] for name, case in cases.items()})
    return tmp_path / "deep", np.stack([np.broadcast_to(v, rgb.shape) for _, v in cases.values()])


def warnings_of(done):
    return [line for line in done.stderr.splitlines() if "warning" in line]


@pytest.mark.parametrize("options", [[], ["--center-crop", 8]], ids=["scanned", "not scanned"])
def test_cutting_to_the_high_byte_is_named_once(cli, deep, options):
    folder = deep[0]
    arguments = ["run", folder, *options, "--device", "host", "--epochs", 2, "--batch-size", 2]
    (warning,) = warnings_of(cli(*arguments))
    assert re.search(rf"{re.escape(str(folder))}/\d\.\w+: .*--image-dtype uint16", warning)
    for dtype in ("uint8", "uint16"):
        assert not warnings_of(cli(*arguments, "--image-dtype", dtype))
    assert len(warnings_of(cli("inspect", folder, *options, *["--verify"] * bool(options)))) == 1


def test_other_losses_are_named(cli, tmp_path):
    tiffs, gifs = tiff_files(), gif_files()
    thumbnail = tiffs["pages"].replace(
        b"\x15\x01\x03\0\x01\0\0\0\x03", b"\xfe\0\x03\0\x01\0\0\0\x01"
    )
    for content, saying in [
        (tiffs["real-big"], "clipped"),
        (tiffs["pages"], "only the first"),
        (gifs["moving"], "only the first"),
        (gifs["own-palette"], None),
        (thumbnail, None),
    ]:
        shard = write_tar(tmp_path / "a.tar", [("a.png", encode(IMAGE)), ("b.png", content)])
        said = warnings_of(cli("inspect", shard))
        assert [saying in line and "b.png" in line for line in said] == [True] * bool(saying)
    (warning,) = warnings_of(cli("inspect", shard, "--image-dtype", "uint16"))
    assert "a.png" in warning and "only 8 bits" in warning


def test_real_values_as_uint16(cli, deep, tmp_path):
    folder, values = deep
    wide = [folder, "--image-dtype", "uint16"]
    rows = cli.rows(*wide)["image"]
    assert rows.dtype == np.uint16
    assert_same(rows, values)
    assert_same(cli.rows(folder / "6.tif")["image"], values[6:7] >> 4)

    np.save(tmp_path / "values.npy", values)
    ops = ["--resize", 20, "--random-resized-crop", 9, "--flip", "--epochs", 2, "--std", 4096]
    expected = cli.rows(f"image={tmp_path}/values.npy", *ops)["image"]
    for cache in ([], ["--cache"]):
        np.testing.assert_array_equal(cli.rows(*wide, *ops, *cache)["image"], expected)
    refused = cli("inspect", *wide, "--op", "random-invert", status=2).stderr
    assert "random-invert takes uint8" in refused

    write(folder, {"8.png": encode(photo(1, 9, 50)), "9.png": b"broken"})
    rows = unpadded(cli.batches(*wide, "--on-error", "skip"))
    assert_same(rows[:9], [*values, photo(1, 9, 50)])
    assert not cli.rows(*wide, "--on-error", "skip")["image"][9].any()
