"""A delay is counted in the stage that had it. A busy machine only adds time, so these tests ask
for at least the delay, and never for a verdict: tests/loader/test_verdict.c checks those.
"""

import json
import os
from collections import defaultdict
from itertools import pairwise

import h5py
import numpy as np
import pytest
from PIL import Image

WORKERS = pytest.mark.parametrize("workers", [0, 2])
SLOW_READ = 0.01  # seconds


@pytest.fixture
def slow_storage(build):
    library = build / "tests" / "cli" / "libslow-storage.so"
    assert library.exists()
    return {"LD_PRELOAD": str(library)}


def image_folder(folder, side, count):
    pixels = np.random.default_rng(0).integers(0, 256, (side, side, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(folder / "0.png", compress_level=1)
    for i in range(1, count):
        os.link(folder / "0.png", folder / f"{i}.png")
    return folder


def on_simdevice(simdevice, settings):
    return {**simdevice, "PINFEED_SIMDEVICE": settings, "PINFEED_DEVICE": "opencl:simdevice"}


@WORKERS
@pytest.mark.parametrize("transform", [[], ["--dtype", "float32"]])
def test_slow_storage_counts_as_reading(cli, data, slow_storage, workers, transform):
    options = ["--io", "read", "--batch-size", 5, "--workers", workers, *transform]
    report = cli.json("run", data[0], *options, env=slow_storage)
    assert report["stage_seconds"]["read"] >= 10 * SLOW_READ


@WORKERS
def test_slow_storage_does_not_count_as_decoding(cli, tmp_path, slow_storage, workers):
    options = ["--io", "read", "--max-size", "8x8", "--batch-size", 4, "--workers", workers]
    seconds = cli.json("run", image_folder(tmp_path, 8, 20), *options, env=slow_storage)[
        "stage_seconds"
    ]
    assert seconds["read"] >= 20 * SLOW_READ and seconds["decode"] > 0 == seconds["transfer"]


def test_slow_storage_does_not_count_as_inflating(cli, tmp_path, slow_storage):
    with h5py.File(tmp_path / "cells.h5ad", "w") as file:
        file.create_dataset("X", data=np.ones((80, 8), "f4"), chunks=(4, 8), compression="gzip")
    options = ["--io", "read", "--batch-size", 2, "--workers", 0]
    seconds = cli.json("run", tmp_path / "cells.h5ad", *options, env=slow_storage)["stage_seconds"]
    assert seconds["read"] >= 20 * SLOW_READ and seconds["decode"] > 0


def test_only_a_transform_counts_as_transforming(cli, data):
    plain, transformed = (
        cli.json("run", *data, *more)["stage_seconds"] for more in ([], ["--log1p"])
    )
    assert plain["transform"] == plain["decode"] == 0 < transformed["transform"]


@pytest.mark.parametrize("options", [[], ["--blocking"], ["--workers", 0]])
def test_a_slow_link_counts_as_transfer(cli, data, simdevice, options):
    env = on_simdevice(simdevice, "delay_us=0,bandwidth=50K")
    report = cli.json("run", *data, *options, "--batch-size", 10, env=env)
    assert report["stage_seconds"]["transfer"] >= 0.7 * report["transferred_bytes"] / (50 << 10) > 0


def test_the_verdict_is_given_with_the_commands_flags(cli, data):
    """One batch gets the same advice whatever its times."""
    assert "more --epochs" in cli.json("run", *data)["advice"]
    assert "more --epochs" in " ".join(cli("run", *data).stdout.split("\n\n")[-1].split())


def read_tracks(path):
    """Each track's spans, by its name."""
    events = json.loads(path.read_text())["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for span in events:
        if span["ph"] == "X":
            tracks[names[span["tid"]]].append(span | {"end": span["ts"] + span["dur"]})
    for spans in tracks.values():
        assert all(a["end"] <= b["ts"] + 0.002 for a, b in pairwise(spans))
    return tracks


def test_a_trace_follows_each_batch_through_every_track(cli, data, simdevice, tmp_path):
    options = ["--dtype", "float32", "--device-transforms", "on", "--batch-size", 10]
    options += ["--workers", 1, "--prefetch", 1, "--step-ms", 10, "--trace", tmp_path / "t.json"]
    cli("run", *data, *options, env=on_simdevice(simdevice, "delay_us=0,bandwidth=50K"))
    tracks = read_tracks(tmp_path / "t.json")
    for position in range(0, 50, 10):
        batch = {"epoch": 0, "position": position}
        spans = {k: [s for s in v if s["args"] == batch] for k, v in tracks.items()}
        [read], [submit] = spans["pinfeed-work 0"], spans["pinfeed-pin"]
        [transfer], [kernel] = spans["device: transfers"], spans["device: kernels"]
        [wait], [hold] = spans["consumer"], spans["consumer: batch held"]
        names = [span["name"] for span in (read, submit, transfer, kernel, wait, hold)]
        assert names == ["read", "submit", "transfer", "kernel", "wait", "hold"]
        assert read["end"] <= submit["ts"] + 1 and submit["ts"] <= transfer["ts"] + 1
        assert transfer["end"] <= kernel["end"] + 1
        assert wait["end"] <= hold["ts"] + 1 and hold["dur"] >= 10_000
        # A batch's 980 bytes take 19 ms on this link.
        assert transfer["dur"] >= 15_000


def test_a_trace_has_a_track_for_each_worker_that_read(cli, data, slow_storage, tmp_path):
    options = ["--io", "read", "--shuffle", "--batch-size", 5, "--workers", 3]
    cli("run", *data, *options, "--trace", tmp_path / "t.json", env=slow_storage)
    tracks = {k: v for k, v in read_tracks(tmp_path / "t.json").items() if "work" in k}
    assert set(tracks) <= {f"pinfeed-work {worker}" for worker in range(3)}
    spans = {(span["name"], span["args"]["position"]) for each in tracks.values() for span in each}
    assert spans == {("read", position) for position in range(0, 50, 5)}
