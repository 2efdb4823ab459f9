"""Makes a virtual environment's programs find Python on PATH, so that they run wherever the folder is mounted."""

import sys
from pathlib import Path

for program in Path(sys.executable).parent.iterdir():
    if program.is_symlink() or not program.is_file():
        continue
    with program.open("rb") as file:
        first = file.readline(4096)
        if not first.startswith(b"#!"):
            continue
        rest = file.read()
    # For a long path, pip writes three lines that start Python through the shell.
    if rest.startswith(b"'''exec'"):
        rest = rest.split(b"\n", 2)[2]
    elif b"python" not in first:
        continue
    program.write_bytes(b"#!/usr/bin/env python\n" + rest)
