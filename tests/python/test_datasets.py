"""Python datasets and prefetch, against torch's DataLoader."""

import collections
import itertools
import threading
import time
import traceback

import numpy as np
import pinfeed
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pinfeed import DataLoader

Pair = collections.namedtuple("Pair", "left right")


def assert_same(ours, theirs):
    if isinstance(theirs, torch.Tensor):
        assert isinstance(ours, pinfeed.Tensor)
        torch.testing.assert_close(ours.to_torch(), theirs, rtol=0, atol=0)
        return
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(list(ours.values()), list(theirs.values()))
    elif isinstance(theirs, list | tuple):
        for mine, other in zip(ours, theirs, strict=True):
            assert_same(mine, other)
    else:
        assert ours == theirs


# Each strategy gives a function from a sample's number to the sample.
shapes = st.lists(st.integers(0, 3), max_size=3).map(tuple)
numpy_types = st.sampled_from(["bool", "uint8", "int32", "float16", "float64", "complex64"])
torch_types = st.sampled_from([torch.int64, torch.float32, torch.bfloat16])


def ramp(number, shape):
    return np.array(np.arange(np.prod(shape, dtype=int)).reshape(shape).T + number)


leaves = st.one_of(
    st.sampled_from([int, float, bool, str, lambda i: b"%d" % i, np.int16, lambda i: 2**62 + i]),
    st.builds(lambda s, t: lambda i: ramp(i, s).astype(t), shapes, numpy_types),
    st.builds(lambda s, t: lambda i: torch.tensor(ramp(i, s)).to(t), shapes, torch_types),
)


def containers(children):
    mappings = st.sampled_from([dict, collections.OrderedDict])
    return st.one_of(
        st.builds(
            lambda kind, parts: lambda i: kind(part(i) for part in parts),
            st.sampled_from([list, tuple]),
            st.lists(children, max_size=3),
        ),
        st.builds(lambda a, b: lambda i: Pair(a(i), b(i)), children, children),
        st.builds(
            lambda kind, parts: lambda i: kind((key, part(i)) for key, part in parts.items()),
            mappings,
            st.dictionaries(st.sampled_from("abc"), children, max_size=3),
        ),
    )


class Stream(torch.utils.data.IterableDataset):
    def __init__(self, samples):
        self.samples = samples

    def __iter__(self):
        return iter(self.samples)


@given(
    make=st.recursive(leaves, containers, max_leaves=6),
    count=st.integers(0, 9),
    batch_size=st.none() | st.integers(1, 4),
    drop_last=st.booleans(),
    workers=st.sampled_from([None, 0, 3]),
    style=st.sampled_from(["map", "shuffled", "iterable"]),
    device=st.sampled_from(["host", "opencl"]),
)
def test_batches_are_torchs(make, count, batch_size, drop_last, workers, style, device):
    dataset = [make(number) for number in range(count)]
    dataset = Stream(dataset) if style == "iterable" else dataset

    def options():
        return dict(
            batch_size=batch_size,
            drop_last=drop_last and batch_size is not None,
            shuffle=style == "shuffled" and count > 0,
            generator=torch.Generator().manual_seed(count),
        )

    theirs = torch.utils.data.DataLoader(dataset, **options())
    ours = DataLoader(dataset, num_workers=workers, device=device, **options())
    for _ in range(2):
        assert_same([batch for batch in ours], [batch for batch in theirs])
    if style != "iterable":
        assert len(ours) == len(theirs)


def test_getitems_and_keys_of_any_type():
    class Words:
        def __getitem__(self, key):
            raise AssertionError("the batched fetch comes first")

        def __getitems__(self, keys):
            return [len(key) for key in keys]

    loader = DataLoader(Words(), 2, sampler=["a", "bb", "ccc"])
    assert [batch.tolist() for batch in loader] == [[1, 2], [3]]


class Faulty:
    def __init__(self, error):
        self.error = error

    def __len__(self):
        return 8

    def __getitem__(self, index):
        if index == 3:
            raise self.error
        return index


@pytest.mark.parametrize("workers", [0, 2])
def test_an_exception_comes_at_its_batch_with_its_traceback(workers):
    batches = iter(DataLoader(Faulty(KeyError("lost")), 2, num_workers=workers))
    assert next(batches).tolist() == [0, 1]
    with pytest.raises(KeyError, match="lost") as caught:
        next(batches)
    assert traceback.extract_tb(caught.tb)[-1].name == "__getitem__"
    assert [batch.tolist() for batch in batches] == [[4, 5], [6, 7]]
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(DataLoader(Faulty(StopIteration()), 2, num_workers=workers))


@pytest.mark.parametrize(
    "samples", [[np.zeros(2), np.zeros(3)], [[1], [1, 2]], [1.0, None], [object(), object()]]
)
def test_samples_that_do_not_stack_are_refused(samples):
    with pytest.raises((RuntimeError, TypeError), match="collate_fn|equal size"):
        list(DataLoader(samples, 2))


