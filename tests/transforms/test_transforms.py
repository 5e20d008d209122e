"""The host's transforms, through the command line, against NumPy, torch and scanpy."""

import numpy as np
import pytest

MEAN, STD = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])
NORMALISE = ["--mean", "123.675,116.28,103.53", "--std", "58.395,57.12,57.375"]


@pytest.fixture
def load(cli, tmp_path):
    def run(array, *options, **keywords):
        np.save(tmp_path / "x.npy", array)
        return cli.rows(tmp_path / "x.npy", *options, **keywords)["x"]

    return run


def assert_same_bits(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    assert got.tobytes() == wanted.tobytes()


def random_bytes(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("simd", ["", "none"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("layout", ["hwc", "chw"])
def test_normalising_follows_the_formula(load, simd, dtype, layout):
    x = random_bytes(5, 33, 21, 3)
    options = ["--swap-rb", *NORMALISE, "--dtype", dtype, "--layout", layout]
    wanted = ((x[..., ::-1].astype(np.float32) - MEAN) * (1 / STD)).astype(dtype)
    wanted = wanted.transpose(0, 3, 1, 2) if layout == "chw" else wanted
    assert_same_bits(load(x, *options, env={"PINFEED_SIMD": simd}), wanted)


def test_16_bit_types_round_as_torch_does(load):
    torch = pytest.importorskip("torch")
    x = random_bytes(40, 4004).view(np.float32)
    x[np.isnan(x)] = 0
    for dtype in ("float16", "bfloat16"):
        wanted = torch.from_numpy(x).to(getattr(torch, dtype)).view(torch.int16).numpy()
        assert_same_bits(load(x, "--dtype", dtype).view(np.int16), wanted)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4", "i8", "u8", "f2", "f8"])
def test_every_real_type_converts(load, dtype):
    raw = random_bytes(7, 296)
    x = raw > 127 if dtype == "?" else np.nan_to_num(raw.view(dtype))
    with np.errstate(over="ignore"):
        assert_same_bits(load(x, "--dtype", "float32"), x.astype(np.float32))


@pytest.mark.parametrize("wanted", ["int32", "int64"])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8", "u8"])
def test_integers_keep_their_values_or_are_refused(cli, load, tmp_path, dtype, wanted):
    stored, fitting = np.iinfo(dtype), np.iinfo(wanted)
    least, most = max(stored.min, fitting.min), min(stored.max, fitting.max)
    x = np.random.default_rng(0).integers(least, most, (5, 37), dtype, endpoint=True)
    x[0, :2] = least, most
    assert_same_bits(load(x, "--dtype", wanted), x.astype(wanted))
    for misfit in (value for value in (least - 1, most + 1) if stored.min <= value <= stored.max):
        x[3, 20] = misfit
        np.save(tmp_path / "x.npy", x)
        said = cli(
            "run", tmp_path / "x.npy", "--dtype", wanted, "--device", "host", status=1
        ).stderr
        assert f'sample 3: the field "x" has the value {misfit}, which {wanted} cannot' in said


def test_layout_and_padding_keep_the_type(load):
    x = random_bytes(3, 5, 6, 4).astype(np.complex64) * 1j
    wanted = np.pad(x.transpose(0, 3, 1, 2), [(0, 0), (0, 0), (0, 3), (0, 2)], constant_values=7)
    assert_same_bits(load(x, "--layout", "chw", "--pad-divisor", 8, "--pad-value", 7), wanted)


def test_rows_of_few_axes(load):
    x = random_bytes(4, 5, 3)
    assert_same_bits(load(x, "--layout", "chw"), x[:, None])
    assert_same_bits(load(x, *NORMALISE[:2]), x - MEAN)
    assert_same_bits(load(x[:, 0, 0], "--std", 4), x[:, 0, 0] / np.float32(4))


def test_normalize_total_and_log1p_match_scanpy(cli, load, tmp_path):
    scanpy = pytest.importorskip("scanpy")
    sparse = pytest.importorskip("scipy.sparse")
    rng = np.random.default_rng(1)
    x = (rng.geometric(0.1, (30, 5003)) * (rng.random((30, 5003)) < 0.07)).astype(np.float32)
    x[3] = 0
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_matrix(x))
    options = ["--normalize-total", 10000, "--log1p"]
    from_sparse = cli.rows(f"x={tmp_path}/x.npz", *options)["x"]
    from_dense = load(x, *options)

    cells = scanpy.AnnData(x.copy())
    with pytest.warns(UserWarning, match="zero counts"):
        scanpy.pp.normalize_total(cells, target_sum=10000)
    scanpy.pp.log1p(cells)
    np.testing.assert_allclose(from_sparse, cells.X, rtol=1e-5)
    np.testing.assert_allclose(from_dense, cells.X, rtol=1e-5)
