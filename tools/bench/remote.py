#!/usr/bin/env python3
"""Times JPEGs behind a server's latency, against the same files on the local disk and webdataset.

The server is nginx with its echo module (Debian's libnginx-mod-http-echo), on 127.0.0.1. It sleeps
before each answer, and shares the CPUs with the loader.
"""

import argparse
import contextlib
import io
import itertools
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

BATCH, SHARDS = 64, 16
MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
CONFIGURATION = """
load_module {module};
daemon off;
master_process off;
pid {home}/pid;
events {{ worker_connections 2048; }}
http {{
    log_format sent '$body_bytes_sent $request_uri';
    access_log {home}/sent.log sent;
    {temporary}
    log_not_found off;
    keepalive_requests 1000000;
    sendfile on;
    server {{
        listen 127.0.0.1:{port} backlog=1024;
        location /data/ {{ internal; root {home}; autoindex on; }}
        location / {{ echo_sleep {latency}; echo_exec /data$uri; }}
    }}
}}
"""


def write_data(photos: Path, count: int, into: Path) -> None:
    """The photos, again and again: as shards, and as links in a folder for each class."""
    files = itertools.cycle(sorted(photos.rglob("*.jpg")))
    for shard in range(SHARDS):
        (folder := into / "folder" / str(shard)).mkdir(parents=True)
        with tarfile.open(into / f"{shard:02}.tar", "w") as tar:
            for number, file in enumerate(itertools.islice(files, count // SHARDS)):
                (folder / f"{number}.jpg").symlink_to(file.resolve())
                for kind, content in ("jpg", file.read_bytes()), ("cls", b"%d" % shard):
                    member = tarfile.TarInfo(f"{shard}-{number}.{kind}")
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))


@contextlib.contextmanager
def serve(home: Path, module: Path, latency: float) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary = " ".join(f"{kind}_temp_path {home}/temporary;" for kind in kinds)
    values = {"module": module, "port": port, "latency": latency, "temporary": temporary}
    (home / "nginx.conf").write_text(CONFIGURATION.format(home=home, **values))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen(
        [program, "-p", home, "-e", "stderr", "-c", home / "nginx.conf"]
    ) as nginx:
        try:
            while not (home / "pid").exists():
                if nginx.poll() is not None:
                    sys.exit("nginx did not start")
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}"
        finally:
            nginx.kill()


def data_sent(home: Path) -> int:
    """Since the last call. Listings are no data."""
    lines = [line.split() for line in (home / "sent.log").read_text().splitlines()]
    (home / "sent.log").write_text("")
    return sum(int(sent) for sent, target in lines if not target.endswith("/"))


def time_run(path: str, epochs: int, **options: Any) -> list[float]:
    """The seconds that opening took, and then each epoch's."""
    import pinfeed

    times = [time.perf_counter()]
    source = pinfeed.open(path, random_resized_crop=224, flip=True, **options)
    times.append(time.perf_counter())
    plan: dict[str, Any] = {"mean": MEAN, "std": STD, "layout": "chw"}
    with pinfeed.DataLoader(source, BATCH, True, device="host", **plan) as loader:
        for _ in range(epochs):
            for _ in loader:
                pass
            times.append(time.perf_counter())
    return [after - before for before, after in itertools.pairwise(times)]


def time_round(path: str, home: Path, **options: Any) -> dict[str, float]:
    """Two runs, of which the first starts with an empty disk cache."""
    with tempfile.TemporaryDirectory(dir=home) as cache:
        opening, first, later = time_run(path, 2, cache_dir=cache, **options)
        fetched = data_sent(home)
        reopening, again = time_run(path, 1, cache_dir=cache, **options)
    return {
        "first epoch, after opening": first,
        "first epoch, with opening": opening + first,
        "later epoch": later,
        "later run, with opening": reopening + again,
        "fetched by the first run": fetched,
        "fetched by a later run": data_sent(home),
    }


def time_webdataset(url: str, workers: int, seconds: float) -> float:
    """Samples a second, from its first batch on. Batches cross between processes as bytes."""
    import torch
    import webdataset
    from torchvision.transforms import v2

    torch.set_num_threads(1)
    crop = v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), v2.PILToTensor()])
    samples = webdataset.WebDataset(url, shardshuffle=SHARDS).shuffle(1000).decode("pil")
    batches = samples.to_tuple("jpg", "cls").map_tuple(crop, int).batched(BATCH)
    mean, std = (torch.tensor(values).view(3, 1, 1) for values in (MEAN, STD))
    out = torch.empty(BATCH, 3, 224, 224)
    count, began = 0, None
    for images, _ in webdataset.WebLoader(batches, batch_size=None, num_workers=workers):
        out[: len(images)].copy_(images).sub_(mean).div_(std)
        count += len(images) if began else 0
        began = began or time.perf_counter()
        if time.perf_counter() > began + seconds:
            break
    assert began
    return count / (time.perf_counter() - began)


def spread(values: list[float]) -> str:
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def compare(options: argparse.Namespace, home: Path, url: str, name: str, **how: Any) -> None:
    stored = sum(file.stat().st_size for file in home.glob(f"data/{STORED[name]}"))
    rounds = [
        (time_round(f"{home}/data/{name}", home, **how), time_round(f"{url}/{name}", home, **how))
        for _ in range(options.rounds)
    ]
    print(f"{name}, {stored / 1e6:.0f} MB {how or ''}", flush=True)
    for key in rounds[0][0]:
        local, remote = ([one[side][key] for one in rounds] for side in (0, 1))
        if key.startswith("fetched"):
            print(f"  {key:28}{median(remote) / stored:.3f} of the bytes")
        else:
            rates = [f"{options.samples / median(times):7,.0f}/s" for times in (remote, local)]
            ratios = spread([a / b for a, b in zip(local, remote, strict=True)])
            print(f"  {key:28}{rates[0]}, local {rates[1]}: {ratios}", flush=True)


PATTERN = f"{{00..{SHARDS - 1}}}.tar"
STORED = {PATTERN: "*.tar", "folder/": "folder/*/*"}
JOBS: dict[str, tuple[str, dict[str, Any]]] = {
    "shards": (PATTERN, {}),
    "uncached": (PATTERN, {"cache_size": 0}),
    "folder": ("folder/", {}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", help="a folder of JPEGs, such as bench.py's")
    parser.add_argument("--only", action="append", choices=list(JOBS))
    parser.add_argument("--samples", type=int, default=8000)
    parser.add_argument("--latency", type=float, default=0.02, help="in seconds")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--webdataset", metavar="PYTHON", help="a Python that has that package")
    parser.add_argument("--module", default="/usr/lib/nginx/modules/ngx_http_echo_module.so")
    parser.add_argument("--peer-workers", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer_workers:
        rate = time_webdataset(options.photos, options.peer_workers, 4)
        print(f"webdataset, {options.peer_workers} workers: {rate:,.0f}/s", flush=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        write_data(Path(options.photos), options.samples, (home := Path(folder)) / "data")
        os.sync()
        with serve(home, options.module, options.latency) as url:
            for name, how in map(JOBS.__getitem__, options.only or JOBS):
                compare(options, home, url, name, **how)
            for workers in ["2", "4"] if options.webdataset else []:
                peer = [options.webdataset, __file__, f"{url}/{PATTERN}", "--peer-workers", workers]
                subprocess.run(peer, check=True)


if __name__ == "__main__":
    main()
