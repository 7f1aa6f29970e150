"""What comes of running one block of records: bytes for the outputs, rejects, log lines and counts."""

from typing import Any

from msgspec import Struct, field, structs

from headrace.bloblang.errors import Failure
from headrace.bloblang.jsontext import dump, to_text
from headrace.bloblang.message import Message
from headrace.bloblang.values import Value
from headrace.store.rejects import Reject

# The name of a sink, and the file or topic within it.
type Target = tuple[str, str]


class Counts(Struct):
    """`read + added == written + filtered + rejected`."""

    read: int = 0
    # By splitting a record, or by sending it to several outputs.
    added: int = 0
    written: int = 0
    filtered: int = 0
    rejected: int = 0

    def add(self, other: Counts) -> None:
        for name, count in structs.asdict(other).items():
            setattr(self, name, getattr(self, name) + count)


class Origin(Struct, gc=False):
    """A record as the input gave it, or as a processor split it off. This is what a reject keeps."""

    raw: bytes | None
    doc: Value
    meta: dict[str, Value]
    # Of the input's record, within its block.
    position: int
    parent: Origin | None = None
    # The processor that split it off, unless its parent had failed by then and is the one to keep.
    made_by: str | None = None


class Outcome(Struct):
    counts: Counts = field(default_factory=Counts)
    # What the loops have delivered since the last packing: each record's item, followed by its origin's token.
    unpacked: dict[Target, list[Any]] = {}
    parcels: dict[Target, list[bytes]] = {}
    rejects: list[Reject] = []
    logs: list[str] = []
    # How many lines of the input the block covered.
    lines: int = 0

    def reject(self, origin: Origin, failure: Failure) -> None:
        """`line` holds the position within the block until the block turns it into a line number."""
        cause = failure.first or failure
        while origin.parent and not origin.made_by:
            origin = origin.parent
        content = Message(origin.raw, origin.doc, origin.meta).content()
        metadata = dump({key: _storable(value) for key, value in origin.meta.items()})
        self.rejects.append(
            Reject(cause.text, cause.path, cause.place, content, metadata, origin.made_by, origin.position)
        )


def _storable(value: Value) -> Value:
    return to_text(value) if type(value) is bytes or isinstance(value, float) else value
