"""How a run ended."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from headrace.diagnostics import Diagnostic
from headrace.store.runs import State

if TYPE_CHECKING:
    from headrace.stream.outcome import Counts
    from headrace.workflow.gates import OpenGate


class Result(Struct, frozen=True, kw_only=True):
    # What `headrace runs` and `resume` know the run by.
    id: str
    state: State
    seconds: float
    # Why the run could not go on. A stream that only left rejects has failed too, with nothing here.
    errors: tuple[Diagnostic, ...] = ()
    # Of a stream.
    counts: Counts | None = None
    # Of a workflow: its output as values and as `headrace run` prints it, and the gates at which it waits.
    output: list[Any] = []
    stdout: str = ""
    gates: tuple[OpenGate, ...] = ()

    @property
    def ok(self) -> bool:
        return self.state == "completed"
