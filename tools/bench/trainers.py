#!/usr/bin/env python3
"""Times native data under each trainer, as a share of pinfeed.DataLoader's bare rate.

The model has one weight, so the trainer's own work is all that is added. One process runs every
contender in interleaved rounds. The first batches of each epoch are left out.
"""

import argparse
import contextlib
import io
import logging
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import accelerate
import lightning
import mmengine.model
import mmengine.runner
import numpy as np
import pinfeed
import pinfeed.torch
import torch
import transformers
from PIL import Image

ROWS, STEPS, WARM_STEPS = 64, 40, 8
OPTIONS = {"shuffle": True, "mean": 120, "std": 60, "layout": "chw"}


class Model(lightning.LightningModule):
    """Notes when each batch arrives."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(()))
        self.times: list[float] = []

    def forward(self, **batch: Any) -> dict[str, torch.Tensor]:
        self.times.append(time.perf_counter())
        return {"loss": self.weight * 2}

    def training_step(self, batch: dict[str, Any]) -> torch.Tensor:
        return self(**batch)["loss"]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), 0.1)


def loop(batches: Iterable[Any], model: Model) -> None:
    for batch in batches:
        model(**batch)


def under_accelerate(loader: Any, model: Model) -> None:
    loop(accelerate.Accelerator(cpu=True).prepare(loader), model)


def under_lightning(loader: Any, model: Model) -> None:
    lightning.Trainer(accelerator="cpu", max_epochs=1, barebones=True).fit(model, loader)


def under_transformers(loader: Any, model: Model) -> None:
    arguments = transformers.TrainingArguments(
        "saved", num_train_epochs=1, use_cpu=True, save_strategy="no", disable_tqdm=True
    )
    trainer = transformers.Trainer(model, arguments)
    trainer.get_train_dataloader = lambda: trainer.accelerator.prepare(loader)
    trainer.train()


def under_mmengine(loader: Any, model: Model) -> None:
    class Wrapped(mmengine.model.BaseModel):
        def forward(self, **batch: Any) -> dict[str, torch.Tensor]:
            return self.model(**batch)

    wrapped = Wrapped()
    wrapped.model = model
    mmengine.runner.Runner(
        wrapped,
        "saved",
        train_dataloader=loader,
        train_cfg={"by_epoch": True, "max_epochs": 1},
        optim_wrapper={"optimizer": {"type": "SGD", "lr": 0.1}},
        default_hooks={"checkpoint": None},
        log_level="ERROR",
    ).train()


CONTENDERS: dict[str, Callable[[Any, Model], None]] = {
    "bare": loop,
    "plain loop": loop,
    "Lightning": under_lightning,
    "Accelerate": under_accelerate,
    "Trainer": under_transformers,
    "MMEngine": under_mmengine,
}


def create_source(workload: str) -> pinfeed.Source:
    random = np.random.default_rng(0)
    if workload == "arrays":
        distinct = pinfeed.open(random.integers(0, 256, (1024, 224, 224, 3), np.uint8))
    else:
        Path("photos/all").mkdir(parents=True)
        for number in range(ROWS):
            coarse = Image.fromarray(random.integers(0, 256, (94, 125, 3), np.uint8))
            coarse.resize((500, 375)).save(f"photos/all/{number}.jpg", quality=85)
        distinct = pinfeed.open("photos", random_resized_crop=224, flip=True)
    return distinct.subset(np.arange(ROWS * STEPS) % len(distinct))


def rate(name: str, source: pinfeed.Source) -> float:
    kind = pinfeed.DataLoader if name == "bare" else pinfeed.torch.DataLoader
    loader, model = kind(source, ROWS, output="torch", **OPTIONS), Model()
    with contextlib.redirect_stdout(io.StringIO()):
        CONTENDERS[name](loader, model)
    loader.close()
    # The last batches were loaded ahead, while nothing else was loading.
    steady = model.times[WARM_STEPS:-WARM_STEPS]
    return ROWS * (len(steady) - 1) / (steady[-1] - steady[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=["jpeg", "arrays"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        source = create_source(options.workload)
        rounds = [{name: rate(name, source) for name in CONTENDERS} for _ in range(options.rounds)]
    for name in CONTENDERS:
        speed = statistics.median(each[name] for each in rounds)
        shares = [each[name] / each["bare"] for each in rounds]
        spread = f"{min(shares):.2f} to {max(shares):.2f}"
        print(f"{name:12}{speed:8.0f} samples/s  {statistics.median(shares):.2f} ({spread})")


if __name__ == "__main__":
    main()
