"""What test_jax.py runs on four CPU devices."""

import tarfile

import jax
import jax.numpy as jnp
import numpy as np
import pinfeed
import pytest
import scipy.sparse
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pinfeed import _jax_device
from pinfeed.jax import DataLoader

MESH = Mesh(np.array(jax.devices()).reshape(2, 2), ("data", "model"))
ROWS = NamedSharding(MESH, PartitionSpec(("data", "model")))
ROWS_AND_HEIGHT = NamedSharding(MESH, PartitionSpec("data", "model", None, None))
REPLICATED = NamedSharding(MESH, PartitionSpec())

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.integers(0, 256, (48, 6, 7, 3), np.uint8)
LABELS = np.arange(48)
COUNTS = (RANDOM.integers(1, 9, (48, 30)) * (RANDOM.random((48, 30)) < 0.2)).astype(np.float32)
COUNTS[3] = COUNTS[8:12] = 0
NORMALISE = {"mean": [124, 116, 104], "std": [58, 57, 59]}


def source():
    return pinfeed.open(x=IMAGES, y=LABELS)


def compare_with_host(source, field, sharding=ROWS, tolerance=0, **options):
    """Returns the statistics on the device."""
    loader = DataLoader(source, 8, sharding=sharding, **options)
    on_host = pinfeed.DataLoader(source, 8, device="host", **options)
    for batch, wanted in zip(list(loader), on_host, strict=True):
        assert batch[field].sharding == sharding
        assert batch[field].dtype == wanted[field].dtype_name
        assert_allclose(np.asarray(batch[field], np.float32), wanted[field], rtol=tolerance)
    return loader.stats()


def test_sequences_arrive_even_in_a_batch_of_empty_ones():
    rows = [IMAGES[0, 0, :length] for length in (2, 7, 0, 1) * 2 + (0,) * 8]
    compare_with_host(pinfeed.open(x=pinfeed.Sequences(rows)), "x")


@pytest.mark.parametrize("options", [{}, {"num_workers": 0}, {"non_blocking": False}])
@pytest.mark.parametrize("place", [None, jax.devices()[2], ROWS, ROWS_AND_HEIGHT, REPLICATED])
def test_batches_lie_where_they_were_asked_for_and_can_be_kept(place, options):
    loader = DataLoader(source(), 4, sharding=place, prefetch=2, **options)
    batches = list(loader)
    assert loader.native and {type(batch) for batch in batches} == {dict}
    assert_array_equal(np.concatenate([batch["x"] for batch in batches]), IMAGES)
    assert_array_equal(np.concatenate([batch["y"] for batch in batches]), LABELS)
    assert batches[0]["x"].sharding == jax.device_put(IMAGES, place).sharding


def test_a_spec_is_cut_to_the_axes_that_a_field_has():
    batch = next(iter(DataLoader(source(), 8, sharding=ROWS_AND_HEIGHT)))
    assert batch["y"].sharding.spec == PartitionSpec("data")


@pytest.mark.parametrize(
    "sharding, options",
    [
        (ROWS, {"dtype": "bfloat16", "layout": "chw", "swap_rb": True, **NORMALISE}),
        (ROWS_AND_HEIGHT, {"dtype": "float16", "pad_divisor": 4, "pad_value": -1.1, **NORMALISE}),
        (REPLICATED, {"layout": "chw", "pad_divisor": 4, **NORMALISE}),
    ],
)
def test_bytes_cross_as_they_are_and_give_the_hosts_bits(sharding, options):
    stats = compare_with_host(source(), "x", sharding, **options)
    assert stats["device_transforms"] and stats["transferred_bytes"] < 2 * IMAGES.nbytes
    assert not compare_with_host(source(), "x", sharding, device_transforms=False, **options)[
        "device_transforms"
    ]


def test_integers_widen_on_the_device_unless_jax_could_wrap_them():
    for stored, on_device in ("uint16", True), ("int32", True), ("uint32", False):
        values = RANDOM.integers(0, min(np.iinfo(stored).max, 1 << 31), (16, 5), stored)
        loader = DataLoader(pinfeed.open(x=values), 8, sharding=ROWS, dtype="int64")
        assert_array_equal(np.concatenate([batch["x"] for batch in loader]), values)
        assert loader.stats()["device_transforms"] == on_device


