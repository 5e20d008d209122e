"""pinfeed.torch.DataLoader, in one process."""

import copy
import pickle
import random
import tarfile

import numpy as np
import pinfeed
import pytest
import torch
from pinfeed import ops
from pinfeed.torch import DataLoader
from torch.utils import data
from torchvision import tv_tensors

CROP = {"augment": ops.RandomCrop(2)}


def source(length):
    images = np.random.default_rng(0).integers(0, 256, (length, 8, 8, 3), np.uint8)
    return pinfeed.open(x=images, y=np.arange(length))


def labels(batches):
    return [batch["y"].tolist() for batch in batches]


def test_a_table_is_native():
    import pyarrow as pa

    loader = DataLoader(pa.table({"y": [[1, 2], [3]], "text": ["a", "b"]}), 2)
    (batch,) = loader
    assert loader.native and batch["text"] == ["a", "b"]
    assert torch.equal(batch["y"], torch.tensor([[1, 2], [3, 0]]))


def test_a_hugging_face_dataset_gives_torchs_batches_unless_asked():
    import datasets

    dataset = datasets.Dataset.from_dict({"y": [[1, 2], [3, 4]]})
    with pytest.warns(pinfeed.PinfeedWarning, match="uses torch's workers"):
        batches = list(DataLoader(dataset, 2))
    torch.testing.assert_close(batches, list(data.DataLoader(dataset, 2)))
    for option in ({"native": True}, {"columns": "y"}, {"pad": {"y": -1}}):
        (batch,) = DataLoader(dataset, 2, **option)
        assert batch["y"].tolist() == [[1, 2], [3, 4]]


def flat(batches):
    return sum(labels(batches), [])


def contents(batches):
    return [{name: value.tolist() for name, value in batch.items()} for batch in batches]


def rebuilt(loader, batch_sampler=None):
    """What Accelerate makes of a loader."""
    return data.DataLoader(
        loader.dataset,
        batch_sampler=batch_sampler or loader.batch_sampler,
        collate_fn=loader.collate_fn,
        num_workers=loader.num_workers,
    )


class Draws(data.Dataset):
    def __len__(self):
        return 10

    def __getitem__(self, index):
        worker = data.get_worker_info()
        return index, random.random(), torch.rand(()), worker.seed % 1000 if worker else -1


def first_mask(samples):
    return tv_tensors.Mask(torch.full((1, 1), samples[0][0]))


@pytest.mark.parametrize(
    "options", [{}, {"device": "cpu"}, {"num_workers": 2, "persistent_workers": True}]
)
def test_a_python_dataset_gives_torchs_draws(options):
    def draws(kind, **options):
        random.seed(1)
        torch.manual_seed(1)
        loader = kind(Draws(), 4, shuffle=True, **options)
        epochs = [[[each.tolist() for each in batch] for batch in loader] for _ in range(2)]
        return len(loader), epochs, torch.rand(()).item()

    plain = {name: value for name, value in options.items() if name != "device"}
    assert draws(DataLoader, **options) == draws(data.DataLoader, **plain)
    loader = DataLoader(Draws(), 4, collate_fn=first_mask, **options)
    assert isinstance(loader, data.DataLoader) and not loader.native
    assert not hasattr(loader, "state_dict")
    assert {type(batch) for batch in loader} == {tv_tensors.Mask}


@pytest.mark.parametrize("options", [{}, {"num_workers": 1, "persistent_workers": True}])
def test_uploading_a_python_dataset_keeps_each_epoch_whole(options, monkeypatch):
    devices, upload = [], pinfeed.prefetch
    monkeypatch.setattr(
        "pinfeed.torch.prefetch",
        lambda *given, **rest: devices.append(given[1]) or upload(*given, **rest),
    )
    loader = DataLoader([{"y": number} for number in range(20)], 2, device="opencl", **options)
    abandoned = iter(loader)
    assert isinstance(next(abandoned)["y"], torch.Tensor) and len(abandoned) == 10
    assert flat(loader) == flat(loader) == list(range(20))
    assert devices == ["opencl"] * 3


