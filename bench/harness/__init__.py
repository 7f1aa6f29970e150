"""The parts of the benchmark. `bench/run.py` and `bench/workflows.py` are its commands."""

from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
BUILD = BENCH / "build"
PIPELINES = {path.stem: path for path in sorted((BENCH / "pipelines").glob("*.yaml"))}


class BenchFailed(Exception):
    """There is no honest figure to report. The message says why."""
