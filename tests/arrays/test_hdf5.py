"""Plain HDF5 datasets and netCDF's variables. tests/cells has the filters and chunk indexes."""

import re
import warnings
from pathlib import Path

import h5py
import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal

VALUES = np.arange(60).reshape(5, 4, 3)
pytestmark = pytest.mark.filterwarnings("error::pinfeed.PinfeedWarning")


def assert_same(rows, expected):
    assert rows.dtype == expected.dtype.newbyteorder("=")
    assert_array_equal(rows, expected)


@pytest.mark.parametrize("storage", [{}, {"chunks": (2, 3, 2), "compression": "gzip"}])
def test_types(epoch, stored, storage):
    enumeration = h5py.enum_dtype({str(number): number for number in range(60)}, ">i2")
    for dtype in "?", "i1", ">u2", ">f2", "<f2", ">f8", "<u8", ">c8", "<c16", enumeration:
        values = VALUES.astype(dtype)
        assert_same(epoch(stored(values, **storage))["x"], values)


@pytest.mark.parametrize("storage", [{}, {"chunks": (2,), "compression": "gzip", "shuffle": True}])
def test_elements_that_are_arrays(epoch, tmp_path, storage):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("a", (5,), (">i2", (4, 3)), **storage)[:] = VALUES
    assert_same(epoch(f"{tmp_path}/a.h5:a")["x"], VALUES.astype("i2"))
    assert epoch(f"{tmp_path}/a.h5:a", patch=(2, 2))["x"].shape == (5, 2, 2)


