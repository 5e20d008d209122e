"""What `run` loads, saves and reports."""

import fcntl
import json
import os
import pty
import struct
import termios

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image


def test_values_arrive_unchanged(cli, data, images, labels):
    saved = cli.batches(*data, "--batch-size", 16, "--epochs", 2)
    assert [len(batch) for batch in saved["x"]] == [16, 16, 16, 2] * 2
    assert_array_equal(np.concatenate(saved["x"]), np.concatenate([images] * 2), strict=True)
    assert_array_equal(np.concatenate(saved["y"]), np.tile(labels, 2), strict=True)
    assert_array_equal(np.concatenate(saved["index"]), np.tile(np.arange(50), 2), strict=True)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", ">i4", "u8", "f2", "f8", "c8", "c16"])
def test_saving_keeps_the_type(cli, npy, dtype):
    array = np.arange(6).reshape(3, 2).astype(dtype)
    native = array.astype(array.dtype.newbyteorder("="))
    assert_array_equal(cli.rows(npy(array))["x"], native, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--workers 0 --blocking",
        "--transfer staged --no-pin-memory --no-pack-fields --no-bind",
        "--transfer staged --device-transforms on --prefetch 1 --io read",
        "--transfer zero-copy --device-transforms off --workers 3 --device-timeout 30",
    ],
)
def test_tensor_options_on_opencl(cli, data, images, labels, options):
    mean, std = np.float32([1, -2, 3]), np.float32([4, 5, 6])
    transform = "--swap-rb --mean 1,-2,3 --std 4,5,6 --layout chw --dtype float16 --shuffle"
    rows = cli.rows(*data, *f"{transform} --batch-size 7 {options}".split(), device="opencl")
    expected = ((images[..., ::-1] - mean) * (1 / std)).astype(np.float16).transpose(0, 3, 1, 2)
    assert_array_equal(rows["x"], expected[rows["index"]], strict=True)
    assert_array_equal(rows["y"], labels[rows["index"]])


def test_bfloat16_is_saved_as_uint16(cli, npy):
    rows = cli.rows(npy(np.float32([[1, -2]])), "--dtype", "bfloat16")
    assert_array_equal(rows["x"], np.uint16([[0x3F80, 0xC000]]), strict=True)


def test_padding_and_the_chosen_field(cli, data, images):
    rows = cli.rows(*data, "--dtype", "float32", "--pad-divisor", 4, "--pad-value", -1)
    margins = ((0, 0), (0, 2), (0, 3), (0, 0))
    assert_array_equal(rows["x"], np.pad(images.astype("f4"), margins, constant_values=-1))
    rows = cli.rows(*data, "--dtype", "float32", "--transform-field", "y")
    assert (rows["x"].dtype, rows["y"].dtype) == (np.uint8, np.float32)


def test_the_random_crop_can_be_narrowed(cli, tmp_path, images):
    square = images[0, :5]
    Image.fromarray(square).save(tmp_path / "only.png")
    whole = ["--random-resized-crop", 5, "--crop-scale", "1,1", "--crop-ratio", "1,1"]
    assert_array_equal(cli.rows(tmp_path, *whole, "--epochs", 8)["image"], [square] * 8)


def test_padding_rows_are_marked_and_not_counted(cli, data):
    options = [*data, "--batch-size", 48, "--last-batch", "pad"]
    assert list(cli.rows(*options)["index"]) == [*range(50), *[-1] * 46]
    assert cli.json("run", *options)["samples"] == 50


def test_the_json_report(cli, data):
    report = cli.json("run", *data, "--batch-size", 10, "--workers", 1, "--step-ms", 5)
    assert (report["device"], report["transfer"]) == ("host", "zero-copy")
    assert (report["samples"], report["batches"], report["workers"]) == (50, 5, 1)
    assert 0 < report["first_batch_seconds"] <= report["seconds"] - 0.025
    assert 0 < report["samples_per_second"] <= 10 / 0.005
    assert 0 <= report["wait_fraction"] <= 1
    assert report["bottleneck"] in {"read", "decode", "transform", "transfer", "consumer"}
    assert set(report["stage_seconds"]) == {"read", "decode", "transform", "transfer", "wait"}
    assert report["placement"]["cpu_count"] >= 1
    assert report["fields"][0] == {"name": "x", "dtype": "uint8", "shape": [10, 6, 5, 3]}


