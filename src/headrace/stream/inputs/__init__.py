"""Inputs give chunks of records."""

from collections.abc import Iterator
from typing import ClassVar

from headrace.connectors.files import file_id
from headrace.stream.blocks import Chunk
from headrace.stream.component import Component
from headrace.stream.context import Context
from headrace.stream.processors import Processor


class Input(Component, kw_only=True):
    kind: ClassVar[str] = "input"
    beside: ClassVar[tuple[str, ...]] = ("processors",)

    processors: list[Processor]
    # A record that cannot be delivered is always stored as a reject or ends the run, so none is ever dropped.
    auto_replay_nacks: bool = True

    @property
    def is_finite(self) -> bool:
        return True

    def files(self) -> list[str]:
        """The local files that it will read."""
        return []

    def file_ids(self) -> set[tuple[int, int]]:
        return set(filter(None, map(file_id, self.files())))

    def chunks(self, context: Context) -> Iterator[Chunk]:
        raise TypeError(f"{type(self).__name__} must define chunks")
