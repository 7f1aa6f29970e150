"""`shell`, and the running of programs for other actions."""

import re
from collections.abc import Mapping, Sequence

from headrace.connectors import processes
from headrace.workflow.actions import Action
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.shell_values import invocation
from headrace.workflow.values import Value, to_text

_MOST_OUTPUT = 1 << 30
_LONGEST_REASON = 4000


class Shell(Action, kw_only=True):
    """Runs `command` with `/bin/sh -c`, or with the shell that LOBSTER_SHELL names. A non-zero exit fails the step.

    The step's input is its stdin: a string as it is, and any other value as compact JSON. Its stdout and its stderr
    may each hold 1 GiB, or LOBSTER_MAX_OUTPUT_BYTES. An argument or an output that is put into the command is one
    word, and is never read as code.
    """

    command: str

    def run(self, context: StepContext) -> Output:
        return run_shell(self.command, context, as_stdin(context.input))


def as_stdin(value: Value) -> bytes:
    try:
        return value if isinstance(value, bytes) else to_text(value).encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise StepFailed("the input is not valid Unicode", repeatable=False) from None


def run_shell(command: str, context: StepContext, stdin: bytes = b"") -> Output:
    shell = context.env.get("LOBSTER_SHELL", "").strip() or "/bin/sh"
    with invocation(shell, command) as (argv, env):
        return _run(argv, context, stdin, env, command)


def run_program(
    argv: Sequence[str], context: StepContext, stdin: bytes = b"", *, env: Mapping[str, str] | None = None
) -> Output:
    """`env` is added to the step's own. After a non-zero exit, the `StepFailed` has the output."""
    return _run(argv, context, stdin, env or {}, " ".join(argv))


def _run(argv: Sequence[str], context: StepContext, stdin: bytes, env: Mapping[str, str], command: str) -> Output:
    limit = _most_output(context.env)
    try:
        finished = processes.run(
            argv,
            env={**context.env, **env},
            cwd=context.cwd,
            stdin=stdin,
            marker=context.marker,
            most_output=limit,
            stop=context.cancellation,
        )
    except processes.CannotStart as error:
        raise StepFailed(str(error)) from None
    except processes.TooMuchOutput as stream:
        message = f"the command wrote more than {limit} bytes to {stream}; write to a file, or raise"
        raise StepFailed(f"{message} LOBSTER_MAX_OUTPUT_BYTES") from None
    stdout, stderr = (data.decode(errors="surrogateescape") for data in (finished.stdout, finished.stderr))
    output = Output(text=stdout, stderr=stderr, exit_code=finished.code)
    if finished.code:
        reason = _ending(stderr.strip() or stdout.strip() or command.strip())
        raise StepFailed(f"workflow command failed ({finished.code}): {reason}", output=output)
    return output


def _most_output(env: Mapping[str, str]) -> int:
    written = env.get("LOBSTER_MAX_OUTPUT_BYTES", "").strip()
    if written and not re.fullmatch(r"[1-9][0-9]{0,18}", written):
        raise StepFailed("LOBSTER_MAX_OUTPUT_BYTES must be a whole number, at least 1", repeatable=False)
    return int(written or _MOST_OUTPUT)


def _ending(text: str) -> str:
    """Programs say last what went wrong. The cut is between lines or words, as half a secret would not be masked."""
    if len(text) <= _LONGEST_REASON:
        return text
    end = text[-_LONGEST_REASON:]
    return "... " + (end.partition("\n")[2] or end.partition(" ")[2] or "(one long word)")
