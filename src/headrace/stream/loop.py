"""Fusing adjacent steps into one Python loop, in which a record is a few local variables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from functools import partial
from typing import Any

from msgspec import Struct

from headrace.bloblang import jsontext
from headrace.bloblang.compiler import Code, MessageView
from headrace.bloblang.compiler.code import Branch
from headrace.bloblang.errors import Failure, locate
from headrace.bloblang.message import UNPARSED, Message
from headrace.bloblang.paths import Path
from headrace.stream.component import Identity
from headrace.stream.logger import Logger
from headrace.stream.operations import Arm, Choice, Operation, Step
from headrace.stream.outcome import Origin, Outcome, Target
from headrace.stream.pruning import quick_parser

_EVERYTHING: frozenset[Path] = frozenset({()})
_COUNTS = ("added", "written", "filtered")


class Feed(Enum):
    """What a loop iterates over."""

    # Bytes, in which there is no `-0` for a quick parser to misread.
    PLAIN_BYTES = auto()
    BYTES = auto()
    DOCUMENTS = auto()
    BATCHES = auto()


class Piece(Struct, gc=False):
    """Records for one pass of a loop. Unless they are batches, each is a batch of one with the same metadata."""

    feed: Feed
    items: list[Any]
    meta: dict[str, Any] = {}
    first_position: int = 0

    def origin(self, token: Origin | int) -> Origin:
        """A loop does not make an origin for each record that it delivers, only notes the position."""
        if isinstance(token, Origin):
            return token
        item = self.items[token - self.first_position]
        return (
            Origin(None, item, self.meta, token)
            if self.feed is Feed.DOCUMENTS
            else Origin(item, UNPARSED, self.meta, token)
        )


class Settings(Struct, frozen=True):
    logger: Logger
    # Failed records are withheld.
    strict: bool = True
    keeps_input_integers: bool = False


class Ahead(Struct, frozen=True):
    """What the operations from some point on will read."""

    # Of the document as it is now. After a failure it is parsed afresh, so only success is followed.
    fields: frozenset[Path] = frozenset()
    # Of any document, on any path.
    anything: bool = False

    def before(self, operations: Sequence[Operation]) -> Ahead:
        ahead = self
        for operation in reversed(operations):
            if isinstance(operation, Choice):
                reads = [arm.test.analysis.reads for arm in operation.arms if arm.test]
                paths = [ahead, *map(ahead.before, operation.bodies)]
                fields = frozenset().union(*reads, *(path.fields for path in paths))
                ahead = Ahead(fields, bool(fields) or any(path.anything for path in paths))
            else:
                kept = ahead.fields if isinstance(operation, Step) and operation.keeps_document else frozenset()
                ahead = Ahead(kept | operation.analysis.reads, ahead.anything or bool(operation.analysis.reads))
        return ahead


type CompiledLoop = Callable[[Piece, Outcome], list[Any]]


class Loop:
    """Writes one loop. Its public methods are what steps write their own code with."""

    def __init__(self, feed: Feed, settings: Settings) -> None:
        self.code = Code()
        self.message = MessageView(self.code)
        self.settings = settings
        # What follows the step that is being written.
        self.ahead = Ahead()
        # The content is still the input's own, so the quick parser may be tried on it.
        self.content_is_plain = feed is Feed.PLAIN_BYTES and not settings.keeps_input_integers
        self._feed = feed
        self._targets: dict[Target, int] = {}
        if settings.keeps_input_integers:
            self.message.parser = jsontext.parse_keeping_integers

    def compile(self, operations: Sequence[Operation], *, passes_on: bool) -> CompiledLoop:
        """With `passes_on`, records that reach the end are returned as batches; otherwise none does."""
        code = self.code
        with code.block("def loop(piece, outcome)"):
            code.line(f"{' = '.join(_COUNTS)} = 0")
            code.line("unpacked, batches = outcome.unpacked, []")
            code.line(f"parcels = [unpacked.setdefault(target, []) for target in {code.bind(self._targets)}]")
            with self._each_record(passes_on):
                self._emit(operations, Ahead(_EVERYTHING, True) if passes_on else Ahead())
                if passes_on:
                    batched = self._feed is Feed.BATCHES
                    code.line(f"kept.append({self.snapshot})" if batched else f"batches.append([{self.snapshot}])")
            for count in _COUNTS:
                code.line(f"outcome.counts.{count} += {count}")
            code.line("return batches")
        compiled: CompiledLoop = code.build("loop")
        return compiled

    @contextmanager
    def _each_record(self, passes_on: bool) -> Iterator[None]:
        code = self.code
        if self._feed is Feed.BATCHES:
            with code.block("for batch in piece.items"):
                code.line("kept = []")
                with code.block("for index, record in enumerate(batch)"):
                    self.message.load("record")
                    yield
                with code.block(f"if {passes_on} and kept"):
                    code.line("batches.append(kept)")
            return
        code.line("shared_meta = piece.meta")
        with code.block("for position, item in enumerate(piece.items, piece.first_position)"):
            for variable, value in zip(("raw", "doc", "meta", "failure"), (*self._as_read, "None"), strict=True):
                code.line(f"{variable} = {value}")
            yield

    @property
    def _as_read(self) -> tuple[str, str, str]:
        return ("None", "item", "shared_meta") if self._feed is Feed.DOCUMENTS else ("item", "UNPARSED", "shared_meta")

    @property
    def _origin(self) -> str:
        return "record.origin" if self._feed is Feed.BATCHES else self.code.call(Origin, *self._as_read, "position")

    @property
    def snapshot(self) -> str:
        """Code for the record as a `Message`."""
        return self.code.call(Message, self.message.variables, self._origin)

    def _emit(self, operations: Sequence[Operation], after: Ahead) -> None:
        aheads = [after]
        for operation in reversed(operations):
            aheads.append(aheads[-1].before([operation]))
        for operation in operations:
            needed, self.ahead = aheads.pop(), aheads[-1]
            if isinstance(operation, Choice):
                self._choice(operation, needed, self.ahead)
            else:
                assert isinstance(operation, Step)
                self._will_read(needed)
                operation.emit(self)

    def _will_read(self, needed: Ahead) -> None:
        prunes = self.content_is_plain and needed.fields
        self.message.quick_parser = quick_parser(needed.fields) if prunes else None

    def _choice(self, choice: Choice, needed: Ahead, after: Ahead) -> None:
        code = self.code
        # How many arms have taken a copy.
        copies = code.let("0").code if any(arm.copies for arm in choice.arms) else None
        verdicts: dict[int, str] = {}

        def test(arm: Arm) -> str:
            self._will_read(needed)
            verdict = verdicts[id(arm)] = arm.test.emit(self) if arm.test else "True"
            if arm.copies:
                with code.block(f"if {verdict}"):
                    code.line(f"{copies} += 1")
                    self._on_a_copy(arm.body)
                return "False"
            return f"({verdict}) is not False"

        def take(arm: Arm) -> None:
            if not arm.copies:
                with code.block(f"if {verdicts[id(arm)]}"):
                    self._emit(arm.body, after)

        def otherwise() -> None:
            if copies:
                # One of the copies stands for the record itself.
                with code.block(f"if {copies}"):
                    code.line("added -= 1")
                    code.line("continue")
            self._emit(choice.otherwise, after)

        branches: list[Branch] = [(partial(test, arm), partial(take, arm)) for arm in choice.arms]
        code.first_of([*branches, (None, otherwise)])

    def _on_a_copy(self, operations: Sequence[Operation]) -> None:
        code, variables = self.code, self.message.variables
        saved = code.let(variables)
        code.line("added += 1")
        # A loop of one, so that the `continue` which ends the copy's journey does not end the record's.
        with code.block("for _ in (0,)"):
            self._emit(operations, Ahead())
        code.line(f"{variables} = {saved}")
        code.facts.clear()

    @contextmanager
    def attempt(self, component: Identity, *on_failure: str) -> Iterator[None]:
        """An error in the code written here flags the record, which then goes on."""
        code = self.code
        with code.block("try"):
            yield
        code.site = None
        with code.block("except Exception as error"):
            code.line(f"failure = {code.call(flag, 'error', code.bind(component), 'failure')}")
            if self._feed is Feed.PLAIN_BYTES:
                # The document may lack fields that only the steps for failed records read.
                with code.block("if raw is not None"):
                    code.line("doc = UNPARSED")
            for line in on_failure:
                code.line(line)
        code.facts.clear()

    def filter(self) -> None:
        """The record ends here. A failed one may only lack what the failed step should have set, so it is kept."""
        self.withhold_if_failed()
        self.code.line("filtered += 1")
        self.code.line("continue")

    @property
    def rejection(self) -> tuple[str, str]:
        """Lines that send the record, which must be flagged, to the rejects."""
        return f"outcome.reject({self._origin}, failure)", "continue"

    def parcel(self, target: Target | str) -> str:
        """Code for the list in which a target's records are gathered. A `str` is code that works the target out."""
        if isinstance(target, str):
            return self.code.let(f"unpacked.setdefault({target}, [])").code
        return f"parcels[{self._targets.setdefault(target, len(self._targets))}]"

    def deliver(self, parcel: str, item: str) -> None:
        """The record ends here, in a form that the target's sink can pack."""
        self.withhold_if_failed()
        self.code.line(f"{parcel}.append({item})")
        self.code.line(f"{parcel}.append({'record.origin' if self._feed is Feed.BATCHES else 'position'})")
        self.code.line("continue")

    def withhold_if_failed(self) -> None:
        """Goes before anything that delivers a record, merges it with others or sends it off the machine."""
        if self.settings.strict:
            with self.code.block("if failure is not None and not failure.dealt_with"):
                for line in self.rejection:
                    self.code.line(line)


def flag(error: Exception, component: Identity, earlier: Failure | None) -> Failure:
    text, place = locate(error)
    first = earlier.first or earlier if earlier and not earlier.dealt_with else None
    return Failure(text, place or component.place(), component.name, component.label, component.path, first=first)
