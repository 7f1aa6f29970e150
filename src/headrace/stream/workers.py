"""Worker processes. Each has a pipe each way, and they take blocks in turn, so results come back in order.

`ProcessPoolExecutor` copies each result several times, and hangs if a worker is killed while it sends one.
"""

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle

from headrace.connectors.files import widen_pipe
from headrace.diagnostics import Diagnostic, HeadraceError, RunFailed
from headrace.stream.blocks import Block, Moved
from headrace.stream.memory import tune_memory
from headrace.stream.outcome import Outcome
from headrace.stream.plan import StreamPlan


class _Worker:
    def __init__(self, plan: StreamPlan, siblings: list[_Worker]) -> None:
        (their_tasks, tasks), (results, their_results) = os.pipe(), os.pipe()
        self.capacity = min(widen_pipe(tasks), widen_pipe(results))
        self.tasks, self.results = os.fdopen(tasks, "wb"), os.fdopen(results, "rb")
        self.owed = 0
        # A fork inherits the compiled plan and starts at once, but is safe only where no other thread runs.
        forks = sys.platform == "linux" and threading.active_count() == 1
        self.process = os.fork() if forks else _spawn(their_tasks, their_results)
        if not self.process:
            # Holding our ends of any pipe would keep a worker from noticing that we have gone.
            for worker in [*siblings, self]:
                os.close(worker.tasks.fileno())
                os.close(worker.results.fileno())
            _serve(their_tasks, their_results, plan)
        os.close(their_tasks)
        os.close(their_results)
        if not forks:
            self.send(pickle.dumps(plan))

    def send(self, message: bytes) -> None:
        self.tasks.write(message)
        self.tasks.flush()

    def close(self) -> None:
        os.kill(self.process, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(self.process, 0)
        self.results.close()
        with suppress(BrokenPipeError):
            self.tasks.close()


class Workers:
    def __init__(self, plan: StreamPlan, count: int) -> None:
        self._plan = plan
        self._count = count
        self._workers: list[_Worker] = []
        self._turns = cycle(range(count))
        self._busy: deque[_Worker] = deque()
        self._done: deque[Outcome | Exception] = deque()

    def submit(self, block: Block) -> None:
        turn, message = next(self._turns), pickle.dumps(block)
        with _while_workers_live():
            if turn == len(self._workers):
                sys.stdout.flush()
                self._workers.append(_Worker(self._plan, self._workers))
            worker = self._workers[turn]
            # A worker that is waiting to hand over a result reads nothing, so what it is sent must fit its pipe.
            while worker.owed > (1 if len(message) <= worker.capacity else 0):
                self._collect()
            worker.send(message)
        worker.owed += 1
        self._busy.append(worker)

    def take(self) -> Outcome:
        """The outcome of the oldest block. Raises `Moved` if the worker could not read the block's file."""
        if not self._done:
            with _while_workers_live():
                self._collect()
        if isinstance(result := self._done.popleft(), Exception):
            raise result
        return result

    def _collect(self) -> None:
        worker = self._busy.popleft()
        worker.owed -= 1
        self._done.append(pickle.load(worker.results))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


@contextmanager
def _while_workers_live() -> Iterator[None]:
    try:
        yield
    except OSError, EOFError, pickle.UnpicklingError:
        hint = "memory may have run out; `--workers 1` runs everything in one process"
        raise RunFailed(Diagnostic("worker-lost", "a worker process ended, or could not start", None, hint)) from None


def _spawn(tasks: int, results: int) -> int:
    # The copies are not closed when the program is loaded. The low numbers are avoided, as they may be our own.
    first = max(tasks, results) + 1
    actions = [(os.POSIX_SPAWN_DUP2, tasks, first), (os.POSIX_SPAWN_DUP2, results, first + 1)]
    arguments = [sys.executable, "-P", "-m", __name__, str(first), str(first + 1)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return os.posix_spawn(sys.executable, arguments, environment, file_actions=actions, setpgroup=0)


def _serve(tasks: int, results: int, plan: StreamPlan | None = None) -> None:
    """Never returns."""
    try:
        # The main process decides when to stop, and needs its workers to finish what is in flight.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with open(tasks, "rb") as inbox, open(results, "wb") as outbox:
            plan = plan or pickle.load(inbox)
            tune_memory()
            while True:
                result: Outcome | Exception
                try:
                    result = plan.process(pickle.load(inbox))
                except (Moved, HeadraceError) as error:
                    result = error
                # A `python` processor may have printed.
                sys.stdout.flush()
                pickle.dump(result, outbox)
                outbox.flush()
    except EOFError, BrokenPipeError, pickle.UnpicklingError:
        pass
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), int(sys.argv[2]))
