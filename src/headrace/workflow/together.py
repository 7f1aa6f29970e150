"""Running pieces of work side by side, none of which outlives its owner."""

import queue
import signal
import threading
from collections.abc import Callable
from typing import Self

from headrace.workflow.cancellation import Cancellation, Cancelled
from headrace.workflow.gates import Declined, Paused

# How long a step has to clean up when a sibling's end makes it pointless.
GRACE = 0.25


class Group[K, T]:
    def __init__(self, owner: Cancellation) -> None:
        self._link = owner.child()
        self.running = 0
        # What ended a piece, other than a result. The gravest is raised when all have ended.
        self.interruptions: list[BaseException] = []
        self._ended: queue.SimpleQueue[tuple[K, T] | BaseException] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        # What the pieces must heed.
        self.cancellation = self._link.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.running:
            self.stop()
        while self.running:
            self.next()
        self._link.__exit__(None, None, None)

    def start(self, tag: K, work: Callable[[], T], *, alone: bool = False) -> None:
        """With `alone`, nothing could start before this ends, so it needs no thread."""

        def run() -> None:
            try:
                self._ended.put((tag, work()))
            except BaseException as interruption:
                self._ended.put(interruption)

        self.running += 1
        if alone:
            run()
        else:
            threading.Thread(target=run).start()

    def next(self) -> tuple[K, T] | None:
        """Wait for a piece to end. None if it gave no result."""
        ended = self._ended.get()
        self.running -= 1
        if not isinstance(ended, BaseException):
            return ended
        self.interruptions.append(ended)
        if not isinstance(ended, Paused | Declined | Cancelled):
            self.stop()
        return None

    def stop(self) -> None:
        self.cancellation.cancel(signal.SIGTERM, GRACE)

    @property
    def only_paused(self) -> bool:
        return all(isinstance(interruption, Paused) for interruption in self.interruptions)

    def raise_interruption(self) -> None:
        if self.interruptions:
            gravity = {Paused: 0, Declined: 1, Cancelled: 2}
            raise max(self.interruptions, key=lambda interruption: gravity.get(type(interruption), 3))
