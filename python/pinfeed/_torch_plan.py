"""The steps of backend.h's pinfeed_plan, as torch's operations. None waits for the device."""

from typing import Any

import numpy as np
import torch

from ._arrays import Array
from ._framework import ROW_EXTENT, Plan


class TorchPlan:
    def __init__(self, plan: Plan, device: Any) -> None:
        self._plan, self._device = plan, device
        # Few devices compute with uint16 or uint32, so those are read as signed, and then masked.
        self._size = np.dtype(plan.input_dtype).itemsize
        self._masked = plan.input_dtype in ("uint16", "uint32")
        self._stored = getattr(torch, plan.input_dtype[self._masked :])
        self._mean, self._scale = (
            values and torch.from_numpy(np.frombuffer(values, np.float32).copy()).to(device)
            for values in (plan.mean, plan.scale)
        )

    def rehearse(self) -> None:
        """Runs every operation on two blank rows, so that a device that lacks one says so now."""
        height, width, channels = self._plan.shape
        if self._plan.kind == "ragged":
            height = width = 1
        staging = np.zeros(2 * (height * width * channels * self._size + 32), np.uint8)
        if self._plan.kind != "dense":
            staging[:32].view(ROW_EXTENT)[:] = (32, 1, 1)
        data = torch.from_numpy(staging).to(self._device)
        self(data, staging, 2, height + 1, width, (2, height + 1, width, channels))

    def __call__(
        self, data: Any, staging: Array, rows: int, height: int, width: int, shape: tuple[int, ...]
    ) -> Any:
        """`data` is `staging` on the device. `height` and `width` include the padding."""
        plan = self._plan
        channels = plan.shape[2]
        if plan.kind == "dense":
            values = self._elements(data)[: rows * int(np.prod(plan.shape))].view(rows, *plan.shape)
        else:
            extents = staging[: rows * ROW_EXTENT.itemsize].view(ROW_EXTENT)
            table = data[: extents.nbytes].view(torch.int32).view(rows, 4)
            if plan.kind == "csr":
                values = self._expand(data, table, int(extents["width"].sum()))
            elif plan.widens and plan.shape[0] == 1:
                values = self._gather_lines(data, table, width)
            else:
                values = self._stack(self._elements(data), extents, height, width)
        values = self._compute(values)

        out = torch.empty(shape, dtype=getattr(torch, plan.output_dtype), device=self._device)
        if plan.channels_first:
            pixels = out.view(rows, channels, height, width).permute(0, 2, 3, 1)
        else:
            pixels = out.view(rows, height, width, channels)
        if values.shape != pixels.shape:
            out.fill_(plan.pad_value)
        pixels[:, : values.shape[1], : values.shape[2]].copy_(values)
        if plan.kind == "ragged":
            below = self._count(height)[:, None, None] >= table[:, 2, None, None, None]
            beside = self._count(width)[:, None] >= table[:, 3, None, None, None]
            pixels.masked_fill_(below | beside, plan.pad_value)
        return out

    def _count(self, stop: int) -> Any:
        return torch.arange(stop, device=self._device)

    def _elements(self, data: Any) -> Any:
        return data[: len(data) // self._size * self._size].view(self._stored)

    def _gather_lines(self, data: Any, table: Any, width: int) -> Any:
        """Sequences, in one operation. What it takes from past a row's end is later padded over."""
        channels, elements = self._plan.shape[2], self._elements(data)
        at = table.view(torch.int64)[:, :1] // self._size + self._count(width * channels)
        return elements[at.clamp_(max=len(elements) - 1)].view(len(table), 1, width, channels)

    def _expand(self, data: Any, table: Any, total: int) -> Any:
        rows, columns = len(table), self._plan.shape[2]
        dense = torch.zeros(rows * columns, dtype=torch.float32, device=self._device)
        if total:
            words = data[: len(data) // 4 * 4].view(torch.int32)
            counts = table[:, 3].long()
            firsts = data[: rows * ROW_EXTENT.itemsize].view(torch.int64)[::2] // 4
            row = torch.repeat_interleave(counts, output_size=total)
            at = self._count(total) + (firsts + counts - counts.cumsum(0))[row]
            dense.scatter_(
                0, row * columns + words[at + counts[row]], words.view(torch.float32)[at]
            )
        return dense.view(rows, 1, 1, columns)

    def _stack(self, data: Any, extents: Array, height: int, width: int) -> Any:
        channels = self._plan.shape[2]
        shape = len(extents), height, width, channels
        canvas = torch.zeros(shape, dtype=self._stored, device=self._device)
        for row, (start, own_height, own_width) in enumerate(extents.tolist()):
            stored = data[start // self._size :][: own_height * own_width * channels]
            canvas[row, :own_height, :own_width] = stored.view(own_height, own_width, channels)
        return canvas

    def _compute(self, values: Any) -> Any:
        """Each step is an operation of its own, so none is fused and the bits are the host's."""
        plan = self._plan
        if plan.swap_rb:
            values = torch.cat([values[..., :3].flip(-1), values[..., 3:]], -1)
        if plan.widens:
            values = values.to(getattr(torch, plan.output_dtype))
            return values.bitwise_and_((1 << 8 * self._size) - 1) if self._masked else values
        values = values.float()
        if plan.normalize_total:
            sums = values.sum((1, 2, 3), keepdim=True)
            values.mul_((plan.normalize_total / sums).masked_fill_(sums == 0, 1))
        if plan.log1p:
            values.log1p_()
        if self._mean is not None:
            values.sub_(self._mean).mul_(self._scale)
        return values
