"""The library's options, and their spelling in its messages."""

import re

from . import _native
from ._schema import Option

OPTIONS = {row["name"]: Option(**row) for row in _native.Settings().schema()}

# A mention stands between words, unlike most backticks in a file's name.
_MENTION = r"(?<![^ (])`(\w+)(?:=([^` ]*))?`(?=[.,;:?)]*(?:\s|$))"


def in_scope(*scopes: str) -> dict[str, Option]:
    """By keyword."""
    return {option.keyword: option for option in OPTIONS.values() if option.scope in scopes}


def _as_keyword(mention: re.Match[str]) -> str:
    name, text = mention.groups()
    if name not in OPTIONS:
        return mention[0]
    option = OPTIONS[name]
    try:
        return option.keyword if text is None else f"{option.keyword}={option.value_of(text)!r}"
    except ValueError:  # a placeholder, as in `pad_value=V`
        return f"{option.keyword}={text}"


def respell(message: str) -> str:
    """Turns `workers` and `last_batch=drop` into num_workers and last_batch='drop'."""
    return re.sub(_MENTION, _as_keyword, message)
