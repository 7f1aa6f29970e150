"""Stopping work that is under way: at a timeout, at a signal, or when another branch has won."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancelled(BaseException):
    """Passes through steps and actions up to whoever asked for the stop."""


class Cancellation:
    def __init__(self) -> None:
        # The signal to give a process, and the seconds that it then has to clean up before it is killed.
        self.signal = 0
        self.grace = 0.0
        self._event = threading.Event()
        self._lock = threading.RLock()
        self._callbacks: list[Callable[[], object]] = []

    @property
    def requested(self) -> bool:
        return self._event.is_set()

    def cancel(self, signal: int, grace: float) -> None:
        with self._lock:
            if self.requested:
                return
            self.signal, self.grace = signal, grace
            self._event.set()
            for callback in self._callbacks:
                callback()

    def check(self) -> None:
        if self.requested:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        if self._event.wait(min(seconds, threading.TIMEOUT_MAX)):
            raise Cancelled

    @contextmanager
    def calling(self, callback: Callable[[], object]) -> Iterator[None]:
        """While in here, a stop calls `callback` once, from another thread. It must be quick and must not raise."""
        with self._lock:
            self.check()
            self._callbacks.append(callback)
        try:
            yield
        finally:
            with self._lock:
                self._callbacks.remove(callback)

    @contextmanager
    def child(self) -> Iterator[Cancellation]:
        """One that is cancelled with this one, and can also be cancelled alone."""
        inner = Cancellation()
        with self.calling(lambda: inner.cancel(self.signal, self.grace)):
            yield inner

    def abandoning[T](self, work: Callable[[], T]) -> T:
        """For work that nothing can interrupt. It runs on a thread of its own, which a stop leaves behind."""
        done, outcome = threading.Event(), list[Callable[[], T]]()

        def run() -> None:
            try:
                value = work()
                outcome.append(lambda: value)
            except BaseException as error:
                failure = error

                def fail() -> T:
                    raise failure

                outcome.append(fail)
            done.set()

        with self.calling(done.set):
            threading.Thread(target=run, daemon=True).start()
            done.wait()
        if not outcome:
            raise Cancelled
        return outcome[0]()
