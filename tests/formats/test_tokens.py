"""Files of tokens, against slices of the arrays that they were written from."""

import gzip
import struct

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal

N = 8


def some(count, dtype="u2", seed=0):
    return np.random.default_rng(seed).integers(1, np.iinfo(dtype).max, count).astype(dtype)


def llmc(tokens):
    header = np.zeros(256, "<i4")
    header[:3] = *((20240520, 1) if tokens.itemsize == 2 else (20240801, 7)), len(tokens)
    return header.tobytes() + tokens.tobytes()


def index(lengths, dtype="u2", documents=None):
    lengths = np.int64(lengths)
    documents = np.arange(len(lengths) + 1) if documents is None else np.int64(documents)
    code = {"u2": 8, "i4": 4}[dtype]
    header = struct.pack("<9sQBQQ", b"MMIDIDX", 1, code, len(lengths), len(documents))
    offsets = (lengths.cumsum() - lengths) * np.dtype(dtype).itemsize
    return header + lengths.astype("<i4").tobytes() + offsets.tobytes() + documents.tobytes()


def megatron(stem, tokens, lengths=None, documents=None):
    tokens.tofile(stem.with_suffix(".bin"))
    lengths = [len(tokens)] if lengths is None else lengths
    stem.with_suffix(".idx").write_bytes(index(lengths, tokens.dtype.str[1:], documents))


