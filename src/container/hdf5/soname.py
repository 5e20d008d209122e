"""soname.py PROBE OUT.c: records which libhdf5 the linker chose for the shared library PROBE."""

import re
import sys
from pathlib import Path

found = re.search(rb"\0(libhdf5[\w-]*\.so[.\d]*)\0", Path(sys.argv[1]).read_bytes())
if not found:
    sys.exit("pinfeed needs libhdf5 as a shared library; or configure with -Dhdf5=disabled")
Path(sys.argv[2]).write_text(f'const char pf_hdf5_soname[] = "{found[1].decode()}";\n')
