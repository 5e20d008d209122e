#!/usr/bin/env python3
"""Times pinfeed against soundfile and soxr in torch's DataLoader, on folders of made-up speech."""

import argparse
import itertools
import os
import statistics
import time
from pathlib import Path

import numpy as np
import pinfeed.torch
import soundfile
import soxr
import torch

RATE, BATCH, CLIPS, COPIES = 16000, 32, 32, 128
# The file's extension and rate, and the seconds of a window, if there is one.
JOBS = {
    "wav": ("wav", 16000, None),
    "flac": ("flac", 16000, None),
    "flac-window": ("flac", 16000, 2),
    "wav-44100": ("wav", 44100, None),
    "mp3-48000": ("mp3", 48000, None),
}


def write(folder: Path, extension: str, rate: int) -> None:
    """Clips of 2 to 10 seconds: a gliding buzz in syllables, over faint noise."""
    folder.mkdir(parents=True)
    for number in range(CLIPS):
        rng = np.random.default_rng(number)
        t = np.arange(int(rng.uniform(2, 10) * rate)) / rate
        phase = 2 * np.pi * rng.uniform(90, 220) * (t + 0.02 * np.sin(5 * t))
        buzz = sum(np.sin(k * phase) / k for k in range(1, 12)) * np.sin(9 * t) ** 2
        path = folder / f"{number}.{extension}"
        soundfile.write(path, 0.2 * buzz + rng.normal(0, 0.003, len(t)), rate)
        for copy in range(1, COPIES):
            os.link(path, path.with_stem(f"{number}-{copy}"))


class Clips(torch.utils.data.Dataset):
    def __init__(self, folder: Path, seconds: int | None) -> None:
        self.paths, self.seconds = sorted(map(str, folder.iterdir())), seconds

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        with soundfile.SoundFile(self.paths[index]) as file:
            rate, frames = file.samplerate, file.frames
            if self.seconds:
                frames = min(frames, self.seconds * rate)
                file.seek(int(torch.randint(file.frames - frames + 1, ())))
            values = file.read(frames, "float32", always_2d=True)
        return torch.from_numpy(values if rate == RATE else soxr.resample(values, rate, RATE))


def padded(rows: list[torch.Tensor]) -> dict[str, torch.Tensor]:
    audio = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    return {"audio": audio, "audio_length": torch.tensor([len(row) for row in rows])}


def samples_a_second(loader: torch.utils.data.DataLoader, seconds: float) -> float:
    """From the third batch on, so that starting the workers does not count."""
    batches = itertools.chain.from_iterable(itertools.repeat(loader))
    next(batches), next(batches)
    count, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:  # in pairs, as two workers deliver them
        count += len(next(batches)["audio"]) + len(next(batches)["audio"])
    return count / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the clips, which are written once")
    parser.add_argument("--job", action="append", choices=JOBS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    torch.set_num_threads(1)
    for name in options.job or JOBS:
        extension, rate, seconds = JOBS[name]
        if not (folder := options.folder / f"{extension}-{rate}").exists():
            write(folder, extension, rate)
        clips = Clips(folder, seconds)
        source = pinfeed.open(folder, sample_rate=RATE, duration=seconds)
        as_torch = {"num_workers": len(os.sched_getaffinity(0)), "collate_fn": padded}
        theirs, ours = [], []
        for _ in range(options.rounds):  # each loader ends before the other is timed
            loader = torch.utils.data.DataLoader(clips, BATCH, shuffle=True, **as_torch)
            theirs.append(samples_a_second(loader, options.seconds))
            loader = pinfeed.torch.DataLoader(source, BATCH, shuffle=True)
            ours.append(samples_a_second(loader, options.seconds))
            del loader
        peer, own = statistics.median(theirs), statistics.median(ours)
        print(f"{name:12} torch {peer:7.0f}  pinfeed {own:7.0f}  {own / peer:.2f}x", flush=True)


if __name__ == "__main__":
    main()
