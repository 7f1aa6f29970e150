"""What a step does: a shell command, a pipeline, another workflow, or one of the typed dialect's types."""

from collections.abc import Mapping

from msgspec import Struct

from headrace.diagnostics import did_you_mean
from headrace.document import BadField, Map, Node, Reported, Scalar
from headrace.document.scalars import plain
from headrace.formats.lobster.references import References, Unknown, is_constant
from headrace.formats.lobster.schema import AnyMap
from headrace.workflow.actions import ACTIONS, Action, action_named, converted
from headrace.workflow.actions.escaping.paths import confined_path
from headrace.workflow.plan import Call, Of, Subflow
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Value

# Parameters in which `${NAME}` that is no argument is left for the shell.
_FOR_THE_SHELL = {("shell", "command"), ("pipeline", "text")}
# Parameters in which the line break that ends a step's output is never meant.
_ONE_LINE = {"url", "path", "headers", "subject"}


class _WorkflowConfig(Struct):
    file: Node
    args: AnyMap | None = None


def typed_action(kind: Node, config: Node, references: References, stdin: Of[Value] | None) -> Call | Subflow:
    binder = references.binder
    name = binder.source(kind).text
    if name == "workflow":
        spec: _WorkflowConfig = binder.bind(config, _WorkflowConfig)
        return subflow(spec.file, spec.args, references, keeps_types=True)
    if name not in ACTIONS:
        known = [*ACTIONS, "workflow"]
        hint = did_you_mean(name, known) or f"the types are {', '.join(sorted(known))}"
        raise binder.error(kind, "unknown-type", f"there is no step type `{name}`", hint)
    written, parameters = binder.map(config).without(*binder.ignored), action_named(name).parameters()
    unknown = [key for key in written.entries if key not in parameters]
    for key in unknown:
        hint = did_you_mean(key, parameters) or f"the fields are {', '.join(parameters)}"
        binder.error(written.keys[key], "unknown-field", f"a step of the type `{name}` has no `{key}`", hint)
    missing = [key for key, parameter in parameters.items() if parameter.required and key not in written.entries]
    if unknown:
        raise Reported
    if missing:
        raise binder.error(config, "missing-field", f"a step of the type `{name}` needs `config.{missing[0]}`")
    return call(name, written.entries, references, stdin)


def call(name: str, written: Mapping[str, Node], references: References, stdin: Of[Value] | None) -> Call:
    action, binder = action_named(name), references.binder
    values: dict[str, Of[Value]] = {}
    literals: dict[str, Value] = {}
    for key, node in written.items():
        annotation = action.parameters()[key].type
        is_text = annotation in (str, str | None) and not node.is_null
        if key in action.verbatim or is_constant(node):
            literal = binder.source(node).text if is_text else plain(node)
            try:
                literals[key] = literal if literal is None else converted(literal, annotation, key)
            except StepFailed as failure:
                raise binder.error(node, "wrong-type", str(failure)) from None
        elif is_text:
            unknown: Unknown = "keep" if (name, key) in _FOR_THE_SHELL else "variable"
            has_paths = unknown == "keep" or key in _ONE_LINE
            values[key] = template = references.template(node, unknown, has_paths=has_paths, one_line=key in _ONE_LINE)
            if name == "pipeline":
                _check(action, {key: template.outline()}, written, references)
        else:
            values[key] = references.value(node, deep=True, unknown="variable", one_line=key in _ONE_LINE)
    if name == "file" and "operation" not in written and (stdin or "data" in written):
        # Even if the data turns out to be missing.
        literals["operation"] = "write"
    # With no `args` at all, jq's check knows that no variable is defined.
    _check(
        action,
        {"args": {}} | literals if name == "transform" and "args" not in written else literals,
        written,
        references,
    )
    return Call(lambda scope: action.of(literals | {key: value(scope) for key, value in values.items()}), stdin)


def _check(
    action: type[Action], literals: Mapping[str, Value], written: Mapping[str, Node], references: References
) -> None:
    try:
        action.check(literals)
    except BadField as bad:
        node = written.get(bad.field) or next(iter(written.values()))
        raise references.binder.error(node, "bad-value", str(bad), bad.hint) from None


def subflow(path: Node, arguments: Map | None, references: References, *, keeps_types: bool) -> Subflow:
    """In the classic dialect, an argument that is written as a string stays one."""
    file = references.template(path)
    values: dict[str, Of[Value]] = {}
    for name, node in arguments.entries.items() if arguments else ():
        as_text = isinstance(node, Scalar) and not keeps_types and not is_constant(node)
        values[name] = references.template(node) if as_text else references.value(node, deep=keeps_types)
    return Subflow(
        lambda scope: confined_path(file(scope), ""),
        lambda scope: {name: _bare(value(scope)) for name, value in values.items()},
        file.constant,
    )


def _bare(value: Value) -> Value:
    """An argument is data to the workflow that gets it, whoever wrote which part."""
    return str.__str__(value) if isinstance(value, str) else None if value is MISSING else value
