"""Masks, boxes and views, against torchvision's tv_tensors."""

import io
import pickle
import tarfile
import warnings

import numpy as np
import pinfeed
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from pinfeed import DataLoader, Sequences, ops
from pinfeed._settings import Settings
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode, v2

pytestmark = pytest.mark.filterwarnings("error::pinfeed.PinfeedWarning")

RANDOM = np.random.default_rng(0)
HEIGHT, WIDTH = 45, 70
MASK = RANDOM.integers(1, 200, (HEIGHT, WIDTH), np.uint8)
IMAGE = MASK[..., None].repeat(3, 2)
BOXES = np.float32([[3, 4, 30.5, 20], [50, 30, 70, 45], [0, 0, 4, 3], [20, 10, 45, 38]])
ROLES = dict(masks="mask", boxes="boxes")


def one(source, **options):
    loader = DataLoader(source, 1, **options)
    return {name: tensor.numpy()[0].copy() for name, tensor in next(iter(loader)).items()}


def in_memory(copies=1, mask=MASK, boxes=BOXES, **options):
    fields = dict(image=np.stack([IMAGE] * copies), mask=np.stack([mask] * copies))
    return pinfeed.open(fields | {"boxes": Sequences([boxes] * copies)}, **ROLES | options)


def encoded(value, format="PNG", **options):
    out = io.BytesIO()
    if isinstance(value, Image.Image):
        value.save(out, format, **options)
    else:
        np.save(out, value)
    return out.getvalue()


def write_shard(path, samples):
    with tarfile.open(path, "w") as tar:
        for key, members in enumerate(samples):
            for suffix, content in members.items():
                info = tarfile.TarInfo(f"{key}.{suffix}")
                info.size = len(content)
                tar.addfile(info, io.BytesIO(content))
    return path


def write_folders(root, **folders):
    for name, files in folders.items():
        (root / name).mkdir()
        for number, content in enumerate(files):
            (root / name / f"{number}.png").write_bytes(content)
    return {name: root / name for name in folders}


def with_palette(classes):
    image = Image.fromarray(classes)
    image.putpalette(RANDOM.bytes(768))
    return image


SETTLED = {  # each has no choice to make, so that torchvision makes the same
    "resize": lambda t: [t.Resize((31, 97))],
    "shorter side and crop": lambda t: [t.Resize(33), t.CenterCrop(28)],
    "crop that pads": lambda t: [t.CenterCrop((51, 40)), t.RandomVerticalFlip(1)],
    "flips and a second resize": lambda t: [
        t.CenterCrop(30),
        t.RandomHorizontalFlip(1),
        t.Resize((64, 20)),
        t.RandomInvert(1),
        t.CenterCrop(24),
    ],
    "bicubic": lambda t: [t.Resize((100, 33), InterpolationMode.BICUBIC)],
    "exact nearest": lambda t: [t.Resize((31, 97), InterpolationMode.NEAREST_EXACT)],
    "fill": lambda t: [t.Pad([1, 2, -3, 4], fill=0), t.RandomCrop((51, 68))],
    "reflection": lambda t: [t.Resize(30), t.Pad([5, 9], padding_mode="reflect")],
    "edges": lambda t: [t.RandomHorizontalFlip(1), t.Pad(4, padding_mode="edge"), t.CenterCrop(50)],
    "rotation": lambda t: [t.RandomRotation((25, 25))],
    "expanded rotation": lambda t: [t.RandomRotation((-70, -70), expand=True), t.Resize((40, 40))],
    "affine": lambda t: [t.RandomAffine((10, 10), scale=(1.2, 1.2), shear=(15, 15, -5, -5))],
    "colour alone": lambda t: [t.ColorJitter(0.5), t.RandomSolarize(100, p=1)],
}


