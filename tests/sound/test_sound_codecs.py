"""Values against soundfile and soxr, and what happens to bad files."""

import struct
from pathlib import Path

import numpy as np
import pinfeed
import pytest
import soundfile

from .sounds import KINDS, assert_close, decoded, sound, write_files

TAG = b"ID3\3\0\0\0\0\x40\0" + bytes(0x2000)  # longer than what a scan reads at first


def read(content, name="sound.wav", **options):
    Path(name).write_bytes(content)
    return pinfeed.open(name, **options)[0]["audio"]


@pytest.fixture(scope="module")
def clips():
    return {kind: sound(kind, 40000) for kind in KINDS}


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_values_are_libsndfiles(kind, channels):
    content = sound(kind, 9001, 48000, channels)
    assert_close(read(content), decoded(content), 0 if kind in ("wav", "flac") else 1e-4)
    assert np.array_equal(read(TAG + content), read(content))
    assert_close(read(content, sample_rate=16000, mono=True), decoded(content, 16000, True), 1e-4)


@pytest.mark.parametrize(
    "options",
    [
        *({"subtype": name} for name in ("PCM_U8", "PCM_24", "DOUBLE", "ALAW", "IMA_ADPCM")),
        {"subtype": "GSM610"},
        {"endian": "BIG"},
        {"format": "WAVEX", "subtype": "FLOAT"},
        {"format": "RF64"},
    ],
    ids=str,
)
def test_kinds_of_wav(options):
    content = sound(frames=5001, rate=8000, **options)
    assert_close(read(content), decoded(content), 0)
    with pytest.raises(pinfeed.DataError, match=r"sound\.wav: .*truncated"):
        read(content[:-100])


def test_public_files(shared_data, capfd):
    paths, refused = sorted((shared_data / "audio").glob("*/*")), []
    for path in paths:
        try:
            wanted = decoded(path.read_bytes())
        except soundfile.LibsndfileError:
            refused.append(path.name)
            with pytest.raises(pinfeed.DataError, match=path.name):
                pinfeed.open(path)[0]
            continue
        source = pinfeed.open(path)
        assert source.fields["audio"].sample_rate == soundfile.info(path).samplerate
        assert_close(source[0]["audio"], wanted, 1e-4 if path.parent.name == "hf" else 0)
        found = pinfeed.open(path, sample_rate=22050, mono=True)[0]["audio"]
        assert_close(found, decoded(path.read_bytes(), 22050, True), 1e-4)
    assert len(paths) - len(refused) >= 13 and capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("stored", "wanted"), [(44100, 16000), (8000, 48000), (16001, 16000)])
def test_a_window_is_resampled_as_the_whole_is(stored, wanted):
    content = sound(frames=3 * stored + 1, rate=stored, channels=2)
    whole = decoded(content, wanted)
    assert_close(read(content, sample_rate=wanted), whole)
    found = read(content, sample_rate=wanted, duration=0.25, audio_window="center")
    assert_close(found, whole[(len(whole) - wanted // 4) // 2 :][: wanted // 4], 1e-5)


def test_lengths_that_are_unknown_or_wrong(clips, capfd):
    wav, flac, mp3 = clips["wav"], bytearray(clips["flac"]), bytearray(clips["mp3"])
    piped = wav[:4] + b"\xff" * 4 + wav[8:40] + b"\xff" * 4 + wav[44:]
    flac[22:26] = bytes(4)
    for content in piped, flac:
        assert_close(read(content), decoded(wav), 2**-15)
    struct.pack_into(">I", mp3, mp3.index(b"Xing") + 8, 10**6)
    assert 40000 <= len(read(mp3)) < 42000
    # With no tag, a guess from the first frame's bit rate would be far off.
    frames = clips["mp3"][clips["mp3"].index(mp3[:2], 4) :]
    assert 40000 <= len(read(frames)) < 42000
    assert len(read(frames + b"TAG" + bytes(125))) == len(read(frames + bytes(3000)))
    assert len(read(clips["mp3"] + TAG + clips["mp3"])) >= 80000
    for content in frames[:-9], frames[:4000] + bytes(1000) + frames[5000:]:
        with pytest.raises(pinfeed.DataError, match="truncated"):
            read(content)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_or_damaged_file_fails_wherever_its_window_is(clips, kind, capfd):
    whole = clips[kind]
    bad = [whole[:size] for size in (5, 30, len(whole) // 3, len(whole) - 3)]
    bad += [whole[: whole.rindex(b"OggS")]] if kind in ("ogg", "opus") else []
    bad += [whole[: whole.rindex(whole[:2])]] if kind == "mp3" else []
    bad += [whole[:-2000] + bytes(900) + whole[-1100:]] if kind != "wav" else []
    for content in bad:
        with pytest.raises(pinfeed.DataError, match=f"bad.{kind}: "):
            read(content, f"bad.{kind}", duration=0.01, audio_window="start")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda clips: clips["ogg"] + clips["opus"], "several streams"),
        (lambda clips: clips["wav"][:20] + b"\x55" + clips["wav"][21:], "MPEG"),
        (lambda clips: clips["wav"][:24] + bytes(4) + clips["wav"][28:], "at 0 Hz"),
        (lambda clips: b"RIFF\x24\0\0\0" + clips["wav"][8:40] + bytes(99), "never finished"),
        (lambda clips: b"\0\0\0\x20ftypM4A " + bytes(99), "M4A"),
        (lambda clips: b"<html>404</html>", "not WAV, FLAC"),
    ],
)
def test_a_refusal_says_why(clips, change, message):
    with pytest.raises(pinfeed.DataError, match=f"sound.wav: .*{message}"):
        read(change(clips))


def test_a_false_length_does_not_size_the_batches(clips):
    wav, flac = bytearray(clips["wav"]), bytearray(clips["flac"])
    wav[43], flac[22] = 0x70, 0x70
    write_files({"data/0.wav": wav, "data/1.flac": flac, "data/2.wav": sound()})
    assert pinfeed.open("data").fields["audio"].shape == (800, 1)


def test_bad_files_are_skipped_and_listed(cli, clips):
    files = {f"data/a/{kind}.{kind}": content[:-500] for kind, content in clips.items()}
    write_files(files | {"data/b/empty.wav": b"", "data/b/good.wav": sound()})
    assert "data/a/flac.flac: " in cli("run", "data", status=1).stderr
    assert cli.json("run", "data", "--on-error", "skip")["skipped"] == 6
    found = cli.rows("data", "--on-error", "skip")
    assert found["audio_length"].tolist() == [0] * 6 + [800] and not found["audio"][:6].any()
    bad = cli.json("inspect", "data", "--verify", status=1)["bad_samples"]
    assert [each["index"] for each in bad] == list(range(6))
    joined = pinfeed.open(pinfeed.open("data"), y=np.arange(7))
    with pytest.warns(pinfeed.PinfeedWarning):
        batch = next(iter(pinfeed.DataLoader(joined, 7, on_error="skip", duration=0.1)))
    assert batch["audio"].shape == (7, 1600, 1)


def test_no_frames_are_no_silence():
    assert read(sound(frames=0)).shape == (0, 1)
    with pytest.raises(pinfeed.DataError, match="no frames"):
        read(sound(frames=0), duration=1)
