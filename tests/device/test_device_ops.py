"""Where ops run, and that a batch is the same wherever that is."""

import json

import numpy as np
import pytest
from PIL import Image

DATA = np.random.default_rng(0).integers(0, 256, (23, 24, 20, 3), np.uint8)
GPU = "opencl:simdevice"
TENSOR = ["--mean", "1,2,3", "--std", "7", "--layout", "chw", "--batch-size", "5"]


def ops(*written):
    return [word for op in written for word in ("--op", op)]


RECIPE = ops(
    "random-resized-crop:size=16:interpolation=bicubic",
    "random-horizontal-flip",
    "rand-augment",
    "random-crop:size=16:padding=3:padding_mode=reflect",
)


@pytest.fixture
def array(tmp_path):
    np.save(tmp_path / "x.npy", DATA)
    return tmp_path / "x.npy"


@pytest.fixture
def folder(tmp_path):
    """JPEGs of mixed sizes, in every orientation."""
    (tmp_path / "images").mkdir()
    for i, pixels in enumerate(DATA[:12]):
        exif = Image.Exif()
        exif[0x112] = 1 + i % 8
        Image.fromarray(pixels[i:, i // 2 :]).save(tmp_path / "images" / f"{i}.jpg", exif=exif)
    return tmp_path / "images"


@pytest.fixture
def on_device(cli, simdevice, tmp_path_factory):
    """Checks a job against the host. Gives whether its ops ran on the device, and its messages."""

    def run(*job, options=(), settings="", device=GPU):
        saved = tmp_path_factory.mktemp("device")
        env = simdevice | {"PINFEED_SIMDEVICE": settings}
        done = cli("run", *job, *options, "--device", device, "--save", saved, "--json", env=env)
        for field, batches in cli.batches(*job).items():
            got = [np.load(path) for path in sorted((saved / field).iterdir())]
            assert [(b.shape, b.tobytes()) for b in got] == [
                (b.shape, b.tobytes()) for b in batches
            ]
        return json.loads(done.stdout)["device_ops"], done.stderr

    return run


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        (RECIPE, [], True),
        (ops("resize:size=12"), [], True),
        (RECIPE, ["--device-ops", "off"], False),
        (RECIPE, ["--device-transforms", "off"], False),
        (RECIPE, ["--memory-budget", "64K"], False),
        (ops("random-crop:size=16"), [], False),
        (ops("random-crop:size=16"), ["--device-ops", "on"], True),
    ],
)
def test_a_gpu_takes_what_relieves_the_host(on_device, array, written, options, expected):
    used, messages = on_device(array, *written, *TENSOR, options=options, settings="jitter_us=500")
    assert used == expected and "warning" not in messages


@pytest.mark.parametrize(
    ("options", "expected"),
    [(["--device-transforms", "on"], False), (["--device-ops", "on"], True)],
)
def test_a_cpu_device_takes_ops_only_on_request(cli, array, options, expected):
    report = cli.json("run", array, *RECIPE, *TENSOR, "--device", "opencl", *options)
    assert report["device_ops"] == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["--random-resized-crop", "16", "--flip"], False),
        (RECIPE, True),
        ([*RECIPE, "--views", "2", "--transform-field", "image1"], True),
        ([*ops("resize:size=18", "random-equalize", "center-crop:size=16"), "--cache"], True),
        ([*ops("color-jitter:contrast=0.5", "random-vertical-flip"), "--pad-divisor", "8"], True),
    ],
)
def test_files_leave_the_host_after_their_first_sweep(on_device, folder, written, expected):
    used, messages = on_device(folder, *written, *TENSOR, "--epochs", "2", "--decode", "host")
    assert used == expected and "warning" not in messages


@pytest.mark.parametrize("written", [RECIPE, ops("random-invert:p=1")])
def test_a_skipped_image_is_zeros(on_device, folder, written):
    cut = folder / "3.jpg"
    cut.write_bytes(cut.read_bytes()[:-150])
    used, messages = on_device(folder, *written, *TENSOR, "--on-error", "skip")
    assert used and "3.jpg" in messages


def test_wider_pixels_stay_on_the_host(on_device, array):
    np.save(array, DATA.astype(np.uint16))
    assert not on_device(array, *ops("resize:size=12"), options=["--device-ops", "on"])[0]


# Preparing the two kernels and the plan takes three launches.
@pytest.mark.parametrize(
    ("mixed", "settings"),
    [
        (False, "fail_call=clEnqueueNDRangeKernel:6"),
        (False, "fail_call=clEnqueueNDRangeKernel:4+,unified=1"),
        (True, "fail_call=clEnqueueNDRangeKernel:5+"),
    ],
)
def test_the_host_finishes_a_refused_batch(on_device, array, folder, mixed, settings):
    job = [folder, *ops("random-equalize", "random-vertical-flip")] if mixed else [array, *RECIPE]
    options = ["--transfer", "zero-copy"] if "unified" in settings else ["--decode", "host"]
    used, messages = on_device(*job, *TENSOR, options=options, settings=settings)
    assert used and messages.count("refused to run") == 1


@pytest.mark.parametrize(
    ("device", "settings", "cause"),
    [
        ("host", "", "no kernels"),
        (GPU, "fail_call=clEnqueueNDRangeKernel", "refuses the kernel"),
        (GPU, "max_alloc=24K", "smaller --batch-size"),
    ],
)
def test_a_device_that_declines_says_why(on_device, array, device, settings, cause):
    used, messages = on_device(
        array, *RECIPE, *TENSOR, options=["--device-ops", "on"], settings=settings, device=device
    )
    assert not used and "warning" in messages and cause in messages


def test_the_transform_cannot_stay_behind(cli, array):
    done = cli("run", array, "--device-ops", "on", "--device-transforms", "off", status=2)
    assert "--device-transforms" in done.stderr