@pytest.mark.parametrize("name", SETTLED)
def test_targets_match_torchvisions(name):
    ours = one(in_memory(augment=SETTLED[name](ops)))
    boxes = tv_tensors.BoundingBoxes(BOXES, format="XYXY", canvas_size=MASK.shape)
    image = tv_tensors.Image(torch.from_numpy(IMAGE).permute(2, 0, 1))
    theirs = v2.Compose(SETTLED[name](v2))
    mask = theirs(tv_tensors.Mask(MASK))
    for each in theirs.transforms:
        each.padding_mode = "constant"  # it takes no other with boxes
    _, boxes = theirs(image, boxes)
    warps = name.endswith(("rotation", "affine"))  # a point on a pixel's edge may round either way
    assert ours["mask"].shape == mask.shape and ours["mask"].dtype == np.uint8
    assert (ours["mask"] != mask.numpy()).mean() <= (0.002 if warps else 0)
    assert_allclose(ours["boxes"], boxes, atol=0.5 if "expanded" in name else 1e-3)
    assert ours["boxes"].dtype == np.float32 and ours["boxes_length"] == len(BOXES)


def test_targets_share_the_images_random_draws(device):
    x1, y1, x2, y2 = box = [22, 12, 48, 33]
    mask = np.zeros((HEIGHT, WIDTH), np.int64)
    mask[y1:y2, x1:x2] = 7
    fields = {"image": np.uint8([mask * 30] * 40), "mask": np.stack([mask] * 40)}
    augment = [
        ops.RandomResizedCrop(60, scale=(0.4, 1)),
        ops.RandomApply([ops.RandomRotation((90, 90))]),
        ops.RandomHorizontalFlip(),
        ops.RandomCrop(56, padding=3),
    ]
    source = pinfeed.open(fields | {"boxes": np.int16([[box]] * 40)}, **ROLES, augment=augment)
    (batch,) = DataLoader(source, 40, device=device)
    images, masks, boxes = (batch[name].numpy() for name in ("image", "mask", "boxes"))
    assert masks.dtype == np.int64 and set(np.unique(masks)) == {0, 7}
    assert ((images > 105) != (masks > 0)).mean((1, 2)).max() < 0.06
    assert len(np.unique(boxes, axis=0)) > 30
    for mask, (box,) in zip(masks, boxes, strict=True):
        ys, xs = mask.nonzero()
        assert_allclose(box, [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], atol=1.01)


def test_targets_follow_ops_that_the_device_runs():
    augment = [ops.RandomResizedCrop(32), ops.RandomRotation(40), ops.ColorJitter(0.4)]
    source = in_memory(6, augment=augment, views=2)
    (wanted,) = DataLoader(source, 6)
    loader = DataLoader(source, 6, device="opencl", device_transforms=True, transfer="staged")
    (batch,) = loader
    assert loader.stats()["device_transforms"]
    for name in wanted:
        assert_array_equal(batch[name], wanted[name])


def test_targets_follow_a_second_stage_of_ops():
    """As pinfeed_source_augment() adds one. Python opens the data anew."""
    flipped = in_memory(augment=ops.RandomHorizontalFlip(1))
    native = flipped._native.augment(Settings({"op": "center-crop:size=45,30"}).native())
    sample = one(pinfeed.Source(native, lambda: flipped))
    assert_array_equal(sample["mask"], MASK[:, ::-1][:, 20:50])
    assert_array_equal(sample["boxes"][:, 0], (WIDTH - BOXES[:, 2] - 20).clip(0, 30))


def test_a_box_that_is_cropped_away_keeps_its_place_and_stays_empty():
    boxes = one(in_memory(augment=[ops.CenterCrop((45, 30)), ops.RandomRotation((30, 30))]))[
        "boxes"
    ]
    assert ((boxes[:, 2:] - boxes[:, :2]).prod(1) > 0).tolist() == [True, False, False, True]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("cache", [False, True])
def test_targets_are_of_the_upright_image_however_it_is_decoded(tmp_path, orientation, cache):
    tags = Image.Exif()
    tags[0x112] = orientation
    stored = np.zeros((400, 640), np.uint8)
    stored[80:200, 64:320] = 200
    jpeg = encoded(Image.fromarray(stored), "JPEG", exif=tags)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(jpeg)))) > 100
    ys, xs = upright.nonzero()
    box = np.float32([[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]])
    # Only its size can tell that a mask is of the stored pixels.
    masks = [upright, stored > 0 if orientation > 4 else upright]
    samples = [{"jpg": jpeg, "mask.npy": encoded(m), "boxes.npy": encoded(box)} for m in masks]
    shard = write_shard(tmp_path / "a.tar", samples)
    loader = DataLoader(shard, 2, **ROLES, resize=(40, 40), flip=True, cache=cache)
    for batch in [*loader, *loader]:
        assert_array_equal(batch["mask"], batch["image"].numpy()[..., 0] > 100)
        for mask, (box,) in zip(batch["mask"].numpy(), batch["boxes"].numpy(), strict=True):
            ys, xs = mask.nonzero()
            assert_allclose(box, [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1], atol=1e-4)


