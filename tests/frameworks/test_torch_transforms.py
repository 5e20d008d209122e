"""torchvision's and timm's transforms become the ops that give their pixels."""

import numpy as np
import pinfeed
import pytest
import timm
import torch
from PIL import Image
from pinfeed import ops
from pinfeed._foreign import translate
from pinfeed.torch import DataLoader
from timm.data import create_transform
from torch.utils import data
from torchvision import datasets
from torchvision import transforms as v1
from torchvision.transforms import InterpolationMode, v2

pytestmark = pytest.mark.filterwarnings("error::pinfeed.PinfeedWarning", "ignore:Anti-alias")
BILINEAR, BICUBIC = InterpolationMode.BILINEAR, InterpolationMode.BICUBIC
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
COARSE = np.random.default_rng(0).integers(30, 226, (4, 9, 12, 3), np.uint8)
PIXELS = np.stack([Image.fromarray(each).resize((48, 36), 3) for each in COARSE])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    (folder / "class").mkdir()
    for number, image in enumerate(PIXELS):
        Image.fromarray(image).save(folder / "class" / f"{number}.png")
    return folder


def both(dataset, rows=4):
    """The first batch's images, from C and from torch."""
    loaders = DataLoader(dataset, rows, native=True), data.DataLoader(dataset, rows)
    ours, theirs = (next(iter(loader))[0] for loader in loaders)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    return ours.float(), theirs.float()


# Each leaves nothing to chance.
FIXED = {
    "short side": lambda t: t.Resize(20),
    "max_size": lambda t: t.Resize(30, max_size=32),
    "bicubic": lambda t: t.Resize((50, 30), BICUBIC),
    "Pillow's constant": lambda t: t.Resize((50, 30), Image.BICUBIC),
    "nearest": lambda t: t.Resize((21, 29), InterpolationMode.NEAREST),
    "aliased": lambda t: t.Resize(7, antialias=False),
    "centre": lambda t: t.CenterCrop((41, 21)),
    "padded crop": lambda t: t.RandomCrop((42, 52), (1, 2, 3, 4), fill=99),
    "reflected crop": lambda t: t.RandomCrop((42, 50), (1, 3), padding_mode="reflect"),
    "resized crop": lambda t: t.RandomResizedCrop(20, (1, 1), (4 / 3, 4 / 3), BICUBIC),
    "pad": lambda t: t.Pad((1, 2, 3, 4), padding_mode="edge"),
    "flips": lambda t: t.Compose([t.RandomHorizontalFlip(1), t.RandomVerticalFlip(1)]),
    "rotation": lambda t: t.RandomRotation((20, 20), BILINEAR, center=(9, 20), fill=(250, 9, 99)),
    "affine": lambda t: t.RandomAffine((9, 9), None, (0.8, 0.8), (5, 5, -9, -9), BILINEAR, 200),
    "brightness": lambda t: t.ColorJitter(brightness=(1.3, 1.3)),
    "contrast": lambda t: t.ColorJitter(contrast=(0.5, 0.5)),
    "saturation": lambda t: t.ColorJitter(saturation=(1.6, 1.6)),
    "grey": lambda t: t.Grayscale(),
    "random grey": lambda t: t.RandomGrayscale(1),
    "blur": lambda t: t.GaussianBlur((3, 9), 2),
    "sharpness": lambda t: t.RandomAdjustSharpness(3, 1),
    "solarize": lambda t: t.RandomSolarize(140, 1),
    "posterize": lambda t: t.RandomPosterize(2, 1),
    "equalize": lambda t: t.RandomEqualize(1),
    "autocontrast": lambda t: t.RandomAutocontrast(1),
    "apply": lambda t: t.RandomApply(torch.nn.ModuleList([t.RandomInvert(1), t.Grayscale(3)]), 1),
    "choice": lambda t: t.RandomChoice([t.Pad(0), t.Compose([t.RandomInvert(1)] * 3)], [0, 2]),
}  # fmt: skip


@pytest.mark.parametrize("name", FIXED)
def test_a_transform_gives_its_pixels(name, root):
    for version in v1, v2:
        steps = [FIXED[name](version), version.PILToTensor()]
        for order in steps, steps[::-1]:
            ours, theirs = both(datasets.ImageFolder(root, version.Compose(order)))
            assert (ours - theirs).abs().mean() < 1, order


