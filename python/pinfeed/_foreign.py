"""torchvision's and timm's transforms as ops. Whatever might give other pixels is refused.

A transform is known by its class's module and name, so neither library need be installed. Its
attributes are matched with the schema of the op of that name.
"""

import enum
import importlib
import inspect
import math
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import ops
from ._errors import Error, UnsupportedError
from ._step import Step, title

_PACKAGES = {"torchvision.transforms": "", "timm.data": "timm."}
_FLOATS = ("float32", "float16", "bfloat16")
_AFTER_NORMALISING = ("RandomErasing", "timm.RandomErasing", "MixUp", "CutMix")
_OWN_AFTER_NORMALISING = {"random-erasing", "mix-up", "cut-mix"}
_OWN_FLIPS = ("random-horizontal-flip", "random-vertical-flip")
_MOVES = ("RandomHorizontalFlip", "RandomVerticalFlip", "CenterCrop", "RandomCrop", "Pad")
_RESIZES = ("Resize", "RandomResizedCrop")
_PILLOW_FILTERS = {0: "nearest", 2: "bilinear", 3: "bicubic", (2, 3): "random"}

Arguments = dict[str, Any]


class Untranslatable(UnsupportedError):
    """Its text names the part that cannot run in C, as a clause."""


def foreign_name(transform: object) -> str | None:
    """As "Resize" or "timm.RandAugment". A program's own subclass has none."""
    kind = type(transform)
    for package, prefix in _PACKAGES.items():
        if f"{kind.__module__}.".startswith(f"{package}."):
            return prefix + kind.__name__
    is_torchs = kind.__module__.startswith("torch.nn.modules.")
    return kind.__name__ if is_torchs and kind.__name__ in ("Sequential", "Identity") else None


def _is_v2(transform: object) -> bool:
    return ".v2" in type(transform).__module__


def _checked_name(transform: object) -> str:
    if not (name := foreign_name(transform)):
        raise Untranslatable(f"the transform {title(transform)} is unknown")
    members = vars(transform)
    if members.get("_forward_hooks") or members.get("_forward_pre_hooks"):
        raise Untranslatable(f"the transform {name} has a hook")
    for member in members:
        if isinstance(getattr(type(transform), member, None), Callable | dict):  # type: ignore[arg-type]
            raise Untranslatable(f"the transform {name} has a {member} of its own")
    if len(getattr(transform, "_AUGMENTATION_SPACE", range(14))) != 14:
        raise Untranslatable(f"the list of changes in {name} has been edited")
    return name


def flattened(transform: Any) -> Iterator[Any]:
    name = foreign_name(transform) and _checked_name(transform)
    if name in ("Compose", "Sequential"):
        for each in transform.transforms if name == "Compose" else transform:
            yield from flattened(each)
    elif name == "ImageClassification":  # what a pretrained model's weights.transforms() gives
        v2 = importlib.import_module("torchvision.transforms.v2")
        yield v2.Resize(transform.resize_size, transform.interpolation, None, transform.antialias)
        yield v2.CenterCrop(transform.crop_size)
        yield from (v2.PILToTensor(), v2.ConvertImageDtype())
        yield v2.Normalize(transform.mean, transform.std)
    elif name != "Identity" and transform is not None:
        yield transform


def _plain(value: Any) -> Any:
    """An enum's text, and a tuple for any sequence."""
    if hasattr(value, "tolist") or isinstance(value, enum.Enum):
        value = value.value if isinstance(value, enum.Enum) else value.tolist()
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


def _dtype_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def _arguments(transform: Any) -> Arguments:
    members = vars(transform)
    arguments = {name: _plain(value) for name, value in members.items() if name[0] != "_"}
    for idle in ("training", "inplace"):
        arguments.pop(idle, None)
    if "_log_ratio" in members and not np.allclose(members["_log_ratio"].exp(), transform.ratio):
        raise Untranslatable(f"{title(transform)} ignores its changed ratio")
    if "_fill" in members:  # v2 reads this one
        arguments["fill"] = _plain(members["_fill"].get("others"))
    if len(members.get("_fill", ())) > 1 or isinstance(members.get("fill"), dict):
        raise Untranslatable(f"{title(transform)} has a fill for each type")
    return arguments


