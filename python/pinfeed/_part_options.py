"""Which options concern which parts of a source that Python has put together."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ._errors import DataError
from ._options import OPTIONS
from ._settings import Settings
from ._source import Source

_ONLY_FOR_DECODING = ("max_size", "all_images", "ignore_exif", "image_dtype", "cache", "on_error")


def for_images(options: Mapping[str, Any], wanted: bool = True) -> dict[str, Any]:
    return {k: v for k, v in options.items() if (OPTIONS[k].topic == "images") == wanted}


def _non_targets(part: Source, options: Mapping[str, Any]) -> list[str]:
    named = (*options.get("masks", ()), *options.get("boxes", ()))
    return [k for k, f in part._names.items() if f.role in (None, "image") and k not in named]


def _decodes_photographs(part: Source, options: Mapping[str, Any]) -> bool:
    fields = (part._names[name] for name in _non_targets(part, options))
    return part._native.decodes_images() and any(field.role for field in fields)


def _has_sound(part: Source) -> bool:
    return any(field.sample_rate for field in part.fields.values())


def main_field(parts: Sequence[Source], options: Mapping[str, Any]) -> list[str]:
    names = [name for part in parts for name in _non_targets(part, options)]
    return ([name for name in ("image", "X", "x") if name in names] + names)[:1]


def arrays_for_ops(parts: Sequence[Source], options: Mapping[str, Any]) -> list[str]:
    """The library's rule, for fields that it sees only part by part."""
    names = [*options.get("image_field", ()), *(name for part in parts for name in part._images)]
    for name in names:
        if not any(name in part._names for part in parts):
            raise DataError(f"image_field names {name!r}, but the data has no such field")
    decodes = any(_decodes_photographs(part, options) for part in parts)
    has_ops = options.keys() & {"op", "views", "masks", "boxes"}
    spared = not has_ops and any(part._has_shard_member for part in parts)
    if names or decodes or spared or "image_field" in options:
        return names
    asks_for_any = Settings(for_images(options)).given
    return main_field(parts, options) if asks_for_any else []


def _share_out(
    parts: Sequence[Source], options: Mapping[str, Any], files: Collection[Source] = ()
) -> list[tuple[Source, dict[str, Any]]]:
    """Each part, with the options that concern it, if any. `files` have them already."""
    arrays = arrays_for_ops(parts, options)
    decoded = [part.fields.keys() for part in parts if part._native.decodes_images()]
    any_sound = any(map(_has_sound, parts))
    shares = []
    for part in parts:
        decodes = part._native.decodes_images()
        own = tuple(name for name in arrays if name in part._names)
        if "op" in options and not decodes and part.fields.keys() in decoded:
            raise DataError(
                "images from files are concatenated with arrays; give ops to each before that"
            )
        given = for_images(options, False) if part._has_files else {}
        if any_sound and not _has_sound(part):
            given = {k: v for k, v in given.items() if OPTIONS[k].topic != "sound"}
        elif any_sound and "on_error" in options:
            given["on_error"] = options["on_error"]
        if own or decodes or part._has_shard_member or part._roles:
            unused = _ONLY_FOR_DECODING if (decoded or any_sound) and not decodes else ()
            given |= {k: v for k, v in for_images(options).items() if k not in unused}
        given = {} if part in files else given
        given.pop("image_field", None)
        is_changed = given or not set(own) <= set(part._images)
        shares.append((part, given | {"image_field": own} if is_changed else {}))
    return shares


def with_options(
    parts: Sequence[Source], options: Mapping[str, Any], files: Collection[Source] = ()
) -> list[Source]:
    """The parts, each made anew with the options that concern it.

    Options go down to where the data is opened, and join the earlier ones there. So the order in
    which they were given changes nothing, and every image of a sample gets the same random draws.
    """
    stack, top_down = _share_out(parts, options, files), []
    while stack:  # a program's loop can nest sources too deep for recursion
        source, own = stack.pop()
        top_down.append((source, own))
        stack += _share_out(source._parts, own) if own and source._parts else ()
    made: list[Source] = []
    for source, own in reversed(top_down):
        if own and (count := len(source._parts)):
            made[-count:] = [source._make(*made[-count:])]
        else:
            made.append(source._make(**own) if own else source)
    return made
