"""Asking and answering gates."""

import binascii
import json
import os
import time
from collections.abc import Callable, Mapping

from msgspec import Struct

from headrace.diagnostics import Diagnostic, Refused
from headrace.store.journal import GateEntry, Journal
from headrace.workflow.packing import Packer
from headrace.workflow.results import Answer, Question, StepFailed
from headrace.workflow.values import MISSING, Value


class Paused(BaseException):
    """A gate waits for its answer."""


class Declined(BaseException):
    """A gate was refused, which cancels the run."""


class Reply(Struct, kw_only=True):
    """What somebody says to a gate: a verdict on an approval, a response to an input, or to cancel either."""

    approve: bool | None = None
    response: Value = MISSING
    cancel: bool = False


class OpenGate(Struct):
    step: str
    id: str
    token: str
    question: Question


class _Stored(Struct):
    by: str | None
    response: Value


class Gates:
    def __init__(self, journal: Journal, packer: Packer, env: Mapping[str, str]) -> None:
        self._journal = journal
        self._packer = packer
        self._env = env

    def ask(self, key: str, question: Callable[[], Question], in_place: Callable[[OpenGate], None] | None) -> Answer:
        """`in_place` may get the gate answered at once, as at a terminal."""
        gate = self._journal.gate(key) or self._journal.open_gate(key, self._token(), self._packer.pack(question()))
        asked = self._packer.unpack(gate.question, Question)
        if gate.state == "open" and in_place and not _expired(gate, asked):
            in_place(OpenGate(key, gate.id, gate.token, asked))
            gate = self._journal.gate(key) or gate
        if gate.state == "refused":
            raise Declined
        if gate.answer:
            stored = self._packer.unpack(gate.answer, _Stored)
            return Answer(question=asked, by=stored.by, response=stored.response)
        if _expired(gate, asked):
            raise StepFailed("the gate was not answered in time", repeatable=False)
        raise Paused

    def _token(self) -> str:
        """Base64url of JSON, as Lobster's are."""
        claims = json.dumps({"protocolVersion": 1, "run": self._journal.run.id, "nonce": os.urandom(16).hex()})
        encoded = binascii.b2a_base64(claims.encode(), newline=False).decode()
        return encoded.rstrip("=").replace("+", "-").replace("/", "_")

    def waiting(self) -> list[OpenGate]:
        return [
            OpenGate(gate.key, gate.id, gate.token, self._packer.unpack(gate.question, Question))
            for gate in self._journal.open_gates()
        ]

    def answer(self, key: str, reply: Reply) -> None:
        """Raises `Refused` for a reply that does not fit, and the gate then stays open. A late one is not taken."""
        gate = self._journal.gate(key)
        assert gate
        question = self._packer.unpack(gate.question, Question)
        if reply.cancel or (reply.approve is False and question.kind == "approval"):
            self._journal.close_gate(key, "refused", None)
        elif not _expired(gate, question):
            approver = self._env.get("LOBSTER_APPROVAL_APPROVED_BY", "").strip() or None
            if question.kind == "approval":
                _check_approval(question, reply, approver)
            else:
                _check_response(question, reply)
            self._journal.close_gate(key, "answered", self._packer.pack(_Stored(approver, reply.response)))


def _expired(gate: GateEntry, question: Question) -> bool:
    return question.timeout is not None and time.time() >= gate.asked + question.timeout


def _rejected(message: str, hint: str | None = None) -> Refused:
    return Refused(Diagnostic("answer", message, help=hint))


def _check_approval(question: Question, reply: Reply, approver: str | None) -> None:
    if not reply.approve:
        raise _rejected("the gate asks for an approval", "give `--approve yes` or `--approve no`")
    if (question.required_approver or question.require_different_approver) and not approver:
        raise _rejected("the gate needs to know who approves", "set LOBSTER_APPROVAL_APPROVED_BY")
    if question.required_approver and approver != question.required_approver:
        raise _rejected(f"only {question.required_approver} may approve")
    if question.require_different_approver and not question.initiated_by:
        hint = "cancel this run, and start another with LOBSTER_APPROVAL_INITIATED_BY set"
        raise _rejected("the approver must differ from the initiator, who is not known", hint)
    if question.require_different_approver and approver == question.initiated_by:
        raise _rejected("the approver must differ from the initiator")


def _check_response(question: Question, reply: Reply) -> None:
    from headrace.workflow.actions.pipeline.schemas import Schema

    if reply.response is MISSING:
        raise _rejected("the gate asks for an input", "give `--response-json`, or `--cancel`")
    if problems := Schema(question.schema).problems(reply.response):
        raise _rejected(f"the response does not fit the gate's schema: {'; '.join(problems)}")