def windows(*files, shift=0, length=N):
    rows = [t[shift:][: (len(t) - 1) // length * length].reshape(-1, length) for t in files]
    return np.concatenate(rows).astype(np.int64)


def assert_windows(rows, *files):
    order = rows.get("index", slice(None))
    assert_array_equal(rows["x"], windows(*files)[order], strict=True)
    assert_array_equal(rows["y"], windows(*files, shift=1)[order], strict=True)
    assert len(rows["x"]) == len(windows(*files))


def load(*inputs, **options):
    return pinfeed.open(*inputs, seq_len=N, **options)[:]


def positions(starts, count, length=N):
    at = np.arange((count - 1) // length * length)
    restarts = np.isin(at, starts) | (at % length == 0)
    return (at - np.maximum.accumulate(at * restarts)).reshape(-1, length)


@pytest.mark.parametrize("io", ["map", "read"])
@pytest.mark.parametrize("count", [N + 1, 80 * N, 80 * N + 1, 80 * N + 2])
def test_every_layout_gives_the_same_windows(tmp_path, io, count):
    for dtype in "u2", "u4":
        tokens = some(count, dtype)
        tokens.tofile(tmp_path / "bare.npy")
        assert_windows(load(tmp_path / "bare.npy", token_dtype=tokens.dtype, io=io), tokens)
        (tmp_path / "llmc.bin").write_bytes(llmc(tokens))
        assert_windows(load(tmp_path / "llmc.bin", io=io), tokens)
    for dtype in "u2", "i4":
        megatron(tmp_path / "m", tokens := some(count, dtype))
        for name in "m.idx", "m.bin", "m.*":
            assert_windows(load(tmp_path / name, io=io, token_dtype="uint8"), tokens)
    for dtype in "u1", ">u2", "i8":
        np.save(tmp_path / "a.npy", tokens := some(count, dtype))
        assert_windows(load(tmp_path / "a.npy", io=io), tokens)


@pytest.mark.parametrize(
    "start", [b"\x1f\x8b\x08\0", b"\0\0\x08\x01", b"\1\0\0\0\2\0\0\0{\0", b"BM", b"\xff\xd8\xff\0"]
)
def test_tokens_may_begin_like_another_format(tmp_path, start):
    tokens = np.concatenate([np.frombuffer(start, "u2"), some(99)])
    tokens.tofile(tmp_path / "a.bin")
    (tmp_path / "a.bin.gz").write_bytes(gzip.compress(tokens[1:].tobytes()))
    assert_windows(load(tmp_path / "a.bin*", token_dtype="uint16"), tokens, tokens[1:])


@pytest.mark.parametrize("device", ["host", "opencl"])
def test_both_fields_take_the_type_and_cross_as_stored(cli, tmp_path, device):
    (tmp_path / "a.bin").write_bytes(llmc(tokens := some(100 * N + 1)))
    job = tmp_path / "a.bin", "--seq-len", N, "--shuffle", "--transfer", "staged"
    assert_windows(cli.rows(*job, device=device), tokens)
    rows = cli.rows(*job, "--dtype", "int32", "--eod-token", 0)
    assert {rows[name].dtype.name for name in ("x", "y", "position_ids")} == {"int32"}
    assert_array_equal(rows["y"], windows(tokens, shift=1)[rows["index"]])
    loader = pinfeed.DataLoader(job[0], 50, seq_len=N, device=device, transfer="staged")
    assert len(list(loader)) == 2
    assert loader.stats()["transferred_bytes"] == 2 * 100 * N * (8 if device == "host" else 2)


@pytest.mark.parametrize("io", ["map", "read"])
def test_more_files_than_descriptors(cli, tmp_path, io):
    files = [some(5 + number % 30, seed=number) for number in range(300)]
    for number, tokens in enumerate(files):
        megatron(tmp_path / f"part_{number:03}", tokens)
    job = tmp_path / "part_*", "--seq-len", N, "--io", io
    assert_windows(cli.rows(*job, "--shuffle", "--position-ids", limits={"nofile": 64}), *files)
    assert "warning: 40 of the files" in cli("inspect", *job).stderr


def test_files_and_sources_of_different_types_are_alike(tmp_path):
    files = some(50), some(60, "i4"), some(70, "u4")
    files[0].tofile(tmp_path / "a.bin")
    megatron(tmp_path / "b", files[1])
    (tmp_path / "c.bin").write_bytes(llmc(files[2]))
    assert_windows(load(tmp_path / "*.bin", token_dtype="uint16"), *files)
    parts = [pinfeed.open(tmp_path / f"{n}.bin", seq_len=N, token_dtype="uint16") for n in "ab"]
    for combined in pinfeed.concat(parts), pinfeed.mix(parts, [0.7, 0.3]):
        assert_windows(combined[:], *files[:2])


@pytest.mark.parametrize("io", ["map", "read"])
@pytest.mark.parametrize("grouping", ["each", "never ended", "sentences"])
def test_positions_restart_with_the_documents_of_an_index(tmp_path, io, grouping):
    random = np.random.default_rng(0)
    lengths = np.concatenate([[0], random.integers(0, 12, 300), [900, 0, 0, 1, 5, 0]])
    firsts = np.arange(len(lengths) + 1)
    if grouping == "sentences":
        firsts = np.sort([0, len(lengths), *random.choice(firsts, 99)])
    tokens = some(lengths.sum(), "i4")
    megatron(tmp_path / "a", tokens, lengths, [0] if grouping == "never ended" else firsts)
    rows = load(tmp_path / "a.idx", position_ids=True, io=io)
    starts = np.concatenate([[0], lengths.cumsum()])[firsts]
    assert_array_equal(rows["position_ids"], positions(starts, len(tokens)), strict=True)
    assert_windows(rows, tokens)
    assert "position_ids" not in load(tmp_path / "a.idx")


@pytest.mark.parametrize("length, dtype", [(N, "u1"), (N, "u2"), (N, "i8"), (65537, "u4")])
def test_positions_restart_at_a_named_token(tmp_path, length, dtype):
    tokens = some(max(3 * length + 1, 300), dtype)
    marks = np.array([0, 7, 8, 9, 23, 40]) + (length > N) * length
    tokens[marks] = 0
    np.save(tmp_path / "a.npy", tokens)
    for option, starts in ("eod_token", marks + 1), ("bos_token", marks):
        rows = pinfeed.open(tmp_path / "a.npy", seq_len=length, **{option: 0})[:]
        assert_array_equal(rows["position_ids"], positions(starts, len(tokens), length))


def test_a_terabyte_opens_without_being_read(cli, tmp_path):
    lengths = [1 << 30] * 512
    (tmp_path / "a.idx").write_bytes(index(lengths))
    with open(tmp_path / "a.bin", "wb") as file:
        file.seek((1 << 40) - 2 * N)
        file.write((tail := some(N)).tobytes())
    job = tmp_path / "a.bin", "--seq-len", N, "--position-ids"
    about = cli.json("inspect", *job)
    assert (about["format"], about["samples"]) == ("megatron", (1 << 36) - 1)
    assert (about["fields"][1]["dtype"], about["fields"][1]["batch_dtype"]) == ("uint16", "int64")
    rows = cli.rows(*job, "--shuffle", "--max-batches", 1, "--save-state", tmp_path / "state")
    assert rows["index"].max() > 1 << 33
    assert pinfeed.open(job[0], seq_len=N)[-1]["y"][-1] == tail[0]


def test_a_state_resumes_only_on_the_same_tokens(cli, tmp_path):
    files = [some(50, seed=number) for number in range(20)]
    for number, tokens in enumerate(files):
        (tmp_path / f"{number:02}.bin").write_bytes(llmc(tokens))
    job = tmp_path / "*.bin", "--seq-len", N, "--shuffle", "--batch-size", 6
    first = cli.rows(*job, "--max-batches", 3, "--save-state", tmp_path / "state")
    resumed = *job, "--load-state", tmp_path / "state", "--io", "read"
    rest = [cli.rows(*resumed, "--rank", rank, "--world-size", 2) for rank in (0, 1)]
    assert_windows({k: np.concatenate([each[k] for each in (first, *rest)]) for k in first}, *files)
    (tmp_path / "01.bin").write_bytes(llmc(files[2]))
    assert "other data" in cli("run", *resumed, "--device", "host", status=1).stderr


def changed(data, at, value):
    return data[:at] + value + data[at + len(value) :]


TOKENS = some(40).tobytes()
LLMC, INDEX = llmc(some(40)), index([10, 10, 10, 10])
BAD = {
    "no type": (TOKENS, None, "", "--token-dtype"),
    "odd size": (TOKENS[:-1], None, "--token-dtype uint16", "truncated"),
    "short": (TOKENS[: 2 * N], None, "--token-dtype uint16", "has 8 tokens"),
    "pointer": (b"version https://git-lfs.", None, "--token-dtype uint16", "git lfs pull"),
    "no marks": (LLMC, None, "--position-ids", "--eod-token"),
    "large mark": (LLMC, None, "--eod-token 65536", "none of them is 65536"),
    "cut header": (LLMC[:100], None, "--token-dtype uint16", "truncated"),
    "cut llm.c": (LLMC[:-2], None, "--token-dtype uint16", "truncated"),
    "long llm.c": (LLMC + b"00", None, "", "counts 40"),
    "llm.c version": (changed(LLMC, 4, b"\7"), None, "", "version 7"),
    "cut bin": (TOKENS[:-2], INDEX, "", "truncated"),
    "long bin": (TOKENS + b"00", INDEX, "", "disagrees"),
    "cut index": (TOKENS, INDEX[:-1], "", "truncated"),
    "cut magic": (TOKENS, INDEX[:5], "--token-dtype uint16", "truncated"),
    "long index": (TOKENS, INDEX + b"0", "", "damaged"),
    "other type": (TOKENS, changed(INDEX, 17, b"\4"), "", "disagrees"),
    "floats": (TOKENS, changed(INDEX, 17, b"\6"), "", "no integer"),
    "length": (TOKENS, changed(INDEX, 38, b"\x0b"), "", "sequence 2 is out of place"),
    "offset": (TOKENS, changed(INDEX, 58, b"\x16"), "", "sequence 1 is out of place"),
    "document": (TOKENS, changed(INDEX, 98, b"\0"), "", "document 2 is out of place"),
    "lazy": (TOKENS, b"TNTIDX" + bytes(99), "", "mmap"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_refusal_names_the_file_and_the_cause(cli, tmp_path, case):
    tokens, its_index, options, cause = BAD[case]
    (tmp_path / "a.bin").write_bytes(tokens)
    if its_index:
        (tmp_path / "a.idx").write_bytes(its_index)
    for path in tmp_path.iterdir():
        said = cli("inspect", path, "--seq-len", N, *options.split(), status=1).stderr
        assert cause in said and ("a.idx" if its_index else "a.bin") in said


def test_what_is_missing_is_named(cli, tmp_path):
    def said(name):
        return cli("inspect", tmp_path / name, status=1).stderr

    megatron(tmp_path / "a", some(40))
    assert "40 uint16 tokens" in said("a.bin") and "--seq-len" in said("a.idx")
    (tmp_path / "a.bin").rename(tmp_path / "b.bin")
    assert "a.bin: No such file" in said("a.idx")
    assert "--token-dtype" in said("b.bin")
    assert "pattern" in cli("inspect", tmp_path, "--seq-len", N, status=1).stderr


def test_a_large_index_is_checked_where_it_is_read(tmp_path):
    count = 1 << 19
    megatron(tmp_path / "a", some(count), np.ones(count))
    with open(tmp_path / "a.idx", "r+b") as file:
        file.seek(34 + 4 * (100 * N + 3))
        file.write(b"\2")
    source = pinfeed.open(tmp_path / "a.idx", seq_len=N, position_ids=True)
    assert not source[5000]["position_ids"].any()
    with pytest.raises(pinfeed.DataError, match="a.idx disagrees .* sequence 804"):
        source[100]


@pytest.mark.parametrize("io", ["map", "read"])
@pytest.mark.parametrize("boundaries", [None, [0, 1, 1, 650, 700], [0, 3, 690], [0]])
def test_megatrons_documents_are_sequences(tmp_path, io, boundaries):
    lengths = np.arange(700) % 5
    megatron(tmp_path / "a", tokens := some(lengths.sum()), lengths, boundaries)
    firsts = [at for at in boundaries if at < 700] if len(boundaries or "") > 1 else range(700)
    wanted = np.split(tokens, (lengths.cumsum() - lengths)[firsts][1:])
    source = pinfeed.open(tmp_path / "a.idx", documents=True, io=io)
    rows = source.__getitems__(range(len(source)))
    assert [row["x"].tolist() for row in rows] == [row.tolist() for row in wanted]


def test_the_command_packs_mixes_and_buckets_megatrons_documents(cli, tmp_path):
    lengths = [3, 9, 2, 4, 2, 8]
    megatron(tmp_path / "a", np.arange(1, 29, dtype="u2"), lengths)
    megatron(tmp_path / "b", np.arange(70_001, 70_004, dtype="i4"))
    rows = cli.rows(
        tmp_path / "a.idx", tmp_path / "b.idx", "--mix", "7,1", "--pack", 4, "--pad=x=99"
    )
    assert sorted(rows["x"].ravel()) == [*range(1, 29), 99, *range(70_001, 70_004)]
    assert rows["source"].sum() == 1 and rows["segment_ids"].max() == 2
    options = "--bucket", "--batch-size", 2, "--max-length", 7, "--pad-divisor", 2
    batches = cli.batches(tmp_path / "a.idx", *options, "--pad", "x=-1")
    assert sorted(each.tolist() for each in batches["x_length"]) == [[2, 2], [3, 4], [7, 7]]
    assert sorted((each == -1).sum() for each in batches["x"]) == [0, 1, 2]
    loader = pinfeed.DataLoader(tmp_path / "a.idx", 2, bucket=True)
    assert sorted(each["x_length"].tolist() for each in loader) == [[2, 2], [3, 4], [8, 9]]
    with pytest.raises(pinfeed.ArgumentError, match="seq_len is for windows"):
        load(tmp_path / "a.idx", pack=4)
