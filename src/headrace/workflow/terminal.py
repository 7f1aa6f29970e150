"""What a workflow shows while it runs, and asking a gate at the terminal."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from headrace.connectors.files import write_stream
from headrace.diagnostics import Refused, printable
from headrace.secrets import Secrets
from headrace.store.journal import StepState
from headrace.workflow.frames import Frame
from headrace.workflow.gates import Gates, OpenGate, Reply
from headrace.workflow.values import MISSING, parse_json, to_json

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_SIGNS = {"passed": "✓", "failed": "✗", "skipped": "-", "waiting": "?", "stopped": "■"}
_POLL = 0.1


class Terminal:
    def __init__(self, gates: Gates, secrets: Secrets, *, for_a_program: bool, quiet: bool) -> None:
        """`for_a_program` keeps stdout for the caller's own report, and never asks."""
        self._gates = gates
        self._secrets = secrets
        self._stdout = sys.stderr if for_a_program else sys.stdout
        self._quiet = quiet
        self._lock = threading.RLock()
        self._tasks: dict[str, TaskID] = {}
        self._display = _display() if sys.stderr.isatty() and not for_a_program else None
        can_ask = not for_a_program and os.isatty(0) and sys.stderr.isatty()
        self.ask: Callable[[OpenGate, Frame], None] | None = self._ask if can_ask else None

    def began(self, key: str) -> None:
        if self._display:
            with self._lock:
                self._tasks[key] = self._display.add_task(printable(key), total=None)

    def ended(self, key: str, state: StepState, seconds: float) -> None:
        if not self._display:
            return
        with self._lock:
            if key in self._tasks:
                self._display.remove_task(self._tasks.pop(key))
            # A line for each of a loop's thousands of items would bury the rest.
            if state != "passed" or not any(part.isdecimal() for part in key.split("/")[1:]):
                took = f"  {seconds:.2f} s" if state in ("passed", "failed") else f"  {state}"
                self._display.console.out(f"{_SIGNS[state]} {printable(key)}{took}", highlight=False)

    def log(self, key: str, message: str) -> None:
        if not self._quiet:
            self._write(
                sys.stderr, "".join(f"{key}: " * bool(key) + f"{printable(line)}\n" for line in message.splitlines())
            )

    def print(self, text: str) -> None:
        self._write(self._stdout, text)

    def _write(self, file: TextIO, text: str) -> None:
        with self._aside():
            write_text(file, text)

    @contextmanager
    def _aside(self) -> Iterator[None]:
        with self._lock:
            if self._display:
                self._display.stop()
            try:
                yield
            finally:
                if self._display:
                    self._display.start()

    def close(self) -> None:
        if self._display:
            self._display.stop()

    def _ask(self, gate: OpenGate, frame: Frame) -> None:
        """With no answer in time, or at the end of input, the gate stays open and the run pauses."""
        question = gate.question
        patience = os.environ.get("LOBSTER_APPROVAL_INPUT_TIMEOUT_MS", "")
        limits = [question.timeout, int(patience) / 1000 if patience.isdecimal() else None]
        deadline = time.monotonic() + min(filter(None, limits), default=float("inf"))
        with self._aside():
            shown = [question.preview, *([to_json(question.defaults)] if question.defaults is not MISSING else [])]
            for line in "\n".join(filter(None, shown)).splitlines():
                write_text(sys.stderr, printable(self._secrets.mask(line)) + "\n")
            if question.after_action:
                write_text(sys.stderr, "This step's own action has already run.\n")
            while True:
                form = "[y/N]" if question.kind == "approval" else "(one line of JSON)"
                write_text(sys.stderr, f"{printable(self._secrets.mask(question.prompt))} {form} ")
                if (typed := _typed_line(frame, deadline)) is None:
                    write_text(sys.stderr, "\n")
                    return
                try:
                    approves = typed.strip().lower() in ("y", "yes")
                    reply = (
                        Reply(approve=approves) if question.kind == "approval" else Reply(response=parse_json(typed))
                    )
                    self._gates.answer(gate.step, reply)
                    return
                except (Refused, ValueError) as problem:
                    write_text(sys.stderr, f"{problem if isinstance(problem, Refused) else 'That is not JSON.'}\n")
                    if question.kind == "approval":
                        return


def _typed_line(frame: Frame, deadline: float) -> str | None:
    while not select.select([0], [], [], _POLL)[0]:
        frame.cancellation.check()
        if time.monotonic() >= deadline:
            return None
    return os.read(0, 65536).decode(errors="replace") or None


def _display() -> Progress:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    display = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    display.start()
    return display


def write_text(file: TextIO, text: str) -> None:
    """Bytes that were not UTF-8 go out as they came in."""
    write_stream(file, text.encode(errors="surrogateescape"))
