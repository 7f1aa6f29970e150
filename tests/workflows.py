"""Running workflow files as users do. All of it expects the `folder` fixture."""

import json
import textwrap
import time
from pathlib import Path

import pytest
from pipelines import command, write

import headrace


def flow(text, name="flow.lobster"):
    return write(name, textwrap.dedent(text) if isinstance(text, str) else json.dumps(text))


def run(text, **arguments):
    return headrace.run(flow(text), arguments)


def refusal(text, **arguments):
    with pytest.raises(headrace.Refused) as caught:
        run(text, **arguments)
    return list(caught.value.diagnostics)


def trail(name="trail"):
    """The words that steps have appended to a file."""
    return Path(name).read_text().split() if Path(name).exists() else []


def history(run="last"):
    return {step["id"]: step for step in json.loads(command("runs", "show", run, "--json").stdout)["steps"]}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