def _make(name: str, arguments: Arguments, transform: Any) -> ops.Op:
    """An argument that the op lacks must have the transform's default."""
    if (kind := getattr(ops, name, None)) is None:
        raise Untranslatable(f"there is no op for the transform {foreign_name(transform)}")
    known, declared = inspect.signature(kind).parameters, inspect.signature(type(transform))
    for key, value in arguments.items():
        default = declared.parameters.get(key)
        if key not in known and (default is None or _plain(default.default) != value):
            raise Untranslatable(f"{title(transform)} has {key}={value!r}")
    try:
        return kind(**{k: v for k, v in arguments.items() if k in known and v is not None})  # type: ignore[no-any-return]
    except (Error, TypeError, ValueError) as error:
        raise Untranslatable(
            f"{title(transform)} has arguments that the op lacks ({error})"
        ) from None


def _auto_augment(transform: Any, arguments: Arguments) -> tuple[str, Arguments]:
    arguments.pop("policies", None)
    policies = transform._policies if _is_v2(transform) else transform.policies
    if policies != transform._get_policies(transform.policy):
        raise Untranslatable("AutoAugment has policies of its own")
    return "AutoAugment", arguments


def _mixing(transform: Any, arguments: Arguments) -> tuple[str, Arguments]:
    if title(transform._labels_getter) != "_find_labels_default_heuristic":
        raise Untranslatable(f"{title(transform)} has a labels_getter")
    return title(transform), arguments


def _timm_crop(transform: Any, arguments: Arguments) -> tuple[str, Arguments]:
    if arguments["interpolation"] == ("bilinear", "bicubic"):
        arguments["interpolation"] = "random"
    return "RandomResizedCrop", arguments


def _timm_rand_augment(transform: Any, arguments: Arguments) -> tuple[str, Arguments]:
    timm = sys.modules[type(transform).__module__]
    names = [each.name for each in transform.ops if foreign_name(each) == "timm.AugmentOp"]
    increasing = names == timm._RAND_INCREASING_TRANSFORMS
    is_usual = increasing or names == timm._RAND_TRANSFORMS
    if (
        not is_usual
        or not len(names) == len(transform.ops) == 15
        or transform.choice_weights is not None
    ):
        raise Untranslatable("timm's RandAugment has other changes than its usual ones, or weights")
    first, *others = (
        {
            "magnitude": each.magnitude,
            "prob": each.prob,
            "magnitude_std": min(each.magnitude_std, 1000),
            "magnitude_max": each.magnitude_max or None,
            "interpolation": _PILLOW_FILTERS.get(_plain(each.kwargs["resample"]), "unknown"),
            "fill": _plain(each.kwargs["fillcolor"]),
            "translate_pct": each.hparams.get("translate_pct"),
        }
        for each in transform.ops
    )
    if any(each != first for each in others):
        raise Untranslatable("the changes of timm's RandAugment differ in their arguments")
    return "TimmRandAugment", first | {"num_layers": transform.num_layers, "increasing": increasing}


def _timm_erasing(transform: Any, arguments: Arguments) -> tuple[str, Arguments]:
    if transform.num_splits > 1:
        raise Untranslatable("timm's RandomErasing has num_splits")
    noise = "random" if transform.per_pixel else "random-colour" if transform.rand_color else 0
    return "RandomErasing", {
        "p": transform.probability,
        "scale": (transform.min_area, transform.max_area),
        "ratio": tuple(map(math.exp, transform.log_aspect_ratio)),
        "value": noise,
        "count": (transform.min_count, transform.max_count),
    }


def _erasing(transform: Any, arguments: Arguments) -> tuple[str, Arguments]:
    """v2 keeps "random" as None."""
    return "RandomErasing", arguments | ({"value": "random"} if transform.value is None else {})


