"""Running files from Python. The command line is a thin layer over this."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec import UNSET

from headrace.api.result import Result
from headrace.document import read_source
from headrace.formats import is_stream, load_stream, parse

__all__ = ["Result", "resume", "run"]


def run(
    file: str | os.PathLike[str],
    variables: Mapping[str, Any] | None = None,
    *,
    overrides: Mapping[str, str] | None = None,
    workers: int | None = None,
) -> Result:
    """Run a file until it ends or waits at a gate. Raises `Refused` if it cannot start; all else is in the result.

    `variables` are a workflow's arguments, or a stream's `${NAME}`. `overrides` change a stream's fields.
    """
    _check_workers(workers)
    source = read_source(os.fspath(file))
    root = parse(source)
    if is_stream(root):
        from headrace.api import streams

        known = {**os.environ, **{name: str(value) for name, value in (variables or {}).items()}}
        streams.preflight(plan := load_stream(root, known, overrides or {}))
        return streams.execute(plan, source.file, workers)

    from headrace.api import workflows

    return workflows.start(workflows.prepare(source, root, variables or {}), workflows.Options(width=workers))


def resume(
    run: str = "last",
    *,
    approve: bool | None = None,
    response: Any = UNSET,
    cancel: bool = False,
    from_step: str | None = None,
    token: str | None = None,
    workers: int | None = None,
) -> Result:
    """Go on with a workflow after a gate, a failure or a crash. No finished step runs again, unless `from_step`."""
    from headrace.api import workflows
    from headrace.workflow.gates import Reply
    from headrace.workflow.values import MISSING

    if not isinstance(approve, bool | None) or not isinstance(cancel, bool):
        # "no" is true, and would pass the gate.
        raise TypeError("`approve` and `cancel` take True or False")
    _check_workers(workers)
    reply = Reply(approve=approve, response=MISSING if response is UNSET else response, cancel=cancel)
    target = workflows.Target(token=token) if token else workflows.Target(run=run)
    return workflows.resume(target, reply, from_step, workflows.Options(width=workers))


def _check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise ValueError("`workers` must be at least 1")
