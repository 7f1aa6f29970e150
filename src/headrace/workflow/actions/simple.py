"""Actions that need nothing outside the run."""

from headrace.workflow.actions import Action
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Value, to_text


class Console(Action, kw_only=True):
    """Prints a line, by default the step's input."""

    text: str | None = None
    silent: bool = False

    def run(self, context: StepContext) -> Output:
        text = to_text(context.input) if self.text is None else self.text
        if not self.silent:
            context.print(text + "\n")
        # It is printed already, so it is not also the step's stdout.
        return Output(text="", data=text, metrics={"size": len(text), "line_count": text.count("\n")})


class Set(Action, kw_only=True):
    """Gives a value a name: the step's."""

    value: Value = MISSING

    def run(self, context: StepContext) -> Output:
        return Output(data=context.input if self.value is MISSING else self.value)


class Fail(Action, kw_only=True):
    message: str = "the step is set to fail"

    def run(self, context: StepContext) -> Output:
        raise StepFailed(self.message)
