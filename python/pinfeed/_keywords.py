"""Signatures that are completed from the schema. The build writes this module's stub.

typing.get_type_hints() needs the imports that look unused.
"""

import dataclasses
import inspect
from collections.abc import Callable, Sequence  # noqa: F401
from typing import Any, Literal  # noqa: F401

from numpy.typing import NDArray  # noqa: F401

from ._options import in_scope


def _show_keywords(function: Callable[..., Any], *scopes: str) -> Callable[..., Any]:
    """Makes inspect.signature(), and so help(), list the options that ** stands for."""
    function.__annotations__.pop("options", None)  # only the stub knows its type
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    added = [
        inspect.Parameter(
            keyword,
            inspect.Parameter.KEYWORD_ONLY,
            default=option.default,
            annotation=option.annotation,
        )
        for keyword, option in in_scope(*scopes).items()
        if keyword not in signature.parameters
    ]
    function.__signature__ = signature.replace(parameters=[*named, *added, rest])
    return function


def takes_source_options(function: Callable[..., Any]) -> Callable[..., Any]:
    return _show_keywords(function, "source")


def takes_all_options(function: Callable[..., Any]) -> Callable[..., Any]:
    return _show_keywords(function, "loader", "transform", "source")


TransformOptions = dataclasses.make_dataclass(
    "TransformOptions",
    [
        (keyword, option.annotation, option.default)
        for keyword, option in in_scope("transform").items()
        if keyword != "transform_field"
    ],
    frozen=True,
    kw_only=True,
)
TransformOptions.__module__ = __name__