def test_fill_values_growth_and_links(epoch, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        growing = {"maxshape": (None, None, 3), "chunks": (2, 2, 2), "fillvalue": -5}
        file.create_dataset("deep/a", data=VALUES.astype(">i4"), **growing).resize((8, 7, 3))
        file.create_dataset("unwritten", (3, 2), "f4", fillvalue=1.5)
        file["soft"], file["hard"] = h5py.SoftLink("/deep/a"), file["deep"]
        expected = {name: file[name][:] for name in ("soft", "hard/a", "unwritten")}
    for name, values in expected.items():
        assert_same(epoch(f"{tmp_path}/a.h5:{name}")["x"], values)


def test_refusals_name_their_cause(tmp_path, stored):
    other = stored(VALUES)[:-2]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        layout = h5py.VirtualLayout(VALUES.shape, VALUES.dtype)
        layout[:] = h5py.VirtualSource(other, "a", VALUES.shape)
        file.create_virtual_dataset("a", layout)
        file.create_dataset("b", data=VALUES, external=[(tmp_path / "raw", 0, VALUES.nbytes)])
        file["c"] = h5py.ExternalLink(other, "a")
        file.create_dataset("d", data=VALUES, scaleoffset=0)
    causes = "a virtual dataset", "an external dataset", "link to another file", "scaleoffset"
    for name, cause in zip("abcd", causes, strict=True):
        with pytest.raises(pinfeed.UnsupportedError, match=cause):
            pinfeed.open(f"{tmp_path}/a.h5:{name}")
        with h5py.File(tmp_path / "a.h5") as file:
            assert_same(pinfeed.open(file[name])[:]["x"], VALUES)


@pytest.fixture(scope="module")
def netcdf(tmp_path_factory):
    import netCDF4

    path = tmp_path_factory.mktemp("netcdf") / "a.nc"
    with netCDF4.Dataset(path, "w") as file:
        axes = [file.createDimension(*each) for each in (("time", None), ("y", 4), ("x", 3))]
        masked = np.ma.masked_equal(VALUES, 7)
        packed = file.createVariable("packed", "i2", axes, "zlib", fletcher32=True, fill_value=-99)
        packed.setncatts({f"note{number}": "so many go in a heap" for number in range(12)})
        packed.scale_factor, packed.add_offset = np.float32(0.01), np.float32(273.15)
        packed[:] = masked * 0.37 + 260
        wide = file.createVariable("group/wide", ">i4", axes, endian="big", fill_value=-1)
        wide.scale_factor = 1e-7
        wide[:] = masked
        bare = file.createVariable("bare", "i2", axes)
        bare.scale_factor = np.float32(0.5)
        bare[:] = masked
        unsigned = file.createVariable("unsigned", "i1", axes, fill_value=-1)
        unsigned._Unsigned = "true"
        unsigned[:] = masked * 4
        marked = file.createVariable("marked", "f4", axes)
        marked.missing_value = np.array([3, 4], "f4")
        marked[:] = VALUES
        file.createVariable("gappy", "f8", axes)[4] = 1
        file.createVariable("plain", "f4", axes, fill_value=np.nan)[:] = VALUES
    with netCDF4.Dataset(path) as file:
        yield path, file


@pytest.mark.parametrize(
    ("name", "cause", "dtype"),
    [
        ("packed", "scale_factor", "f4"),
        ("group/wide", "scale_factor", "f8"),
        ("bare", "scale_factor", "f4"),
        ("unsigned", "_Unsigned", "f4"),
        ("marked", "missing_value", "f4"),
        ("gappy", None, "f8"),
        ("plain", None, "f4"),
    ],
)
def test_packed_variables(epoch, netcdf, name, cause, dtype):
    path, file = netcdf
    with h5py.File(path) as raw:
        as_stored = raw[name][:]
    with warnings.catch_warnings(record=True, action="always") as given:
        assert_same(epoch(f"{path}:{name}")["x"], as_stored)
    assert [f"{name} has a {cause}" in str(each.message) for each in given] == [True] * bool(cause)
    assert_same(epoch(f"{path}:{name}", packed_values="keep")["x"], as_stored)
    expected = file[name][:].astype(dtype).filled(np.nan)
    assert_same(epoch(f"{path}:{name}", packed_values="unpack")["x"], expected)
    patches = epoch(f"{path}:{name}", packed_values="unpack", patch=(2, 3))["x"]
    assert_same(patches, epoch(pinfeed.open(expected, patch=(2, 3)))["x"])


def test_each_file_has_its_own_scale(epoch, stored):
    values = VALUES.astype("u1")
    inputs = [stored(values, {"scale_factor": np.float32(2)}), stored(values, {"add_offset": 0.5})]
    rows = epoch(pinfeed.open([*inputs, stored(values)], packed_values="unpack"))["x"]
    assert_same(rows, np.concatenate([VALUES * 2, VALUES + 0.5, VALUES]))
    with pytest.raises(pinfeed.UnsupportedError, match="several scales"):
        pinfeed.open(stored(values, {"scale_factor": [1, 2, 3]}), packed_values="unpack")


@pytest.mark.parametrize("version", [2, 3])
def test_the_fill_values_of_xarrays_stores(epoch, tmp_path, version):
    import zarr

    notes = {2: {"_ARRAY_DIMENSIONS": list("tyx")}, 3: {"_FillValue": "AAAAAAAAHEA="}}[version]
    storage = {"zarr_format": version, "fill_value": 0, "chunks": (2, 3, 2), "attributes": notes}
    zarr.create_array(tmp_path / "a", data=VALUES.astype("f4"), **storage)
    expected = np.where(np.equal(VALUES, {2: 0, 3: 7}[version]), np.nan, VALUES).astype("f4")
    assert_same(epoch(tmp_path / "a", packed_values="unpack")["x"], expected)


def test_netcdf_that_has_no_values_to_read(netcdf, tmp_path):
    import netCDF4

    with pytest.raises(pinfeed.DataError, match="is a netCDF dimension"):
        pinfeed.open(f"{netcdf[0]}:y")
    for form in "CLASSIC", "64BIT_OFFSET", "64BIT_DATA":
        netCDF4.Dataset(tmp_path / "old.nc", "w", format=f"NETCDF3_{form}").close()
        with pytest.raises(pinfeed.DataError, match="classic netCDF-3.*nccopy"):
            pinfeed.open(tmp_path / "old.nc")


def test_public_files(shared_data):
    count = 0
    for path in (shared_data / "hdf5").iterdir():
        with h5py.File(path) as file:
            file.visit((names := []).append)
            for dataset in (file[name] for name in names if isinstance(file[name], h5py.Dataset)):
                source = pinfeed.open(f"{path}:{dataset.name}", packed_values="keep")
                assert_same(source[:]["x"], dataset[:])
                count += 1
    assert count > 30


def test_the_guide_starts_with_a_whole_example(tmp_path, monkeypatch, capsys):
    guide = (Path(__file__).parents[2] / "docs" / "arrays.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.S)), {})
    assert capsys.readouterr().out.startswith("(4, 2, 32, 32, 32) (4, 32, 32, 32)\n")


def test_inspect_lists_every_array_when_none_is_chosen(tmp_path, cli):
    names = [f"patients/{number:03}/scan" for number in range(150)]
    with h5py.File(tmp_path / "many.h5", "w") as file:
        for name in names:
            file[name] = VALUES
    done = cli("inspect", tmp_path / "many.h5", status=1)
    assert done.stdout == f"members  {', '.join(names)}\n"
    assert "PATH:MEMBER chooses" in done.stderr
    assert cli.json("inspect", f"{tmp_path}/many.h5:patients", status=1) == {"members": names}
