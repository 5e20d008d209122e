"""Sound files for the tests, and what soundfile and soxr make of them."""

import io
import tarfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

KINDS = {
    "wav": {"format": "WAV"},
    "flac": {"format": "FLAC"},
    "mp3": {"format": "MP3"},
    "ogg": {"format": "OGG", "subtype": "VORBIS"},
    "opus": {"format": "OGG", "subtype": "OPUS"},
}


def sound(kind="wav", frames=800, rate=16000, channels=1, seed=0, **options):
    """A file of noise, whose every stretch is unlike every other."""
    values = np.random.default_rng([seed, frames]).uniform(-0.4, 0.4, (frames, channels))
    file = io.BytesIO()
    soundfile.write(file, values, rate, **KINDS[kind] | options)
    return file.getvalue()


def decoded(content, rate=None, mono=False):
    # soundfile.read() would seek to the start, which changes the last bits of an MP3.
    with soundfile.SoundFile(io.BytesIO(content)) as file:
        values, own = file.read(file.frames, "float32", always_2d=True), file.samplerate
    values = values.mean(1, keepdims=True) if mono else values
    return soxr.resample(values, own, rate) if rate and rate != own else values


def write_files(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def write_tar(path, files):
    with tarfile.open(path, "w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def assert_close(ours, theirs, error=2e-6):
    assert ours.dtype == np.float32 and ours.shape == theirs.shape
    assert np.abs(ours - theirs).max(initial=0) <= error
