#!/usr/bin/env python3
"""Times what the disk cache keeps: opening many shards, and a second run's first epoch of JPEGs.

`shards` writes sparse tars, and opens them with an empty cache and again: as local files, and from
a server on 127.0.0.1 that speaks HTTP and S3, and waits before each answer.
"""

import argparse
import asyncio
import bisect
import json
import os
import re
import resource
import shutil
import subprocess
import tarfile
import tempfile
import threading
import time
import urllib.parse
from pathlib import Path
from statistics import median

CROP = ["--random-resized-crop", "224", "--flip"]
DISTINCT_BYTES = 256 << 20  # on the disk; further shards are hard links to those


def write_shards(folder: Path, shards: int, samples: int, image_bytes: int) -> None:
    """Every shard has the same keys, which makes no difference to an index."""
    folder.mkdir(parents=True)
    pieces = []
    for sample in range(samples):
        label, image = tarfile.TarInfo(f"{sample:09}.cls"), tarfile.TarInfo(f"{sample:09}.jpg")
        label.size, image.size = 3, image_bytes
        pieces.append(label.tobuf() + (b"%03d" % (sample % 1000)).ljust(512, b"\0") + image.tobuf())
    step = 1536 + -(-image_bytes // 512) * 512
    distinct = max(DISTINCT_BYTES // (samples * min(step, 4096)), 1)
    for shard in range(shards):
        if shard >= distinct:
            (folder / f"{shard:05}.tar").hardlink_to(folder / f"{shard % distinct:05}.tar")
            continue
        with (folder / f"{shard:05}.tar").open("wb", buffering=0) as file:
            file.truncate(samples * step + 1024)
            if step <= 4096:
                file.write(b"".join(piece.ljust(step, b"\0") for piece in pieces))
            for sample, piece in enumerate(pieces if step > 4096 else []):
                os.pwrite(file.fileno(), piece, sample * step)


class Connection(asyncio.Protocol):
    """The folder is the bucket "data". It does as little as it can, since it shares the CPUs."""

    folder: Path
    latency: float
    sizes: dict[str, int]
    names: list[str]
    requests = sent = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport, self.received = transport, b""

    def data_received(self, data: bytes) -> None:
        *requests, self.received = (self.received + data).split(b"\r\n\r\n")
        for request in requests:
            answer = self.answer(request.decode())
            Connection.requests += 1
            Connection.sent += len(answer)
            asyncio.get_running_loop().call_later(self.latency, self.transport.write, answer)

    def answer(self, request: str) -> bytes:
        method, target, _ = request.split(" ", 2)
        path, _, query = target.partition("?")
        name = path.removeprefix("/data/")
        status, headers, body = 404, "", b""
        if "list-type" in query:
            status, body = 200, self.listing(dict(urllib.parse.parse_qsl(query)))
        length = len(body)
        if size := self.sizes.get(name):
            status, headers, first, length = 200, 'ETag: "1"\r\nAccept-Ranges: bytes\r\n', 0, size
            if asked := re.search(r"ange: bytes=(\d+)-(\d*)", request):
                first, last = int(asked[1]), min(int(asked[2] or size), size - 1)
                status, length = 206, last + 1 - first
                headers += f"Content-Range: bytes {first}-{last}/{size}\r\n"
            if method == "GET":
                with open(f"{self.folder}/{name}", "rb", buffering=0) as file:
                    body = os.pread(file.fileno(), length, first)
        return f"HTTP/1.1 {status} \r\n{headers}Content-Length: {length}\r\n\r\n".encode() + body

    def listing(self, query: dict[str, str]) -> bytes:
        prefix, most = query.get("prefix", ""), min(int(query.get("max-keys", 1000)), 1000)
        after = query.get("continuation-token", query.get("start-after", ""))
        first = max(bisect.bisect_left(self.names, prefix), bisect.bisect_right(self.names, after))
        names = [name for name in self.names[first : first + most + 1] if name.startswith(prefix)]
        text = "".join(
            f"<Contents><Key>{name}</Key><ETag>&quot;1&quot;</ETag>"
            f"<Size>{self.sizes[name]}</Size></Contents>"
            for name in names[:most]
        )
        text += f"<IsTruncated>{str(len(names) > most).lower()}</IsTruncated>"
        if len(names) > most:
            text += f"<NextContinuationToken>{names[most - 1]}</NextContinuationToken>"
        return f"<ListBucketResult>{text}</ListBucketResult>".encode()


def serve(folder: Path, latency: float) -> str:
    Connection.folder, Connection.latency = folder, latency
    Connection.sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
    Connection.names = sorted(Connection.sizes)
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(Connection, "127.0.0.1", 0, backlog=2048))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def time_command(command: list[object], environment: dict[str, str]) -> tuple[float, int]:
    """Its seconds, and its peak MiB."""
    began = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command} has failed")
    return time.perf_counter() - began, usage.ru_maxrss >> 10


