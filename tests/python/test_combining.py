"""Sources made of several inputs keep their order, however they were put together."""

import pickle
import random

import numpy as np
import pinfeed
import pytest
from numpy.testing import assert_array_equal


def rows(source, field="x", **options):
    loader = pinfeed.DataLoader(source, 4096, **options)
    return np.concatenate([batch[field].numpy() for batch in loader]).tolist()


@pytest.fixture
def saved(tmp_path):
    def save(start, stop):
        np.save(path := tmp_path / f"{start}-{stop}.npy", np.arange(start, stop))
        return str(path)

    return save


MIXED_INPUTS = {
    "array between paths": lambda f, a: ([f(0, 2), a(2, 5), f(5, 9)], {"y": a(0, 9)}),
    "labels in a file": lambda f, a: ([f(0, 2), a(2, 5), f(5, 9)], {"y": f(0, 9)}),
    "array last": lambda f, a: ([f(0, 2), a(2, 9), f"y={f(0, 9)}"], {}),
    "array first": lambda f, a: ([a(0, 2), f(2, 9)], {"y": f(0, 9)}),
    "source between": lambda f, a: ([f(0, 2), pinfeed.open(f(2, 5)), f(5, 9)], {"y": a(0, 9)}),
    "labels between": lambda f, a: ([f(0, 2), {"y": a(0, 9)}, f(2, 9)], {}),
    "lists": lambda f, a: ([], {"x": [f(0, 2), a(2, 5), f(5, 9)], "y": [a(0, 4), f(4, 9)]}),
    "mappings": lambda f, a: (
        [{"x": f(0, 2), "y": f(0, 2)}, {"x": a(2, 5), "y": a(2, 5)}, {"x": f(5, 9), "y": f(5, 9)}],
        {},
    ),
}


@pytest.mark.parametrize("case", MIXED_INPUTS)
def test_paths_and_arrays_keep_their_order(saved, case):
    inputs, fields = MIXED_INPUTS[case](saved, np.arange)
    source = pinfeed.open(*inputs, **fields)
    for each in source, pickle.loads(pickle.dumps(source)):
        assert rows(each, "x") == rows(each, "y") == list(range(9))
    assert rows(source, io="read") == list(range(9))


def test_concat_and_join_take_a_list_of_sources_and_nothing_else():
    a, b, y = pinfeed.open(np.arange(2)), pinfeed.open(np.arange(2, 4)), pinfeed.open(y=[7, 8])
    for listed in [a, b], (a, b), iter([a, b]):
        assert rows(pinfeed.concat(listed)) == [0, 1, 2, 3]
    assert rows(pinfeed.join([a, y]), "y") == [7, 8]
    for combine in pinfeed.concat, pinfeed.join:
        for wrong in ["a.npy"], [np.arange(2)], [["a.npy", "b.npy"]], [a, None], [[a], [b]]:
            with pytest.raises(pinfeed.ArgumentError, match=r"pinfeed\.open"):
                combine(*wrong)
        with pytest.raises(pinfeed.ArgumentError, match="at least one"):
            combine([])


def grown(seed, steps=60):
    """A source that is built step by step, and its rows."""
    draw = random.Random(seed).randrange
    made = [(pinfeed.open(np.arange(i, 2 * i)), list(range(i, 2 * i))) for i in range(1, 5)]
    for _ in range(steps):
        source, values = made[-1]
        if draw(4):
            parts = [made[draw(min(len(made), 8))] for _ in range(1 + draw(3))]
            parts.insert(draw(len(parts) + 1), made[-1])
            sources, listed = zip(*parts, strict=True)
            made.append((pinfeed.concat(*sources), [row for each in listed for row in each]))
        else:
            chosen = [draw(len(values)) for _ in values]
            made.append((source.subset(chosen), [values[i] for i in chosen]))
    return made[-1]


# As release 1.0.0 gives them.
@pytest.mark.parametrize(
    ("seed", "fingerprint"),
    [(0, 11839170633361085738), (1, 779141383438114727), (2, 11565724742204771802)],
)
def test_nested_sources_keep_their_rows_and_fingerprint(seed, fingerprint):
    source, values = grown(seed)
    for each in source, pickle.loads(pickle.dumps(source)):
        assert rows(each) == values
        assert pinfeed.DataLoader(each).state_dict()["data_fingerprint"] == fingerprint


def test_a_long_loop_needs_no_deep_stack(python):
    python("""
        import pickle, threading
        import numpy as np, pinfeed

        def check():
            image = np.arange(12, dtype=np.uint8).reshape(1, 2, 2, 3)
            one = source = pinfeed.open(image)
            for step in range(3000):
                source = pinfeed.concat(source, one) if step % 2 else pinfeed.concat(one, source)
            for step in range(3000):
                source = source.subset([1, 0, 2])
            source = pickle.loads(pickle.dumps(source))
            loader = pinfeed.DataLoader(source, 3, center_crop=2, num_workers=0)
            assert (next(iter(loader))["x"].numpy() == image).all() and loader.state_dict()
            del loader, source
            done.append(True)

        done = []
        threading.stack_size(192 << 10)
        (thread := threading.Thread(target=check)).start()
        thread.join()
        assert done
    """)


def test_alternating_levels_have_a_limit():
    one = source = pinfeed.open(np.arange(2))
    for _ in range(5000):
        source = pinfeed.concat(source, one).subset([1, 0])
    assert_array_equal(source[:]["x"], [0, 1])
    with pytest.raises(pinfeed.UnsupportedError, match="one call"):
        pinfeed.concat(source, one)
