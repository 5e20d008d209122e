"""torch_stages.py STAGE DEVICE [MODULE...]: one stage of qualify.py, on a device of PyTorch's.

It runs in the folder of qualify.py's data. The references are the arrays, and pinfeed's host path.
"""

import contextlib
import importlib
import itertools
import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pinfeed
import pinfeed.torch
import torch
from pinfeed import ops

SECONDS = 2  # of each rate; the soak takes ten times that
LARGEST = 64 << 20  # bytes in one copy
IMAGES = np.load("small.npy")[:200]
NORMALISE = {"mean": [124, 116, 104], "std": [58, 57, 59]}


def expect_equal(got: Any, wanted: Any, device: Any, tolerance: float = 0) -> None:
    assert got.device == device, f"a tensor is on {got.device}"
    torch.testing.assert_close(got.cpu(), torch.as_tensor(wanted), rtol=tolerance, atol=0)


def load(data: Any, rows: int, device: Any, **options: Any) -> Any:
    return pinfeed.DataLoader(data, rows, device=device, output="torch", **options)


def round_trips(device: Any) -> None:
    for size, non_blocking in itertools.product([0, 1, 4099, LARGEST], [False, True]):
        values = np.frombuffer(np.random.default_rng(size).bytes(size), np.uint8)
        moved = pinfeed.to_device(values, device, non_blocking, output="torch")
        expect_equal(moved, values.copy(), device)


def element_types(device: Any) -> None:
    for name in "bool", "uint8", "int16", "int32", "int64", "float16", "bfloat16", "float32":
        values = torch.arange(35).view(5, 7).to(getattr(torch, name))
        expect_equal(pinfeed.to_device(values, device, output="torch"), values, device)


def abilities(device: Any) -> str:
    loader = load(pinfeed.open(IMAGES), 50, device, **NORMALISE)
    assert len(list(loader)) == 4
    stats = loader.stats()
    return ", ".join(f"{key} {stats[key]}" for key in ("pinned_bytes", "device_transforms"))


def every_path(device: Any) -> Iterator[Iterator[Any]]:
    """Each way in which IMAGES can reach the device, on the shortest ring."""
    for options in {}, {"num_workers": 0}, {"non_blocking": False}, {"pin_memory": False}:
        yield (
            batch["x"] for batch in load(pinfeed.open(x=IMAGES), 4, device, prefetch=1, **options)
        )
    yield iter(load(list(IMAGES), 4, device, num_workers=2))
    yield iter(pinfeed.prefetch(np.split(IMAGES, 50), device, output="torch"))
    dataset = torch.utils.data.TensorDataset(torch.from_numpy(IMAGES))
    yield (x for (x,) in pinfeed.torch.DataLoader(dataset, 4, device=device))


def expect_images(batches: list[Any], device: Any) -> None:
    for got, wanted in zip(batches, np.split(IMAGES, 50), strict=True):
        expect_equal(got, wanted, device)


def computes(device: Any) -> bool:
    """A young device may have only allocation and copy."""
    try:
        torch.mm(*[torch.ones(2, 2).to(device)] * 2)
    except NotImplementedError:
        return False
    return True


def kept_batches_stay_right(device: Any) -> None:
    for batches in every_path(device):
        expect_images(list(batches), device)


def a_busy_consumer_reads_its_own_batch(device: Any) -> str | None:
    """Each batch is dropped while the copy of it still waits in the consumer's stream."""
    if not computes(device):
        return "left out, since the device has no arithmetic"
    weights = torch.ones(256, 256).to(device)
    try:
        stream = torch.Stream(device) if device.type != "cpu" else contextlib.nullcontext()
    except RuntimeError:
        stream = contextlib.nullcontext()
    for batches in every_path(device):
        with stream:
            copies = []
            for batch in batches:
                torch.mm(weights, weights)
                copies.append(batch.clone())
            expect_images(copies, device)
    return None


def a_run_resumes(device: Any) -> None:
    source = pinfeed.open(x=IMAGES)
    first, second = (load(source, 8, device, shuffle=True, seed=1) for _ in range(2))
    batches = iter(first)
    next(batches)
    second.load_state_dict(first.state_dict())
    for got, wanted in zip(second, batches, strict=True):
        expect_equal(got["x"], wanted["x"].cpu(), device)


def compare_with_host(x: Any, device: Any, tolerance: float = 0, **options: Any) -> str:
    source = pinfeed.open(x=x)
    loader = load(source, 16, device, **options)
    for got, wanted in zip(loader, load(source, 16, "host", **options), strict=True):
        expect_equal(got["x"], wanted["x"], device, tolerance)
    return "on the device" if loader.stats()["device_transforms"] else "on the host"


def float32(device: Any) -> str:
    return compare_with_host(IMAGES, device, layout="chw", swap_rb=True, **NORMALISE)


def float16(device: Any) -> str:
    return compare_with_host(IMAGES, device, dtype="float16", pad_divisor=5, **NORMALISE)


