"""What was compiled against 1.0.0's headers works with today's library."""

import hashlib

import observe
import pytest
from jobs import NORMALISE
from observe import FROZEN


def test_the_copies_are_verbatim():
    """A search and replace over the whole tree would hide the very break that it causes."""
    total = hashlib.sha256()
    for path in sorted(FROZEN.rglob("*.[ch]")):
        total.update(path.read_bytes())
    assert total.hexdigest()[:16] == "ff0dd2ad4a7f0342"


def test_program(recorded):
    assert observe.program_output() == recorded["program"]


@pytest.fixture(scope="module")
def plugin_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    flags = ["-shared", "-fPIC", "-pthread", "-fvisibility=hidden", "-ffp-contract=off"]
    sources = FROZEN.glob("backends/example/*.c")
    observe.compile_frozen(folder / "libpinfeed-example.so", *flags, *sources)
    return str(folder)


# Whether the plug-in's own kernel takes the transform. It declines any step that it does not know.
ON_DEVICE = {
    "dtypes.npz": False,
    "photos --resize 20 --flip": False,
    "csr.npz --log1p": False,
    "x.npy --dtype float16 --mean 100": False,
    f"x.npy {NORMALISE}": True,
    "grey.npy --layout chw --pad-divisor 4 --mean 72.9 --std 90": True,
    f"photos --random-resized-crop 16 --flip --layout chw {NORMALISE}": True,
}


@pytest.mark.parametrize("job", ON_DEVICE)
def test_plugin(recorded, plugin_folder, job):
    options = "--shuffle", "--device", "example", "--device-transforms", "on"
    report, batches = observe.run(job, *options, PINFEED_BACKEND_PATH=plugin_folder)
    assert report["device_name"] == "Example accelerator"
    assert report["device_transforms"] == ON_DEVICE[job]
    assert observe.digest_fields(batches) == recorded["jobs"][f"{job} --shuffle"]["fields"]
