"""tools/checks/levels, on small trees that each break one rule."""

import subprocess
import sys
from pathlib import Path

import pytest

LEVELS = Path(__file__).resolve().parents[2] / "tools/checks/levels"

SOUND = {
    "src/base/error.h": "int pf_fail(void);\n",
    "src/base/error.c": '#include "base/error.h"\nint pf_fail(void) {\n    return 1;\n}\n',
    "src/order/order.h": '#include "base/error.h"\n',
    "src/storage/file.h": "/* pf_next() is only mentioned. */\n",
    "src/device/registry.c": '#include "backends/built_in.h"\n',
    "src/loader/ring.h": '#include "order/order.h"\nint pf_next(void);\n',
    "src/loader/ring.c": '#include "loader/ring.h"\nint pf_next(void) {\n    return pf_fail();\n}',
    "backends/built_in.h": "#include <pinfeed/backend.h>\n",
    "backends/host/host.h": '#include "../built_in.h"\n',
    "python/pinfeed/__init__.py": "from ._a import A\n",
    "python/pinfeed/_a.py": "import os\nfrom . import _b, _native\n",
    "python/pinfeed/_b.py": "",
    "python/pinfeed/_native.pyi": "",
}


def calls(name, other):
    return f'#include "all.h"\nint {name}(void) {{\n    return {other}();\n}}\n'


BROKEN = {
    "upwards": ({"src/order/deal.c": '#include "loader/ring.h"\n'}, "level 1 may not use level 4"),
    "sideways": ({"src/order/deal.c": '#include "storage/file.h"\n'}, "1 may not use level 1"),
    "relative": ({"src/base/up.c": '#include "../order/order.h"\n'}, "0 may not use level 1"),
    "call upwards": ({"src/base/up.c": calls("pf_up", "pf_next")}, "uses pf_next of src/loader"),
    "new folder": ({"src/extra/new.c": '#include "base/error.h"\n'}, "needs a level"),
    "backend": ({"backends/host/host.c": '#include "base/error.h"\n'}, "only public headers"),
    "tool": ({"tools/cli/main.c": "#include <base/error.h>\n"}, "only public headers"),
    "extension": ({"python/native/a.c": '#include "../../src/base/error.h"\n'}, "only public"),
    "into a backend": ({"src/device/a.c": '#include "../../backends/host/host.h"\n'}, "own header"),
    "includes": (
        {"src/loader/ring.c": '#include "slot.h"\n', "src/loader/slot.h": '#include "ring.h"\n'},
        "cycle: src/loader/",
    ),
    "shared header": (
        {
            "tools/cli/all.h": "int ping(void);\nint pong(void);\n",
            "tools/cli/ping.c": calls("ping", "pong"),
            "tools/cli/pong.c": calls("pong", "ping"),
        },
        "tools/cli/ping.c uses pong of tools/cli/pong.c",
    ),
    "late import": ({"python/pinfeed/_b.py": "def f():\n    from ._a import A\n"}, "cycle: python"),
    "package": ({"python/pinfeed/_b.py": "import pinfeed\n"}, "imports python/pinfeed/__init__.py"),
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([sys.executable, LEVELS, root], capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("kind", BROKEN)
def test_each_violation_is_named(tmp_path, kind):
    files, message = BROKEN[kind]
    result = check(tmp_path, SOUND | files)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert message in line
