"""Drivers that call back late, refuse kernels, hang or crash, as a user meets them."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import scipy.sparse
from PIL import Image

DATA = np.random.default_rng(0).integers(0, 256, (32, 6, 5, 3), np.uint8)
GPU = "opencl:simdevice"


@pytest.fixture
def array(tmp_path):
    np.save(tmp_path / "x.npy", DATA)
    return tmp_path / "x.npy"


@pytest.fixture
def simulating(simdevice):
    return lambda settings: {**simdevice, "PINFEED_SIMDEVICE": settings}


@pytest.fixture
def python(build, watched, simulating):
    def run(code, settings):
        env = os.environ | simulating(settings) | {"PYTHONPATH": str(build / "python")}
        done = watched([sys.executable, "-c", code], env=env)
        assert done.returncode == 0, done.stderr

    return run


def dense(folder):
    return [folder / "x.npy", "--mean", "1,2,3", "--std", "7", "--layout", "chw"]


def ragged(folder):
    (folder / "images").mkdir()
    for i, pixels in enumerate(DATA[:12]):
        Image.fromarray(pixels[: 1 + i % 6, : 1 + i % 5]).save(folder / "images" / f"{i}.png")
    return [folder / "images", "--mean", "1,2,3", "--std", "7", "--layout", "chw"]


def sparse(folder):
    values = DATA.reshape(32, -1)
    scipy.sparse.save_npz(folder / "x.npz", scipy.sparse.csr_matrix(values * (values > 200)))
    return [folder / "x.npz", "--dtype", "float32"]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (dense, "fail_call=clEnqueueNDRangeKernel:3+"),
        (ragged, "fail_call=clEnqueueNDRangeKernel:3+"),
        (sparse, "fail_call=clEnqueueNDRangeKernel:3"),
        (dense, "fail_call=clEnqueueNDRangeKernel:3+,unified=1"),
        (dense, "fail_call=clEnqueueNDRangeKernel"),
        (sparse, "kernel_group=20"),
    ],
)
def test_a_refused_launch_gives_the_hosts_bits(cli, simulating, array, kind, settings):
    job = [*kind(array.parent), "--batch-size", "5"]
    expected = cli.batches(*job)
    job += ["--device", GPU, "--save", array.parent / "saved", "--json"]
    job += ["--transfer", "zero-copy"] if "unified" in settings else []
    done = cli("run", *job, env=simulating(settings))
    for field, batches in expected.items():
        saved = sorted((array.parent / "saved" / field).iterdir())
        assert [np.load(path).tobytes() for path in saved] == [b.tobytes() for b in batches]
    assert done.stderr.count("refused to run a transform") == (":3" in settings)
    assert json.loads(done.stdout)["device_transforms"] == (not settings.endswith("Kernel"))


@pytest.mark.parametrize(
    ("settings", "options", "words"),
    [
        ("hang_call=clEnqueueReadBuffer:3", [], "reading back"),
        ("stall_write=3", ["--workers", "0", "--blocking"], "a transfer"),
        ("hang_call=clEnqueueWriteBuffer:3", ["--workers", "0"], "device's driver"),
    ],
)
def test_a_call_that_hangs_times_out(cli, simulating, array, settings, options, words):
    job = [array, "--batch-size", "4", "--save-state", array.parent / "state"]
    hanging = [*job, *options, "--device", GPU, "--save", array.parent / "saved"]
    done = cli("run", *hanging, "--device-timeout", "1", env=simulating(settings), status=1)
    assert f"{words} did not complete within 1000 ms" in done.stderr
    assert np.array_equal(cli.rows(*job, "--load-state", job[-1])["x"], DATA[8:])


def test_sigterm_ends_a_read_back_that_hangs(cli, simulating, array):
    job = [array, "--batch-size", "4", "--save-state", array.parent / "state"]
    saved = array.parent / "saved"
    command = [cli.program, "run", *job, "--device", GPU, "--save", saved]
    env = os.environ | simulating("hang_call=clEnqueueReadBuffer:3")
    with subprocess.Popen(command, env=env) as run:
        try:
            while not (saved / "index" / "000001.npy").exists():
                assert run.poll() is None
                time.sleep(0.01)
            time.sleep(0.2)
            run.send_signal(signal.SIGTERM)
            assert run.wait(timeout=40) == 128 + signal.SIGTERM
        finally:
            run.kill()
    assert np.array_equal(cli.rows(*job, "--load-state", job[-1])["x"], DATA[8:])


def test_a_read_back_that_hangs_raises_in_python(python):
    code = f"""if True:
        import numpy as np, pinfeed
        data = pinfeed.open(np.ones((8, 4)))
        loader = pinfeed.DataLoader(data, 4, device="{GPU}", device_timeout=0.5)
        tensor = next(iter(loader))["x"]
        for words in "within 500 ms", "still hangs":
            try:
                tensor.numpy()
                raise SystemExit("it returned")
            except pinfeed.DeviceError as error:
                assert words in str(error), error
    """
    python(code, "hang_call=clEnqueueReadBuffer")


def test_pinned_arrays_work_in_a_forked_child(python):
    code = f"""if True:
        import os, numpy as np, pinfeed
        values = np.arange(100_001)
        pinned = pinfeed.pin_memory([values, values + 1], "{GPU}")
        assert pinfeed.pinned_pool.size > 0

        def in_child(work):
            if (child := os.fork()) == 0:
                os._exit(0 if work() else 1)
            return os.waitpid(child, 0)[1] == 0

        def check():
            return (pinned[0] == values).all() and (pinned[1] == values + 1).all()

        def change():
            right = check() and in_child(check)
            pinned[0][:] = 0
            return right

        assert in_child(change)
        assert check()
    """
    python(code, "vendor=amd")


def test_a_device_without_a_pci_domain_is_placed(cli, simulating, shared_data, tmp_path):
    machine = (shared_data / "hwloc" / "two-socket-2cpu.xml").read_text()
    (tmp_path / "machine.xml").write_text(
        machine.replace('pci="0000:', 'pci="0002:').replace('busid="0000:', 'busid="0002:')
    )
    env = simulating("vendor=amd,pci=0002:84:00.0")
    device = cli.json("devices", "--topology", tmp_path / "machine.xml", env=env)["devices"][0]
    assert device["placement"]["package"] == 1


@pytest.fixture
def plugin(tmp_path):
    def build(code):
        (tmp_path / "bad.c").write_text("#include <stdlib.h>\n#include <unistd.h>\n" + code)
        command = ["cc", "-shared", "-fPIC", "-w", "bad.c", "-o", "libbad.so"]
        include = os.path.join(os.path.dirname(__file__), "..", "..", "include")
        subprocess.run([*command, "-I", include], cwd=tmp_path, check=True)
        return {"PINFEED_BACKEND_PATH": str(tmp_path), "OCL_ICD_VENDORS": "/nonexistent"}

    return build


CRASH = "{ *(volatile int *)0 = 0; }"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (f"__attribute__((constructor)) void start(void) {CRASH}", "signal 11"),
        ("void *pinfeed_backend_query(int version) { abort(); }", "signal 6"),
        ("__attribute__((constructor)) void start(void) { exit(0); }", "ended the process"),
    ],
)
def test_a_plugin_that_crashes_on_load_is_named(cli, plugin, array, code, words):
    env = plugin(code) | {"PINFEED_DOCTOR_CHECKS": "device"}
    for output in (
        cli("devices", env=env).stderr,
        cli("run", array, "--device", "auto", env=env).stderr,
        cli("run", array, "--device", "bad", env=env, status=1).stderr,
        cli("doctor", "--device", "auto", env=env).stdout,
    ):
        assert "libbad.so is ignored" in output
        assert words in output


def test_a_plugin_that_hangs_on_load_is_named(cli, plugin):
    env = plugin("__attribute__((constructor)) void start(void) { for (;;) pause(); }")
    assert "libbad.so is ignored: it hung" in cli("devices", env=env).stderr


def test_a_plugin_that_crashes_as_its_driver_starts_is_named(cli, plugin):
    slots = "count_devices describe_device open_device close_device create_queue destroy_queue "
    slots += "alloc_buffer free_buffer write read poll_event release_event"
    env = plugin(f"""#include <pinfeed/backend.h>
        static void crash(void) {CRASH}
        static pinfeed_backend table = {{1, sizeof table, "bad",
            {", ".join(f".{slot} = (void *)crash" for slot in slots.split())}}};
        const pinfeed_backend *pinfeed_backend_query(uint32_t version) {{ return &table; }}
    """)
    assert "libbad.so crashed" in cli("devices", env=env, status=-signal.SIGSEGV).stderr
