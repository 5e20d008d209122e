import lightning as pl
import pytest
import torch
from common import SAMPLES, STEPS, check_epochs, finish, loader, numbers, of_both, record
from lightning.pytorch.callbacks import ModelCheckpoint
from pinfeed.torch import DataLoader


class Model(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)
        self.steps, self.validated = [], []

    def train_dataloader(self):
        return loader(shuffle=True)

    def training_step(self, batch):
        self.steps.append(record(batch))
        return self.layer(batch["x"].flatten(1)).mean()

    def validation_step(self, batch):
        self.validated.append(record(batch))
        self.log("sum", batch["y"].sum().float(), batch_size=1, reduce_fx="sum", sync_dist=True)

    def predict_step(self, batch):
        return batch["y"].tolist()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def trainer(**options):
    quiet = dict(logger=False, enable_progress_bar=False, enable_model_summary=False)
    return pl.Trainer(
        **{"max_epochs": 3, "enable_checkpointing": "callbacks" in options} | quiet | options,
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        num_sanity_val_steps=0,
    )


def fit(train=None, checkpoint=None, **options):
    model = Model()
    trainer(**options).fit(model, train, loader(), ckpt_path=checkpoint)
    return model.steps


class AfterValidation(ModelCheckpoint):
    """Lightning wants its savers to differ in class or in period."""


def savers(folder):
    return [
        ModelCheckpoint(folder, "{step}", save_top_k=-1, every_n_train_steps=1),
        ModelCheckpoint(folder, "{epoch}", save_top_k=-1, save_on_train_epoch_end=True),
        AfterValidation(folder, "val-{epoch}", save_top_k=-1, save_on_train_epoch_end=False),
    ]


def check_sharing_and_resuming():
    unbroken = fit(loader(shuffle=True), callbacks=savers("own"))
    check_epochs(unbroken, 3)
    assert fit() == unbroken
    for name, done in {"step=7": 7, "step=8": 8, "epoch=0": 4, "val-epoch=1": 8}.items():
        assert fit(loader(shuffle=True), f"own/{name}.ckpt") == unbroken[done:], name
    auto = loader(shuffle=True, rank="auto")
    assert fit(auto, "own/step=5.ckpt", max_steps=3 * STEPS) == unbroken[5:]


def check_metrics():
    for chosen in (range(SAMPLES), range(3, 22)):
        model = Model()
        (metrics,) = trainer().validate(model, loader(subset=chosen), verbose=False)
        assert sorted(of_both(numbers(model.validated))) == list(chosen)
        assert metrics["sum"] == sum(chosen)
    predicted = trainer().predict(model, loader(subset=chosen))
    assert sorted(of_both(sum(predicted, []))) == list(chosen)


def check_torchs_own_parts():
    def sampled():
        return loader(sampler=torch.utils.data.DistributedSampler(range(SAMPLES)))

    unbroken = fit(sampled(), callbacks=savers("sampled"))
    check_epochs(unbroken, 3, repeats=1)
    assert fit(sampled(), "sampled/step=5.ckpt") == unbroken[5:]
    assert fit(sampled(), "sampled/epoch=0.ckpt") == unbroken[4:]
    drawn = loader(sampler=torch.utils.data.SubsetRandomSampler(range(SAMPLES)))
    fit(drawn, callbacks=savers("drawn"), max_epochs=1)
    with pytest.warns(UserWarning, match="not the checkpoint's"):
        assert len(fit(drawn, "drawn/step=2.ckpt", max_epochs=1)) == STEPS - 2
    samples = [{"x": torch.zeros(2, 2, 1), "y": number} for number in range(SAMPLES)]
    check_epochs(fit(DataLoader(samples, 4, shuffle=True, device="cpu")), 3, repeats=1)
    for options in ({"seed": 1}, {"rank": "auto"}):
        check_epochs(fit(DataLoader(samples, 4, shuffle=True, std=2, **options)), 3, repeats=1)


def check_fabric():
    fabric = pl.Fabric(accelerator="cpu", devices=2, strategy="ddp")
    fabric.launch()
    first, resumed = (fabric.setup_dataloaders(loader(shuffle=True)) for _ in range(2))
    steps = []
    for batch in (batch for _ in range(3) for batch in first):
        steps.append(record(batch))
        if len(steps) == 6:
            fabric.save("fabric.ckpt", {"loader": first})
    check_epochs(steps, 3)
    fabric.load("fabric.ckpt", {"loader": resumed})
    assert [record(batch) for _ in range(2) for batch in resumed] == steps[6:]


check_sharing_and_resuming()
check_metrics()
if torch.distributed.is_torchelastic_launched():  # these do not depend on the launcher
    check_torchs_own_parts()
    check_fabric()
finish()
