#!/usr/bin/env python3
"""Trains on Fashion-MNIST with Lightning. With --devices 2, each process loads its own share."""

import argparse
from pathlib import Path

import lightning
import pinfeed
import torch
from pinfeed.torch import DataLoader
from torch import nn


class Classifier(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Flatten(), nn.Linear(784, 64), nn.ReLU(), nn.Linear(64, 10))

    def training_step(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        return nn.functional.cross_entropy(self.layers(batch["x"]), batch["y"].long())

    def validation_step(self, batch: dict[str, torch.Tensor]) -> None:
        right = self.layers(batch["x"]).argmax(1) == batch["y"]
        self.log("accuracy", right.float().mean(), batch_size=len(right), sync_dist=True)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=2e-3)


def load(folder: Path, part: str) -> DataLoader:
    source = pinfeed.open(
        x=folder / f"{part}-images-idx3-ubyte.gz", y=folder / f"{part}-labels-idx1-ubyte.gz"
    )
    return DataLoader(source, 256, shuffle=part == "train", mean=72.9, std=90.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--devices", type=int, default=1)
    options = parser.parse_args()

    torch.manual_seed(0)
    trainer = lightning.Trainer(max_epochs=options.epochs, devices=options.devices, logger=False)
    trainer.fit(Classifier(), load(options.data, "train"), load(options.data, "t10k"))
    trainer.print(f"test accuracy: {trainer.callback_metrics['accuracy']:.4f}")


if __name__ == "__main__":
    main()
