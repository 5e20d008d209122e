"""The files that lie beside the extension: the command's program, and simdevice."""

import os
import sys

from . import _native
from ._errors import UnsupportedError


def _beside_extension(name: str) -> str:
    return os.path.join(os.path.dirname(os.path.abspath(_native.__file__)), name)


def start_command() -> None:
    """The `pinfeed` script. The program replaces it, so that no Python is left in the process."""
    os.execv(_beside_extension("pinfeed-command"), sys.argv)


def simdevice_path() -> str:
    """The OpenCL layer that makes a CPU device behave like a GPU, as OPENCL_LAYERS takes it."""
    path = _beside_extension("libpinfeed-simdevice.so")
    if not os.path.exists(path):
        raise UnsupportedError(
            "this build has no simdevice; install opencl-c-headers, and then pinfeed again"
        )
    return path
