"""Processors change, filter, split or observe records."""

from collections.abc import Sequence
from typing import ClassVar

from headrace.stream.component import Component
from headrace.stream.operations import Operation


class Processor(Component, kw_only=True):
    kind: ClassVar[str] = "processor"

    def only_observes(self) -> bool:
        """A failure branch that holds nothing but such processors has not dealt with the failure."""
        return False

    def operations(self) -> list[Operation]:
        raise TypeError(f"{type(self).__name__} must define operations")


def only_observe(processors: Sequence[Processor]) -> bool:
    return all(processor.only_observes() for processor in processors)


def lowered(processors: Sequence[Processor]) -> list[Operation]:
    return [operation for processor in processors for operation in processor.operations()]
