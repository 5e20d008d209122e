"""What test_devices.py runs on the device of device.cpp, as a full one and as a young one."""

import ctypes
import gc
import importlib
import mmap
import os
import subprocess
import sys
import threading
from pathlib import Path

import device_setup
import numpy as np
import pinfeed
import pinfeed.torch
import pytest
import scipy.sparse
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pinfeed import DataLoader
from pinfeed._torch_device import TorchDriver

YOUNG = os.environ["LATE_KIND"] == "young"
late = device_setup.start(os.environ["LATE_LIBRARY"], YOUNG)
full_only = pytest.mark.skipif(YOUNG, reason="it needs streams")

DEVICE = torch.device("late", 1)
RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.integers(0, 256, (46, 5, 7, 3), np.uint8)
LABELS = np.arange(46)
COUNTS = (RANDOM.integers(1, 9, (46, 30)) * (RANDOM.random((46, 30)) < 0.2)).astype(np.float32)
COUNTS[3] = COUNTS[8:12] = 0
NORMALISE = {"mean": [124, 116, 104], "std": [58, 57, 59]}


@pytest.fixture(autouse=True)
def late_copies():
    late.late_set_delay(1000)
    late.late_remove_op(b"")
    uploads()


def uploads():
    """The bytes of non-blocking uploads since the last call."""
    counts = (ctypes.c_long * 3)()
    late.late_take_counts(counts)
    return dict(zip(("pinned", "pageable", "aside"), counts, strict=True))


def fetched(tensors):
    assert {(type(tensor), tensor.device) for tensor in tensors} == {(torch.Tensor, DEVICE)}
    return [tensor.cpu() for tensor in tensors]


def source():
    return pinfeed.open(x=IMAGES, y=LABELS)


def compare_with_host(source, field, tolerance=0, **options):
    """Returns the statistics on the device."""
    loader = DataLoader(source, 4, device=DEVICE, **options)
    got = fetched([batch[field] for batch in loader])
    on_host = DataLoader(source, 4, device="host", output="torch", **options)
    for mine, batch in zip(got, on_host, strict=True):
        torch.testing.assert_close(mine, batch[field], rtol=tolerance, atol=0)
    return loader.stats()


@pytest.mark.parametrize("options", [{}, {"num_workers": 0}, {"non_blocking": False}])
@pytest.mark.parametrize("device", [DEVICE, "late:1"])
def test_batches_are_torchs_tensors_and_can_be_kept(device, options):
    batches = list(DataLoader(source(), 4, device=device, **options))
    assert_array_equal(torch.cat(fetched([batch["x"] for batch in batches])), IMAGES)
    assert_array_equal(torch.cat(fetched([batch["y"] for batch in batches])), LABELS)


@pytest.mark.parametrize("collate_fn", [None, lambda rows: torch.utils.data.default_collate(rows)])
def test_a_known_dataset_arrives_from_c(collate_fn):
    dataset = torch.utils.data.TensorDataset(torch.from_numpy(IMAGES), torch.from_numpy(LABELS))
    options = {"device": DEVICE, "pin_memory": True, "native": True}
    batches = list(pinfeed.torch.DataLoader(dataset, 4, collate_fn=collate_fn, **options))
    for member, expected in enumerate((IMAGES, LABELS)):
        assert_array_equal(torch.cat(fetched([batch[member] for batch in batches])), expected)


def test_a_known_dataset_is_pinned_on_request():
    dataset = torch.utils.data.TensorDataset(torch.from_numpy(LABELS))
    ours, theirs = (
        next(iter(kind(dataset, 4, pin_memory=not YOUNG)))[0].is_pinned()
        for kind in (pinfeed.torch.DataLoader, torch.utils.data.DataLoader)
    )
    assert ours == theirs == (not YOUNG)


def test_staging_is_not_refilled_before_its_copy():
    labels = [batch["y"] for batch in DataLoader(source(), 2, device=DEVICE, prefetch=2)]
    assert_array_equal(torch.cat(fetched(labels)), LABELS)


@pytest.mark.parametrize("path", ["native", "python", "prefetch", "to_device"])
@full_only
def test_a_batch_outlives_the_consumers_late_work(path):
    rows = [{"y": LABELS[start : start + 2]} for start in range(0, 46, 2)]
    batches = {
        "native": lambda: DataLoader(source(), 2, device=DEVICE, prefetch=2),
        "python": lambda: DataLoader(rows, None, device=DEVICE),
        "prefetch": lambda: pinfeed.prefetch(rows, DEVICE),
        "to_device": lambda: (pinfeed.to_device(row, DEVICE, True) for row in rows),
    }[path]()
    with torch.Stream(DEVICE) as consumer:
        late.late_pause(consumer.stream_id, True)
        try:
            copies = [batch["y"].clone() for batch in batches]
            pinfeed.to_device(LABELS, DEVICE)  # the side stream has now freed all that it may
        finally:
            late.late_pause(consumer.stream_id, False)
        assert_array_equal(torch.cat(fetched(copies)), LABELS)


