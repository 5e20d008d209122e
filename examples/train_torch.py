#!/usr/bin/env python3
"""Trains a small PyTorch network on Fashion-MNIST, on any device that torch has."""

import argparse
from pathlib import Path

import pinfeed
import torch
from pinfeed.torch import DataLoader
from torch import nn


def load(folder: Path, part: str, batch_size: int, device: torch.device) -> DataLoader:
    source = pinfeed.open(
        x=folder / f"{part}-images-idx3-ubyte.gz", y=folder / f"{part}-labels-idx1-ubyte.gz"
    )
    return DataLoader(source, batch_size, part == "train", mean=72.9, std=90.0, device=device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--device", type=torch.device, default="cpu")
    options = parser.parse_args()

    torch.manual_seed(0)
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 64), nn.ReLU(), nn.Linear(64, 10))
    model.to(options.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)
    train = load(options.data, "train", 128, options.device)
    for _ in range(options.epochs):
        for batch in train:
            loss = nn.functional.cross_entropy(model(batch["x"]), batch["y"].long())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    print(train.stats()["advice"])

    test = load(options.data, "t10k", 1000, options.device)
    with torch.no_grad():
        right = sum(int((model(batch["x"]).argmax(1) == batch["y"]).sum()) for batch in test)
    print(f"test accuracy: {right / len(test.dataset):.4f}")


if __name__ == "__main__":
    main()
