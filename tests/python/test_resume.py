"""Ranks, state and statistics, for native sources and for Python datasets."""

import itertools
import json
import zlib

import numpy as np
import pinfeed
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pinfeed import DataLoader


def numbers(kind, count):
    return pinfeed.open(np.arange(count)) if kind == "native" else [{"x": i} for i in range(count)]


@pytest.fixture(params=["native", "python"])
def kind(request):
    return request.param


def marked(loader, steps=None):
    """For each batch its samples, with -1 - sample for a padding row."""
    return [
        np.where(
            getattr(batch, "padding", None) if isinstance(batch, pinfeed.Batch) else loader.padding,
            -1 - batch["x"].numpy(),
            batch["x"].numpy(),
        ).tolist()
        for batch in itertools.islice(loader, steps)
    ]


def real(batches):
    return [sample for batch in batches for sample in batch if sample >= 0]


@given(
    count=st.integers(1, 30),
    batch_size=st.integers(1, 5),
    world_size=st.integers(1, 4),
    last_batch=st.sampled_from(["keep", "drop", "pad"]),
)
def test_every_kind_of_dataset_is_dealt_alike(count, batch_size, world_size, last_batch):
    native, listed = numbers("native", count), numbers("python", count)
    covered = []
    for rank in range(world_size):
        options = dict(batch_size=batch_size, rank=rank, world_size=world_size)
        options["last_batch"] = last_batch
        loader = DataLoader(native, **options)
        expected = marked(loader)
        assert len(expected) == len(loader)
        for other in (
            DataLoader(listed, **options),
            DataLoader(listed, sampler=range(count), **options),
            DataLoader(native, sampler=range(count), **options),
        ):
            assert (len(other), marked(other)) == (len(expected), expected)
        assert marked(DataLoader(iter(listed), **options)) == expected
        covered += real(expected)
    dropped = count % (batch_size * world_size) if last_batch == "drop" else 0
    assert sorted(covered) == list(range(count - dropped))


def test_python_datasets_are_shuffled_as_native_ones():
    native, listed = (DataLoader(numbers(k, 50), 8, True, seed=5) for k in ("native", "python"))
    assert [marked(native), marked(native)] == [marked(listed), marked(listed)]


def order_options(name):
    import torch

    return {
        "shuffle": lambda: dict(batch_size=4, shuffle=True, seed=3),
        "weights": lambda: dict(batch_size=4, weights=np.arange(22.0)),
        "sampler": lambda: dict(batch_size=4, sampler=range(21, -1, -1)),
        "batches": lambda: dict(batch_sampler=[[1], [2, 3, 4], [5], [6, 7], [9], [8, 0]]),
        "torch": lambda: dict(
            batch_size=4, shuffle=True, generator=torch.Generator().manual_seed(1)
        ),
    }[name]()


@pytest.mark.parametrize("order", ["shuffle", "weights", "sampler", "batches", "torch"])
@pytest.mark.parametrize("steps", [0, 2, 6, None])
def test_a_resumed_run_continues_exactly(kind, order, steps, monkeypatch):
    monkeypatch.setattr("pinfeed._native_epoch.RUN_SAMPLES", 5)
    whole, first, second = (DataLoader(numbers(kind, 22), **order_options(order)) for _ in "abc")
    expected = marked(whole) + marked(whole) + marked(whole)
    seen = marked(first) + marked(first, steps)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert second.state_dict() == first.state_dict()
    for epoch in range(second.epoch, 3):
        second.set_epoch(epoch)
        seen += marked(second)
    assert seen == expected


@pytest.mark.parametrize("order", [dict(shuffle=True), dict(sampler=range(40, -1, -1))])
def test_another_world_size_covers_the_rest_once(kind, order, monkeypatch):
    monkeypatch.setattr("pinfeed._native_epoch.RUN_SAMPLES", 50)
    data, seen = numbers(kind, 41), []
    for rank in range(2):
        loader = DataLoader(data, 4, rank=rank, world_size=2, **order)
        seen += real(marked(loader, 2))
    state = loader.state_dict()
    for rank in range(3):
        loader = DataLoader(data, 5, rank=rank, world_size=3, **order)
        loader.load_state_dict(state)
        seen += real(marked(loader))
    assert sorted(seen) == list(range(41))


def test_the_wrong_state_is_refused_and_changes_nothing(kind):
    saved = DataLoader(numbers(kind, 20), 4, shuffle=True, seed=1)
    marked(saved, 2)
    state = saved.state_dict()
    for count, options, changed, reason in [
        (21, dict(shuffle=True), {}, "samples|data"),
        (20, dict(shuffle=True, seed=2), {}, "seed"),
        (20, {}, {}, "order|shuffle"),
        (20, dict(sampler=range(20)), {}, "order"),
        (20, dict(shuffle=True), {"position": 4}, "damaged"),
        (20, dict(shuffle=True), {"version": 2}, "newer"),
    ]:
        loader = DataLoader(numbers(kind, count), 4, **options)
        before = loader.state_dict()
        with pytest.raises(ValueError, match=reason):
            loader.load_state_dict({**state, **changed})
        assert loader.state_dict() == before
    adopting = DataLoader(numbers(kind, 20), 4, shuffle=True)
    adopting.load_state_dict(state)
    assert adopting.seed == 1


