"""Fetching ahead: the same batches as from local files, many requests at once, each byte once."""

import io
import tarfile

import numpy as np
import pinfeed
import pytest
from PIL import Image

RNG = np.random.default_rng(0)


def noise(*shape, dtype=np.uint8):
    return RNG.integers(1, 200, shape).astype(dtype)


def photos(count):
    for _ in range(count):
        out = io.BytesIO()
        Image.fromarray(noise(128, 128, 3)).save(out, "JPEG", quality=98)
        yield out.getvalue()


def write_array(root):
    np.save(root / "a.npy", noise(400, 20_000))
    return ["a.npy"], {}


def write_tokens(root):
    noise(3 << 20, dtype=np.uint16).tofile(root / "a.bin")
    return ["a.bin"], {"seq_len": 8192, "token_dtype": "uint16"}


def write_mixture(root):
    for name in "ab":
        np.save(root / f"{name}.npy", noise(200, 20_000))
    return ["a.npy", "b.npy"], {"mix": [1, 1]}


def write_chunks(root):
    import h5py

    with h5py.File(root / "a.h5", "w") as file:
        file.create_dataset("x", data=noise(200, 30_000), chunks=(2, 30_000), compression="lzf")
    return ["a.h5:x"], {}


def write_table(root):
    import pyarrow
    from pyarrow import parquet

    columns = {"ids": list(noise(200, 8000, dtype=np.int32)), "y": noise(200)}
    how = {"row_group_size": 10, "compression": "none", "use_dictionary": False}
    parquet.write_table(pyarrow.table(columns), root / "a.parquet", **how)
    return ["a.parquet"], {"longest_row": 8000}


def write_packed(root):
    names, options = write_table(root)
    return names, {**options, "columns": ["ids"], "pack": 8000}


def write_folder(root):
    for number, photo in enumerate(photos(40)):
        (root / "photos" / str(number % 2)).mkdir(parents=True, exist_ok=True)
        (root / "photos" / str(number % 2) / f"{number}.jpg").write_bytes(photo)
    return ["photos/"], {"center_crop": 16}


def write_list(root):
    write_folder(root)
    lines = [f"{path.relative_to(root)},{path.parent.name}\n" for path in root.rglob("*.jpg")]
    (root / "list.csv").write_text("".join(lines))
    return ["list.csv"], {"center_crop": 16}


def write_shards(root):
    for shard in range(4):
        with tarfile.open(root / f"{shard}.tar", "w") as tar:
            for number, photo in enumerate(photos(20)):
                for kind, content in ("jpg", photo), ("cls", b"%d" % number):
                    member = tarfile.TarInfo(f"{shard}-{number}.{kind}")
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))
    return ["{0..3}.tar"], {"center_crop": 16}


WRITERS = [value for name, value in globals().copy().items() if name.startswith("write_")]


def epoch(loader):
    return [{name: np.array(batch[name]).tobytes() for name in batch} for batch in loader]


def make_loader(source, **options):
    return pinfeed.DataLoader(source, 8, shuffle=True, seed=1, device="host", **options)


def stored_bytes(site):
    return sum(path.stat().st_size for path in site.root.rglob("*") if path.is_file())


def data_sent(site):
    return sum(request.sent for request in site.requests if not request.path.endswith("/"))


@pytest.mark.parametrize("write", WRITERS)
def test_a_format_is_fetched_ahead_and_once(mock, write):
    names, options = write(mock.root)
    with make_loader(pinfeed.open([f"{mock.root}/{n}" for n in names], **options)) as loader:
        expected = [epoch(loader), epoch(loader)]
    urls = [mock.url(name) for name in names]

    with make_loader(pinfeed.open(urls, **options)) as loader:
        assert [epoch(loader), epoch(loader)] == expected
        assert 0 < loader.stats()["fetched_bytes"] <= data_sent(mock)
    del loader
    assert data_sent(mock) <= stored_bytes(mock) * 1.05

    mock.requests.clear()
    with make_loader(pinfeed.open(urls, **options)) as loader:
        assert epoch(loader) == expected[0]
        assert loader.stats()["fetched_bytes"] == data_sent(mock) == 0


@pytest.mark.parametrize("write", WRITERS)
def test_a_format_hints(mock, write):
    """One thread reads, so only hints can put several requests in flight."""
    names, options = write(mock.root)
    source = pinfeed.open([mock.url(name) for name in names], cache_size=0, **options)
    with make_loader(source, num_workers=0) as loader:
        mock.latency, mock.most_at_once, before = 0.02, 0, len(mock.requests)
        epoch(loader)
    assert mock.most_at_once >= min(3, len(mock.requests) - before)


@pytest.mark.parametrize("row_bytes", [6_000, 40_000])
def test_a_rank_fetches_about_its_share(mock, row_bytes):
    np.save(mock.root / "a.npy", noise(8_000_000 // row_bytes, row_bytes))
    # Workers would read on into the next epoch.
    with make_loader(mock.url("a.npy"), rank=1, world_size=4, num_workers=0) as loader:
        epoch(loader)
    assert 0.25 <= mock.sent / stored_bytes(mock) < 0.33


def test_label_files_are_fetched_side_by_side(mock):
    for number in range(20):
        (mock.root / f"{number}.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    mock.latency = 0.02
    assert len(pinfeed.open(boxes=mock.url())) == 20
    assert mock.most_at_once >= 3


def test_short_rows_share_requests(mock):
    rows = noise(30_000, 200)
    np.save(mock.root / "a.npy", rows)
    with pinfeed.DataLoader(
        mock.url("a.npy"), 500, True, index_field=True, device="host"
    ) as loader:
        for batch in (batch for _ in range(2) for batch in loader):  # the second from memory
            assert (np.array(batch["x"]) == rows[np.array(batch["index"])]).all()
    assert len(mock.requests) < 600
    assert mock.sent <= stored_bytes(mock) * 1.05


def test_the_report_blames_the_network(mock, cli):
    np.save(mock.root / "a.npy", noise(1200, 20_000))
    mock.latency = 0.05
    job = ["run", mock.url("a.npy"), "--shuffle", "--batch-size", 8, "--device", "host"]
    first = cli.json(*job, "--memory-budget", "32M")
    assert first["bottleneck"] == "read"
    assert first["advice"].startswith("The network is the bottleneck: try --block-size")
    assert first["network_seconds"] > first["stage_seconds"]["read"] / 2
    assert first["fetched_bytes"] == mock.sent == pytest.approx(stored_bytes(mock), rel=0.02)
    second = cli.json(*job)
    assert second["fetched_bytes"] == 0
    assert "network" not in second["advice"]


def test_closing_a_loader_ends_its_requests(mock):
    write_array(mock.root)
    source = pinfeed.open(mock.url("a.npy"))
    with make_loader(source, timeout=0.05) as loader:
        mock.fail("stall", times=float("inf"))
        with pytest.raises(pinfeed.TimedOutError):
            epoch(loader)
    mock.heal()
    with make_loader(source) as loader, make_loader(mock.root / "a.npy") as local:
        assert epoch(loader) == epoch(local)
