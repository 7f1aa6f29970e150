"""Running jq programs.

libjq holds the GIL and cannot be interrupted, so one endless program would freeze every timeout and signal handler.
It runs in a process of its own, which is kept for the next program.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

from headrace.connectors.pool import Pool
from headrace.connectors.stopping import Stop


class JqError(Exception):
    def __init__(self, report: str) -> None:
        first = re.match(r"jq: error: (.*?)(?: at <top-level>(, line \d+, column \d+):)?\n", report)
        super().__init__("".join(first.groups("")) if first else report)


def check(expression: str, variables: Iterable[str]) -> None:
    import jq  # type: ignore[import-not-found]

    try:
        jq.compile(expression, dict.fromkeys(variables))
    except ValueError as error:
        raise JqError(str(error)) from None


def evaluate(expression: str, text: str, variables: str, env: Mapping[str, str], stop: Stop) -> list[str]:
    """The input, the map of variables and each result are JSON on one line."""
    request = f"[{json.dumps(expression)},{variables},{json.dumps(dict(env))}]\n{text}\n"
    with _workers.lease(None, _Worker) as worker:
        reply = worker.ask(request.encode(), stop).decode()
    if reply.startswith("-"):
        raise JqError(json.loads(reply[1:]))
    return reply[1:].split("\t")[:-1]


class _Worker:
    def __init__(self) -> None:
        # -P keeps this folder, with its own `jq.py`, off the module path. A new session keeps Ctrl-C for the parent.
        self._process = subprocess.Popen(
            [sys.executable, "-P", os.path.join(os.path.dirname(__file__), "jq_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )

    def ask(self, request: bytes, stop: Stop) -> bytes:
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        reply = b""
        try:
            with stop.calling(self._process.kill), suppress(BrokenPipeError):
                self._process.stdin.write(request)
                self._process.stdin.flush()
                reply = self._process.stdout.readline()
            stop.check()
            if not reply.endswith(b"\n"):
                raise JqError("it ended without an answer, perhaps for lack of memory")
        except BaseException:
            self.close()
            raise
        return reply

    def is_usable(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


_workers = Pool[_Worker]()
