"""Parsing, help and the manual page."""

import re
from pathlib import Path

import pytest

COMMANDS = ["devices", "inspect", "run", "preview", "ops", "doctor"]


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


def test_version(cli):
    assert re.fullmatch(
        r"pinfeed \d+\.\d+\.\d+\nbuilt in: .*jpeg.*\nleft out: .+\n", cli("--version").stdout
    )


def test_help_names_every_command(cli):
    text = cli("--help").stdout
    assert all(f"\n  {command} " in text for command in COMMANDS)
    assert cli(status=2).stderr == text
    assert cli("help", "run").stdout == cli("run", "-h").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_and_the_docs_have_every_option(cli, build, command):
    text = cli(command, "--help").stdout + cli("help", command, "all").stdout
    assert max(map(len, text.splitlines())) <= 80
    manual = (build / "tools/cli/pinfeed.1").read_text().replace("\\-", "-").replace("\\fB", "")
    docs = (Path(__file__).parents[2] / "docs/reference.md").read_text()
    assert "--json" in options_in(text)
    assert options_in(text) <= options_in(manual)
    assert options_in(text) <= options_in(docs)


def test_the_reference_is_what_the_schemas_give(watched, build):
    written = watched([build / "tools/cli/write-reference"]).stdout
    page = Path(__file__).parents[2] / "docs/reference.md"
    assert page.read_text() == written, "run ./dev reference"


def rows_in(text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.M)


def test_the_help_and_the_manual_have_each_option_of_the_schema_once(cli, build):
    schema = cli.json("help")["options"]
    flags = sorted(option["flag"] for option in schema)
    assert {"--log1p", "--no-pin-memory", "--extra-layer", "--epochs"} <= set(flags)
    assert sorted(rows_in(cli("help", "all").stdout)) == flags
    manual = (build / "tools/cli/pinfeed.1").read_text().replace("\\-", "-")
    entries = re.findall(r"^\.TP\n(?:\\fB-\w\\fR, )?\\fB(--[\w-]+)", manual, re.M)
    assert sorted(entries) == flags
    for topic in {option["topic"] for option in schema}:
        expected = [option["flag"] for option in schema if option["topic"] == topic]
        assert rows_in(cli("help", topic).stdout) == expected


def test_the_short_help_leads_to_every_option(cli):
    short = cli("run", "--help").stdout
    assert len(short.splitlines()) <= 40
    assert "--batch-size" in rows_in(short)
    topics = re.findall(r"(\w+),", short.partition("where TOPIC is")[2])
    found = [flag for topic in topics for flag in rows_in(cli("help", "run", topic).stdout)]
    assert found == rows_in(cli("help", "run", "all").stdout)
    assert "--verify" not in found
    assert "sampling" in cli("help", "nothing", status=2).stderr


def test_every_flag_of_the_schema_is_parsed(cli):
    for option in cli.json("help")["options"]:
        if option["scope"] != "program":
            refusal = cli("run", "missing.npy", f"{option['flag']}=", status=2).stderr
            assert re.match(rf"pinfeed: {option['flag']} (needs a|takes no) value", refusal)


def test_messages_spell_options_as_flags(cli, data):
    refusal = cli("run", *data, "--draws", 5, status=2).stderr
    assert refusal == "pinfeed: --draws needs --weights or --balance\n"
    launcher = {"RANK": "0", "WORLD_SIZE": "2"}
    refusal = cli("run", *data, "--rank=auto", "--world-size=3", env=launcher, status=2).stderr
    assert re.search("--rank auto found .* with --world-size 3;", refusal)
    assert "`" not in cli("help", "all").stdout


@pytest.mark.parametrize("name", ["`shuffle`.npy", "a`shuffle`", "`no_option`"])
def test_a_file_name_is_not_respelled(cli, name):
    assert name in cli("inspect", name, status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "--batch-size 0",
        "--batch-size -1",
        "--batch-size 8x",
        "--batch-size 4294967297",
        "--batch-size",
        "--save --json",
        "--seed 18446744073709551616",
        "--epochs 0",
        "--workers 1.5",
        "--shuffle=yes",
        "--last-batch dro",
        "--dtype int8",
        "--memory-budget 0",
        "--memory-budget 4Q",
        "--memory-budget 1e30G",
        "--mean 1,,2",
        "--mean nan",
        "--std 1,0,1",
        "--std 1e-60",
        "--step-ms -1",
        "--step-ms nan",
        "--resize 10x",
        "--resize 0",
        "--max-size 10",
        "--crop-scale 0.5 --random-resized-crop 8",
        "--crop-ratio 1,2",
        "--rank 2 --world-size 2",
        "--rank 1",
        "--rank first",
        "--world-size 0",
        "--draws 5",
        "--split-seed 1",
        "--validation-fraction 1 --split train",
        "--weights w.npy --balance y",
        "--verify",
        "--no-such-option",
    ],
)
def test_bad_options_are_refused_before_the_data_is_opened(cli, arguments):
    done = cli("run", "missing.npy", *arguments.split(), status=2)
    assert arguments.split()[0].split("=")[0] in done.stderr
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)


@pytest.mark.parametrize("arguments", ["walk", "run", "inspect", "devices x", "preview x.npy"])
def test_incomplete_commands(cli, arguments):
    assert arguments.split()[0] in cli(*arguments.split(), status=2).stderr


def test_a_slip_gets_a_suggestion(cli):
    assert "did you mean --batch-size" in cli("run", "x", "--batch_size", 4, status=2).stderr


@pytest.mark.parametrize(
    ("text", "size"), [("64M", 64 << 20), ("1.5g", 3 << 29), ("8192KiB", 8 << 20)]
)
def test_sizes(cli, data, text, size):
    assert cli.json("run", *data, f"--memory-budget={text}")["memory_budget"] == size


def test_options_go_anywhere_and_the_last_wins(cli, data):
    report = cli.json("run", "--batch-size", 1, data[0], "--batch-size=25", data[1])
    assert (report["batches"], len(report["fields"])) == (2, 2)


def test_two_dashes_end_the_options(cli, npy, tmp_path):
    npy([1, 2, 3], "-odd.npy")
    assert "samples  3" in cli("inspect", "--", "-odd.npy", cwd=tmp_path).stdout


def test_ops_lists_each_op_with_its_arguments(cli):
    text, listed = cli("ops").stdout, cli.json("ops")["ops"]
    assert max(map(len, text.splitlines())) <= 80
    assert "random-resized-crop" in [op["name"] for op in listed]
    for op, paragraph in zip(listed, text.split("\n\n")[1:], strict=True):
        assert paragraph.startswith(f"{op['name']}: {op['help']}")
        names = [argument["name"] for argument in op["arguments"]]
        assert re.findall(r"^  (\w+)=", paragraph, re.M) == names
