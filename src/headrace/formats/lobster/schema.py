"""The keys of a Lobster file. Values that may hold references stay nodes, to be compiled where their scope is known."""

from typing import Annotated, Literal

from msgspec import Struct

from headrace.document import BadField, Binder, Map, Node, Seq

_LONGEST_TIMEOUT_MS = 2**31 - 1


def _at_least(least: int, kind: type) -> object:
    def bind(node: Node, binder: Binder) -> float:
        number: float = binder.bind(node, kind)
        if not least <= number <= _LONGEST_TIMEOUT_MS:
            message = f"`{binder.path[-1]}` must be from {least} to {_LONGEST_TIMEOUT_MS:,}"
            raise binder.error(node, "bad-value", message)
        return number

    return bind


def _map(node: Node, binder: Binder) -> Map:
    return binder.map(node)


def _one_or_many(node: Node, binder: Binder) -> list[Node]:
    return node.items if isinstance(node, Seq) else [node]


def _snake_case(node: Node, binder: Binder) -> Approval:
    written = binder.map(node).without()
    for name in [name for name in written.entries if name in _CAMEL_CASE]:
        written.keys[_CAMEL_CASE[name]], written.entries[_CAMEL_CASE[name]] = written.keys[name], written.entries[name]
    return binder.struct(written.without(*_CAMEL_CASE), Approval)


_CAMEL_CASE = {
    "initiatedBy": "initiated_by",
    "requiredApprover": "required_approver",
    "requireDifferentApprover": "require_different_approver",
}

type AnyMap = Annotated[Map, _map]
type Positive = Annotated[int, _at_least(1, int)]
type Amount = Annotated[float, _at_least(0, float)]
type ApprovalMap = Annotated[Approval, _snake_case]


class Approval(Struct):
    prompt: Node | None = None
    items: Node | None = None
    preview: Node | None = None
    initiated_by: Node | None = None
    required_approver: Node | None = None
    require_different_approver: bool | None = None
    timeout_ms: Positive | None = None


class InputGate(Struct):
    prompt: Node
    responseSchema: Node  # noqa: N815
    defaults: Node | None = None
    timeout_ms: Positive | None = None


class RetrySpec(Struct):
    max: Positive = 1
    backoff: Literal["fixed", "exponential"] = "fixed"
    delay_ms: Amount = 1000
    max_delay_ms: Amount = 30_000
    jitter: bool = False


class Parallel(Struct):
    branches: list[Node]
    wait: Literal["all", "any"] = "all"
    timeout_ms: Positive | None = None


class StepSpec(Struct):
    id: str
    name: str = ""
    type: Node | None = None
    config: Node | None = None
    run: Node | None = None
    command: Node | None = None
    pipeline: Node | None = None
    parallel: Parallel | None = None
    workflow: Node | None = None
    workflow_args: AnyMap | None = None
    for_each: Node | None = None
    steps: list[Node] | None = None
    item_var: str = "item"
    index_var: str = "index"
    batch_size: Positive = 1
    pause_ms: Amount = 0
    concurrency: Positive = 1
    approval: Node | None = None
    # A map is a gate. Anything else is the typed dialect's `stdin`.
    input: Node | None = None
    stdin: Node | None = None
    dependsOn: Annotated[list[Node], _one_or_many] = []  # noqa: N815
    env: dict[str, Node] = {}
    cwd: Node | None = None
    when: Node | None = None
    condition: Node | None = None
    retry: RetrySpec | None = None
    timeout_ms: Positive | None = None
    on_error: Literal["stop", "continue", "skip_rest"] = "stop"

    def __post_init__(self) -> None:
        if not self.id.strip():
            raise BadField("id", "`id` is empty")
        if self.item_var == self.index_var:
            raise BadField("index_var", "`item_var` and `index_var` must differ")


class ArgumentSpec(Struct):
    default: Node | None = None
    required: bool | None = None
    secret: bool = False
    type: Literal["string", "number", "integer", "boolean", "array", "object"] | None = None
    enum: list[Node] | None = None


class CostLimit(Struct):
    max_usd: Amount
    action: Literal["warn", "stop"] = "warn"


class Trigger(Struct):
    """It says when a server starts the workflow, and so plays no part in `headrace run`."""

    cron: str | None = None
    timezone: str | None = None
    webhook: Node | None = None


def _trigger(node: Node, binder: Binder) -> Trigger | None:
    if isinstance(node, Map):
        return binder.struct(node, Trigger)
    binder.bind(node, Literal["manual"])
    return None


class FileSpec(Struct):
    steps: list[Node]
    name: str = ""
    args: dict[str, Node] = {}
    env: dict[str, Node] = {}
    cwd: Node | None = None
    cost_limit: CostLimit | None = None
    trigger: Annotated[Trigger | None, _trigger] = None
    on_failure: list[Node] = []
    finally_: list[Node] = []

    def __post_init__(self) -> None:
        if not self.steps:
            raise BadField("steps", "`steps` is empty")
