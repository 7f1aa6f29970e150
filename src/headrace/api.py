"""Running a file from Python. The command line is a thin layer over this."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress

from msgspec import Struct

from headrace.diagnostics import Diagnostic, HeadraceError, Refused
from headrace.document import read_source
from headrace.formats import load_plan
from headrace.store.database import connect
from headrace.store.rejects import RejectStore, reject_limit
from headrace.store.runs import Runs, State
from headrace.stream.context import Stopping
from headrace.stream.engine import Engine
from headrace.stream.outcome import Counts
from headrace.stream.plan import StreamPlan
from headrace.stream.report import Report


class Result(Struct, frozen=True):
    # What `headrace runs` knows the run by.
    id: str
    state: State
    counts: Counts
    seconds: float
    # Why the run could not go on. A run that only left rejects has failed too, with nothing here.
    errors: tuple[Diagnostic, ...] = ()

    @property
    def ok(self) -> bool:
        return self.state == "completed"


def run(
    file: str | os.PathLike[str],
    variables: Mapping[str, object] | None = None,
    *,
    overrides: Mapping[str, str] | None = None,
    workers: int | None = None,
) -> Result:
    """Run a pipeline file to its end. Raises `Refused` if it cannot start; any later failure is in the result."""
    return execute(prepare(file, variables, overrides), os.fspath(file), workers)


def prepare(
    file: str | os.PathLike[str], variables: Mapping[str, object] | None, overrides: Mapping[str, str] | None
) -> StreamPlan:
    """Load a file and see that this machine can run it. Nothing is read from its input or written."""
    known = {**os.environ, **{name: str(value) for name, value in (variables or {}).items()}}
    plan = load_plan(read_source(os.fspath(file)), known, overrides or {})
    found = [*plan.warnings, *plan.preflight()]
    if any(diagnostic.severity == "error" for diagnostic in found):
        raise Refused(*found)
    reject_limit()
    plan.warnings = found
    return plan


def execute(plan: StreamPlan, file: str, workers: int | None, stopping: Callable[[], bool] = lambda: False) -> Result:
    """Once `stopping` gives true, no more is read, and what is in flight is finished."""
    started = time.monotonic()
    with closing(connect()) as database, closing(_report_for(plan)) as report:
        for warning in plan.warnings:
            report.warn(warning)
        runs = Runs(database)
        record = runs.begin(file, plan.name)
        engine = Engine(plan, RejectStore(database, record), report, workers or os.process_cpu_count() or 1, stopping)
        state: State = "interrupted"
        errors: tuple[Diagnostic, ...] = ()
        try:
            engine.run()
            state = "interrupted" if stopping() else "failed" if engine.counts.rejected else "completed"
            with suppress(Stopping):
                engine.wait(plan.shutdown_delay)
        except HeadraceError as error:
            state, errors = "failed", tuple(error.diagnostics)
        finally:
            # If the disk is full this fails too, and the first failure is the one to report.
            with suppress(sqlite3.Error):
                runs.end(record, state, engine.counts, errors[0].message if errors else None)
        if failure := engine.first_unnoticed:
            message = f"{engine.unnoticed:,} of the filtered records had failed before, the first with: {failure.text}"
            hint = "if a filter dropped them only because of that, test `errored()` before it"
            report.warn(Diagnostic("filtered-after-failing", message, failure.place, hint, "warning"))
    return Result(record.id, state, engine.counts, time.monotonic() - started, errors)


def _report_for(plan: StreamPlan) -> Report:
    # A bar would tear up records that go to the same terminal, or lines that are being typed at it.
    shares_terminal = ("/dev/stdout" in plan.files_written and os.isatty(1)) or (
        plan.input.identity.name == "stdin" and os.isatty(0)
    )
    if not sys.stderr.isatty() or shares_terminal:
        return Report(None, shows_bar=False)
    return Report(sum(map(os.path.getsize, plan.input.files())) or None, shows_bar=True)