FEW = MASK % 4
STORED = {
    "palette": (encoded(with_palette(MASK), transparency=3), MASK),
    "palette of two bits": (encoded(with_palette(FEW), bits=2), FEW),
    "grey": (encoded(Image.fromarray(MASK)), MASK),
    "grey with alpha": (encoded(Image.fromarray(MASK).convert("LA")), MASK),
    "one bit": (encoded(Image.fromarray(MASK > 99)), np.uint8(MASK > 99)),
    "16 bits": (encoded(Image.fromarray(MASK * np.uint16(300))), MASK * np.uint16(300)),
    "grey as RGB": (encoded(Image.fromarray(IMAGE)), MASK),
    "BMP": (encoded(with_palette(MASK), "BMP"), MASK),
    "GIF": (encoded(with_palette(MASK), "GIF", optimize=False), MASK),
    "TIFF": (encoded(with_palette(MASK), "TIFF"), MASK),
    "16-bit TIFF": (encoded(Image.fromarray(MASK + np.uint16(900)), "TIFF"), MASK + np.uint16(900)),
    "PBM": (encoded(Image.fromarray(MASK > 99), "PPM"), np.uint8(MASK > 99)),
    "WebP": (encoded(Image.fromarray(MASK), "WEBP", lossless=True), MASK),
}


@pytest.mark.parametrize("name", STORED)
def test_a_mask_file_gives_its_class_numbers(tmp_path, name):
    content, classes = STORED[name]
    folders = write_folders(tmp_path, image=[encoded(Image.fromarray(IMAGE))], mask=[content])
    assert_array_equal(one(pinfeed.open(folders, masks="mask"))["mask"], classes, strict=True)


@pytest.mark.parametrize("on_device", [False, True])
def test_masks_of_mixed_size_and_depth_are_padded_with_their_images(tmp_path, device, on_device):
    masks = [MASK[:20, :33], MASK[:27, :9] + np.uint16(256)]
    images = [encoded(Image.fromarray(np.uint8(mask))) for mask in masks]
    folders = write_folders(
        tmp_path, image=images, mask=[encoded(Image.fromarray(m)) for m in masks]
    )
    options = dict(device=device, device_transforms=on_device, transfer="staged", pad_divisor=8)
    (batch,) = DataLoader(pinfeed.open(folders, masks="mask", mask_fill=999), 2, **options)
    wanted = np.full((2, 32, 40), 999, np.uint16)
    wanted[0, :20, :33], wanted[1, :27, :9] = masks
    assert_array_equal(batch["mask"], wanted, strict=True)
    assert batch["image"].shape == (2, 32, 40, 3)
    assert_array_equal(batch["mask_size"], batch["image_size"])


def test_the_fill_is_the_masks_own():
    augment = [ops.Pad(9, fill=7), ops.CenterCrop(80), ops.RandomRotation((45, 45), fill=9)]
    mask = one(in_memory(mask=MASK * 0, mask_fill=255, augment=augment))["mask"]
    assert set(np.unique(mask)) == {0, 255} and abs((mask == 0).sum() - MASK.size) < 30


@pytest.mark.parametrize("layout", ["shard", "folders"])
def test_arrays_of_each_sample_may_differ_in_length(tmp_path, layout):
    counts = [0, 3, 0, 1]
    boxes = [BOXES[:count] if count else np.array([]) for count in counts]
    files = {
        "png": [encoded(Image.fromarray(IMAGE))] * 4,
        "boxes.npy": [*map(encoded, boxes)],
        "labels.npy": [encoded(np.array([*range(1, 1 + count)])) for count in counts],
    }
    inputs = write_shard(
        tmp_path / "a.tar", [{k: v[i] for k, v in files.items()} for i in range(4)]
    )
    if layout == "folders":
        inputs = write_folders(tmp_path, image=files["png"], boxes=[], labels=[])
        for name in "boxes", "labels":
            for number, content in enumerate(files[f"{name}.npy"]):
                (inputs[name] / f"{number}.npy").write_bytes(content)
    (batch,) = DataLoader(pinfeed.open(inputs, boxes="boxes", resize=(90, 140)), 4)
    assert batch["boxes_length"].tolist() == batch["labels_length"].tolist() == counts
    assert_array_equal(batch["boxes"].numpy()[1], BOXES[:3] * 2)
    assert batch["labels"].tolist() == [[0, 0, 0], [1, 2, 3], [0, 0, 0], [1, 0, 0]]


