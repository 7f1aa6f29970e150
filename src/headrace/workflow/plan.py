"""The plan that every workflow format lowers to.

A plan is a tree of steps. What differs between formats (references, templates, the shape of results) is in the
functions that a front end hangs on the tree; order, retries, timeouts, gates and the journal are the scheduler's.

Only calls and gates have effects, and only they are stored. A resumed run walks the tree again from the top, and takes
a finished call's result from the journal. So the functions here must be repeatable and have no effect outside their
scope. Any of them may raise `StepFailed`, which fails the step.
"""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any, Literal

from msgspec import Struct, field

from headrace.diagnostics import Diagnostic, Place
from headrace.workflow.actions import Action
from headrace.workflow.results import Output, Question, Result
from headrace.workflow.values import Value

type Of[T] = Callable[[Scope], T]


class Services(Struct):
    """What is one for the whole run."""

    # A warning for stderr. It is silent while a resumed run is catching up.
    log: Callable[[str], None]
    conceal: Callable[[str], None]
    # Conceals those whose names look secret.
    conceal_named: Callable[[Mapping[str, Value]], None]
    # Where the run was started.
    cwd: str
    # For a front end's own accounts, such as costs.
    shared: dict[str, Any] = {}


class Scope(Struct, kw_only=True):
    """What a step can see. A function that wants to change it for inner steps gives a `structs.replace` of it."""

    arguments: Mapping[str, Value]
    env: Mapping[str, str]
    # Absolute.
    cwd: str
    services: Services
    # Finished steps, by id. The scheduler puts each step's result into the scope that the step was given.
    results: MutableMapping[str, Result] = {}
    # The front end's own.
    local: Any = None


class Call(Struct):
    """Makes the action, usually with `Action.of`, afresh for each attempt."""

    action: Of[Action]
    input: Of[Value] | None = None


class Block(Struct):
    steps: Sequence[Step]
    # sequence: one after another. graph: each as soon as its `needs` are done; a failure stops new steps.
    # all: together, and each may finish. any: together, and the first to pass stops the others.
    order: Literal["sequence", "graph", "all", "any"] = "sequence"
    # From the results of the steps that were reached, in the file's order (for `any`, the winner's alone).
    output: Callable[[Scope, dict[str, Result]], Output] | None = None


class Loop(Struct, kw_only=True):
    # Without concurrency, the next item is asked for only when the last is done, so a generator can be a `while`.
    items: Of[Iterable[Value]]
    # The scope for one item, given its position.
    bind: Callable[[Scope, int, Value], Scope]
    body: Step
    # One item's part of the loop's output, which is the list of them.
    gather: Callable[[Scope, Result], Value] = lambda scope, result: None
    concurrency: int = 1
    # Seconds to wait before the item at a position. It is not asked about the first.
    pause: Callable[[Scope, int], float] | None = None
    # Later items run after one has failed. The loop fails all the same.
    keeps_going: bool = False


class Subflow(Struct):
    """Another workflow file, of any format. Its path counts from the folder of the file that names it."""

    path: Of[str]
    arguments: Of[Mapping[str, Value]]
    # The path, if it is written out in full, so that the file is checked and kept before the run begins.
    known_path: str | None = None


class Gate(Struct):
    # It is given the output of the step's body, or an empty one if it is asked first.
    question: Callable[[Scope, Output], Question]
    first: bool = False
    # It is asked last, and the step has an action, which the gate therefore does not guard.
    after_action: bool = False


class Retry(Struct, frozen=True):
    attempts: int = 1
    delay: float = 1.0
    doubles: bool = False
    longest_delay: float = 30.0
    jitter: bool = False


class Step(Struct, kw_only=True):
    """In order: `when`, `enter`, the body with its gate, and `leave`."""

    # Unique among its siblings. A step that the file does not spell out has "", and is left out of the history.
    id: str
    # A step with no body gives what `gives` says, and is only worth having for its gate.
    body: Call | Block | Loop | Subflow | None
    gives: Of[Output] | None = None
    place: Place | None = None
    # What `--from` knows it by, if not its id.
    name: str | None = None
    # One line for `--dry-run` and `graph`, such as `run: make test`.
    summary: str = ""
    # Siblings that must be done first, each with the reason, which `graph` shows.
    needs: Sequence[tuple[str, str]] = ()
    # Whether it is reached once an earlier step of a sequence has failed. Inside `after_failure` and `always` steps
    # run as usual. `through` is for a mere container: it is entered, and the failure still holds for its own steps.
    runs: Literal["normally", "after_failure", "always", "through"] = "normally"
    when: Of[bool] | None = None
    enter: Of[Scope] | None = None
    # Called for every step that is reached, skipped or failed too, with the scope from `enter` if it got that far.
    leave: Callable[[Scope, Result], None] | None = None
    gate: Gate | None = None
    retry: Retry = field(default_factory=Retry)
    # For each attempt, in seconds.
    timeout: float | None = None
    # Asked only after a failure. `skip_rest` ends the enclosing sequence as a success.
    on_error: Of[Literal["stop", "continue", "skip_rest"]] | None = None


class Workflow(Struct, kw_only=True):
    # Its output's `items` are the run's output.
    root: Step
    name: str = ""
    # Checks the arguments that were given, and adds the defaults. Raises `Refused`.
    arguments: Callable[[Mapping[str, Value]], Mapping[str, Value]] = dict
    secret_arguments: Sequence[str] = ()
    # Names that must be given as arguments or be set as variables, each with where it is used.
    needed: Mapping[str, Place] = {}
    # What `headrace run` prints when the run has succeeded.
    printed: Callable[[Output], str] = lambda output: ""
    warnings: list[Diagnostic] = []
