"""From results to Markdown tables."""

from statistics import median

from contenders import Figures
from race import median_of, ratios
from workloads import WORKLOADS

MIB = 1 << 20


def text_of(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)


def table(rows: list[Figures]) -> str:
    if not rows:
        return ""
    aligns = ["---" if isinstance(value, str) else "---:" for value in rows[0].values()]
    lines = [list(rows[0]), aligns, *([text_of(v) for v in row.values()] for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def scaled(value: float | None, factor: float) -> float | None:
    return None if value is None else value * factor


def ratio_of(result: Figures, other: Figures) -> float | None:
    values = ratios(result, other)
    return median(values) if values else None


def spread(values: list[float]) -> str:
    return f"{median(values):,.2f} ({min(values):,.2f} to {max(values):,.2f})" if values else ""


def is_peer(name: str) -> bool:
    return name != "limit" and not name.startswith("pinfeed")


def fastest_peer(results: dict[str, Figures], converted: bool) -> str:
    names = [
        name
        for name, result in results.items()
        if is_peer(name) and "missing" not in result and bool(result["converted"]) == converted
    ]
    return max(names, key=lambda name: median_of(results[name]), default="")


def summary(workloads: Figures) -> str:
    rows = []
    for name, results in workloads.items():
        ours = results.get("pinfeed", {})
        same, own = fastest_peer(results, converted=False), fastest_peer(results, converted=True)
        rows.append(
            {
                "Workload": f"{name}: {WORKLOADS[name].title}",
                "Samples/s": median_of(ours),
                "% of the limit": scaled(ratio_of(ours, results.get("limit", {})), 100),
                "Fastest peer, same files": same,
                "Times that": ratio_of(ours, results.get(same, {})),
                "Fastest peer, own format": own,
                "Times that one": ratio_of(ours, results.get(own, {})),
            }
        )
    return table(rows)


def workload_text(name: str, results: dict[str, Figures]) -> str:
    rows, missing = [], ""
    for label, result in results.items():
        if "missing" in result:
            missing += f"\n{label} was not measured: {result['missing']}\n"
            continue
        over = ratios(results.get("pinfeed", {}), result) if label != "pinfeed" else []
        note = result.get("converted") or result["rounds"][-1].get("note")
        rows.append(
            {
                "Loader": f"{label} ({note})" if note and note not in label else label,
                "Samples/s": median_of(result),
                "pinfeed over it": spread(over),
                "CPU µs a sample": scaled(median_of(result, "cpu_seconds_per_sample"), 1e6),
                "First batch, s": result["first_batch_seconds"],
                "Peak MiB": scaled(median_of(result, "peak_bytes"), 1 / MIB),
                "Own MiB": scaled(median_of(result, "own_bytes"), 1 / MIB),
            }
        )
    return f"## {name}: {WORKLOADS[name].title}\n\n{table(rows)}{missing}"


def section_text(section: Figures) -> str:
    missing = f"\nNot measured: {section['missing']}\n" if "missing" in section else ""
    return f"## {section['title']}\n\n{table(section['rows'])}{missing}"


def markdown(results: Figures) -> str:
    parts = ["# Benchmark results\n", f"{results['machine']}.\n", summary(results["workloads"])]
    parts += [workload_text(*item) for item in results["workloads"].items()]
    if results["conversions"]:
        rows = [
            {"File": name, "Seconds": done["seconds"], "MB on disk": done["bytes"] / 1e6}
            for name, done in results["conversions"].items()
        ]
        parts.append(f"## Converting to the peers' own formats\n\n{table(rows)}")
    parts += map(section_text, results["sections"].values())
    if results["versions"]:
        parts.append(f"## Versions\n\n{', '.join(results['versions'])}.\n")
    return "\n".join(parts)
