"""Actions: what steps do, in any format.

An action is one `Struct`. Its fields are its parameters, and arrive converted to their annotated types: `str`, `int`,
`float`, `bool`, a `Literal`, `list[T]` (one value counts as a list of one), `dict[str, T]`, `Value`, or one of those
or None. A `str` may be `Spliced`.
"""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from types import NoneType
from typing import Any, ClassVar, Literal, Self, Union, get_args, get_origin

from msgspec import Struct, structs

from headrace.diagnostics import did_you_mean
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Value, to_text

# Only those that a file uses are imported.
ACTIONS = {
    "console": "simple:Console",
    "email": "email:Email",
    "fail": "simple:Fail",
    "file": "file:File",
    "http": "http:Http",
    "pipeline": "pipeline:Pipeline",
    "python": "python:Python",
    "set": "simple:Set",
    "shell": "shell:Shell",
    "sql": "sql:Sql",
    "stream": "stream:Stream",
    "template": "template:Template",
    "transform": "transform:Transform",
}


class Action(Struct, kw_only=True):
    # Parameters in the action's own language, such as jq or Jinja. No reference or argument is put into them.
    verbatim: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        """At load, with the parameters that are written out in full. Raises `BadField`, and does no I/O."""

    def run(self, context: StepContext) -> Output:
        """Raises `StepFailed`."""
        raise TypeError(f"{type(self).__name__} must define run")

    @classmethod
    def parameters(cls) -> dict[str, structs.FieldInfo]:
        """By the names that users write: a field's own, or the one given with `field(name=...)`."""
        return _parameters(cls)

    @classmethod
    def of(cls, arguments: Mapping[str, Value]) -> Self:
        """Null and MISSING leave a parameter at its default, unless it takes any value."""
        parameters, fields = cls.parameters(), {}
        for name, value in arguments.items():
            if name not in parameters:
                raise StepFailed(f"there is no parameter `{name}`; {did_you_mean(name, parameters) or 'remove it'}")
            annotation = parameters[name].type
            if value is not MISSING and (value is not None or annotation in (Value, Any)):
                fields[parameters[name].name] = converted(value, annotation, name)
        for name, parameter in parameters.items():
            if parameter.required and parameter.name not in fields:
                raise StepFailed(f"the parameter `{name}` is missing")
        return cls(**fields)


@cache
def _parameters(action: type[Action]) -> dict[str, structs.FieldInfo]:
    return {parameter.encode_name: parameter for parameter in structs.fields(action)}


@cache
def action_named(name: str) -> type[Action]:
    module, _, class_name = ACTIONS[name].partition(":")
    action: type[Action] = getattr(import_module(f"{__name__}.{module}"), class_name)
    return action


def converted(value: Value, annotation: Any, name: str) -> Value:
    """Text from a command line or a template may stand for a number or a boolean."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if annotation in (Value, Any):
        return value
    if origin is Union:
        return None if value is None else converted(value, next(a for a in inner if a is not NoneType), name)
    if origin is list:
        return [converted(item, inner[0], name) for item in (value if isinstance(value, list) else [value])]
    if origin is dict and isinstance(value, dict):
        return {str(key): converted(item, inner[1], f"{name}.{key}") for key, item in value.items()}
    if annotation is str:
        return to_text(value)
    text = to_text(value).strip().lower()
    if origin is Literal:
        if chosen := [option for option in inner if option.lower() == text]:
            return chosen[0]
        raise StepFailed(f"`{name}` must be one of {', '.join(inner)}", repeatable=False)
    if annotation is bool and text in ("true", "false"):
        return text == "true"
    if annotation in (int, float):
        try:
            return annotation(text)
        except ValueError:
            pass
    words = {int: "a whole number", float: "a number", bool: "true or false"}.get(annotation, "a map")
    raise StepFailed(f"`{name}` must be {words}", repeatable=False)
