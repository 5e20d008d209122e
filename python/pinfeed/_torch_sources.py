"""torch's and torchvision's datasets as native sources.

A dataset is known by its __getitem__, and only what that function reads is used. So a subclass that
lists its files in its own way is served, and one that computes its samples is not.
"""

import itertools
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch

from . import _native, _open, _source
from ._arrays import STORAGE, Array, address, on_host
from ._foreign import Recipe, Untranslatable, translate
from ._progress import open_source
from ._settings import Settings
from ._step import title


@dataclass(frozen=True)
class Form:
    """What the samples are like. The parts of a concatenation must agree on it."""

    holders: tuple[str, ...]  # each member's type: "tensor", "image", "numpy" or "number"
    recipe: Recipe | None = None  # of the first member, without its ops on bytes

    @property
    def fields(self) -> list[str]:
        return ["image", "label"] if self.recipe else [f"x{i}" for i in range(len(self.holders))]


@dataclass
class Reading:
    """A dataset as it is now. `key` changes with anything that calls for another source."""

    form: Form
    length: int
    key: object
    _open: Callable[[], _source.Source]

    @cached_property
    def source(self) -> _source.Source:
        return self._open()


def origin(function: Any) -> str:
    """Where a function was written. A wrapper can copy a name, but not the globals."""
    return f"{getattr(function, '__globals__', {}).get('__name__')}.{title(function)}"


def _member(dataset: Any, name: str) -> Any:
    if isinstance(getattr(type(dataset), name, None), property):
        raise Untranslatable(f"{title(dataset)} computes its {name}")
    return getattr(dataset, name, None)


def _shared(value: Any, what: str) -> tuple[Array, object]:
    """The array on the same memory, so that edits in place are seen; and its key."""
    is_plain = type(value) in (np.ndarray, np.memmap) or (
        type(value) is torch.Tensor
        and value.is_cpu
        and value.layout == torch.strided
        and not (value.requires_grad or value.is_nested or value.is_conj() or value.is_neg())
    )
    if not is_plain or str(value.dtype).removeprefix("torch.") not in STORAGE or not value.ndim:
        raise Untranslatable(f"{what} is not a plain array of numbers in the CPU's memory")
    array, dtype_name = on_host(value)
    return array, (address(array), array.shape, array.strides, dtype_name)


def _labels(targets: Any) -> tuple[Array, str]:
    """As default_collate would stack them, and the type of one."""
    if not isinstance(targets, list | tuple):
        is_tensor = isinstance(targets, torch.Tensor)
        if is_tensor and targets.dtype == torch.bfloat16:
            raise Untranslatable("the labels are bfloat16")
        return _shared(targets, "targets")[0].copy(), "tensor" if is_tensor else "numpy"
    kinds = set(map(type, targets))
    if kinds in ({int}, {float}, {bool}) or kinds == {int, np.int64}:
        labels, holder = np.array(targets), "number"
    elif len(kinds) == 1 and isinstance(targets[0], np.number):
        labels, holder = np.array(targets), "numpy"
    else:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise Untranslatable(f"the labels are {names}" if kinds else "the dataset is empty")
    if int in kinds and labels.dtype != np.int64:
        raise Untranslatable("a label does not fit in int64")
    return labels, holder


def _whole_numbers(targets: Any) -> tuple[Array, str]:
    """For a dataset that calls int() on each."""
    labels, _ = _labels(targets)
    if labels.ndim != 1 or labels.dtype.kind not in "iub":
        raise Untranslatable("the labels are not whole numbers")
    return labels.astype(np.int64), "number"


def _images(
    dataset: Any,
    open_images: Callable[[list[Any]], _source.Source],
    key: object,
    labels: Array,
    holder: str,
) -> Reading:
    if _member(dataset, "target_transform") is not None:
        raise Untranslatable(f"{title(dataset)} has a target_transform")
    recipe = translate(_member(dataset, "transform"))
    if recipe.holder == "pillow":
        raise Untranslatable("the transform gives Pillow images, and no tensors")
    steps, recipe.steps = recipe.steps + recipe.last_steps, []
    return Reading(
        Form((recipe.holder, holder), recipe),
        len(labels),
        (key, steps, labels.dtype, labels.shape, labels.tobytes()),
        lambda: _source.join(open_images(steps), _open.open(label=labels)),
    )


def _folder(dataset: Any) -> Reading:
    loader = origin(_member(dataset, "loader")).removeprefix("torchvision.datasets.folder.")
    by_pillow = sys.modules["torchvision"].get_image_backend() == "PIL"
    if loader != "pil_loader" and not (loader == "default_loader" and by_pillow):
        raise Untranslatable(f"{title(dataset)} has a loader of its own")
    samples = _member(dataset, "samples")
    if not isinstance(samples, list | tuple):
        raise Untranslatable(f"the samples of {title(dataset)} are not a list")
    paths, targets = [path for path, _ in samples], [target for _, target in samples]
    return _images(dataset, partial(_open_files, paths), paths, *_labels(targets))


def _open_files(paths: Sequence[Any], steps: list[Any]) -> _source.Source:
    settings = Settings({"op": [*map(str, steps)], "ignore_exif": True, "as_pillow": True})
    native = open_source(
        tuple(map(os.fsencode, paths)), settings.native(), _native.open_image_files
    )
    return _source.Source(native, partial(_open_files, paths, steps))