def test_a_loop_may_run_under_the_programs_mesh():
    with jax.set_mesh(MESH):
        assert compare_with_host(source(), "x", num_workers=0, **NORMALISE)["device_transforms"]


def test_sparse_rows_expand_on_the_device():
    counts = pinfeed.open(x=scipy.sparse.csr_matrix(COUNTS))
    stats = compare_with_host(counts, "x", shuffle=True)
    assert stats["device_transforms"] and stats["transferred_bytes"] < COUNTS.nbytes
    compare_with_host(counts, "x", tolerance=1e-5, normalize_total=100, log1p=True)


@pytest.mark.filterwarnings("ignore::pinfeed.PinfeedWarning")
@pytest.mark.parametrize("geometry", [{}, {"center_crop": 3}])
def test_images_of_mixed_size_and_a_damaged_one(tmp_path, geometry):
    (tmp_path / "a").mkdir()
    for number, image in enumerate(IMAGES[:8]):
        Image.fromarray(image[number % 3 :, number % 4 :]).save(tmp_path / "a" / f"{number}.png")
    damaged = tmp_path / "a" / "5.png"
    damaged.write_bytes(damaged.read_bytes()[:50])
    images = pinfeed.open(tmp_path, on_error="skip", **geometry)
    stats = compare_with_host(images, "image", **NORMALISE)
    assert stats["skipped"] and stats["device_transforms"] == bool(geometry)


def test_a_step_compiles_once_and_may_take_its_batch_over():
    traces = []

    def step(batch):
        traces.append(1)
        return jax.tree.map(lambda array: array + 1, batch)

    step = jax.jit(step, donate_argnums=0)
    for batches in (
        DataLoader(source(), 8, sharding=ROWS),
        (pinfeed.to_device({"x": IMAGES[:8], "y": y}, ROWS, True) for y in LABELS.reshape(6, 8)),
    ):
        assert_array_equal(np.concatenate([step(each)["y"] for each in batches]), LABELS + 1)
    assert len(traces) == 1


def test_staging_is_not_refilled_before_its_copy(monkeypatch):
    slow = jax.jit(lambda values: values + (jnp.sin(jnp.arange(2e6) + values[0]).max() > 2))
    # This array reads staging itself, and does so late.
    monkeypatch.setattr(
        _jax_device.JaxDriver, "_put", lambda self, values, _: slow(jax.device_put(values))
    )
    rows = pinfeed.open(np.arange(12 * 1024, dtype=np.float32))
    batches = [batch["x"] for batch in DataLoader(rows, 1024, prefetch=2)]
    assert_array_equal(np.concatenate(batches), np.arange(12 * 1024))


def test_a_last_batch_that_cannot_be_cut_is_padded_with_a_warning():
    with pytest.warns(pinfeed.PinfeedWarning, match="last batch's 2 rows") as caught:
        loader = DataLoader(source(), 8, sharding=ROWS, subset=LABELS[:10], index_field=True)
    assert caught[0].filename == __file__
    assert list(loader)[-1]["index"].tolist() == [8, 9] + [-1] * 6
    assert [len(each) for each in DataLoader(range(12), 8, sharding=ROWS)] == [8, 4]
    with pytest.raises(pinfeed.Error, match="cannot cut 2 rows into 4"):
        list(DataLoader(iter(range(10)), 8, sharding=ROWS))
    with pytest.raises(pinfeed.ArgumentError, match="multiple of 4"):
        DataLoader(source(), 6, sharding=ROWS)


def test_integers_that_jax_would_wrap_are_refused():
    wide = pinfeed.open(y=np.array([1, 1 << 40]))
    with pytest.raises(pinfeed.Error, match=f"cannot hold {1 << 40}.*jax_enable_x64"):
        list(DataLoader(wide, 2))
    jax.config.update("jax_enable_x64", True)
    try:
        assert next(iter(DataLoader(wide, 2)))["y"].tolist() == [1, 1 << 40]
    finally:
        jax.config.update("jax_enable_x64", False)


def test_a_table_is_native():
    import pyarrow as pa

    (batch,) = loader = DataLoader(pa.table({"y": [[1, 2], [3]]}), 2)
    assert loader.native and batch["y"].tolist() == [[1, 2], [3, 0]]


