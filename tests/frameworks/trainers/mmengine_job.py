import os
import time

import torch
from common import SAMPLES, check_epochs, finish, loader, record
from mmengine.dataset import DefaultSampler
from mmengine.evaluator import BaseMetric
from mmengine.model import BaseModel, MMDistributedDataParallel
from mmengine.runner import Runner

time.sleep = lambda seconds: None  # the runner pauses between epochs, for torch's workers
os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # its checkpoints hold its own classes
torch.distributed.init_process_group("gloo")


class Model(BaseModel):
    def __init__(self, steps):
        super().__init__()
        self.layer, self.steps = torch.nn.Linear(4, 1), steps

    def forward(self, x, y, mode):
        if mode != "loss":
            return y.tolist()
        self.steps.append(record({"x": x, "y": y}))
        return {"loss": self.layer(x.flatten(1)).mean()}


class Seen(BaseMetric):
    default_prefix = "seen"

    def process(self, data_batch, data_samples):
        self.results += data_samples

    def compute_metrics(self, results):
        return {"count": len(results), "sum": sum(results)}


def run(train, checkpoint=None, by_epoch=True):
    steps = []
    limit = {"max_epochs": 3} if by_epoch else {"max_iters": 12}
    runner = Runner(
        MMDistributedDataParallel(module=Model(steps)),  # the runner's own wrapping needs a GPU
        "saved",
        train_dataloader=train,
        train_cfg={"by_epoch": by_epoch, **limit},
        optim_wrapper={"optimizer": {"type": "SGD", "lr": 0.1}},
        val_dataloader=loader(rank="auto", subset=range(3, 22)),
        val_cfg={},
        val_evaluator=[Seen()],
        default_hooks={
            "checkpoint": {"type": "CheckpointHook", "interval": 1, "by_epoch": by_epoch}
        },
        launcher="pytorch",
        load_from=checkpoint,
        resume=bool(checkpoint),
        log_level="ERROR",
    )
    runner.train()
    assert runner.val_loop.run() == {"seen/count": 19, "seen/sum": sum(range(3, 22))}
    return steps


unbroken = run(loader(shuffle=True, rank="auto"))
check_epochs(unbroken, 3)
assert run(loader(shuffle=True, rank="auto"), "saved/epoch_1.pth") == unbroken[4:]
assert run(loader(shuffle=True, rank="auto"), by_epoch=False) == unbroken
assert run(loader(shuffle=True, rank="auto"), "saved/iter_6.pth", False) == unbroken[6:]

unbroken = run(loader(sampler=DefaultSampler(range(SAMPLES), seed=1)))
check_epochs(unbroken, 3, repeats=1)
sampler = DefaultSampler(range(SAMPLES), seed=1)
assert run(loader(sampler=sampler), "saved/epoch_1.pth") == unbroken[4:]
finish()
