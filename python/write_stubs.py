"""Run by the build: prints a stub, from a file with the command's description of a schema.

`pinfeed help --json` gives the stub of pinfeed._keywords, and `pinfeed ops --json` of pinfeed.ops.
"""

import ast
import json
import runpy
import sys
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).with_name("pinfeed")
SCHEMA = runpy.run_path(str(PACKAGE / "_schema.py"))
Option, class_name = SCHEMA["Option"], SCHEMA["class_name"]

HEAD = """\
# Made by write_stubs.py from the library's schema.
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict, TypeVar

from numpy.typing import NDArray
"""

KEYWORDS = """\
from .ops import Op

_Function = TypeVar("_Function")
_Result_co = TypeVar("_Result_co", covariant=True)

class _Open(Protocol[_Result_co]):
    def __call__(
        self,
        *inputs: Any,
{source}
        **fields: Any,
    ) -> _Result_co: ...

def takes_source_options(function: Callable[..., _Result_co]) -> _Open[_Result_co]: ...
def takes_all_options(function: _Function) -> _Function: ...

class LoaderOptions(TypedDict, total=False):
{loader}

@dataclass(frozen=True, kw_only=True)
class TransformOptions:
{transform}
"""


def read_options(rows: list[dict[str, Any]]) -> list[Any]:
    return [Option(*(row[key] for key in Option._fields)) for row in rows]


def declare(option: Any) -> str:
    default = "" if option.required else f" = {option.default!r}"
    return f"{option.keyword}: {option.annotation}{default}"


def named_by_data_loader() -> set[str]:
    """The options that DataLoader's own code needs are not among its ** keywords."""
    module = ast.parse((PACKAGE / "_loader.py").read_text())
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    arguments = next(function for function in functions if function.name == "__init__").args
    return {argument.arg for argument in arguments.args + arguments.kwonlyargs}


def keywords_stub(options: list[Any]) -> str:
    named = named_by_data_loader()
    return KEYWORDS.format(
        source="\n".join(f"        {declare(o)}," for o in options if o.scope == "source"),
        loader="\n".join(
            f"    {o.keyword}: {o.annotation}"
            for o in options
            if o.scope != "program" and o.keyword not in named
        ),
        transform="\n".join(
            f"    {declare(o)}"
            for o in options
            if o.scope == "transform" and o.keyword != "transform_field"
        ),
    )


def ops_stub(ops: list[dict[str, Any]]) -> str:
    lines = ["class Op: ..."]
    for op in ops:
        lines += ["", "@dataclass(frozen=True)", f"class {class_name(op['name'])}(Op):"]
        lines += [f"    {declare(each)}" for each in read_options(op["arguments"])] or ["    ..."]
    return "\n".join(lines)


if __name__ == "__main__":
    schema = json.loads(Path(sys.argv[1]).read_text())
    print(HEAD)
    print(
        ops_stub(schema["ops"])
        if "ops" in schema
        else keywords_stub(read_options(schema["options"]))
    )
