"""`output.show_context`: a report, in YAML, of what a step can see."""

from collections.abc import Mapping
from functools import partial
from itertools import islice

import yaml
from msgspec import Struct

from headrace.diagnostics import MASK
from headrace.document.scalars import plain
from headrace.formats.dataflow.adapters import DEFAULT_ACTION, adapter_named
from headrace.formats.dataflow.afterwards import SHOW, requests
from headrace.formats.dataflow.context import Context, Node, Variables, state_of
from headrace.formats.dataflow.outline import LEVELS, STEP, Part
from headrace.formats.dataflow.state import State
from headrace.formats.dataflow.values import locate
from headrace.secrets import Secrets, looks_secret
from headrace.workflow.actions import Action
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Value, to_text

_CHARACTERS = 1000
_TYPES: dict[type, str] = {bool: "bool", int: "int", float: "float", str: "str", list: "list", Mapping: "dict"}


class Showing(Struct, forbid_unknown_fields=True):
    ref: str | None = None
    show_ref_warnings: bool = False
    show_vars: bool = False
    show_vars_values: bool = True
    show_data: bool = False
    show_data_count: int = 1
    show_step: bool = False
    enabled: bool = True
    show_context_filename: str | None = None


def showings(step: State) -> list[Showing]:
    asked = requests(step.part.options["output"].entry(SHOW, Context(step)), Showing, SHOW)
    return [showing for showing in asked if showing.enabled]


def reporting(step: State, showing: Showing, env: Mapping[str, str]) -> Action:
    step.run.secrets.add_named(env)
    text = yaml.safe_dump(_report(step, showing), sort_keys=False, allow_unicode=True, explicit_start=True)
    if showing.show_context_filename is None:
        return adapter_named(DEFAULT_ACTION).call({"output": text.removesuffix("\n")})
    return adapter_named("txt.write").call({"filename": showing.show_context_filename, "data": text})


def _report(step: State, showing: Showing) -> dict[str, Value]:
    masked = partial(_masked, secrets=step.run.secrets)
    ref = masked(showing.ref or _full_reference(step.part))
    try:
        found = Node(step, Context(step)) if showing.ref is None else locate(showing.ref, Context(step))
    except StepFailed as failure:
        return {"ref": ref, "found": False} | ({"warning": masked(str(failure))} if showing.show_ref_warnings else {})
    subject = state_of(found) if isinstance(found, Node) else step
    # Working these out also makes their secrets known.
    variables = _visible_variables(subject)
    report: dict[str, Value] = {"ref": ref}
    if isinstance(found, Mapping):
        report["references"] = masked([f"{ref}.{key}" for key in found])
    if showing.show_vars:
        report["variables"] = {name: {"type": _type_of(value)} for name, value in variables.items()}
        for name, value in variables.items() if showing.show_vars_values else ():
            report["variables"][name]["value"] = masked(value, name=name)
    if showing.show_data:
        data = subject.data if isinstance(found, Node) else found
        report["data"] = {"type": _type_of(data)}
        if showing.show_data_count:
            # It is masked before it is cut, as half a secret would not be.
            whole = masked(data, name="" if isinstance(found, Node) else ref.rpartition(".")[2])
            report["data"]["value"] = _sample(whole, showing.show_data_count)
    if showing.show_step:
        report["step"] = masked(plain((subject if subject.part.depth == STEP else step).part.node))
    return report


def _full_reference(part: Part) -> str:
    return ".".join(f"{LEVELS[each.depth - 1]}.{each.label}" for each in list(part.lineage())[-2::-1])


def _visible_variables(subject: State) -> dict[str, Value]:
    visible: dict[str, Value] = {"kwargs": subject.run.inputs}
    for part in reversed(list(subject.part.lineage())):
        visible |= Variables(subject.run.of(part), Context(subject))
    return visible


def _type_of(value: Value) -> str:
    return next((name for kind, name in _TYPES.items() if isinstance(value, kind)), type(value).__name__)


def _sample(value: Value, count: int) -> Value:
    if count < 0:
        return value
    if isinstance(value, dict):
        return dict(islice(value.items(), count))
    if isinstance(value, list):
        return value[:count]
    return value[: count * _CHARACTERS] if isinstance(value, str) else value


def _masked(value: Value, secrets: Secrets, name: object = "") -> Value:
    """Without its secrets, and in the plain types that YAML can write."""
    if value is None or isinstance(value, bool):
        return value
    if looks_secret(str(name)):
        return MASK
    if isinstance(value, Mapping):
        return {_masked(key, secrets): _masked(item, secrets, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    text = secrets.mask(str(to_text(value)))
    if isinstance(value, int | float) and MASK not in text:
        return value if isinstance(value, int) else float(value)
    return text
