"""The doctor passes healthy devices, and finds and names each defect."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parents[2]
# These depend on the machine's load, so a healthy device may get a warning from them.
TIMED = {"non-blocking-write", "copy-overlaps-kernel", "idle-wait", "pinned-speed"}
TIMED |= {"zero-copy-speed", "placement"}
KERNELS = {"kernel-dense", "kernel-ragged", "kernel-sparse", "kernel-ops", "kernel-jpeg"}
ALWAYS = {"device", "round-trip", "event-order", "reuse-under-load", "teardown", "bandwidth"}
ALWAYS |= {"large-batches"}


def examine(cli, device, *options, status=0, **env):
    done = cli("doctor", "--device", device, "--json", *options, status=status, env=env)
    return {check["name"]: check for check in json.loads(done.stdout)["checks"]}


def having(checks, status):
    return {name for name, check in checks.items() if check["status"] == status}


def assert_healthy(checks, passes):
    assert having(checks, "warn") <= TIMED, checks
    assert having(checks, "pass") >= ALWAYS | passes, checks


@pytest.fixture
def defective(cli, simdevice):
    def run(settings, checks, *options, status=1, **env):
        env |= {**simdevice, "PINFEED_SIMDEVICE": settings, "PINFEED_DOCTOR_CHECKS": checks}
        return examine(cli, "opencl:simdevice", *options, status=status, **env)

    return run


def test_host(cli):
    assert_healthy(examine(cli, "host"), {"mapping"})


def test_opencl(cli):
    assert_healthy(examine(cli, "opencl"), KERNELS | {"cross-queue-wait", "consumer-event"})


def test_simdevice(defective):
    checks = defective("", "", status=0)
    assert_healthy(checks, KERNELS | {"cross-queue-wait", "non-blocking-write", "event-callback"})
    assert "simdevice" in checks["device"]["message"]
    assert checks["large-batches"]["message"].startswith("Copies of up to 256")
    assert checks["event-callback"]["latency_seconds"] >= 0
    timings = checks["bandwidth"]["timings"]
    assert timings[0]["bytes"] == 4096
    assert all(row["latency_seconds"] >= 0.001 for row in timings)


def test_a_small_slow_device_raises_no_alarm(defective):
    names = ",".join(ALWAYS | {"pinned-memory", "cross-queue-wait", "copy-overlaps-kernel"})
    checks = defective("max_alloc=100K,bandwidth=20M,jitter_us=500", names, status=0)
    assert_healthy(checks, {"cross-queue-wait"})


@pytest.mark.parametrize(
    ("defect", "finder", "words"),
    [
        ("corrupt_write=1+", "round-trip", "corrupted"),
        ("corrupt_write=57", "round-trip", "corrupted"),
        ("early_write=1+,delay_us=5000", "event-order", "completes early"),
        ("fail_write=3", "round-trip", "waiting for an event.*-5"),
        ("fail_call=clEnqueueReadBuffer", "round-trip", "clEnqueueReadBuffer"),
        ("crash_call=clEnqueueWriteBuffer:2", "round-trip", r"crashed in the backend's write\(\)"),
        ("crash_call=clGetDeviceIDs", "device", "crashed while opening"),
        ("skip_kernel=1+", "kernel-ragged", "differs from the host"),
    ],
)
def test_finds_and_names(defective, defect, finder, words):
    checks = defective(defect, "round-trip,event-order,kernel-ragged")
    assert having(checks, "fail") == {finder}
    assert re.search(words, checks[finder]["message"])
    assert checks[finder]["advice"]


@pytest.mark.parametrize(
    ("defect", "finder", "words"),
    [
        ("ignore_waits=1,delay_us=20000", "cross-queue-wait", "does not wait"),
        ("skip_kernel=1+", "kernel-dense", "differs from the host"),
        ("skip_kernel=1+", "kernel-sparse", "differs from the host"),
        ("skip_kernel=5", "kernel-ops", "differs from the host"),
        ("skip_kernel=6", "kernel-jpeg", "JPEG differs from the host"),
        ("write_limit=4M", "large-batches", "large write is corrupted"),
        ("read_limit=4M", "large-batches", "large read is corrupted"),
        ("kernel_limit=20M,max_alloc=32M", "large-batches", "large kernel is wrong"),
        ("kernel_limit=4M", "kernel-ragged", "differs from the host"),
        ("kernel_limit=4M", "kernel-sparse", "differs from the host"),
        ("corrupt_write=20", "reuse-under-load", "corrupted"),
        ("corrupt_write=1+", "teardown", "wrong"),
        ("corrupt_write=1+", "pinned-memory", "wrong"),
        ("early_write=1+,delay_us=20000", "consumer-event", "early"),
    ],
)
def test_each_check_can_fail(defective, defect, finder, words):
    assert words in defective(defect, finder)[finder]["message"]


@pytest.mark.parametrize(
    ("defect", "where"),
    [("hang_call=clFlush", "flush()"), ("stall_write=1", "waiting for an event")],
)
def test_finds_a_hang(defective, defect, where):
    checks = defective(defect, "round-trip,teardown", PINFEED_DOCTOR_TIMEOUT="1.5")
    assert having(checks, "fail") == {"round-trip"}
    assert "hangs" in checks["round-trip"]["message"]
    assert where in checks["round-trip"]["message"]
    assert checks["teardown"]["status"] == "skip"


@pytest.mark.parametrize(
    ("defect", "finder", "words"),
    [
        ("block_write=1+,delay_us=5000,bandwidth=0", "non-blocking-write", "blocks"),
        ("callbacks=0", "event-callback", "never came"),
        ("fail_call=clEnqueueNDRangeKernel:2+", "kernel-ragged", "refused"),
        ("spin=1,delay_us=5000", "idle-wait", "spins"),
        ("delay_us=0,bandwidth=50M,pageable_bandwidth=8G", "pinned-speed", "slows"),
    ],
)
def test_warns_of(defective, defect, finder, words):
    # Other work on the machine can hide these for a moment.
    for _ in range(5):
        check = defective(defect, finder, status=0)[finder]
        if check["status"] == "warn":
            break
    assert check["status"] == "warn", check
    assert words in check["message"]


def test_reports_the_latency_of_callbacks(defective):
    check = defective("callback_delay_us=40000", "event-callback", status=0)["event-callback"]
    assert check["status"] == "warn"
    assert "latency" in check["message"]
    assert 0.01 < check["latency_seconds"] < 0.5


def test_little_pinned_memory_only_makes_the_batches_smaller(defective):
    check = defective("pinned=9M", "large-batches", status=0)["large-batches"]
    assert re.search(r"up to 8(\.0)? MiB.*too small", check["message"])


def test_junit(defective, tmp_path):
    defective("corrupt_write=1", "round-trip,teardown", "--junit", tmp_path / "out.xml")
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert "corrupted" in suite.find("testcase[@name='round-trip']/failure").get("message")
    assert suite.find("testcase[@name='teardown']/skipped") is not None


def test_the_table_and_a_check_by_hand(cli):
    table = cli("doctor", "--device", "host", env={"PINFEED_DOCTOR_CHECKS": "bandwidth"}).stdout
    assert re.search(r"^pass +device +host", table, re.MULTILINE)
    assert re.search(r"4(\.0)? KiB +\d+ us", table)
    assert "2 passed, 0 warned, 0 failed, 0 skipped" in table
    assert cli("doctor-check", "round-trip", "host").stdout.startswith("pass  round-trip")


def test_explains_a_missing_driver(cli, tmp_path):
    env = {"OCL_ICD_VENDORS": str(tmp_path), "PINFEED_DOCTOR_CHECKS": "round-trip"}
    named = examine(cli, "opencl", status=1, **env)
    assert having(named, "skip") == {"round-trip"}
    fallback = examine(cli, "auto", **env)
    assert fallback["device"]["status"] == "warn"
    for checks in named, fallback:
        assert "install" in checks["device"]["message"]


def test_says_why_no_kernel_runs(defective):
    check = defective("fail_call=clBuildProgram,error=-11", "kernel-dense", status=0)[
        "kernel-dense"
    ]
    assert check["status"] == "warn"
    assert "cannot build the transform kernel" in check["message"]


def test_refuses_bad_input(cli, tmp_path):
    host = ("doctor", "--device", "host")
    assert "nope" in cli(*host, env={"PINFEED_DOCTOR_CHECKS": "nope"}, status=2).stderr
    assert "seconds" in cli(*host, env={"PINFEED_DOCTOR_TIMEOUT": "-1"}, status=2).stderr
    assert "cannot write" in cli(*host, "--junit", tmp_path / "no" / "out.xml", status=1).stderr
    cli("doctor-check", "nope", status=2)


@pytest.fixture(scope="module")
def installed(build, tmp_path_factory):
    """An environment in which pkg-config finds an installed pinfeed."""
    root = tmp_path_factory.mktemp("installed")
    install = ["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", root]
    subprocess.run(install, check=True)
    assert list(root.rglob("libpinfeed-simdevice.so"))
    assert list(root.rglob("pinfeed/backends"))
    folder = next(root.rglob("pinfeed.pc")).parent
    return os.environ | {
        "PKG_CONFIG_PATH": str(folder),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
        "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1",
    }


def test_the_example_builds_outside_the_tree_and_passes(cli, installed, tmp_path):
    folder = shutil.copytree(ROOT / "backends" / "example", tmp_path / "example")
    subprocess.run(["make", "-C", folder, "CFLAGS=-O2 -Wall -Werror"], env=installed, check=True)
    checks = examine(cli, "example", PINFEED_BACKEND_PATH=str(folder))
    assert_healthy(checks, {"kernel-dense", "cross-queue-wait", "pinned-memory", "event-callback"})
    assert having(checks, "skip") >= {"kernel-ragged", "kernel-sparse", "mapping"}


@pytest.fixture
def from_the_manual(installed, tmp_path):
    """Builds the manual's plug-in by the manual's command, after some replacements."""
    manual = (ROOT / "docs" / "backends.md").read_text()

    def build(replacements):
        code = re.search(r"```c\n(.*?)```", manual, re.DOTALL)[1]
        for old, new in replacements.items():
            assert old in code
            code = code.replace(old, new)
        (tmp_path / "acme.c").write_text(code)
        command = re.search(r"^cc .*", manual, re.MULTILINE)[0]
        subprocess.run(command, shell=True, cwd=tmp_path, env=installed, check=True)
        return {"PINFEED_BACKEND_PATH": str(tmp_path)}

    return build


def test_the_manuals_backend_passes(cli, from_the_manual):
    checks = examine(cli, "acme", **from_the_manual({}))
    assert having(checks, "warn") - {"idle-wait"} == {"pinned-memory", "non-blocking-write"}
    assert having(checks, "pass") >= ALWAYS


@pytest.mark.parametrize(
    ("written", "shown"),
    [("0000:AF:00.0", "0000:af:00.0"), ("84:00.1", "0000:84:00.1"), ("slot 3", "slot 3")],
)
def test_a_pci_address_is_spelt_as_the_kernel_does(cli, from_the_manual, written, shown):
    env = from_the_manual({"about->type": f'strcpy(about->pci_address, "{written}"); about->type'})
    devices = cli.json("devices", env=env | {"OCL_ICD_VENDORS": "/nonexistent"})["devices"]
    assert devices[0]["pci_address"] == shown


@pytest.mark.parametrize("status", ["MEMORY", "USAGE"])
def test_a_plugin_that_cannot_start_does_not_stop_auto(cli, from_the_manual, status):
    env = from_the_manual({"*count = 1;": f"return PINFEED_ERROR_{status};"})
    env |= {"OCL_ICD_VENDORS": "/nonexistent", "PINFEED_DOCTOR_CHECKS": "device"}
    message = examine(cli, "auto", **env)["device"]["message"]
    assert "takes host" in message
    assert "acme" in message


def test_finds_offsets_that_wrap_around(cli, from_the_manual):
    env = from_the_manual({"buffer + offset": "buffer + offset % (1 << 24)"})
    env["PINFEED_DOCTOR_CHECKS"] = "round-trip,large-batches"
    assert having(examine(cli, "acme", status=1, **env), "fail") == {"large-batches"}


def test_finds_a_buffer_that_is_not_really_shared(cli, from_the_manual):
    unshared = """
        static pinfeed_status share(void *d, size_t n, void **buffer, void **at, pinfeed_error *e) {
            *buffer = calloc(2, n);
            *at = (char *)*buffer + n;
            return PINFEED_OK;
        }
        static void unshare_buffer(void *d, void *buffer, void *at) { free(buffer); }
    """
    flags = "about->flags = PINFEED_BACKEND_UNIFIED_MEMORY | PINFEED_BACKEND_COHERENT;"
    env = from_the_manual(
        {
            "static int only_one;": unshared + "static int only_one;",
            "about->type": flags + "about->type",
            ".name =": ".alloc_shared = share, .free_shared = unshare_buffer, .name =",
        }
    )
    checks = examine(cli, "acme", status=1, PINFEED_DOCTOR_CHECKS="round-trip,mapping", **env)
    assert having(checks, "fail") == {"mapping"}
    assert "--transfer staged" in checks["mapping"]["advice"]


def test_a_drivers_text_cannot_break_the_reports(cli, from_the_manual, tmp_path):
    env = from_the_manual({'"Acme One");': r'"<\"&\033\xff>"); puts("chatter");'})
    env["PINFEED_DOCTOR_CHECKS"] = "device"
    checks = examine(cli, "acme", "--junit", tmp_path / "out.xml", **env)
    assert '<"&' in checks["device"]["message"]
    assert '<"&' in ElementTree.parse(tmp_path / "out.xml").find(".//system-out").text
    assert "\033" not in cli("doctor", "--device", "acme", env=env).stdout
