#!/usr/bin/env python3
"""Builds the libtorch side against the PyTorch in NNPARITY_PYTHON (else python3), and prints its path."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The run path is the folder that really holds libtorch: under conda, it also holds the newer libstdc++
# that libtorch needs, which the loader then takes before the system's.
ASK_FOR_FLAGS = """
import os, torch
from torch.utils import cpp_extension
print(f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}")
for folder in cpp_extension.include_paths():
    print("-isystem", folder, sep="\\n")
folder = os.path.dirname(os.path.realpath(os.path.join(cpp_extension.library_paths()[0], "libc10.so")))
print("-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder, sep="\\n")
"""


def run(command: list[str], advice: str) -> str:
    try:
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    except (OSError, subprocess.CalledProcessError):
        sys.exit(f"`{command[0]}` failed: {advice}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", nargs="?", type=Path, default=Path("target/libtorch_side.so"))
    library: Path = parser.parse_args().library
    python = os.environ.get("NNPARITY_PYTHON") or "python3"
    flags = run([python, "-c", ASK_FOR_FLAGS], "set NNPARITY_PYTHON to a Python that has PyTorch")
    library.parent.mkdir(parents=True, exist_ok=True)
    # Not optimised: the arithmetic is all in libtorch, and its headers are slow enough to compile.
    run(
        [
            *shlex.split(os.environ.get("CXX") or "c++"),
            *["-std=c++20", "-O0", "-Wall", "-Wextra", "-shared", "-fPIC", "-fvisibility=hidden"],
            *[f"-I{HERE.parent / 'include'}", str(HERE / "side.cpp"), "-o", str(library)],
            *flags.splitlines(),
            # libtorch registers itself in global tables, and does not survive being unloaded.
            *["-ltorch_cpu", "-lc10", "-Wl,-z,nodelete"],
        ],
        "set CXX to a C++20 compiler",
    )
    print(library)


if __name__ == "__main__":
    main()
