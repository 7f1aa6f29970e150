"""Commands that pause the run for an answer."""

from typing import Annotated

from headrace.workflow.actions.pipeline.command import Command, Flag, Flow, Items, read_count
from headrace.workflow.actions.pipeline.items import as_lines
from headrace.workflow.actions.pipeline.jsonflags import read_schema
from headrace.workflow.results import Answer, Question
from headrace.workflow.values import Value, to_json

_LONGEST_SUBJECT = 2000
_DECISION = {
    "type": "object",
    "properties": {
        "decision": {"type": "string", "enum": ["approve", "reject", "redraft"]},
        "feedback": {"type": "string", "description": "Feedback for redraft"},
    },
    "required": ["decision"],
}
_EMIT = Flag("Accepted for Lobster's sake. The run decides whether to pause or to ask in place.")


def _ask(flow: Flow, question: Question) -> Answer:
    return flow.context.ask(f"stage {flow.position}", question)


class Approve(Command):
    """Waits for an approval, and then hands the items on."""

    name = "approve"
    example = "approve --prompt 'Send these?' --preview-from-stdin"
    asks = True

    prompt: Annotated[str, Flag("The question.")] = "Approve?"
    preview_from_stdin: Annotated[bool, Flag("Shows the first items with the question.")] = False
    limit: Annotated[int, Flag("How many items the preview has.", read_count, ("preview-limit",))] = 5
    emit: Annotated[bool, _EMIT] = False

    def run(self, items: Items, flow: Flow) -> Items:
        shown = items[: self.limit] if self.preview_from_stdin else []
        preview = as_lines(shown) if all(isinstance(item, str) for item in shown) else to_json(shown, indent=2)
        _ask(flow, Question(kind="approval", prompt=self.prompt, items=items, preview=preview))
        return items


class Ask(Command):
    """Waits for an answer in JSON, and gives it as the only item."""

    name = "ask"
    example = "ask --prompt 'Good to go?' --subject-from-stdin"
    asks = True

    prompt: Annotated[str, Flag("The question.")] = "Input required"
    schema: Annotated[Value, Flag("The answer's JSON Schema. Without it, a decision and feedback.", read_schema)] = None
    subject_from_stdin: Annotated[bool, Flag("Shows the items with the question.")] = False
    emit: Annotated[bool, _EMIT] = False

    def run(self, items: Items, flow: Flow) -> Items:
        subject = {"text": as_lines(items)[:_LONGEST_SUBJECT]} if self.subject_from_stdin and items else None
        schema = _DECISION if self.schema is None else self.schema
        return [_ask(flow, Question(kind="input", prompt=self.prompt, schema=schema, subject=subject)).response]
