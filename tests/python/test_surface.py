"""What a release has offered stays: surface.txt lists it, and anything may be added."""

import dataclasses
import importlib
import inspect
import os
import re
import textwrap
from pathlib import Path

import h5py
import numpy as np
import pinfeed
import pytest
import scipy.sparse
from PIL import Image

PROTOCOLS = "array call contains dlpack dlpack_device enter getitem getitems iter len next setitem"


def command_line(cli, simdevice):
    yield "environment", re.findall(r"PINFEED_\w+", cli("--help").stdout)
    for command in ("devices", "inspect", "run", "preview", "doctor", "ops", "cache"):
        text = cli("help", command, "all").stdout
        rows = re.findall(r"^  (-\w, )?(--[\w-]+)(?: (\S+))?", text, re.M)
        items = [letter[:2] for letter, _, _ in rows if letter]
        for _, flag, value in rows:
            words = [word for word in value.split("|") if re.fullmatch(r"[a-z0-9-]+", word)]
            items += [flag + "=" * bool(value), *(f"{flag}={word}" for word in words)]
        yield f"pinfeed {command}", items
    yield "settings", [each["name"] for each in cli.json("help")["options"]]
    for op in cli.json("ops")["ops"]:
        items = [f"{at}:{each['name']}" for at, each in enumerate(op["arguments"])]
        for each in op["arguments"]:
            choices = (each["choices"] or "").split("|")
            items += [f"{each['name']}={choice}" for choice in choices if choice]
        yield f"op {op['name']}", ["exists", *items]
    refusal = cli("devices", env={**simdevice, "PINFEED_SIMDEVICE": "?"}, status=2).stderr
    yield "simdevice", re.findall(r"\w+", refusal.partition("settings are")[2])
    skipped = cli.json("doctor", "--device", "missing", status=1)["checks"]
    yield "doctor's checks", [check["name"] for check in skipped]


def paths(value, prefix=""):
    if isinstance(value, list):
        return [path for each in value for path in paths(each, prefix + "[]")]
    if isinstance(value, dict):
        return [path for key, each in value.items() for path in paths(each, f"{prefix}.{key}")]
    return [prefix[1:]]


def reports(cli, folder):
    pets, cells = folder / "pets", folder / "cells.h5ad"
    (pets / "cat").mkdir(parents=True)
    for name in "ab":
        Image.new("RGB", (4, 4)).save(pets / "cat" / f"{name}.png")
    (pets / "cat" / "b.png").write_bytes(b"damaged")
    with h5py.File(cells, "w") as file:
        file["X"], file["var/_index"] = np.ones((2, 1), "f4"), [b"gene"]
        file["var"].attrs["_index"] = "_index"
    scipy.sparse.save_npz(folder / "sparse.npz", scipy.sparse.csr_matrix(np.eye(2)))
    skipping = [pets, "--on-error", "skip"]
    for arguments, options in [
        (["devices"], {"env": {"PINFEED_BACKEND_PATH": "relative"}}),
        (["inspect", pets, cells, f"s={folder}/sparse.npz", "--verify"], {"status": 1}),
        (["run", *skipping], {}),
        (["ops"], {}),
        (["help"], {}),
        (["cache"], {}),
        (["preview", *skipping, "-o", folder / "grid.png"], {}),
        (["doctor", "--device", "opencl"], {"env": {"PINFEED_DOCTOR_CHECKS": "bandwidth"}}),
    ]:
        yield f"pinfeed {arguments[0]} --json", paths(cli.json(*arguments, **options))


def parameters(function):
    """With their positions and defaults. The count catches a new one that has no default."""
    listed = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    items, required = [], 0
    for position, each in enumerate(listed):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            items.append("*" if each.kind is each.VAR_POSITIONAL else "**")
            continue
        required += each.default is each.empty
        name = each.name if each.kind is each.KEYWORD_ONLY else f"{position}:{each.name}"
        items.append(name if each.default is each.empty else f"{name}={each.default!r}")
    return [f"needs-{required}", *items]


