"""What an input may ask of the engine."""

from typing import Protocol

from headrace.diagnostics import Diagnostic, RunFailed


class Stopping(Exception):
    """The run was asked to stop. An input lets this pass through it."""


class InputFailed(RunFailed):
    """The input cannot go on."""


class Context(Protocol):
    # How many bytes make a good block.
    block_size: int
    # Whether it makes any difference to the pipeline how records are batched.
    sees_batches: bool

    def reads_metadata(self, key: str) -> bool:
        """Whether the pipeline could see this key. Metadata that is costly to make is left out if not."""

    def wait(self, seconds: float | None = None, descriptor: int | None = None) -> None:
        """Sleep, or wait until there is something to read.

        An input never blocks in any other way: this is where records in flight are written out, so that a slow
        source is not held back, and where `Stopping` is raised.
        """

    def warn(self, diagnostic: Diagnostic) -> None: ...
