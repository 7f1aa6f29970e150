"""A stream, ready to run, whatever kind of file it came from."""

import os
from collections.abc import Callable

from headrace.diagnostics import Diagnostic
from headrace.stream._pending import combined
from headrace.stream.blocks import Block
from headrace.stream.chain import Chain
from headrace.stream.component import Component
from headrace.stream.inputs import Input
from headrace.stream.logger import Logger
from headrace.stream.loop import Feed, Settings
from headrace.stream.operations import parts
from headrace.stream.outcome import Outcome
from headrace.stream.outputs import Delivery, Output
from headrace.stream.processors import Processor, lowered


class StreamPlan:
    # Loads the plan again, for a worker that does not inherit it.
    reload: Callable[[], StreamPlan]

    def __init__(
        self,
        input_: Input,
        processors: list[Processor],
        output: Output,
        components: list[Component],
        *,
        logger: Logger,
        strict: bool,
    ) -> None:
        self.input = input_
        self.name = ""
        self.warnings: list[Diagnostic] = []
        self.most_workers: int | None = None
        self.shutdown_delay = 0.0
        self.shutdown_timeout = 20.0
        self._components = components
        operations = [*lowered([*input_.processors, *processors]), *output.operations()]
        every_part = list(parts(operations))
        self.analysis = combined(part.analysis for part in every_part)
        self.sees_batches = self.analysis.uses_batch
        self._deliveries = [part for part in every_part if isinstance(part, Delivery)]
        self.sinks = {delivery.sink_name: delivery.make_sink() for delivery in self._deliveries}
        self._chain = Chain(operations, Settings(logger, strict, self.analysis.sees_input_integers), passes_on=False)
        # Compiled now, so that what cannot be compiled is refused at load, and so that workers inherit it.
        self._chain.loop(0, Feed.PLAIN_BYTES)

    def __reduce__(self) -> tuple[Callable[[], StreamPlan], tuple[()]]:
        return self.reload, ()

    def preflight(self) -> list[Diagnostic]:
        """What on this machine stands in the way."""
        problems = [problem for component in self._components for problem in component.preflight()]
        written = {os.path.realpath(delivery.file) for delivery in self._deliveries if delivery.file}
        return problems + [
            Diagnostic(
                "output-is-input",
                f"`{path}` is both read and written, so the run would never end",
                self.input.identity.place("paths"),
                "write to a path that `paths` does not match",
            )
            for path in self.input.files()
            if os.path.realpath(path) in written and os.path.isfile(path)
        ]

    def process(self, block: Block) -> Outcome:
        """The unit of work. It touches no input and no output, so it may run anywhere."""
        outcome = Outcome()
        for piece in block.pieces(outcome):
            outcome.counts.read += sum(map(len, piece.items)) if piece.feed is Feed.BATCHES else len(piece.items)
            self._chain.run(piece, outcome)
        block.finish(outcome)
        outcome.counts.rejected = len(outcome.rejects)
        outcome.parcels = {
            target: records if self.sinks[target[0]].itemised else [b"".join(records)]
            for target, records in outcome.parcels.items()
            if records
        }
        return outcome
