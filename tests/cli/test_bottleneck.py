"""Each stage is made slow in turn, by far more than a busy machine slows the others."""

import json
import os
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

WORKERS = pytest.mark.parametrize("workers", [0, 2])


@pytest.fixture
def slow_storage(build):
    library = build / "tests" / "cli" / "libslow-storage.so"
    assert library.exists()
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer}


def image_folder(folder, side, count):
    pixels = np.random.default_rng(0).integers(0, 256, (side, side, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(folder / "0.png", compress_level=1)
    for i in range(1, count):
        os.link(folder / "0.png", folder / f"{i}.png")
    return folder


def on_simdevice(simdevice, settings):
    return {**simdevice, "PINFEED_SIMDEVICE": settings, "PINFEED_DEVICE": "opencl:simdevice"}


def expect(report, stage, advice):
    assert report["bottleneck"] == stage, report
    assert advice in report["advice"]
    if stage != "consumer":
        busy = {name: time for name, time in report["stage_seconds"].items() if name != "wait"}
        assert max(busy, key=busy.get) == stage, report


@WORKERS
@pytest.mark.parametrize("transform", [[], ["--dtype", "float32"]])
def test_slow_storage_is_named(cli, data, slow_storage, workers, transform):
    options = ["--io", "read", "--shuffle", "--batch-size", 4, "--workers", workers, *transform]
    expect(cli.json("run", data[0], *options, env=slow_storage), "read", "--workers")


@WORKERS
def test_slow_storage_is_not_blamed_on_decoding(cli, tmp_path, slow_storage, workers):
    options = ["--io", "read", "--max-size", "8x8", "--batch-size", 4, "--workers", workers]
    report = cli.json("run", image_folder(tmp_path, 8, 40), *options, env=slow_storage)
    expect(report, "read", "--workers")


@WORKERS
def test_slow_storage_is_not_blamed_on_inflating(cli, tmp_path, slow_storage, workers):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "cells.h5ad", "w") as file:
        file.create_dataset("X", data=np.ones((160, 8), "f4"), chunks=(4, 8), compression="gzip")
    options = ["--io", "read", "--batch-size", 2, "--workers", workers]
    report = cli.json("run", tmp_path / "cells.h5ad", *options, env=slow_storage)
    expect(report, "read", "--workers")


def test_slow_storage_is_not_blamed_on_the_link(cli, data, slow_storage, simdevice):
    options = ["--io", "read", "--shuffle", "--batch-size", 10, "--workers", 1]
    env = on_simdevice(simdevice, "delay_us=200") | slow_storage
    expect(cli.json("run", *data, *options, env=env), "read", "--workers")


@WORKERS
def test_slow_decoding_is_named(cli, tmp_path, workers):
    options = ["--resize", "16x16", "--batch-size", 4, "--workers", workers]
    expect(cli.json("run", image_folder(tmp_path, 1000, 24), *options), "decode", "--cache")


@pytest.mark.parametrize("budget, advice", [("1G", "later epochs"), ("2M", "--memory-budget")])
def test_a_cache_that_is_on_is_not_advised(cli, tmp_path, budget, advice):
    options = ["--random-resized-crop", 16, "--batch-size", 2, "--cache", "--memory-budget", budget]
    report = cli.json("run", image_folder(tmp_path, 1000, 8), *options, "--workers", 0)
    expect(report, "decode", advice)
    assert "--cache" not in report["advice"]


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_slow_transforming_on_the_host_is_named(cli, npy, dtype):
    options = ["--log1p", "--dtype", dtype, "--batch-size", 2, "--epochs", 20, "--workers", 0]
    report = cli.json("run", npy(np.ones((4, 1 << 18), np.uint8)), *options)
    expect(report, "transform", "--workers")
    assert ("--dtype" in report["advice"]) == (dtype == "float32")


@pytest.mark.parametrize(
    "settings, options, advice",
    [
        ("bandwidth=20K", [], "fewer bytes"),
        ("bandwidth=20K", ["--device-transforms", "on", "--dtype", "float32"], "smaller samples"),
        ("bandwidth=20K", ["--blocking"], "leave out --blocking"),
        ("bandwidth=20K", ["--workers", 0], "--workers 0"),
        ("bandwidth=20K", ["--step-ms", 5], "fewer bytes"),
        ("delay_us=60000", ["--prefetch", 1], "--prefetch"),
    ],
)
def test_a_slow_link_is_named(cli, data, simdevice, settings, options, advice):
    options = [*options, "--batch-size", 10, "--epochs", 2]
    report = cli.json("run", *data, *options, env=on_simdevice(simdevice, settings))
    expect(report, "transfer", advice)


def test_one_batch_names_the_busiest_stage_and_asks_for_more(cli, data, simdevice):
    report = cli.json("run", *data, env=on_simdevice(simdevice, "bandwidth=20K"))
    expect(report, "transfer", "more --epochs")


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_slow_kernel_is_named(cli, data, simdevice, dtype):
    options = ["--dtype", dtype, "--device-transforms", "on", "--prefetch", 1]
    env = on_simdevice(simdevice, "delay_us=0,kernel_delay_us=150000")
    report = cli.json("run", *data, *options, "--batch-size", 5, env=env)
    expect(report, "transform", "--device-transforms off")
    assert ("--dtype" in report["advice"]) == (dtype == "float32")


@pytest.mark.parametrize("link", [None, "delay_us=2000"])
def test_a_slow_consumer_is_named(cli, data, simdevice, link):
    env = on_simdevice(simdevice, link) if link else {}
    report = cli.json("run", *data, "--batch-size", 10, "--step-ms", 200, env=env)
    expect(report, "consumer", "no option")


def test_a_step_that_hides_slow_storage_is_the_bottleneck(cli, data, slow_storage):
    options = ["--io", "read", "--batch-size", 10, "--step-ms", 200]
    expect(cli.json("run", *data, *options, env=slow_storage), "consumer", "no option")


def test_the_summary_ends_with_the_verdict(cli, data, slow_storage):
    options = ["--io", "read", "--shuffle", "--batch-size", 4]
    verdict = cli("run", data[0], *options, env=slow_storage).stdout.splitlines()[-1]
    assert verdict.startswith("Reading") and "bottleneck: try" in verdict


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
        assert transfer["end"] <= kernel["end"] + 1 and kernel["end"] <= wait["end"] + 1000
        assert wait["end"] <= hold["ts"] + 1 and hold["dur"] >= 10_000
        # A batch's 980 bytes take 19 ms on this link.
        assert transfer["dur"] >= 15_000


def test_a_trace_has_a_track_for_each_worker(cli, data, slow_storage, tmp_path):
    options = ["--io", "read", "--shuffle", "--batch-size", 5, "--workers", 3]
    cli("run", *data, *options, "--trace", tmp_path / "t.json", env=slow_storage)
    tracks = read_tracks(tmp_path / "t.json")
    for worker in range(3):
        assert {span["name"] for span in tracks[f"pinfeed-work {worker}"]} == {"read"}
