"""Text from a Jinja template."""

from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar

from msgspec import field

from headrace.document import BadField
from headrace.workflow import jinja
from headrace.workflow.actions import Action
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Value, to_text

_SANDBOX = jinja.Sandbox(keep_trailing_newline=True)


@lru_cache(maxsize=1024)
def _compiled(text: str) -> jinja.Template:
    template = jinja.Template(text, _SANDBOX)
    template.compile()
    return template


class Template(Action, kw_only=True):
    """Renders with the step's input as `input`. A value that is not a string prints as compact JSON."""

    verbatim: ClassVar[tuple[str, ...]] = ("template",)

    template: str
    # Further names for the template.
    values: dict[str, Value] = field(default_factory=dict)

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        try:
            _compiled(to_text(literals.get("template")))
        except jinja.InvalidTemplate as error:
            raise BadField("template", str(error)) from None

    def run(self, context: StepContext) -> Output:
        try:
            template = _compiled(self.template)
        except jinja.InvalidTemplate as error:
            raise StepFailed(str(error), repeatable=False) from None
        names = {"input": context.input} | self.values
        return Output(text=str(template.render(lambda name: names.get(name, MISSING))))
