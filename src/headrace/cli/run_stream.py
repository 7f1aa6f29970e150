"""`headrace run`, when the file is a stream."""

import os
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from types import FrameType

from msgspec import structs

from headrace.api import Result, streams
from headrace.cli import DONE, FAILED
from headrace.cli.output import show_diagnostics, show_json, usage_error
from headrace.document import Map
from headrace.formats import load_stream
from headrace.stream.memory import tune_memory
from headrace.stream.report import summary


def main(options: Namespace, root: Map, variables: dict[str, str]) -> int:
    if options.mode == "tool" or options.args_json:
        raise usage_error("`--mode tool` and `--args-json` are for workflows, and this is a stream")
    streams.preflight(plan := load_stream(root, variables, dict(options.set)))
    if options.dry_run:
        show_diagnostics(plan.warnings, options.json)
        if not options.json:
            print(f"`{root.source.file}` loads, and can start here. Nothing was run.", file=sys.stderr)
        return DONE

    tune_memory()
    stop = _StopSignal(plan.shutdown_timeout)
    result = streams.execute(plan, root.source.file, options.workers, stop.received)
    with suppress(OSError):
        _show(result, options.json)
    return 128 + stop.number if stop.number else DONE if result.ok else FAILED


def _show(result: Result, as_json: bool) -> None:
    assert result.counts
    if as_json:
        report = {"id": result.id, "state": result.state, **structs.asdict(result.counts), "seconds": result.seconds}
        show_json(report | {"diagnostics": [error.as_json() for error in result.errors]}, sys.stderr)
        return
    show_diagnostics(result.errors, as_json=False)
    print(f"{result.state} in {result.seconds:.2f} s. {summary(result.counts)}", file=sys.stderr)
    if result.counts.rejected:
        print(f"See the rejects with: headrace runs rejects {result.id}", file=sys.stderr)


class _StopSignal:
    """The first signal asks the run to finish what is in flight. A second, or the timeout, ends it at once."""

    def __init__(self, timeout: float) -> None:
        self.number = 0
        self._timeout = timeout
        signal.signal(signal.SIGINT, self._handle)
        signal.signal(signal.SIGTERM, self._handle)

    def received(self) -> bool:
        return bool(self.number)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.number:
            os.write(2, b"Stopped at once. Records that were read but not yet written are not delivered.\n")
            os._exit(128 + self.number)
        self.number = number
        signal.signal(signal.SIGALRM, self._handle)
        signal.setitimer(signal.ITIMER_REAL, max(self._timeout, 0.001))