def test_one_batch_has_no_rate(cli, data):
    report = cli.json("run", *data, "--epochs", 10**6, "--max-batches", 1)
    assert (report["batches"], report["samples_per_second"], report["wait_fraction"]) == (
        1,
        None,
        None,
    )


def test_pinning_can_be_turned_off(cli, data):
    staged = ["run", *data, "--device", "opencl", "--transfer", "staged"]
    report = cli.json(*staged)
    assert report["device"].startswith("opencl:")
    assert report["transfer"] == "staged"
    assert report["pinned_bytes"] > 0
    assert cli.json(*staged, "--no-pin-memory")["pinned_bytes"] == 0


def test_the_summary_ends_with_advice(cli, data):
    done = cli("run", *data, "--batch-size", 10, "--step-ms", 1)
    assert "50 samples in 5 batches" in done.stdout
    assert done.stdout.endswith(".\n")
    assert "\r" not in done.stderr


def test_an_epoch_without_batches_is_reported_once(cli, data):
    done = cli("run", *data, "--last-batch", "drop", "--epochs", 10**15, "--json")
    report = json.loads(done.stdout)
    assert done.stderr.count("no batches") == 1
    assert (report["batches"], report["first_batch_seconds"]) == (0, None)
    assert "warning" in [notice["kind"] for notice in report["notices"]]


def on_a_terminal(cli, stream, *arguments):
    """What a command writes there, if it has 40 columns."""
    terminal, side = pty.openpty()
    fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack("4H", 24, 40, 0, 0))
    cli(*arguments, env={"TERM": "xterm"}, **{stream: side})
    os.write(side, b"<end>")
    shown = b""
    while not shown.endswith(b"<end>"):
        shown += os.read(terminal, 4096)
    os.close(side)
    os.close(terminal)
    return shown.removesuffix(b"<end>")


def test_inspect_wraps_names_between_words_on_a_terminal(cli, tmp_path):
    names = [f"measurement_{letter}" for letter in "abcdefgh"]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name in names:
            file[name] = [1]
    shown = on_a_terminal(cli, "stdout", "inspect", f"{tmp_path}/a.h5:{names[0]}").decode()
    assert max(map(len, shown.splitlines())) <= 40
    assert shown.replace(",", "").split()[-len(names) :] == names


def test_a_terminal_gets_a_progress_bar(cli, data):
    shown = on_a_terminal(cli, "stderr", "run", *data, "--batch-size", 10)
    assert b"\r[####................]  20%" in shown
    assert b"\r\x1b[K" in shown


@pytest.mark.parametrize("command", [["run", "--batch-size", 10], ["inspect"]])
def test_a_terminal_gets_summaries_that_wrap_between_words(cli, data, command):
    shown = on_a_terminal(cli, "stdout", *command, *data).decode()
    assert max(map(len, shown.splitlines())) <= 40
    assert shown.split()[:18] == cli(*command, *data).stdout.split()[:18]


def test_a_trace_is_json(cli, data, tmp_path):
    cli("run", *data, "--batch-size", 10, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) >= 5


def test_cell_options_reach_the_source(cli, tmp_path):
    h5py = pytest.importorskip("h5py")
    counts = np.float32([[1, 2, 3], [0, 5, 15]])
    with h5py.File(tmp_path / "cells.h5ad", "w") as file:
        file["X"] = counts
        file["obs"] = np.array([(b"a", 7), (b"b", 8)], [("index", "S1"), ("age", "i4")])
        file["var"] = np.array([(b"g1",), (b"g2",), (b"g3",)], [("index", "S2")])
    (tmp_path / "genes").write_bytes(b"\xef\xbb\xbfg3\r\n\r\ng2\r\n")
    for genes in ["g3,g2", f"@{tmp_path}/genes"]:
        options = ["--genes", genes, "--obs", "age", "--file-field", "file"]
        rows = cli.rows(tmp_path / "cells.h5ad", *options, "--normalize-total", 20, "--log1p")
        np.testing.assert_allclose(rows["X"], np.log1p([[12, 8], [15, 5]]), rtol=1e-5)
        assert (list(rows["age"]), list(rows["file"])) == ([7, 8], [0, 0])
