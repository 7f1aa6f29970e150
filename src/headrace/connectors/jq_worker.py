"""The program that runs jq for `headrace.connectors.jq`.

A request is two lines of JSON: the program with its variables and environment, then the input. The reply is one line:
`+` and the results with a tab after each, or `-` and a message as JSON.
"""

import fcntl
import json
import os
import sys
import time
from functools import lru_cache
from typing import Any

import jq  # type: ignore[import-not-found]

# The binding ignores a halt's message, and rounds numbers to floats unless jq itself has written them out.
_WRAPPER = "def halt_error: error; def halt_error($code): error; ({}\n\n) | tojson"


@lru_cache(1)
def _prepare(header: bytes) -> Any:
    expression, variables, environment = json.loads(header)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    # Alone first, so that an error quotes only what its author wrote.
    jq.compile(expression, variables)
    return jq.compile(_WRAPPER.format(expression), variables)


def _reply(header: bytes, text: bytes) -> str:
    try:
        return "+" + "".join(f"{result}\t" for result in _prepare(header).input_text(text.decode()))
    except ValueError as error:
        return "-" + json.dumps(str(error))


def _serve() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    fcntl.fcntl(requests, fcntl.F_SETOWN, os.getpid())
    while (header := requests.readline()) and (text := requests.readline()):
        # Nothing is sent while jq runs. So SIGIO means that the parent has died, and on Linux it ends an endless loop.
        fcntl.fcntl(requests, fcntl.F_SETFL, os.O_ASYNC)
        reply = _reply(header, text)
        fcntl.fcntl(requests, fcntl.F_SETFL, 0)
        replies.write(f"{reply}\n".encode())
        replies.flush()


if __name__ == "__main__":
    _serve()
