"""pin_memory, to_device and DataPreprocessor."""

import collections
import copy
import dataclasses
import types

import numpy as np
import pinfeed
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass(frozen=True)
class Sample:
    values: object
    name: str = "cat"


class SelfPinning:
    def pin_memory(self):
        return "pinned itself"


@pytest.mark.parametrize(
    ("move", "leaf"), [(pinfeed.pin_memory, np.ndarray), (pinfeed.to_device, pinfeed.Tensor)]
)
def test_containers_keep_their_types(move, leaf, device):
    array, words = np.arange(12).reshape(3, 4).T, np.array(["a", "b"])
    data = collections.OrderedDict(
        pair=Pair(array, None),
        tuple=(array, "text", b"bytes", 3),
        list=[Sample(array)],
        default=collections.defaultdict(list, a=array),
        user=collections.UserDict(a=array),
        proxy=types.MappingProxyType({"a": array}),
        own=SelfPinning(),
        words=words,
    )
    moved = move(data, device)
    assert type(moved) is type(data)
    assert moved.pop("own") == "pinned itself"
    assert all(type(moved[key]) is type(data[key]) for key in moved)
    assert moved["tuple"][1:] == ("text", b"bytes", 3)
    assert (moved["pair"].right, moved["list"][0].name) == (None, "cat")
    assert moved["words"] is words
    assert data["user"]["a"] is data["list"][0].values is array
    found = [moved["pair"].left, moved["tuple"][0], moved["list"][0].values]
    for value in found + [moved[key]["a"] for key in ("default", "user", "proxy")]:
        assert type(value) is leaf
        assert not np.shares_memory(value, array)
        assert_array_equal(np.asarray(value), array, strict=True)


@pytest.mark.parametrize("non_blocking", [False, True])
def test_unusual_arrays(device, non_blocking):
    tensors = [
        torch.arange(6.0, requires_grad=True).reshape(2, 3).T,
        torch.tensor([1.5, -2]).bfloat16(),
        torch.tensor(True),
        torch.zeros(0, 3),
    ]
    pinned = pinfeed.pin_memory(tensors, device)
    for ours, theirs in zip(pinfeed.to_device(pinned, device, non_blocking), tensors, strict=True):
        torch.testing.assert_close(ours.to_torch(), theirs.detach(), rtol=0, atol=0)
        assert ours.tolist() == copy.deepcopy(ours).tolist() == theirs.tolist()
        assert pinfeed.to_device(ours, device) is ours
    assert pinfeed.to_device(np.array([1, 2], ">u2"), device, non_blocking).tolist() == [1, 2]
    with pytest.raises(TypeError, match="datetime"):
        pinfeed.to_device(np.zeros(1, "datetime64[s]"), device)


def test_late_uploads_are_safe_and_the_pool_is_bounded(python, simdevice):
    program = """
        import numpy as np, pinfeed
        pool = pinfeed.pinned_pool
        pool.limit = "1M"
        sent, sizes = [], []
        for source in np.empty(50_000), pinfeed.pin_memory(np.empty(30_000), "opencl"):
            for number in range(30):
                source[:] = number
                sent.append((number, pinfeed.to_device(source, "opencl", non_blocking=True)))
                source[:] = -1
                sizes.append(pool.size)
        kept = [pinfeed.pin_memory(np.full(50_000, number), "opencl") for number in range(9)]
        sent.append((1, pinfeed.to_device(np.ones(1 << 20), "opencl", non_blocking=True)))
        assert 800_000 <= max(sizes) and max(*sizes, pool.size) <= 1 << 20
        for number, values in [*sent, *enumerate(kept)]:
            assert (np.asarray(values) == number).all()
        assert "simdevice" in open("/proc/self/maps").read()
    """
    python(program, env={**simdevice, "PINFEED_SIMDEVICE": "delay_us=3000"})


def assert_like_mmengine(options, batches, device):
    from mmengine.model import ImgDataPreprocessor

    ours, theirs = (
        pinfeed.DataPreprocessor(**options, device=device),
        ImgDataPreprocessor(**options),
    )
    results = [ours({"inputs": inputs, "labels": torch.arange(2)}) for inputs in batches]
    for inputs, result in zip(batches, results, strict=True):
        expected = theirs({"inputs": inputs, "labels": torch.arange(2)})
        assert result.keys() == expected.keys()
        assert (result["labels"].tolist(), result["data_samples"]) == ([0, 1], None)
        assert result["inputs"].device.info.backend == device
        torch.testing.assert_close(result["inputs"].to_torch(), expected["inputs"])


sides = st.tuples(st.integers(1, 70), st.integers(1, 70))


@given(
    batches=st.lists(st.tuples(st.booleans(), st.lists(sides, min_size=1, max_size=3)), max_size=4),
    channels=st.sampled_from([1, 3]),
    dtype=st.sampled_from([torch.uint8, torch.float32, torch.int64]),
    normalise=st.booleans(),
    swap=st.sampled_from([None, "bgr_to_rgb", "rgb_to_bgr"]),
    divisor=st.sampled_from([1, 5, 32]),
)
def test_the_preprocessor_is_mmengines(batches, channels, dtype, normalise, swap, divisor):
    random = torch.Generator().manual_seed(0)

    def images(*shape):
        return torch.randint(256, shape, generator=random).to(dtype)

    options = dict(pad_size_divisor=divisor, pad_value=-1.5)
    if normalise:
        options.update(mean=[123.7, 116.3, 103.5][:channels], std=[58.4, 57.1, 57.4][:channels])
    if swap and channels == 3:
        options[swap] = True
    inputs = [
        images(len(sizes), channels, *sizes[0])
        if stacked
        else [images(channels, *s) for s in sizes]
        for stacked, sizes in batches
    ]
    assert_like_mmengine(options, inputs, "host")


def test_the_preprocessor_on_opencl():
    options = dict(mean=[1, 2, 3], std=[4, 5, 6], bgr_to_rgb=True, pad_size_divisor=8)
    batches = [[torch.randint(256, (3, 5 + n, 9 * k)).byte() for k in (1, 2)] for n in range(5)]
    assert_like_mmengine({**options, "non_blocking": True}, batches, "opencl")


def test_the_preprocessor_refuses_what_it_cannot_do():
    with pytest.raises(ValueError, match="both"):
        pinfeed.DataPreprocessor(mean=[1])
    preprocess = pinfeed.DataPreprocessor(mean=[1, 2, 3], std=[1, 1, 1])
    with pytest.raises(ValueError, match="mean"):
        preprocess({"inputs": [np.zeros((1, 4, 4))]})
    with pytest.raises(ValueError, match="same C"):
        preprocess({"inputs": [np.zeros((3, 4, 4)), np.zeros((1, 4, 4))]})
    assert preprocess([np.full((3, 1, 1), 3)]).tolist() == [[[[2]], [[1]], [[0]]]]
