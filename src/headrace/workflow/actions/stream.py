"""`stream`: a stream config or job spec as a step."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec import field, structs

from headrace.diagnostics import Refused, Source
from headrace.document import BadField, Map, load_text
from headrace.workflow.actions import Action
from headrace.workflow.actions.shell import as_stdin, run_program
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import Value, to_json, to_text

_COUNTS = ("read", "added", "written", "filtered", "rejected")
_ONE_OF = "a stream step takes either `file` or `config`"


class Stream(Action, kw_only=True):
    """Runs a stream to its end, in a process of its own: the one in `file`, or the one written out as `config`.

    `file` counts from the folder of the workflow. `variables` fill the stream's `${NAME}`, and are the way to give it
    an argument or an earlier step's output. The step's input is the stream's stdin. Its `.json` is the counts `read`,
    `added`, `written`, `filtered` and `rejected`, with the `id` of the stream's own run. Its `.stdout` is what the
    stream wrote there, or else the counts. A rejected record fails the step.
    """

    verbatim = ("config",)

    file: str | None = None
    config: dict[str, Value] | None = None
    variables: dict[str, str] = field(default_factory=dict)
    workers: int | None = None

    @classmethod
    def check(cls, literals: Mapping[str, Value]) -> None:
        config, variables = literals.get("config"), literals.get("variables")
        if config is None:
            return
        if literals.get("file") is not None:
            raise BadField("config", _ONE_OF, "remove one of them")
        known = {name: to_text(value) for name, value in variables.items()} if isinstance(variables, dict) else {}
        _check_config(config, known)

    def run(self, context: StepContext) -> Output:
        if self.workers is not None and self.workers < 1:
            raise StepFailed("`workers` must be at least 1", repeatable=False)
        if self.file is not None and self.config is None:
            return self._run_file(os.path.join(context.folder, self.file), context)
        if self.file is None and self.config is not None:
            with _written(self.config, context) as path:
                return self._run_file(path, context)
        raise StepFailed(_ONE_OF, repeatable=False)

    def _run_file(self, path: str, context: StepContext) -> Output:
        # Without -P, a `csv.py` in the working folder would stand in for Python's.
        argv = [sys.executable, "-P", "-m", "headrace", "run", path, "--json"]
        argv += ["--workers", str(self.workers)] if self.workers else []
        try:
            ended = run_program(argv, context, as_stdin(context.input), env=self.variables)
        except StepFailed as failure:
            if failure.output is None or not (report := _report(failure.output)):
                raise
            message = self._failure(report, failure.output.stderr)
            raise StepFailed(message, output=_with_counts(failure.output, report)) from None
        return _with_counts(ended, _report(ended))

    def _failure(self, report: dict[str, Any], log: str) -> str:
        reasons = [self._worded(each) for each in report["diagnostics"] if each["severity"] == "error"]
        if "id" not in report:
            return f"the stream cannot start: {'; '.join(reasons)}"
        if report["rejected"]:
            reasons.append(f"it rejected {report['rejected']:,} of {report['read']:,} records")
            reasons += re.findall(r"^error\[rejected\]: (.*)", log, re.MULTILINE)
            reasons.append(f"see them with `headrace runs rejects {report['id']}`")
        return f"the stream failed: {'; '.join(reasons or ['it was interrupted'])}"

    def _worded(self, diagnostic: dict[str, Any]) -> str:
        # The lines of an inline config's temporary file would mean nothing to the user.
        place = f"{diagnostic['file']}:{diagnostic['line']}: " if self.file and diagnostic["file"] else ""
        return f"{place}{diagnostic['message']}" + (f" ({diagnostic['help']})" if diagnostic["help"] else "")


def _report(output: Output) -> dict[str, Any]:
    """Empty if the process died before it could give one."""
    with suppress(ValueError):
        report = json.loads(output.stderr.rstrip("\n").rpartition("\n")[2])
        if isinstance(report, dict) and "diagnostics" in report:
            return report
    return {}


def _with_counts(output: Output, report: dict[str, Any]) -> Output:
    if "id" not in report:
        return output
    counts = {name: report[name] for name in _COUNTS}
    log = output.stderr[: output.stderr.rstrip("\n").rfind("\n") + 1]
    data = counts | {"id": report["id"]}
    return structs.replace(output, text=output.text or to_json(data) + "\n", data=data, stderr=log, metrics=counts)


def _as_document(config: Value) -> str:
    """One value on each line. YAML refuses or folds some characters that JSON leaves bare."""
    return re.sub(r"[^\n -~]", lambda found: json.dumps(found[0])[1:-1], to_json(config, indent=2))


def _check_config(config: Value, variables: Mapping[str, str]) -> None:
    from headrace.formats import jobspec

    try:
        if not isinstance(root := load_text(Source(_as_document(config), "config")), Map):
            raise BadField("config", "`config` must be a map", "to name a file, use `file`")
        jobspec.load(root, variables, {})
    except Refused as refusal:
        for error in refusal.diagnostics:
            # Variables and imported files can only be judged when the step runs.
            if error.severity == "error" and error.code not in ("unset-variable", "import"):
                raise BadField("config", f"in this stream: {error.message}", error.help) from None


@contextmanager
def _written(config: Value, context: StepContext) -> Iterator[str]:
    """A hidden file that only its owner can read. It is beside the workflow, as a stream's imports count from there."""
    from hashlib import sha256
    from tempfile import TemporaryDirectory

    # Named for the step, so that a resumed run clears away the one that a crash left.
    name = f".headrace-{sha256(os.fsencode(context.marker)).hexdigest()[:16]}.tmp"
    with ExitStack() as stack:
        is_writable = os.access(context.folder, os.W_OK)
        path = Path(context.folder if is_writable else stack.enter_context(TemporaryDirectory()), name)
        stack.callback(path.unlink, missing_ok=True)
        try:
            path.unlink(missing_ok=True)
            path.touch(0o600, exist_ok=False)
            path.write_text(_as_document(config))
        except OSError as error:
            raise StepFailed(f"cannot write the stream's config to `{path}`: {error.strerror}") from None
        yield str(path)
