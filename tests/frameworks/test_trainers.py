"""pinfeed.torch.DataLoader under the real trainers. The jobs in trainers/ hold the checks."""

import socket
from pathlib import Path

import pytest

JOBS = Path(__file__).with_name("trainers")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


@pytest.mark.parametrize(
    "job, launcher",
    [
        ("lightning", "its own"),
        ("lightning", "fork"),
        ("accelerate", "fork"),
        ("mmengine", "torchrun"),
    ],
)
def test_two_processes_see_each_sample_and_resume(python, job, launcher):
    address = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "GLOO_SOCKET_IFNAME": "lo"}
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node", 2]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", address["MASTER_PORT"]]
    launchers = {"its own": [], "torchrun": torchrun, "fork": [JOBS / "two_ranks.py"]}
    command = [*launchers[launcher], JOBS / f"{job}_job.py"]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "CUDA_VISIBLE_DEVICES": ""}
    done = python(command, env=address | offline)
    assert done.stdout.count("checked") == 2
