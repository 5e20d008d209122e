"""What `augment=` takes: ops, their text, functions, and torchvision's and timm's transforms."""

from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import ArgumentError
from ._foreign import Recipe, Untranslatable, flattened, foreign_name
from ._step import Step
from .ops import Op


class Written(str):
    """An op's text. It keeps the op's functions alive, and is written anew in another process."""

    op: Op | Step
    prefix: str

    def __new__(cls, op: Op | Step, prefix: str = "") -> "Written":
        self = super().__new__(cls, f"{prefix}{op}")
        self.op, self.prefix = op, prefix
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Written, (self.op, self.prefix)


def read_recipe(augment: Any) -> Recipe:
    is_list = isinstance(augment, Iterable) and not isinstance(augment, str)
    recipe = Recipe(for_dataset=False)
    try:
        for each in (
            step for part in (augment if is_list else [augment]) for step in flattened(part)
        ):
            if foreign_name(each):
                recipe.add(each)
            else:
                recipe.add_own(each if isinstance(each, Op | Step | str) else Step(each))
    except Untranslatable as reason:
        raise ArgumentError(f"augment cannot run this in C: {reason}") from None
    return recipe


def _with_prefix(step: Op | Step | str, prefix: str) -> str:
    if isinstance(step, Written):
        return Written(step.op, prefix)
    return prefix + step if isinstance(step, str) else Written(step, prefix)


def written(augment: Any, prefix: str = "") -> tuple[str, ...]:
    recipe = read_recipe(augment)
    if recipe.transform_options:
        raise ArgumentError(
            "a source keeps its pixels as they are stored; give ToTensor, Normalize and the like "
            "to the augment of a DataLoader"
        )
    steps = recipe.steps + recipe.last_steps
    return tuple(_with_prefix(each, prefix) for each in steps)


def split_augment(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A loader's keywords, with ToTensor and the like turned into some; and those alone."""
    if options.get("augment") is None:
        return dict(options), {}
    recipe = read_recipe(options["augment"])
    implied = recipe.transform_options
    taken = {*implied, "mean", "std"} if "std" in implied else set(implied)
    if twice := [name for name in taken if options.get(name) is not None]:
        raise ArgumentError(f"augment converts the images already; leave out {min(twice)}")
    return {**options, **implied, "augment": recipe.steps + recipe.last_steps}, implied
