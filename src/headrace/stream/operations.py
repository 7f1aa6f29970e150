"""The three kinds of operation that every processor and output is lowered to."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from headrace.bloblang.analysis import Analysis
from headrace.bloblang.message import Message
from headrace.stream.outcome import Outcome

if TYPE_CHECKING:
    from headrace.stream.loop import Loop

type Batch = list[Message]
type Operation = Step | BatchStep | Choice


class Step(ABC):
    """Works on one record at a time. It writes its code into the loop that it shares with its neighbours."""

    analysis = Analysis()
    # If it succeeds, later steps may still be reading the document that it was given.
    keeps_document = True

    @abstractmethod
    def emit(self, loop: Loop) -> None: ...


class Test(ABC):
    analysis = Analysis()

    @abstractmethod
    def emit(self, loop: Loop) -> str:
        """Gives code for True, for False, or for None, which ends the choice with no arm taken."""


class BatchStep(ABC):
    """Works on whole batches, so it may split, merge or reorder records. It stands between two loops."""

    analysis = Analysis(reads={()})

    @abstractmethod
    def process(self, batches: list[Batch], outcome: Outcome) -> list[Batch]: ...


class Arm(Struct, frozen=True):
    test: Test | None
    body: Sequence[Operation]
    # The arm takes a copy, which it must deliver, and the record goes on to the next test.
    copies: bool = False


class Choice(Struct, frozen=True):
    """Sends each record through the first arm whose test holds, or through `otherwise`."""

    arms: Sequence[Arm]
    otherwise: Sequence[Operation] = ()
    # Each record goes through its arm as a batch of its own.
    singly: bool = False
    # Every arm ends at an output, so no record comes out again.
    delivers: bool = False

    @property
    def bodies(self) -> list[Sequence[Operation]]:
        return [*(arm.body for arm in self.arms), self.otherwise]


def parts(operations: Sequence[Operation]) -> Iterator[Step | BatchStep | Test]:
    for operation in operations:
        if isinstance(operation, Choice):
            yield from (arm.test for arm in operation.arms if arm.test)
            for body in operation.bodies:
                yield from parts(body)
        else:
            yield operation
