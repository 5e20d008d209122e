"""Batches of like lengths."""

from itertools import islice

import numpy as np
import pinfeed
import pytest
from pinfeed import DataLoader, Sequences

LENGTHS = np.random.default_rng(0).lognormal(4, 0.7, 5_003).astype(int).clip(1, 300)


def documents(lengths=LENGTHS):
    return Sequences(np.ones(lengths.sum(), np.uint8), np.cumsum([0, *lengths]))


@pytest.fixture(scope="module")
def source():
    return pinfeed.open(id=np.arange(len(LENGTHS)), input_ids=documents())


def loader(source, batch_size=16, **options):
    return DataLoader(
        source, batch_size, device="host", **dict(bucket=True, shuffle=True) | options
    )


def batches(loader):
    return [batch["id"].numpy()[~batch.padding].tolist() for batch in loader]


def padding_of(batches):
    lengths = [LENGTHS[batch] for batch in batches if batch]
    return 1 - sum(each.sum() for each in lengths) / sum(e.max() * len(e) for e in lengths)


def test_batches_need_little_padding_and_come_in_no_order_of_length(source):
    bucketed = loader(source)
    first, second = batches(bucketed), batches(bucketed)
    for epoch in first, second:
        assert sorted(sum(epoch, [])) == list(range(len(LENGTHS)))
        assert padding_of(epoch) < 0.06
        longest = np.array([LENGTHS[batch].max() for batch in epoch])
        assert abs(np.corrcoef(longest[1:], longest[:-1])[0, 1]) < 0.2
    assert not {*map(frozenset, first)} & {*map(frozenset, second)}
    assert padding_of(batches(loader(source, bucket=False))) > 0.5
    assert first == batches(loader(source, num_workers=0)) == batches(loader(source, num_workers=3))


def test_the_order_never_changes(source):
    """Saved states stand for it."""
    assert batches(islice(loader(source, 2), 2)) == [[2796, 330], [483, 3827]]


def test_without_a_shuffle_each_epoch_is_the_same(source):
    unshuffled = loader(source, shuffle=False)
    assert batches(unshuffled) == (again := batches(unshuffled)) and padding_of(again) < 0.06


@pytest.mark.parametrize("last_batch", ["keep", "drop", "pad"])
def test_ranks_share_each_step(source, last_batch):
    ranks = [
        batches(loader(source, 4, rank=rank, world_size=4, last_batch=last_batch))
        for rank in range(4)
    ]
    steps = [sorted(sum(step, [])) for step in zip(*ranks, strict=True)]
    assert steps == [sorted(each) for each in batches(loader(source, last_batch=last_batch))]


def test_the_dropped_samples_are_not_chosen_by_length(source):
    plain, bucketed = (batches(loader(source, drop_last=True, bucket=b)) for b in (False, True))
    assert sorted(sum(plain, [])) == sorted(sum(bucketed, []))


@pytest.mark.parametrize("batch_size, world_size", [(8, 2), (8, 5), (8, 1), (7, 3)])
def test_a_job_resumes_on_another_world_size(source, batch_size, world_size):
    unbroken = loader(source)
    wanted = [sum(batches(unbroken), []) for _ in range(2)]
    first = loader(source, 8, rank=0, world_size=2)
    batches(islice(first, 75))
    ranks = [loader(source, batch_size, rank=r, world_size=world_size) for r in range(world_size)]
    for each in ranks:
        each.load_state_dict(first.state_dict())
    for order in wanted[0][75 * 16 :], wanted[1]:
        taken = [batches(each) for each in ranks]
        size = batch_size * world_size
        assert [sorted(sum(step, [])) for step in zip(*taken, strict=True)] == [
            sorted(order[at : at + size]) for at in range(0, len(order), size)
        ]
        assert batch_size == 7 or padding_of(sum(taken, [])) < 0.06
    assert ranks[0].state_dict()["order_fingerprint"] == first.state_dict()["order_fingerprint"]


