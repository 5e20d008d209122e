"""One environment for each peer, from conda-forge and PyPI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Recipe(NamedTuple):
    conda: str
    pip: str = ""


OPENCL = "pyopencl ocl-icd-system numpy"
TORCH = "pytorch=*=cpu* torchvision=*=cpu*"
RECIPES = {
    "torch": Recipe(
        f"python=3.12 pip {TORCH} anndata=0.13 h5py pillow scikit-image scikit-learn {OPENCL}",
        "timm datasets soundfile soxr",
    ),
    "dali": Recipe(f"nvidia-dali-python psutil {OPENCL}"),
    "dali-current": Recipe(f"python=3.12 pip {OPENCL}", "nvidia-dali-cuda120"),
    "spdl": Recipe(f"python=3.12 pip {TORCH} ffmpeg {OPENCL}", "spdl"),
    "annbatch": Recipe(f"python=3.12 pip {TORCH} h5py scipy numba {OPENCL}", "annbatch[zarrs]"),
    # FFCV has no wheel. It builds against the environment's OpenCV and libjpeg-turbo.
    "ffcv": Recipe(
        f"python=3.12 pip {TORCH} libopencv=4.*=headless* py-opencv=4.*=headless* libjpeg-turbo"
        f" pkg-config numba pandas psutil tqdm setuptools {OPENCL}",
        "--no-deps ffcv terminaltables pytorch-pfn-extras fastargs assertpy",
    ),
}


def python_of(envs: Path, name: str) -> Path:
    return envs / name / "bin" / "python"


def why_missing(envs: Path, name: str) -> str | None:
    """None if the environment is ready."""
    failure = envs / f"{name}.failed"
    if failure.exists():
        return f"it could not be installed: {failure.read_text().strip()}"
    if not python_of(envs, name).exists():
        return f"it is not installed; run `bench.py setup {name}`"
    return None


def install(envs: Path, name: str) -> str | None:
    """Returns the end of the failing command's output, or None."""
    recipe, prefix = RECIPES[name], envs / name
    create = ["micromamba", "create", "-y", "-q", "-p", str(prefix), "--override-channels"]
    commands = [[*create, "-c", "conda-forge", *recipe.conda.split()]]
    if recipe.pip:
        commands.append([str(python_of(envs, name)), "-m", "pip", "install", *recipe.pip.split()])
    variables = os.environ | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
    }
    log = envs / f"{name}.log"
    with log.open("w") as output:
        for command in commands:
            if subprocess.run(command, env=variables, stdout=output, stderr=output).returncode:
                return " ".join(log.read_text().split())[-400:]
    return None


def set_up(envs: Path, names: list[str]) -> None:
    """Installs what is missing. A failure is recorded, for the report to quote."""
    if not shutil.which("micromamba"):
        sys.exit("the peers are installed with micromamba; put it on the PATH")
    envs.mkdir(parents=True, exist_ok=True)
    for name in names or RECIPES:
        if why_missing(envs, name):
            marker = envs / f"{name}.failed"
            marker.write_text("the installation was interrupted")
            if failure := install(envs, name):
                marker.write_text(failure)
            else:
                marker.unlink()
        print(f"{name}: {why_missing(envs, name) or 'ready'}", flush=True)
