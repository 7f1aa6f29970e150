"""Running a list of operations: fused loops, with the operations that need whole batches between them."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from msgspec import structs

from headrace.bloblang.analysis import Analysis
from headrace.bloblang.message import Message
from headrace.stream.loop import CompiledLoop, Feed, Loop, Piece, Settings
from headrace.stream.operations import Batch, BatchStep, Choice, Operation, Step, parts
from headrace.stream.outcome import Outcome


class Chain:
    def __init__(self, operations: Sequence[Operation], settings: Settings, *, passes_on: bool) -> None:
        self._settings = settings
        self._passes_on = passes_on
        # Runs of operations to fuse, each followed by what ended it, if anything did.
        self._stages: list[tuple[list[Operation], BatchStep | None]] = [([], None)]
        for operation in operations:
            fused, _ = self._stages[-1]
            if not _needs_batches(operation):
                fused.append(operation)
            elif isinstance(operation, Step):
                # It sees its batch as the loop was given it, so it must be the first in its loop.
                self._stages.append(([operation], None))
            else:
                barrier = _BatchChoice(operation, settings) if isinstance(operation, Choice) else operation
                self._stages[-1:] = [(fused, barrier), ([], None)]
        self._loops: dict[tuple[int, Feed], CompiledLoop] = {}
        for stage in range(1, len(self._stages)):
            self.loop(stage, Feed.BATCHES)

    def loop(self, stage: int, feed: Feed) -> CompiledLoop:
        """The first stage is compiled once for each kind of feed that turns up."""
        if (stage, feed) not in self._loops:
            passes_on = self._passes_on or stage + 1 < len(self._stages)
            self._loops[stage, feed] = Loop(feed, self._settings).compile(self._stages[stage][0], passes_on=passes_on)
        return self._loops[stage, feed]

    def run(self, piece: Piece, outcome: Outcome) -> list[Batch]:
        for stage, (fused, barrier) in enumerate(self._stages):
            batches = piece.items
            if fused or piece.feed is not Feed.BATCHES:
                batches = self.loop(stage, piece.feed)(piece, outcome)
            piece = Piece(Feed.BATCHES, barrier.process(batches, outcome) if barrier else batches)
        return piece.items


def _needs_batches(operation: Operation) -> bool:
    return any(isinstance(part, BatchStep) or part.analysis.uses_batch for part in parts([operation]))


class _SetAside(Step):
    """Ends a record's way through the tests of a choice, and notes which arm took it."""

    analysis = Analysis(reads={()})

    def __init__(self, arm: int) -> None:
        self._arm = arm

    def emit(self, loop: Loop) -> None:
        loop.code.line(f"kept.append(({self._arm}, {loop.snapshot}))")
        loop.code.line("continue")


class _BatchChoice(BatchStep):
    """A choice that cannot be fused. A fused twin sorts the records, and each arm then runs as a chain."""

    def __init__(self, choice: Choice, settings: Settings) -> None:
        self._choice = choice
        arms = [structs.replace(arm, body=[_SetAside(number)]) for number, arm in enumerate(choice.arms)]
        sorter = structs.replace(choice, arms=arms, otherwise=[_SetAside(len(arms))])
        # A record whose test failed takes no arm, and so goes into a last, empty chain.
        self._sort = Loop(Feed.BATCHES, settings).compile([sorter, _SetAside(len(arms) + 1)], passes_on=True)
        chain = partial(Chain, settings=settings, passes_on=not choice.delivers)
        self._chains = [*map(chain, choice.bodies), chain([])]

    def process(self, batches: list[Batch], outcome: Outcome) -> list[Batch]:
        if self._choice.delivers:
            # Two arms may write to one place, so a batch is finished before the next is begun.
            for batch in batches:
                self._through_arms([batch], outcome)
            return []
        slots = {id(message.origin): (b, m) for b, batch in enumerate(batches) for m, message in enumerate(batch)}

        def slot(message: Message) -> tuple[int, int]:
            origin = message.origin
            while id(origin) not in slots:
                origin = origin.parent
            return slots[id(origin)]

        results = sorted(self._through_arms(batches, outcome), key=slot)
        return [list(batch) for _, batch in groupby(results, lambda message: slot(message)[0])]

    def _through_arms(self, batches: list[Batch], outcome: Outcome) -> list[Message]:
        shares: list[list[Batch]] = [[] for _ in self._chains]
        for sorted_batch in self._sort(Piece(Feed.BATCHES, batches), outcome):
            by_arm: dict[int, Batch] = {}
            for arm, message in sorted_batch:
                by_arm.setdefault(arm, []).append(message)
            for arm, share in by_arm.items():
                shares[arm] += [[message] for message in share] if self._choice.singly else [share]
        return [
            message
            for chain, share in zip(self._chains, shares, strict=True)
            if share
            for batch in chain.run(Piece(Feed.BATCHES, share), outcome)
            for message in batch
        ]
