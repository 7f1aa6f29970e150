"""The three things that are measured about workflows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import flows
from harness.engines import HEADRACE, Usage
from harness.flow_runner import FlowRunner
from harness.race import Series

FEW = 200
HOPS = 10
# For a number of shell steps, the most that Headrace should take, as a share of Lobster's time.
TIME_GOALS = {1: 1.5, FEW: 1 / 2.5}
# A second copy of the file would add its whole size.
_MOST_GROWTH = 0.1


@dataclass(frozen=True)
class Duel:
    steps: int
    lobster: Series
    headrace: Series

    @property
    def share(self) -> float:
        return self.headrace.wall_seconds / self.lobster.wall_seconds

    @property
    def is_met(self) -> bool:
        return self.share <= TIME_GOALS[self.steps]


@dataclass(frozen=True)
class Scaling:
    shape: str
    many: int
    by_count: dict[int, Series]

    def seconds_each(self, count: int) -> float:
        # Start-up is a run of one, which imports all that the longer runs do.
        return (self.by_count[count].wall_seconds - self.by_count[1].wall_seconds) / (count - 1)

    @property
    def is_met(self) -> bool:
        return self.seconds_each(self.many) <= self.seconds_each(FEW)


@dataclass(frozen=True)
class Footprint:
    series: Series
    store_bytes: int


@dataclass(frozen=True)
class Holding:
    file_bytes: int
    read: Footprint
    relayed: Footprint

    @property
    def is_met(self) -> bool:
        memory = self.relayed.series.peak_bytes - self.read.series.peak_bytes
        store = self.relayed.store_bytes - self.read.store_bytes
        return max(memory, store) <= self.file_bytes * _MOST_GROWTH


@dataclass(frozen=True)
class Trials:
    runner: FlowRunner
    runs: int

    def duel(self, lobster: Path, steps: int) -> Duel:
        flow = flows.shell_steps(steps)
        contenders = [partial(self.runner.run_as_tool, program, flow) for program in (lobster, HEADRACE)]
        return Duel(steps, *self._alternate(contenders, warm_up=contenders))

    def scaling(self, shape: str, many: int) -> Scaling:
        counts = 1, FEW, many
        contenders = [partial(self.runner.run, flows.SHAPES[shape](count)) for count in counts]
        series = self._alternate(contenders, warm_up=contenders[:2])
        return Scaling(shape, many, dict(zip(counts, series, strict=True)))

    def holding(self, megabytes: int) -> Holding:
        source = self.runner.scratch / "large.txt"
        flows.write_text_file(source, megabytes)
        store_bytes = {}

        def relay(hops: int) -> Usage:
            self.runner.forget_runs()
            usage = self.runner.run(flows.relay(source, hops))
            store_bytes[hops] = self.runner.store_bytes()
            return usage

        contenders = [partial(relay, 0), partial(relay, HOPS)]
        read, relayed = self._alternate(contenders, warm_up=contenders[1:])
        return Holding(source.stat().st_size, Footprint(read, store_bytes[0]), Footprint(relayed, store_bytes[HOPS]))

    def _alternate(self, contenders: list[Callable[[], Usage]], warm_up: list[Callable[[], Usage]]) -> list[Series]:
        """Turn about, so that a machine whose speed drifts favours none."""
        self.runner.forget_runs()
        # Only a user's first run compiles bytecode and creates the store.
        for run in warm_up:
            run()
        rounds = [[run() for run in contenders] for _ in range(self.runs)]
        return [Series(list(usages)) for usages in zip(*rounds, strict=True)]
