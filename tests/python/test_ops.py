"""pinfeed.ops, and augment= on each kind of source."""

import ast
import inspect
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from pinfeed import DataLoader, ops

X = np.random.default_rng(0).integers(0, 256, (6, 8, 10, 3), np.uint8)
MASKS = 255 - X
Y = np.arange(6)
MIRROR, CROP = ops.RandomHorizontalFlip(1), ops.CenterCrop((4, 6))
CROPPED = X[:, 2:6, 2:8]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pictures").mkdir()
    for number, image in enumerate(X):
        Image.fromarray(image).save(f"pictures/{number}.png")
    for name, array in {"x": X, "masks": MASKS, "y": Y}.items():
        np.save(name, array)


def load(dataset, **options):
    (batch,) = DataLoader(dataset, 6, **options)
    return {name: tensor.numpy() for name, tensor in batch.items()}


def test_the_classes_and_their_stubs_follow_the_schemas(cli):
    stub = ast.parse(Path(ops.__file__).with_suffix(".pyi").read_text())
    declared = {node.name: node.body for node in stub.body if isinstance(node, ast.ClassDef)}
    listed = cli.json("ops")["ops"]
    assert set(declared) == set(ops.__all__)
    assert len(ops.__all__) == len(listed) + 1
    for op in listed:
        name = op["name"].title().replace("-", "")
        arguments = [argument["name"] for argument in op["arguments"]]
        assert list(inspect.signature(getattr(ops, name)).parameters) == arguments
        assert [member.target.id for member in declared[name]] == arguments
    defaults = inspect.signature(ops.RandomResizedCrop).parameters
    assert (defaults["scale"].default, defaults["ratio"].default) == ((0.08, 1), (3 / 4, 4 / 3))


def test_an_op_is_a_value():
    op = ops.RandomResizedCrop((4, 6), scale=(0.2, 1))
    assert pickle.loads(pickle.dumps(op)) == op != ops.RandomResizedCrop((4, 6))
    assert str(op).startswith("random-resized-crop:size=4,6:scale=0.2,1:")
    assert repr(MIRROR) == "RandomHorizontalFlip(p=1)"


def test_bad_ops_are_refused_at_once():
    with pytest.raises(pinfeed.ArgumentError, match="`p` takes a number from 0 up to 1"):
        ops.RandomHorizontalFlip(2)
    with pytest.raises(pinfeed.ArgumentError, match="size"):
        ops.CenterCrop(None)
    with pytest.raises(TypeError, match="size"):
        ops.CenterCrop()
    with pytest.raises(pinfeed.ArgumentError, match="pinfeed.ops"):
        DataLoader("x.npy", augment=[ops.Resize])
    with pytest.raises(pinfeed.ArgumentError, match="augment needs a path"):
        DataLoader([1, 2], augment=[MIRROR])


