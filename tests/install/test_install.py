"""pinfeed as a dependency: installed, from git, with every option off, and with none found."""

import gzip
import io
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# It is both C and C++.
PROGRAM = r"""
#include <pinfeed/pinfeed.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    pinfeed_source *source;
    pinfeed_loader *loader;
    pinfeed_batch *batch;
    pinfeed_error error;
    pinfeed_loader_options options;
    memset(&options, 0, sizeof options);
    options.struct_size = sizeof options;
    options.batch_size = 4;
    if (pinfeed_source_open(argv[argc - 1], NULL, &source, &error) != PINFEED_OK ||
        pinfeed_loader_create(source, &options, &loader, &error) != PINFEED_OK) {
        puts(error.message);
        return 0;
    }
    while (pinfeed_loader_next(loader, &batch, &error) == PINFEED_OK) {
        int64_t x[4];
        if (pinfeed_batch_read(batch, "x", x, sizeof x, &error) == PINFEED_OK)
            printf("%d ", (int)x[0]);
        pinfeed_batch_release(batch);
    }
    if (error.status != PINFEED_END)
        puts(error.message);
    pinfeed_loader_destroy(loader);
    pinfeed_source_release(source);
    return 0;
}
"""


def run(*command, env=None, cwd=None, status=0):
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {"PINFEED_DEVICE": "host"} | (env or {}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("consumer")
    np.save(folder / "x.npy", np.arange(10))
    (folder / "main.c").write_text(PROGRAM)
    return folder


@pytest.fixture(scope="module")
def prefix(folder, build):
    """The tests' own build, installed. The wheel is what shows that an archive builds."""
    run("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder / "root")
    (program,) = (folder / "root").glob("**/bin/pinfeed")
    return program.parents[1]


@pytest.fixture(scope="module")
def libdir(prefix):
    (package,) = prefix.glob("**/pkgconfig/pinfeed.pc")
    package.write_text(re.sub("^prefix=.*", f"prefix={prefix}", package.read_text(), flags=re.M))
    return package.parents[1]


@pytest.fixture(scope="module")
def flags(libdir):
    env = {"PKG_CONFIG_PATH": str(libdir / "pkgconfig")}
    return lambda *options: shlex.split(run("pkg-config", *options, "pinfeed", env=env))


@pytest.mark.parametrize("compiler", ["cc -std=c11 -xc", "c++ -std=c++11 -xc++"])
def test_pkg_config_serves_c_and_cxx(folder, prefix, libdir, flags, compiler):
    command = [*compiler.split(), *WARNINGS, *flags("--cflags")]
    for header in (prefix / "include" / "pinfeed").iterdir():
        # A member that is added inside hidden padding would leave struct_size unchanged.
        run(*command, "-Wpadded", "-fsyntax-only", header)
    run(*command, folder / "main.c", "-o", folder / "shared", *flags("--libs"))
    env = {"LD_LIBRARY_PATH": str(libdir)}
    assert run(folder / "shared", folder / "x.npy", env=env) == "0 4 8 "


def test_the_static_library_links(folder, flags):
    libraries = [
        "-l:libpinfeed.a" if flag == "-lpinfeed" else flag
        for flag in flags("--cflags", "--libs", "--static")
    ]
    run("cc", folder / "main.c", "-o", folder / "static", *libraries)
    assert run(folder / "static", folder / "x.npy") == "0 4 8 "


def test_the_shared_library_exports_exactly_its_headers(prefix, libdir):
    library = libdir / "libpinfeed.so.1"
    exported = set(run("nm", "-D", "--defined-only", "-j", library).split())
    exported -= {"PINFEED_1.0", "PINFEED_1.1"}
    headers = "".join(path.read_text() for path in (prefix / "include" / "pinfeed").iterdir())
    declared = set(re.findall(r"^PINFEED_API [^(]*?(\w+)\(", headers, re.M))
    assert all("@@PINFEED_" in symbol for symbol in exported)
    assert {symbol.split("@")[0] for symbol in exported} == declared - {"pinfeed_backend_query"}
    assert "OpenCL" not in run("readelf", "-d", library)


def test_the_tools_are_installed(folder, prefix, libdir):
    assert "int64" in run(prefix / "bin" / "pinfeed", "inspect", folder / "x.npy")
    assert "batch" in (prefix / "share" / "man" / "man1" / "pinfeed.1").read_text()
    assert (libdir / "libpinfeed-simdevice.so").exists()


def test_the_c_examples_in_the_docs_compile(folder, libdir, flags):
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    text = "".join(page.read_text() for page in pages)
    blocks = re.findall(r"^```(c|cpp)\n(.*?)^```", text, re.M | re.S)
    assert len(blocks) >= 8
    for language, block in blocks:
        source = folder / f"example.{language}"
        source.write_text(block)
        command = ["cc", "-Wall", "-Werror", source, "-o", folder / "example"]
        if "int main(" not in block:
            run(*command, "-c", *flags("--cflags"))
            continue
        run(*command, *flags("--cflags", "--libs"), "-lOpenCL")
        env = {"LD_LIBRARY_PATH": str(libdir), "PINFEED_DEVICE": "opencl"}
        run(folder / "example", folder / "x.npy", env=env)


def test_a_build_without_a_main_format_names_the_packages(tmp_path):
    env = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": "", "CMAKE": "false"}
    setup = ["meson", "setup", tmp_path / "build", ROOT, "-Dtests=disabled", "-Dwebp=disabled"]
    said = run(*setup, env=env, status=1).partition("ERROR")[2]
    packages = set(re.search(r"apt-get install (.*)", said)[1].split())
    assert {"libjpeg-dev", "libpng-dev", "libsndfile1-dev"} <= packages
    assert not {"libwebp-dev", "libtiff-dev"} & packages
    assert "-Csetup-args=-Dallow_missing=true" in said

    said = run(*setup, "-Dallow_missing=true", env=env)
    assert "lacks JPEG images. Install libjpeg-dev" in said


def picture(kind):
    encoded = io.BytesIO()
    Image.new("RGB", (8, 8)).save(encoded, kind)
    return encoded.getvalue()


def test_a_subproject_from_git_with_every_option_off(folder, cli, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects" / "pinfeed.wrap").write_text(
        f"[wrap-git]\nurl = file://{ROOT}\nrevision = HEAD\ndepth = 1\n"
        "[provide]\ndependency_names = pinfeed\n"
    )
    (tmp_path / "meson.build").write_text(
        "project('consumer', 'c')\n"
        "executable('main', 'main.c', dependencies: dependency('pinfeed'))\n"
    )
    shutil.copy(folder / "main.c", tmp_path)
    features = re.findall(r"\w+", re.sub(r".*:|pinfeed .*|none", "", cli("--version").stdout))
    options = [f"-Dpinfeed:{feature}=disabled" for feature in features]
    options += ["--wrap-mode=forcefallback", "--buildtype=plain", "-Dpinfeed:werror=true"]
    run("meson", "setup", "build", *options, cwd=tmp_path)
    run("ninja", "-C", "build", cwd=tmp_path)
    command = tmp_path / "build" / "subprojects" / "pinfeed" / "tools" / "cli" / "pinfeed"
    assert "\nbuilt in: none\nleft out: opencl jpeg " in run(command, "--version")
    program = tmp_path / "build" / "main"
    assert run(program, folder / "x.npy", env={"PINFEED_DEVICE": "auto"}) == "0 4 8 "
    packed = gzip.compress((folder / "x.npy").read_bytes())
    (tmp_path / "x.gz").write_bytes(packed)
    assert run(program, tmp_path / "x.gz", env={"PINFEED_DEVICE": "auto"}) == "0 4 8 "
    (tmp_path / "x.gz").write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    assert "checksum" in run(program, tmp_path / "x.gz")

    with h5py.File(tmp_path / "gzip.h5ad", "w") as file:
        file.create_dataset("obsm/x", data=np.load(folder / "x.npy"), compression="gzip")
    assert run(program, tmp_path / "gzip.h5ad:obsm/x") == "0 4 8 "
    with h5py.File(tmp_path / "lzf.h5ad", "w") as file:
        file.create_dataset("X", data=np.zeros((99, 99)), compression="lzf")
    header = b'{"x":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'
    sounds = Path(__file__).parent.parent / "fuzz" / "corpus" / "sound"
    for content, package in (
        ((tmp_path / "lzf.h5ad").read_bytes(), "liblzf"),
        (len(header).to_bytes(8, "little") + header + b"1", "jansson"),
        (picture("jpeg"), "libjpeg"),
        (picture("png"), "libpng"),
        (picture("webp"), "libwebp"),
        (picture("gif"), "libgif"),
        (picture("tiff"), "libtiff"),
        ((sounds / "a.wav").read_bytes(), "libsndfile"),
    ):
        (tmp_path / "data").write_bytes(content)
        assert package in run(program, tmp_path / "data")
    assert "libmpg123" in run(program, sounds / "a.mp3")  # only its name shows what it is
