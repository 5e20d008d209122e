"""Transforms for arrays that Python code has made, run by the same kernels as a native source's."""

import dataclasses
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _checks, _native
from ._arrays import Array, is_torch
from ._device import Device, DeviceLike, Output, device_for_output, open_device
from ._engine import Gatherer
from ._errors import ArgumentError, DataError
from ._memory import Upload, convert, host_array, is_array
from ._tensor import Tensor
from ._transform import Transform
from ._tree import like_mapping, map_leaves


@dataclasses.dataclass(frozen=True)
class _Room:
    """The largest batch that a ring was made for."""

    rows: int
    dtype_name: str
    shape: tuple[int, ...]
    ragged: bool

    def holding(self, batch: "_Room") -> "_Room":
        rows, old, new = max(self.rows, batch.rows), self.shape, batch.shape
        images = len(old) == len(new) == 3 and old[2] == new[2]
        if not (batch.ragged or (images and (self.ragged or old != new))):
            return dataclasses.replace(batch, rows=rows)
        # With room to spare, so that the ring is seldom made anew.
        sides = map(max, old[:2], new) if images else new[:2]
        return _Room(rows, batch.dtype_name, (*(-(-n // 64) * 64 for n in sides), *new[2:]), True)


class Transformer:
    """Applies one Transform to batch after batch. Any thread may call it."""

    def __init__(self, transform: Transform, device: Device) -> None:
        self.field, self.device = transform.field, device
        self._settings = dataclasses.replace(transform, field=None)._settings()
        self._room = _Room(0, "", (), False)
        self._lock = threading.Lock()

    def __call__(self, rows: Sequence[Array] | Array, dtype_name: str) -> Tensor:
        """Rows of different shapes must be height x width x channels."""
        if not len(rows):
            raise DataError("a batch to transform has no rows")
        arrays = [rows] if isinstance(rows, np.ndarray) else [row[None] for row in rows]
        shapes = {array.shape[1:] for array in arrays}
        shape = tuple(map(max, zip(*shapes, strict=True)))
        with self._lock:
            room = self._room.holding(_Room(len(rows), dtype_name, shape, len(shapes) > 1))
            if room != self._room:
                source = _native.source_for_rows(*dataclasses.astuple(room))
                self._room, self._gatherer = room, Gatherer(source, self.device, self._settings)
            return self._gatherer.transform(arrays, dtype_name)._tensor("x")

    def apply(self, batch: Any) -> Any:
        """Transforms the named field of a collated batch, else its main or its first array."""
        keys = ("image", "X", "x") if self.field is None else (self.field,)
        key = next((key for key in keys if isinstance(batch, Mapping) and key in batch), None)
        done = False

        def transform_first(leaf: Any) -> Any:
            nonlocal done
            if done:
                return leaf
            done = True
            return self(*host_array(leaf))

        if key is not None:
            changed = map_leaves(batch[key], is_array, transform_first)
            batch = like_mapping(batch, {**batch, key: changed})
        elif self.field is None:
            batch = map_leaves(batch, is_array, transform_first)
        if not done:
            raise DataError(f"the batch has no array {self.field or 'at all'} to transform")
        return batch


class DataPreprocessor:
    """MMEngine's ImgDataPreprocessor, for any device.

    It takes {"inputs": images, ...}, where the images are a list of C x H x W arrays of any sizes,
    or one N x C x H x W array. They cross to the device in their own type, and there become one
    float32 N x C x H x W array: channels swapped, normalised, and padded right and bottom. The
    other entries go through to_device(). Bare images give a bare result.
    """

    def __init__(
        self,
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        pad_size_divisor: int = 1,
        pad_value: float = 0,
        bgr_to_rgb: bool = False,
        rgb_to_bgr: bool = False,
        non_blocking: bool | None = False,
        *,
        device: DeviceLike = None,
        dtype: Any = "float32",
        output: Output = None,
    ) -> None:
        if bgr_to_rgb and rgb_to_bgr:
            raise ArgumentError("bgr_to_rgb and rgb_to_bgr cannot both be set")
        if (mean is None) != (std is None):
            raise ArgumentError("mean and std must both be set, or both be None")
        self.pad_size_divisor = _checks.count("pad_size_divisor", pad_size_divisor, 1)
        self.mean, self.std, self.pad_value = mean, std, pad_value
        self._transform = Transform(
            dtype=dtype,
            layout="chw",
            swap_rb=bgr_to_rgb or rgb_to_bgr,
            mean=mean,
            std=std,
            pad_divisor=pad_size_divisor,
            pad_value=pad_value,
        )
        self._transform._settings().check()
        self._non_blocking, self._output = bool(non_blocking), output
        self.to(device)

    def to(self, device: DeviceLike) -> "DataPreprocessor":
        self._device = device_for_output(device, self._output)
        self._transformer: Transformer | None = None
        return self

    @property
    def device(self) -> Device:
        return self._prepared().device

    def _prepared(self) -> Transformer:
        if not self._transformer:
            self._transformer = Transformer(self._transform, open_device(self._device))
        return self._transformer

    def cast_data(self, data: Any) -> Any:
        """to_device(), with this object's settings."""
        return convert(Upload(self.device, staged=self._non_blocking)(data), self._output)

    def forward(self, data: Any, training: bool = False) -> Any:
        if not isinstance(data, Mapping):
            return self._images(data)
        rest = self.cast_data({key: None if key == "inputs" else data[key] for key in data})
        return {"data_samples": None, **rest, "inputs": self._images(data["inputs"])}

    def __call__(self, data: Any, training: bool = False) -> Any:
        return self.forward(data, training)

    def _images(self, inputs: Any) -> Any:
        rows: Sequence[Array] | Array
        if is_array(inputs):
            if inputs.ndim != 4:
                raise DataError(f"inputs must be N x C x H x W, not {tuple(inputs.shape)}")
            rows = _pixels(inputs).transpose(0, 2, 3, 1)
        elif isinstance(inputs, Sequence) and inputs and all(map(is_array, inputs)):
            images = [_pixels(image) for image in inputs]
            images = [image[None] if image.ndim == 2 else image for image in images]
            if any(image.ndim != 3 or len(image) != len(images[0]) for image in images):
                shapes = sorted({image.shape for image in images})
                raise DataError(f"inputs must be C x H x W, all with the same C, not {shapes}")
            rows = [image.transpose(1, 2, 0) for image in images]
        else:
            raise TypeError("inputs must be an N x C x H x W array, or a list of C x H x W arrays")
        dtype_name = "uint8" if all(row.dtype == np.uint8 for row in rows) else "float32"
        if dtype_name == "float32":
            rows = [row.astype(np.float32, copy=False) for row in rows]
        return self._prepared()(rows, dtype_name)._as(self._output)


def _pixels(image: Any) -> Array:
    if isinstance(image, Tensor):
        return image.__array__()
    if is_torch(image) and image.is_floating_point():
        image = image.float()
    return host_array(image)[0] if not isinstance(image, np.ndarray) else image
