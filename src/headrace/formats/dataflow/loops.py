"""`loop`, `while` and `pause`."""

from collections.abc import Iterator
from math import inf

from headrace.formats.dataflow.context import Context
from headrace.formats.dataflow.expressions import Constant, Expression, Mapped, Reference, Templated
from headrace.formats.dataflow.mentions import mentions
from headrace.formats.dataflow.outline import Part
from headrace.formats.dataflow.state import State
from headrace.formats.dataflow.values import is_true, resolve
from headrace.workflow.actions import converted
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Value


def repeats(step: Part) -> bool:
    return "loop" in step.options or "while" in step.options


def filters_items(step: Part) -> bool:
    """Whether the condition uses `item`, itself or through variables, and so is tested for each."""
    if "loop" not in step.options or "condition" not in step.options:
        return False
    unread, seen = [step.options["condition"]], set[str]()
    while unread:
        names = {mention.path[0] for mention in mentions(unread.pop())} - seen
        seen |= names
        unread += [definition for name in names for definition in _late_definitions(step, name)]
    return "item" in seen


def _late_definitions(step: Part, name: str) -> Iterator[Expression]:
    """The nearest definition of a variable, if it is worked out at each use."""
    for part in step.lineage():
        if isinstance(variables := part.options.get("variables"), Mapped) and name in variables.entries:
            if part is step or isinstance(variables.entries[name], Reference):
                yield variables.entries[name]
            return


def items(step: State, condition: Expression | None) -> Iterator[Value]:
    """Each is asked for when the run before it has ended."""
    context = Context(step)
    if again := step.part.options.get("while"):
        yield MISSING
        while is_true(again.evaluate(context)):
            yield MISSING
        return
    for item in _listed(step.part.options["loop"], context):
        last, step.item = step.item, item
        if condition is None or is_true(condition.evaluate(context)):
            yield item
        else:
            step.item = last


def _listed(loop: Expression, context: Context) -> Iterator[Value]:
    value = loop.evaluate(context)
    # Text that the author wrote is a reference. Text that is data is not.
    is_authors = isinstance(loop, Constant) or (isinstance(loop, Templated) and not loop.template.expression)
    if is_authors and isinstance(value, str) and value.strip():
        value = resolve(value, context)
    if isinstance(value, dict):
        return ({"key": key, "value": entry} for key, entry in value.items())
    if isinstance(value, list):
        return iter(value)
    if isinstance(value, str) and not value.strip():
        return iter(())
    kind = "null" if value is None else "text" if isinstance(value, str) else "a single value"
    raise StepFailed(f"`loop` must be a list or a map, but is {kind}", repeatable=False)


def pause(step: State) -> float:
    written = step.part.options.get("pause")
    return seconds(written.evaluate(Context(step))) if written else 1.0


def seconds(value: Value) -> float:
    number: float = converted(value, float, "pause")
    if not 0 <= number < inf:
        raise StepFailed("`pause` must be a number of seconds, 0 or more", repeatable=False)
    return number
