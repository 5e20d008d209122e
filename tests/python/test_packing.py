"""Documents packed into rows of one length."""

import pickle
import wave
from itertools import islice

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal
from pinfeed import DataLoader, Sequences

N = 256
RANDOM = np.random.default_rng(0)
MIXTURES = {
    "short": RANDOM.geometric(1 / 12, 12_000),
    "log-normal": RANDOM.lognormal(4, 0.7, 9_000).astype(int).clip(2, N),
    "uniform": RANDOM.integers(1, N + 1, 9_000),
    "some too long": RANDOM.lognormal(4.5, 1.2, 5_003).astype(int),
}


def numbered(lengths, dtype=np.int32):
    """Tokens that count up from 1, so that each names its document and its place."""
    offsets = np.cumsum([0, *lengths])
    return Sequences(np.arange(1, offsets[-1] + 1, dtype=dtype), offsets)


def rows_of(*loaders):
    batches = [{k: v.numpy().copy() for k, v in b.items()} for each in loaders for b in each]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def assert_packed(rows, lengths, row_length=N):
    tokens, positions, segments = (rows[k] for k in ("input_ids", "position_ids", "segment_ids"))
    assert tokens.shape[1:] == (row_length,)
    real = segments > 0
    assert_array_equal(np.sort(tokens[real]), np.arange(1, sum(lengths) + 1))
    assert not tokens[~real].any() and not positions[~real].any()
    # Only a document's start, and each whole row's length after that, begin a segment.
    places = np.concatenate([np.arange(length) for length in lengths]) % row_length
    assert_array_equal(positions[real], places[tokens[real] - 1])
    assert_array_equal(segments[real], np.cumsum(positions == 0, 1)[real])
    goes_on = positions[:, 1:] > 0
    assert (np.diff(tokens)[goes_on] == 1).all()
    return real.mean()


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("name", MIXTURES)
def test_rows_are_full_and_hold_every_document_whole(name, is_sorted):
    lengths = np.sort(MIXTURES[name]) if is_sorted else MIXTURES[name]
    source = pinfeed.open(input_ids=numbered(lengths), pack=N)
    assert assert_packed(rows_of(DataLoader(source, 512, device="host")), lengths) >= 0.97


def test_long_rows_of_short_documents_are_full():
    lengths = MIXTURES["short"].repeat(8)
    source = pinfeed.open(input_ids=numbered(lengths), pack=8192)
    assert assert_packed(rows_of(DataLoader(source, 64, device="host")), lengths, 8192) >= 0.97


def test_the_rows_never_change():
    """Saved states stand for them."""
    source = pinfeed.open(input_ids=numbered([3, 9, 0, 2, 4, 1]), pack=4)
    assert source[:]["input_ids"].tolist() == [
        [4, 5, 6, 7], [8, 9, 10, 11], [15, 16, 17, 18], [19, 1, 2, 3], [12, 13, 14, 0]
    ]  # fmt: skip
    lengths = np.sort(np.arange(20_000) * 7919 % 250 + 1)
    source = pinfeed.open(input_ids=numbered(lengths), pack=N)
    assert (len(source), source[5000]["input_ids"][0]) == (9960, 272159)


def test_fields_of_equal_lengths_are_packed_alike(device):
    lengths = [3, 9, 2, 4]
    tokens = numbered(lengths, np.uint16)
    vectors = Sequences(np.float32([1, -1]) * tokens.items[:, None], tokens.offsets)
    fields = dict(id=np.arange(4), labels=tokens, input_ids=tokens, vectors=vectors)
    with pytest.warns(pinfeed.PinfeedWarning, match=r"out 'id', 'other' \(.* in sample 2\)$"):
        source = pinfeed.open(**fields, other=numbered([3, 9, 1, 5]), pack=8)
    assert [*source.fields] == ["input_ids", "labels", "vectors", "position_ids", "segment_ids"]
    options = dict(dtype="int64", pad_value=50256, pad={"vectors": 0.5, "segment_ids": -1})
    rows = rows_of(DataLoader(source, 2, device=device, **options))
    real, ids = rows["segment_ids"] > 0, rows["input_ids"]
    assert (~real).any() and (ids[~real] == 50256).all()
    assert (rows["segment_ids"][~real] == -1).all() and rows["position_ids"].dtype == np.int64
    assert_array_equal(rows["labels"], np.where(real, ids, -100), strict=True)
    assert_array_equal(rows["vectors"], np.where(real[..., None], ids[..., None] * [1, -1], 0.5))
    with pytest.raises(pinfeed.DataError, match="packed as uint16, which cannot hold .* -1;"):
        list(DataLoader(source, 2, device="host", dtype="int64", pad_value=-1))


def test_a_concatenation_and_a_subset_pack_as_their_documents_do():
    lengths = MIXTURES["some too long"][:900]
    whole = numbered(lengths)
    cuts = (whole.offsets[at : at + 301] for at in (600, 300, 0))
    a, b, c = (pinfeed.open(input_ids=Sequences(whole.items, offsets)) for offsets in cuts)
    built = pinfeed.concat(pinfeed.concat(a, b), c).subset(np.r_[600:900, 300:600, 0:300])
    packed = pickle.loads(pickle.dumps(pinfeed.open(built, pack=N)))
    wanted = pinfeed.open(input_ids=whole, pack=N)
    assert_array_equal(packed[:]["input_ids"], wanted[:]["input_ids"])