def test_a_sampler_that_changed_is_refused(kind):
    saved = DataLoader(numbers(kind, 9), 2, sampler=range(9))
    marked(saved, 2)
    loader = DataLoader(numbers(kind, 9), 2, sampler=range(8, -1, -1))
    loader.load_state_dict(saved.state_dict())
    with pytest.raises(pinfeed.DataError, match="sampler"):
        marked(loader)


class Rotating:
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return ({"x": (i + self.epoch) % 11} for i in range(11))


@pytest.mark.parametrize("sets_epochs", [False, True])
def test_an_iterable_dataset_resumes(sets_epochs):
    first, second = (DataLoader(Rotating(), 2, rank=1, world_size=2) for _ in "ab")
    marked(first)
    if sets_epochs:
        first.set_epoch(1)
    seen = marked(first, 1)
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    expected = [[2, 4], [6, 8], [10, -2]] if sets_epochs else [[1, 3], [5, 7], [9, -1]]
    assert (seen + marked(second), second.epoch) == (expected, 2)
    shorter = DataLoader(iter([{"x": 0}]), 2)
    shorter.load_state_dict(first.state_dict())
    with pytest.raises(pinfeed.DataError, match="first 4 samples"):
        marked(shorter)


@pytest.mark.parametrize("length", [1, 1 << 17, (1 << 17) + 1])
def test_a_python_datasets_state_is_that_of_an_array_of_zeros(length):
    zeros = pinfeed.open(np.zeros(length, np.uint8))
    assert DataLoader(range(length)).state_dict() == DataLoader(zeros).state_dict()


def test_state_files_pass_to_and_from_the_command(cli, tmp_path):
    data, state = tmp_path / "x.npy", tmp_path / "state"
    np.save(data, np.arange(30))
    options = (data, "--batch-size", 4, "--shuffle")
    expected = cli.rows(*options, "--seed", 9)["x"].tolist()
    cli.rows(*options, "--seed", 9, "--max-batches", 2, "--save-state", state)
    loader = DataLoader(data, 4, shuffle=True)
    loader.load_state(state)
    assert real(marked(loader, 3)) == expected[8:20]
    loader.save_state(state)
    assert cli.rows(*options, "--load-state", state)["x"].tolist() == expected[20:]


def test_the_launcher_gives_the_rank(kind, monkeypatch):
    for name, value in dict(RANK=1, WORLD_SIZE=2, LOCAL_RANK=1, LOCAL_WORLD_SIZE=2).items():
        monkeypatch.setenv(name, str(value))
    assert marked(DataLoader(numbers(kind, 4), 2, rank="auto")) == [[1, 3]]
    with pytest.warns(pinfeed.PinfeedWarning, match="rank"):
        assert marked(DataLoader(numbers(kind, 4), 4)) == [[0, 1, 2, 3]]


def test_set_epoch_reaches_a_distributed_sampler(kind):
    from torch.utils.data import DistributedSampler

    sampler = DistributedSampler(range(20), num_replicas=2, rank=1)
    loader = DataLoader(numbers(kind, 20), 3, sampler=sampler)
    loader.set_epoch(4)
    assert (sampler.epoch, real(marked(loader))) == (4, list(sampler))


def test_statistics_outlive_the_threads(kind):
    loader = DataLoader(numbers(kind, 100), 8)
    marked(loader, 5)
    stats = loader.stats()
    assert (stats["batches"], stats["samples"], stats["device"]) == (5, 40, "host")
    assert stats["bottleneck"] in ("read", "decode", "transform", "transfer", "consumer")
    assert 0 <= stats["wait_fraction"] <= 1
    assert stats["read_seconds"] > 0


def test_the_trace_is_written_when_the_loop_ends(tmp_path):
    marked(DataLoader(numbers("native", 100), 8, trace=tmp_path / "trace.json"), 5)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) >= 5


def test_a_block_shuffle_follows_the_state_of_release_1_0(kind):
    """1.0.0 saved this state after one batch, and then gave rows with this checksum."""
    state = dict(version=1, seed=5, epoch=0, position=40, source_length=1320)
    state["order_fingerprint"] = 1641986605536610131
    state["data_fingerprint"], state["checksum"] = {
        "native": (1869066863473272388, 1179837422),
        "python": (100885738557354297, 845174057),
    }[kind]

    def make(**options):
        return DataLoader(numbers(kind, 1320), 40, shuffle=True, block_size=20, seed=5, **options)

    def rest(loader, saved):
        loader.load_state_dict(saved)
        assert loader.state_dict() == saved
        return zlib.crc32(np.array(real(marked(loader) + marked(loader)), "<i8"))

    loader = make(num_workers=1, persistent_workers=True)
    unfinished = iter(loader)
    next(unfinished)
    mended = loader.state_dict()
    assert mended["order_fingerprint"] != state["order_fingerprint"]
    loader.load_state_dict(state)
    del unfinished
    assert rest(loader, state) == 2224621320
    assert rest(loader, mended) == rest(make(), mended) != 2224621320

    loader = make(short_last_window=True)
    marked(loader, 1)
    assert loader.state_dict() == state
