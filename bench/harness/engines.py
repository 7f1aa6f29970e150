"""One measured run of an engine, as a whole process."""

import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from harness import BenchFailed

HEADRACE = Path(sysconfig.get_path("scripts"), "headrace")
_STOPWATCH = Path(__file__).with_name("stopwatch.py")


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


def run_headrace(pipeline: Path, data: Path, out: Path, home: Path) -> Usage:
    return measure([HEADRACE, "run", pipeline], {"DATA": data, "OUT": out, "HEADRACE_HOME": home})


def run_benthos(binary: Path, pipeline: Path, data: Path, out: Path, variables: dict[str, str]) -> Usage:
    return measure([binary, "run", "--set", "http.enabled=false", pipeline], {"DATA": data, "OUT": out, **variables})


def measure(command: list[str | Path], variables: dict[str, str | Path]) -> Usage:
    return observe(command, variables)[0]


def observe(command: list[str | Path], variables: dict[str, str | Path]) -> tuple[Usage, str]:
    """What a command used, and its stdout."""
    ended = subprocess.run(
        [sys.executable, "-I", "-S", _STOPWATCH, *command],
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    printed, _, figures = ended.stdout.rpartition("\n")
    if ended.returncode:
        last_words = "\n".join([*printed.splitlines(), *ended.stderr.splitlines()][-20:])
        raise BenchFailed(f"{Path(command[0]).name} exited with {ended.returncode}:\n{last_words}")
    wall, cpu, peak = figures.split()
    return Usage(float(wall), float(cpu), int(peak)), printed
