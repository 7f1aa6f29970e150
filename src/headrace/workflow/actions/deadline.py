"""A time limit on one exchange with a server."""

import signal
import threading
from collections.abc import Callable

from headrace.workflow.cancellation import Cancellation, Cancelled
from headrace.workflow.results import StepFailed


def seconds_of(timeout_ms: int) -> float:
    if timeout_ms <= 0:
        raise StepFailed("`timeout_ms` must be above 0", repeatable=False)
    return min(timeout_ms / 1000, threading.TIMEOUT_MAX)


def within[T](seconds: float, cancellation: Cancellation, work: Callable[[Cancellation], T]) -> T:
    """Raises TimeoutError. A socket's own timeout covers neither looking up a name nor an answer that trickles in."""
    with cancellation.child() as attempt:
        timer = threading.Timer(seconds, attempt.cancel, (signal.SIGTERM, 0))
        timer.start()
        try:
            return attempt.abandoning(lambda: work(attempt))
        except Cancelled, Exception:
            # Hanging up makes the work fail in ways that are not worth reporting.
            cancellation.check()
            if attempt.requested:
                raise TimeoutError(f"timed out after {seconds:g} s") from None
            raise
        finally:
            timer.cancel()
