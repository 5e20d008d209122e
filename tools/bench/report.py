"""From results to Markdown tables."""

from statistics import median

from contenders import Figures
from race import median_of, ratios
from workloads import KINDS, WORKLOADS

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
    if not values:
        return ""
    places = 2 if median(values) < 3 else 1 if median(values) < 30 else 0
    middle, least, most = (f"{pick(values):,.{places}f}" for pick in (median, min, max))
    return f"{middle} ({least}–{most})"


def is_peer(name: str) -> bool:
    return name != "limit" and not name.startswith("pinfeed")


def job_row(name: str, results: dict[str, Figures]) -> Figures:
    ours, peer = results.get("pinfeed", {}), WORKLOADS[name].peers[0].name
    return {
        "Job": f"`{name}`: {WORKLOADS[name].title}",
        "Samples/s": median_of(ours),
        "Peer": peer,
        "Peer's samples/s": median_of(results.get(peer, {})),
        "Times the peer": spread(ratios(ours, results.get(peer, {}))),
    }


def path_rows(name: str, results: dict[str, Figures], peers: list[str]) -> list[Figures]:
    """A row for each way to run pinfeed, with its rate over each peer's."""
    return [
        {
            "Workload": f"`{name}`: {WORKLOADS[name].title}"
            if label == "pinfeed"
            else label.replace("pinfeed", "The same"),
            "Samples/s": median_of(ours),
            "% of the limit": scaled(ratio_of(ours, results.get("limit", {})), 100),
            "Own MiB": scaled(median_of(ours, "own_bytes"), 1 / MIB),
        }
        | {peer: spread(ratios(ours, results.get(peer, {}))) for peer in peers}
        for label, ours in results.items()
        if label.startswith("pinfeed")
    ]


def summary(workloads: Figures) -> str:
    tables = []
    for kind, names in KINDS.items():
        measured = {name: workloads[name] for name in names if name in workloads}
        peers = [*{peer.name: 0 for name in measured for peer in WORKLOADS[name].peers}]
        rows = []
        for name, results in measured.items():
            is_job = not WORKLOADS[name].arguments
            rows += [job_row(name, results)] if is_job else path_rows(name, results, peers)
        tables += [f"## {kind}\n\n{table(rows)}"] if rows else []
    return "\n".join(tables)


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
