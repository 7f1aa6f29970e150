"""Outputs that write nothing themselves: `switch` and `drop`."""

from msgspec import Struct

from headrace.bloblang.errors import MappingError
from headrace.document import BadField
from headrace.stream.checks import CheckHolds, DealtWith, failure_cases
from headrace.stream.component import Check, Identity
from headrace.stream.loop import Loop, flag
from headrace.stream.operations import Arm, Choice, Operation, Step
from headrace.stream.outputs import Output


class Case(Struct):
    output: Output
    check: Check = None
    continue_: bool = False


class SwitchOutput(Output, kw_only=True):
    cases: list[Case]
    strict_mode: bool = False
    # No output that a case can hold fails for a while and then recovers, so there is never anything to retry.
    retry_until_success: bool = False

    def __post_init__(self) -> None:
        if not self.cases:
            raise BadField("cases", "`cases` is empty")

    def delivery(self) -> Operation:
        # After a check that fails, the flagged record goes on, so that a later case for `errored()` can take it.
        arms = [
            Arm(
                CheckHolds(case.check, self.identity, on_failure=False) if case.check else None,
                [DealtWith(), *case.output.operations()] if is_failure_case else case.output.operations(),
                copies=case.continue_,
            )
            for case, is_failure_case in zip(self.cases, failure_cases([c.check for c in self.cases]), strict=True)
        ]
        return Choice(arms, [_NoCase(self.identity, self.strict_mode)], delivers=True)


class _NoCase(Step):
    def __init__(self, component: Identity, rejects: bool) -> None:
        self._component = component
        self._rejects = rejects

    def emit(self, loop: Loop) -> None:
        code = loop.code
        if not self._rejects:
            loop.filter()
            return
        error = code.bind(MappingError("no case matches the record, and `strict_mode` is on"))
        for line in f"failure = {code.call(flag, error, code.bind(self._component), 'failure')}", *loop.rejection:
            code.line(line)


class Drop(Output, kw_only=True):
    def delivery(self) -> Operation:
        return _Drop()


class _Drop(Step):
    def emit(self, loop: Loop) -> None:
        loop.withhold_if_failed()
        loop.code.line("written += 1")
        loop.code.line("continue")
