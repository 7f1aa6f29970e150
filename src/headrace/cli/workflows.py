"""What `run`, `resume` and `graph` share when the file is a workflow."""

import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from types import FrameType

from headrace.api import Result, workflows
from headrace.cli import DONE, FAILED, PAUSED, envelope
from headrace.cli.output import show_diagnostics, usage_error
from headrace.diagnostics import printable
from headrace.secrets import Secrets
from headrace.workflow.terminal import write_text
from headrace.workflow.values import Value, parse_json, to_json


def json_option(text: str, option: str) -> Value:
    try:
        return parse_json(text)
    except ValueError as error:
        raise usage_error(f"`{option}` is not JSON: {error}") from None


def given_arguments(options: Namespace) -> dict[str, Value]:
    from headrace.formats.lobster.arguments import Typed

    arguments = json_option(options.args_json, "--args-json") if options.args_json else {}
    if not isinstance(arguments, dict):
        raise usage_error("`--args-json` must be an object")
    return arguments | {name: Typed(value) for name, value in options.var}


def secrets_in(library: workflows.Library, env: Mapping[str, str]) -> tuple[Mapping[str, Value], Secrets]:
    """The arguments with their defaults, and what to mask when they are shown without a run."""
    workflow, secrets = library.main, Secrets()
    arguments = workflow.arguments(library.launch.arguments)
    secrets.add_named(env)
    secrets.add_named(arguments, also=workflow.secret_arguments)
    return arguments, secrets


def attend(options: Namespace, env: Mapping[str, str], work: Callable[[workflows.Options], Result]) -> int:
    """Run with signals handled, and report as the options ask."""
    for_a_program = options.mode == "tool" or options.json
    settings = workflows.Options(width=options.workers, env=env, for_a_program=for_a_program, interactive=True)
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        settings.cancellation.cancel(number, workflows.GRACE)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        # One that is ignored, as under `nohup`, stays so.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    with _stdout_kept_clear() if for_a_program else nullcontext():
        result = work(settings)
    code = envelope.show_result(result) if options.mode == "tool" else _report(result, options.json)
    if result.state != "interrupted":
        return code
    # A `python` step that could not be stopped is not waited for.
    sys.stderr.flush()
    os._exit(128 + received[0] if received else FAILED)


@contextmanager
def _stdout_kept_clear() -> Iterator[None]:
    """Nothing that a `python` step starts or calls can write into the report."""
    real = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(real, 1)
        os.close(real)


def _report(result: Result, as_json: bool) -> int:
    if as_json:
        report = {"id": result.id, "state": result.state, "seconds": result.seconds, **envelope.described(result)}
        del report["status"]
        write_text(sys.stdout, to_json(report | {"diagnostics": [error.as_json() for error in result.errors]}) + "\n")
    else:
        write_text(sys.stdout, to_json(envelope.described(result), indent=2) + "\n" if result.gates else result.stdout)
        show_diagnostics(result.errors, as_json=False)
        for line in _advice(result):
            print(line, file=sys.stderr)
    return {"completed": DONE, "cancelled": DONE, "paused": PAUSED}.get(result.state, FAILED)


def _advice(result: Result) -> list[str]:
    if not result.gates:
        again = f"The run is {result.state}. Go on with: headrace resume {result.id}"
        return {"completed": [], "cancelled": ["The run is cancelled."]}.get(result.state, [again])
    gate = result.gates[0]
    answer = "--approve yes|no" if gate.question.kind == "approval" else "--response-json JSON"
    more = f" Gates that wait after it: {len(result.gates) - 1}." if result.gates[1:] else ""
    return [
        f"Paused at `{printable(gate.step)}`.{' Its own action has already run.' * gate.question.after_action}{more}",
        f"Answer with: headrace resume {result.id} {answer}",
    ]
