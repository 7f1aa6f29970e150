"""Carrying chunks from the input, through workers, to the sinks: in order, a bounded number at a time."""

import select
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Protocol

from headrace.diagnostics import Diagnostic
from headrace.store.rejects import Reject, RejectStore, StoreFull
from headrace.stream.blocks import Chunk, Moved, Source
from headrace.stream.context import InputFailed, Stopping
from headrace.stream.outcome import Counts, Outcome
from headrace.stream.outputs import Unwritable
from headrace.stream.plan import StreamPlan
from headrace.stream.workers import Workers

# Below this much input, starting workers costs more than it saves.
_WORTH_WORKERS = 512 * 1024
_WORTH_SENDING = 32 * 1024
# How long a fast source may stall before the work in flight is written out.
_GRACE = 0.002
_POLL = 0.1


class Observer(Protocol):
    def warn(self, diagnostic: Diagnostic) -> None: ...
    def log(self, lines: list[str]) -> None: ...
    def rejected(self, rejects: list[Reject]) -> None: ...
    def advance(self, size: int, counts: Counts) -> None: ...


class Engine:
    """One run of a plan. It is also the `Context` that the input is given."""

    def __init__(
        self, plan: StreamPlan, rejects: RejectStore, observer: Observer, workers: int, stopping: Callable[[], bool]
    ) -> None:
        self.counts = Counts()
        self.analysis = plan.analysis
        # State must come out as one process would leave it, which is simplest with one process.
        self._worker_count = 1 if plan.analysis.stateful else min(workers, plan.most_workers or workers)
        self.block_size = max(128 * 1024, min(512 * 1024, 8 * 1024 * 1024 // self._worker_count))
        self._plan = plan
        self._rejects = rejects
        self._observer = observer
        self._stopping = stopping
        self._workers = Workers(plan, self._worker_count)
        self._in_flight: deque[Chunk] = deque()
        self._bytes_seen = 0

    def run(self) -> None:
        """Returns when the input ends or a stop is asked for, with all that was read written or stored."""
        with ExitStack() as cleanup:
            cleanup.callback(self._workers.close)
            for sink in self._plan.sinks.values():
                cleanup.callback(sink.close)
            try:
                for chunk in self._plan.input.chunks(self):
                    self._dispatch(chunk)
                    if self._stopping():
                        break
            except Stopping:
                pass
            except InputFailed:
                # What the input gave before it broke off is good.
                self._drain()
                raise
            self._drain()

    def _dispatch(self, chunk: Chunk) -> None:
        size = chunk.block.size if chunk.block else 0
        self._bytes_seen += size
        worth_it = size >= _WORTH_SENDING or (size and self._in_flight)
        if not (chunk.block and worth_it and self._worker_count > 1 and self._bytes_seen > _WORTH_WORKERS):
            self._drain()
            self._settle(chunk, self._plan.process(chunk.block) if chunk.block else Outcome())
            return
        self._drain(leaving=2 * self._worker_count - 1)
        self._workers.submit(chunk.block)
        self._in_flight.append(chunk)

    def _drain(self, leaving: int = 0) -> None:
        while len(self._in_flight) > leaving:
            chunk = self._in_flight.popleft()
            assert chunk.block
            try:
                outcome = self._workers.take()
            except Moved:
                outcome = self._plan.process(chunk.block)
            self._settle(chunk, outcome)

    def _settle(self, chunk: Chunk, outcome: Outcome) -> None:
        source = chunk.source
        for reject in outcome.rejects:
            reject.line = reject.line and reject.line + source.lines
            source.intact &= reject.whole
        source.lines += outcome.lines
        if outcome.logs:
            self._observer.log(outcome.logs)
        self._store(outcome.rejects, source)
        for (sink, target), records in outcome.parcels.items():
            try:
                self._plan.sinks[sink].write(target, records)
            except Unwritable as refusal:
                self._store([Reject(str(refusal), "output", None, data, b"{}", "output") for data in records], source)
                outcome.counts.written -= len(records)
                outcome.counts.rejected += len(records)
        self.counts.add(outcome.counts)
        self._observer.advance(chunk.advance, self.counts)
        if chunk.acknowledge:
            for each in self._plan.sinks.values():
                each.sync()
            chunk.acknowledge()

    def _store(self, rejects: list[Reject], source: Source) -> None:
        if rejects:
            masked = {reason: self._plan.secrets.mask(reason) for reason in {reject.reason for reject in rejects}}
            for reject in rejects:
                reject.source, reject.reason = source.name, masked[reject.reason]
            self._wait_for_room(rejects)
            self._observer.rejected(rejects)

    def _wait_for_room(self, rejects: list[Reject]) -> None:
        """A full store fails a run that can be started again, and pauses one that cannot."""
        warned = False
        while True:
            try:
                return self._rejects.add(rejects)
            except StoreFull as full:
                if self._plan.input.is_finite or self._stopping():
                    raise
                if not warned:
                    problem = full.diagnostics[0]
                    self.warn(Diagnostic(problem.code, f"paused: {problem.message}", None, problem.help, "warning"))
                warned = True
                time.sleep(_POLL)

    # The input's context

    def warn(self, diagnostic: Diagnostic) -> None:
        self._observer.warn(diagnostic)

    def wait(self, seconds: float | None = None, descriptor: int | None = None) -> None:
        deadline = float("inf") if seconds is None else time.monotonic() + seconds
        while not self._stopping():
            pause = max(0.0, min(deadline - time.monotonic(), _GRACE if self._in_flight else _POLL))
            if _readable_within(descriptor, pause) or time.monotonic() >= deadline:
                return
            self._drain(leaving=max(0, len(self._in_flight) - 1))
        raise Stopping


def _readable_within(descriptor: int | None, seconds: float) -> bool:
    if descriptor is None:
        time.sleep(seconds)
        return False
    return bool(select.select([descriptor], [], [], seconds)[0])
