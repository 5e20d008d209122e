"""The steps of backend.h's pinfeed_plan, as a compiled function that each JAX device runs."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ._arrays import Array
from ._framework import ROW_EXTENT, Plan


def run_on_device(
    plan: Plan, staging: Array, rows: slice, padded: tuple[int, int], shape: tuple[int, ...],
    put: Callable[[Any], Any],
) -> Any:  # fmt: skip
    """Those rows of the result, each of `shape`. `put` uploads arrays to the device."""
    # As arguments, and not as constants, these are safe from being folded into other roundings.
    factors = [each and np.frombuffer(each, np.float32) for each in (plan.mean, plan.scale)]
    if plan.kind == "csr":
        stored = _sparse_rows(staging, rows)
    else:
        size = math.prod(plan.shape) * np.dtype(plan.input_dtype).itemsize
        values = staging[rows.start * size : rows.stop * size].view(plan.input_dtype)
        stored = [values.reshape(-1, *plan.shape)]
    return _compute(plan, padded, shape, *put((factors, stored)))


def _sparse_rows(staging: Array, rows: slice) -> list[Array]:
    """The rows' words, and each row's first word and number of values."""
    extents = staging[: rows.stop * ROW_EXTENT.itemsize].view(ROW_EXTENT)[rows]
    counts = extents["width"].astype(np.int32)
    firsts = (extents["offset"] // 4).astype(np.int64)
    filled = counts > 0
    start, end = 0, 0
    if filled.any():
        start, end = int(firsts[filled].min()), int((firsts + 2 * counts)[filled].max())
    # Each length is compiled anew, so there are four for each power of two.
    unit = 1 << max((end - start).bit_length() - 3, 6)
    words = np.zeros(((end - start) // unit + 1) * unit, np.int32)
    words[: end - start] = staging[4 * start : 4 * end].view(np.int32)
    return [words, (firsts - start).astype(np.int32), counts]


def _expand(columns: int, words: Any, firsts: Any, counts: Any) -> Any:
    most = len(words) // 2
    row = jnp.repeat(jnp.arange(len(counts)), counts, total_repeat_length=most)
    at = jnp.arange(most) + (firsts + counts - jnp.cumsum(counts))[row]
    column = jnp.where(jnp.arange(most) < counts.sum(), words[at + counts[row]], columns)
    values = jax.lax.bitcast_convert_type(words[at], jnp.float32)
    dense = jnp.zeros((len(counts), columns), jnp.float32).at[row, column].set(values, mode="drop")
    return dense.reshape(-1, 1, 1, columns)


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _compute(
    plan: Plan, padded: tuple[int, int], shape: tuple[int, ...], factors: Any, stored: Any
) -> Any:
    output = jax.dtypes.canonicalize_dtype(plan.output_dtype)
    values = _expand(plan.shape[2], *stored) if plan.kind == "csr" else stored[0]
    if plan.swap_rb:
        values = jnp.concatenate([values[..., 2::-1], values[..., 3:]], -1)
    values = values.astype(output if plan.widens else jnp.float32)
    if plan.normalize_total:
        sums = values.sum((1, 2, 3), keepdims=True)
        values *= jnp.where(sums == 0, 1, plan.normalize_total / sums)
    if plan.log1p:
        values = jnp.log1p(values)
    if plan.mean:
        values = (values - factors[0].reshape(1, 1, 1, -1)) * factors[1].reshape(1, 1, 1, -1)
    below, beside = padded[0] - plan.shape[0], padded[1] - plan.shape[1]
    edges = (0, 0), (0, below), (0, beside), (0, 0)
    values = jnp.pad(values, edges, constant_values=plan.pad_value)
    if plan.channels_first:
        values = values.transpose(0, 3, 1, 2)
    return values.astype(output).reshape(len(values), *shape)
