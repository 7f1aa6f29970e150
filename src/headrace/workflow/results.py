"""What a step gives, and how it fails."""

from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from headrace.workflow.values import MISSING, Value, parse_json, to_text


class Output(Struct, kw_only=True, dict=True):
    """An action gives text, a value, or both. The other is worked out only if something asks for it."""

    # Bytes that are not UTF-8 are held as surrogate escapes, and so pass to the next step unchanged.
    text: str | None = None
    data: Value = MISSING
    stderr: str = ""
    exit_code: int | None = None
    # For a step that gives a sequence of values: all of them, however few.
    items: list[Value] | None = None
    # Figures about the work, such as `size` or `file_count`.
    metrics: dict[str, float] = {}
    # Files to write, by absolute path, once the whole run has succeeded. None calls an earlier one off.
    deferred: dict[str, str | None] = {}

    @cached_property
    def stdout(self) -> str:
        return to_text(self.data) if self.text is None else self.text

    @cached_property
    def json(self) -> Value:
        """MISSING if there is no value, and the text is not one JSON value."""
        if self.data is not MISSING or not self.text:
            return self.data
        try:
            return parse_json(self.text.removeprefix("\ufeff"))
        except ValueError:
            return MISSING


class StepFailed(Exception):
    """The message is shown to the user, with secrets masked."""

    def __init__(
        self,
        message: str,
        *,
        output: Output | None = None,
        retry_after: float | None = None,
        repeatable: bool = True,
        fatal: bool = False,
    ) -> None:
        super().__init__(message)
        # What the step gave before it failed.
        self.output = output
        # The least time to wait before another attempt, in seconds.
        self.retry_after = retry_after
        # False if another attempt could repeat an effect, or cannot end otherwise.
        self.repeatable = repeatable and not fatal
        # It ends the run, whatever the step says about errors.
        self.fatal = fatal


class Question(Struct, kw_only=True):
    """What a gate asks."""

    kind: Literal["approval", "input"]
    prompt: str
    # For an approval.
    items: list[Value] = []
    preview: str = ""
    initiated_by: str | None = None
    required_approver: str | None = None
    require_different_approver: bool = False
    # For an input. The schema is JSON Schema, draft 7.
    schema: Value = None
    defaults: Value = MISSING
    subject: Value = None
    # How long it may wait for its answer, in seconds.
    timeout: float | None = None
    # The step's own action has already run, which whoever answers should know.
    after_action: bool = False


class Answer(Struct, kw_only=True):
    """A refusal has no answer, as it cancels the run."""

    question: Question
    by: str | None = None
    response: Value = MISSING


class Result(Struct, kw_only=True):
    state: Literal["passed", "failed", "skipped"]
    output: Output = field(default_factory=Output)
    error: str = ""
    answer: Answer | None = None
    seconds: float = 0.0
