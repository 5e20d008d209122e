"""Finishes an unpacked wheel that auditwheel has repaired: its tag, its binaries and its notices.

usage: finish.py WHEEL_FOLDER LIBRARIES_PREFIX TOOLCHAIN_PREFIX
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

INTRODUCTION = """\
pinfeed is under the MIT licence. The folder pinfeed.libs holds the shared libraries below, as
conda-forge built them, but for their names and their search paths.
Each one's licence is in the folder of its name, beside this file.

This software is based in part on the work of the Independent JPEG Group.

Some are under the GNU LGPL, or the GNU GPL with GCC's runtime exception. The full texts are in the
folder gnu. You may replace any of these libraries with a build of your own, under the same file
name, and may reverse engineer pinfeed to debug such a change. The source of each is the archive
named below, with the patches and build scripts in its folder's `recipe`.
"""


def installed(prefix: Path) -> dict[str, dict]:
    records = (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json"))
    return {record["name"]: record for record in records}


def about(package: dict) -> Path:
    return Path(package["extracted_package_dir"], "info")


def owner(library: Path, packages: dict[str, dict]) -> dict:
    original = "lib/" + re.sub(r"-[0-9a-f]{8}(?=\.so)", "", library.name)
    (package,) = (package for package in packages.values() if original in package["files"])
    return package


def source_archive(package: dict) -> str:
    recipe = about(package) / "recipe"
    (rendered,) = [*recipe.glob("meta.yaml"), *recipe.glob("rendered_recipe.yaml")]
    text = rendered.read_text()
    url, checksum = (re.search(rf"\b{key}:[\s-]*(\S+)", text)[1] for key in ("url", "sha256"))
    return f"{url}\n  sha256: {checksum}"


def copy_licence(package: dict, prefix: Path, target: Path) -> None:
    if (about(package) / "licenses").is_dir():
        shutil.copytree(about(package) / "licenses", target)
    else:  # GCC's runtime installs it
        (name,) = (name for name in package["files"] if name.startswith("share/licenses/"))
        target.mkdir(parents=True)
        shutil.copy(prefix / name, target)
    if "GPL" in package["license"]:
        shutil.copytree(about(package) / "recipe", target / "recipe")


def write_notices(wheel: Path, folder: Path, libraries: Path, toolchain: Path) -> None:
    packages = installed(libraries)
    files: dict[str, list[str]] = {}
    for library in sorted((wheel / "pinfeed.libs").iterdir()):
        files.setdefault(owner(library, packages)["name"], []).append(library.name)
    entries = [INTRODUCTION]
    for name, bundled in sorted(files.items()):
        package = packages[name]
        copy_licence(package, libraries, folder / name)
        entries.append(
            f"{name} {package['version']}\n  licence: {package['license']}\n"
            f"  files: {' '.join(bundled)}\n  source: {source_archive(package)}\n"
        )
    (folder / "NOTICE").write_text("\n".join(entries))
    # soxr and libgomp only name their licences, so the texts come from packages that hold them.
    (folder / "gnu").mkdir()
    for name, package in (
        ("LGPL-2.1", packages["libsndfile"]),
        ("GPL-3", installed(toolchain)["patchelf"]),
    ):
        shutil.copy(about(package) / "licenses" / "COPYING", folder / "gnu" / name)


def forget_build_folders(binary: Path) -> None:
    """Gives each binary one search path, inside the wheel."""
    path = "$ORIGIN" if binary.parent.name == "pinfeed.libs" else "$ORIGIN:$ORIGIN/../pinfeed.libs"
    subprocess.run(["patchelf", "--remove-rpath", binary], check=True)
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", path, binary], check=True)


def main(wheel: Path, libraries: Path, toolchain: Path) -> None:
    (metadata,) = wheel.glob("*.dist-info")
    # meson-python's abi3 setting would refuse Python 3.10, on which a build from source works.
    (extension,) = wheel.glob("pinfeed/_native.cpython-311-*.so")
    extension.rename(extension.with_name("_native.abi3.so"))
    tags = metadata / "WHEEL"
    tags.write_text(tags.read_text().replace("cp311-cp311", "cp311-abi3"))
    for path in wheel.glob("pinfeed*/*"):
        if path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
            forget_build_folders(path)
    write_notices(wheel, metadata / "licenses" / "bundled", libraries, toolchain)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
