"""The example with which each guide begins, run in an empty folder, and the manual's links."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "tools/bench/README.md"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


@pytest.mark.parametrize("page", ["images", "cells", "tables", "speech", "remote"])
def test_a_guides_first_example(page, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    exec(examples(f"{page}.md")[0], {})


def test_coming_from_other_loaders():
    exec("\n".join(examples("switching.md")), {})


def test_a_job_of_two_ranks_goes_on_as_one(monkeypatch, capsys):
    job = examples("ranks-and-resume.md")[0]
    with monkeypatch.context() as launcher:
        launcher.setenv("WORLD_SIZE", "2")
        for rank in "01":
            launcher.setenv("RANK", rank)
            Path("job.state").unlink(missing_ok=True)
            exec(job, {})
    for _ in range(3):
        exec(job, {})
    assert sorted(map(int, capsys.readouterr().out.split())) == list(range(1000))


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    titles = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
