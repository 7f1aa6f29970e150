"""A stream, ready to run, whatever kind of file it came from."""

from collections.abc import Callable

from headrace.bloblang.analysis import combined
from headrace.bloblang.errors import Failure, describe
from headrace.connectors.files import file_id
from headrace.diagnostics import Diagnostic
from headrace.secrets import Secrets
from headrace.stream.blocks import Block
from headrace.stream.chain import Chain
from headrace.stream.component import Component
from headrace.stream.inputs import Input
from headrace.stream.logger import Logger
from headrace.stream.loop import Feed, Piece, Settings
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
        self.secrets = Secrets()
        self.warnings: list[Diagnostic] = []
        self.most_workers: int | None = None
        self.shutdown_delay = 0.0
        self.shutdown_timeout = 20.0
        self._components = components
        operations = [*lowered([*input_.processors, *processors]), *output.operations()]
        every_part = list(parts(operations))
        self.analysis = combined(part.analysis for part in every_part)
        deliveries = [part for part in every_part if isinstance(part, Delivery)]
        self.files_written = {delivery.file for delivery in deliveries if delivery.file}
        self.sinks = {delivery.sink_name: delivery.make_sink() for delivery in deliveries}
        self._chain = Chain(operations, Settings(logger, strict, self.analysis.sees_input_integers), passes_on=False)
        # Compiled now, so that what cannot be compiled is refused at load, and so that workers inherit it.
        self._chain.loop(0, Feed.PLAIN_BYTES)

    def __reduce__(self) -> tuple[Callable[[], StreamPlan], tuple[()]]:
        return self.reload, ()

    def preflight(self) -> list[Diagnostic]:
        """What on this machine stands in the way."""
        problems = [problem for component in self._components for problem in component.preflight()]
        # A stream that appended to a file which it reads would never end.
        read = self.input.file_ids()
        for sink in self.sinks.values():
            sink.forbidden = read
        hint = "write to a path that the input does not match"
        return problems + [
            Diagnostic("output-is-input", f"`{path}` is both read and written", self.input.identity.place(), hint)
            for path in self.files_written
            if file_id(path) in read
        ]

    def process(self, block: Block) -> Outcome:
        """The unit of work. It touches no input and no output, so it may run anywhere."""
        outcome = Outcome()
        for piece in block.pieces(outcome):
            outcome.counts.read += sum(map(len, piece.items)) if piece.feed is Feed.BATCHES else len(piece.items)
            self._chain.run(piece, outcome)
            self._pack(piece, outcome)
        block.finish(outcome)
        outcome.counts.rejected = len(outcome.rejects)
        return outcome

    def _pack(self, piece: Piece, outcome: Outcome) -> None:
        for target, delivered in outcome.unpacked.items():
            pack, items = self.sinks[target[0]].pack, delivered[::2]
            try:
                packed = pack(items) if items else []
                outcome.counts.written += len(items)
            except Exception:
                # Some record cannot be encoded, as NaN cannot. It alone is rejected.
                packed = []
                for item, token in zip(items, delivered[1::2], strict=True):
                    try:
                        packed += pack([item])
                        outcome.counts.written += 1
                    except Exception as error:
                        outcome.reject(piece.origin(token), Failure(describe(error), path="output"))
            if packed:
                outcome.parcels.setdefault(target, []).extend(packed)
        outcome.unpacked.clear()