def test_native_options_on_a_python_dataset_are_refused():
    with pytest.raises(pinfeed.ArgumentError, match="augment needs a path"):
        DataLoader(Draws(), 4, **CROP)
    with pytest.raises(pinfeed.ArgumentError, match="leave out output"):
        DataLoader(source(4), 4, output="numpy")


def test_a_path_gives_the_librarys_batches_as_tensors(tmp_path):
    np.save(tmp_path / "x.npy", np.arange(4800).astype(np.uint8).reshape(25, 8, 8, 3))
    options = dict(shuffle=True, seed=3, mean=9, layout="chw", index_field=True, **CROP)
    ours = DataLoader(tmp_path / "x.npy", 4, num_workers=2, **options)
    plain = pinfeed.DataLoader(tmp_path / "x.npy", 4, output="torch", **options)
    assert ours.native and (len(ours), len(ours.dataset), ours.batch_size) == (7, 25, 4)
    for _ in range(2):
        batches = list(ours)
        assert type(batches[0]) is dict and isinstance(batches[0]["x"], torch.Tensor)
        assert contents(batches) == contents(plain)
    assert ours.stats()["workers"] == 2
    for clone in pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours):
        clone.set_epoch(1)
        assert contents(clone) == contents(batches)


@pytest.mark.parametrize(
    "options", [{}, {"split": "train"}, {"weights": range(25)}, {"rank": 0, "world_size": 3}]
)
def test_the_sampler_has_the_loaders_order(options):
    loader = DataLoader(source(25), 4, shuffle=True, **options)
    loader.sampler.set_epoch(5)
    order, batches = list(loader.sampler), list(loader.batch_sampler)
    assert (len(order), len(batches)) == (len(loader.sampler), len(loader))
    assert labels(loader) == batches and sum(batches, []) == order
    assert flat(loader) != order


def test_a_balanced_order_has_no_sampler_to_read():
    loader = DataLoader(source(25), 4, balance="y", draws=9, rank=1, world_size=2)
    assert list(map(len, labels(loader))) == [3, 1]
    with pytest.raises(pinfeed.UnsupportedError, match="pass weights"):
        list(loader.sampler)


def test_an_epoch_may_be_set_after_iter():
    loader = DataLoader(source(25), 4, shuffle=True)
    batches = iter(loader)
    loader.sampler.set_epoch(2)
    late = labels(batches)
    loader.set_epoch(2)
    assert late == labels(loader)


@pytest.mark.parametrize("length", [2, 23, 24, 25])
@pytest.mark.parametrize("sampler_drops, loader_drops", [(0, 0), (0, 1), (1, 0)])
def test_a_distributed_sampler_is_followed_exactly(length, sampler_drops, loader_drops):
    rows = source(length + sampler_drops)
    for rank in range(3):
        sampler = data.DistributedSampler(rows, 3, rank, seed=7, drop_last=bool(sampler_drops))
        loader = DataLoader(rows, 4, sampler=sampler, drop_last=bool(loader_drops))
        assert loader.sampler is sampler
        for epoch in (0, 3):
            sampler.set_epoch(epoch)
            expected = list(data.BatchSampler(sampler, 4, bool(loader_drops)))
            assert labels(loader) == expected and len(loader) == len(expected)


def test_a_distributed_samplers_padding_is_marked_and_one_state_serves_all_ranks():
    def create(rank):
        sampler = data.DistributedSampler(range(25), 2, rank)
        return DataLoader(source(25), 4, sampler=sampler, index_field=True, **CROP)

    first, unbroken, resumed = create(0), create(1), create(1)
    first.sampler.set_epoch(2)
    next(iter(first))
    resumed.load_state_dict(first.state_dict())
    for loader in (unbroken, resumed):
        loader.sampler.set_epoch(2)
    rest = contents(resumed)
    assert rest == contents(unbroken)[1:] and rest[-1]["index"] == [-1]


