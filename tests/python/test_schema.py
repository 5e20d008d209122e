"""Python's keywords, signatures, stubs and messages, against the library's schema."""

import ast
import dataclasses
import inspect
import re
import typing
import warnings
from pathlib import Path

import numpy as np
import pinfeed
import pytest
import scipy.sparse
from pinfeed import DataLoader

KEYWORDS = {"workers": "num_workers", "op": "augment"}


@pytest.fixture
def keywords(cli):
    """Of the given scopes, as the command reports them."""
    schema = cli.json("help")["options"]
    return lambda *scopes: {
        KEYWORDS.get(option["name"], option["name"])
        for option in schema
        if option["scope"] in scopes
    }


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return {
        each.name for each in listed if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }


def test_every_option_is_a_keyword(keywords):
    assert parameters(pinfeed.open) == keywords("source")
    assert parameters(pinfeed.Transform) ^ keywords("transform") == {"field", "transform_field"}
    assert typing.get_type_hints(pinfeed.Transform)["layout"] == typing.Literal["hwc", "chw"]
    every = keywords("source", "transform", "loader")
    assert every <= parameters(DataLoader)
    shown = inspect.signature(DataLoader).parameters
    defaults = {keyword: shown[keyword].default for keyword in every}
    assert len(list(DataLoader(pinfeed.open(np.arange(3)), **defaults))) == 3


def test_the_stub_has_every_keyword(keywords):
    stub = ast.parse(Path(pinfeed.__file__).with_name("_keywords.pyi").read_text())
    classes = {node.name: node.body for node in stub.body if isinstance(node, ast.ClassDef)}
    assert {each.arg for each in classes["_Open"][0].args.kwonlyargs} == keywords("source")
    transform = {member.target.id for member in classes["TransformOptions"]}
    assert transform | {"field"} == {field.name for field in dataclasses.fields(pinfeed.Transform)}
    code = DataLoader.__init__.__code__
    named = set(code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount])
    rest = {member.target.id for member in classes["LoaderOptions"]}
    assert rest == parameters(DataLoader) - named


def test_a_type_checker_sees_the_keywords(python, root, tmp_path):
    pytest.importorskip("mypy", reason="needs mypy, which ./dev test --all installs")
    (tmp_path / "typed.py").write_text(
        "import pinfeed\n"
        "source = pinfeed.open(x='a.npy', io='read', resize=(4, 4))\n"
        "pinfeed.DataLoader(source, 4, block_size=8, transforms=[pinfeed.Transform(std=[1, 2])])\n"
        "pinfeed.DataLoader(source, augment=[pinfeed.ops.RandomCrop(32, padding=4)])\n"
        "pinfeed.ops.RandomCrop(padding=4)  # type: ignore[call-arg]\n"
        "pinfeed.open('a.npy', io='write')  # type: ignore[arg-type]\n"
        "pinfeed.DataLoader(source, block_size='large')  # type: ignore[arg-type]\n"
        "pinfeed.DataLoader(source, suffle=True)  # type: ignore[call-arg]\n"
        "pinfeed.Transform(layout='whc')  # type: ignore[arg-type]\n"
    )
    # Its strict mode also reports an ignore that is not needed.
    python(["-m", "mypy", "--config-file", root / "pyproject.toml", "typed.py"])


@pytest.mark.parametrize("options", [dict(transfer="post"), dict(pad_divisor=0)], ids=repr)
def test_a_python_dataset_has_its_options_checked_at_once(options):
    with pytest.raises(pinfeed.ArgumentError, match=f"^{min(options)} takes"):
        DataLoader([1], **options)


def test_values_are_copied_when_the_loader_is_made():
    subset, mean = np.array([2, 0]), [1.0]
    loader = DataLoader(pinfeed.open(np.arange(3)), 2, subset=subset, mean=mean)
    subset[0], mean[0] = 1, 5.0
    assert [batch["x"].tolist() for batch in loader] == [[1, -1]]


def test_errors_name_keywords(tmp_path):
    np.savez_compressed(tmp_path / "zeros.npz", x=np.zeros((64, 1 << 14)))
    with pytest.raises(MemoryError, match=r"raise memory_budget\b"):
        pinfeed.open(tmp_path / "zeros.npz", memory_budget="1K")
    scipy.sparse.save_npz(tmp_path / "csc.npz", scipy.sparse.eye(999, format="csc"), False)
    with pytest.raises(MemoryError, match=r"raise memory_budget\b"):
        pinfeed.open(tmp_path / "csc.npz", memory_budget="1K")
    with pytest.raises(pinfeed.ArgumentError, match=r"^draws needs weights or balance$"):
        DataLoader([1], draws=3)
    with pytest.raises(FileNotFoundError, match="`shuffle`.npy"):
        pinfeed.open("`shuffle`.npy")


def test_advice_and_warnings_name_keywords(monkeypatch):
    monkeypatch.setenv("RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "2")
    loader = DataLoader(pinfeed.open(np.arange(3)), 3)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        list(loader)
    assert "rank='auto'" in str(caught[0].message)
    assert " batch_size" in loader.stats()["advice"]


def literals(path):
    """The C file's strings, with neighbours joined as the compiler does."""
    code = re.sub(r"/\*.*?\*/|'\\?.'", "", path.read_text(), flags=re.S)
    return re.findall(r'"((?:\\.|[^"\\])*)"', re.sub(r'"\s*\n\s*"', "", code))


def test_no_message_of_the_library_spells_a_flag(cli, root):
    schema = cli.json("help")["options"]
    flags = re.compile("|".join(rf"{option['flag']}(?![\w-])" for option in schema))
    files = [path for folder in ("src", "backends") for path in (root / folder).rglob("*.[ch]")]
    texts = [text for path in files for text in literals(path)]
    assert len(texts) > 500
    assert [text for text in texts if flags.search(text)] == []
