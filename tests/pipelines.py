"""Running pipeline files as users do. All of it expects the `folder` fixture."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import headrace
from headrace.store.database import connect
from headrace.store.rejects import RejectStore
from headrace.store.runs import Runs

HEADRACE = [sys.executable, "-m", "headrace"]
SOAK = bool(os.environ.get("HEADRACE_SOAK"))


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def config_file(config):
    return write("pipeline.yaml", config if isinstance(config, str) else json.dumps(config, indent=1))


def as_lines(records):
    return b"".join((r if isinstance(r, bytes) else json.dumps(r).encode()) + b"\n" for r in records)


def command(*arguments, stdin=b"", **options):
    done = subprocess.run(
        [*HEADRACE, *arguments], input=stdin, capture_output=True, timeout=120, check=False, **options
    )
    done.stderr = done.stderr.decode()
    assert "Traceback" not in done.stderr
    return done


def start(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*HEADRACE, *arguments], **pipes | options)


class Ran:
    def __init__(self, result):
        self.result, self.counts = result, result.counts
        self.data = Path("out").read_bytes() if Path("out").is_file() else b""
        with closing(connect()) as database:
            self.rejects = list(RejectStore(database, Runs(database).find(result.id)))
        counts = self.counts
        assert counts.read + counts.added == counts.written + counts.filtered + counts.rejected
        assert counts.rejected == len(self.rejects)

    @property
    def lines(self):
        return self.data.split(b"\n")[:-1]

    @property
    def records(self):
        return [json.loads(line) for line in self.lines]


def run(content=None, processors=(), *, workers=1, variables=None, **sections):
    """From the file `in` to the file `out`, unless the sections say otherwise. Checks that the counts add up."""
    if content is not None:
        write("in", as_lines(content) if isinstance(content, list) else content)
    if Path("out").is_file():
        Path("out").unlink()
    config = {
        "input": {"file": {"paths": ["in"]}},
        "pipeline": {"processors": list(processors)},
        "output": to_file("out"),
        **sections,
    }
    return Ran(headrace.run(config_file(config), variables, workers=workers))


def to_file(path, **fields):
    return {"file": {"path": path, **fields}}


def refusal(config, variables=None):
    """The diagnostics with which a file is refused."""
    with pytest.raises(headrace.Refused) as caught:
        headrace.run(config_file(config), variables)
    return list(caught.value.diagnostics)


def records_in(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()] if Path(path).exists() else []
