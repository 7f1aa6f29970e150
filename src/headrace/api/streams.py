"""Running a stream."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress

from headrace.api.result import Result
from headrace.diagnostics import Diagnostic, HeadraceError, Refused
from headrace.store.database import connect
from headrace.store.rejects import RejectStore, reject_limit
from headrace.store.runs import Runs, State
from headrace.stream.context import Stopping
from headrace.stream.engine import Engine
from headrace.stream.plan import StreamPlan
from headrace.stream.report import Report


def preflight(plan: StreamPlan) -> None:
    """See that this machine can run the stream. Nothing is read from its input or written."""
    found = list(map(plan.secrets.masked, [*plan.warnings, *plan.preflight()]))
    if any(diagnostic.severity == "error" for diagnostic in found):
        raise Refused(*found)
    reject_limit()
    plan.warnings = found


def execute(plan: StreamPlan, file: str, workers: int | None, stopping: Callable[[], bool] = lambda: False) -> Result:
    """Once `stopping` gives true, no more is read, and what is in flight is finished."""
    started = time.monotonic()
    with closing(connect()) as database, closing(_report_for(plan)) as report:
        for warning in plan.warnings:
            report.warn(warning)
        runs = Runs(database)
        runs.prune()
        record = runs.begin(os.path.abspath(file), plan.name, "stream")
        engine = Engine(plan, RejectStore(database, record), report, workers or os.process_cpu_count() or 1, stopping)
        state: State = "interrupted"
        errors: tuple[Diagnostic, ...] = ()
        try:
            engine.run()
            state = "interrupted" if stopping() else "failed" if engine.counts.rejected else "completed"
            with suppress(Stopping):
                engine.wait(plan.shutdown_delay)
        except HeadraceError as error:
            state, errors = "failed", tuple(map(plan.secrets.masked, error.diagnostics))
        finally:
            # If the disk is full this fails too, and the first failure is the one to report.
            with suppress(sqlite3.Error):
                runs.end(record, state, engine.counts, errors[0].message if errors else None)
    return Result(id=record.id, state=state, seconds=time.monotonic() - started, errors=errors, counts=engine.counts)


def _report_for(plan: StreamPlan) -> Report:
    # A bar would tear up records that go to the same terminal, or lines that are being typed at it.
    shares_terminal = ("/dev/stdout" in plan.files_written and os.isatty(1)) or (
        plan.input.identity.name == "stdin" and os.isatty(0)
    )
    if not sys.stderr.isatty() or shares_terminal:
        return Report(plan.secrets, None, shows_bar=False)
    return Report(plan.secrets, sum(map(os.path.getsize, plan.input.files())) or None, shows_bar=True)
