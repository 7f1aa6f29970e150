"""How a connector learns that its work is no longer wanted."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol


class Stop(Protocol):
    """Once a stop is requested, each method raises an exception that is no `Exception`, and which must pass."""

    @property
    def requested(self) -> bool: ...

    def check(self) -> None: ...

    def calling(self, callback: Callable[[], object]) -> AbstractContextManager[None]:
        """While in here, a stop calls `callback` from another thread. It must be quick and must not raise."""

    def abandoning[T](self, work: Callable[[], T]) -> T:
        """Do the work on a thread of its own, which a stop leaves behind."""
