"""devices, inspect and preview."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image


def test_every_listed_device_opens(cli, data):
    devices = cli.json("devices")["devices"]
    assert devices[-1]["device"] == "host"
    for device in devices:
        report = cli.json("run", *data, "--device", device["device"])
        assert (report["device"], report["device_name"]) == (device["device"], device["name"])


def test_a_discrete_device_is_described(cli, simdevice):
    device = cli.json("devices", env=simdevice)["devices"][0]
    assert (device["pci_address"], device["auto_transfer"]) == ("0000:84:00.0", "staged")
    text = cli("devices", env=simdevice).stdout
    assert all(part in text for part in ["opencl:0", "not unified", "0000:84:00.0", "near CPUs"])


def test_planning_for_another_machine(cli, simdevice, shared_data):
    machine = shared_data / "hwloc/two-socket-2cpu.xml"
    device = cli.json("devices", "--topology", machine, env=simdevice)["devices"][0]
    assert (device["placement"]["cpus"], device["placement"]["memory_node"]) == ("1", 1)


def test_without_a_driver_only_the_host_is_left(cli, data, tmp_path):
    bare = {"OCL_ICD_VENDORS": str(tmp_path), "PINFEED_DEVICE": "auto"}
    listed = cli.json("devices", env=bare)
    assert [device["device"] for device in listed["devices"]] == ["host"]
    assert listed["problems"][0].startswith("opencl")
    assert cli.json("run", *data, env=bare)["device"] == "host"
    assert "host" in cli("run", *data, "--device", "opencl", env=bare, status=1).stderr


def test_a_device_that_cannot_be_used_is_a_problem_beside_one_that_works(cli, simdevice):
    env = {**simdevice, "POCL_DEVICES": "pthread pthread"}
    healthy = cli.json("devices", env=env)
    env["PINFEED_SIMDEVICE"] = "fail_call=clGetDeviceInfo:1"
    listed = cli.json("devices", env=env)
    assert listed["devices"][0]["backend"] == "opencl"
    assert len(listed["devices"]) == len(healthy["devices"]) - 1
    [problem] = set(listed["problems"]) - set(healthy["problems"])
    assert problem.startswith("opencl: ") and "clGetDeviceInfo" in problem
    assert problem in cli("devices", env=env).stderr


def test_a_plugin_runs_among_broken_ones(cli, build, data, images):
    path = {"PINFEED_BACKEND_PATH": f"{build}/tests/device:{build}/backends/example"}
    assert_array_equal(cli.rows(*data, device="example", env=path)["x"], images)
    assert "too new" in cli("devices", env=path).stderr


@pytest.fixture
def folder(tmp_path, images):
    """Two classes of two images. The last image is smaller."""
    for number, name in enumerate(["cat/a.png", "cat/b.png", "dog/c.png", "dog/d.png"]):
        path = tmp_path / "pets" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[number] if number < 3 else images[number, :4, :2]).save(path)
    return tmp_path / "pets"


def test_inspect(cli, data, folder):
    report = cli.json("inspect", *data, "--verify")
    assert (report["samples"], report["bad_samples"]) == (50, [])
    assert report["fields"][0] == {
        "name": "x",
        "dtype": "uint8",
        "shape": [6, 5, 3],
        "kind": "dense",
    }
    fields = {field["name"]: field for field in cli.json("inspect", folder)["fields"]}
    assert (fields["image"]["kind"], fields["label"]["class_names"]) == ("ragged", ["cat", "dog"])
    assert "2 classes: cat, dog" in cli("inspect", folder).stdout


def test_verify_lists_every_bad_file_and_skip_counts_them(cli, folder):
    (folder / "cat/b.png").write_bytes(b"not a picture")
    (folder / "dog/c.png").write_bytes((folder / "dog/c.png").read_bytes()[:60])
    text = cli("inspect", folder, "--verify", status=1).stdout
    assert [name in text for name in ["a.png", "b.png", "c.png"]] == [False, True, True]
    bad = cli.json("inspect", folder, "--verify", status=1)["bad_samples"]
    assert [sample["index"] for sample in bad] == [1, 2]

    report = cli.json("run", folder, "--on-error", "skip", "--epochs", 2)
    assert (report["samples"], report["skipped"]) == (4, 4)
    assert [notice["kind"] for notice in report["notices"]].count("skipped") == 2


@pytest.fixture
def preview(cli, tmp_path):
    def draw(*arguments):
        cli("preview", *arguments, "--plain", "-o", tmp_path / "grid.png")
        return np.asarray(Image.open(tmp_path / "grid.png")).astype(int)

    return draw


def grid_of(tiles):
    return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:4])])


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        ("", 0),
        ("--layout chw", 0),
        ("--swap-rb --mean 10,100,200 --std 5,50,70", 0),
        ("--swap-rb --mean 120 --std 60 --layout chw --dtype float16 --device opencl", 0),
        ("--mean 120 --std 60 --dtype bfloat16", 1),
    ],
)
def test_preview_undoes_the_tensor_options(preview, data, images, options, tolerance):
    drawn = preview(*data, "--batch-size", 4, *options.split())
    assert_allclose(drawn, grid_of(images), atol=tolerance)


@pytest.mark.parametrize("layout", ["hwc", "chw"])
def test_preview_of_other_arrays(preview, npy, images, layout):
    grey = images[:4, :, :, :1].repeat(3, axis=3)
    assert_array_equal(preview(npy(grey[..., 0]), "--layout", layout), grid_of(grey))
    planar = images[:4].transpose(0, 3, 1, 2) / 255
    assert_array_equal(preview(npy(planar), "--layout", layout), grid_of(images))


@pytest.mark.parametrize("layout", ["hwc", "chw"])
def test_preview_shows_slices_of_volumes(preview, npy, layout):
    volumes = np.random.default_rng(0).integers(0, 256, (4, 8, 5, 6, 3), np.uint8)
    middles = grid_of(volumes[:, 4])
    assert_array_equal(preview(npy(volumes), "--layout", layout), middles)
    assert_array_equal(preview(npy(volumes.transpose(0, 4, 1, 2, 3)), "--layout", layout), middles)
    drawn = preview(npy(volumes[:2, ..., 0]), "--layout", layout, "--slices", 2)
    assert_array_equal(drawn[..., 0], grid_of(volumes[:2, 2::4, ..., 0].reshape(4, 5, 6)))


def test_preview_shows_mixed_sizes_with_their_padding(preview, folder, images):
    small = np.pad(images[3, :4, :2], ((0, 2), (0, 3), (0, 0)), constant_values=7)
    assert_array_equal(preview(folder, "--pad-value", 7), grid_of([*images[:3], small]))


def test_preview_failures(cli, data, tmp_path):
    assert "cannot draw" in cli("preview", data[1], "-o", tmp_path / "g.png", status=1).stderr
    assert "No space" in cli("preview", *data, "-o", "/dev/full", status=1).stderr
