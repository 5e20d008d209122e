"""Runs one peer, which feeds OpenCL buffers, for as long as standard input asks.

It prints a line of JSON at the first batch, and one for each number of seconds that it reads.
"""

import argparse
import contextlib
import ctypes
import importlib
import itertools
import json
import os
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import MEAN, STD, Batches, Settings

NORMALISE = """
kernel void normalise(global const uchar *in, global float *out, float4 mul, float4 add) {
    size_t p = get_global_id(0), n = get_global_size(0), base = get_global_id(1) * 3 * n;
    out[base + p] = in[base + 3 * p] * mul.x + add.x;
    out[base + n + p] = in[base + 3 * p + 1] * mul.y + add.y;
    out[base + 2 * n + p] = in[base + 3 * p + 2] * mul.z + add.z;
}"""
KINDS = {"jpeg": "jpegs", "cells": "cells", "cells_gzip": "cells"}
KINDS |= dict.fromkeys(["small", "big", "tiny"], "rows")


def upload(batches: Batches, settings: Settings, reuses_output: bool) -> Iterator[None]:
    """Non-blocking writes, two batches in flight. Yields once for each batch on the device."""
    first = next(batches)  # any workers fork before OpenCL starts its threads
    import pyopencl as cl

    platform = next(p for p in cl.get_platforms() if "Portable" in p.name)
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    on_device = settings.normalise == "device"
    sizes = [array.nbytes for array in first] + [first[0].size * 4] * on_device
    slots = [[cl.Buffer(context, cl.mem_flags.READ_WRITE, n) for n in sizes] for _ in range(2)]
    if on_device:
        kernel = cl.Program(context, NORMALISE).build().normalise
        constants = [np.append(v, np.float32(0)) for v in (1 / STD, -MEAN / STD)]
    pending = []
    for batch, slot in zip(itertools.chain([first], batches), itertools.cycle(slots)):
        x = batch[0]
        assert len(x) == settings.batch and x.flags.c_contiguous
        events = [
            cl.enqueue_copy(queue, slot[i], a, is_blocking=False) for i, a in enumerate(batch)
        ]
        if on_device:
            size = (x[0].size // 3, len(x))
            events.append(kernel(queue, size, None, slot[0], slot[-1], *constants))
        queue.flush()
        if reuses_output or batch is first:
            cl.wait_for_events(events)
            yield
            continue
        if pending:
            cl.wait_for_events(pending)
            yield
        pending = events


def cpu_seconds(pid: int) -> float:
    """Of a process and its living descendants."""
    process = Path(f"/proc/{pid}")
    fields = (process / "stat").read_text().rsplit(")", 1)[1].split()
    own = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    children = []
    for file in process.glob("task/*/children"):
        with contextlib.suppress(OSError):  # the thread has ended
            children += file.read_text().split()
    return own + sum(cpu_seconds(int(child)) for child in children)


def run_for(steps: Iterator[None], seconds: float, least: int) -> tuple[int, float]:
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds or count < least:
        next(steps)
        count += 1
    return count, elapsed


def serve(steps: Iterator[None], batch: int, fill_batches: int) -> None:
    next(steps)
    print("{}", flush=True)
    for number, line in enumerate(sys.stdin):
        # This uses up what was loaded ahead; the first time, it also faults files and rings in.
        run_for(steps, 0.25 if number else min(1, float(line)), 10 + fill_batches * (not number))
        before = cpu_seconds(os.getpid())
        count, seconds = run_for(steps, float(line), least=1)
        cpu = cpu_seconds(os.getpid()) - before
        print(json.dumps({"samples": count * batch, "seconds": seconds, "cpu": cpu}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("data", type=Path)
    parser.add_argument("dataset")
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--normalise", choices=["host", "own", "device"], default="")
    parser.add_argument("--fill", type=int, default=0, help="batches to run before any timing")
    parser.add_argument("--variant", default="")
    parser.add_argument("--converted", type=Path)
    parser.add_argument("--convert", action="store_true", help="write --converted and end")
    options = vars(parser.parse_args())
    name, converting, fill_batches = map(options.pop, ["module", "convert", "fill"])
    settings = Settings(**options)

    warnings.simplefilter("ignore")
    # Reusing freed batches, instead of faulting new ones in, makes every peer faster.
    m_trim_threshold, m_mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(m_mmap_max, 0)
    ctypes.CDLL(None).mallopt(m_trim_threshold, 1 << 30)

    peer = importlib.import_module(name)
    if converting:
        start = time.perf_counter()
        peer.convert(settings, settings.converted)
        print(json.dumps({"seconds": time.perf_counter() - start}))
        return
    batches = getattr(peer, KINDS.get(settings.dataset, settings.dataset))(settings)
    if not getattr(peer, "UPLOADS", False):
        batches = upload(batches, settings, getattr(peer, "REUSES_OUTPUT", False))
    serve(batches, settings.batch, fill_batches)
    os._exit(0)  # some peers' threads never end


if __name__ == "__main__":
    main()