def time_shards(options: argparse.Namespace, cache: Path) -> None:
    folder = options.data / f"shards-{options.shards}x{options.samples}x{options.image_bytes}"
    if not folder.exists():
        write_shards(folder, options.shards, options.samples, options.image_bytes)
    endpoint = serve(folder, options.latency / 1000)
    numbers = f"{{00000..{options.shards - 1:05}}}.tar"
    inputs = {
        "local": f"{folder}/*.tar",
        "s3": "s3://data/*.tar",
        "s3-range": f"s3://data/{numbers}",
        "http": f"{endpoint}/data/{numbers}",
    }
    environment = {"PINFEED_CACHE_DIR": str(cache), "AWS_ENDPOINT_URL": endpoint}
    environment |= {"AWS_ACCESS_KEY_ID": "any", "AWS_SECRET_ACCESS_KEY": "any"}
    environment |= {"RANK": "0", "WORLD_SIZE": str(options.machines), "LOCAL_WORLD_SIZE": "1"}
    for name in options.only or inputs:
        command = [options.pinfeed, "inspect", inputs[name], *CROP]
        shutil.rmtree(cache, ignore_errors=True)
        for turn, rounds in ("first", 1), ("again", options.rounds):
            Connection.requests = Connection.sent = 0
            seconds, peaks = zip(
                *(time_command(command, environment) for _ in range(rounds)), strict=True
            )
            print(
                f"{name:8} {turn}: {median(seconds):.2f} s "
                f"({min(seconds):.2f} to {max(seconds):.2f}), "
                f"{max(peaks)} MiB, {Connection.requests // rounds} requests, "
                f"{Connection.sent / rounds / 1e6:.1f} MB",
                flush=True,
            )


def time_epochs(options: argparse.Namespace, cache: Path) -> None:
    def seconds(epochs: int, *more: str) -> tuple[float, int]:
        """Of the whole command, and so with the writing of the cache."""
        command = [options.pinfeed, "run", options.images, *CROP, "--shuffle", "--device", "host"]
        command += [
            "--batch-size",
            "64",
            "--epochs",
            str(epochs),
            "--cache-dir",
            cache,
            "--json",
            *more,
        ]
        began = time.perf_counter()
        report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        return time.perf_counter() - began, report["samples"] // epochs

    rates: dict[str, list[float]] = {}
    for _ in range(options.rounds):
        shutil.rmtree(cache, ignore_errors=True)
        (alone, images), (twice, _) = (
            seconds(1, "--cache-size", "0"),
            seconds(2, "--cache-size", "0"),
        )
        times = {"no cache": alone, "first run": seconds(1)[0], "second run": seconds(1)[0]}
        for name, took in (times | {"a later epoch": twice - alone}).items():
            rates.setdefault(name, []).append(images / took)
    for name, own in rates.items():
        print(f"{name:14} {median(own):.0f} images/s ({min(own):.0f} to {max(own):.0f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pinfeed", type=Path, default="build/tools/cli/pinfeed")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--open-files", type=int, default=4096, help="as for ulimit -n")
    commands = parser.add_subparsers(required=True)
    shards = commands.add_parser("shards")
    shards.add_argument("--data", type=Path, default="build-bench/data")
    shards.add_argument("--shards", type=int, default=10000)
    shards.add_argument("--samples", type=int, default=10, help="in each shard")
    shards.add_argument("--image-bytes", type=int, default=512)
    shards.add_argument("--latency", type=float, default=20, help="in milliseconds")
    shards.add_argument("--machines", type=int, default=1, help="that the job seems to have")
    shards.add_argument("--only", action="append", choices=["local", "s3", "s3-range", "http"])
    shards.set_defaults(run=time_shards)
    epochs = commands.add_parser("epochs")
    epochs.add_argument("images", help="an input with JPEGs")
    epochs.set_defaults(run=time_epochs)
    options = parser.parse_args()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(options.open_files, most), most))
    with tempfile.TemporaryDirectory() as home:
        options.run(options, Path(home) / "cache")


if __name__ == "__main__":
    main()
