"""Outputs. Each has a half that runs in the loop and frames records, and a sink that writes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from headrace.stream.component import Component
from headrace.stream.operations import Operation, Step
from headrace.stream.processors import Processor, lowered


class Unwritable(Exception):
    """The sink will never take the records for this one target, though others may do well."""


class Sink(ABC):
    """Lives in the main process, and is given each chunk's parcels in order."""

    # It wants a parcel's records one by one. Otherwise a worker joins them first.
    itemised = False

    @abstractmethod
    def write(self, target: str, records: list[bytes]) -> None:
        """Returns once the records have left this process."""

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