@full_only
def test_to_device_returns_before_its_copy_and_the_consumer_waits_on_the_device():
    side = pinfeed.open_device(DEVICE)._driver._stream.stream_id
    values = LABELS.copy()
    late.late_pause(side, True)
    try:
        moved = [pinfeed.to_device(values + step, DEVICE, non_blocking=True) for step in range(3)]
        late.late_set_delay(0)
        copies = [tensor.clone() for tensor in moved]
    finally:
        late.late_pause(side, False)
    assert_array_equal(torch.stack(fetched(copies)), [LABELS, LABELS + 1, LABELS + 2])


def test_bytes_cross_from_pinned_memory_on_a_side_stream():
    loader = DataLoader(source(), 23, device=DEVICE, layout="chw", **NORMALISE)
    assert len(list(loader)) == 2
    loader.close()
    stats, counts = loader.stats(), uploads()
    assert stats["device"] == "late:1"
    assert stats["device_transforms"] == (stats["pinned_bytes"] > 0) == (not YOUNG)
    assert stats["transferred_bytes"] == IMAGES.size * (4 if YOUNG else 1) + LABELS.nbytes
    assert counts["pageable"] == 0 and counts["aside"] == counts["pinned"]
    assert counts["pinned"] == 0 if YOUNG else counts["pinned"] >= stats["transferred_bytes"]


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "float32"},
        {"dtype": "bfloat16", "layout": "chw", "swap_rb": True, **NORMALISE},
        {"dtype": "float16", "pad_divisor": 4, "pad_value": -1.1, **NORMALISE},
        {"layout": "chw", "pad_divisor": 4, **NORMALISE},
    ],
)
def test_dense_plans_give_the_hosts_bits(options):
    assert compare_with_host(source(), "x", **options)["device_transforms"] != YOUNG


@pytest.mark.filterwarnings("ignore::pinfeed.PinfeedWarning")
@pytest.mark.parametrize("layout", ["hwc", "chw"])
def test_images_of_mixed_size_and_a_damaged_one_give_the_hosts_bits(tmp_path, layout):
    (tmp_path / "a").mkdir()
    for number, image in enumerate(IMAGES[:10]):
        Image.fromarray(image[number % 3 :, number % 4 :]).save(tmp_path / "a" / f"{number}.png")
    damaged = tmp_path / "a" / "5.png"
    damaged.write_bytes(damaged.read_bytes()[:50])
    images = pinfeed.open(tmp_path, on_error="skip")
    options = {"layout": layout, "pad_divisor": 2, "pad_value": 3, **NORMALISE}
    stats = compare_with_host(images, "image", **options)
    assert stats["device_transforms"] != YOUNG and stats["skipped"]


def test_sequences_arrive_even_in_a_batch_of_empty_ones():
    rows = [IMAGES[0, 0, :length] for length in (2, 7, 0, 1, 0, 0, 0, 0, 3)]
    for options in {}, {"pad_value": 3, **NORMALISE}:
        compare_with_host(pinfeed.open(x=pinfeed.Sequences(rows)), "x", **options)


@pytest.mark.parametrize("stored", ["uint16", "int32", "uint32"])
def test_integers_widen_on_the_device(stored):
    values = RANDOM.integers(np.iinfo(stored).min, np.iinfo(stored).max, (9, 7), stored)
    rows = [values[0, :length] for length in (2, 7, 0, 1, 0, 0, 0, 0, 3)]
    for x in values, pinfeed.Sequences(rows):
        stats = compare_with_host(pinfeed.open(x=x), "x", dtype="int64", pad_value=-100)
        assert stats["device_transforms"] != YOUNG


def test_sparse_rows_expand_on_the_device():
    counts = pinfeed.open(x=scipy.sparse.csr_matrix(COUNTS))
    stats = compare_with_host(counts, "x")
    assert (stats["transferred_bytes"] < COUNTS.nbytes) == stats["device_transforms"] != YOUNG
    compare_with_host(counts, "x", 1e-5, normalize_total=100, log1p=True)


@full_only
def test_a_plan_that_the_device_lacks_an_op_for_runs_on_the_host():
    late.late_remove_op(b"aten::flip")
    assert not compare_with_host(source(), "x", swap_rb=True, **NORMALISE)["device_transforms"]


