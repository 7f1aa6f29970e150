"""What an action may ask of the run that it is part of."""

from collections.abc import Callable, Mapping
from typing import Protocol

from headrace.workflow.cancellation import Cancellation
from headrace.workflow.results import Answer, Question
from headrace.workflow.values import Value


class StepContext(Protocol):
    # The step's whole environment, and its absolute working folder. An action uses these, never the process's own.
    env: Mapping[str, str]
    cwd: str
    # The absolute folder of the file in which the step is written.
    folder: str
    # Where the run was started.
    started_in: str
    # The step's `input` or `stdin`, or MISSING.
    input: Value
    # Every wait must end when this is cancelled, by raising `Cancelled`. Timeouts arrive this way too.
    cancellation: Cancellation
    # Names this step of this run. Each process that the step starts carries it, so that a resume can find leftovers.
    marker: str
    # What earlier steps' outputs deferred, by path.
    deferred: Mapping[str, str | None]

    def print(self, text: str) -> None:
        """Write to the run's stdout now."""

    def log(self, message: str) -> None:
        """A warning, for stderr and the journal."""

    def conceal(self, secret: str) -> None:
        """Mask this wherever logs, errors and history are shown."""

    def forbid_retry(self) -> None:
        """What follows must not happen twice, so neither this step nor any around it is retried."""

    def once[T](self, name: str, work: Callable[[], T]) -> T:
        """Journal a part of the step, so that it is not done again when the step goes on after `ask`."""

    def ask(self, name: str, question: Question) -> Answer:
        """Pause the run, by an exception that must pass. On resume the action starts over, and gets its answer here."""
