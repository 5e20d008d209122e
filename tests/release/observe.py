"""Runs a job through the public surface of the build in PINFEED_BUILD, and sums up what it gave.

The working folder must hold the inputs.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("PINFEED_BUILD", HERE.parents[1] / "build")).resolve()
FROZEN = HERE / "1.0.0"
RECORD = HERE / "recorded.json"
EPOCHS = 2

sys.path.insert(0, str(BUILD / "python"))
import pinfeed  # noqa: E402


def digest(arrays):
    total = hashlib.sha256()
    for array in arrays:
        total.update(f"{array.dtype.str}{array.shape}".encode() + array.tobytes())
    return total.hexdigest()[:12]


def digest_fields(batches):
    """For each field, the first batch's type and shape, for the reader, and a digest of all."""
    return {
        name: f"{first.dtype.str[1:]} {'x'.join(map(str, first.shape))} "
        + digest(batch[name] for batch in batches)
        for name, first in batches[0].items()
    }


def execute(*arguments, **environment):
    return subprocess.run(
        list(map(str, arguments)),
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )


def command(*arguments, **environment):
    return execute(BUILD / "tools/cli/pinfeed", *arguments, **environment)


def run(job, *options, **environment):
    """The report of `pinfeed run`, and the batches that it saved."""
    defaults = ["--batch-size", 5, "--seed", 3, "--epochs", EPOCHS, "--device", "host", "--json"]
    with tempfile.TemporaryDirectory() as out:
        done = command("run", *defaults, *job.split(), *options, "--save", out, **environment)
        assert done.returncode == 0, done.stderr
        fields = list(Path(out).iterdir())
        names = sorted(os.listdir(Path(out, "index")))
        return json.loads(done.stdout), [{f.name: np.load(f / n) for f in fields} for n in names]


def inspect(job):
    done = command("inspect", "--json", *job.split())
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def parse(word):
    if word.endswith(".npy"):
        return np.load(word)
    if word.startswith("@"):
        return Path(word[1:]).read_text().split()
    if "," in word:
        return tuple(map(parse, word.split(",")))
    try:
        return json.loads(word)
    except ValueError:
        return word


def keywords(job):
    """A command line as inputs and DataLoader's options."""
    inputs, *flags = job.split(" --")
    options = {}
    for flag in flags:
        name, _, word = flag.partition(" ")
        name = name.replace("-", "_").replace("extra_layer", "extra_layers")
        if name in ("obs", "obsm", "extra_layers"):
            options.setdefault(name, []).append(word)
        else:
            options[name] = parse(word) if word else True
    if field := options.pop("transform_field", None):
        options["transforms"] = {field: pinfeed.Transform(std=options.pop("std"))}
    return inputs.split(), options


FILE_OPTIONS = """io resize center_crop random_resized_crop crop_scale crop_ratio flip max_size
    ignore_exif cache on_error obs obsm layer extra_layers genes join_vars file_field"""


def make_loader(job, **more):
    """`job` is a command line, or a function from jobs.in_memory()."""
    if callable(job):
        source, options = job()
        options |= more
    else:
        inputs, options = keywords(job)
        options |= more
        files = {name: options.pop(name) for name in FILE_OPTIONS.split() if name in options}
        source = pinfeed.open(*inputs, **files)
    defaults = dict(batch_size=5, seed=3, device="host", num_workers=2)
    return pinfeed.DataLoader(source, **defaults | options)


def drain(loader, after_first=lambda: None):
    """The remaining batches, with "index" as the command saves it, and what else describes them."""
    batches, layouts = [], []
    with loader, warnings.catch_warnings():
        warnings.simplefilter("ignore", pinfeed.PinfeedWarning)
        for epoch in range(loader.epoch, EPOCHS):
            loader.set_epoch(epoch)
            for batch in loader:
                fields = {name: tensor.numpy().copy() for name, tensor in batch.items()}
                batches.append({"index": np.where(batch.padding, -1, batch.indices)} | fields)
                types = [[name, tensor.dtype_name] for name, tensor in batch.items()]
                layouts.append([epoch, types, batch.indices.tolist(), batch.padding.tolist()])
                if len(batches) == 1:
                    after_first()
    return batches, layouts


def summary(batches, layouts):
    text = json.dumps(layouts).encode()
    return {"fields": digest_fields(batches), "rows": hashlib.sha256(text).hexdigest()[:12]}


def load(job, **options):
    """Gives the job's record, with the state after its first batch, and drain()'s result."""
    loader, saved = make_loader(job, **options), {}

    def save():
        state = loader.state_dict()
        if callable(job):
            saved["state_dict"] = state
            return
        for name in "data", "order":
            saved[name] = f"{state[name + '_fingerprint']:016x}"
        with tempfile.TemporaryDirectory() as folder:
            loader.save_state(Path(folder, "state"))
            saved["state"] = Path(folder, "state").read_bytes().hex()

    result = drain(loader, save)
    return summary(*result) | saved, result


def refusal(job):
    status = command("run", "--device", "host", *job.split()).returncode
    try:
        drain(make_loader(job))
    except pinfeed.Error as error:
        return [status, type(error).__name__]
    return [status, None]


def compile_frozen(output, *arguments):
    """Compiles against 1.0.0's headers alone."""
    compiler = [*os.environ.get("CC", "cc").split(), "-std=gnu11", f"-I{FROZEN}/include"]
    subprocess.run([*compiler, *arguments, "-o", output], check=True)


def program_output():
    """What program.c prints when it runs against this build's shared library."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        compile_frozen(program, HERE / "program.c", BUILD / "libpinfeed.so")
        done = execute(program, LD_LIBRARY_PATH=str(BUILD), RANK="1", WORLD_SIZE="2")
    assert done.returncode == 0, done.stderr
    return dict(line.split(": ", 1) for line in done.stdout.splitlines())
