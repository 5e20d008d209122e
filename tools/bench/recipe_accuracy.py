#!/usr/bin/env python3
"""Trains one small network on Fashion-MNIST through torch's loader and through pinfeed's."""

import argparse
import gzip
import tempfile
import time
from pathlib import Path

import pinfeed.torch
import torch
from torch import nn
from torchvision import transforms
from torchvision.datasets import FashionMNIST

LOADERS = {"torch": torch.utils.data.DataLoader, "pinfeed": pinfeed.torch.DataLoader}
NORMALISE = transforms.Compose([transforms.ToTensor(), transforms.Normalize((0.286,), (0.353,))])
RECIPE = transforms.Compose([
    transforms.RandomCrop(28, padding=2),
    transforms.RandomHorizontalFlip(),
    transforms.RandAugment(),
    NORMALISE,
    transforms.RandomErasing(0.25),
])  # fmt: skip


def read(folder: Path) -> tuple[FashionMNIST, FashionMNIST]:
    """torchvision wants the files unpacked, in a folder of its own."""
    with tempfile.TemporaryDirectory() as root:
        (raw := Path(root, "FashionMNIST", "raw")).mkdir(parents=True)
        for packed in folder.glob("*.gz"):
            (raw / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
        return FashionMNIST(root, True, RECIPE), FashionMNIST(root, False, NORMALISE)


def network() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 5, 2, 2), nn.ReLU(), nn.Conv2d(16, 32, 3, 2, 1), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 7 * 7, 64), nn.ReLU(), nn.Linear(64, 10)),
    )


def train(name: str, datasets: tuple[FashionMNIST, FashionMNIST], seed: int, epochs: int) -> None:
    torch.manual_seed(seed)
    insist = {"native": True} if name == "pinfeed" else {}
    batches = LOADERS[name](datasets[0], 128, shuffle=True, num_workers=2, **insist)
    model = network()
    optimizer = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, epochs * len(batches))
    start = time.perf_counter()
    for _ in range(epochs):
        losses = []
        for images, labels in batches:
            loss = nn.functional.cross_entropy(model(images), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
    seconds = time.perf_counter() - start
    with torch.no_grad():
        tests = LOADERS[name](datasets[1], 1000, **insist)
        right = sum(int((model(images).argmax(1) == labels).sum()) for images, labels in tests)
    print(
        f"{name:8} seed {seed}: test accuracy {right / len(datasets[1]):.2%}, "
        f"last epoch's loss {sum(losses) / len(losses):.3f}, {seconds:.0f} s",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(1)
    datasets = read(options.data)
    for seed in range(options.seeds):
        for name in LOADERS:
            train(name, datasets, seed, options.epochs)


if __name__ == "__main__":
    main()
