#!/usr/bin/env python3
"""Runs a PyOpenCL kernel on each batch, and waits for the device only once, at the very end.

pinfeed reuses a batch's memory only after the work on this program's queue has read it.
"""

import sys

import numpy as np
import pinfeed
import pyopencl as cl
import pyopencl.array

SUM_ROWS = """
kernel void sum_rows(global const uchar *rows, global const long *index, int width,
                     global int *sums) {
    size_t row = get_global_id(0);
    int sum = 0;
    for (int i = 0; i < width; i++)
        sum += rows[row * width + i];
    sums[index[row]] = sum;
}
"""


def main() -> None:
    rows = np.random.default_rng(0).integers(0, 256, (4096, 1000), np.uint8)
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    queue = cl.CommandQueue(cl.Context(devices[:1]))
    sum_rows = cl.Program(queue.context, SUM_ROWS).build().sum_rows
    sums = pyopencl.array.empty(queue, len(rows), np.int32)

    loader = pinfeed.DataLoader(
        pinfeed.open(rows), 64, shuffle=True, index_field=True, device=queue, output="pyopencl"
    )
    for batch in loader:
        width = np.int32(rows.shape[1])
        sum_rows(queue, (batch.rows,), (1,), batch["x"].data, batch["index"].data, width, sums.data)

    wrong = np.count_nonzero(sums.get() != rows.sum(axis=1))
    print(f"{len(rows) - wrong} of {len(rows)} sums are right, with {loader.stats()['transfer']}")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
