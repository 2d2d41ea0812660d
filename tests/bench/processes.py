"""Runs a whole process, and measures it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

os.environ.pop("TRIAGE_DATABASE", None)  # that one is somebody's real database


@dataclass(frozen=True)
class Run:
    output: bytes
    seconds: float
    megabytes: float  # the peak of the process and its children together

    @property
    def lines(self) -> list[dict]:
        return [json.loads(line) for line in self.output.splitlines()]


def python(module: str, *arguments, keep_output=False, watch_memory=False) -> Run:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started, peaks = time.monotonic(), {}
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        while watch_memory and process.poll() is None:
            peaks |= _peaks(process.pid)
            time.sleep(0.05)
        failed, seconds = process.wait(), time.monotonic() - started
        output.seek(0)
        errors.seek(0)
        if failed:
            sys.exit(f"{' '.join(command[2:])} failed:\n{errors.read().decode()}")
        return Run(output.read() if keep_output else b"", seconds, sum(peaks.values()))


def triage(home: Path, *arguments, watch_memory=False) -> Run:
    options = {"keep_output": "--json" in arguments, "watch_memory": watch_memory}
    return python("triage", "--home", home, *arguments, **options)


def _peaks(pid: int) -> dict[int, float]:
    """Linux only; elsewhere memory reads as 0."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        peaks = {pid: int(status.split("VmHWM:")[1].split()[0]) / 1000}
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                peaks |= _peaks(int(child))
    except (OSError, IndexError):
        return {}
    return peaks
