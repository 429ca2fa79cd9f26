"""Follows a page of the manual as its reader would, and notes which examples that took in."""

import dataclasses
import re
import select
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# `tests/integration/manual.rs` tries the other kinds, with no Python.
LANGUAGES = {"sh", "text", "python", "toml", "json", "rust,no_run"}

# Seconds for one command. The longest is the whole benchmark, which builds and tests two fresh clones.
PATIENCE = 3600

# Lines whose numbers depend on the processor.
UNSTEADY = re.compile(r"elements? differs?|^worst at|^error \d|^and \d+ more")


@dataclasses.dataclass
class Block:
    line: int
    language: str
    text: str
    tried: bool = False


class Reader:
    def __init__(self, page, scratch):
        self.page, self.log = page, scratch / "said"
        self.text = (ROOT / page).read_text()
        self.blocks = [
            Block(self.text.count("\n", 0, found.start()) + 1, *found.groups())
            for found in re.finditer(r"^```(\S+)\n(.*?)^```$", self.text, re.M | re.S)
        ]
        self.folder, self.said = ROOT, ""
        # One shell for the page, so that `cd` and variables last.
        self.shell = subprocess.Popen(
            ["bash", "-o", "pipefail"], cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def example(self, part):
        """The text of the one block that holds `part`."""
        found = [block for block in self.blocks if part in block.text]
        assert len(found) == 1, f"{self.page}: {len(found)} examples hold {part!r}"
        found[0].tried = True
        return found[0].text

    def commands(self, part):
        lines = self.example(part).replace("\\\n", "").splitlines()
        return [line for line in lines if line and not line.startswith("#")]

    def run(self, command, fails=False):
        """A command that `fails` must do so for a mismatch."""
        print(f"$ {command}", flush=True)
        script = f'{{ {command}\n}} </dev/null >{shlex.quote(str(self.log))} 2>&1; echo $? "$PWD"'
        print(script, file=self.shell.stdin, flush=True)
        assert select.select([self.shell.stdout], [], [], PATIENCE)[0], f"{self.page}: that does not end"
        status, self.folder = self.shell.stdout.readline().rstrip("\n").split(" ", 1)
        self.said = self.log.read_text()
        as_wanted = status != "0" and "mismatch: " in self.said if fails else status == "0"
        assert as_wanted, f"{self.said[-6000:]}\n{self.page}: that exited with {status}"
        return self.said

    def follow(self, part):
        """Runs each line of a block."""
        for command in self.commands(part):
            self.run(command)

    def write(self, path, text):
        Path(self.folder, path).write_text(text)

    def sees(self, shown):
        """The last command must have printed these lines in this order. `...` stands for anything."""
        said = map(plain, self.said.splitlines())
        for line in filter(None, map(plain, shown.splitlines())):
            start = line.removesuffix("...")
            is_there = any(other == line if start == line else other.startswith(start) for other in said)
            assert is_there, f"{self.said[-6000:]}\n{self.page}: that lacks the line {line!r}"

    def finish(self):
        self.shell.communicate()
        left = [block.line for block in self.blocks if block.language in LANGUAGES and not block.tried]
        assert not left, f"{self.page}: no test tries the examples on lines {left}"


def plain(line):
    line = " ".join(line.split())
    return re.sub(r"-?\d[\d.e+-]*", "0", line) if UNSTEADY.search(line) else line
