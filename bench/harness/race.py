"""Both engines on one pipeline, turn about."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import tuning
from harness.comparison import require_same_records
from harness.engines import Usage, run_benthos, run_headrace


@dataclass(frozen=True)
class Series:
    """One engine's runs of one file."""

    runs: list[Usage]

    @property
    def wall_seconds(self) -> float:
        return median(run.wall_seconds for run in self.runs)

    @property
    def cpu_seconds(self) -> float:
        return median(run.cpu_seconds for run in self.runs)

    @property
    def peak_bytes(self) -> int:
        return max(run.peak_bytes for run in self.runs)


@dataclass(frozen=True)
class Result:
    name: str
    written: int
    benthos: Series
    headrace: Series

    @property
    def ratio(self) -> float:
        return self.benthos.wall_seconds / self.headrace.wall_seconds


@dataclass(frozen=True)
class Race:
    peer: Path
    data: Path
    runs: int
    tuned: bool

    def run(self, pipeline: Path, scratch: Path) -> Result:
        """Alternates the engines, so that a machine whose speed drifts favours neither, and checks every round."""
        theirs, ours = scratch / "benthos", scratch / "headrace"
        benthos, headrace, written = [], [], 0
        for _ in range(self.runs):
            # Both engines append to a file that exists.
            shutil.rmtree(scratch, ignore_errors=True)
            theirs.mkdir(parents=True)
            ours.mkdir()
            benthos.append(self._run_benthos(pipeline, theirs, scratch))
            headrace.append(run_headrace(pipeline, self.data, ours, scratch / "home"))
            written = require_same_records(theirs, ours)
        return Result(pipeline.stem, written, Series(benthos), Series(headrace))

    def _run_benthos(self, pipeline: Path, out: Path, scratch: Path) -> Usage:
        if not self.tuned:
            return run_benthos(self.peer, pipeline, self.data, out, {})
        tuned = scratch / "tuned.yaml"
        tuned.write_text(tuning.tune(pipeline.read_text(encoding="utf-8")), encoding="utf-8")
        return run_benthos(self.peer, tuned, self.data, out, tuning.ENVIRONMENT)
