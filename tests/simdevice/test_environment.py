"""simdevice as a user's CI would use it: through the environment alone."""

import json

import numpy as np


def test_an_unknown_setting_is_loud(cli, simdevice):
    done = cli("devices", env={**simdevice, "PINFEED_SIMDEVICE": "delay=5"}, status=2)
    assert 'unknown setting "delay"' in done.stderr
    assert "delay_us" in done.stderr


def test_the_report_counts_writes_and_leaks(cli, simdevice, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((40, 256), np.uint8))
    env = {**simdevice, "PINFEED_SIMDEVICE": f"report={tmp_path / 'report.json'}"}
    cli("run", tmp_path / "x.npy", "--device", "opencl:simdevice", "--batch-size", 4, env=env)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["writes"] == report["clEnqueueWriteBuffer"] >= 10
    assert report["written_bytes"] >= 40 * 256
    assert report["pageable_writes"] == report["blocking_writes"] == 0
    assert report["buffers"] == report["events"] == 0


def test_listing_the_layer_twice_is_harmless(cli, simdevice):
    twice = {"OPENCL_LAYERS": ":".join([simdevice["OPENCL_LAYERS"]] * 2)}
    assert cli("devices", env=twice).stdout.count("simdevice") == 1
