"""`approval` and `input`: what each asks."""

from headrace.document import Map, Node, Scalar
from headrace.document.scalars import plain
from headrace.formats.lobster.references import References
from headrace.formats.lobster.schema import Approval, ApprovalMap, InputGate
from headrace.workflow.plan import Gate, Of, Scope
from headrace.workflow.results import Output, Question, Result
from headrace.workflow.values import MISSING, Value, to_text

_PREVIEW = 2000


def approval_gate(node: Node, step: str, references: References, shown: Of[Value] | None, first: bool) -> Gate | None:
    """`shown` is what a gate that is asked before its step shows: the step's input."""
    binder = references.binder
    if isinstance(node, Map):
        spec: Approval = binder.bind(node, ApprovalMap)
    else:
        written = plain(binder.expect(node, Scalar, "`true`, a prompt or a map"))
        if written is False:
            return None
        if not (written is True or (isinstance(written, str) and written.strip())):
            raise binder.error(node, "bad-value", "`approval` must be `true`, a prompt or a map")
        spec = Approval(prompt=None if written in (True, "required") else node)
    prompt, preview, initiator, approver = (
        references.template(part) if part else None
        for part in (spec.prompt, spec.preview, spec.initiated_by, spec.required_approver)
    )
    items = references.value(spec.items, deep=True) if spec.items else None

    def question(scope: Scope, output: Output) -> Question:
        output = passed_on(shown(scope)) if first and shown else output
        # A step may word a question that the file leaves open, but never says who may answer it.
        offered = output.json.get("requiresApproval", output.json) if isinstance(output.json, dict) else None
        if not (isinstance(offered, dict) and isinstance(offered.get("prompt"), str)) or first:
            offered = {"items": output.json, "preview": output.stdout.strip()[:_PREVIEW]}
        different = scope.env.get("LOBSTER_APPROVAL_REQUIRE_DIFFERENT_APPROVER", "").lower() in (
            "1",
            "true",
            "yes",
            "y",
        )
        return Question(
            kind="approval",
            prompt=str(prompt(scope) if prompt else offered.get("prompt") or f"Approve {step}?"),
            items=as_list(items(scope) if items else offered.get("items", MISSING)),
            preview=str(preview(scope)) if preview else to_text(offered.get("preview")),
            initiated_by=_person(initiator, scope, "LOBSTER_APPROVAL_INITIATED_BY"),
            required_approver=_person(approver, scope, "LOBSTER_APPROVAL_REQUIRED_APPROVER"),
            require_different_approver=different
            if spec.require_different_approver is None
            else spec.require_different_approver,
            timeout=spec.timeout_ms and spec.timeout_ms / 1000,
        )

    return Gate(question, first)


def passed_on(value: Value) -> Output:
    """What a gate with no action gives. Text counts as printed, so it is JSON only if it parses."""
    return Output(text=to_text(value)) if value is None or isinstance(value, str) else Output(data=value)


def _person(written: Of[str] | None, scope: Scope, variable: str) -> str | None:
    return (written(scope) if written else scope.env.get(variable, "")).strip() or None


def input_gate(node: Node, references: References, subject: Of[Value] | None) -> Gate:
    from headrace.workflow.actions.pipeline.schemas import Schema

    binder = references.binder
    spec: InputGate = binder.bind(node, InputGate)
    schema = plain(binder.expect(spec.responseSchema, Map, "a JSON Schema"))
    try:
        Schema(schema)
    except ValueError as error:
        raise binder.error(spec.responseSchema, "bad-value", f"`responseSchema` must be {error}") from None
    prompt = references.template(spec.prompt)

    def question(scope: Scope, output: Output) -> Question:
        about = subject(scope) if subject else _latest(scope)
        return Question(
            kind="input",
            prompt=str(prompt(scope)),
            schema=schema,
            defaults=plain(spec.defaults) if spec.defaults else MISSING,
            subject=None if about is MISSING else about,
            timeout=spec.timeout_ms and spec.timeout_ms / 1000,
        )

    return Gate(question)


def _latest(scope: Scope) -> Value:
    passed = (result for result in reversed(list(scope.results.values())) if result.state == "passed")
    return next(map(value_of, passed), None)


def value_of(result: Result) -> Value:
    """A step's JSON, else the response to its gate, else its text."""
    if result.answer and result.answer.question.kind == "input":
        return result.answer.response
    return result.output.stdout if result.output.json is MISSING else result.output.json


def as_list(value: Value) -> list[Value]:
    return [] if value is MISSING else value if isinstance(value, list) else [value]
