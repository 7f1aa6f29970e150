"""Outputs. Each has a half that runs in the loop and frames records, and a sink that writes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from typing import ClassVar

from headrace.bloblang.values import Value
from headrace.stream.component import Component
from headrace.stream.operations import Operation, Step
from headrace.stream.processors import Processor, lowered


class Unwritable(Exception):
    """The sink will never take these records, though others may do well. It must have packed them one by one."""


class Sink(ABC):
    # The local files that the input reads, by device and inode.
    forbidden: Set[tuple[int, int]] = frozenset()

    @abstractmethod
    def pack(self, items: list[Value]) -> list[bytes]:
        """Make what `write` takes from what the loop delivered. This runs in a worker, and may not do I/O."""

    @abstractmethod
    def write(self, target: str, records: list[bytes]) -> None:
        """Runs in the main process, in order, and returns once the records have left it."""

    def sync(self) -> None:  # noqa: B027
        """Make what was written outlast a power cut."""

    def close(self) -> None:  # noqa: B027
        pass


class Delivery(Step):
    """The last step of a record. Deliveries with one sink's name share that sink, which keeps their order."""

    sink_name: str
    make_sink: Callable[[], Sink]
    # The local file that it writes, if that is known beforehand.
    file: str | None = None


class Output(Component, kw_only=True):
    kind: ClassVar[str] = "output"
    beside: ClassVar[tuple[str, ...]] = ("processors",)

    processors: list[Processor]

    def operations(self) -> list[Operation]:
        return [*lowered(self.processors), self.delivery()]

    def delivery(self) -> Operation:
        raise TypeError(f"{type(self).__name__} must define delivery")
