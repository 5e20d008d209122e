"""Batches as other libraries' arrays."""

import numpy as np
import pinfeed
import pyopencl as cl
import pytest
import torch
from numpy.testing import assert_array_equal
from pinfeed import DataLoader

X = np.arange(40 * 6, dtype=np.float32).reshape(40, 6)
LATE_KERNELS = {"PINFEED_SIMDEVICE": "kernel_delay_us=5000"}


@pytest.fixture(scope="module")
def queue():
    device = pinfeed.to_device(X, "opencl").to_pyopencl().queue.device
    return cl.CommandQueue(cl.Context([device]))


def test_dlpack_copies_nothing_and_keeps_the_batch():
    kept = []
    for batch in DataLoader(pinfeed.open(X), 2):
        tensor = batch["x"]
        kept.append(torch.from_dlpack(tensor)[1])
        legacy = torch.utils.dlpack.from_dlpack(tensor.__dlpack__())
        assert legacy.data_ptr() == np.from_dlpack(tensor).ctypes.data == tensor.handle
        assert kept[-1].data_ptr() == tensor.handle + 24
    assert_array_equal(torch.stack(kept), X[1::2])


def test_an_unused_capsule_frees_its_slot():
    loader = DataLoader(pinfeed.open(X), 1)
    handles = {(batch["x"].__dlpack__(), batch["x"].handle)[1] for batch in loader}
    assert len(handles) <= loader.stats()["ring_batches"]


def test_dlpack_of_bfloat16_and_from_opencl():
    (batch,) = DataLoader(pinfeed.open(X), 40, dtype=torch.bfloat16)
    assert torch.equal(torch.from_dlpack(batch["x"]), torch.from_numpy(X).bfloat16())
    tensor = pinfeed.to_device(X, "opencl")
    assert tensor.__dlpack_device__()[0] == 4
    assert_array_equal(np.from_dlpack(tensor, device="cpu"), X)
    with pytest.raises(BufferError):
        np.from_dlpack(tensor, device="cpu", copy=False)


def test_torch_is_told_that_it_cannot_take_opencl_memory():
    tensor = pinfeed.to_device(X, "opencl")
    with pytest.raises(BufferError, match=r"to_torch\(\).*device="):
        torch.from_dlpack(tensor)
    assert_array_equal(tensor.to_torch(), X)


def test_dlpack_refuses_a_stream_that_cannot_be_the_readers(queue):
    tensor = pinfeed.to_device(X, "opencl")
    with pytest.raises(pinfeed.DeviceError, match="another OpenCL context"):
        tensor.__dlpack__(stream=queue)
    with pytest.raises(BufferError, match="CommandQueue"):
        tensor.__dlpack__(stream="default")


@pytest.mark.parametrize("names_its_queue", [True, False])
def test_a_dlpack_reader_may_let_go_before_its_commands_run(queue, names_its_queue):
    reader = cl.CommandQueue(queue.context)
    gate = cl.UserEvent(queue.context)
    values, copies = np.empty((20, 2, 6), np.float32), []
    loader = DataLoader(pinfeed.open(X), 2, device=queue, transfer="staged", prefetch=2, timeout=1)
    batches, is_open = iter(loader), False
    for out in values:
        tensor = None
        while tensor is None:
            try:
                tensor = next(batches)["x"]
            except pinfeed.TimedOutError:  # every buffer waits for the reader
                if not is_open:
                    gate.set_status(cl.command_execution_status.COMPLETE)
                is_open = True
        tensor.__dlpack__(stream=reader if names_its_queue else None)
        memory = cl.Buffer.from_int_ptr(tensor.handle)
        copies.append(cl.enqueue_copy(reader, out, memory, is_blocking=False, wait_for=[gate]))
        del tensor, memory
    if not is_open:
        gate.set_status(cl.command_execution_status.COMPLETE)
    reader.finish()
    assert_array_equal(values.reshape(X.shape), X)
    assert is_open or not names_its_queue


