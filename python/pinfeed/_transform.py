"""What happens to a field on its way to the consumer."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import ArgumentError
from ._keywords import TransformOptions
from ._settings import Settings


@dataclass(frozen=True, kw_only=True)
class Transform(TransformOptions):
    """The options for one field's values, in the order of docs/transforms.md.

    `mean` and `std` hold one value, or one for each channel of the last axis, in the input's units.
    `field` defaults to "image", "X" or "x", else the first field.
    """

    field: str | None = None

    def _settings(self) -> Settings:
        values = dict(vars(self))
        values["transform_field"] = values.pop("field")
        return Settings(values)


def gather_transforms(
    transforms: Mapping[str, Transform] | Iterable[Transform] | None, options: dict[str, Any]
) -> list[Transform]:
    """Those given by field, and the one that the loose keywords describe."""
    if isinstance(transforms, Mapping):
        gathered = [dataclasses.replace(each, field=name) for name, each in transforms.items()]
    else:
        gathered = list(transforms or ())
    if not all(isinstance(each, Transform) for each in gathered):
        raise ArgumentError("transforms takes pinfeed.Transform objects; put others in the dataset")
    if options:
        gathered.append(Transform(field=options.pop("transform_field", None), **options))
    return gathered
