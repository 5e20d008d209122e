"""Contenders in interleaved rounds."""

from collections.abc import Callable
from functools import partial
from statistics import median

from contenders import Contender, Figures, Limit, Pinfeed, Served, Setup, Unavailable, warm
from workloads import WORKLOADS, Peer

FROM_PYTHON = ("A2", "B2", "C", "D1", "tiny")


def race(setup: Setup, makers: dict[str, Callable[[], Contender]]) -> dict[str, Figures]:
    """For each name, its `rounds`, or why it is `missing`."""
    results: dict[str, Figures] = {name: {"rounds": []} for name in makers}
    running: dict[str, Contender] = {}
    try:
        for number in range(setup.rounds):
            for name, result in results.items():
                try:
                    if number == 0:
                        running[name] = makers[name]()
                        result["first_batch_seconds"] = running[name].first_batch_seconds
                    if "missing" not in result:
                        warm(running[name].files)  # a virtual machine may drop idle pages
                        result["rounds"].append(running[name].measure())
                except Unavailable as reason:
                    results[name] = {"missing": str(reason)}
    finally:
        for contender in running.values():
            contender.close()
    return results


def median_of(result: Figures, figure: str = "samples_per_second") -> float | None:
    values = [figures[figure] for figures in result.get("rounds", []) if figure in figures]
    return median(values) if values else None


def ratios(result: Figures, other: Figures) -> list[float]:
    """Round by round, because the machine's own speed drifts."""
    pairs = zip(result.get("rounds", []), other.get("rounds", []), strict=False)
    return [a["samples_per_second"] / b["samples_per_second"] for a, b in pairs]


def race_workload(setup: Setup, name: str) -> dict[str, Figures]:
    workload = WORKLOADS[name]
    makers: dict[str, Callable[[], Contender]] = {}
    if workload.arguments:
        makers["limit"] = partial(Limit, setup, workload)
        makers["pinfeed"] = partial(Pinfeed, setup, workload)
    else:
        ours = workload.peers[0]._replace(name="pinfeed", module="jobs_pinfeed")
        makers[ours.name] = partial(Served, setup, workload, ours)
    if name in FROM_PYTHON:
        options = "--normalise own" if "--mean" in workload.arguments else ""
        ours = Peer("pinfeed, Python", "torch", "with_pinfeed", options)
        makers[ours.name] = partial(Served, setup, workload, ours)
    for label, extra in workload.variants.items():
        makers[label] = partial(Pinfeed, setup, workload, extra)
    for peer in workload.peers:
        makers[peer.name] = partial(Served, setup, workload, peer)
    if setup.only:
        makers = {
            k: v for k, v in makers.items() if any(w.lower() in k.lower() for w in setup.only)
        }

    results = race(setup, makers)
    for peer in workload.peers:
        if peer.name in results:
            results[peer.name] |= {"options": peer.options, "converted": peer.converted}
    return results
