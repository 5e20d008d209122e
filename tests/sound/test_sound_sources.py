"""Sound in folders, lists and shards, and the options that shape its rows."""

import gzip
import io
import warnings

import numpy as np
import pinfeed
import pytest
from PIL import Image

from .sounds import KINDS, assert_close, decoded, sound, write_files, write_tar

CLIPS = [sound(kind, 900 + 100 * i, seed=i) for i, kind in enumerate(["wav", "flac", "wav"])]
NAMES = ["no/0.wav", "no/1.flac", "yes/two words.WAV"]


def png():
    file = io.BytesIO()
    Image.new("RGB", (4, 3)).save(file, "png")
    return file.getvalue()


def opened(*inputs, warning=None, **options):
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        source = pinfeed.open(*inputs, **options)
    assert [warning in str(each.message) for each in given] == [True] * bool(warning), given
    return source


def check(source, *others):
    assert list(source.fields) == ["audio", *others] and len(source) == len(CLIPS)
    for index, content in enumerate(CLIPS):
        assert_close(source[index]["audio"], decoded(content), 0)
    if "label" in others:
        assert source[:]["label"].tolist() == [0, 0, 1]


@pytest.fixture
def data():
    write_files({f"data/{name}": clip for name, clip in zip(NAMES, CLIPS, strict=True)})
    return "data"


def test_a_folder_and_its_files(cli, data):
    check(opened(data), "label")
    check(opened("data:audio"))
    check(opened("data/*/*"))
    audio, label = cli.json("inspect", data)["fields"]
    assert (audio["kind"], audio["shape"], audio["sample_rate"]) == ("sequence", [1100, 1], 16000)
    assert label["class_names"] == ["no", "yes"] and "sample_rate" not in label
    assert "sound at 16000 Hz" in cli("inspect", data).stdout
    found = cli.batches(data, "--batch-size", 2)
    assert [each.shape for each in found["audio"]] == [(2, 1000, 1), (1, 1100, 1)]
    assert found["audio_length"][0].tolist() == [900, 1000] and not found["audio"][0][0, 900:].any()


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("list.csv", "\ufeffpath,duration,label\r\n", "data/{path},0.5,{label}\r\n"),
        ("list.txt", "", "data/{path} {label}\n"),
        ("list", "", "{label}\tdata/{path}\n"),
        ("ids.csv", "fname,label\n", "data/{stem},{label}\n"),
        ("list.jsonl", "", '{{"audio_filepath": "data/{path}", "label": "{label}"}}\n'),
    ],
)
def test_lists(data, name, header, row):
    rows = (row.format(path=n, stem=n.split(".")[0], label=n.split("/")[0]) for n in NAMES)
    write_files({name: header + "".join(rows)})
    check(opened(name), "label")
    check(opened(f"{name}:audio"))


def test_transcripts(data):
    texts = ['"Nein," sagte er.', '"Nö, danke', 'Nie."']
    rows = [f"{7 + i}\tdata/{NAMES[i]}\t{texts[i]}\t2\t{'nny'[i]}\n" for i in range(3)]
    header = "client_id\tpath\tsentence\tup_votes\tgender\n"
    write_files({"a.tsv": header + "".join(rows), "bare.tsv": "".join(rows)})
    check(opened("a.tsv"), "text")
    check(opened("a.tsv:gender"), "label", "text")
    check(opened("a.tsv:audio"))
    for source in opened("a.tsv"), opened("bare.tsv", text_column="3"):
        assert next(iter(pinfeed.DataLoader(source, 3)))["text"] == texts
    write_files({"a.tsv": (header + "".join(rows)).encode("latin-1")})
    with pytest.raises(pinfeed.DataError, match="line 3: .*not UTF-8"):
        opened("a.tsv")


def test_segments_are_not_passed_over_silently(data):
    write_files({"a.csv": "path,offset,text\n" + "".join(f"data/{n},0.01,hi\n" for n in NAMES)})
    check(opened("a.csv", warning='"offset" is not read'), "text")


