"""`openclaw.invoke` and `clawd.invoke` as programs, for shell steps to call."""

import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence

from headrace.workflow.actions.pipeline.catalogue import manual
from headrace.workflow.actions.pipeline.command import Flow, Items
from headrace.workflow.actions.pipeline.items import as_items
from headrace.workflow.actions.pipeline.openclaw import Invoke
from headrace.workflow.actions.pipeline.syntax import Invalid, Word
from headrace.workflow.cancellation import Cancellation
from headrace.workflow.results import Answer, Question, StepFailed
from headrace.workflow.values import MISSING, Value, parse_json, to_json


class _Process:
    """This process, in the place of a run."""

    def __init__(self) -> None:
        self.env: Mapping[str, str] = os.environ
        self.cwd = self.folder = self.started_in = os.getcwd()
        self.input: Value = MISSING
        self.cancellation = Cancellation()
        self.marker = ""
        self.deferred: Mapping[str, str | None] = {}
        self._secrets: list[str] = []

    def print(self, text: str) -> None:
        sys.stdout.write(text)

    def log(self, message: str) -> None:
        for secret in self._secrets:
            message = message.replace(secret, "***")
        sys.stderr.write(message + "\n")

    def conceal(self, secret: str) -> None:
        self._secrets.append(secret)

    def forbid_retry(self) -> None:
        """Nothing retries a program."""

    def once[T](self, name: str, work: Callable[[], T]) -> T:
        return work()

    def ask(self, name: str, question: Question) -> Answer:
        raise StepFailed("there is no run to pause")


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints the items as a JSON list. As in Lobster, every failure exits with 1."""
    arguments = sys.argv[1:] if arguments is None else arguments
    process = _Process()
    if list(arguments) in (["-h"], ["--help"]):
        process.print(manual(Invoke))
        return 0
    try:
        command = Invoke.of([Word([argument]) for argument in arguments])
        items = command.run(_piped_items() if command.each else [], Flow(context=process))
    except (Invalid, StepFailed) as error:
        process.log(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    process.print(to_json(items, indent=2) + "\n")
    return 0


def _piped_items() -> Items:
    try:
        return as_items(parse_json(sys.stdin.buffer.read().strip() or "[]"))
    except ValueError:
        raise StepFailed("with `--each`, stdin must be JSON") from None
