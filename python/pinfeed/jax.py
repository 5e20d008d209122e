"""Batches as pytrees of jax.Array, on any device or sharding."""

from collections.abc import Callable
from typing import Any

import jax

from . import _loader
from ._batch import Batch
from ._device import is_for_jax
from ._errors import ArgumentError
from ._order import Ranks

__all__ = ["DataLoader"]


class DataLoader(_loader.DataLoader):
    """pinfeed.DataLoader on `sharding`, or else on JAX's default device; docs/jax.md describes it.

    `batch_size` counts the rows of the whole array, of which this process loads only its part.
    Native data comes as dictionaries.
    """

    def __init__(self, dataset: Any, *arguments: Any, sharding: Any = None, **options: Any) -> None:
        device = options.pop("device", None)
        if sharding is not None and device is not None:
            raise ArgumentError("give either sharding or device")
        place = device if sharding is None else sharding
        if place is None:
            place = jax.config.jax_default_device
        if place is None or isinstance(place, str):  # a platform, as in jax.devices()
            place = jax.local_devices(backend=place)[0]
        if not is_for_jax(place) or options.pop("output", None) not in (None, "jax"):
            raise ArgumentError(
                "this loader takes one jax.sharding.Sharding or jax.Device for all fields, and "
                f"gives JAX's arrays; it got {place!r}"
            )
        if jax.process_count() > 1 and options.keys().isdisjoint(Ranks._fields):
            options["rank"] = "auto"
        super().__init__(dataset, *arguments, device=place, output="jax", **options)

    @property
    def native(self) -> bool:
        """Whether the data is loaded in C."""
        return self._native

    def _batch_finisher(self) -> Callable[[Batch], Any] | None:
        return super()._batch_finisher() or dict
