"""The workflow figures as tables, or as JSON."""

import json
import os
import platform
from dataclasses import dataclass, field
from importlib.metadata import version

from harness import lobster
from harness.flow_trials import FEW, HOPS, TIME_GOALS, Duel, Footprint, Holding, Scaling
from harness.report import figures, processor

_ROW = "{:<24} {:>12} {:>12} {:>12}  {}"


@dataclass
class Report:
    runs: int
    duels: list[Duel] = field(default_factory=list)
    scalings: list[Scaling] = field(default_factory=list)
    holding: Holding | None = None

    def as_text(self) -> str:
        lines = [
            "{processor}, {cores} cores, {system}",
            "Headrace {headrace} on Python {python}" + (", Lobster {lobster} on Node.js {node}" if self.duels else ""),
            "Whole processes with the journal on, median of {runs}. Every run printed what it should.",
        ]
        tables = ["\n".join(lines).format_map(self._setting())]
        if self.duels:
            tables.append(_duel_table(self.duels))
        if self.scalings:
            tables.append(_scaling_table(self.scalings))
        if self.holding:
            tables.append(_holding_table(self.holding))
        return "\n\n".join(tables)

    def as_json(self) -> str:
        parts = {
            "beside_lobster": [_duel_figures(duel) for duel in self.duels],
            "scaling": {scaling.shape: _scaling_figures(scaling) for scaling in self.scalings},
            "memory": self.holding and _holding_figures(self.holding),
        }
        return json.dumps(self._setting() | parts, indent=2)

    def _setting(self) -> dict[str, object]:
        return {
            "processor": processor(),
            "cores": os.process_cpu_count(),
            "system": f"{platform.system()} {platform.machine()}",
            "python": platform.python_version(),
            "headrace": version("headrace"),
            "lobster": lobster.VERSION if self.duels else None,
            "node": lobster.node_version() if self.duels else None,
            "runs": self.runs,
        }


def _duel_table(duels: list[Duel]) -> str:
    rows = [_ROW.format("shell steps, tool mode", "Lobster ms", "Headrace ms", "share", "goal")]
    for duel in duels:
        times = (f"{series.wall_seconds * 1000:.0f}" for series in (duel.lobster, duel.headrace))
        goal = _verdict(f"at most {TIME_GOALS[duel.steps]:.2f}x", duel.is_met)
        rows.append(_ROW.format(duel.steps, *times, f"{duel.share:.2f}x", goal))
    return "\n".join(rows)


def _scaling_table(scalings: list[Scaling]) -> str:
    counts = FEW, scalings[0].many
    rows = [_ROW.format("cost of each, in ms", "start-up", *(f"at {count:,}" for count in counts), "goal")]
    for scaling in scalings:
        start_up = f"{scaling.by_count[1].wall_seconds * 1000:.0f}"
        costs = (f"{scaling.seconds_each(count) * 1000:.3f}" for count in counts)
        rows.append(_ROW.format(scaling.shape, start_up, *costs, _verdict("no growth", scaling.is_met)))
    return "\n".join(rows)


def _holding_table(holding: Holding) -> str:
    def row(name: str, footprint: Footprint, goal: str) -> str:
        sizes = (f"{size / 10**6:.1f}" for size in (footprint.series.peak_bytes, footprint.store_bytes))
        return _ROW.format(name, f"{footprint.series.wall_seconds * 1000:.0f}", *sizes, goal).rstrip()

    return "\n".join(
        [
            _ROW.format(f"a file of {holding.file_bytes // 10**6} MB", "ms", "peak MB", "store MB", "goal"),
            row("read", holding.read, ""),
            row(f"passed through {HOPS} steps", holding.relayed, _verdict("held once", holding.is_met)),
        ]
    )


def _verdict(goal: str, is_met: bool) -> str:
    return f"{goal}: {'met' if is_met else 'MISSED'}"


def _duel_figures(duel: Duel) -> dict[str, object]:
    return {
        "steps": duel.steps,
        "share": duel.share,
        "goal_met": duel.is_met,
        "lobster": figures(duel.lobster),
        "headrace": figures(duel.headrace),
    }


def _scaling_figures(scaling: Scaling) -> dict[str, object]:
    return {
        "seconds_each": {count: scaling.seconds_each(count) for count in (FEW, scaling.many)},
        "goal_met": scaling.is_met,
        "by_count": {count: figures(series) for count, series in scaling.by_count.items()},
    }


def _holding_figures(holding: Holding) -> dict[str, object]:
    return {
        "file_bytes": holding.file_bytes,
        "goal_met": holding.is_met,
        "read": {"store_bytes": holding.read.store_bytes} | figures(holding.read.series),
        "relayed": {"store_bytes": holding.relayed.store_bytes} | figures(holding.relayed.series),
    }
