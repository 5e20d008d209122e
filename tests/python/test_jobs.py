"""Loaders in a job: where the rank comes from, and what trainers do to loaders and batches."""

import numpy as np
import pinfeed
import pytest
from pinfeed import DataLoader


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
    import torch.distributed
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
