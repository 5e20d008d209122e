"""Ranks and samplers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def order(cli, data, *options, **keywords):
    return list(cli.rows(*data, *options, **keywords)["index"])


def test_the_seed_decides_the_shuffle(cli, data):
    first = order(cli, data, "--shuffle")
    assert first != sorted(first) == list(range(50))
    assert first == order(cli, data, "--shuffle", "--seed", 0)
    assert first != order(cli, data, "--shuffle", "--seed", 2**64 - 1)


def test_ranks_interleave_the_single_order(cli, data):
    ranks = [
        order(cli, data, "--shuffle", "--batch-size", 4, "--rank", rank, "--world-size", 3)
        for rank in range(3)
    ]
    assert list(np.stack(ranks, axis=1).ravel()) == [*order(cli, data, "--shuffle"), -1]


def test_a_launcher_gives_the_rank_only_when_asked(cli, data):
    torchrun = {"RANK": "1", "WORLD_SIZE": "2", "LOCAL_RANK": "1", "LOCAL_WORLD_SIZE": "2"}
    assert order(cli, data, "--rank", "auto", env=torchrun) == list(range(1, 50, 2))
    unsharded = cli("run", *data, env=torchrun)
    assert "warning" in unsharded.stderr
    assert "50 samples" in unsharded.stdout
    conflict = cli("run", *data, "--rank", "auto", "--world-size", 3, env=torchrun, status=2)
    assert "--world-size" in conflict.stderr


def test_a_launcher_warns_until_the_rank_itself_is_given(cli, data):
    torchrun = {"RANK": "1", "WORLD_SIZE": "2"}
    for option in ["--world-size", "--local-rank", "--local-size"]:
        assert "add --rank auto" in cli("run", *data, option, 2, env=torchrun).stderr
        assert not cli("run", *data, option, 2, "--rank", 0, env=torchrun).stderr
        assert not cli("run", *data, option, 2).stderr


def test_local_ranks_share_the_default_budget(cli, data):
    whole = cli.json("run", *data)["memory_budget"]
    part = cli.json("run", *data, "--world-size", 8, "--local-rank", 0, "--local-size", 8)
    assert part["memory_budget"] < whole / 2


def test_a_split_has_two_complementary_parts(cli, data):
    split = ["--validation-fraction", 0.2, "--split-seed", 3, "--split"]
    train, validation = order(cli, data, *split, "train"), order(cli, data, *split, "validation")
    assert (len(validation), sorted(train + validation)) == (10, list(range(50)))
    assert len(order(cli, data, "--split", "validation")) == 5


def test_a_subset_is_indices_or_a_mask(cli, data, npy, images):
    rows = cli.rows(*data, "--subset", npy(np.int16([7, 3, 49])))
    assert list(rows["index"]) == [7, 3, 49]
    assert_array_equal(rows["x"], images[[7, 3, 49]])
    assert order(cli, data, "--subset", npy(np.arange(50) % 20 == 1)) == [1, 21, 41]


def test_weights_and_balance(cli, data, npy):
    weights = np.zeros(50, np.float16)
    weights[[4, 9]] = 1, 3
    drawn = order(cli, data, "--weights", npy(weights), "--draws", 2000, "--batch-size", 2000)
    assert (len(drawn), set(drawn)) == (2000, {4, 9})
    assert drawn.count(9) == pytest.approx(1500, abs=100)
    balanced = cli.rows(*data, "--balance", "y", "--draws", 2000, "--batch-size", 2000)
    assert balanced["y"].mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("option", "array", "cause"),
    [
        ("--subset", [0, 50], "outside"),
        ("--subset", [-1], "outside"),
        ("--subset", [0.5], "float64"),
        ("--subset", [[1]], "one axis"),
        ("--subset", [True], "one for each"),
        ("--subset", [False] * 50, "no sample"),
        ("--subset", np.int64([]), "empty"),
        ("--weights", [1.0], "one for each"),
        ("--weights", [1] * 49 + [-1], "entry 49"),
        ("--weights", [np.nan] * 50, "finite"),
        ("--weights", [0] * 50, "zero"),
    ],
)
def test_bad_sampler_files(cli, data, npy, option, array, cause):
    assert cause in cli("run", *data, option, npy(array), status=1).stderr
