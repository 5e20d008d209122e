"""Lists of ops, on arrays and on decoded images."""

import numpy as np
import pytest
from PIL import Image

from .pictures import exif, photo, save, upright, write_tar

X = np.stack([np.asarray(photo(seed, 20, 14)) for seed in range(6)])


def ops(text):
    return [part for op in text.split() for part in ("--op", op)]


def run(cli, tmp_path, x, *arguments):
    np.save(tmp_path / "x.npy", x)
    return cli.rows(tmp_path / "x.npy", *arguments)["x"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ops")
    for number, pixels in enumerate(X):
        save(folder / "png" / f"{number}.png", Image.fromarray(pixels))
    np.save(folder / "x.npy", X)
    np.save(folder / "scattered.npy", np.asfortranarray(X))
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        ["--resize", 9, "--center-crop", 12, "--flip"],
        ["--resize", "10x17", "--random-resized-crop", 8, "--crop-scale", "0.3,0.9", "--flip"],
        ops("random-invert random-crop:size=12,15:padding=3 resize:size=7 random-vertical-flip"),
    ],
)
def test_arrays_give_the_pixels_of_decoded_images(cli, folder, arguments):
    arguments = [*arguments, "--shuffle", "--epochs", 2, "--batch-size", 4]
    decoded = cli.rows(folder / "png", *arguments)["image"]
    assert (cli.rows(folder / "png", *arguments, "--cache")["image"] == decoded).all()
    for name, io in ("x.npy", "map"), ("x.npy", "read"), ("scattered.npy", "read"):
        assert (cli.rows(folder / name, *arguments, "--io", io)["x"] == decoded).all()


def test_the_options_for_geometry_are_ops(cli, folder):
    written = "resize:size=12 random-resized-crop:size=8:scale=0.25,1 random-horizontal-flip"
    short = ["--resize", 12, "--random-resized-crop", 8, "--crop-scale", "0.25,1", "--flip"]
    ours = cli.rows(folder / "png", *ops(written))["image"]
    assert (ours == cli.rows(folder / "png", *short)["image"]).all()


@pytest.mark.parametrize("dtype", ["u1", "?", ">i2", "f2", "f4", "i8", "c16"])
@pytest.mark.parametrize("channels", [(), (1,), (3,), (7,)])
def test_moving_pixels_takes_any_type(cli, tmp_path, dtype, channels):
    x = np.random.default_rng(0).integers(0, 3, (2, 6, 9, *channels)).astype(dtype)
    moves = "random-horizontal-flip:p=1 center-crop:size=8x5 random-vertical-flip:p=1"
    padded = np.pad(x[:, ::-1, ::-1][:, :, 2:7], [(0, 0), (1, 1)] + [(0, 0)] * (x.ndim - 2))
    assert np.array_equal(run(cli, tmp_path, x, *ops(moves)), padded)


@pytest.mark.parametrize(
    ("dtype", "scale", "error"), [("u1", 1, 1.2), ("u2", 257, 6), ("f4", 1 / 255, 1e-4)]
)
@pytest.mark.parametrize("size", [(5, 7), (31, 20)])
def test_resizing_is_pillows_in_each_channel(cli, tmp_path, dtype, scale, error, size):
    x = (X[..., :2] * np.float64(scale)).astype(dtype)
    ours = run(cli, tmp_path, x, "--resize", f"{size[0]}x{size[1]}")
    assert ours.dtype == dtype
    for row, channel in np.ndindex(len(x), 2):
        plane = Image.fromarray(x[row, ..., channel].astype("f4")).resize(
            size[::-1], Image.BILINEAR
        )
        assert np.abs(ours[row, ..., channel] - np.asarray(plane)).max() <= error


def test_a_random_crop_takes_every_place_alike(cli, tmp_path):
    image = np.arange(1, 10, dtype="u1").reshape(3, 3)
    crops = run(cli, tmp_path, np.tile(image, (6000, 1, 1)), *ops("random-crop:size=3x2:padding=1"))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1), (3, 2)).reshape(-1, 3, 2)
    counts = (crops[:, None] == windows).all((2, 3)).sum(0)
    assert counts.sum() == 6000 and np.abs(counts - 500).max() < 80


@pytest.mark.parametrize("p", [0, 0.1, 1])
def test_a_chance_is_kept_and_a_repeated_op_draws_anew(cli, tmp_path, p):
    x = np.full((4000, 1, 1), 55, "u1")
    once = run(cli, tmp_path, x, *ops(f"random-invert:p={p}"))
    twice = run(cli, tmp_path, x, *ops(f"random-invert:p={p} " * 2))
    assert np.isin(once, [55, 200]).all()
    assert (once == 200).mean() == pytest.approx(p, abs=0.02 * (p == 0.1))
    assert (twice == 200).mean() == pytest.approx(2 * p * (1 - p), abs=0.02 * (p == 0.1))


@pytest.mark.parametrize("cache", [[], ["--cache"]])
def test_a_routine_sees_the_image_upright(cli, tmp_path, cache):
    path = save(tmp_path / "turned.png", photo(0, 9, 5), exif=exif(6))
    rows = cli.rows(path, *ops("random-invert:p=1"), "--epochs", 2, *cache)["image"]
    assert rows.shape == (2, 9, 5, 3) and (rows == 255 - np.asarray(upright(path))).all()


def test_an_array_beside_images_takes_ops_only_by_name(cli, folder):
    inputs = [folder / "png", f"depth={folder}/x.npy", "--random-resized-crop", 8, "--flip"]
    assert (cli.rows(*inputs)["depth"] == X).all()
    rows = cli.rows(*inputs, "--image-field", "depth", "--image-field", "depth")
    assert (rows["depth"] == rows["image"]).all()
    assert "already" in cli("inspect", *inputs, "--image-field", "image", status=1).stderr


def test_a_shards_arrays_take_ops(cli, folder, tmp_path):
    np.save(tmp_path / "one.npy", X[0])
    shard = write_tar(tmp_path / "a.tar", [("0.npy", (tmp_path / "one.npy").read_bytes())])
    for path in shard, f"{shard}:npy":
        assert (cli.rows(path, *ops("random-horizontal-flip:p=1"))["npy"] == X[0, :, ::-1]).all()
    # As in 1.0.
    assert (cli.rows(f"{shard}:npy", "--center-crop", 4)["npy"] == X[0]).all()


@pytest.mark.parametrize(
    ("x", "op", "status", "message"),
    [
        (X, "blur", 2, "no such op; there are auto-augment"),
        (X, "resize", 2, "size"),
        (X, "resize:256", 2, "KEY=VALUE"),
        (X, "resize:side=3", 2, "size, interpolation"),
        (X, "resize:size=3:size=4", 2, "twice"),
        (X, "resize:size=20000", 2, "limit"),
        (X, "random-invert:p=2", 2, "up to 1"),
        (X, "random-crop:size=15", 1, "14x20 is smaller than the crop"),
        (X[:, 0, 0], "resize:size=3", 1, "shape (3,)"),
        (X.transpose(0, 3, 1, 2), "resize:size=3", 1, "channels seem to come first"),
        (X.astype("i8"), "resize:size=3", 1, "int64 pixels cannot be resized"),
        (X.astype("f4"), "random-invert", 1, "takes uint8 pixels"),
    ],
)
def test_a_wrong_op_is_refused_on_opening(cli, tmp_path, x, op, status, message):
    np.save(tmp_path / "x.npy", x)
    refusal = cli("inspect", tmp_path / "x.npy", "--op", op, status=status).stderr
    assert message in " ".join(refusal.split())
