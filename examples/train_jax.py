#!/usr/bin/env python3
"""Trains a small JAX network on Fashion-MNIST, with each batch shared out among all devices."""

import argparse
from pathlib import Path

import jax
import pinfeed
from pinfeed.jax import DataLoader

Arrays = dict[str, jax.Array]


def load(folder: Path, part: str, sharding: jax.NamedSharding) -> DataLoader:
    source = pinfeed.open(
        x=folder / f"{part}-images-idx3-ubyte.gz", y=folder / f"{part}-labels-idx1-ubyte.gz"
    )
    return DataLoader(source, 80, part == "train", sharding=sharding, mean=72.9, std=90.0)


def predict(weights: Arrays, images: jax.Array) -> jax.Array:
    return jax.nn.relu(images.reshape(-1, 784) @ weights["hidden"]) @ weights["output"]


def loss(weights: Arrays, batch: Arrays) -> jax.Array:
    scores = jax.nn.log_softmax(predict(weights, batch["x"]))
    return -(scores * jax.nn.one_hot(batch["y"], 10)).sum(1).mean()


@jax.jit
def step(weights: Arrays, batch: Arrays) -> Arrays:
    return jax.tree.map(lambda w, slope: w - 0.05 * slope, weights, jax.grad(loss)(weights, batch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--epochs", type=int, default=1)
    options = parser.parse_args()

    mesh = jax.sharding.Mesh(jax.devices(), "data")
    sharding = jax.NamedSharding(mesh, jax.P("data"))
    weights = {
        name: 0.05 * jax.random.normal(jax.random.key(0), shape)
        for name, shape in {"hidden": (784, 64), "output": (64, 10)}.items()
    }
    train = load(options.data, "train", sharding)
    for _ in range(options.epochs):
        for batch in train:
            weights = step(weights, batch)

    test = load(options.data, "t10k", sharding)
    right = sum(int((predict(weights, each["x"]).argmax(1) == each["y"]).sum()) for each in test)
    print(f"test accuracy: {right / len(test.dataset):.4f}")


if __name__ == "__main__":
    main()
