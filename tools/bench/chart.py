"""The manual's chart: a panel of bars for each workload, as SVG."""

from html import escape

from contenders import Figures
from race import median_of
from report import is_peer
from workloads import WORKLOADS

CHARTED = ("A2", "B1", "B2", "C", "C-cached", "D1")
OURS = ("pinfeed", "pinfeed, staged")
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, MARGIN = 430, 160, 205, 19, 16
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600; font-size: 13px }
.label { text-anchor: end }
.note { fill: #59636e; font-size: 11px }
.ours { fill: #0969da }
.peer { fill: #afb8c1 }
.limit { stroke: #59636e; stroke-dasharray: 3 3 }
"""


def text(x: float, y: float, words: str, kind: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{kind}">{escape(words)}</text>'


def short_number(value: float) -> str:
    if value >= 999_500:
        return f"{value / 1e6:.3g} M"
    return f"{value / 1e3:.3g} k" if value >= 999.5 else f"{value:.3g}"


def bars_of(results: dict[str, Figures]) -> list[tuple[float, str]]:
    bars = [
        (rate, name + " *" * bool(result.get("converted")))
        for name, result in results.items()
        if (name in OURS or is_peer(name)) and (rate := median_of(result))
    ]
    return sorted(bars, reverse=True)


def panel(name: str, results: dict[str, Figures], left: int, top: int) -> list[str]:
    bars, limit = bars_of(results), median_of(results.get("limit", {}))
    scale, axis = BAR_WIDTH / max(bars[0][0], limit or 0), left + LABEL_WIDTH
    shapes = [text(left, top + 12, WORKLOADS[name].title, "title")]
    if limit:
        x, end = axis + limit * scale, top + ROW_HEIGHT * (len(bars) + 1)
        shapes.append(f'<path d="M{x:.0f} {top + 16}V{end}" class="limit"/>')
        shapes.append(text(x - 12, top + 12, "limit", "note"))
    for row, (rate, label) in enumerate(bars, 1):
        y, kind = top + row * ROW_HEIGHT, "ours" if label in OURS else "peer"
        shapes += [
            text(axis - 6, y + 12, label, "label"),
            f'<rect x="{axis}" y="{y + 1}" width="{rate * scale:.1f}" height="14" class="{kind}"/>',
            text(axis + rate * scale + 4, y + 12, short_number(rate)),
        ]
    return shapes


def svg(results: Figures) -> str:
    workloads = results["workloads"]
    names = [name for name in CHARTED if bars_of(workloads.get(name, {}))]
    shapes, top = [], MARGIN
    for first in range(0, len(names), 2):
        pair = names[first : first + 2]
        for column, name in enumerate(pair):
            shapes += panel(name, workloads[name], MARGIN + column * PANEL_WIDTH, top)
        top += ROW_HEIGHT * (2 + max(len(bars_of(workloads[name])) for name in pair))
    legend = "Shuffled samples per second into OpenCL buffers. * From its own converted format."
    shapes += [
        text(MARGIN, top, legend, "note"),
        text(MARGIN, top + 15, results["machine"], "note"),
    ]
    size = f'width="{2 * PANEL_WIDTH + MARGIN}" height="{top + 15 + MARGIN}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
            f"<title>{escape(legend)}</title>",
            f"<style>{STYLE}</style>",
            f'<rect {size} rx="6" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
