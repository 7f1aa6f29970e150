"""Lobster's pipeline language: commands joined by `|`, which pass each other JSON items.

`costs` is used without the rest, so this module imports the language only when a pipeline needs it.
"""

from collections.abc import Mapping

from headrace.workflow.actions import Action
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output
from headrace.workflow.values import Value


class Pipeline(Action, kw_only=True):
    """Runs the pipeline in `text`. A list as the step's input gives an item for each element, and any other value one.

    With `passes_items`, `json` and `table` hand their items on and render nothing.
    """

    text: str
    passes_items: bool = False

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        """In a `Spliced` text, a hole whose value is MISSING stands for one that is not known yet."""
        from headrace.workflow.actions.pipeline.running import check

        if isinstance(text := literals.get("text"), str):
            check(text)

    def run(self, context: StepContext) -> Output:
        from headrace.workflow.actions.pipeline.running import run

        return run(self.text, context, self.passes_items)


def help_for(command: str) -> str | None:
    from headrace.workflow.actions.pipeline.catalogue import COMMANDS, command_named, manual

    return manual(command_named(command)) if command in COMMANDS else None
