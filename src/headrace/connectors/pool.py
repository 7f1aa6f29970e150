"""Keeping connections and helper processes between uses."""

import atexit
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Protocol

MOST_IDLE = 16


class Reusable(Protocol):
    def is_usable(self) -> bool: ...

    def close(self) -> None: ...


class Pool[T: Reusable]:
    """Each item has one user at a time, and nobody waits: when none is idle, another is made."""

    def __init__(self) -> None:
        self._idle: list[tuple[Hashable, T]] = []
        self._lock = threading.Lock()
        atexit.register(self._trim, 0)

    @contextmanager
    def lease(self, key: Hashable, make: Callable[[], T]) -> Iterator[T]:
        while (item := self._take(key)) and not item.is_usable():
            item.close()
        item = item or make()
        try:
            yield item
        finally:
            with self._lock:
                self._idle.insert(0, (key, item))
            self._trim(MOST_IDLE)

    def _take(self, key: Hashable) -> T | None:
        with self._lock:
            position = next((n for n, (other, _) in enumerate(self._idle) if other == key), None)
            return None if position is None else self._idle.pop(position)[1]

    def _trim(self, most: int) -> None:
        with self._lock:
            self._idle, oldest = self._idle[:most], self._idle[most:]
        for _, item in oldest:
            item.close()
