"""What an input may ask of the engine."""

from typing import Protocol

from headrace.bloblang.analysis import Analysis
from headrace.diagnostics import Diagnostic, RunFailed


class Stopping(Exception):
    """The run was asked to stop. An input lets this pass through it."""


class InputFailed(RunFailed):
    """The input cannot go on."""


class Context(Protocol):
    # How many bytes make a good block.
    block_size: int
    # What the pipeline can see of a record. An input may skip work on the rest.
    analysis: Analysis

    def wait(self, seconds: float | None = None, descriptor: int | None = None) -> None:
        """Sleep, or wait until there is something to read.

        An input never blocks in any other way: this is where records in flight are written out, so that a slow
        source is not held back, and where `Stopping` is raised.
        """

    def warn(self, diagnostic: Diagnostic) -> None: ...
