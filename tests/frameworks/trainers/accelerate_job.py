"""Accelerate, and Hugging Face's Trainer on top of it."""

import re
from pathlib import Path

import pytest
import torch
from accelerate import Accelerator, skip_first_batches
from accelerate.data_loader import prepare_data_loader
from common import ROWS, SAMPLES, check_epochs, finish, loader, numbers, of_both, record
from transformers import Trainer, TrainingArguments

# Accelerate fills the last step with the epoch's first samples.
REPEATS = -SAMPLES % (2 * ROWS)
accelerator = Accelerator(cpu=True)

prepared = accelerator.prepare(loader(shuffle=True))
unbroken = [record(batch) for _ in range(3) for batch in prepared]
check_epochs(unbroken, 3, REPEATS)
for done in (4, 6, 7):
    prepared, rest = accelerator.prepare(loader(shuffle=True)), []
    for epoch in (1, 2):
        prepared.set_epoch(epoch)
        rest += map(record, skip_first_batches(prepared, done - 4) if epoch == 1 else prepared)
    assert rest == unbroken[done:], done

# Accelerate's own count of loops misses those that skip, and those that are left early.
prepared = accelerator.prepare(loader(shuffle=True))
assert [*map(record, skip_first_batches(prepared, 1)), *map(record, prepared)] == unbroken[1:8]
prepared = accelerator.prepare(loader(shuffle=True))
assert [record(next(iter(prepared))) for _ in range(3)] == unbroken[::4]

saved, resumed = loader(shuffle=True), loader(shuffle=True)
list(accelerator.prepare(saved))
resumed.load_state_dict(saved.state_dict())
assert list(map(record, accelerator.prepare(resumed))) == unbroken[4:8]

with pytest.raises(ValueError, match="leave out rank"):  # each process would get one batch
    list(accelerator.prepare(loader(10, rank="auto")))

for chosen in (range(SAMPLES), range(3, 22), range(16)):
    for options in ({}, {"split_batches": True}, {"dispatch_batches": True}):
        prepared = prepare_data_loader(
            loader(subset=chosen), accelerator.device, put_on_device=True, **options
        )
        gathered = [accelerator.gather_for_metrics(batch["y"]) for batch in prepared]
        assert torch.cat(gathered).tolist() == list(chosen), (options, gathered)

even = prepare_data_loader(loader(shuffle=True), even_batches=False)
assert sorted(of_both(numbers(map(record, even)))) == list(range(SAMPLES))


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)
        self.steps = []

    def forward(self, x, y):
        self.steps.append(record({"x": x, "y": y}))
        return {"loss": self.layer(x.flatten(1)).mean(), "logits": y}


class NativeTrainer(Trainer):
    def get_train_dataloader(self):
        return self.accelerator.prepare(loader(shuffle=True))

    def get_eval_dataloader(self, eval_dataset=None):
        return self.accelerator.prepare(loader())


def trainer(**options):
    arguments = TrainingArguments(
        "saved", num_train_epochs=3, use_cpu=True, label_names=["y"], disable_tqdm=True, **options
    )
    return NativeTrainer(
        Model(), arguments, compute_metrics=lambda p: {"seen": p.predictions.tolist()}
    )


first = trainer(save_steps=2)
first.train()
assert first.model.steps == unbroken
for done in (4, 6):
    resumed = trainer(save_strategy="no")
    resumed.train(f"saved/checkpoint-{done}")
    assert resumed.model.steps == unbroken[done:], done
assert first.evaluate()["eval_seen"] == list(range(SAMPLES))

# The manual's code runs here, where its slow imports are already done.
manual = (Path(__file__).parents[3] / "docs" / "pytorch.md").read_text()
blocks = re.findall(r"```python\n(.*?)```", manual, re.S)
assert len(blocks) == 3
exec("\n".join(blocks), {})
finish()