SOURCES = {
    "array": lambda **options: pinfeed.open(y=Y, image=X, **options),
    "files": lambda **options: pinfeed.open(y="y.npy", image="x.npy", **options),
    "array and file": lambda **options: pinfeed.open(y="y.npy", image=X, **options),
    "file and array": lambda **options: pinfeed.open(y=Y, image="x.npy", **options),
    "array and other images": lambda **options: pinfeed.open(m="masks.npy", image=X, **options),
    "folder": lambda **options: pinfeed.open("pictures", **options),
    "folder and array": lambda **options: pinfeed.open("pictures", x=MASKS, **options),
    "joined": lambda **options: pinfeed.open(
        pinfeed.join(pinfeed.open(m="masks.npy"), pinfeed.open("pictures")).subset(Y), **options
    ),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_the_ops_reach_the_images_and_nothing_else(kind):
    source = SOURCES[kind]
    expected = load(source()) | {"image": CROPPED[:, :, ::-1]}
    expected.pop("image_size", None)
    for got in [
        load(source(augment=[CROP, MIRROR])),
        load(source(), augment=[CROP, MIRROR]),
        load(source(augment=CROP), augment="random-horizontal-flip:p=1"),
        load(pickle.loads(pickle.dumps(source(augment=[CROP, MIRROR])))),
    ]:
        assert got.keys() == expected.keys()
        for name, array in expected.items():
            assert_array_equal(got[name], array)


def test_random_ops_give_the_commands_batches(cli):
    written = ["--op", "random-crop:size=8:padding=2", "--op", "random-vertical-flip"]
    cli("run", "x.npy", *written, "--seed", 5, "--save", "saved")
    augment = [ops.RandomCrop(8, padding=2), ops.RandomVerticalFlip()]
    for dataset in ("x.npy", pinfeed.open(X)):
        got = load(dataset, augment=augment, seed=5)["x"]
        assert_array_equal(got, np.load("saved/x/000000.npy"))
    assert not np.array_equal(got, load("x.npy", augment=augment, seed=6)["x"])


@pytest.mark.parametrize("masks", [MASKS, "masks.npy"], ids=["array", "file"])
def test_an_image_field_follows_the_images(masks):
    source = pinfeed.open("pictures", m=masks, image_field="m", augment=ops.RandomCrop(4))
    for batch in load(source), load(source, augment=[ops.RandomHorizontalFlip()]):
        assert batch["m"].shape == (6, 4, 4, 3)
        assert_array_equal(batch["m"], 255 - batch["image"])


@pytest.mark.parametrize("name", ["augment", "image_field", "op", "transform_field"])
@pytest.mark.parametrize("value", [Y, list(Y), "y.npy", Path("y.npy"), ["y.npy"]], ids=repr)
def test_a_field_may_have_the_name_of_a_newer_option(name, value):
    assert_array_equal(load(pinfeed.open(x=X, **{name: value}))[name], Y)


def test_image_options_pass_over_a_shards_chosen_array(tmp_path):
    x = np.arange(12, dtype="u1").reshape(1, 3, 4)
    np.save(tmp_path / "0.npy", x[0])
    with tarfile.open(tmp_path / "a.tar", "w") as shard:
        shard.add(tmp_path / "0.npy", "0.npy")
    inputs = {"x": f"{tmp_path}/a.tar:npy", "y": np.arange(1)}
    assert_array_equal(pinfeed.open(**inputs, center_crop=2, cache=True)[0]["x"], x[0])
    later = DataLoader(pinfeed.open(x=inputs["x"]), 1, device="host", center_crop=2, cache=True)
    assert_array_equal(next(iter(later))["x"].numpy(), x)
    flipped = pinfeed.open(**inputs, augment=[ops.RandomHorizontalFlip(1)])
    assert_array_equal(flipped[0]["x"], x[0, :, ::-1])


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """The same images as PNG files, as an .npy file and in memory."""
    folder = tmp_path_factory.mktemp("twins")
    x = np.random.default_rng(0).integers(0, 256, (16, 12, 12, 3), np.uint8)
    for number, image in enumerate(x):
        Image.fromarray(image).save(folder / f"{number:02}.png")
    np.save(folder / "x.npy", x)
    return str(folder), str(folder / "x.npy"), x


def whole(dataset, **options):
    batch = next(iter(DataLoader(dataset, 16, device="host", **options)))
    return {name: tensor.numpy().copy() for name, tensor in batch.items()}


FLIP, SHIFT = [ops.RandomHorizontalFlip()], [ops.RandomCrop(12, padding=2)]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ({"flip": True}, {"flip": True}),
        ({"flip": True}, {"flip": False}),
        ({"augment": FLIP}, {"augment": FLIP}),
        ({"augment": SHIFT}, {"augment": SHIFT}),
        ({"center_crop": 8}, {"resize": 16}),
        ({}, {"augment": SHIFT}),
    ],
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda source: source,
        lambda source: source.subset(range(16)),
        lambda source: pinfeed.concat(source, source),
        lambda source: pinfeed.join(pinfeed.open(y=np.arange(16)), source),
    ],
)
def test_later_options_reach_arrays_as_they_reach_images(twins, first, later, wrap):
    images, *arrays = (
        whole(wrap(pinfeed.open(image=data, **first)), **later)["image"] for data in twins
    )
    for rows in arrays:
        assert_array_equal(rows, images)


def test_a_mask_follows_whenever_it_was_named(twins):
    folder, path, x = twins
    expected = whole(folder, flip=True)["image"]
    assert (expected != x).any()
    both = ["image", "m"]
    for source, later in (
        (pinfeed.open(image=x, m=x, image_field=both), {"augment": FLIP}),
        (pinfeed.open(image=path, m=path, image_field=both), {"augment": FLIP}),
        (pinfeed.open(image=path, m=x, flip=True), {"image_field": both}),
        (pinfeed.open(folder, m=x, flip=True, cache=True), {"image_field": "m"}),
        (pinfeed.open(folder, m=path, flip=True), {"image_field": "m"}),
        (pinfeed.open(folder, m=x, image_field="m"), {"flip": True}),
    ):
        rows = whole(source, **later)
        assert_array_equal(rows["image"], expected)
        assert_array_equal(rows["m"], expected)


def test_ops_never_reach_only_part_of_a_field(twins):
    folder, path, x = twins
    for array in path, x:
        with pytest.raises(pinfeed.DataError, match="concatenated with arrays"):
            pinfeed.open(folder, image=array, augment=FLIP)
        with pytest.raises(pinfeed.DataError, match="already"):
            pinfeed.open(folder, image=array, flip=True, image_field="image")
    with pytest.raises(pinfeed.DataError, match="no such field"):
        pinfeed.open(x=x, image_field="absent")


def test_false_leaves_an_option_out_and_true_is_no_size(twins):
    folder, _, x = twins
    assert len(pinfeed.open(x, resize=False, obs=False, on_error=False, flip=False)) == 16
    with pytest.raises(pinfeed.ArgumentError, match="resize"):
        pinfeed.open(folder, resize=True)
    with pytest.raises(pinfeed.ArgumentError, match="pass a mapping"):
        pinfeed.open(x, obs=np.arange(16))
