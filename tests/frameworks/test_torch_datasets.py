"""torch's and torchvision's datasets in C, against torch's own loader."""

import contextlib
import copy
import os
import pickle
import random

import numpy as np
import pinfeed
import pytest
import torch
from PIL import Image
from pinfeed.torch import DataLoader
from torch.utils import data
from torchvision import datasets, models, transforms
from torchvision.transforms import v2

pytestmark = pytest.mark.filterwarnings("error::pinfeed.PinfeedWarning", "ignore:.*ToTensor")
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
LEVEL = 1 / 255 / min(STD)


def picture(seed, height=40, width=40):
    coarse = np.random.default_rng(seed).integers(0, 256, (5, 5, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)


def v1_recipe(*steps):
    return transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(MEAN, STD)])


def v2_recipe(*steps):
    to_floats = v2.ToDtype(torch.float32, scale=True)
    return v2.Compose([v2.ToImage(), *steps, to_floats, v2.Normalize(MEAN, STD)])


CROP = v1_recipe(transforms.CenterCrop(24))


@pytest.fixture
def root(tmp_path):
    for number in range(10):
        path = tmp_path / f"class {number % 3}" / f"a=b:[{number}]*\\.{('jpg', 'png')[number % 2]}"
        path.parent.mkdir(exist_ok=True)
        exif = Image.Exif()
        exif[0x112] = number % 8 + 1
        picture(number, 40 + number, 50).save(path, exif=exif)
    return tmp_path


def in_memory(kind, transform, **members):
    """Without the files that its constructor checks."""
    dataset = kind.__new__(kind)
    vars(dataset).update(transform=transform, target_transform=None, **members)
    return dataset


def cifar(transform=CROP, kind=datasets.CIFAR10, targets=None):
    planes = np.stack([np.asarray(picture(i, 32, 32)).transpose(2, 0, 1) for i in range(10)])
    targets = [*range(10)] if targets is None else targets
    return in_memory(kind, transform, data=planes.transpose(0, 2, 3, 1), targets=targets)


def mnist(transform, kind=datasets.FashionMNIST, **members):
    pixels = torch.from_numpy(np.stack([np.asarray(picture(i, 28, 28))[..., 0] for i in range(10)]))
    return in_memory(kind, transform, **{"data": pixels, "targets": torch.arange(10)} | members)


def assert_same(ours, theirs, tolerance=1e-5):
    assert type(ours) is type(theirs)
    if isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(theirs, torch.Tensor):
        assert ours.is_contiguous()
        atol = tolerance if theirs.ndim >= 3 else 0
        torch.testing.assert_close(ours, theirs, atol=atol, rtol=0)
    else:
        assert ours == theirs


def epochs(loader, count=2):
    torch.manual_seed(5)
    return [list(loader) for _ in range(count)]


def check(dataset, tolerance=1e-5, **options):
    options = options or {"batch_size": 4, "shuffle": True}
    loader = DataLoader(dataset, **options)
    assert loader.native
    assert loader.dataset is dataset
    theirs = data.DataLoader(dataset, **options)
    assert len(loader) == len(theirs)
    assert_same(epochs(loader), epochs(theirs), tolerance)


def test_a_folder_gives_torchs_batches_and_ignores_exif(root):
    check(datasets.ImageFolder(root, CROP), 1.01 * LEVEL)


def test_a_folder_follows_its_samples_and_not_its_targets(root):
    class Odd(datasets.ImageFolder):
        def find_classes(self, directory):
            return ["class 1"], {"class 1": -7}

    check(Odd(root, CROP), 1.01 * LEVEL)
    dataset = datasets.ImageFolder(root, CROP)
    dataset.samples = [(path, label / 2) for path, label in dataset.samples[::-2]]
    check(dataset, 1.01 * LEVEL)


GREY = transforms.Compose([transforms.ToTensor(), transforms.Normalize((0.13,), (0.3,))])
PLANES = np.random.default_rng(0).integers(0, 256, (10, 3, 32, 32), np.uint8)
DIGITS = torch.arange(80).view(10, 8)