@pytest.mark.parametrize("length", range(12, 25))
def test_ranks_give_each_sample_once_in_equal_steps(length):
    def create(rank):
        return DataLoader(source(length), 4, shuffle=True, rank=rank, world_size=3)

    loaders = [create(rank) for rank in range(3)]
    for epoch in range(2):
        ranks = [labels(loader) for loader in loaders]
        assert [loader.state_dict()["epoch"] for loader in loaders] == [epoch + 1] * 3
    assert sorted(sum(sum(ranks, []), [])) == list(range(length))
    assert {len(batches) for batches in ranks} == {len(create(0))}
    assert all(batch for batches in ranks for batch in batches)

    stopped, resumed = create(0), create(2)
    stopped.set_epoch(1)
    list(zip(range(len(stopped) - 1), stopped, strict=False))
    resumed.load_state_dict(stopped.state_dict())
    assert labels(resumed) == ranks[2][-1:]


def test_a_generator_seeds_one_process_and_is_refused_for_several():
    seeded = DataLoader(source(25), 4, shuffle=True, generator=torch.Generator().manual_seed(5))
    assert labels(seeded) == labels(DataLoader(source(25), 4, shuffle=True, seed=5))
    with pytest.raises(pinfeed.ArgumentError, match="pass seed"):
        list(DataLoader(source(25), 4, True, generator=torch.Generator(), rank=0, world_size=2))


def test_a_collate_fn_gets_samples_of_tensors():
    loader = DataLoader(source(5), 3, collate_fn=lambda rows: [row["y"].item() for row in rows])
    assert list(loader) == list(rebuilt(loader)) == [[0, 1, 2], [3, 4]]
    assert loader.dataset[-1]["y"] == torch.tensor(4)


def test_a_rebuilt_loader_keeps_the_options_and_moves_through_the_epochs():
    def create():
        return DataLoader(source(25), 4, shuffle=True, split="train", mean=9, num_workers=2)

    plain, ours = rebuilt(create()), create()
    assert plain.num_workers == 0
    for _ in range(2):
        assert contents(plain) == contents(ours)


@pytest.mark.parametrize("run_samples", [8, 1 << 18])
def test_any_choice_of_batches_is_read_rightly(run_samples, monkeypatch):
    monkeypatch.setattr("pinfeed._torch_lookahead.RUN_SAMPLES", run_samples)
    loader = DataLoader(source(50), 4, shuffle=True)
    tickets = list(loader.batch_sampler)
    tickets[5].reverse()
    tickets[-1] += tickets[0]
    chosen = [*tickets, *tickets[1::3], *tickets[::-1], *(each[1:3] for each in tickets), [7, 7]]
    chosen += random.Random(0).choices(chosen, k=60)
    assert labels(rebuilt(loader, chosen)) == chosen


def test_evenly_spaced_batches_are_loaded_ahead_and_skipping_keeps_their_crops(monkeypatch):
    passes, begin = [], pinfeed.DataLoader.__iter__

    def counted(inner):
        passes.extend([inner] if inner.batch_sampler is not None else [])
        return begin(inner)

    monkeypatch.setattr(pinfeed.DataLoader, "__iter__", counted)
    loader = DataLoader(source(96), 4, shuffle=True, **CROP)

    def read(first):
        loader.set_epoch(0)
        return contents(rebuilt(loader, list(loader.batch_sampler)[first::3]))

    read(1)
    assert len(passes) == 2  # the first guess was of one process
    assert read(1)[2:] == read(7) and len(passes) == 4


def test_a_share_of_a_share_is_refused():
    loader = DataLoader(source(50), 4, rank=0, world_size=2)
    with pytest.raises(pinfeed.ArgumentError, match="leave out rank"):
        list(rebuilt(loader, list(loader.batch_sampler)[::2]))


