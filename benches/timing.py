"""Measures the time and memory of whole commands."""

import dataclasses
import os
import subprocess
import tempfile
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


def mebibytes_in(file: str, field: str) -> float:
    return int(Path(file).read_text().split(f"\n{field}:")[1].split()[0]) / 1024


def process_mebibytes(pid: int) -> float:
    """The memory of a process and its descendants, in which a page that several map counts once (PSS).

    Files in memory are left out, because PSS misses those of their pages that no process has touched.
    """
    try:
        rollup = f"/proc/{pid}/smaps_rollup"
        own = mebibytes_in(rollup, "Pss_Anon") + mebibytes_in(rollup, "Pss_File")
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    except (OSError, IndexError):
        return 0  # It has just ended.
    return own + sum(process_mebibytes(int(child)) for children in lists for child in children.split())


def seconds_and_total_mebibytes(*command: str | Path, status: int = 0) -> tuple[float, float]:
    """One run, which must end with `status`, and the peak memory of all its processes together."""
    with tempfile.TemporaryFile("w+") as printed:
        started, peak = time.perf_counter(), 0.0
        shared_before = mebibytes_in("/proc/meminfo", "Shmem")
        child = subprocess.Popen(command, cwd=ROOT, stdout=printed, stderr=subprocess.STDOUT)
        while child.poll() is None:
            shared = mebibytes_in("/proc/meminfo", "Shmem") - shared_before
            peak = max(peak, shared + process_mebibytes(child.pid))
            time.sleep(0.02)
        if child.returncode != status:
            printed.seek(0)
            raise SystemExit(
                f"{' '.join(map(str, command))} ended with {child.returncode}:\n{printed.read()}"
            )
        return time.perf_counter() - started, peak
