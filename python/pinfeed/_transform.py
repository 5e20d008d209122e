"""What happens to a field on its way to the consumer."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _checks
from ._errors import ArgumentError


@dataclass(frozen=True, kw_only=True)
class Transform:
    """The command line's tensor options, for one field.

    They run in the order swap_rb, dtype, normalize_total, log1p, mean and std, layout, pad. `mean`
    and `std` hold one value, or one for each channel of the last axis, in the input's units.
    `field` defaults to "image", "X" or "x", else the first field.
    """

    field: str | None = None
    dtype: Any = None
    layout: Literal["hwc", "chw"] = "hwc"
    swap_rb: bool = False
    mean: float | Sequence[float] | None = None
    std: float | Sequence[float] | None = None
    pad_divisor: int | None = None
    pad_value: float = 0.0
    normalize_total: float | None = None
    log1p: bool = False

    def _pack(self) -> tuple[Any, ...]:
        if self.normalize_total is not None and not self.normalize_total > 0:
            raise ArgumentError(f"normalize_total must be above 0, not {self.normalize_total!r}")
        return (
            None if self.field is None else _checks.encoded(self.field),
            _dtype_name(self.dtype),
            _floats("mean", self.mean),
            _floats("std", self.std),
            _checks.choice("layout", str(self.layout).lower(), "hwc", "chw"),
            _checks.optional_count("pad_divisor", self.pad_divisor),
            self.pad_value,
            self.normalize_total or 0.0,
            self.swap_rb,
            self.log1p,
        )


TRANSFORM_OPTIONS = frozenset(field.name for field in dataclasses.fields(Transform)) - {"field"}


def _dtype_name(dtype: Any) -> str | None:
    if dtype is None:
        return None
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    _checks.choice("dtype", name, "float32", "float16", "bfloat16")
    return name


def _floats(name: str, values: Any) -> bytes | None:
    if values is None:
        return None
    if not (packed := np.asarray(values, np.float32).tobytes()):
        raise ArgumentError(f"{name} is empty; give one value, or one for each channel")
    return packed


def gather_transforms(
    transforms: Mapping[str, Transform] | Iterable[Transform] | None, options: Mapping[str, Any]
) -> list[Transform]:
    """Those given by field, and the one that the loose keywords describe."""
    if isinstance(transforms, Mapping):
        gathered = [dataclasses.replace(each, field=name) for name, each in transforms.items()]
    else:
        gathered = list(transforms or ())
    if not all(isinstance(each, Transform) for each in gathered):
        raise ArgumentError("transforms takes pinfeed.Transform objects; put others in the dataset")
    return [*gathered, Transform(**options)] if options else gathered
