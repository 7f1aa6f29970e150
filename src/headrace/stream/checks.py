"""The `check` of a case, for the `switch` processor and the `switch` output."""

from collections.abc import Sequence

from headrace.bloblang import failure_branches
from headrace.bloblang.mapping import Mapping
from headrace.stream.component import Identity
from headrace.stream.loop import Loop
from headrace.stream.operations import Step, Test


class CheckHolds(Test):
    """A check that fails flags the record, and then gives `on_failure`."""

    def __init__(self, check: Mapping, component: Identity, on_failure: bool | None) -> None:
        self._check = check
        self._component = component
        self._on_failure = on_failure
        self.analysis = check.analysis

    def emit(self, loop: Loop) -> str:
        verdict = loop.code.name("verdict")
        with loop.attempt(self._component, f"{verdict} = {self._on_failure}"):
            loop.code.line(f"{verdict} = {self._check.emit_condition(loop.message)}")
        return verdict


class DealtWith(Step):
    def emit(self, loop: Loop) -> None:
        loop.message.mark_dealt_with()


def failure_cases(checks: Sequence[Mapping | None]) -> list[bool]:
    """Which cases a record reaches because it has failed."""
    return failure_branches.among(check.branches.of_check() if check else failure_branches.Signs() for check in checks)
