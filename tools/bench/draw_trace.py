#!/usr/bin/env python3
"""draw_trace.py TRACE.json FROM_MS TO_MS: a stretch of a --trace file as SVG, for the docs.

Times count from the first batch. Each batch has one colour on every track.
"""

import json
import sys
from pathlib import Path

COLOURS = ["#4c78a8", "#f58518", "#54a24b", "#b279a2", "#e45756", "#72b7b2"]
LEFT, WIDTH, ROW = 170, 760, 26


def draw(events: list[dict], start_ms: float, end_ms: float) -> str:
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    rows = {tid: row for row, tid in enumerate(sorted(names, reverse=True))}
    spans = [e for e in events if e["ph"] == "X"]
    positions = sorted({span["args"]["position"] for span in spans})
    origin = min(span["ts"] + span["dur"] for span in spans if span["name"] == "wait")
    height = ROW * len(rows) + 30

    def x_of(microseconds: float) -> float:
        share = ((microseconds - origin) / 1000 - start_ms) / (end_ms - start_ms)
        return LEFT + WIDTH * min(max(share, 0), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}" height="{height}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
    ]
    for tid, row in rows.items():
        parts.append(f'<text x="6" y="{ROW * row + 20}">{names[tid]}</text>')
    for span in spans:
        left, right = x_of(span["ts"]), x_of(span["ts"] + span["dur"])
        if right > left:
            colour = COLOURS[positions.index(span["args"]["position"]) % len(COLOURS)]
            parts.append(
                f'<rect x="{left:.1f}" y="{ROW * rows[span["tid"]] + 6}" height="{ROW - 6}" '
                f'width="{max(right - left - 0.5, 1):.1f}" fill="{colour}"/>'
            )
    for tick in range(6):
        label = f"{start_ms + (end_ms - start_ms) * tick / 5:g} ms"
        x = LEFT + WIDTH * tick / 5
        parts.append(f'<text x="{x}" y="{height - 8}" text-anchor="middle">{label}</text>')
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    trace = json.loads(Path(sys.argv[1]).read_text())
    print(draw(trace["traceEvents"], float(sys.argv[2]), float(sys.argv[3])))
