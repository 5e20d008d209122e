"""torch's default collation, on NumPy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import Array, is_instance, is_numeric, is_torch
from ._tree import is_sequence, like_mapping, like_sequence, map_children


def _stack(samples: Sequence[Any]) -> Any:
    shapes = {tuple(np.shape(sample)) for sample in samples}
    if len(shapes) > 1:
        raise RuntimeError(
            f"cannot stack samples of the shapes {sorted(shapes)}; pass a collate_fn that pads them"
        )
    if is_torch(samples[0]):
        import torch

        return torch.stack(list(samples))
    return _numbers(samples, None)


def _numbers(samples: Sequence[Any], dtype: type | None) -> Array:
    array = np.array(samples, dtype, order="C")
    if not is_numeric(array):
        raise TypeError(f"cannot collate values of the type {array.dtype}; pass a collate_fn")
    return array


def default_collate(samples: Sequence[Any]) -> Any:
    """A batch with the structure and the element types that torch's function of this name gives.

    Its arrays are new. They are torch's where the samples' are, and otherwise NumPy's.
    """
    first = samples[0]
    if isinstance(first, str | bytes):
        return samples
    if isinstance(first, np.ndarray) or is_torch(first) or is_instance(first, "jax", "Array"):
        return _stack(samples)
    if isinstance(first, np.generic | int | float):
        if any(sample is None or isinstance(sample, str | bytes) for sample in samples):
            raise TypeError("cannot collate numbers together with None or text; pass a collate_fn")
        if type(first) is float:
            return _numbers(samples, np.float64)
        # Left to itself, NumPy would round large integers to floats.
        return _numbers(samples, np.int64 if all(type(s) is int for s in samples) else None)
    if isinstance(first, Mapping):
        columns = {key: default_collate([sample[key] for sample in samples]) for key in first}
        return like_mapping(first, columns)
    if isinstance(first, Sequence):
        if any(len(sample) != len(first) for sample in samples):
            raise RuntimeError("each element in list of batch should be of equal size")
        items = [default_collate(column) for column in zip(*samples, strict=True)]
        return items if _is_plain_tuple(first) else like_sequence(first, items)
    raise TypeError(
        f"cannot collate a {type(first).__name__}: samples must hold arrays, numbers, text, "
        "mappings or sequences; convert it in the dataset, or pass a collate_fn"
    )


def _is_plain_tuple(data: object) -> bool:
    return isinstance(data, tuple) and not hasattr(data, "_fields")


def default_convert(sample: Any) -> Any:
    """What torch does to a sample when batch_size is None."""
    if isinstance(sample, np.generic) and not isinstance(sample, str | bytes):
        return np.array(sample)
    if _is_plain_tuple(sample):
        return [default_convert(item) for item in sample]
    if isinstance(sample, Mapping) or is_sequence(sample):
        return map_children(sample, default_convert)
    return sample