def test_a_python_dataset_keeps_its_structure():
    samples = [({"x": image}, "name", number) for number, image in enumerate(IMAGES)]
    loader = DataLoader(samples, 8, sharding=ROWS, dtype="bfloat16", **NORMALISE)
    inputs, names, numbers = next(iter(loader))
    assert not loader.native and list(names) == ["name"] * 8
    assert (inputs["x"].dtype, inputs["x"].sharding, numbers.sharding) == (jnp.bfloat16, ROWS, ROWS)


def test_ann_loader():
    import anndata

    cells = anndata.AnnData(scipy.sparse.csr_matrix(COUNTS), obs={"a": LABELS, "b": -LABELS})
    batch = next(iter(pinfeed.AnnLoader(cells, 16, obs="a", device=ROWS)))
    arrays = batch.X, batch.obs["a"], batch.obs["b"]
    for array, wanted in zip(arrays, (COUNTS, LABELS, -LABELS), strict=True):
        assert array.sharding == ROWS
        assert_array_equal(array, wanted[:16])


@pytest.mark.parametrize("non_blocking", [False, True])
def test_to_device_copies_every_kind_of_array(non_blocking):
    arrays = [IMAGES.copy(), np.array(2.5), np.zeros((0, 2)), jnp.arange(4), LABELS[::-2]]
    arrays.append(np.arange(4).astype(jnp.bfloat16))
    moved = pinfeed.to_device(pinfeed.pin_memory(arrays, ROWS), ROWS, non_blocking)
    moved[0] = pinfeed.to_device(arrays[0], ROWS, non_blocking)
    arrays[0][...], arrays[0] = 0, IMAGES
    for got, wanted in zip(moved, arrays, strict=True):
        assert got.devices() == set(jax.devices()) and got.dtype == jnp.asarray(wanted).dtype
        assert_array_equal(got, wanted)


def test_prefetch_and_the_preprocessor():
    batches = list(pinfeed.prefetch(LABELS.reshape(6, 8), ROWS))
    assert {batch.sharding for batch in batches} == {ROWS}
    assert_array_equal(batches, LABELS.reshape(6, 8))
    images = IMAGES[:4].transpose(0, 3, 1, 2)
    got = pinfeed.DataPreprocessor(device=ROWS, **NORMALISE)(images)
    assert got.sharding == ROWS
    assert_array_equal(got, pinfeed.DataPreprocessor(device="host", **NORMALISE)(images))


def test_other_outputs_are_copies():
    assert_array_equal(pinfeed.to_device(IMAGES, ROWS_AND_HEIGHT, output="numpy"), IMAGES)
    got = pinfeed.to_device(LABELS, "host", output="jax")
    assert isinstance(got, jax.Array) and got.tolist() == LABELS.tolist()


def test_the_default_device_is_jaxs():
    with jax.default_device(jax.devices()[2]):
        assert next(iter(DataLoader(source(), 4)))["x"].devices() == {jax.devices()[2]}


def test_samples_may_be_jax_arrays():
    (batch,) = DataLoader([jnp.full(2, n, jnp.bfloat16) for n in range(4)], 4, sharding=ROWS)
    assert (batch.dtype, batch[:, 0].tolist()) == (jnp.bfloat16, [0, 1, 2, 3])


def test_a_registered_pytree_reaches_the_devices():
    class Graph:
        def __init__(self, nodes, name):
            self.nodes, self.name = nodes, name

    jax.tree_util.register_pytree_node(
        Graph, lambda graph: ([graph.nodes], graph.name), lambda name, leaves: Graph(*leaves, name)
    )
    (graph,) = DataLoader(range(4), 4, collate_fn=lambda n: Graph(np.array(n), "a"), sharding=ROWS)
    assert (graph.name, graph.nodes.sharding, graph.nodes.tolist()) == ("a", ROWS, [0, 1, 2, 3])


def test_text_and_its_tokens(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for n in range(8):
            (tmp_path / "text").write_text("é" * n)
            tar.add(tmp_path / "text", f"{n}.txt")
    texts = f"{tmp_path / 'a.tar'}:txt"
    assert next(iter(DataLoader(texts, 4, sharding=ROWS)))["txt"] == ["", "é", "éé", "ééé"]
    (batch,) = DataLoader(texts, 8, sharding=ROWS, tokenize=lambda t: {"n": [*map(len, t)]})
    assert list(batch) == ["n"] and batch["n"].sharding == ROWS
    assert batch["n"].tolist() == list(range(8))
