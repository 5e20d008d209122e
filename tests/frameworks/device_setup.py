"""Builds device.cpp, and makes it torch's accelerator "late". A process can do that only once."""

import ctypes
import importlib.util
import os
import subprocess
import types
from pathlib import Path


def build(folder):
    torch = Path(importlib.util.find_spec("torch").origin).parent
    library = Path(folder) / "liblate.so"
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-shared", "-fPIC", "-w", "-o", library]
    command += [Path(__file__).with_name("device.cpp"), f"-I{torch}/include", f"-L{torch}/lib"]
    subprocess.run([*command, "-lc10", "-ltorch_cpu"], check=True)
    return library


def start(library, young=False):
    import torch

    late = ctypes.CDLL(str(library))
    late.late_start(young)
    module = types.ModuleType("late")
    module.is_available = module.is_initialized = lambda: True
    module.device_count = lambda: 2
    module.current_device = torch.accelerator.current_device_index
    if not young:
        module.get_device_properties = lambda index: types.SimpleNamespace(
            name="Late", total_memory=1 << 34, pci_domain_id=0, pci_bus_id=0x84, pci_device_id=index
        )
    torch.utils.rename_privateuse1_backend("late")
    torch._register_device_module("late", module)
    return late
