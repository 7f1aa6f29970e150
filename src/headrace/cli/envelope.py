"""Lobster's envelope: the one JSON object that a program which drives a workflow reads."""

import os
import sys
from collections.abc import Sequence

from headrace.api import Result
from headrace.cli import DONE, FAILED, REFUSED
from headrace.diagnostics import Diagnostic
from headrace.workflow.gates import OpenGate
from headrace.workflow.terminal import write_text
from headrace.workflow.values import MISSING, Value, to_json

# What Lobster counts as a mistake in the call. An invalid file is its `runtime_error`.
_PARSE_ERRORS = {"usage", "unreadable-file", "pipeline", "answer", "unknown-gate"}
_LARGEST = 512_000


def described(result: Result) -> dict[str, Value]:
    gate = result.gates[0] if result.gates else None
    kind = gate.question.kind if gate else None
    return {
        "status": f"needs_{kind}" if kind else "cancelled" if result.state == "cancelled" else "ok",
        "output": result.output,
        "requiresApproval": _approval(gate) if gate and kind == "approval" else None,
        "requiresInput": _input(gate) if gate and kind == "input" else None,
    }


def _approval(gate: OpenGate) -> dict[str, Value]:
    question = gate.question
    optional = {
        "preview": question.preview,
        "initiatedBy": question.initiated_by,
        "requiredApprover": question.required_approver,
        "requireDifferentApprover": question.require_different_approver,
    }
    return {
        "type": "approval_request",
        "prompt": question.prompt,
        "items": question.items,
        **{name: value for name, value in optional.items() if value},
        "resumeToken": gate.token,
        "approvalId": gate.id,
    }


def _input(gate: OpenGate) -> dict[str, Value]:
    question = gate.question
    request = {"type": "input_request", "prompt": question.prompt, "responseSchema": question.schema}
    request |= {} if question.defaults is MISSING else {"defaults": question.defaults}
    request |= {"subject": question.subject, "resumeToken": gate.token}
    limit = os.environ.get("LOBSTER_MAX_TOOL_ENVELOPE_BYTES", "")
    if len(to_json(request).encode()) > (int(limit) if limit.isdecimal() else _LARGEST):
        subject = to_json(question.subject)
        request["subject"] = {"truncated": True, "bytes": len(subject.encode()), "preview": subject[:2000]}
    return request


def show(body: dict[str, Value], ok: bool = True) -> None:
    write_text(sys.stdout, to_json({"protocolVersion": 1, "ok": ok, **body}, indent=2) + "\n")


def show_result(result: Result) -> int:
    if result.state == "interrupted":
        return show_errors(
            [Diagnostic("interrupted", f"stopped by a signal; go on with `headrace resume {result.id}`")]
        )
    if result.errors:
        return show_errors(result.errors)
    show(described(result))
    return DONE


def show_errors(diagnostics: Sequence[Diagnostic]) -> int:
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
    is_parse_error = errors[0].code in _PARSE_ERRORS
    lines = (
        error.message.partition(" failed: ")[2] or error.message
        if error.code == "step-failed"
        else "".join([f"{error.place}: " * bool(error.place), error.message, f" ({error.help})" * bool(error.help)])
        for error in errors
    )
    show(
        {"error": {"type": "parse_error" if is_parse_error else "runtime_error", "message": "\n".join(lines)}}, ok=False
    )
    return REFUSED if is_parse_error else FAILED
