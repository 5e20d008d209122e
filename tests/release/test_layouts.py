"""States that release 1.0.0 saved for lists, tars and folders give its remaining batches."""

import json
from functools import partial
from pathlib import Path

import observe
import pytest
from layouts import CASES, CORRECTED, KEPT, LABELLED, PICTURED, first_values, loader_of, write_files

pinfeed = observe.pinfeed
RECORDED = json.loads(Path(__file__).with_name("layouts.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("layouts"))
    return folder


@pytest.fixture(autouse=True)
def among_the_inputs(folder, monkeypatch):
    monkeypatch.chdir(folder)


def resume(name, open=pinfeed.open):
    loader = loader_of(CASES[name](open))
    loader.load_state_dict(RECORDED[name]["state"])
    return first_values(loader)


def open_as_1_0(*inputs, **options):
    has_files = any(isinstance(each, str) for each in (*inputs, *options.values()))
    return pinfeed.open(*inputs, **options, read_as="1.0" if has_files else None)


@pytest.mark.parametrize("name", KEPT)
def test_what_was_right_is_unchanged(name):
    assert resume(name) == RECORDED[name]["rest"]


@pytest.mark.parametrize("name", LABELLED)
def test_a_new_label_leaves_the_state_whole(name):
    rest = resume(name)
    assert rest.pop("label") and rest == RECORDED[name]["rest"]


@pytest.mark.parametrize("name", PICTURED)
def test_a_new_image_leaves_the_state_whole_unless_it_takes_a_given_name(name):
    rest = resume(name)
    assert rest.pop("image") and rest == RECORDED[name]["rest"]
    with pytest.raises(pinfeed.DataError, match="read_as"):
        loader_of(pinfeed.open(y=name)).load_state_dict(RECORDED[name]["state"])


@pytest.mark.parametrize("name", CORRECTED)
def test_a_correction_never_resumes_silently(name):
    try:
        loader = loader_of(CASES[name](pinfeed.open))
    except (pinfeed.DataError, pinfeed.UnsupportedError):
        assert ".txt" in name or ".csv" in name or name == "zarr"
        return
    with pytest.raises(pinfeed.DataError, match=r"read_as=.?1\.0"):
        loader.load_state_dict(RECORDED[name]["state"])


@pytest.mark.parametrize("name", CASES)
def test_reading_as_1_0(name):
    assert resume(name, open_as_1_0) == RECORDED[name]["rest"]


def test_the_command_names_and_takes_the_option(cli, tmp_path):
    run, state = partial(cli, "run", "dotted.tar", "--device", "host"), tmp_path / "state"
    run("--read-as", "1.0", "--save-state", state)
    assert "--read-as 1.0" in run("--load-state", state, status=1).stderr
    run("--read-as", "1.0", "--load-state", state)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cars.txt", "one class name"),
        ("cars.txt:2", "the first of the 2 words"),
        ("heights.csv", '"height" is the label'),
        ("missing images", "images are missing"),
        ("tar and flat folder", "labels are left out"),
    ],
)
def test_a_doubt_gets_a_warning(name, message):
    with pytest.warns(Warning, match=message):
        CASES[name](pinfeed.open)