def test_a_step_that_is_only_padding_warns_unless_it_is_marked():
    with pytest.warns(pinfeed.PinfeedWarning, match="no sample left"):
        assert flat(DataLoader(source(3), rank=1, world_size=2)) == [1, 0]
    marked = DataLoader(source(3), rank=1, world_size=2, index_field=True)
    assert [batch["index"].item() for batch in marked] == [1, -1]


def test_ranks_with_samplers_of_their_own_draw_different_crops():
    class Share(list):
        world_size = 2

    def crops(rank):
        sampler = Share([0] * 8)
        sampler.rank = rank
        return contents(DataLoader(source(8), 4, sampler=sampler, **CROP))

    assert crops(0) != crops(1) == crops(1)


def test_a_subclass_keeps_its_own_methods():
    class Mine(DataLoader):
        def state_dict(self):
            return {"inner": self.dataset.state_dict()}

    assert Mine(source(4)).state_dict()["inner"]["epoch"] == 0


def test_a_number_is_a_device_of_torchs(monkeypatch):
    monkeypatch.setattr(torch, "device", lambda number: f"meta:{number}")
    loader = DataLoader(range(4), device=0)
    monkeypatch.undo()
    assert next(iter(loader)).is_meta


@pytest.mark.parametrize(
    "options",
    [
        {"shuffle": True, "seed": 3, "mean": 9, "layout": "chw", "dtype": "bfloat16"},
        {"shuffle": True, "rank": 1, "world_size": 2, "num_workers": 1, "std": 2},
        {"split": "train", "last_batch": "pad"},
        {"weights": range(25), "drop_last": True},
        {"sampler": range(3, 14), "rank": 0, "world_size": 2},
    ],
)
def test_a_python_dataset_takes_the_librarys_options(options):
    samples = source(25).__getitems__(range(25))
    ours = DataLoader(samples, 4, **options)
    plain = pinfeed.DataLoader(samples, 4, output="torch", **options)
    assert not ours.native and len(ours) == len(plain)
    for loader in (ours, rebuilt(ours)):
        assert contents(loader) == contents(plain)
    assert len(ours.sampler) == len(flat(ours))


@pytest.mark.parametrize("num_workers", [0, 2])
def test_a_plain_iterable_gives_each_sample_once(num_workers):
    samples = ({"y": number} for number in range(11))
    assert sorted(flat(DataLoader(samples, 2, num_workers=num_workers))) == list(range(11))
    with pytest.raises(pinfeed.ArgumentError, match="iterable dataset"):
        DataLoader(iter(()), rank="auto")


def test_a_source_under_torchs_own_loader_draws_other_crops_on_each_rank(monkeypatch):
    def crops(rank):
        monkeypatch.setenv("WORLD_SIZE", "2")
        monkeypatch.setenv("RANK", str(rank))
        return contents(data.DataLoader(pinfeed.open(source(8), **CROP), 4))

    assert crops(0) != crops(1)


def test_text_and_its_tokens(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for n in range(4):
            (tmp_path / "text").write_text("é" * n)
            tar.add(tmp_path / "text", f"{n}.txt")
    texts = f"{tmp_path / 'a.tar'}:txt"
    assert [batch["txt"] for batch in DataLoader(texts, 3)] == [["", "é", "éé"], ["ééé"]]
    loader = DataLoader(texts, 3, tokenize=lambda t: {"y": torch.tensor([*map(len, t)])})
    assert contents(loader) == contents(rebuilt(loader)) == [{"y": [0, 1, 2]}, {"y": [3]}]


def test_a_mixture_keeps_its_weights_in_a_trainer_s_loader():
    def create(**options):
        mixture = pinfeed.mix([source(5), source(40)], [4, 1])
        return DataLoader(mixture, 8, **options)

    expected = contents(create(shuffle=True, draws=50))
    assert sum(batch["source"].count(0) for batch in expected) == 40
    assert contents(rebuilt(create(shuffle=True, draws=50))) == expected
    with pytest.raises(pinfeed.ArgumentError, match="lose its weights"):
        create(sampler=data.DistributedSampler(range(45), 2, 0))