def test_each_source_of_a_mixture_is_packed_on_its_own():
    parts = [pinfeed.open(input_ids=numbered(lengths)) for lengths in ([3, 1] * 30, [2] * 20)]
    for source in (
        pinfeed.open(pinfeed.mix(parts, [3, 1]), pack=4),
        pinfeed.open(*parts, mix=[3, 1], pack=4),
    ):
        rows = rows_of(DataLoader(pickle.loads(pickle.dumps(source)), 8, shuffle=True))
        for number, lengths in enumerate(([3, 1] * 30, [2] * 20)):
            own = {name: values[rows["source"] == number] for name, values in rows.items()}
            assert assert_packed(own, lengths, 4) == 1


@pytest.mark.parametrize("pack", [None, 8])
def test_documents_of_different_types_mix(pack):
    kinds = np.uint16, np.int64, np.int8
    parts = [numbered([3, 5, 2], kind) for kind in kinds]
    parts[1].items[0] = 1 << 40
    mixture = pinfeed.mix([pinfeed.open(labels=each, pack=pack) for each in parts], [1, 1, 1])
    batch = mixture[:]["labels"]
    assert batch.dtype == np.int64
    assert sorted(batch[batch > 0]) == sorted(np.concatenate([each.items for each in parts]))
    with pytest.warns(pinfeed.PinfeedWarning, match="loses their weights"):
        mixture.__getitems__([0])


def test_what_would_undo_the_packing_is_named():
    documents = pinfeed.open(input_ids=numbered([20, 3]), attention_mask=numbered([20, 3]))
    with pytest.warns(pinfeed.PinfeedWarning, match="lets documents attend to each other"):
        pinfeed.open(documents, pack=8)
    documents = pinfeed.open(input_ids=numbered([20, 3] * 9))
    with pytest.warns(pinfeed.PinfeedWarning, match="pieces on both sides"):
        list(DataLoader(documents, 2, pack=8, split="train"))
    with pytest.raises(pinfeed.ArgumentError, match="this sampler counts documents"):
        DataLoader(documents, 2, pack=8, sampler=range(18))
    with pytest.warns(pinfeed.PinfeedWarning, match="rounds large ones"):
        list(DataLoader(documents, 2, pack=8, dtype="bfloat16"))


def test_every_sequence_of_tokens_takes_the_divisor():
    pairs = pinfeed.open(input_ids=numbered([3, 9]), labels=numbered([1, 2]))
    (batch,) = DataLoader(pairs, 2, pad_divisor=4, max_length=4)
    assert batch["input_ids"].shape == batch["labels"].shape == (2, 4)


def test_a_maximum_length_comes_before_packing():
    source = pinfeed.open(input_ids=numbered([6, 1, 3]), max_length=3, pack=4)
    assert sorted(source[:]["input_ids"].tolist()) == [[1, 2, 3, 0], [7, 8, 9, 10]]


def test_sound_is_cut_packed_and_bucketed_too(tmp_path):
    """Its stage cannot give part of a row."""
    clips = np.split(np.arange(1, 17, dtype="<i2"), [7, 8, 14])
    for number, clip in enumerate(clips):
        with wave.open(str(tmp_path / f"{number}.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(clip.tobytes())

    def heard(**options):
        loader = DataLoader(tmp_path, 2, output="numpy", **options)
        return sorted((batch["audio"][..., 0] * 2**15).tolist() for batch in loader)

    assert heard(bucket=True, max_length=3) == [[[1, 2, 3], [9, 10, 11]], [[8, 0], [15, 16]]]
    assert heard(pack=4) == [[[1, 2, 3, 4], [9, 10, 11, 12]], [[8, 5, 6, 7], [13, 14, 15, 16]]]
    spoken = pinfeed.open(tmp_path, labels=numbered([5, 1, 1, 1]), max_length=3)[0]
    assert (len(spoken["audio"]), len(spoken["labels"])) == (7, 3)


def test_a_shuffled_job_resumes_on_another_world_size():
    lengths = MIXTURES["log-normal"][:1500]
    source = pinfeed.open(input_ids=numbered(lengths))
    options = dict(pack=N, shuffle=True, device="host", index_field=True)
    first = DataLoader(source, 8, num_workers=0, **options)
    taken = rows_of(islice(first, 2))
    state = first.state_dict()
    ranks = [DataLoader(source, 5, rank=rank, world_size=3, **options) for rank in range(3)]
    for loader in ranks:
        loader.load_state_dict(state)
    rest = rows_of(*ranks)
    kept = rest.pop("index") >= 0
    rows = {k: np.concatenate([taken[k], v[kept]]) for k, v in rest.items()}
    assert_packed(rows, lengths)
    with pytest.raises(pinfeed.DataError, match="other data"):
        DataLoader(source, 8, **options | {"pack": N + 1}).load_state_dict(state)


def test_lengths_that_change_fail_the_read():
    tokens = numbered([2, 2, 2, 2])
    source = pinfeed.open(input_ids=tokens, labels=(labels := numbered([2, 2, 2, 2])), pack=4)
    labels.offsets[1:] -= 1
    with pytest.raises(pinfeed.DataError, match="sample 0 of 'labels' has another length"):
        source[:]


def test_rows_that_cannot_be_filled_get_a_warning():
    with pytest.warns(pinfeed.PinfeedWarning, match="pack=10 fills only 60%"):
        pinfeed.open(numbered([6] * 200), pack=10)


@pytest.mark.parametrize(
    "fields, message",
    [
        (dict(x=np.ones((3, 4))), "pack needs a field whose rows differ in length"),
        (dict(x=numbered([1]), y=np.ones(1), pack_by="y"), "'y' is not such"),
        (dict(x=numbered([0, 0])), "nothing to pack"),
    ],
)
def test_mistakes_are_named(fields, message):
    with pytest.raises(pinfeed.DataError, match=message):
        pinfeed.open(**fields, pack=4)
