"""Times whole commands."""

import dataclasses
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclasses.dataclass(order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float
    """The peak of the largest process."""
    printed: str


def cost_of(*command: str | Path, times: int = 3, folder: Path = ROOT) -> Cost:
    """The quickest of several runs, each of which must succeed."""

    def once() -> Cost:
        started = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert child.stdout is not None
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{printed[-3000:]}")
        seconds = time.perf_counter() - started
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed)

    return min(once() for _ in range(times))


def peak_mebibytes(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024