@pytest.mark.parametrize(("output", "kind"), [("numpy", np.ndarray), ("torch", torch.Tensor)])
def test_output_gives_the_frameworks_own_arrays(output, kind):
    for dataset in pinfeed.open(X), [{"x": row} for row in X]:
        arrays = [batch["x"] for batch in DataLoader(dataset, 3, output=output)]
        assert {type(array) for array in arrays} == {kind}
        assert_array_equal(np.concatenate(arrays), X)


@pytest.mark.parametrize("own_queue", [False, True])
def test_a_pyopencl_buffer_alone_keeps_its_batch(queue, own_queue):
    buffers = []
    for batch in DataLoader(pinfeed.open(X), 2, device=queue if own_queue else "opencl"):
        array = batch["x"].to_pyopencl()
        assert array.data.int_ptr == batch["x"].handle
        buffers.append(array.data)
    assert (array.queue == queue) == own_queue
    values = np.empty((20, 2, 6), np.float32)
    for buffer, out in zip(buffers, values, strict=True):
        cl.enqueue_copy(array.queue, out, buffer)
    assert_array_equal(values.reshape(X.shape), X)


def test_memory_of_another_context_is_refused(queue):
    with pytest.raises(pinfeed.DeviceError, match="device="):
        pinfeed.to_device(X, "opencl").to_pyopencl(queue)
    with pytest.raises(pinfeed.DeviceError, match="opencl"):
        pinfeed.to_device(X, "host").to_pyopencl()


@pytest.mark.parametrize("first", ["", "Device['CL']"])
def test_tinygrad_reads_batches_in_place_and_late(python, simdevice, first):
    program = f"""
        import numpy as np, pinfeed
        from tinygrad import Device, Tensor
        x = np.arange(480, dtype=np.float32).reshape(120, 4)
        loader = pinfeed.DataLoader(pinfeed.open(x), 4, device="opencl")
        {first}
        queued = [(batch["x"].to_tinygrad() + 1).realize() for batch in loader]
        lazy = [batch["x"].to_tinygrad() + 1 for batch in loader]
        for results in queued, lazy:
            assert (np.concatenate([result.numpy() for result in results]) == x + 1).all()
        assert queued[0].device == "CL"
        handles = {{(batch["x"].to_tinygrad() + 1).realize() is None or batch["x"].handle
                   for batch in loader}}
        assert len(handles) <= loader.stats()["ring_batches"]
        assert (pinfeed.to_device(x, Device["CL"], True, output="tinygrad").numpy() == x).all()
        assert "simdevice" in open("/proc/self/maps").read()
    """
    assert python(program, env={**simdevice, **LATE_KERNELS, "DEV": "CL"}).stderr == ""


def test_the_pyopencl_example_under_simdevice(python, simdevice, root):
    done = python([root / "examples" / "pyopencl_kernel.py"], env={**simdevice, **LATE_KERNELS})
    assert "4096 of 4096 sums are right, with staged" in done.stdout


def test_a_kept_field_keeps_only_itself(python, device):
    """Each way would keep 200 MB of images."""
    python(f"""
        import os
        import numpy as np, pinfeed

        images = np.broadcast_to(np.ones(1 << 18, np.uint8), (800, 1 << 18))
        source = pinfeed.open(image=images, label=np.arange(800))

        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        def loader(subset=None):
            return pinfeed.DataLoader(source, 8, subset=subset, prefetch=2, device="{device}")

        def without_images(batch):
            del batch["image"]
            return batch

        def fenced(batch):
            batch["image"].to_pyopencl()
            return batch["label"]

        ways = [
            lambda: [batch["label"] for batch in loader()],
            lambda: [np.asarray(batch["label"])[::1] for batch in loader()],
            lambda: [each["label"] for each in [without_images(batch) for batch in loader()]],
            lambda: [next(iter(loader(range(i, i + 8))))["label"] for i in range(0, 800, 8)],
        ]
        if "{device}" == "opencl":
            ways.append(lambda: [fenced(batch) for batch in loader()])
            fenced(next(iter(loader())))
        for way in ways:
            before, kept = resident(), way()
            assert resident() - before < 80 << 20, (ways.index(way), resident() - before)
            assert np.concatenate(kept).tolist() == list(range(800))
    """)