def python():
    yield "pinfeed", [name for name in pinfeed.__all__ if hasattr(pinfeed, name)]
    yield "options for files", inspect.signature(pinfeed.open).parameters
    source, host = pinfeed.open(np.arange(4)), pinfeed.open_device("host")
    loader, listed = pinfeed.DataLoader(source), pinfeed.DataLoader([1])
    [batch, *_], _ = loader, list(listed)
    yield "stats", loader.stats()
    yield "stats of a Python dataset", listed.stats()

    # An instance also shows the attributes that __init__ sets.
    built = [loader, pinfeed.prefetch([]), pinfeed.DataPreprocessor(), pinfeed.Transform()]
    given = [source, source.fields["x"], batch, batch["x"], host, host.info, pinfeed.pinned_pool]
    instances = {type(each): each for each in built + given}
    for name in pinfeed.__all__:
        value = getattr(pinfeed, name)
        kind = value if isinstance(value, type) else type(value)
        if inspect.isfunction(value) or kind in (*map(type, built), pinfeed.AnnLoader):
            yield f"{name}()", parameters(value)
        if issubclass(kind, Exception):
            yield name, [base.__name__ for base in kind.__mro__[1:-3]] or ["Exception"]
        elif kind.__module__.startswith("pinfeed"):
            members = [member for member in dir(instances.get(kind, kind)) if member[0] != "_"]
            members += [f"__{p}__" for p in PROTOCOLS.split() if f"__{p}__" in dir(kind)]
            if dataclasses.is_dataclass(kind):
                members += [field.name for field in dataclasses.fields(kind)]
            yield name, members
            for member, method in vars(kind).items():
                if member[0] != "_" and inspect.isfunction(method):
                    yield f"{name}.{member}()", parameters(method)


def adapters():
    for name in "pinfeed.torch", "pinfeed.jax":
        module = importlib.import_module(name)
        yield name, module.__all__
        yield f"{name}.DataLoader()", parameters(module.DataLoader.__init__)
        yield f"{name}.DataLoader", [each for each in vars(module.DataLoader) if each[0] != "_"]
    yield "pinfeed.ops", importlib.import_module("pinfeed.ops").__all__


def check(offered, record):
    """PINFEED_RECORD_SURFACE=1 adds what is new to the record, for a release."""
    record = Path(__file__).with_name(record)
    heading, text = re.fullmatch(r"((?:#[^\n]*\n)*)(.*)", record.read_text(), re.S).groups()
    lines = (line.split(": ", 1) for line in text.replace("\n    ", " ").splitlines())
    released = {name: items.split() for name, items in lines}
    gone = {name: set(items) - set(offered.get(name, ())) for name, items in released.items()}
    assert not {name: items for name, items in gone.items() if items}
    if os.environ.get("PINFEED_RECORD_SURFACE"):
        for name, items in offered.items():
            released[name] = [*dict.fromkeys([*released.get(name, ()), *items])]
        wrapper = textwrap.TextWrapper(100, subsequent_indent="    ", break_on_hyphens=False)
        entries = (f"{name}: {' '.join(items)}" for name, items in released.items() if items)
        record.write_text(heading + "".join(wrapper.fill(entry) + "\n" for entry in entries))
    return released


def test_nothing_that_was_released_is_gone(cli, simdevice, tmp_path):
    offered = dict([*command_line(cli, simdevice), *reports(cli, tmp_path), *python()])
    assert len(check(offered, "surface.txt")) > 60


def test_nothing_of_the_adapters_is_gone():
    assert len(check(dict(adapters()), "surface-adapters.txt")) > 4


# Each was saved after one batch of five. The checksum covers the keys' names too.
VERSION_1 = dict(version=1, seed=3, epoch=0, position=5, source_length=12)
STATES = {
    ("native", "shuffle"): {
        "data_fingerprint": 14470418087325794367,
        "order_fingerprint": 7133678318484976112,
        "checksum": 1612574371,
    },
    ("native", "sampler"): {
        "data_fingerprint": 14470418087325794367,
        "order_fingerprint": 16766319851854406055,
        "order_checksum": 3924573617,
        "checksum": 994120926,
    },
    ("python", "shuffle"): {
        "data_fingerprint": 8113312512287493612,
        "order_fingerprint": 7133678318484976112,
        "checksum": 1426255974,
    },
    ("python", "sampler"): {
        "data_fingerprint": 8113312512287493612,
        "order_fingerprint": 16766319851854406055,
        "order_checksum": 1321550833,
        "checksum": 566266389,
    },
}
REST = [4, 11, 6, 3, 2, 1, 10]


@pytest.mark.parametrize("kind, order", STATES)
def test_a_version_1_state_dict_resumes(kind, order):
    data = pinfeed.open(np.arange(12)) if kind == "native" else [{"x": i} for i in range(12)]
    options = {"shuffle": True} if order == "shuffle" else {"sampler": [0] * 5 + REST}
    loader = pinfeed.DataLoader(data, 5, **options)
    loader.load_state_dict(VERSION_1 | STATES[kind, order])
    assert [x for batch in loader for x in batch["x"].tolist()] == REST
