"""Mixtures: their order, and what a resume may change."""

import itertools
import json
import math
import pickle
import struct

import numpy as np
import pinfeed
import pytest

LENGTHS = (50, 17, 8)


def sources(lengths=LENGTHS):
    """Sample i of source s holds 1000 s + i."""
    return [pinfeed.open(x=np.arange(n) + 1000 * s) for s, n in enumerate(lengths)]


def loader_of(weights, batch_size=8, lengths=LENGTHS, **options):
    mixture = pinfeed.mix(sources(lengths[: len(weights)]), weights)
    return pinfeed.DataLoader(mixture, batch_size, **{"shuffle": True, "seed": 3, **options})


def take(loader, batches=None):
    """The values of that many batches, through the epochs; or else of the rest of the epoch."""
    epochs = itertools.chain.from_iterable(itertools.repeat(loader)) if batches else loader
    values = []
    for batch in itertools.islice(epochs, batches):
        assert np.array_equal(batch["source"].numpy(), batch["x"].numpy() // 1000)
        values += batch["x"].numpy()[~batch.padding].tolist()
    return values


def of_source(values, source):
    return [value % 1000 for value in values if value // 1000 == source]


def worst_error(values, weights):
    drawn = np.array(values)[:, None] // 1000 == np.arange(len(weights))
    owed = np.arange(1, len(values) + 1)[:, None] * (np.array(weights) / sum(weights))
    return np.abs(drawn.cumsum(0) - owed).max()


@pytest.mark.parametrize(
    "weights",
    [(0.7, 0.3), (1, 1), (0.4, 0.6), (1, 999), (0, 1), (5, 3, 2), (1,), tuple(range(1, 113))],
)
def test_every_prefix_is_near_the_weights_through_the_epochs(weights):
    values = take(loader_of(weights, 1009, [9] * len(weights), draws=1009), 20)
    assert worst_error(values, weights) <= math.ceil(math.log2(len(weights))) + 1e-6


def test_each_source_goes_through_shuffles_of_its_own():
    values = take(loader_of((1, 1), 20, (20, 20)), 8)
    passes = [of_source(values, s)[at : at + 20] for s in (0, 1) for at in (0, 20, 40)]
    assert all(sorted(each) == list(range(20)) for each in passes)
    assert len({tuple(each) for each in passes}) == 6
    assert values != take(loader_of((1, 1), 20, (20, 20), seed=4), 8)
    plain = take(loader_of((3, 1, 1), shuffle=False), 30)
    assert of_source(plain, 2)[:20] == [n % 8 for n in range(20)]


def test_no_rank_falls_into_step_with_a_source():
    for rank in range(4):
        values = take(loader_of((1, 1), 500, draws=8000, rank=rank, world_size=4))
        assert abs(len(of_source(values, 0)) / len(values) - 0.5) < 0.05


def test_blocks_and_splits_are_within_each_source():
    values = take(loader_of((1, 1), 500, (960, 960), block_size=10))
    for own in of_source(values, 0), of_source(values, 1):
        assert sorted(own) == list(range(960))
        first = np.sort(own[:320])  # a window of 32 runs, one of which may wrap around
        assert np.count_nonzero(np.diff(first) != 1) <= 32
    held_out = take(loader_of((1, 1), split="validation", validation_fraction=0.2, draws=60))
    for number, source in enumerate(sources()[:2]):
        alone = pinfeed.DataLoader(source, 50, split="validation", validation_fraction=0.2)
        assert set(of_source(held_out, number)) == set(next(iter(alone)).indices)


def test_the_order_is_the_same_for_any_workers_and_device(device):
    assert take(loader_of((5, 3, 2), num_workers=3, device=device), 25) == take(
        loader_of((5, 3, 2), num_workers=0), 25
    )


def test_the_order_and_the_state_never_change(root):
    """The fuzzer's seed is the state after these."""
    loader, resumed = loader_of((5, 3, 2)), loader_of((5, 3, 2))
    first = [2005, 33, 1001, 4, 25, 1002, 2000, 49, 38, 1010, 19, 2003, 8, 1009, 1006, 39]
    assert take(loader, 2) == first
    resumed.load_state(root / "tests/fuzz/corpus/state/version-2")
    assert resumed.state_dict() == loader.state_dict()


def test_a_far_seek_is_exact():
    loader = loader_of((0.7, 0.3), shuffle=False, draws=10**6)
    loader.set_epoch(10**7)
    taken = loader.state_dict()["mix_taken"]
    assert sum(taken) == 10**13 and abs(taken[1] - 3 * 10**12) <= 1
    values = take(loader, 2)
    assert [of_source(values, s)[0] for s in (0, 1)] == [taken[0] % 50, taken[1] % 17]


def test_a_resume_is_exact_on_another_world_size():
    whole, first = take(loader_of((5, 3, 2)), 30), loader_of((5, 3, 2))
    done = len(take(first, 13))
    state = json.loads(json.dumps(first.state_dict()))
    assert state["version"] == 2
    assert state["mix_taken"] == [len(of_source(whole[:done], s)) for s in range(3)]
    rest = [None] * (150 - done)
    for rank in range(3):
        resumed = loader_of((0.5, 0.3, 0.2), 5, rank=rank, world_size=3, seed=None)
        resumed.load_state_dict(state)
        rest[rank::3] = take(resumed)
    assert rest == whole[done:150]


def test_a_lengthened_run_is_the_longer_run():
    short, longer = loader_of((7, 3), draws=40), loader_of((7, 3), draws=400)
    values = take(short, 7)  # into its second epoch
    longer.load_state_dict(short.state_dict())
    values += take(longer)
    assert values == take(loader_of((7, 3), draws=440))


def test_each_source_carries_on_through_several_reweightings(tmp_path):
    values, path = [], tmp_path / "state"
    legs = [((5, 3, 2), 75), ((1, 1, 8), 200), ((0, 1, 0), 200), ((0, 1, 0), 96), ((9, 2, 4), 64)]
    for weights, draws in legs:
        loader = loader_of(weights, draws=draws)
        if values:
            loader.load_state(path)
            loader.save_state(path)  # which must change nothing
            loader.load_state(path)
        values += (leg := take(loader, 13))
        assert worst_error(leg, weights) <= 2
        loader.save_state(path)
    for source in range(3):
        alone = take(loader_of([s == source for s in range(3)], 500, draws=500))
        own = of_source(values, source)
        assert len(own) > LENGTHS[source] and own == of_source(alone, source)[: len(own)]


def test_a_loader_that_has_run_follows_a_state_too():
    first, second = loader_of((1, 9)), loader_of((9, 1))
    take(first, 3), take(second)
    fresh = loader_of((9, 1))
    for each in second, fresh:
        each.load_state_dict(first.state_dict())
    assert take(second, 12) == take(fresh, 12)


def test_states_that_do_not_fit():
    loader = loader_of((1, 1))
    take(loader, 3)
    state = loader.state_dict()
    plain = pinfeed.DataLoader(pinfeed.concat(sources()[:2]), 8, True, seed=3)
    assert plain.state_dict()["version"] == 1 and "mix_taken" not in plain.state_dict()
    for other, given, message in [
        (loader_of((1, 1, 1)), state, "sources is 2, and this run's 3"),
        (plain, state, "sources is 2"),
        (loader, plain.state_dict(), "sources is 0"),
        (loader_of((1, 1), lengths=(17, 50)), state, "other data"),
        (loader_of((1, 1), block_size=4), state, "another order"),
        (loader_of((1, 1), draws=16), state, "draws is only 16"),
        (loader, state | {"mix_taken": [0, 24]}, "damaged"),
        (loader_of((1, 2)), pinfeed._state.seal(state | {"position": 8}), "edited"),
    ]:
        with pytest.raises(pinfeed.DataError, match=message):
            other.load_state_dict(given)


def test_what_a_mixture_refuses():
    a, b, _ = sources()
    mixture = pinfeed.mix([a, b], [1, 1])
    for make, message in [
        (lambda: pinfeed.mix([a, b], [1]), "1 weights for 2"),
        (lambda: pinfeed.mix([a, b], [0, 0]), "above zero"),
        (lambda: pinfeed.mix([a, b], [1, -1]), "source 1 is -1"),
        (lambda: pinfeed.mix([a, b], [1, math.nan]), "finite"),
        (lambda: pinfeed.mix([a] * 113, [1] * 113), "at most 112"),
        (lambda: pinfeed.mix([a, a.subset([])], [1, 1]), "no samples"),
        (lambda: pinfeed.mix([a, pinfeed.open(y=np.arange(3))], [1, 1]), "like fields"),
        (lambda: pinfeed.mix([pinfeed.open(source=np.arange(3))], [1]), "a mixture adds"),
        (lambda: pinfeed.mix([mixture, mixture], [1, 1]), "weights would be lost"),
        (lambda: pinfeed.concat(mixture, mixture), "weights would be lost"),
        (lambda: mixture.subset([0]), "weights would be lost"),
        (lambda: pinfeed.DataLoader(mixture, subset=[0]), "subset of each source"),
        (lambda: pinfeed.DataLoader(mixture, weights=np.ones(67)), "its own weights"),
        (lambda: pinfeed.DataLoader(mixture, balance="source"), "its own weights"),
        (lambda: pinfeed.DataLoader(mixture, sampler=range(9)), "would lose its weights"),
    ]:
        with pytest.raises(pinfeed.Error, match=message):
            make()


def test_a_mixture_keeps_its_weights_through_ops_and_pickling():
    images = [np.full((n, 4, 4, 1), n, np.uint8) for n in (6, 60)]
    mixture = pickle.loads(pickle.dumps(pinfeed.open(*images, mix=[3, 1])))
    assert mixture[6]["source"] == 1
    batch = next(iter(pinfeed.DataLoader(mixture, 40, center_crop=2)))
    assert batch["x"].shape == (40, 2, 2, 1)
    assert np.count_nonzero(batch["x"].numpy()[:, 0, 0] == 6) == 30


def test_the_command(cli, tmp_path):
    for name, values in ("a0", range(30)), ("a1", range(30, 50)), ("b", range(1000, 1017)):
        np.save(tmp_path / f"{name}.npy", np.array(values))
    state = tmp_path / "state"
    job = tmp_path / "a*.npy", tmp_path / "b.npy", "--batch-size", 8, "--shuffle", "--seed", 3
    rows = cli.rows(*job, "--mix", "0.7,0.3", "--max-batches", 4, "--save-state", state)
    loader = loader_of((7, 3))
    assert rows["x"].tolist() == take(loader, 4)
    assert rows["source"].dtype == np.int64
    words = struct.unpack("<8sII14Q", state.read_bytes())
    assert words[1:6] == (2, 128, 3, 0, 32)
    assert words[13:16] == (2, *loader.state_dict()["mix_taken"])

    rest = cli.rows(*job, "--mix", "1,4", "--draws", 100, "--load-state", state)
    reweighted = loader_of((1, 4), draws=100)
    reweighted.load_state_dict(loader.state_dict())
    assert rest["x"].tolist() == take(reweighted)
    assert "3 weights for 2 inputs" in cli("run", *job, "--mix", "1,1,1", status=2).stderr
    assert (
        "--tar-text is an" in cli("run", *job, "--mix", "1,1", "--tar-text", "a", status=1).stderr
    )


def test_the_sources_share_one_memory_budget(tmp_path):
    np.savez_compressed(path := tmp_path / "a.npz", x=np.zeros(600_000, np.uint8))
    assert len(pinfeed.open(path, mix=[1], memory_budget="1M")) == 600_000
    with pytest.raises(pinfeed.Error, match="budget"):
        pinfeed.open(path, path, mix=[1, 1], memory_budget="1M")
