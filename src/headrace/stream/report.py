"""What a run tells the person who started it, on stderr."""

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from headrace.diagnostics import Diagnostic
from headrace.secrets import Secrets
from headrace.store.rejects import Reject
from headrace.stream.outcome import Counts

if TYPE_CHECKING:
    from rich.progress import Progress

_MOST_REASONS = 5
_QUIET_START = 0.3
_REFRESH = 0.1


class Report:
    def __init__(self, secrets: Secrets, total_bytes: int | None, shows_bar: bool) -> None:
        self._secrets = secrets
        self._total = total_bytes
        self._done = 0
        self._next_refresh = time.monotonic() + _QUIET_START if shows_bar else float("inf")
        self._bar: Progress | None = None
        self._reasons: set[object] = set()

    def _print(self, text: str) -> None:
        text = self._secrets.mask(text)
        if self._bar:
            self._bar.console.out(text, highlight=False)
        else:
            # Nobody may be listening any more, which is no reason to stop the records.
            with suppress(OSError):
                print(text, file=sys.stderr, flush=True)

    def warn(self, diagnostic: Diagnostic) -> None:
        self._print(diagnostic.render())

    def log(self, lines: list[str]) -> None:
        self._print("\n".join(lines))

    def rejected(self, rejects: list[Reject]) -> None:
        """Each place that fails is shown once, as a million records often fail for one reason."""
        for reject in rejects:
            if len(self._reasons) >= _MOST_REASONS:
                return
            if (key := reject.place or reject.reason) not in self._reasons:
                self._reasons.add(key)
                self.warn(Diagnostic("rejected", f"{reject.whereabouts}: {reject.reason}", reject.place))

    def advance(self, size: int, counts: Counts) -> None:
        self._done += size
        if time.monotonic() < self._next_refresh:
            return
        self._next_refresh = time.monotonic() + _REFRESH
        self._bar = self._bar or self._start_bar()
        self._bar.update(self._bar.task_ids[0], completed=self._done, description=summary(counts), refresh=True)

    def _start_bar(self) -> Progress:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

        columns = BarColumn(24), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}"
        # Refreshing by hand keeps rich from starting a thread, which would rule out forking workers.
        bar = Progress(
            *columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
        )
        bar.add_task("", total=self._total)
        bar.start()
        return bar

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def summary(counts: Counts) -> str:
    added = f", {counts.added:,} added" if counts.added else ""
    return (
        f"{counts.read:,} read{added}: {counts.written:,} written, {counts.filtered:,} filtered, "
        f"{counts.rejected:,} rejected"
    )
