#!/usr/bin/env python3
"""Times pinfeed against soundfile and soxr in torch's DataLoader, on folders of made-up speech."""

import argparse
import os
import statistics
import time
from pathlib import Path

import numpy as np
import pinfeed.torch
import soundfile
import soxr
import torch

RATE, BATCH, CLIPS, COPIES = 16000, 32, 32, 8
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
    count, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        count += sum(len(batch["audio"]) for batch in loader)
    return count / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the clips, which are written once")
    parser.add_argument("--job", action="append", choices=JOBS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1)
    options = parser.parse_args()
    torch.set_num_threads(1)
    for name in options.job or JOBS:
        extension, rate, seconds = JOBS[name]
        if not (folder := options.folder / f"{extension}-{rate}").exists():
            write(folder, extension, rate)
        workers = {"num_workers": len(os.sched_getaffinity(0)), "persistent_workers": True}
        source = pinfeed.open(folder, sample_rate=RATE, duration=seconds)
        loaders = {
            "torch": torch.utils.data.DataLoader(
                Clips(folder, seconds), BATCH, shuffle=True, collate_fn=padded, **workers
            ),
            "pinfeed": pinfeed.torch.DataLoader(source, BATCH, shuffle=True),
        }
        rates: dict[str, list[float]] = {each: [] for each in loaders}
        for lap in range(options.rounds + 1 if options.rounds else 0):  # the first warms up
            for each, loader in loaders.items():
                rates[each].append(samples_a_second(loader, options.seconds if lap else 0.001))
        if options.rounds:
            theirs, ours = (statistics.median(each[1:]) for each in rates.values())
            print(f"{name:12} torch {theirs:7.0f}  pinfeed {ours:7.0f}  {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
