"""Uses an installed wheel with NumPy alone. tools/wheel/check puts sample files beside this one."""

import gzip
import importlib.metadata
import json
import os
import re
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pinfeed

PACKAGE = Path(pinfeed.__file__).parent
BUNDLED = PACKAGE.with_name("pinfeed.libs")
# What manylinux_2_28 lets a wheel take from the system.
PROMISED = r"ld-linux|linux-vdso|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|z)\.so"


def command(*arguments, status=0, **env):
    program = Path(sys.executable).with_name("pinfeed")
    done = subprocess.run(
        [program, *arguments], env=os.environ | env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def first_field(path, **options):
    return next(iter(pinfeed.open(path, **options)[:].values()))


def check_the_command():
    version, _, left_out = command("--version").splitlines()
    assert version == f"pinfeed {importlib.metadata.version('pinfeed')}"
    assert left_out == "left out: none"
    assert json.loads(command("run", "x.npy", "--json"))["samples"] == 6
    assert "host" in command("devices")
    # Only the script that the command hands over to can tell that pyarrow is missing.
    Path("t.parquet").write_bytes(b"PAR1")
    assert "No module named 'pyarrow'" in command("inspect", "t.parquet", status=1)


def check_the_formats():
    assert [b["x"].tolist() for b in pinfeed.DataLoader("x.npy", 4)] == [[0, 1, 2, 3], [4, 5]]
    for name in [
        "progressive.jpg",
        "exif.png",
        "lossless.webp",
        "past-the-screen-clear.gif",
        "jpeg-ycbcr.tif",
    ]:
        assert first_field(f"image/{name}").std() > 0, name
    for name in ["a.mp3", "a.ogg", "a.opus", "a.wav", "tagged.flac"]:
        assert first_field(f"sound/{name}", sample_rate=11025).std() > 0, name
    assert pinfeed.open("safetensors/two").format == "safetensors"
    for name in "dense-gzip.h5ad", "dense-lzf.h5ad":
        Path(name).write_bytes(gzip.decompress(Path(f"cells/{name}.gz").read_bytes()))
        assert first_field(name).any(), name


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = Path("x.npy").read_bytes()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        part = content[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


def check_https():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        source = pinfeed.open(f"https://127.0.0.1:{server.server_port}/x.npy")
        assert source[:]["x"].tolist() == list(range(6))
        server.shutdown()


def check_what_is_loaded():
    loaded = re.findall(r"(\S+) => (\S+)", command_libraries())
    assert len(loaded) > 30
    for name, path in loaded:
        assert re.match(PROMISED, name) or Path(path).resolve().parent in (PACKAGE, BUNDLED), path
    assert Path(pinfeed.simdevice_path()).parent == PACKAGE


def command_libraries():
    env = {"LD_TRACE_LOADED_OBJECTS": "1"}
    return subprocess.check_output([PACKAGE / "pinfeed-command"], env=env, text=True)


def check_the_licences():
    (notice,) = PACKAGE.parent.glob("pinfeed-*.dist-info/licenses/bundled/NOTICE")
    entries = re.findall(r"^(\S+) \S+\n  licence: .+\n  files: (.+)", notice.read_text(), re.M)
    assert {name for _, files in entries for name in files.split()} == set(os.listdir(BUNDLED))
    for package, _ in entries:
        assert any(path.is_file() for path in notice.with_name(package).rglob("*")), package


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    np.save("x.npy", np.arange(6))
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check()
            print("ok:", name.removeprefix("check_").replace("_", " "))