def _random_crop(transform: Any, arguments: Arguments) -> tuple[str, Arguments]:
    if _is_v2(transform) and transform.padding:  # it keeps them in another order than it takes
        left, right, top, bottom = transform.padding
        arguments["padding"] = left, top, right, bottom
    return "RandomCrop", arguments


# Those whose attributes are not simply the arguments of the op of their name.
_ADAPTERS: dict[str, Callable[[Any, Arguments], tuple[str, Arguments]]] = {
    "AutoAugment": _auto_augment,
    "RandomCrop": _random_crop,
    "RandomErasing": _erasing,
    "MixUp": _mixing,
    "CutMix": _mixing,
    "timm.RandomResizedCropAndInterpolation": _timm_crop,
    "timm.RandAugment": _timm_rand_augment,
    "timm.RandomErasing": _timm_erasing,
}


def _as_op(transform: Any, on_tensors: bool) -> ops.Op:
    name = _checked_name(transform)
    arguments = _arguments(transform)
    if name in ("RandomApply", "RandomChoice"):
        arguments["transforms"] = [_as_member(each, on_tensors) for each in transform.transforms]
    elif name in _ADAPTERS:
        name, arguments = _ADAPTERS[name](transform, arguments)
    if type(number := arguments.get("interpolation")) is int:  # v2 keeps Pillow's constants
        arguments["interpolation"] = _PILLOW_FILTERS.get(number, number)
    if hasattr(getattr(ops, name, None), "pillow_edges"):
        arguments["pillow_edges"] = not on_tensors
    if name in _RESIZES:
        arguments["antialias"] = bool(arguments.get("antialias", True)) or not on_tensors
        if not on_tensors and arguments["interpolation"] in ("nearest", "nearest-exact"):
            arguments["interpolation"] = "nearest-pillow"
    return _make(name, arguments, transform)


def _as_member(transform: Any, on_tensors: bool) -> ops.Op:
    members = [_as_op(each, on_tensors) for each in flattened(transform)]
    if len(members) == 1:
        return members[0]
    arguments = {"transforms": members or [ops.RandomHorizontalFlip(0)], "p": 1}
    return _make("RandomApply", arguments, transform)


def _follows_normalising(transform: Any) -> bool:
    if (name := foreign_name(transform)) in ("RandomApply", "RandomChoice", "Compose"):
        return any(map(_follows_normalising, transform.transforms))
    return name in _AFTER_NORMALISING