def test_targets_follow_once_wherever_the_options_are_given(tmp_path):
    folders = write_folders(
        tmp_path, image=[encoded(Image.fromarray(IMAGE))], mask=[encoded(Image.fromarray(MASK))]
    )
    flip, boxes = dict(augment=ops.RandomHorizontalFlip(1)), {"boxes": Sequences([BOXES])}
    images, masks = pinfeed.open(folders["image"]), pinfeed.open(mask=folders["mask"])
    ways = [
        (pinfeed.open(folders, boxes, **ROLES, **flip), {}),
        (pinfeed.open(folders, boxes, **ROLES), flip),
        (pinfeed.open(folders, boxes), ROLES | flip),
        (pinfeed.open(pinfeed.open(folders, masks="mask", **flip), boxes, boxes="boxes"), {}),
        (pinfeed.open({"mask": folders["mask"], "x": IMAGE[None]}, boxes, **ROLES, **flip), {}),
        (pinfeed.join(images, masks, pinfeed.open(boxes)).subset([0]), ROLES | flip),
        (pinfeed.concat(in_memory(), in_memory()).subset([1]), flip),
        (pickle.loads(pickle.dumps(in_memory(**flip))), {}),
    ]
    for source, options in ways:
        sample = one(source, **options)
        assert_array_equal(sample["image" if "image" in sample else "x"], IMAGE[:, ::-1])
        assert_array_equal(sample["mask"], MASK[:, ::-1])
        assert_array_equal(sample["boxes"][:, 0], WIDTH - BOXES[:, 2])


@pytest.mark.parametrize("bad", ["image", "mask", "size"])
def test_a_bad_sample_is_named_or_skipped(tmp_path, bad):
    files = {"image": [encoded(Image.fromarray(IMAGE))] * 3, "mask": [STORED["grey"][0]] * 3}
    if bad == "size":
        files["mask"][1] = encoded(Image.fromarray(MASK[:40]))
    else:
        files[bad][1] = files[bad][1][:200]
    inputs = write_folders(tmp_path, **files), {"boxes": Sequences([BOXES] * 3)}
    with pytest.raises(pinfeed.DataError, match=r"1\.png|sample 1: the mask is 40x70.* is 45x70"):
        list(DataLoader(pinfeed.open(*inputs, **ROLES), 3))
    with pytest.warns(pinfeed.PinfeedWarning):
        (batch,) = DataLoader(pinfeed.open(*inputs, **ROLES, on_error="skip", views=2), 3)
    assert batch["boxes1_length"].tolist() == [4, 0, 4]
    assert_array_equal(batch["mask1"], [MASK, MASK * 0, MASK])
    assert not batch["image0"].numpy()[1].any()