@pytest.mark.parametrize("other", [dict(bucket=False), dict(max_length=50), dict(shuffle=False)])
def test_a_state_knows_what_shaped_the_buckets(source, other):
    pair = loader(source), loader(source, **other)
    for one, another in pair, pair[::-1]:
        with pytest.raises(pinfeed.DataError, match="another order"):
            one.load_state_dict(another.state_dict())


def test_buckets_follow_a_subset_and_a_chosen_field():
    source = pinfeed.open(x=documents(LENGTHS[::-1]), y=documents(), id=np.arange(len(LENGTHS)))
    taken = batches(loader(source, 8, bucket_by="y", subset=range(0, 4096, 2)))
    assert sorted(sum(taken, [])) == list(range(0, 4096, 2)) and padding_of(taken) < 0.06


def test_a_mixture_keeps_its_shares_and_resumes(source):
    parts = source.subset(range(4000)), source.subset(range(4000, 5003))
    options = dict(draws=2048, bucket_size=8)
    mixture = pinfeed.mix(parts, [3, 1])
    whole, first = loader(mixture, 8, **options), loader(mixture, 8, **options)
    wanted = [batches(whole), batches(whole)]
    taken = np.concatenate(wanted[0])
    assert len({*taken}) == 2048 and (taken >= 4000).sum() == 512 and padding_of(wanted[0]) < 0.06
    batches(islice(first, 70))
    ranks = [loader(mixture, 8, rank=rank, world_size=2, draws=2048) for rank in range(2)]
    for each in ranks:
        each.load_state_dict(first.state_dict())
    for rest in wanted[0][70:], wanted[1]:
        assert [batches(each) for each in ranks] == [rest[::2], rest[1::2]]
    longer, unbroken = (loader(mixture, 8, draws=4096) for _ in range(2))
    longer.load_state_dict(first.state_dict())
    assert batches(longer) == batches(unbroken)[70:]
    for other in loader(pinfeed.mix(parts, [1, 1]), **options), loader(mixture, draws=1000):
        with pytest.raises(pinfeed.DataError, match="weights and draws for 464 more samples"):
            other.load_state_dict(first.state_dict())


def test_a_mixture_is_reweighted_between_two_windows(source):
    parts = source.subset(range(4000)), source.subset(range(4000, 5003))
    first, second = (loader(pinfeed.mix(parts, w), 8, draws=1536) for w in ([3, 1], [1, 1]))
    before = np.concatenate(batches(islice(first, 64)))
    batches(islice(second, 100))  # the windows that it has sorted must not last
    second.load_state_dict(first.state_dict())
    after = np.concatenate(batches(second))
    assert ((before >= 4000).sum(), (after >= 4000).sum()) == (128, 512)
    assert len({*before, *after}) == 1536


def test_the_field_is_the_one_whose_length_costs_most():
    pa = pytest.importorskip("pyarrow")
    texts = ["a" * length for length in LENGTHS[:512]]
    table = pa.table({"name": ["x"] * 512, "text": texts, "id": range(512)})
    assert padding_of(batches(loader(table, 8))) < 0.06


def test_torchs_sampler_lists_the_buckets(source):
    from pinfeed.torch import DataLoader

    adapter = DataLoader(source, 16, True, bucket=True, device="cpu")
    assert list(adapter.sampler) == np.concatenate(batches(loader(source))).tolist()


def test_a_damaged_sample_fails_only_its_own_batch():
    rows = documents(LENGTHS[:64])
    source = pinfeed.open(id=np.arange(64), x=rows)
    rows.offsets[-1] += 1
    epoch, failures = iter(loader(source, 4)), 0
    for _ in range(16):
        try:
            next(epoch)
        except pinfeed.DataError as error:
            failures += "row 63" in str(error)
    assert failures == 1


def test_mistakes_are_named(source):
    with pytest.raises(pinfeed.DataError, match="bucket needs a field whose rows differ"):
        loader(pinfeed.open(np.ones(3)))
    with pytest.raises(pinfeed.ArgumentError, match="needs a source"):
        loader([1, 2])
    with pytest.raises(pinfeed.ArgumentError, match="mutually exclusive"):
        loader(source, sampler=[0], shuffle=False)