@dataclass
class Recipe:
    """Ops on bytes; then (x - mean) / std as `dtype`; then the ops that follow normalising."""

    steps: list[Any] = field(default_factory=list)
    last_steps: list[Any] = field(default_factory=list)
    holder: str = "pillow"  # or "tensor", or "image" for a tv_tensors.Image
    dtype: str | None = None
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    for_dataset: bool = True  # else the image is an array, which passes for a tensor too

    @property
    def transform_options(self) -> Arguments:
        options: Arguments = {} if self.holder == "pillow" else {"layout": "chw"}
        if self.dtype:
            options["dtype"] = self.dtype
        if any(self.mean) or self.std != (1.0,):
            options["mean"], options["std"] = np.broadcast_arrays(self.mean, self.std)
        return options

    def add(self, transform: Any) -> None:
        for each in flattened(transform):
            name = _checked_name(each)
            if _follows_normalising(each):
                self._add_last(each)
            elif self.last_steps and name not in ("ToPureTensor", "Normalize"):
                raise Untranslatable(f"{name} follows erasing or mixing")
            elif not self._convert(name, each):
                self._add_pixel_op(name, each)

    def add_own(self, step: ops.Op | Step | str) -> None:
        """Among foreign transforms it keeps its place, or is refused."""
        names = set(re.split(r"[\[;:\]]", str(step)))
        if isinstance(step, Step) and (self.dtype or self.last_steps):
            raise Untranslatable("a function gets pixels as they are stored; put it earlier")
        if self.last_steps or names & _OWN_AFTER_NORMALISING:
            self.last_steps.append(step)  # the library checks their order
        elif self.dtype and not str(step).startswith(_OWN_FLIPS):
            raise Untranslatable(f"{step} gets pixels as they are stored; put it earlier")
        else:
            self.steps.append(step)

    def _convert(self, name: str, transform: Any) -> bool:
        """Follows a change of the image's type or range, if this is one."""
        from_pillow = self.holder == "pillow"
        match name:
            case "ToTensor" | "PILToTensor" | "timm.MaybeToTensor" | "timm.MaybePILToTensor":
                self._require(from_pillow or "Maybe" in name or _is_v2(transform), name)
                if from_pillow:
                    self.holder = "tensor"
                if from_pillow and "PIL" not in name:
                    self._to_float(_dtype_name(sys.modules["torch"].get_default_dtype()), True)
            case "ToImage":
                self.holder = "image"
            case "ToPureTensor":
                self.holder = "pillow" if from_pillow else "tensor"
            case "ToDtype" | "ConvertImageDtype":
                self._require(not (from_pillow and self.for_dataset), name)
                self.holder = "tensor" if from_pillow else self.holder
                dtype = _dtype_name(transform.dtype)
                if dtype != "uint8" or self.dtype:
                    self._to_float(dtype, getattr(transform, "scale", True))
            case "Normalize":
                self._require(self.dtype is not None, name)
                mean, std = (np.ravel(_plain(each)) for each in (transform.mean, transform.std))
                if len({len(mean), len(std), len(self.mean), len(self.std)} - {1}) > 1:
                    raise Untranslatable("Normalize has lists of different lengths")
                self.mean, self.std = _plain(self.mean + mean * self.std), _plain(self.std * std)
                self.last_steps = [_normalised(each, mean, std) for each in self.last_steps]
            case _:
                return False
        return True

    def _require(self, fits: bool, name: str) -> None:
        if not fits:
            given = (
                "a Pillow image" if self.holder == "pillow" else f"{self.dtype or 'uint8'} values"
            )
            raise Untranslatable(f"{name} is applied to {given}")

    def _to_float(self, dtype: str, scale: bool) -> None:
        if dtype not in _FLOATS or self.dtype not in (None, "float32", dtype):
            raise Untranslatable(f"the transform converts {self.dtype or 'uint8'} to {dtype}")
        if scale and not self.dtype:
            self.std = (255.0,)
        self.dtype = dtype

    def _add_pixel_op(self, name: str, transform: Any) -> None:
        op = _as_op(transform, self.holder != "pillow")
        self._require(not self.dtype or self._commutes(name, transform), name)
        self.steps.append(op)

    def _commutes(self, name: str, transform: Any) -> bool:
        """Whether it does the same before the conversion to floats, to within rounding."""
        arguments = _arguments(transform)
        if name in _RESIZES:  # bicubic floats overshoot, where bytes are clipped
            return bool(arguments["interpolation"] in ("bilinear", "nearest", "nearest-exact"))
        pads = name == "CenterCrop" or arguments.get("padding") or arguments.get("pad_if_needed")
        fills = pads and arguments.get("padding_mode", "constant") == "constant"
        return name in _MOVES and not (fills and (any(self.mean) or np.any(arguments.get("fill"))))

    def _add_last(self, transform: Any) -> None:
        op, name = _as_op(transform, on_tensors=True), title(transform)
        if self.for_dataset and name != "RandomErasing":
            raise Untranslatable(f"{name} mixes images, or holds erasing")
        has_noise = isinstance(getattr(op, "value", None), str)
        self._require(bool(self.dtype) or not (self.for_dataset and has_noise), name)
        self.last_steps.append(op)


def _normalised(op: Any, mean: Any, std: Any) -> Any:
    """Erasing that comes before Normalize, as it is after it."""
    value = getattr(op, "value", "")
    if isinstance(value, str) or len({np.size(value), len(mean), len(std)} - {1}) > 1:
        raise Untranslatable("Normalize follows noise or mixing")
    return replace(op, value=_plain((np.ravel(value) - mean) / std))


def translate(transform: Any) -> Recipe:
    """What a dataset's transform does to a Pillow image."""
    recipe = Recipe()
    recipe.add(transform)
    return recipe
