"""Where JPEG is decoded, and that a batch is the same wherever and whenever that is."""

import io
import json
import tarfile

import numpy as np
import pytest
from PIL import Image

GPU = "opencl:simdevice"
CROP = ["--random-resized-crop", "16", "--flip", "--mean", "128", "--std", "64", "--layout", "chw"]
EPOCHS = ["--batch-size", "5", "--epochs", "2", "--shuffle", "--workers", "0"]


def noise(seed, height=40, width=56):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    return Image.fromarray(pixels)


@pytest.fixture
def folder(tmp_path):
    """Nine files that a device can decode, and three that it cannot."""
    folder = tmp_path / "images"
    folder.mkdir()
    for i in range(9):
        noise(i, 40 + i).save(folder / f"{i}.jpg", subsampling=i % 3)
    noise(9).save(folder / "9.jpg", progressive=True)
    noise(10).convert("CMYK").save(folder / "a.jpg")
    noise(11).save(folder / "b.png")
    return folder


@pytest.fixture
def decoded(cli, simdevice, tmp_path_factory):
    """Checks a job against the host. Gives how many images the device decoded, and the messages."""

    def run(*job, options=("--decode", "device"), settings="", device=GPU):
        saved = tmp_path_factory.mktemp("device")
        env = simdevice | {"PINFEED_SIMDEVICE": settings}
        done = cli("run", *job, *options, "--device", device, "--save", saved, "--json", env=env)
        for field, batches in cli.batches(*job).items():
            got = [np.load(path).tobytes() for path in sorted((saved / field).iterdir())]
            assert got == [batch.tobytes() for batch in batches]
        return json.loads(done.stdout)["device_decoded"], done.stderr

    return run


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--decode", "device"], 18),
        (["--decode", "device", "--transfer", "zero-copy"], 18),
        (["--decode", "host"], 0),
        ([], 0),  # too brief for a trial
    ],
)
def test_a_batch_mixes_both_kinds_of_row(decoded, folder, options, expected):
    settings = "unified=1" if "zero-copy" in options else "jitter_us=300"
    count, messages = decoded(folder, *CROP, *EPOCHS, options=options, settings=settings)
    assert count == expected and "warning" not in messages


def test_shards_and_their_masks_follow(decoded, tmp_path):
    with tarfile.open(tmp_path / "data.tar", "w") as tar:
        for i in range(6):
            for name, image in (f"{i}.jpg", noise(i)), (f"{i}.mask.png", noise(i).convert("L")):
                image.save(content := io.BytesIO(), "JPEG" if "jpg" in name else "PNG")
                member = tarfile.TarInfo(name)
                member.size = content.tell()
                tar.addfile(member, io.BytesIO(content.getvalue()))
    inputs = [tmp_path / "data.tar", f"mask={tmp_path / 'data.tar'}:mask.png", "--masks", "mask"]
    assert decoded(*inputs, *CROP, *EPOCHS)[0] == 12


def test_one_huge_file_is_decoded_on_the_host(decoded, folder):
    noise(0, 400, 400).save(folder / "0.jpg")
    whole = ["--op", "random-equalize:p=1", "--op", "center-crop:size=16"]
    assert decoded(folder, *whole, *EPOCHS)[0] == 16


@pytest.mark.parametrize("ops", [CROP, ["--op", "random-equalize"]])
def test_rows_take_turns_in_a_small_device(decoded, folder, ops):
    assert decoded(folder, *ops, *EPOCHS, settings="memory=3M")[0] == 18


@pytest.mark.parametrize("options", [["--cache", *CROP], ["--op", "random-crop:size=1200"]])
def test_auto_reserves_nothing_for_cached_or_huge_images(cli, simdevice, tmp_path, options):
    Image.new("RGB", (1300, 1200)).save(tmp_path / "0.jpg")
    job = ["run", tmp_path / "0.jpg", *options, "--device", GPU, "--batch-size", "1"]
    auto, host = (cli.json(*job, "--decode", where, env=simdevice) for where in ("auto", "host"))
    assert auto["ring_bytes"] == host["ring_bytes"]


def test_auto_goes_on_if_the_kernels_cannot_be_built(decoded, folder):
    assert (
        decoded(folder, *CROP, *EPOCHS, options=[], settings="fail_call=clBuildProgram:1")[0] == 0
    )


def test_masks_leave_a_tight_budget_to_the_images(cli, tmp_path):
    for name, suffix in ("images", "jpg"), ("masks", "png"):
        (tmp_path / name).mkdir()
        Image.new("L", (256, 256)).save(tmp_path / name / f"0.{suffix}")
        for i in range(1, 200):
            (tmp_path / name / f"{i}.{suffix}").hardlink_to(tmp_path / name / f"0.{suffix}")
    job = ["run", tmp_path / "images", f"mask={tmp_path / 'masks'}", "--masks", "mask"]
    job += ["--center-crop", "8", "--prefetch", "1", "--batch-size", "2", "--workers", "0"]
    job += ["--device", "opencl", "--decode", "device"]
    ring_bytes = cli.json(*job, "--max-batches", "1")["ring_bytes"]
    assert cli.json(*job, "--memory-budget", ring_bytes + 200 * 1000)["device_decoded"] >= 195


def test_a_damaged_file_never_reaches_the_device(decoded, folder):
    cut = folder / "3.jpg"
    cut.write_bytes(cut.read_bytes()[:-150])
    count, messages = decoded(folder, *CROP, *EPOCHS, "--on-error", "skip")
    assert count == 16 and "3.jpg" in messages and "truncated" in messages


# Preparing the four kernels and the plan takes five launches.
@pytest.mark.parametrize("launch", ["6+", "7+"])
def test_the_host_decodes_a_refused_batch(decoded, folder, launch):
    settings = f"fail_call=clEnqueueNDRangeKernel:{launch}"
    count, messages = decoded(folder, *CROP, *EPOCHS, settings=settings)
    assert count == 0 and messages.count("refused to run") == 1


@pytest.mark.parametrize(
    ("device", "options", "cause"),
    [("host", [], "no kernels"), (GPU, ["--image-dtype", "uint16"], "only baseline JPEG")],
)
def test_a_wish_that_cannot_be_met_is_named(decoded, folder, device, options, cause):
    count, messages = decoded(folder, "--resize", "16", *options, *EPOCHS, device=device)
    assert count == 0 and "--decode device" in messages and cause in messages


def test_the_ops_cannot_stay_behind(cli, folder):
    done = cli("run", folder, "--decode", "device", "--device-ops", "off", status=2)
    assert "--device-ops off" in done.stderr


@pytest.mark.parametrize("workers", [0, 2])
def test_the_report_has_the_workers_cpu_time(cli, folder, workers):
    report = cli.json("run", folder, "--device", "host", "--workers", workers)
    assert (report["worker_cpu_seconds"] > 0) == (workers > 0)
