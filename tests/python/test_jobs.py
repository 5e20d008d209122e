"""Loaders in a job: where the rank comes from, and what trainers do to loaders and batches."""

import dataclasses
import multiprocessing
import random
import warnings

import numpy as np
import pinfeed
import pytest
import torch
from pinfeed import DataLoader, ops
from torch.utils.data import BatchSampler, DistributedSampler


@pytest.fixture(params=["native", "python"])
def data(request):
    return (
        pinfeed.open(np.arange(12)) if request.param == "native" else [{"x": i} for i in range(12)]
    )


def samples(loader):
    return [sample for batch in loader for sample in batch["x"].numpy().tolist()]


def launch(monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


def test_a_batch_is_rebuilt_from_a_mapping():
    batch = next(iter(DataLoader(pinfeed.open(y=np.arange(3), x=np.ones(3)), 3, output="numpy")))
    rebuilt = type(batch)({name: value + 1 for name, value in batch.items()})
    assert (list(rebuilt), rebuilt["y"].tolist()) == (["y", "x"], [1, 2, 3])
    assert repr(rebuilt) == "<pinfeed.Batch: y, x>"
    with pytest.raises(AttributeError, match="index_field"):
        _ = rebuilt.padding


@pytest.mark.parametrize("module", ["torch.utils._pytree", "jax.tree_util"])
def test_a_batch_is_a_pytree(python, module):
    python(f"""
        import sys, numpy as np, pinfeed
        loader = pinfeed.DataLoader(pinfeed.open(y=np.arange(4), x=np.ones(4)), 2, output="numpy")
        list(loader)
        assert not {{"torch", "jax"}} & set(sys.modules)
        import {module} as tree
        first, second = loader
        doubled = tree.tree_map(lambda leaf: leaf * 2, second)
        assert type(doubled) is pinfeed.Batch and doubled["y"].tolist() == [4, 6]
        assert tree.tree_structure(first) == tree.tree_structure(second)
        assert [path[0].key for path, _ in tree.tree_flatten_with_path(first)[0]] == ["y", "x"]
    """)


def test_the_rank_follows_a_job_that_starts_later(data, monkeypatch):
    loader = DataLoader(data, 2, rank="auto")
    assert (len(loader), samples(loader)) == (6, list(range(12)))
    launch(monkeypatch, WORLD_SIZE=3, NODE_RANK=0, LOCAL_RANK=1)
    assert (len(loader), samples(loader)) == (2, [1, 4, 7, 10])


def test_a_world_size_needs_a_rank(data, monkeypatch):
    launch(monkeypatch, WORLD_SIZE=4)
    with pytest.raises(pinfeed.ArgumentError, match="WORLD_SIZE"):
        DataLoader(data, rank="auto")
    launch(monkeypatch, NODE_RANK=1, LOCAL_RANK=0)
    loader = DataLoader(data, rank="auto")
    with pytest.raises(pinfeed.ArgumentError, match="LOCAL_WORLD_SIZE"):
        iter(loader)


def test_the_frameworks_know_the_rank_before_the_launcher(data, monkeypatch):
    import jax
    from torch.testing._internal.distributed.fake_pg import FakeStore

    launch(monkeypatch, SLURM_PROCID=0, SLURM_NTASKS=1, WORLD_SIZE=4)
    monkeypatch.setattr(jax.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(jax, "process_index", lambda: 1)
    monkeypatch.setattr(jax, "process_count", lambda: 6)
    loader = DataLoader(data, rank="auto")
    assert samples(loader) == [1, 7]
    torch.distributed.init_process_group("fake", store=FakeStore(), rank=3, world_size=4)
    try:
        assert samples(loader) == [3, 7, 11]
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.parametrize(
    "seeded", [lambda n: torch.Generator().manual_seed(n), np.random.default_rng]
)
def test_generators_that_are_seeded_by_rank_still_cover_the_data(data, seeded):
    with pytest.warns(pinfeed.PinfeedWarning, match="seed="):
        loaders = [
            DataLoader(data, 2, True, generator=seeded(5 + rank), rank=rank, world_size=3)
            for rank in range(3)
        ]
    first, second = ([x for loader in loaders for x in samples(loader)] for _ in "ab")
    assert sorted(first) == sorted(second) == list(range(12))
    assert first != second


def test_a_saved_generator_keeps_its_order_on_several_ranks(data, monkeypatch):
    saved, loader = (
        DataLoader(data, 2, True, generator=torch.Generator().manual_seed(seed), rank="auto")
        for seed in (7, 8)
    )
    loader.load_state_dict(saved.state_dict())
    whole = samples(saved)
    launch(monkeypatch, RANK=1, WORLD_SIZE=2)
    assert samples(loader) == whole[1::2]


def test_a_distributed_sampler_is_not_sharded_again(data, monkeypatch):
    launch(monkeypatch, RANK=1, WORLD_SIZE=2)
    sampler = DistributedSampler(range(12), num_replicas=2, rank=1)
    for options in (dict(sampler=sampler), dict(batch_sampler=BatchSampler(sampler, 1, False))):
        loader = DataLoader(data, rank="auto", **options)
        assert (len(loader), samples(loader)) == (6, list(sampler))
    with pytest.raises(pinfeed.ArgumentError, match="shard again"):
        DataLoader(data, sampler=sampler, rank=1, world_size=3)


def test_every_kind_of_unsharded_loader_warns_once(data, monkeypatch):
    launch(monkeypatch, RANK=1, WORLD_SIZE=2)
    for loader, expected in [
        (DataLoader(data), 1),
        (DataLoader(data, shuffle=True, generator=torch.Generator()), 1),
        (DataLoader(iter([1, 2])), 1),
        (DataLoader(data, rank=0), 0),
        (DataLoader(data, sampler=[1]), 0),
        (DataLoader(data, subset=[1]), 0),
    ]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            list(loader), list(loader)
        assert ["not sharded" in str(each.message) for each in caught] == [True] * expected


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["native", "python", "sampler", "iterable"])
def test_lightning_resumes_with_the_next_epochs_order(kind, tmp_path):
    import lightning

    class Stream:
        epoch = 0

        def set_epoch(self, epoch):
            self.epoch = epoch

        def __len__(self):
            return 12

        def __iter__(self):
            return ({"x": (i + self.epoch) % 12} for i in range(12))

    class Recorder(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight, self.seen = torch.nn.Parameter(torch.ones(1)), []

        def training_step(self, batch):
            self.seen += batch["x"].tolist()
            return self.weight.sum()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    def fit(epochs, checkpoint=None):
        native = pinfeed.open(np.arange(12))
        dataset, options = {
            "native": (native, dict(shuffle=True)),
            "python": ([{"x": i} for i in range(12)], dict(shuffle=True)),
            "sampler": (native, dict(sampler=DistributedSampler(range(12), 1, 0))),
            "iterable": (Stream(), {}),
        }[kind]
        model = Recorder()
        trainer = lightning.Trainer(
            max_epochs=epochs, accelerator="cpu", barebones=True, default_root_dir=tmp_path
        )
        trainer.fit(model, DataLoader(dataset, 4, output="torch", **options), ckpt_path=checkpoint)
        trainer.save_checkpoint(tmp_path / "saved.ckpt")
        return model.seen

    whole = fit(4)
    assert len({tuple(whole[start : start + 12]) for start in range(0, 48, 12)}) == 4
    assert fit(2) + fit(4, tmp_path / "saved.ckpt") == whole


def test_a_trainer_may_repeat_the_epoch_of_a_loop_that_is_under_way(data):
    loader = DataLoader(data, 2)
    batches = iter(loader)
    next(batches)
    loader.sampler.set_epoch(0)
    assert loader.state_dict()["position"] == 2
    assert samples(batches) == list(range(2, 12))


def test_a_trainer_may_set_the_epoch_just_after_iter(data):
    loader, expected = (DataLoader(data, 2, shuffle=True) for _ in "ab")
    expected.set_epoch(3)
    batches = iter(loader)
    loader.sampler.set_epoch(3)
    assert samples(batches) == samples(loader) == samples(expected)


def test_worker_init_fn_does_not_reseed_the_programs_generators():
    seeds = []

    def seed_worker(number):
        seeds.append((torch.initial_seed(), pinfeed.get_worker_info().seed))
        for seed in (np.random.seed, random.seed, torch.manual_seed):
            seed(seeds[-1][0] % 2**32)

    def draws(epoch):
        return np.random.random(), random.random(), torch.rand(1).item(), torch.initial_seed()

    def run(epoch):
        for seed in (np.random.seed, random.seed, torch.manual_seed):
            seed(3)
        return [draws(epoch()) for _ in range(2)]

    loader = DataLoader(range(4), num_workers=2, worker_init_fn=seed_worker)
    assert run(lambda: list(loader)) == run(lambda: None)
    assert len(set(seeds)) == 4
    assert all(torchs == ours for torchs, ours in seeds)
    with pytest.raises(ZeroDivisionError):
        list(DataLoader(range(4), worker_init_fn=lambda number: 1 / number))


def corners(source):
    return source[[0] * 8]["x"].tobytes()


def test_a_sources_random_ops_differ_between_processes_and_epochs():
    image = np.arange(256, dtype=np.uint8).reshape(1, 16, 16, 1)
    source = pinfeed.open(np.repeat(image, 16, 0), augment=[ops.RandomCrop(1)])
    corners(source)

    def epochs():
        generator = torch.Generator().manual_seed(0)
        loader = torch.utils.data.DataLoader(source, 4, num_workers=2, generator=generator)
        return [batch["x"].numpy().tobytes() for _ in "ab" for batch in loader]

    crops = epochs()
    assert (len(set(crops)), epochs()) == (8, crops)
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        assert len(set(pool.map(corners, [source] * 2, 1))) == 2


def test_a_plain_class_that_keeps_its_arrays_on_the_host_is_named():
    class Plain:
        def __init__(self, samples):
            self.parts = {"x": torch.tensor(samples)}

    Open = dataclasses.make_dataclass("Open", ["x", "note"])
    with pytest.warns(pinfeed.PinfeedWarning, match="Plain stay on the host"):
        list(DataLoader(range(4), 2, collate_fn=lambda s: [Plain(s)], device="opencl"))
    with warnings.catch_warnings(action="error"):
        list(DataLoader(range(4), 2, collate_fn=Plain, device="host"))
        list(
            DataLoader(range(4), collate_fn=lambda s: Open(np.array(s), object()), device="opencl")
        )
