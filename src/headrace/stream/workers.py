"""Worker processes, as a `concurrent.futures.Executor`."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Executor, ProcessPoolExecutor

from headrace.stream.blocks import Block
from headrace.stream.outcome import Outcome
from headrace.stream.plan import StreamPlan

_plan: StreamPlan


def start_workers(plan: StreamPlan, count: int) -> Executor:
    # A fork inherits the compiled plan and starts in a millisecond, but is safe only where no other thread runs.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    return ProcessPoolExecutor(count, multiprocessing.get_context(method), _become_worker, (plan,))


def process(block: Block) -> Outcome:
    return _plan.process(block)


def _become_worker(plan: StreamPlan) -> None:
    global _plan
    _plan = plan
    # The main process decides when to stop, and needs its workers to finish what is in flight.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    gc.freeze()
    gc.set_threshold(100_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
