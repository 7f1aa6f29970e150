"""What a run knows so far. Nothing here is stored: a resumed run rebuilds it by walking the plan again."""

from collections.abc import Callable, Mapping

from headrace.formats.dataflow.expressions import Expression
from headrace.formats.dataflow.outline import STEP, Part
from headrace.formats.dataflow.values import Growing, Inputs
from headrace.secrets import Secrets
from headrace.workflow.values import MISSING, Value


class Run:
    def __init__(self, arguments: Mapping[str, Value], conceal: Callable[[str], None]) -> None:
        self.inputs = Inputs(arguments)
        self.secrets = Secrets(on_new=conceal)
        # What the last step that passed gave.
        self.latest: Value = None
        self._states: dict[Part, State] = {}
        self.conceal(self.inputs)

    def of(self, part: Part) -> State:
        if part not in self._states:
            self._states[part] = State(self, part)
        return self._states[part]

    def conceal(self, values: Mapping[str, Value]) -> None:
        """Those whose names look secret, also in the maps among them."""
        self.secrets.add_named({name: value for name, value in values.items() if isinstance(name, str)})
        for value in values.values():
            if isinstance(value, dict):
                self.conceal(value)


class State:
    """Of one pipeline, stage, job or step."""

    def __init__(self, run: Run, part: Part) -> None:
        self.run = run
        self.part = part
        self.parent: State | None = run.of(part.parent) if part.parent else None
        self.has_started = False
        # The latest child of each name that has started.
        self.started: dict[str, Part] = {}
        self._passed: bool | None = None
        self._skipped = False
        self.error = ""
        self.data: Value = None if part.depth == STEP else {}

        # Variables as the file defines them, each with its position, and those that have their values by now.
        self.definitions: dict[str, tuple[int, Expression]] | None = None
        self.variables: dict[str, Value] = {}
        # Those being worked out, which must not see themselves.
        self.pending: set[str] = set()

        self.item: Value = MISSING
        self.input: Value = MISSING
        self.results: list[Value] = Growing()
        self.metrics: list[Value] = Growing()
        # Whether the run that is under way called its action, rather than finding the result in the journal.
        self.has_called = False

    @property
    def is_skipped(self) -> bool:
        return self._skipped or (self.parent is not None and self.parent.is_skipped)

    @property
    def passed(self) -> bool | None:
        return self.is_skipped or self._passed

    @property
    def response(self) -> Value:
        return self.results[-1] if self.results else None

    def start(self) -> None:
        self.has_started = True
        if self.parent and self.part.name is not None:
            self.parent.started[self.part.name] = self.part

    def skip(self) -> None:
        self._skipped = True

    def end(self, *, passed: bool, error: str) -> None:
        self._passed, self.error = passed, error
        self.results, self.metrics = list(self.results), list(self.metrics)
        if passed and self.part.depth == STEP:
            self.run.latest = self.data
