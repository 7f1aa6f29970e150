"""The scheduler's own notes on where a step is, and on how it ended."""

from collections.abc import Callable

from msgspec import Struct, structs

from headrace.diagnostics import Place
from headrace.workflow.cancellation import Cancellation
from headrace.workflow.plan import Block, Scope, Step
from headrace.workflow.results import Result, StepFailed


class Frame(Struct, frozen=True):
    # The step's name in the journal: its ids and loop positions from the top, joined by `/`.
    key: str
    cancellation: Cancellation
    # The real paths of the workflow files that are running, innermost last.
    files: tuple[str, ...]
    folder: str
    # An earlier step of the enclosing sequences has failed.
    failing: bool = False
    # The step runs only, or runs now, because of a failure.
    responding: bool = False
    # An enclosing step ended before, so only what the journal holds may be gone through.
    replaying: bool = False

    def below(self, name: object) -> Frame:
        return structs.replace(self, key=key_below(self.key, name))

    def under(self, cancellation: Cancellation) -> Frame:
        return structs.replace(self, cancellation=cancellation)


def key_below(key: str, name: object) -> str:
    escaped = str(name).replace("%", "%25").replace("/", "%2F")
    return f"{key}/{escaped}" if key else escaped


def is_transparent(step: Step) -> bool:
    """A block that the file does not spell out has no entry of its own."""
    return not step.id and isinstance(step.body, Block)


def key_of(step: Step, parent: str) -> str:
    return parent if is_transparent(step) else key_below(parent, step.id or "~")


class Failure(StepFailed):
    """A step's failure on its way up through the steps around it, which remembers where it began."""

    def __init__(self, cause: StepFailed, key: str, place: Place | None) -> None:
        super().__init__(
            str(cause),
            output=cause.output,
            retry_after=cause.retry_after,
            repeatable=cause.repeatable,
            fatal=cause.fatal,
        )
        self.key: str = cause.key if isinstance(cause, Failure) else key
        self.place: Place | None = (cause.place if isinstance(cause, Failure) else None) or place


class Ending(Struct):
    result: Result
    # Unless it was tolerated.
    failure: Failure | None = None
    skips_rest: bool = False


type RunStep = Callable[[Step, Scope, Frame], Ending]
