"""The figures as a table, printed a row at a time, or as JSON."""

import json
import os
import platform
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from harness import benthos
from harness.race import Result, Series

_ROW = "{:<14} {:>10} {:>10} {:>7} {:>11} {:>7} {:>7} {:>9}"


@dataclass(frozen=True)
class Setting:
    """What a reader needs to judge the figures, or to repeat them."""

    processor: str
    cores: int | None
    system: str
    python: str
    headrace: str
    benthos: str
    tuned: bool
    records: int
    runs: int


def describe_setting(peer: Path, records: int, runs: int, tuned: bool) -> Setting:
    return Setting(
        processor=processor(),
        cores=os.process_cpu_count(),
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
        headrace=version("headrace"),
        benthos=benthos.version(peer),
        tuned=tuned,
        records=records,
        runs=runs,
    )


def processor() -> str:
    facts = Path("/proc/cpuinfo")
    for line in facts.read_text().splitlines() if facts.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def heading(setting: Setting) -> str:
    return (
        f"{setting.processor}, {setting.cores} cores, {setting.system}\n"
        f"Headrace {setting.headrace} on Python {setting.python}, "
        f"Benthos {setting.benthos} ({'tuned' if setting.tuned else 'same files'})\n"
        f"{setting.records:,} records, median of {setting.runs}. Peak is Headrace's largest process.\n\n"
    ) + _ROW.format("pipeline", "written", "Benthos s", "CPU s", "Headrace s", "CPU s", "ratio", "peak MiB")


def row(result: Result) -> str:
    theirs, ours = result.benthos, result.headrace
    times = (f"{time:.2f}" for series in (theirs, ours) for time in (series.wall_seconds, series.cpu_seconds))
    peak = round(ours.peak_bytes / 2**20)
    return _ROW.format(result.name, f"{result.written:,}", *times, f"{result.ratio:.1f}x", peak)


def footing(results: list[Result], failures: dict[str, str]) -> str:
    if failures:
        return f"\nFailed: {', '.join(failures)}"
    mean = _ROW.format("geometric mean", *[""] * 5, f"{_mean_ratio(results):.1f}x", "").rstrip()
    return f"{mean}\n\nBoth engines wrote the same records in every run."


def as_json(setting: Setting, results: list[Result], failures: dict[str, str]) -> str:
    pipelines = {
        result.name: {
            "written": result.written,
            "ratio": result.ratio,
            "benthos": figures(result.benthos),
            "headrace": figures(result.headrace),
        }
        for result in results
    }
    # A mean that left out the pipelines that failed would mislead.
    mean = None if failures else _mean_ratio(results)
    return json.dumps(
        asdict(setting) | {"pipelines": pipelines, "geometric_mean": mean, "failures": failures}, indent=2
    )


def figures(series: Series) -> dict[str, object]:
    summary = {"wall_seconds": series.wall_seconds, "cpu_seconds": series.cpu_seconds, "peak_bytes": series.peak_bytes}
    return summary | asdict(series)


def _mean_ratio(results: list[Result]) -> float:
    return geometric_mean(result.ratio for result in results)
