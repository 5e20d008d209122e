"""Uses an installed wheel in one process with packages that bundle the same libraries.

usage: use_beside.py first|last    (when pinfeed is imported)
"""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

NEIGHBOURS = ["torch", "h5py", "hdf5plugin", "PIL.Image", "pyarrow.parquet", "soundfile"]
for module in ["pinfeed", *NEIGHBOURS] if sys.argv[1] == "first" else [*NEIGHBOURS, "pinfeed"]:
    import_module(module)


def main():
    import h5py
    import hdf5plugin
    import numpy as np
    import pinfeed.torch
    import pyarrow.parquet
    import soundfile
    import torch
    from PIL import Image

    def check(path, expected):
        batch = next(iter(pinfeed.torch.DataLoader(path, len(expected))))
        assert torch.equal(next(iter(batch.values())), torch.tensor(expected)), path

    assert Path(pinfeed.__file__).is_relative_to(Path.cwd())
    values = np.random.default_rng(0).integers(0, 9, (64, 48, 3), np.uint8) * 30
    for name in "a.jpg", "a.png", "a.webp", "a.gif", "a.tif":
        Image.fromarray(values).save(name)
        check(name, np.asarray(Image.open(name).convert("RGB"))[None])
    for name in "a.wav", "a.flac":
        soundfile.write(name, values.reshape(-1, 2) / 256, 8000)
        check(name, soundfile.read(name, dtype="float32")[0][None])
    for codec in "gzip", "lzf", hdf5plugin.Zstd(), hdf5plugin.LZ4(), hdf5plugin.Blosc():
        with h5py.File("a.h5ad", "w") as file:
            file.create_dataset("obsm/x", data=values, compression=codec)
        with h5py.File("a.h5ad") as file:
            check("a.h5ad:obsm/x", file["obsm/x"][:])
    pyarrow.parquet.write_table(pyarrow.table({"x": range(9)}), "a.parquet", compression="zstd")
    check("a.parquet", np.arange(9))

    # The OpenCL loader and the driver are the system's.
    env = os.environ | {"OPENCL_LAYERS": pinfeed.simdevice_path()}
    command = [Path(pinfeed.__file__).with_name("pinfeed-command"), "run", "a.jpg", "--json"]
    report = subprocess.check_output([*command, "--device", "opencl"], env=env, text=True)
    assert "simdevice" in report and json.loads(report)["samples"] == 1
    print("ok")


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")
    main()
