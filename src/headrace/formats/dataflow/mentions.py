"""The names that an expression will look up, as far as its text shows them."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from headrace.document import Node
from headrace.formats.dataflow.expressions import Expression, Reference, Templated, parts_of
from headrace.workflow.results import StepFailed


class Mention(Struct):
    node: Node
    # A name, and the keys after it.
    path: list[str]
    # It is under `default` or `is defined`.
    is_optional: bool = False


def walk(whole: Expression) -> Iterator[Expression]:
    yield whole
    for part in parts_of(whole):
        yield from walk(part)


def mentions(whole: Expression) -> Iterator[Mention]:
    for part in walk(whole):
        if isinstance(part, Templated):
            from headrace.formats.dataflow.templates import paths_in

            with suppress(StepFailed):
                yield from (Mention(part.node, path, is_optional) for path, is_optional in paths_in(part.template))
        elif isinstance(part, Reference):
            # The keys that are whole before any template begins.
            written, template, _ = part.node.text.strip().partition("{")
            if path := written.split(".")[: -1 if template else None]:
                yield Mention(part.node, path)
