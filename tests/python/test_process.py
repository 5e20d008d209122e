"""What the package does to its process: imports, threads, signals, fork and exit."""

import textwrap

import pytest

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np, pinfeed

def threads():
    time.sleep(0.05)  # a joined thread leaves /proc a moment later
    return len(os.listdir("/proc/self/task"))

rows = np.zeros((500, 8))
loaders = lambda device: [
    pinfeed.DataLoader(pinfeed.open(rows), 2, device=device),
    pinfeed.DataLoader(rows, 2, num_workers=2, device=device),
    pinfeed.DataLoader(iter(rows), 2, device=device),
    pinfeed.prefetch(rows, device),
]
"""


@pytest.fixture
def silently(python):
    def run(program, env=None):
        done = python(PRELUDE + textwrap.dedent(program), env)
        assert done.stdout + done.stderr == ""

    return run


def test_importing_loads_no_driver_and_no_framework(python):
    python("""
        import sys, pinfeed
        assert "numpy" not in sys.modules
        from pinfeed import *
        assert DataLoader([[1.0]], device="opencl") and next(iter(DataLoader([[1.0]])))
        assert not {"torch", "scipy", "pyopencl", "tinygrad", "anndata"} & set(sys.modules)
        assert "libOpenCL" not in __import__("io").open("/proc/self/maps").read()
    """)


def test_leaving_early_leaves_no_thread(silently):
    silently("""
        import gc
        gc.disable()
        before = threads()
        for loader in loaders("host"):
            for batch in loader:
                assert threads() > before
                break
            assert threads() == before
            batches = iter(loader)
            next(batches)
            del batches
            assert threads() == before
        for loader in loaders("host"):
            list(loader)
        del loader
        assert threads() == before
        loader = pinfeed.DataLoader(pinfeed.open(rows), persistent_workers=False)
        list(loader)
        assert threads() == before
    """)


def test_exiting_with_live_loaders_is_silent(silently, device):
    silently(f"""
        iterators = [iter(loader) for loader in loaders("{device}")]
        batches = [next(iterator) for iterator in iterators]
        if "{device}" == "opencl":
            array = batches[0]["x"].to_pyopencl()
        pending = pinfeed.to_device(rows, "{device}", non_blocking=True)
        endless = pinfeed.DataLoader(pinfeed.open(rows), sampler=iter(int, 1), device="{device}")
        threading.Thread(target=lambda: all(endless), daemon=True).start()
        time.sleep(0.2)
    """)


def test_ctrl_c_interrupts_every_wait_and_loses_nothing(silently, simdevice):
    program = """
        def interrupt(wait):
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                wait()
            except KeyboardInterrupt:
                return
            raise AssertionError("the wait ran to its end")

        signal.signal(signal.SIGINT, signal.default_int_handler)
        gate = threading.Event()
        batches = iter(pinfeed.DataLoader([5], collate_fn=lambda s: gate.wait() and s))
        interrupt(lambda: next(batches))
        gate.set()
        assert next(batches) == [5]

        source = pinfeed.open(np.arange(2))
        batches = iter(pinfeed.DataLoader(source, 2, device="opencl", prefetch=1))
        tensor = pinfeed.to_device(np.arange(3), "opencl", non_blocking=True)
        interrupt(lambda: next(batches))
        interrupt(tensor.wait)
        assert (next(batches)["x"].tolist(), tensor.tolist()) == ([0, 1], [0, 1, 2])
    """
    silently(program, {**simdevice, "PINFEED_SIMDEVICE": "delay_us=1000000"})


def test_a_native_wait_times_out(silently, simdevice):
    program = """
        source = pinfeed.open(rows)
        loader = pinfeed.DataLoader(source, 500, device="opencl", timeout=0.05, prefetch=1)
        try:
            next(iter(loader))
            raise AssertionError("a batch came")
        except TimeoutError as error:
            assert "0.05 seconds" in str(error)
    """
    silently(program, {**simdevice, "PINFEED_SIMDEVICE": "delay_us=500000"})


def test_a_forked_child_is_told_why(silently, device):
    silently(f"""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        iterators = [iter(loader) for loader in loaders("{device}")]
        batches = [next(iterator) for iterator in iterators]
        calls = [iterator.__next__ for iterator in iterators]
        if "{device}" == "opencl":
            calls += [batches[0]["x"].numpy, batches[1].numpy, loaders("opencl")[0].__iter__]
        if not (child := os.fork()):
            for call in calls:
                try:
                    call()
                    raise AssertionError(call)
                except RuntimeError as error:
                    assert "fork" in str(error), error
            assert len(list(loaders("host")[0])) == 250
            del iterators, batches, calls
            sys.exit()
        assert os.waitpid(child, 0)[1] == 0
        assert [len(list(iterator)) for iterator in iterators] == [249, 249, 249, 499]
    """)
