#!/usr/bin/env python3
"""Trains a classifier on Fashion-MNIST with tinygrad's OpenCL backend.

The images cross to the device as bytes, are normalised there, and tinygrad reads them in place.
"""

import argparse
from pathlib import Path

import pinfeed
from tinygrad import Context, Device, Tensor, TinyJit, nn


def load(folder: Path, part: str, shuffle: bool) -> pinfeed.DataLoader:
    source = pinfeed.open(
        x=folder / f"{part}-images-idx3-ubyte.gz", y=folder / f"{part}-labels-idx1-ubyte.gz"
    )
    # 250 divides both parts, and TinyJit needs every batch to have one shape.
    return pinfeed.DataLoader(
        source, 250, shuffle, mean=72.9, std=90.0, device=Device["CL"], output="tinygrad"
    )


def train_and_test(folder: Path, epochs: int) -> float:
    Tensor.manual_seed(0)
    model = nn.Linear(784, 10)
    model.weight = Tensor.zeros(10, 784).contiguous().realize()
    model.bias = Tensor.zeros(10).contiguous().realize()
    optimizer = nn.optim.SGD([model.weight, model.bias], lr=0.04)

    @TinyJit
    def step(images: Tensor, labels: Tensor) -> None:
        optimizer.zero_grad()
        model(images.flatten(1)).sparse_categorical_crossentropy(labels.int()).backward()
        optimizer.step()

    train = load(folder, "train", shuffle=True)
    with Context(TRAINING=1):
        for _ in range(epochs):
            for batch in train:
                step(batch["x"], batch["y"])

    test = load(folder, "t10k", shuffle=False)
    right = 0
    for batch in test:
        right += int((model(batch["x"].flatten(1)).numpy().argmax(1) == batch["y"].numpy()).sum())
    return right / len(test.dataset)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()
    with Context(DEV="CL"):
        print(f"test accuracy: {train_and_test(options.data, options.epochs):.4f}")


if __name__ == "__main__":
    main()