def bfloat16(device: Any) -> str:
    return compare_with_host(IMAGES, device, dtype="bfloat16", **NORMALISE)


def token_sequences(device: Any) -> str:
    rows = [np.arange(65500, 65500 + length % 30, dtype=np.uint16) for length in range(99)]
    return compare_with_host(pinfeed.Sequences(rows), device, dtype="int64", pad_value=-100)


def sparse_rows(device: Any) -> str:
    try:
        from scipy.sparse import csr_matrix
    except ImportError:
        return "left out, since it needs SciPy"
    counts = csr_matrix((IMAGES * (IMAGES < 20)).reshape(len(IMAGES), -1).astype(np.float32))
    return compare_with_host(counts, device, 1e-5, normalize_total=100, log1p=True)


def endless(loader: Iterable[Any]) -> Iterator[Any]:
    while True:
        yield from loader


def resources() -> dict[str, int]:
    status = Path("/proc/self/status").read_text()
    used = {key: int(re.findall(rf"{key}:\s*(\d+)", status)[0]) for key in ("RssAnon", "Threads")}
    return used | {"descriptors": len(os.listdir("/proc/self/fd"))}


def every_byte_is_right_and_resources_stay_flat(device: Any) -> str:
    source = pinfeed.open(x=IMAGES, y=np.arange(len(IMAGES)))
    batches = endless(load(source, 8, device, shuffle=True, dtype="float32"))
    held, count, rounds = [next(batches) for _ in range(4)], 0, []
    for _ in range(5):
        ends = time.monotonic() + 2 * SECONDS
        while time.monotonic() < ends:
            count += 1
            place = np.random.randint(len(held))
            batch, held[place] = held[place], next(batches)
            expect_equal(batch["x"], IMAGES[batch["y"].cpu().numpy()].astype(np.float32), device)
        rounds.append(resources())
    slack = {"RssAnon": 32 << 10, "Threads": 0, "descriptors": 0}
    assert all(rounds[-1][key] <= rounds[0][key] + slack[key] for key in slack), rounds
    return f"{count:,} batches, from {rounds[0]} to {rounds[-1]}"


def rate(images: Iterator[Any]) -> str:
    next(images).cpu()
    began, samples = time.monotonic(), 0
    while time.monotonic() < began + SECONDS:
        samples += len(last := next(images))
    last.cpu()  # waits for the device
    return f"{samples / (time.monotonic() - began):,.0f} samples/s"


def race_on_arrays(path: str, rows: int, device: Any) -> str:
    ours = load(path, rows, device, shuffle=True, mean=120, std=60, layout="chw")
    ours_rate = rate(batch["x"] for batch in endless(ours))
    ours.close()
    if not computes(device):
        return ours_rate
    dataset = torch.utils.data.TensorDataset(torch.from_numpy(np.load(path)))
    pins = ours.stats()["pinned_bytes"] > 0
    theirs = endless(torch.utils.data.DataLoader(dataset, rows, shuffle=True, pin_memory=pins))
    moved = (x.to(device, non_blocking=pins).permute(0, 3, 1, 2).float() for (x,) in theirs)
    theirs_rate = rate(((x - 120) / 60).contiguous() for x in moved)
    return f"{ours_rate}; torch's loader with no workers, normalising on the device, {theirs_rate}"


def small_arrays(device: Any) -> str:
    return race_on_arrays("small.npy", 256, device)


def large_arrays(device: Any) -> str:
    return race_on_arrays("large.npy", 64, device)


def jpeg(device: Any) -> str:
    augment = [ops.RandomResizedCrop(224), ops.RandomHorizontalFlip()]
    loader = load("photos", 64, device, shuffle=True, augment=augment, layout="chw", **NORMALISE)
    return rate(batch["image"] for batch in endless(loader))


STAGES: dict[str, list[Callable[[Any], str | None]]] = {
    "doctor": [round_trips, element_types, abilities],
    "conformance": [kept_batches_stay_right, a_busy_consumer_reads_its_own_batch, a_run_resumes],
    "kernels": [float32, float16, bfloat16, token_sequences, sparse_rows],
    "soak": [every_byte_is_right_and_resources_stay_flat],
    "benchmark": [small_arrays, large_arrays, jpeg],
}


def main(stage: str, name: str, *modules: str) -> int:
    for module in modules:
        importlib.import_module(module)
    try:
        device = torch.empty(0, device=name).device
    except Exception as error:
        print(f"torch {torch.__version__} cannot use the device '{name}': {error}")
        return 1
    if stage == "open":
        print(f"{device} is {pinfeed.open_device(device).info.name}")
        print(f"torch {torch.__version__}, NumPy {np.__version__}, Python {sys.version.split()[0]}")
        return 0
    failures = 0
    for check in STAGES[stage]:
        print(check.__name__.replace("_", " "), end=": ")
        try:
            print(check(device) or "ok")
        except Exception:
            print("FAILED", traceback.format_exc().partition("\n\n")[0], sep="\n")
            failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
