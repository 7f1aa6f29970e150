"""Processors that decide which other processors a record goes through."""

from typing import ClassVar

from msgspec import Struct

from headrace.stream.checks import CheckHolds, DealtWith, failure_cases
from headrace.stream.component import Check
from headrace.stream.loop import Loop
from headrace.stream.operations import Arm, Choice, Operation, Step, Test
from headrace.stream.processors import Processor, lowered, only_observe


class Case(Struct):
    check: Check = None
    processors: list[Processor] = []
    fallthrough: bool = False


class Switch(Processor, kw_only=True):
    only_field: ClassVar[str | None] = "cases"

    cases: list[Case]

    def only_observes(self) -> bool:
        return all(only_observe(case.processors) for case in self.cases)

    def operations(self) -> list[Operation]:
        arms, processors = [], list[Processor]()
        on_failure = failure_cases([case.check for case in self.cases])
        for case, is_failure_case in zip(reversed(self.cases), reversed(on_failure), strict=True):
            processors = [*case.processors, *(processors if case.fallthrough else [])]
            deals = is_failure_case and not only_observe(processors)
            test = CheckHolds(case.check, self.identity, on_failure=None) if case.check else None
            arms.append(Arm(test, [DealtWith(), *lowered(processors)] if deals else lowered(processors)))
        return [Choice(arms[::-1])]


class Try(Processor, kw_only=True):
    only_field: ClassVar[str | None] = "processors"

    processors: list[Processor]

    def only_observes(self) -> bool:
        return only_observe(self.processors)

    def operations(self) -> list[Operation]:
        return [Choice([Arm(_Failed(False), p.operations())], singly=True) for p in self.processors]


class Catch(Processor, kw_only=True):
    only_field: ClassVar[str | None] = "processors"

    processors: list[Processor]

    def operations(self) -> list[Operation]:
        return [Choice([Arm(_Failed(True), [DealtWith(), *lowered(self.processors), _Clear()])], singly=True)]


class Noop(Processor, kw_only=True):
    def only_observes(self) -> bool:
        return True

    def operations(self) -> list[Operation]:
        return []


class _Failed(Test):
    def __init__(self, wanted: bool) -> None:
        self._wanted = wanted

    def emit(self, loop: Loop) -> str:
        return loop.code.let("failure is not None" if self._wanted else "failure is None").code


class _Clear(Step):
    def emit(self, loop: Loop) -> None:
        loop.code.line("failure = None")