def _in_memory(dataset: Any, axes: str, read_labels: Callable[[Any], tuple[Array, str]]) -> Reading:
    pixels, key = _shared(_member(dataset, "data"), f"the data of {title(dataset)}")
    if pixels.dtype == np.uint8 and pixels.ndim == len(axes):
        pixels = pixels[..., None] if "c" not in axes else np.moveaxis(pixels, axes.index("c"), 3)
    labels, holder = read_labels(dataset)
    channels = 3 if "c" in axes else 1
    if pixels.dtype != np.uint8 or pixels.ndim != 4 or pixels.shape[3] != channels:
        raise Untranslatable(f"the data of {title(dataset)} has another type or shape than its own")
    if len(labels) < len(pixels):
        raise Untranslatable(f"{title(dataset)} has fewer labels than images")

    def open_images(steps: list[Any]) -> _source.Source:
        return _open.open(image=pixels, augment=steps)

    return _images(dataset, open_images, key, labels[: len(pixels)], holder)


def _qmnist_labels(dataset: Any) -> tuple[Array, str]:
    labels, holder = _labels(_member(dataset, "targets"))
    return _whole_numbers(labels[:, 0]) if dataset.compat else (labels, holder)


def _arrays(axes: str, labels: str, read: Callable[[Any], Any]) -> Callable[[Any], Reading]:
    return lambda dataset: _in_memory(dataset, axes, lambda each: read(_member(each, labels)))


def _tensors(dataset: Any) -> Reading:
    tensors = tuple(_member(dataset, "tensors"))
    keys = [_shared(each, f"tensor {i} of {title(dataset)}")[1] for i, each in enumerate(tensors)]
    form = Form(tuple("tensor" if torch.is_tensor(each) else "numpy" for each in tensors))
    fields = {name: each[:] for name, each in zip(form.fields, tensors, strict=True)}
    return Reading(form, len(dataset), keys, partial(_open.open, fields))


_LEAVES: dict[str, Callable[[Any], Reading]] = {
    "torch.utils.data.dataset.TensorDataset": _tensors,
    "torchvision.datasets.folder.DatasetFolder": _folder,
    "torchvision.datasets.cifar.CIFAR10": _arrays("nhwc", "targets", _labels),
    "torchvision.datasets.mnist.MNIST": _arrays("nhw", "targets", _whole_numbers),
    "torchvision.datasets.mnist.QMNIST": partial(
        _in_memory, axes="nhw", read_labels=_qmnist_labels
    ),
    "torchvision.datasets.usps.USPS": _arrays("nhw", "targets", _whole_numbers),
    "torchvision.datasets.svhn.SVHN": _arrays("nchw", "labels", _whole_numbers),
    "torchvision.datasets.stl10.STL10": _arrays("nchw", "labels", _whole_numbers),
}


def sample_numbers(indices: Any, length: int) -> Array | None:
    """Counted from 0, as a list would take them. None unless all are whole numbers in range."""
    numbers = np.asarray(indices)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        return None
    in_range = -length <= int(numbers.min(initial=0)) and numbers.max(initial=0) < length
    return numbers.astype(np.int64) % length if in_range else None


def _subset(dataset: Any, whole: Reading) -> Reading:
    indices = sample_numbers(_member(dataset, "indices"), whole.length)
    if indices is None:
        raise Untranslatable("a Subset is empty, or has indices that are not those of samples")
    key = whole.key, indices.tobytes()
    return Reading(whole.form, len(indices), key, lambda: whole.source.subset(indices))


def _concatenation(dataset: Any, parts: list[Reading]) -> Reading:
    ends = list(itertools.accumulate(part.length for part in parts))
    if ends != list(dataset.cumulative_sizes):
        raise Untranslatable("a part of a ConcatDataset has changed its length")
    if any(part.form != parts[0].form for part in parts):
        raise Untranslatable("the parts of a ConcatDataset differ in their types or normalising")
    keys = [part.key for part in parts]
    return Reading(parts[0].form, ends[-1], keys, lambda: _source.concat([p.source for p in parts]))


def _owner(dataset: Any) -> str:
    """The class whose code gives the samples."""
    kind = type(dataset)
    owner = origin(getattr(kind, "__getitem__", None)).removesuffix(".__getitem__")
    batched = getattr(dataset, "__getitems__", None)
    if batched is not None and origin(batched) != f"{owner}.__getitems__":
        raise Untranslatable(f"{kind.__name__} has a __getitems__ of its own")
    return owner


def read(dataset: Any, seen: dict[int, Reading] | None = None) -> Reading:
    """Opens nothing yet. Subsets of one dataset share its source."""
    seen = {} if seen is None else seen
    if id(dataset) in seen:
        return seen[id(dataset)]
    if isinstance(dataset, torch.utils.data.IterableDataset):
        raise Untranslatable(f"{title(dataset)} is an IterableDataset")
    owner = _owner(dataset)
    if owner == "torch.utils.data.dataset.Subset":
        reading = _subset(dataset, read(_member(dataset, "dataset"), seen))
    elif owner == "torch.utils.data.dataset.ConcatDataset":
        reading = _concatenation(dataset, [read(each, seen) for each in dataset.datasets])
    elif owner in _LEAVES:
        reading = _LEAVES[owner](dataset)
    elif owner == "datasets.arrow_dataset.Dataset":
        raise Untranslatable("a datasets.Dataset is read in C only with native=True")
    else:
        raise Untranslatable(f"the dataset {type(dataset).__name__} has a __getitem__ of its own")
    return seen.setdefault(id(dataset), reading)
