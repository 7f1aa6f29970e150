"""Values in the paths of files."""

import os
from itertools import takewhile

from headrace.connectors.files import why_not_within
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Hole, parts_of


def confined_path(path: str, cwd: str) -> str:
    """The absolute path. A value in it may hold `/`, but cannot climb out of the folder that is written before it."""
    parts = parts_of(path)
    if isinstance(parts[0], Hole) and parts[0].text and isinstance(parts[1], str) and parts[1].startswith("/"):
        # In `${folder}/name` nothing is written before the value, which is the folder itself.
        parts = (parts[0].text, *parts[1:])
    written = [str(part) for part in takewhile(lambda part: isinstance(part, str), parts)]
    head, slash, _ = "".join(written).rpartition("/")
    if len(written) < len(parts) and (reason := why_not_within(path, head + slash)):
        raise StepFailed(f"cannot use `{path}`: {reason}", repeatable=False)
    if not path or "\0" in path:
        raise StepFailed("a path cannot be empty or hold a NUL character", repeatable=False)
    return os.path.join(cwd, path)
