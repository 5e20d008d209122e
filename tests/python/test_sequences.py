"""Fields whose first axis varies."""

import pickle

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal
from pinfeed import DataLoader, Sequences

LENGTHS = [3, 0, 70, 1, 0, 0, 5, 18, 2]  # in pairs, one batch is empty


def make_rows(item=(), dtype=np.int32, lengths=LENGTHS):
    random = np.random.default_rng(0)
    return [random.integers(1, 200, (length, *item)).astype(dtype) for length in lengths]


def padded(rows, multiple=1, value=0):
    longest = -(-max(map(len, rows)) // multiple) * multiple
    out = np.full((len(rows), longest, *rows[0].shape[1:]), value, rows[0].dtype)
    for to, row in zip(out, rows, strict=True):
        to[: len(row)] = row
    return out


def assert_batches(loader, rows, finish=padded):
    seen = 0
    for batch in loader:
        own = [rows[i] for i in batch.indices]
        assert_array_equal(batch["x"].numpy(), finish(own), strict=True)
        assert_array_equal(batch["x_length"].numpy(), np.int32([*map(len, own)]), strict=True)
        seen += len(own)
    assert seen == len(rows)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("item, dtype", [((), "i8"), ((4,), "f4"), ((2, 3), "u1")])
def test_a_batch_is_padded_to_its_longest_row(device, on_device, item, dtype):
    rows = make_rows(item, dtype)
    source = pinfeed.open(x=Sequences(rows))
    assert (source.fields["x"].kind, source.fields["x"].shape) == ("sequence", (70, *item))
    options = dict(device=device, device_transforms=on_device, transfer="staged")
    assert_batches(DataLoader(source, 2, **options), rows)
    loader = DataLoader(source, 4, shuffle=True, pad_divisor=8, pad_value=100, **options)
    assert_batches(loader, rows, lambda own: padded(own, 8, 100))


@pytest.mark.parametrize("on_device", [False, True])
def test_integers_widen_exactly_and_narrow_with_a_check(device, on_device):
    rows = [row + (1 << 30) for row in make_rows()]
    options = dict(device=device, device_transforms=on_device, transfer="staged", pad_value=-100)
    wide = [row.astype(np.int64) for row in rows]
    for stored, wanted in (rows, wide), (wide, rows):
        loader = DataLoader(pinfeed.open(x=Sequences(stored)), 2, dtype=wanted[0].dtype, **options)
        assert_batches(loader, wanted, lambda own: padded(own, 1, -100))
    wide[7][17] = 1 << 31
    with pytest.raises(pinfeed.DataError, match="sample 7: .* 2147483648, which int32 cannot"):
        list(DataLoader(pinfeed.open(x=Sequences(wide)), 2, dtype="int32", **options))


@pytest.mark.parametrize("on_device", [False, True])
def test_a_transform_sees_the_last_axis_as_channels(device, on_device):
    rows = make_rows((2,), np.int16)
    options = dict(device=device, device_transforms=on_device, transfer="staged")
    loader = DataLoader(pinfeed.open(x=Sequences(rows)), 3, mean=[1, 2], layout="chw", **options)
    shifted = [row - np.float32([1, 2]) for row in rows]
    assert_batches(loader, shifted, lambda own: padded(own).transpose(0, 2, 1))


@pytest.mark.parametrize("on_device", [False, True])
def test_each_field_has_its_pad_value_and_tokens_share_a_multiple(device, on_device):
    rows = make_rows()
    fields = dict.fromkeys(["mask", "input_ids", "ids"], Sequences(rows))
    labels, short = Sequences(make_rows(dtype="u2")), Sequences([row[:3] / 2 for row in rows])
    source = pinfeed.open(fields, labels=labels, short=short, max_length=13)
    options = dict(device=device, device_transforms=on_device, transfer="staged", pad_divisor=8)
    values = {"mask": 0, "input_ids": 2**31 - 1, "ids": -(2**24) - 1, "labels": -100}
    loader = DataLoader(source, 2, pad_value=2**31 - 1, pad={"ids": values["ids"]}, **options)
    for batch in loader:
        own = [rows[i][:13] for i in batch.indices]
        for name, value in values.items():
            assert_array_equal(batch[name].numpy(), padded(own, 8, value))
            assert batch[f"{name}_length"].tolist() == [*map(len, own)]
        assert_array_equal(batch["short"].numpy(), padded([row[:3] / 2 for row in own]))
    assert batch["labels"].dtype == np.int64
    zeros = next(iter(DataLoader(source, 2, pad={"labels": 0}, **options)))
    assert not zeros["labels"].numpy()[1].any()


@pytest.mark.parametrize(
    "options, message",
    [
        (dict(pad={"y": 1}), 'pad: there is no field "y"'),
        (dict(pad={"x": 2**31}), "int32 cannot hold the pad value 2147483648"),
        (dict(pad={"x": 2**53 + 1}), "only below 2"),
        (dict(pad="x"), "as in labels=-100, not 'x'"),
    ],
)
def test_a_bad_pad_value_is_named(options, message):
    with pytest.raises(pinfeed.Error, match=message):
        DataLoader(pinfeed.open(x=Sequences(make_rows())), 2, **options)


def test_sequences_combine_index_and_pickle():
    short, long = make_rows(lengths=[2, 0]), make_rows(lengths=[9, 4])
    both = pinfeed.concat(*(pinfeed.open(x=Sequences(rows)) for rows in (short, long)))
    source = pickle.loads(pickle.dumps(both.subset([3, 1, 2])))
    assert source.fields["x"].shape == (9,)
    rows = [long[1], short[1], long[0]]
    assert [sample["x"].tolist() for sample in source.__getitems__([0, 1, 2])] == [
        row.tolist() for row in rows
    ]
    assert_batches(DataLoader(source, 2), rows)
    assert pinfeed.open(x=Sequences([[], [[1.5, 2]]])).fields["x"].shape == (1, 2)
    assert pinfeed.open(x=Sequences(np.arange(5), [0, 1, 5]))[1]["x"].tolist() == [1, 2, 3, 4]


def test_a_state_knows_other_lengths():
    first, second = (
        DataLoader(pinfeed.open(x=Sequences(np.arange(6), [0, 3, cut, 6])), 1) for cut in (4, 5)
    )
    with pytest.raises(pinfeed.Error, match="data"):
        second.load_state_dict(first.state_dict())


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: {"x": Sequences(np.arange(5), [0, 4, 2])}, "row 1: it spans items 4 to 2"),
        (lambda: {"x": Sequences(np.arange(5), [0, 6])}, "items 0 to 6 of 5"),
        (lambda: {"x": Sequences([np.ones((1, 2)), np.ones((1, 3))])}, "only the first axis"),
        (lambda: {"x": Sequences([[1]]), "x_length": np.ones(1)}, "the loader also adds"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(pinfeed.Error, match=message):
        DataLoader(pinfeed.open(make()), 1)
