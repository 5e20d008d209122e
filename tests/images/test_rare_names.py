""".gif, .pbm and .pnm files, which torchvision and release 1.0.0 leave out of a folder."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from .pictures import assert_same, encode, write_tar

PIXELS = np.arange(72, dtype=np.uint8).reshape(6, 2, 2, 3)
FORMATS = {"a/0.bmp": "BMP", "a/1.gif": "GIF", "a/2.ppm": "PPM"}
FORMATS |= {"b/3.GIF": "GIF", "b/4.pnm": "PPM", "b/5.pgm": "PPM"}
FILES = {
    name: encode(Image.fromarray(pixels), format)
    for (name, format), pixels in zip(FORMATS.items(), PIXELS, strict=True)
}
USUAL, RARE = [0, 2, 5], [1, 3, 4]


def pack(path, kind, numbers=range(6)):
    files = [item for i, item in enumerate(FILES.items()) if i in numbers]
    if kind == "tar":
        return write_tar(path, files)
    for name, content in files:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


@pytest.mark.parametrize("kind", ["folder", "tar"])
def test_they_count_on_request_or_alone(cli, tmp_path, kind):
    mixed, alone = pack(tmp_path / "mixed", kind), pack(tmp_path / "alone", kind, RARE)
    (warning,) = cli("inspect", mixed).stderr.splitlines()
    assert "warning" in warning and "3, such as a/1.gif; --all-images" in warning
    assert_same(cli.rows(mixed)["image"], PIXELS[USUAL])
    for arguments, numbers in (([mixed, "--all-images"], range(6)), ([alone], RARE)):
        rows = cli.rows(*arguments)
        assert_same(rows["image"], PIXELS[numbers])
        assert rows["label"].tolist() == [n // 3 for n in numbers]
        assert not cli("inspect", *arguments).stderr


def test_lists_and_labelled_shards(cli, tmp_path):
    folder = pack(tmp_path / "data", "folder")
    (folder / "ids.csv").write_text("".join(f"{name[:3]},7\n" for name in FILES))
    assert_same(cli.rows(folder / "ids.csv")["image"], PIXELS)
    members = [m for name, file in FILES.items() for m in ((name, file), (f"{name[:3]}.cls", b"7"))]
    shard = write_tar(tmp_path / "a.tar", members)
    assert "--all-images" in cli("inspect", shard, status=1).stderr
    assert_same(cli.rows(shard, "--all-images")["image"], PIXELS)


def write_as_for_1_0_0(path, kind):
    """Saved state depends on the files' bytes, so the usual images are frozen ones."""
    frozen = Path(__file__).parent.parent / "release" / "fixtures" / "images"
    names = ["rgb.png", "palette.png", "420.jpg", "lossy.webp"]
    files = [
        (f"{i}.{name[-4:].strip('.')}", (frozen / name).read_bytes())
        for i, name in enumerate(names)
    ]
    files += [("1.gif", FILES["a/1.gif"]), ("2b.pnm", FILES["b/4.pnm"])]
    if kind == "tar":
        return write_tar(path, files)
    path.mkdir()
    for name, content in files:
        (path / name).write_bytes(content)
    return path


# What release 1.0.0 saved after its first batch, and the samples that it gave next.
STATES = {
    "folder": (
        "50494e464545445301000000480000000000000000000000000000000000000001000000"
        "0000000004000000000000006dc14e2591e1f8453c7edb1343a198bb61686407137501bb",
        [1, 3, 0],
    ),
    "tar": (
        "50494e464545445301000000480000000000000000000000000000000000000001000000"
        "000000000400000000000000539d629d5b14048d3c7edb1343a198bbd98e9567c6515a0b",
        [1, 3, 0],
    ),
}


@pytest.mark.parametrize("kind", STATES)
def test_state_of_1_0_0_still_opens(cli, tmp_path, kind):
    state, rest = STATES[kind]
    (tmp_path / "state").write_bytes(bytes.fromhex(state))
    data = write_as_for_1_0_0(tmp_path / "data", kind)
    rows = cli.rows(data, "--shuffle", "--center-crop", 2, "--load-state", tmp_path / "state")
    assert rows["index"].tolist() == rest
