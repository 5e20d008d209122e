"""Every recorded job gives the batches, fingerprints and state that 1.0.0 gave."""

import jobs
import observe
import pytest

IN_MEMORY = jobs.in_memory(observe.pinfeed)


def resumed(loader, unbroken):
    """The summary of an unbroken run's first batch, followed by the loader's own."""
    rest = observe.drain(loader)
    return observe.summary(*(whole[:1] + part for whole, part in zip(unbroken, rest, strict=True)))


@pytest.mark.parametrize("job", jobs.JOBS)
def test_python(recorded, tmp_path, job):
    expected = recorded["jobs"][job]
    record, unbroken = observe.load(job, io="map")
    assert record == expected
    assert observe.load(job, io="read", num_workers=0)[0] == expected

    (tmp_path / "state").write_bytes(bytes.fromhex(expected["state"]))
    loader = observe.make_loader(job)
    loader.load_state(tmp_path / "state")
    assert expected | resumed(loader, unbroken) == expected


def with_new_options():
    """The command shares the library, so it needs only one job for each option and value."""
    seen = set()
    for job in jobs.JOBS:
        options = set(job.split(" --")[1:])
        if not options <= seen:
            seen |= options
            yield job


@pytest.mark.parametrize("job", ["dtypes.npz --shuffle", *with_new_options()])
def test_command(recorded, tmp_path, job):
    expected, state = recorded["jobs"][job], tmp_path / "state"
    _, first = observe.run(job, "--io", "map", "--max-batches", 1, "--save-state", state)
    assert state.read_bytes().hex() == expected["state"]
    _, rest = observe.run(job, "--io", "read", "--load-state", state)
    assert observe.digest_fields(first + rest) == expected["fields"]


@pytest.mark.parametrize("name", IN_MEMORY)
def test_in_memory(recorded, name):
    expected = recorded["in memory"][name]
    record, unbroken = observe.load(IN_MEMORY[name])
    assert record == expected

    loader = observe.make_loader(IN_MEMORY[name])
    loader.load_state_dict(expected["state_dict"])
    assert expected | resumed(loader, unbroken) == expected


def known_part(value, known):
    """Later releases may add keys to a report."""
    if isinstance(value, dict) and isinstance(known, dict):
        return {key: known_part(value[key], known[key]) for key in value if key in known}
    if isinstance(value, list) and isinstance(known, list) and len(value) == len(known):
        return list(map(known_part, value, known))
    return value


@pytest.mark.parametrize("job", jobs.FORMATS)
def test_inspect(recorded, job):
    expected = recorded["inspect"][job]
    assert known_part(observe.inspect(job), expected) == expected


@pytest.mark.parametrize("job", jobs.REFUSED)
def test_refused(recorded, job):
    assert observe.refusal(job) == recorded["refused"][job]
