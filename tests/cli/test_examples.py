"""The commands that the README, the docs and the manual page show."""

import json
import re
import shlex
import struct
import tarfile
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *(f"docs/{page.name}" for page in sorted((ROOT / "docs").glob("*.md")))]


def commands_in(text):
    """Those that read local data. tests/doctor and tests/remote cover the others."""
    lines = re.findall(r"^pinfeed ((?:run|inspect|preview) .*)", text.replace("\\\n", ""), re.M)
    return [shlex.split(line, comments=True) for line in lines if "://" not in line]


def shell_blocks(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S))


def write_tokens(folder, count=5000):
    tokens = np.arange(count, dtype="<u2").tobytes()
    header = struct.pack("<3i", 20240520, 1, count).ljust(1024, b"\0")
    (folder / "fineweb").mkdir()
    for name in "fineweb/train_0.bin", "web_0.bin":
        (folder / name).write_bytes(header + tokens)
    index = struct.pack("<9sQBQQiqqq", b"MMIDIDX", 1, 8, 1, 2, count, 0, 0, 1)
    for name in "corpus", "web", "code":
        (folder / f"{name}.bin").write_bytes(tokens)
        (folder / f"{name}.idx").write_bytes(index)


def write_sounds(folder):
    for name in "commands/yes/0.wav", "commands/no/0.wav", "clips/0.wav":
        (folder / name).parent.mkdir(parents=True)
        with wave.open(str(folder / name), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(range(200)))
    (folder / "train.tsv").write_text("path\tsentence\n0.wav\tYes.\n")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, images, labels):
    """The files that the examples name."""
    import anndata
    import h5py
    import zarr

    folder = tmp_path_factory.mktemp("examples")
    for name in "train/cat", "train/dog", "shards", "atlas", "images", "masks", "annotations":
        (folder / name).mkdir(parents=True)
    np.save(folder / "images.npy", images)
    np.save(folder / "labels.npy", labels)
    for name, image in zip(["cat", "dog"], images, strict=False):
        Image.fromarray(image).save(folder / "train" / name / "0.jpg")
    for number in range(100):
        for name in f"shard-{number:03}.tar", f"shards/train-{number:03}.tar":
            with tarfile.open(folder / name, "w") as shard:
                shard.add(folder / "train/cat/0.jpg", "0.jpg")
    Image.fromarray(images[0]).save(folder / "images/0.jpg")
    Image.fromarray(images[0, ..., 0]).save(folder / "masks/0.png")
    (folder / "0.txt").write_text("cat")
    (folder / "0.json").write_text('{"species": "cat"}')
    for name in "data.tar", "part-0.tar", "laion-0.tar":
        with tarfile.open(folder / name, "w") as shard:
            shard.add(folder / "images/0.jpg", "0.jpg")
            shard.add(folder / "masks/0.png", "0.mask.png")
            shard.add(folder / "0.txt", "0.txt")
            shard.add(folder / "0.json", "0.json")
    listed = {"id": 0, "file_name": "0.jpg", "height": images.shape[1], "width": images.shape[2]}
    (folder / "annotations/instances_val2017.json").write_text(json.dumps({"images": [listed]}))
    cells = anndata.AnnData(np.ones((4, 3), np.float32), obs={"cell_type": list("BTBT")})
    for name in "atlas", "pbmc", "atlas/a", "atlas/b":
        cells.write_h5ad(folder / f"{name}.h5ad")
    cells.layers["counts"], cells.obs["leiden"], cells.obs["donor"] = cells.X, range(4), range(4)
    with h5py.File(folder / "pbmc.h5mu", "w") as file:
        for path, element in {"mod/rna": cells, "mod/prot": cells, "obs": cells.obs}.items():
            anndata.io.write_elem(file, path, element)
    cells.write_zarr(folder / "atlas.zarr")
    for name, array in {"images": images, "labels": labels}.items():
        zarr.open_group(folder / "scans.zarr").create_array(f"train/{name}", data=array)
    write_tokens(folder)
    write_sounds(folder)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(shell_blocks(page))])
def test_a_pages_commands_succeed(cli, folder, page, tmp_path, monkeypatch):
    if page == "docs/arrays.md":  # its commands read what its first example writes
        monkeypatch.chdir(folder := tmp_path)
        exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)[1], {})
    for command in commands_in(shell_blocks(page)):
        assert cli(*command, cwd=folder).stdout


def test_the_manual_page_has_every_op(cli, build):
    manual = (build / "tools/cli/pinfeed.1").read_text().replace("\\-", "-")
    for op in cli.json("ops")["ops"]:
        assert f".SS {op['name']}\n" in manual
        assert all(f"\\fB{each['name']}\\fR=" in manual for each in op["arguments"])


def test_the_manual_pages_commands_succeed(cli, build, folder):
    manual = (build / "tools/cli/pinfeed.1").read_text().replace("\\-", "-")
    commands = commands_in(manual.partition(".SH EXAMPLES")[2])
    assert len(commands) == 3
    for command in commands:
        assert cli(*command, cwd=folder).stdout