def test_a_large_and_detailed_photo_stays_within_a_level(tmp_path):
    (tmp_path / "class").mkdir()
    detail = np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8)
    Image.fromarray(detail).resize((530, 530), 3).save(tmp_path / "class/0.jpg", quality=90)
    ours, theirs = both(
        datasets.ImageFolder(tmp_path, v1.Compose([v1.Resize(32), v1.PILToTensor()]))
    )
    assert (ours - theirs).abs().mean() < 1


@pytest.mark.parametrize("version", [v1, v2])
def test_random_transforms_keep_their_arguments(version):
    cifar = version.AutoAugmentPolicy.CIFAR10
    steps = [
        version.RandomResizedCrop(9, (0.2, 0.9), (1, 2)),
        version.ColorJitter(0.5, hue=0.25),
        version.RandAugment(3, 7, 11, BILINEAR, (1, 2, 3)),
        version.PILToTensor(),
        version.TrivialAugmentWide(9),
        version.AutoAugment(cifar),
        version.ConvertImageDtype(torch.float32),
        version.RandomErasing(0.25, (0.1, 0.2), (1, 2), "random"),
    ]
    recipe = translate(version.Compose(steps))
    assert [*map(str, recipe.steps + recipe.last_steps)] == [
        str(ops.RandomResizedCrop(9, (0.2, 0.9), (1, 2))).replace("size=9", "size=9,9"),
        str(ops.ColorJitter((0.5, 1.5), hue=(-0.25, 0.25))),
        str(ops.RandAugment(3, 7, 11, "bilinear", (1, 2, 3), pillow_edges=True)),
        str(ops.TrivialAugmentWide(9)),
        str(ops.AutoAugment("cifar10")),
        str(ops.RandomErasing(0.25, (0.1, 0.2), (1, 2), "random")),
    ]


@pytest.mark.parametrize("erases_first", [True, False])
def test_erasing_has_its_value_before_or_after_normalising(erases_first, root):
    last = [v1.Normalize(MEAN, STD), v1.RandomErasing(1, (0.25, 0.25), (1, 1), value=-1)]
    transform = v1.Compose([v1.ToTensor(), *(last[::-1] if erases_first else last)])
    plain, _ = both(datasets.ImageFolder(root, v1.Compose([v1.ToTensor(), last[0]])))
    dataset = datasets.ImageFolder(root, transform)
    ours, theirs = (
        images.movedim(1, -1)[((images - plain).abs() > 1e-4).any(1)]
        for images in both(data.Subset(dataset, [0, 1]) + data.Subset(dataset, [2, 3]))
    )
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(
    "options", [{"crop_pct": 0.9}, {"crop_mode": "squash"}, {"normalize": False}]
)
def test_timms_evaluation(options, root):
    transform = create_transform(24, interpolation="bicubic", **options)
    ours, theirs = both(datasets.ImageFolder(root, transform))
    assert (ours - theirs).abs().mean() < (1 if "normalize" in options else 1 / 255 / max(STD))


def test_timms_training(root):
    policy = {"auto_augment": "rand-m9-n3-mstd0.5-inc1", "interpolation": "bicubic"}
    transform = create_transform(24, True, re_prob=0.25, re_mode="pixel", re_count=2, **policy)
    recipe = translate(transform)
    assert recipe.steps[1:] == [
        ops.RandomHorizontalFlip(),
        ops.TimmRandAugment(9, 3, 0.5, 0.5, 10, True, "bicubic", (124, 116, 104)),
    ]
    assert recipe.steps[0].interpolation == "bicubic"
    (erasing,) = recipe.last_steps
    assert (erasing.p, erasing.value, erasing.count) == (0.25, "random", (1, 2))
    assert erasing.ratio == pytest.approx((0.3, 1 / 0.3))
    both(datasets.ImageFolder(root, transform))

    others = {"color_jitter_prob": 0.5, "grayscale_prob": 0.2, "gaussian_blur_prob": 0.5}
    transform = create_transform(24, True, interpolation="random", **others)
    assert translate(transform).steps[0].interpolation == "random"
    both(datasets.ImageFolder(root, transform))


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        ("rand-tweights", "weights"),
        ("rand-t3a", "usual"),
        ("v0", "AutoAugment"),
        ("augmix-m3", "AugMix"),
    ],
)
def test_timms_other_policies_are_left_to_torch(policy, reason, root):
    dataset = datasets.ImageFolder(root, create_transform(24, True, auto_augment=policy))
    with pytest.raises(pinfeed.UnsupportedError, match=reason):
        DataLoader(dataset, native=True)