def test_ann_loader():
    import anndata

    cells = anndata.AnnData(scipy.sparse.csr_matrix(COUNTS), obs={"a": LABELS, "b": -LABELS})
    batches = list(pinfeed.AnnLoader(cells, 16, obs="a", device=DEVICE))
    assert_array_equal(torch.cat(fetched([batch.X for batch in batches])), COUNTS)
    assert_array_equal(torch.cat(fetched([batch.obs["a"] for batch in batches])), LABELS)
    assert_array_equal(torch.cat(fetched([batch.obs["b"] for batch in batches])), -LABELS)


def test_a_python_dataset_with_a_transform():
    samples = [{"x": image, "name": "a"} for image in IMAGES]
    compare_with_host(samples, "x", num_workers=2, layout="chw", **NORMALISE)


def test_the_preprocessor():
    images = [image[row:].transpose(2, 0, 1) for row, image in enumerate(IMAGES[:3])]
    data = {"inputs": images, "data_samples": [LABELS]}
    options = {"pad_size_divisor": 4, "bgr_to_rgb": True, **NORMALISE}
    got = pinfeed.DataPreprocessor(device=DEVICE, non_blocking=True, **options)(data)
    wanted = pinfeed.DataPreprocessor(output="torch", **options)(data)
    inputs, labels = fetched([got["inputs"], *got["data_samples"]])
    assert torch.equal(inputs, wanted["inputs"])
    assert_array_equal(labels, LABELS)


@pytest.mark.parametrize("non_blocking", [False, True])
def test_to_device_keeps_types_shapes_and_values(non_blocking):
    arrays = [torch.rand(3, 2).T, torch.rand(3).bfloat16(), torch.tensor(True), torch.zeros(0, 2)]
    arrays.append(torch.rand(4).to(torch.float8_e5m2))
    for got, wanted in zip(
        fetched(pinfeed.to_device(arrays, DEVICE, non_blocking)), arrays, strict=True
    ):
        assert got.dtype == wanted.dtype and torch.equal(got.float(), wanted.float())
    there = pinfeed.to_device(LABELS, DEVICE)
    assert pinfeed.to_device(there, DEVICE, non_blocking) is there
    assert_array_equal(pinfeed.to_device(there, DEVICE, output="numpy"), LABELS)


def test_prefetch_keeps_a_tensors_subclass():
    class Marked(torch.Tensor):
        pass

    (got,) = pinfeed.prefetch([torch.arange(3).as_subclass(Marked)], DEVICE)
    assert (type(got), got.device, got.cpu().tolist()) == (Marked, DEVICE, [0, 1, 2])


def test_pin_memory_gives_torchs_own_pinned_tensors():
    pinned = pinfeed.pin_memory({"x": IMAGES[::2], "name": "a"}, DEVICE)
    assert pinned["x"].is_pinned() != YOUNG and pinned["name"] == "a"
    assert_array_equal(pinned["x"], IMAGES[::2])


