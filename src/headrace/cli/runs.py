"""`headrace runs`."""

import sys
import time
from argparse import Namespace
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing

import msgspec
from msgspec import structs

from headrace.api.history import StepRecord, steps_of
from headrace.cli import DONE
from headrace.cli.output import show_json
from headrace.diagnostics import printable
from headrace.store.database import connect
from headrace.store.rejects import Reject, RejectStore
from headrace.store.runs import Run, Runs

_LISTED = 20
_SHOWN_LINES = 10
_SHOWN_CHARACTERS = 2000


def main(options: Namespace) -> int:
    with closing(connect()) as database:
        runs = Runs(database)
        if options.action == "list":
            _list(runs.recent(-1 if options.all else _LISTED), options.json)
        elif options.action == "prune":
            _prune(runs, options)
        elif options.action in ("show", "logs"):
            run = runs.find(options.run or "last")
            (_show if options.action == "show" else _logs)(run, steps_of(database, run), options.json)
        else:
            _rejects(RejectStore(database, runs.find(options.run or "last")), options)
    return DONE


def _described(run: Run) -> dict[str, object]:
    def moment(seconds: float | None) -> str | None:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) if seconds else None

    facts = {"id": run.id, "kind": run.kind, "state": run.state, "file": run.file, "name": run.name or None}
    return facts | {
        "started": moment(run.started),
        "ended": moment(run.ended),
        **(run.counts or {}),
        "error": run.error,
    }


def _list(runs: list[Run], as_json: bool) -> None:
    if as_json:
        show_json({"runs": [_described(run) for run in runs]})
        return
    columns = ("read", "written", "filtered", "rejected")
    print(f"{'RUN':24}{'STATE':12}{''.join(f'{name.upper():>12}' for name in columns)}  FILE")
    for run in runs:
        counts = "".join(f"{run.counts[name]:12,}" if run.counts else f"{'-':>12}" for name in columns)
        print(f"{run.id:24}{run.state:12}{counts}  {printable(run.file)}")


def _show(run: Run, steps: Iterator[StepRecord], as_json: bool) -> None:
    steps = (step for step in steps if step.id)
    if as_json:
        show_json(_described(run) | ({"steps": list(map(structs.asdict, steps))} if run.kind == "workflow" else {}))
        return
    for name, value in _described(run).items():
        if value is not None:
            print(f"{name:10}{printable(str(value))}")
    for step in steps:
        print(f"\n{printable(step.id)}: {step.state}{f' in {step.seconds:.2f} s' if step.seconds is not None else ''}")
        for label, text in (("error", step.error), ("stdout", step.stdout), ("stderr", step.stderr)):
            lines = (text or "")[:_SHOWN_CHARACTERS].splitlines()
            for line in lines[:_SHOWN_LINES]:
                print(f"  {label:7}{printable(line)}")
            if lines[_SHOWN_LINES:] or len(text or "") > _SHOWN_CHARACTERS:
                print(f"  {label:7}[cut short; --json has all of it]")


def _logs(run: Run, steps: Iterator[StepRecord], as_json: bool) -> None:
    logs = (
        {"step": step.id or None, "message": line}
        for step in steps
        for text in (*step.logs, step.stderr, step.error or "")
        for line in text.splitlines()
    )
    if as_json:
        show_json({"logs": list(logs)})
        return
    for log in logs:
        print(printable(f"{log['step'] or 'run'}: {log['message']}"))


def _prune(runs: Runs, options: Namespace) -> None:
    if options.run:
        chosen = [runs.find(options.run)]
    else:
        chosen = [run for run in runs.recent() if run.state != "running"] if options.all else runs.stale()
    runs.delete(chosen)
    if options.json:
        show_json({"pruned": [run.id for run in chosen]})
    else:
        print(f"Pruned {len(chosen)} run{'s' * (len(chosen) != 1)}.", file=sys.stderr)


def _rejects(rejects: RejectStore, options: Namespace) -> None:
    """Written as they are read, as there may be millions."""
    write = sys.stdout.buffer.write
    if options.json:
        write(b'{"rejects":[')
        for number, reject in enumerate(rejects):
            write((b",\n" if number else b"\n") + msgspec.json.encode(_reject_as_json(reject)))
        write(b"\n]}\n")
    elif options.raw:
        for reject in rejects:
            write(reject.content + b"\n")
    else:
        for reject in rejects:
            content = reject.content.decode(errors="backslashreplace") + ("" if reject.whole else " [cut short]")
            print(printable(f"{reject.whereabouts}: {reject.component}: {reject.reason}"))
            print(f"  {printable(content)}")


def _reject_as_json(reject: Reject) -> dict[str, object]:
    try:
        content = {"content": reject.content.decode()}
    except UnicodeDecodeError:
        content = {"content_base64": b64encode(reject.content).decode()}
    return {
        "source": printable(reject.source),
        "line": reject.line or None,
        "component": reject.component,
        "reason": reject.reason,
        **content,
        "whole": reject.whole,
        "made_by": reject.made_by,
        "metadata": msgspec.Raw(reject.metadata),
    }
