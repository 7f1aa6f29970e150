"""Running one action without a workflow around it."""

import os

from headrace.workflow.actions import action_named
from headrace.workflow.cancellation import Cancellation
from headrace.workflow.values import MISSING, Hole, Spliced, to_text


class Context:
    def __init__(self, input=MISSING, env=None):  # noqa: A002
        self.env = {**os.environ, **(env or {})}
        self.repeatable = True
        self.cwd = self.folder = self.started_in = os.getcwd()
        self.input = input
        self.cancellation = Cancellation()
        self.marker = f"test-{os.urandom(8).hex()}"
        self.deferred = {}
        self.printed, self.logged, self.secrets = [], [], []
        self.print, self.log, self.conceal = self.printed.append, self.logged.append, self.secrets.append

    def forbid_retry(self):
        self.repeatable = False

    def once(self, name, work):
        return work()


def act(name, context=None, /, **arguments):
    return action_named(name).of(arguments).run(context or Context())


def spliced(text, *values):
    """`text` with a value in the place of each `«»`."""
    first, *rest = text.split("«»")
    holes = (Hole(value, to_text(value)) for value in values)
    return Spliced([first, *(part for pair in zip(holes, rest, strict=True) for part in pair)])
