"""Adds what recorded.json lacks, from a build of the release that first ran those jobs.

    PINFEED_BUILD=path/to/build python tests/release/record.py

It never changes a recorded value. The entries of jobs that are no longer listed go.
"""

import json
import os
import tempfile
from pathlib import Path

import jobs
import observe
from job_inputs import write_inputs


def main():
    old = json.loads(observe.RECORD.read_text()) if observe.RECORD.exists() else {}
    in_memory = jobs.in_memory(observe.pinfeed)
    parts = []
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        os.chdir(folder)
        printed = observe.program_output()
        sections = {
            "jobs": (jobs.JOBS, lambda job: observe.load(job)[0]),
            "in memory": (in_memory, lambda name: observe.load(in_memory[name])[0]),
            "inspect": (jobs.FORMATS, observe.inspect),
            "refused": (jobs.REFUSED, observe.refusal),
            "program": (printed, printed.get),
        }
        for section, (names, observer) in sections.items():
            known = old.get(section, {})
            values = {name: known.get(name) or observer(name) for name in names}
            # One line for each job keeps a diff readable.
            lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in values.items())
            parts.append(f'"{section}": {{\n' + ",\n".join(lines) + "\n}")
    observe.RECORD.write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    main()
