"""Joins OpenCL source files into one NUL-terminated byte array in a C header.

usage: embed.py NAME OUTPUT INPUT...
"""

import sys
from pathlib import Path


def main(name: str, output: str, *inputs: str) -> None:
    source = b"".join(
        b'#line 1 "%s"\n%s' % (path.name.encode(), path.read_bytes()) for path in map(Path, inputs)
    )
    lines = (",".join(map(str, line)) + ",\n" for line in source.splitlines(keepends=True))
    Path(output).write_text(f"static const unsigned char {name}[] = {{\n{''.join(lines)}0}};\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
