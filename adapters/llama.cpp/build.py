#!/usr/bin/env python3
"""Builds the llama.cpp side against an installed llama.cpp, and prints its path."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="the folder that holds include/llama.h and lib/")
    parser.add_argument("library", nargs="?", type=Path, default=Path("target/llama_side.so"))
    given = parser.parse_args()
    prefix: Path = given.prefix.absolute()
    if not (prefix / "include/llama.h").is_file():
        sys.exit(f"{prefix} has no include/llama.h: install llama.cpp there, as from conda-forge")
    given.library.parent.mkdir(parents=True, exist_ok=True)
    paths = {"CONVERTER": HERE / "convert.py", "LLAMA_QUANTIZE": prefix / "bin/llama-quantize"}
    command = [
        *shlex.split(os.environ.get("CXX") or "c++"),
        *["-std=c++17", "-O2", "-Wall", "-Wextra", "-shared", "-fPIC", "-fvisibility=hidden"],
        *[f"-D{name}={json.dumps(str(path))}" for name, path in paths.items()],
        *[f"-I{HERE.parent.parent / 'cpp/include'}", "-isystem", str(prefix / "include")],
        *[str(HERE / "side.cpp"), "-o", str(given.library), f"-L{prefix / 'lib'}"],
        # Under conda that folder also holds the newer libstdc++ that libllama needs.
        *["-Xlinker", "-rpath", "-Xlinker", str(prefix / "lib"), "-lllama", "-lggml-base", "-Wl,-z,nodelete"],
    ]
    if subprocess.run(command).returncode:
        sys.exit("the compiler failed: set CXX to one for C++17")
    print(given.library)


if __name__ == "__main__":
    main()
