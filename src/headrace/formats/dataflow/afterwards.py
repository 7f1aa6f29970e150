"""What a step does with its data once it has passed: `cache`, and `output.set_parent_variables_enabled`."""

from typing import Literal

import msgspec
from msgspec import Struct, structs

from headrace.formats.dataflow.context import Context, definitions
from headrace.formats.dataflow.outline import KINDS, STEP
from headrace.formats.dataflow.state import State
from headrace.formats.dataflow.values import is_true, resolve
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Value

PROMOTE, SHOW = "set_parent_variables_enabled", "show_context"


class Caching(Struct, forbid_unknown_fields=True):
    alias: str | int
    source: str | None = None
    target: Literal["step", "job", "stage", "pipeline"] = "step"


def requests[S: Struct](value: Value, schema: type[S], option: str) -> list[S]:
    """From a map, or a list of maps."""
    if value is None or value is MISSING:
        return []
    flags = {field.name for field in structs.fields(schema) if field.type is bool}
    listed = [
        {key: is_true(given) if key in flags else given for key, given in each.items()}
        if isinstance(each, dict)
        else each
        for each in (value if isinstance(value, list) else [value])
    ]
    try:
        return [msgspec.convert(each, schema, strict=False) for each in listed]
    except msgspec.ValidationError as error:
        raise StepFailed(f"`{option}` is not valid: {str(error).replace('`$.', '`')}", repeatable=False) from None


def apply(step: State) -> None:
    options, context = step.part.options, Context(step)
    if cache := options.get("cache"):
        for caching in requests(cache.evaluate(context), Caching, "cache"):
            _cache(step, caching)
    if (output := options.get("output")) and is_true(output.entry(PROMOTE, context)):
        _promote(step)


def _cache(step: State, caching: Caching) -> None:
    value = step.response if caching.source is None else resolve(caching.source, Context(step))
    target = step.part.at_depth(KINDS.index(caching.target))
    assert target
    if target.depth == STEP:
        # A new map, as the old one is also the response, and may be another step's data.
        step.data = (step.data if isinstance(step.data, dict) else {}) | {str(caching.alias): value}
    else:
        step.run.of(target).data[str(caching.alias)] = value


def _promote(step: State) -> None:
    promoted, context = {}, Context(step)
    for name in definitions(step):
        try:
            promoted[name] = context.variable(step, name)
        except StepFailed:
            # A loop with no runs had no `item` for its variables.
            if step.results:
                raise
    if isinstance(step.data, dict):
        promoted |= {str(name): value for name, value in step.data.items()}
    step.run.conceal(promoted)
    assert step.parent
    step.parent.variables |= promoted