def test_augment_takes_transforms_and_their_normalising():
    steps = [v2.CenterCrop(20), v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
    expected = v2.Compose(steps)(torch.from_numpy(PIXELS).permute(0, 3, 1, 2))
    source = pinfeed.open(PIXELS)
    loader = DataLoader(source, 4, augment=v2.Compose(steps))
    for each in (
        loader,
        DataLoader(loader.dataset, 4),
        data.DataLoader(loader.dataset, 4, collate_fn=loader.collate_fn),
        pinfeed.DataLoader(source, 4, augment=[ops.CenterCrop(20), *steps[1:]], output="torch"),
        pinfeed.DataLoader(
            pinfeed.open(PIXELS, augment=steps[0]), 4, augment=steps[1:], output="torch"
        ),
    ):
        torch.testing.assert_close(next(iter(each))["x"], expected)


def test_ops_keep_their_place_among_transforms():
    def images(*steps):
        return next(iter(DataLoader(pinfeed.open(PIXELS), 4, augment=steps)))["x"]

    normalise = v1.Normalize([0.5], [0.5])
    assert images(v1.ToTensor(), ops.RandomErasing(1), normalise).min() == -1
    assert images(v1.ToTensor(), normalise, ops.RandomErasing(1, value=-3)).min() == -3
    with pytest.raises(pinfeed.ArgumentError, match="torchvision's own RandomApply"):
        ops.RandomApply([v2.RandomInvert()])
    with pytest.raises(pinfeed.ArgumentError, match=r"pad.*put it earlier"):
        images(v1.ToTensor(), normalise, ops.Pad(1))
    with pytest.raises(pinfeed.ArgumentError, match="ToTensor follows erasing"):
        images(ops.RandomErasing(value=255), v1.ToTensor())


def test_every_view_is_normalised():
    (batch,) = DataLoader(pinfeed.open(PIXELS), 4, views=2, augment=v1.ToTensor())
    for name in "x0", "x1":
        torch.testing.assert_close(batch[name], torch.from_numpy(PIXELS).permute(0, 3, 1, 2) / 255)


def test_augment_takes_mixing():
    source = pinfeed.open(image=PIXELS, label=np.arange(4))
    mixing = v2.RandomChoice([v2.MixUp(num_classes=5), v2.CutMix(num_classes=5)])
    (batch,) = DataLoader(source, 4, augment=[v1.ToTensor(), mixing])
    assert (batch["image"].shape, batch["label"].shape) == ((4, 3, 36, 48), (4, 5))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pinfeed.open(PIXELS, augment=v2.ElasticTransform()), "ElasticTransform"),
        (lambda: pinfeed.open(PIXELS, augment=v1.ToTensor()), "DataLoader"),
        (lambda: DataLoader(pinfeed.open(PIXELS), augment=v1.ToTensor(), mean=3), "leave out mean"),
        (lambda: DataLoader(pinfeed.open(PIXELS / 2), augment=v1.ToTensor()), "float64"),
        (lambda: DataLoader(pinfeed.open(PIXELS), augment=v1.Normalize(MEAN, STD)), "Normalize"),
        (
            lambda: DataLoader(pinfeed.open(PIXELS), augment=[v1.ToTensor(), lambda a, b: a]),
            "earlier",
        ),
    ],
)
def test_augment_refuses_what_would_differ(make, message):
    with pytest.raises(pinfeed.ArgumentError, match=message):
        make()


def test_a_pretrained_network_agrees_with_its_own_pipeline(shared_data):
    try:
        model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    except Exception as error:
        pytest.skip(f"the weights cannot be downloaded: {error}")
    transform = create_transform(**timm.data.resolve_model_data_config(model))
    photos = datasets.ImageFolder(shared_data / "imagefolder" / "grocery", transform)
    with torch.inference_mode():
        ours, theirs = (model(images).argmax(1) for images in both(photos, 100))
    assert len(ours) == 100
    assert (ours == theirs).sum() >= 99, (ours == theirs).sum()
