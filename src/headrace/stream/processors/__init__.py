"""Processors change, filter, split or observe records."""

from collections.abc import Sequence
from typing import ClassVar

from headrace.stream.component import Component
from headrace.stream.operations import Operation


class Processor(Component, kw_only=True):
    kind: ClassVar[str] = "processor"
    # It only watches. A failure branch that holds nothing else has not dealt with the failure.
    only_observes: ClassVar[bool] = False

    def operations(self) -> list[Operation]:
        raise TypeError(f"{type(self).__name__} must define operations")


def lowered(processors: Sequence[Processor]) -> list[Operation]:
    return [operation for processor in processors for operation in processor.operations()]