@pytest.mark.parametrize(
    "options, message",
    [
        (dict(masks="masc"), 'no field "masc"'),
        (dict(masks=["mask", "boxes"]), "one role"),
        (dict(image_field=["image", "mask"], flip=True), "one role"),
        (dict(mask_fill=-1), "cannot hold"),
        (dict(mask=np.arange(5)), "a height, a width"),
        (dict(boxes=BOXES[:, :3]), "N x 4"),
        (dict(boxes=np.float32([[9, 9, 2, 2]])), r"box 0 is \(9, 9, 2, 2\).* not a width"),
        (dict(boxes=BOXES * np.nan), "box 0 is"),
        (dict(views=2, view_op="2:random-invert"), "from 0 to 1"),
        (dict(view_op="0:random-invert"), "views"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(pinfeed.Error, match=message):
        one(in_memory(**options))


def test_a_mask_of_colours_is_refused(tmp_path):
    colours = [encoded(with_palette(MASK).convert("RGB"))]
    with pytest.raises(pinfeed.DataError, match=r"mask/0\.png: the mask has colours"):
        one(pinfeed.open(write_folders(tmp_path, image=colours, mask=colours), masks="mask"))


def test_forgotten_targets_get_a_warning_that_names_the_option(tmp_path):
    photo, grey, palette = encoded(Image.fromarray(IMAGE)), STORED["grey"][0], STORED["palette"][0]
    at = write_folders(tmp_path, image=[photo], grey=[grey], palette=[palette])

    def warned(*inputs, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            one(pinfeed.open(*inputs), **options)
        return " ".join(str(warning.message) for warning in caught)

    assert "masks='y'" in warned(at["image"], {"y": at["palette"]}).replace("=y", "='y'")
    assert "blended" in warned(at["image"], {"y": at["grey"]}, resize=20)
    assert "blended" in warned({"x": IMAGE[None], "seg": MASK[None]}, image_field="seg", resize=9)
    assert "does not follow" in warned(at["image"], {"y": MASK[None]}, flip=True)
    assert "boxes=" in warned(at["image"], {"bbox": BOXES[None]}, flip=True)
    assert not warned(at["image"], {"y": at["grey"]}, flip=True)
    assert not warned(at["image"], {"y": MASK[None]}, augment=ops.RandomInvert())
    assert not warned(at["image"], {"y": MASK[None]}, flip=True, image_field="y")
    assert not warned(at["image"], {"y": np.ones((1, 77, 64), "f4")}, flip=True)
    assert not warned({"scan": at["grey"]}, resize=20)


def test_a_function_among_the_ops_gets_a_warning():
    with pytest.warns(pinfeed.PinfeedWarning, match="do not follow a function"):
        sample = one(in_memory(views=[[], [lambda image, _: 255 - image]]))
    assert_array_equal(sample["image1"], 255 - IMAGE)
    assert_array_equal(sample["mask1"], MASK)


@pytest.mark.parametrize("stored", ["array", "jpeg", "cached"])
def test_views_are_independent_draws_and_the_first_is_the_usual_one(tmp_path, stored):
    data = {"image": np.stack([IMAGE] * 3)}
    if stored != "array":
        data = write_folders(tmp_path, image=[encoded(Image.fromarray(IMAGE), "JPEG")] * 3)
    options = dict(
        random_resized_crop=24, flip=True, **{"cache": True} if stored == "cached" else {}
    )
    source = pinfeed.open(data, {"y": np.arange(3)}, **options)
    (usual,) = DataLoader(source, 3, mean=100)
    (batch,) = DataLoader(source, 3, views=3, mean=100)
    assert list(batch) == ["image0", "image1", "image2", "y"] and batch["y"].tolist() == [0, 1, 2]
    assert_array_equal(batch["image0"], usual["image"], strict=True)
    crops = np.concatenate([batch[f"image{view}"] for view in range(3)])
    assert crops.dtype == np.float32 and len(np.unique(crops, axis=0)) == 9


def test_each_view_has_its_own_ops_targets_and_transform(tmp_path):
    large = Image.fromarray(IMAGE).resize((WIDTH * 8, HEIGHT * 8))
    folders = write_folders(tmp_path, image=[encoded(large, "JPEG")])
    lists = [[ops.Resize((20, 30))], [ops.CenterCrop((360, 100)), ops.Grayscale()], []]
    source = pinfeed.open(folders, {"boxes": BOXES[None] * 8}, boxes="boxes", views=lists)
    assert source.fields["boxes2"].view_of == "boxes" and source.fields["boxes2"].role == "boxes"
    transforms = {"image": pinfeed.Transform(layout="chw"), "image2": pinfeed.Transform()}
    sample = one(source, transforms=transforms)
    whole = np.asarray(Image.open(folders["image"] / "0.png"))
    assert sample["image0"].shape == (3, 20, 30)
    assert_allclose(sample["image1"][0], whole[:, 230:330, 0], atol=1)  # so it was not reduced
    assert_array_equal(sample["image2"], whole)
    assert_allclose(sample["boxes0"], BOXES * ([30 / WIDTH, 20 / HEIGHT] * 2), rtol=1e-6)
    assert_array_equal(sample["boxes1"][:, ::2], (BOXES[:, ::2] * 8 - 230).clip(0, 100))
