"""What a workflow run's journal holds, with its secrets masked."""

import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from headrace.secrets import Secrets
from headrace.store.journal import Journal
from headrace.store.runs import Run
from headrace.workflow.packing import Packer
from headrace.workflow.results import Output
from headrace.workflow.values import to_text


class StepRecord(Struct):
    id: str
    state: str
    started: float
    seconds: float | None
    error: str | None
    exit_code: int | None
    stdout: str
    stderr: str
    logs: list[str]


def secrets_of(journal: Journal) -> Secrets:
    """Those that the run has met so far. New ones are kept too, so that its history can be masked later."""
    known = (secret.decode(errors="surrogateescape") for _, secret in journal.notes("secret"))
    return Secrets(known, lambda secret: journal.add_note("secret", "", secret.encode(errors="surrogateescape")))


def steps_of(database: sqlite3.Connection, run: Run) -> Iterator[StepRecord]:
    """In the order in which they began, after one with no id for the run's own log, if it has one."""
    journal, packer = Journal(database, run), Packer(run.folder)
    mask = secrets_of(journal).mask
    logs: dict[str, list[str]] = {}
    for key, message in journal.notes("log"):
        logs.setdefault(key, []).append(mask(message.decode()))
    if "" in logs:
        yield StepRecord("", run.state, run.started, None, None, None, "", "", logs[""])
    for entry in journal.entries():
        output = packer.unpack(entry.output, Output) if entry.output else Output()
        state = "stopped" if entry.state == "running" and run.state != "running" else entry.state
        yield StepRecord(
            entry.key.removesuffix("/~"),
            state,
            entry.started,
            entry.seconds,
            entry.error and mask(entry.error),
            output.exit_code,
            mask(output.stdout or to_text(output.data)),
            mask(output.stderr),
            logs.get(entry.key, []),
        )