@pytest.mark.parametrize(
    "make",
    [
        cifar,
        lambda: cifar(kind=datasets.CIFAR100),
        lambda: in_memory(datasets.SVHN, CROP, data=PLANES[::-1, ::-1, 1:], labels=[0] * 10),
        lambda: mnist(GREY),
        lambda: mnist(GREY, datasets.EMNIST, targets=np.arange(10, dtype=np.uint8)),
        lambda: mnist(GREY, datasets.QMNIST, targets=DIGITS, compat=True),
        lambda: mnist(GREY, datasets.QMNIST, targets=DIGITS, compat=False),
        lambda: in_memory(datasets.USPS, GREY, data=PLANES[:, 0], targets=[*range(10)]),
        lambda: in_memory(datasets.SVHN, CROP, data=PLANES, labels=np.arange(10)),
        lambda: in_memory(datasets.STL10, CROP, data=PLANES, labels=np.arange(10, dtype="u1")),
        lambda: cifar(targets=np.arange(10, dtype="i4")),
        lambda: data.TensorDataset(DIGITS.T, torch.rand(8, 2).bfloat16(), torch.rand(8) > 0.5),
        lambda: data.TensorDataset(torch.ones(1, 3).double().expand(9, 3)),
        lambda: data.random_split(cifar(), [7, 3])[0],
        lambda: data.Subset(data.Subset(cifar(), torch.tensor([-1, 3, 3, 0])), range(1, 4)),
        lambda: cifar() + data.Subset(cifar(v1_recipe(v2.CenterCrop(24), v2.RandomInvert(0))), [1]),
    ],
)  # fmt: skip
def test_arrays_give_torchs_batches(make):
    check(make(), batch_size=4)


def test_files_and_arrays_are_concatenated(root):
    check(datasets.ImageFolder(root, CROP) + cifar(), 1.01 * LEVEL)


@pytest.mark.parametrize(
    "steps",
    [
        [transforms.ToTensor()],
        [transforms.PILToTensor()],
        [v2.ToImage()],
        [models.ResNet18_Weights.DEFAULT.transforms(crop_size=24, resize_size=32)],
        [v2.ToImage(), torch.nn.Sequential(v2.CenterCrop(8), torch.nn.Identity())],
        [v2.ToTensor(), v2.Normalize([0.5], [0.5]), v2.Normalize(MEAN, STD), v2.ToPureTensor()],
        [v2.PILToTensor(), v2.ToDtype(torch.float32), v2.Normalize([128], [64])],
        [transforms.PILToTensor(), transforms.ConvertImageDtype(torch.float32)],
        [v2.ToImage(), v2.ToDtype(torch.uint8, scale=True), v2.Identity(), v2.ToDtype(torch.half)],
        [transforms.ToTensor(), transforms.CenterCrop(36)],
        [v1_recipe(), transforms.RandomVerticalFlip(1)],
    ],
)
def test_types_and_ranges(steps):
    check(cifar(transforms.Compose(steps)), batch_size=4)


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 3, "shuffle": True, "drop_last": True},
        {"batch_size": 3, "shuffle": True, "num_workers": 1, "persistent_workers": True},
        {"batch_size": 3, "sampler": data.WeightedRandomSampler(range(1, 11), 25)},
        {"batch_size": 3, "sampler": data.DistributedSampler(range(10), 3, 1)},
        {"batch_size": 3, "sampler": [-1, np.int64(2), torch.tensor(4), 0]},
        {"batch_sampler": [[1], [0] * 30, [3, 2]]},
        {"batch_size": 3, "sampler": []},
        {"batch_size": 4, "collate_fn": lambda samples: samples},
    ],
)
def test_samplers_and_collation_are_torchs(options):
    check(cifar(v2_recipe()), **options)


def test_augmentation_follows_torchs_seed():
    loader = DataLoader(cifar(v1_recipe(transforms.RandomCrop(8))), 10, native=True)
    first, second = epochs(loader)
    assert not torch.equal(first[0][0], second[0][0])
    for same in (loader, copy.deepcopy(loader), pickle.loads(pickle.dumps(loader))):
        assert_same(epochs(same), [first, second], 0)
    torch.manual_seed(6)
    assert not torch.equal(next(iter(loader))[0], first[0][0])


