"""The `transform` action."""

import re
from collections.abc import Mapping
from typing import ClassVar

from msgspec import field

from headrace.connectors import jq
from headrace.document import BadField
from headrace.workflow.actions import Action
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import Value, parse_json, to_json


class Transform(Action, kw_only=True):
    """Runs a jq program on the step's input. One result is itself, several are a list, and none is `[]`.

    Nothing is put into `expression`: pass values in `args`, where each becomes a `$variable`. `$ENV` is the step's
    environment. Numbers that pass through keep their digits; arithmetic is in doubles, as always in jq.
    """

    verbatim: ClassVar[tuple[str, ...]] = ("expression",)

    expression: str
    args: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        if not isinstance(expression := literals.get("expression"), str):
            return
        # Arguments that hold references are not known yet, so any variable may be one of them.
        variables = literals.get("args")
        if not isinstance(variables, dict):
            variables = set(re.findall(r"\$(\w+)", expression)) - {"steps"}
        try:
            jq.check(expression, variables)
        except jq.JqError as error:
            hint = "pass a value in `args`, or as the step's `input`" if str(error).startswith("$") else None
            raise BadField("expression", f"this is not valid jq: {error}", hint) from None

    def run(self, context: StepContext) -> Output:
        given, variables = to_json(context.input), to_json(self.args)
        try:
            results = jq.evaluate(self.expression, given, variables, context.env, context.cancellation)
            text = results[0] if len(results) == 1 else f"[{','.join(results)}]"
            return Output(text=text + "\n", data=parse_json(text))
        except (jq.JqError, ValueError) as error:
            raise StepFailed(f"jq: {error}") from None