@pytest.mark.skipif(YOUNG, reason="it has no pinned memory")
def test_a_pinned_tensor_works_in_a_forked_child():
    values = np.arange(100_000)
    pinned = pinfeed.pin_memory(values, DEVICE)[1:]
    gc.collect()
    page = ctypes.c_void_p((pinned.data_ptr() // mmap.PAGESIZE + 1) * mmap.PAGESIZE)
    assert ctypes.CDLL(None).madvise(page, mmap.PAGESIZE, mmap.MADV_DONTFORK) == 0  # as ROCm does
    if (child := os.fork()) == 0:
        os._exit(0 if (pinned.numpy() == values[1:]).all() else 1)
    ctypes.CDLL(None).madvise(page, mmap.PAGESIZE, mmap.MADV_DOFORK)
    assert os.waitpid(child, 0)[1] == 0


def test_another_output_is_a_copy():
    batches = DataLoader(source(), 8, device=DEVICE, output="numpy", dtype="float32")
    assert_allclose(np.concatenate([batch["x"] for batch in batches]), IMAGES, rtol=0)


def test_names(monkeypatch):
    assert str(pinfeed.open_device("late")) == "late:0"
    with torch.accelerator.device_index(1):
        assert pinfeed.open_device("late") is pinfeed.open_device(DEVICE)
    assert pinfeed.open_device(DEVICE).info.pci_address == ("" if YOUNG else "0000:84:01.0")
    ranks = {"rank": 1, "world_size": 2, "local_rank": 1, "local_size": 2}
    assert fetched([next(iter(DataLoader(source(), device="late:1", **ranks)))["y"]]) == [1]
    for string in "cpu", "host", "opencl":
        assert isinstance(pinfeed.to_device(LABELS, string), pinfeed.Tensor)
    monkeypatch.setenv("PINFEED_DEVICE", "late:1")
    assert pinfeed.to_device(LABELS).device == DEVICE
    with pytest.raises(pinfeed.DeviceError, match="torch cannot use the device 'late:7'"):
        pinfeed.open_device("late:7")
    with pytest.raises(pinfeed.DeviceError, match="there is no device 'early'"):
        pinfeed.open_device("early")


def test_torchs_error_reaches_the_consumer(monkeypatch):
    def upload(*arguments):
        raise torch.OutOfMemoryError("tried to allocate 1 TiB")

    monkeypatch.setattr(TorchDriver, "upload", upload)
    with pytest.raises(pinfeed.OutOfMemoryError, match="1 TiB"):
        list(DataLoader(source(), 4, device=DEVICE))


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_a_signal_inside_torch_loses_no_batch(monkeypatch, kind):
    real = TorchDriver.upload

    def upload(*arguments):
        monkeypatch.undo()
        real(*arguments)
        raise kind

    late.late_set_delay(0)
    monkeypatch.setattr(TorchDriver, "upload", upload)
    batches = iter(DataLoader(source(), 4, device=DEVICE, num_workers=0))
    with pytest.raises(kind):
        next(batches)
    labels = fetched([batch["y"] for batch in batches])
    assert [label for each in labels for label in each] == list(range(46))


def test_the_collector_may_end_a_loader_on_that_loaders_own_thread(monkeypatch):
    real, dropped, collected = TorchDriver.upload, threading.Event(), threading.Event()

    def upload(*arguments):
        dropped.wait()
        gc.collect()
        collected.set()
        return real(*arguments)

    monkeypatch.setattr(TorchDriver, "upload", upload)
    gc.disable()
    cycle = [iter(DataLoader(source(), 4, device=DEVICE, num_workers=1))]
    cycle.append(cycle)
    del cycle
    dropped.set()
    assert collected.wait(30)
    gc.enable()


@full_only
def test_a_program_may_exit_in_mid_epoch():
    program = f"""
import device_setup, numpy, pinfeed
device_setup.start({os.environ["LATE_LIBRARY"]!r})
batches = iter(pinfeed.DataLoader(pinfeed.open(numpy.zeros((999, 9))), device="late"))
batch = next(batches)
kept = batch["x"], pinfeed.to_device(numpy.zeros(9), "late", True)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


class Pair:
    def __init__(self, samples):
        self.parts = {"x": torch.stack(samples)}

    def pin_memory(self):
        self.parts = {"x": self.parts["x"].pin_memory()}
        return self


class MovingPair(Pair):
    def to(self, device):
        return MovingPair.holding(self.parts["x"].to(device))

    @classmethod
    def holding(cls, x):
        pair = cls.__new__(cls)
        pair.parts = {"x": x}
        return pair


@pytest.mark.parametrize("pin_memory", [False, True])
def test_a_batch_of_a_plain_class_moves_itself_or_warns(pin_memory):
    def first(collate_fn):
        options = {"collate_fn": collate_fn, "pin_memory": pin_memory, "device": DEVICE}
        return next(iter(pinfeed.torch.DataLoader([torch.ones(2, 1)] * 3, 3, **options)))

    assert fetched([first(MovingPair).parts["x"]])[0].sum() == 6
    packed = first(torch.nn.utils.rnn.pack_sequence)
    assert fetched([packed.data])[0].sum() == 6 and packed.batch_sizes.is_cpu
    with pytest.warns(pinfeed.PinfeedWarning, match="inside a Pair stay on the host"):
        first(Pair)


def test_an_array_whose_to_converts_units_is_uploaded_as_any_other():
    class Quantity(np.ndarray):
        def to(self, unit):
            raise TypeError(f"{unit} is no unit")

    assert_array_equal(fetched([pinfeed.to_device(LABELS.view(Quantity), DEVICE)])[0], LABELS)


@full_only
def test_a_plain_class_outlives_the_consumers_late_work():
    pairs = (MovingPair([torch.tensor(label)]) for label in LABELS)
    with torch.Stream(DEVICE) as consumer:
        late.late_pause(consumer.stream_id, True)
        try:
            copies = [pair.parts["x"].clone() for pair in pinfeed.prefetch(pairs, DEVICE)]
        finally:
            late.late_pause(consumer.stream_id, False)
        assert_array_equal(torch.cat(fetched(copies)), LABELS)


@pytest.mark.parametrize("stage", ["open", "doctor", "conformance", "kernels", "soak", "benchmark"])
def test_the_device_qualifies(stage, qualifying):
    late.late_set_delay(100)
    assert qualifying.main(stage, "late:1") == 0


@pytest.fixture
def qualifying(tmp_path, monkeypatch):
    """The stages of ./dev qualify, with little data and time."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools" / "qualify")
    monkeypatch.chdir(tmp_path)
    importlib.import_module("qualify").write_data(tmp_path, share=1 / 64)
    stages = importlib.import_module("torch_stages")
    monkeypatch.setattr(stages, "SECONDS", 0.02)
    monkeypatch.setattr(stages, "LARGEST", 1 << 20)
    return stages