def test_a_seed_decides_the_augmentation_too():
    dataset = cifar(v1_recipe(transforms.RandomCrop(8)))
    first, second = (DataLoader(dataset, 10, seed=1, native=True) for _ in range(2))
    earlier, later = list(first), list(first)
    assert not torch.equal(earlier[0][0], later[0][0])
    second.sampler.set_epoch(1)
    assert_same(list(second), later, 0)


def test_each_epoch_sees_the_dataset_as_it_is_then():
    dataset = cifar(v1_recipe(transforms.CenterCrop(8)))
    subset = data.Subset(dataset, [0, 1, 2])
    loader = DataLoader(subset, 2)
    for edit in (
        lambda: None,
        lambda: setattr(dataset.transform.transforms[0], "size", (12, 12)),
        lambda: dataset.targets.reverse(),
        lambda: dataset.data[1].fill(7),
        lambda: setattr(dataset, "data", dataset.data[::-1].copy()),
        lambda: subset.indices.append(9),
    ):
        edit()
        assert_same(list(loader), list(data.DataLoader(subset, 2)))
        assert loader.native
    dataset.target_transform = float
    with pytest.warns(pinfeed.PinfeedWarning, match="target_transform"):
        assert_same(list(loader), list(data.DataLoader(subset, 2)))
    assert not loader.native


def test_two_iterators_are_independent():
    loader = DataLoader(cifar(), 3)
    for (_, first), (_, second) in zip(loader, loader, strict=True):
        assert first.tolist() == second.tolist()


class Doubled(datasets.CIFAR10):
    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        return image * 2, label


class Batched(datasets.CIFAR10):
    def __getitems__(self, indices):
        return [self[0] for _ in indices]


class Never(transforms.RandomHorizontalFlip):
    def forward(self, image):
        return image


def hooked():
    flip = v2.RandomHorizontalFlip(0)
    flip.register_forward_hook(lambda *arguments: arguments[-1] // 2)
    return flip


def patched(transform, **members):
    vars(transform).update(members)
    return cifar(v2_recipe(transform))


def edit_labels(worker):
    data.get_worker_info().dataset.targets.reverse()


def seed_worker(worker):
    random.seed(torch.initial_seed() % 2**32)


FLOATS = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])
CANNOT = {
    "Doubled has a __getitem__": lambda root: cifar(kind=Doubled),
    "Batched has a __getitems__": lambda root: data.Subset(cifar(kind=Batched), [1, 2]),
    "Never is unknown": lambda root: cifar(v1_recipe(Never(1))),
    "Lambda": lambda root: cifar(v1_recipe(transforms.Lambda(lambda image: image.rotate(90)))),
    "hook": lambda root: cifar(v2_recipe(hooked())),
    "make_params": lambda root: patched(v2.RandomInvert(), make_params=lambda inputs: {}),
    "changed ratio": lambda root: patched(v2.RandomResizedCrop(8), ratio=(1, 1)),
    "target_transform": lambda root: datasets.ImageFolder(root, CROP, lambda label: label + 1),
    "loader of its own": lambda root: datasets.ImageFolder(root, CROP, loader=Image.open),
    "mixed sizes": lambda root: datasets.ImageFolder(root, transforms.ToTensor()),
    "lanczos": lambda root: cifar(v1_recipe(transforms.Resize(9, Image.Resampling.LANCZOS))),
    "float64": lambda root: cifar(v2.Compose([v2.ToImage(), v2.ToDtype(torch.float64)])),
    "RandomInvert is applied to float": lambda root: cifar(v2.Compose([CROP, v2.RandomInvert(1)])),
    "CenterCrop is applied to float32": lambda root: cifar(v2.Compose([CROP, v2.CenterCrop(40)])),
    "differ in their types or normalising": lambda root: cifar(v1_recipe()) + cifar(FLOATS),
    "labels are str": lambda root: cifar(targets=["a"] * 10),
    "tensor 0": lambda root: data.TensorDataset(torch.ones(3, requires_grad=True)),
    "list has": lambda root: [1, 2, 3],
}  # fmt: skip