@pytest.mark.parametrize(("persistent", "starts"), [(None, 2), (True, 1)])
def test_workers_run_side_by_side_after_their_init_fn(persistent, starts):
    together, started = threading.Barrier(3, timeout=60), []

    class Meeting:
        def __len__(self):
            return 6

        def __getitem__(self, index):
            together.wait()
            return pinfeed.get_worker_info().id

    options = dict(num_workers=3, worker_init_fn=started.append, persistent_workers=persistent)
    with DataLoader(Meeting(), **options) as loader:
        for _ in range(2):
            assert [batch.tolist() for batch in loader] == [[0], [1], [2]] * 2
    assert sorted(started) == sorted([0, 1, 2] * starts)
    assert pinfeed.get_worker_info() is None


def test_a_timeout_loses_nothing():
    gate = threading.Event()
    batches = iter(DataLoader([7], collate_fn=lambda s: gate.wait() and s, timeout=0.05))
    with pytest.raises(RuntimeError, match="timed out"):
        next(batches)
    gate.set()
    for _ in range(1000):
        try:
            assert next(batches) == [7]
            return
        except TimeoutError:
            pass
    pytest.fail("the batch never came")


def test_work_ahead_is_bounded():
    drawn = itertools.count()
    batches = iter(
        DataLoader(range(9), sampler=(0 for _ in drawn), num_workers=2, prefetch_factor=3)
    )
    next(batches)
    assert next(drawn) == 7


def test_transforms_apply_to_the_main_array(device):
    images = np.random.default_rng(0).integers(0, 256, (7, 4, 5, 3), np.uint8)
    expected = ((images - np.float32([1, 2, 3])) / 4).transpose(0, 3, 1, 2)
    options = dict(mean=[1, 2, 3], std=4, layout="chw", device=device, num_workers=2)
    for dataset, key in [
        ([(image, 1) for image in images], 0),
        ([{"label": 1, "image": image} for image in images], "image"),
    ]:
        batches = list(DataLoader(dataset, 2, **options))
        assert_array_equal(np.concatenate([b[key] for b in batches]), expected, strict=True)


def test_prefetch_wraps_torchs_worker_processes(device):
    dataset = [{"x": torch.full((3,), i), "name": str(i)} for i in range(10)]
    theirs = torch.utils.data.DataLoader(dataset, 4, num_workers=2)
    ours = pinfeed.prefetch(theirs, device)
    assert len(ours) == 3
    assert_same([list(ours), list(ours)], [list(theirs)] * 2)


def test_prefetch_copies_a_reused_buffer_and_passes_errors_on(device):
    def refill():
        buffer = np.zeros(1000)
        for number in range(6):
            buffer[:] = number
            yield buffer
        raise OSError("the tape ran out")

    batches = pinfeed.prefetch(refill(), device, output="numpy")
    assert [set(batch) for batch in [next(batches) for _ in range(6)]] == [{i} for i in range(6)]
    with pytest.raises(OSError, match="tape"):
        next(batches)


def test_prefetch_of_a_generator_loses_nothing_between_loops():
    batches = pinfeed.prefetch((np.array(number) for number in range(9)), output="numpy")
    seen, threads = [], set(threading.enumerate())
    for _ in range(9):
        for batch in batches:
            seen.append(int(batch))
            time.sleep(0.01)  # for the thread to draw ahead
            break
        assert set(threading.enumerate()) <= threads
    assert seen == list(range(9))


def test_an_earlier_pass_of_prefetch_takes_nothing_from_the_next():
    class Rewinding:
        dataset = range(6)

        def __iter__(self):
            self.numbers = iter(self.dataset)
            return iter(self.draw, None)

        def draw(self):
            time.sleep(0.01)
            return next(self.numbers, None)

    batches = pinfeed.prefetch(Rewinding())
    earlier = iter(batches)
    assert next(earlier) == 0
    assert list(batches) == list(batches.dataset)


@pytest.mark.parametrize("workers", [0, 1])
def test_an_iterable_dataset_goes_on_after_an_error(workers):
    class Inverses(torch.utils.data.IterableDataset):
        def __iter__(self):
            return map((1).__truediv__, [1, 2, 0, 4, 8])

    batches = iter(DataLoader(Inverses(), 2, num_workers=workers))
    assert next(batches).tolist() == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert [batch.tolist() for batch in batches] == [[0.25, 0.125]]


def test_persistent_workers_keep_torchs_order_in_later_epochs():
    def epochs(kind):
        generator = torch.Generator().manual_seed(1)
        loader = kind(
            range(20), 20, shuffle=True, num_workers=1, persistent_workers=True, generator=generator
        )
        return [batch.tolist() for _ in range(3) for batch in loader]

    assert epochs(DataLoader) == epochs(torch.utils.data.DataLoader)


def test_a_packed_sequence_survives_the_upload():
    def pack(samples):
        return torch.nn.utils.rnn.pack_sequence(samples, enforce_sorted=False)

    samples = [torch.arange(2), torch.arange(3)]
    (batch,) = DataLoader(samples, 2, collate_fn=pack, output="torch")
    assert type(batch) is torch.nn.utils.rnn.PackedSequence
    torch.testing.assert_close(tuple(batch), tuple(pack(samples)))


@pytest.mark.parametrize("dataset", [range(4), pinfeed.open(np.arange(4))])
def test_setting_an_attribute_takes_effect_or_is_refused(dataset):
    loader = DataLoader(dataset, 3)
    list(loader)
    loader.collate_fn = len
    assert list(loader) == [3, 1]
    with pytest.raises(pinfeed.ArgumentError, match="batch_size"):
        loader.batch_size = 2
