"""From the checkout to an sdist, to a wheel, to a clean environment."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy
import pytest

USE = """
import numpy as np, pinfeed
np.save("x.npy", np.arange(6))
assert [b["x"].tolist() for b in pinfeed.DataLoader("x.npy", 4)] == [[0, 1, 2, 3], [4, 5]]
print(pinfeed.__file__)
"""


@pytest.mark.packaging
def test_a_wheel_built_from_the_sdist_works_alone(root, tmp_path):
    if not (root / ".git").exists():
        pytest.skip("an sdist is made from a git checkout")
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"

    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run(sys.executable, "-c", f"import mesonpy; mesonpy.build_sdist('{tmp_path}')", cwd=root)
    (sdist,) = tmp_path.glob("*.tar.gz")
    quick = "{'setup-args': '-Doptimization=0'}"
    run("tar", "xf", sdist)
    build = f"import mesonpy; mesonpy.build_wheel('{tmp_path}', {quick})"
    unpacked = tmp_path / sdist.name.removesuffix(".tar.gz")
    run(sys.executable, "-c", build, cwd=unpacked)
    shutil.rmtree(unpacked)

    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    sources = {path.name for path in (root / "python" / "pinfeed").glob("*.*")} - {"meson.build"}
    assert {f"pinfeed/{name}" for name in sources} <= set(names)
    assert not [name for name in names if "libpinfeed" in name or name.endswith(".h")]

    clean = tmp_path / "clean"
    run(sys.executable, "-m", "venv", "--without-pip", clean)
    interpreter = clean / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", interpreter]
    run(*pip, "install", "--no-index", "--no-deps", wheel)
    # NumPy alone is lent to it, which needs no network.
    (packages,) = clean.glob("lib/*/site-packages")
    for folder in Path(numpy.__file__).parents[1].glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    assert run(interpreter, "-c", USE).startswith(str(clean))
    assert '"samples": 6' in run(clean / "bin" / "pinfeed", "run", "x.npy", "--json")
    # Only the script that the command hands over to can tell that pyarrow is missing.
    (tmp_path / "t.parquet").write_bytes(b"PAR1")
    command = [clean / "bin" / "pinfeed", "inspect", tmp_path / "t.parquet"]
    assert (
        b"No module named 'pyarrow'" in subprocess.run(command, env=env, capture_output=True).stderr
    )