def test_a_list_whose_files_are_missing(data):
    write_files({"gap.csv": "gone.wav,a\ndata/no/0.wav,b\n", "ids.csv": "id,label\n0,a\n1,b\n"})
    with pytest.raises(pinfeed.DataError, match=r"gone\.wav"):
        opened("gap.csv")[0]
    with pytest.raises(pinfeed.DataError, match="image_root=.?data/no"):
        opened("ids.csv")
    assert len(opened("ids.csv", image_root="data/no")) == 2


def test_shards():
    members = {"0.wav": CLIPS[0], "1.flac": CLIPS[1], "2.wav.gz": gzip.compress(CLIPS[2])}
    write_tar("a.tar", members | {"0.cls": b"0", "1.cls": b"0", "2.cls": b"1"})
    write_tar("classes.tar", dict(zip(NAMES, CLIPS, strict=True)))
    check(opened("a.tar"), "label")
    check(opened("a.tar", io="read"), "label")
    check(opened("classes.tar"), "label")
    check(opened("a.tar:audio"))
    write_tar("said.tar", members | {f"{i}.txt": b"word" for i in range(3)})
    check(opened("said.tar", tar_text="txt"), "txt")
    write_tar("old.tar", {"0.wav": CLIPS[0], "0.cls": b"0", "1.wav": CLIPS[0], "1.cls": b"1"})
    assert list(opened("old.tar", read_as="1.0", warning="sound files").fields) == ["label"]
    assert opened(y="old.tar", warning="sound files")[:]["y"].tolist() == [0, 1]
    np.save("x.npy", np.zeros(2))
    assert list(opened("x.npy", "old.tar", warning="sound files").fields) == ["x", "label"]
    assert list(opened(voice="old.tar", mono=True).fields) == ["voice", "label"]
    write_tar("pairs.tar", {"0.clean.wav": CLIPS[0], "0.noisy.wav": CLIPS[2]})
    pair = opened(clean="pairs.tar:clean", noisy="pairs.tar:noisy.wav")[0]
    assert (len(pair["clean"]), len(pair["noisy"])) == (900, 1100)


@pytest.mark.parametrize("path", ["data", "a.tar", "list.csv"])
def test_images_come_first(cli, data, path):
    stems = [name.split(".")[0] for name in NAMES]
    files = {f"{stem}.png": png() for stem in stems}
    write_files({f"data/{name}": content for name, content in files.items()})
    write_tar("a.tar", files | dict(zip(NAMES, CLIPS, strict=True)))
    rows = (f"data/{n},data/{s}.png,{s[:2]}\n" for n, s in zip(NAMES, stems, strict=True))
    write_files({"list.csv": "".join(rows)})
    assert list(opened(path, warning="are left out").fields) == ["image", "label"]
    both = opened(path, f"{path}:audio")
    assert list(both.fields) == ["image", "label", "audio"] and len(both[2]["audio"]) == 1100
    check(opened(path, prefer_audio=True, warning="left out" * (path == "list.csv")), "label")
    assert "--prefer-audio" in cli("inspect", path, "--mono", status=1).stderr


def test_mixed_rates_and_channels_name_two_files(cli, data):
    write_files({"data/yes/8k.ogg": sound("ogg", rate=8000), "two/0.wav": sound(channels=2)})
    message = cli("inspect", data, status=1).stderr
    assert all(part in message for part in ("0.wav: 16000", "8k.ogg: 8000", "--sample-rate"))
    message = cli("inspect", data + ":audio", "two:audio", "--sample-rate", 8000, status=1).stderr
    assert all(part in message for part in ("no/0.wav", "two/0.wav", "--mono"))
    assert len(opened("data:audio", "two:audio", sample_rate=8000, mono=True)) == 5
    parts = [opened("data/no/0.wav"), opened("data/yes/8k.ogg")]
    with pytest.raises(pinfeed.DataError, match="mixed sample rates"):
        pinfeed.open(parts)
    with pytest.raises(pinfeed.DataError, match="mixed sample rates"):
        pinfeed.mix(parts, [1, 1])
    assert pinfeed.open(parts, sample_rate=8000).fields["audio"].sample_rate == 8000


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--duration 1 --max-duration 2", "not both"),
        ("--duration 0.00001", "in seconds"),
        ("--audio-window start", "--duration"),
        ("--flip --duration 1", "is sound"),
        ("--cache", "for images"),
    ],
)
def test_options_that_make_no_sense(cli, data, flags, message):
    status = 1 if flags.startswith(("--flip", "--cache")) else 2
    assert message in cli("inspect", data, *flags.split(), status=status).stderr