@pytest.mark.parametrize("reason", CANNOT)
def test_whatever_might_differ_is_left_to_torch(reason, root):
    dataset = CANNOT[reason](root)
    with pytest.warns(pinfeed.PinfeedWarning, match=reason) as said:
        batches = epochs(loader := DataLoader(dataset))
    assert [each.filename for each in said] == [__file__]
    assert not loader.native
    assert_same(batches, epochs(data.DataLoader(dataset)), 0)
    with pytest.raises(pinfeed.UnsupportedError, match=reason):
        DataLoader(dataset, native=True)
    assert not DataLoader(dataset, native=False).native


def test_to_tensor_follows_torchs_default_dtype():
    torch.set_default_dtype(torch.bfloat16)
    try:
        check(cifar(transforms.ToTensor()), 1 / 255, batch_size=4)
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_worker_init_fn_must_only_seed():
    assert DataLoader(cifar(), num_workers=1, worker_init_fn=seed_worker).native
    with pytest.warns(pinfeed.PinfeedWarning, match="edit_labels"):
        assert not DataLoader(cifar(), num_workers=1, worker_init_fn=edit_labels).native


def test_opting_out_gives_torchs_draws():
    dataset = cifar(v1_recipe(transforms.RandomCrop(8)))
    assert_same(
        epochs(DataLoader(dataset, 4, native=False)), epochs(data.DataLoader(dataset, 4)), 0
    )


@pytest.mark.parametrize("native", [None, True, False])
def test_trainers_rebuild_the_loader(native):
    from accelerate.data_loader import prepare_data_loader
    from lightning.pytorch.utilities.data import _update_dataloader

    loader = DataLoader(dataset := cifar(), 2, native=native)
    sampler = data.DistributedSampler(dataset, 2, 1, shuffle=False)
    expected = list(data.DataLoader(dataset, 2, sampler=sampler))
    rebuilt = _update_dataloader(loader, sampler)
    assert (rebuilt.native, vars(rebuilt)["native"]) == (loader.native, native)
    assert_same(list(rebuilt), expected)
    if native:
        with pytest.raises(pinfeed.UnsupportedError, match="Accelerate"):
            prepare_data_loader(loader)
        return
    with pytest.warns(match="Accelerate") if native is None else contextlib.nullcontext():
        prepared = prepare_data_loader(loader, num_processes=2, process_index=1)
    assert [labels.tolist() for _, labels in prepared] == [[2, 3], [6, 7], [0, 1]]


def turned_tiff(path):
    picture(0).save(path, "TIFF", tiffinfo={0x112: 6})


def deep_png(path):
    Image.fromarray(np.arange(1600, dtype=np.uint16).reshape(40, 40)).save(path, "PNG")


@pytest.mark.parametrize(
    "write", [turned_tiff, deep_png, lambda path: picture(0).save(path, "PCX")]
)
def test_the_dataset_makes_a_batch_that_pillow_reads_otherwise(write, root):
    dataset = datasets.ImageFolder(root, CROP)
    write(dataset.samples[5][0])
    with pytest.warns(pinfeed.PinfeedWarning, match="a batch is made by the dataset") as said:
        check(dataset, 1.01 * LEVEL)
    assert len(said) == 1
    with pytest.raises(pinfeed.UnsupportedError, match="class 1"):
        list(DataLoader(dataset, 4, native=True))


def test_errors_are_the_datasets_own_and_spare_other_batches(root):
    dataset = datasets.ImageFolder(root, CROP)
    os.remove(dataset.samples[1][0])
    batches = iter(DataLoader(dataset, batch_sampler=[[0, 1], [10], [9]]))
    for error in FileNotFoundError, IndexError:
        with pytest.raises(error):
            next(batches)
    assert [labels.tolist() for _, labels in batches] == [[2]]


@pytest.mark.parametrize("native", [True, False])
def test_channels_last(native, monkeypatch):
    dataset, copies = cifar(), []
    contiguous = torch.Tensor.contiguous

    def watched(tensor, **format):
        copies.append(not tensor.is_contiguous(**format))
        return contiguous(tensor, **format)

    monkeypatch.setattr(torch.Tensor, "contiguous", watched)
    ((images, _),) = DataLoader(dataset, 10, native=native, channels_last=True)
    assert images.is_contiguous(memory_format=torch.channels_last)
    assert copies[-1] != native
    torch.testing.assert_close(images, torch.stack([image for image, _ in dataset]))
