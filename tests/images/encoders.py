"""Writers for the kinds of BMP, GIF and TIFF that Pillow reads but does not write."""

import struct
import zlib

import numpy as np


def pack_bits(rows, bits):
    """Each row of samples as bytes, from the highest bit."""
    digits = (rows.reshape(len(rows), -1, 1).astype(int) >> np.arange(bits)[::-1]) & 1
    return np.packbits(digits.reshape(len(rows), -1).astype("u1"), axis=1)


def bmp(size, bits, pixels, palette=b"", compression=0, masks=(), header=40):
    """`pixels` is bytes, or rows of bytes in the file's order."""
    if not isinstance(pixels, bytes):
        pixels = np.pad(pixels, ((0, 0), (0, -pixels.shape[1] % 4))).tobytes()
    if header == 12:
        info = struct.pack("<IHHHH", 12, *size, 1, bits)
    else:
        colours = len(palette) // 4
        info = struct.pack("<IiiHHI12xI4x", header, *size, 1, bits, compression, colours)
        info = (info + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    start = 14 + len(info) + len(palette)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + info + palette + pixels


def gif_frame(gif):
    """Where the descriptor is, in a GIF that Pillow wrote with no offset."""
    return gif.index(b",\0\0\0\0" + gif[6:10])


def tiff(pixels, photometric, *, order="<", bits=None, tile=None, planar=False, tags=()):
    """`pixels` is height x width x samples. Tiles are deflated, and strips are 7 plain rows."""
    height, width, samples = pixels.shape
    rows, columns = tile or (7, width)
    pixels = pixels.astype(pixels.dtype.newbyteorder(order))
    if tile:
        pixels = np.pad(pixels, ((0, -height % rows), (0, -width % columns), (0, 0)))
    blocks = [
        plane[y : y + rows, x : x + columns]
        for plane in (np.moveaxis(pixels, 2, 0) if planar else [pixels])
        for y in range(0, height, rows)
        for x in range(0, width, columns)
    ]
    blocks = [(pack_bits(block, bits) if bits else block).tobytes() for block in blocks]
    blocks = [zlib.compress(block) if tile else block for block in blocks]
    sizes = [len(block) for block in blocks]
    offsets = 8 + np.cumsum([0, *sizes[:-1]])
    entries = {256: [width], 257: [height], 259: [8 if tile else 1], 262: [photometric]}
    entries |= {258: [bits or 8 * pixels.itemsize] * samples, 277: [samples], 284: [1 + planar]}
    entries[339] = [1 + "uif".index(pixels.dtype.kind)] * samples
    if tile:
        entries |= {322: [columns], 323: [rows], 324: offsets, 325: sizes}
    else:
        entries |= {278: [rows], 273: offsets, 279: sizes}
    body, directory = b"".join(blocks), b""
    for tag, values in sorted((entries | dict(tags)).items()):
        kind, letter = (4, "I") if tag in (273, 279, 324, 325) else (3, "H")
        value = struct.pack(f"{order}{len(values)}{letter}", *values)
        if len(value) > 4:
            value, body = struct.pack(order + "I", 8 + len(body)), body + value
        directory += struct.pack(order + "HHI4s", tag, kind, len(values), value)
    start = struct.pack(order + "2sHI", b"II" if order == "<" else b"MM", 42, 8 + len(body))
    return start + body + struct.pack(order + "H", len(directory) // 12) + directory + bytes(4)