def test_fixed_and_bounded_lengths(cli, data):
    whole = [decoded(clip) for clip in CLIPS]
    found = cli.rows(data, "--duration", 1000 / 16000, "--audio-window", "center")
    assert "audio_length" not in found
    wanted = [np.pad(whole[0], [(0, 100), (0, 0)]), whole[1], whole[2][50:1050]]
    assert np.array_equal(found["audio"], wanted)
    found = cli.rows(data, "--max-duration", 1000 / 16000, "--audio-window", "start")
    assert found["audio_length"].tolist() == [900, 1000, 1000]
    assert np.array_equal(found["audio"][2], whole[2][:1000])


def test_random_windows_are_uniform_and_shared_by_a_samples_sounds():
    write_files({"a.wav": sound(frames=803)})
    whole = decoded(sound(frames=803))[:, 0].tolist()
    source = opened(audio=["a.wav"] * 200, twin=["a.wav"] * 200, duration=0.05)
    batch = next(iter(pinfeed.DataLoader(source, 200)))
    rows = batch["audio"].numpy()
    starts = np.bincount([whole.index(row[0, 0]) for row in rows])
    assert len(starts) == 4 and starts.min() > 25
    assert np.array_equal(rows, batch["twin"].numpy())


def test_batches_depend_on_nothing_but_the_seed_and_the_position(cli):
    rates = {"opus": 48000, "mp3": 44100, "flac": 16000}
    write_files({f"data/{k}.{k}": sound(k, 20000, rates.get(k, 22050), 2) for k in KINDS})
    job = "data --sample-rate 16000 --mono --duration 0.1 --shuffle --batch-size 2 --epochs 3"
    first = cli.rows(*job.split(), "--workers", 0)["audio"]
    assert len({row.tobytes() for row in first}) == 15
    assert np.array_equal(cli.rows(*job.split(), "--workers", 4, device="opencl")["audio"], first)
    assert not np.array_equal(cli.rows(*job.split(), "--seed", 1)["audio"], first)
    # A new process decodes each file to its end again, where the first run could seek.
    cli("run", *job.split(), "--max-batches", 4, "--save-state", "state")
    assert np.array_equal(cli.rows(*job.split(), "--load-state", "state")["audio"], first[7:])
    write_files({"data/wav.wav": sound(seed=9)})
    assert "data" in cli("run", *job.split(), "--load-state", "state", status=1).stderr


@pytest.mark.parametrize("flags", ["", "--sample-rate 8000 --mono --max-duration 0.1"])
def test_buckets_go_by_the_headers(cli, flags):
    """With those flags, no header is read until the order needs it."""
    lengths = np.random.default_rng(0).permutation(24) * 70 + 100
    write_files({f"{i}.flac": sound("flac", length) for i, length in enumerate(lengths)})
    rows = (f"{i}.flac,{'a' * (i + 1)}\n" for i in range(24))
    write_files({"list.csv": "path,text\n" + "".join(rows)})
    job = ["list.csv", "--bucket", "--shuffle", "--batch-size", 4, *flags.split()]
    found = sorted(sorted(each.tolist()) for each in cli.batches(*job)["audio_length"])
    wanted = np.minimum(np.sort(lengths) // 2, 800) if flags else np.sort(lengths)
    assert found == wanted.reshape(6, 4).tolist()
    write_files({"3.flac": b"damaged"})
    assert cli.json("run", *job, "--on-error", "skip")["skipped"] == 1
