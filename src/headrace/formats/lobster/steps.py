"""Lowering steps, and the blocks and loops that hold them."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Literal

from msgspec import structs

from headrace.diagnostics import did_you_mean
from headrace.document import Map, Node, Reported, Scalar, Seq
from headrace.formats.lobster import actions, gates
from headrace.formats.lobster.conditions import compile_condition
from headrace.formats.lobster.references import References
from headrace.formats.lobster.schema import Parallel, StepSpec
from headrace.workflow.actions.escaping.paths import confined_path
from headrace.workflow.plan import Block, Call, Gate, Loop, Of, Retry, Scope, Step, Subflow
from headrace.workflow.results import Output, Result, StepFailed
from headrace.workflow.values import MISSING, Value

_ACTIONS = ("type", "run", "command", "pipeline", "parallel", "workflow", "steps")
# Keys that mean something only beside another.
_COMPANIONS = {
    "config": "type",
    "workflow_args": "workflow",
    **dict.fromkeys(("steps", "item_var", "index_var", "batch_size", "pause_ms", "concurrency"), "for_each"),
}

type _Body = Call | Block | Loop | Subflow | None


class Steps:
    def __init__(self, references: References, after_call: Callable[[Scope, Result], None] | None) -> None:
        self._references = references
        self._binder = references.binder
        self._after_call = after_call
        self._taken: dict[str, Node] = {}

    def lower(
        self,
        nodes: Sequence[Node],
        key: str,
        order: Literal["sequence", "graph", "together"],
        env: Mapping[str, Node] | None = None,
    ) -> list[Step]:
        """Each step sees those before it, unless they run together. It gets each of `env` once its steps have run."""
        references, steps, owners = self._references, [], dict[str, str]()
        siblings = set(map(id_of, nodes)) if order == "graph" else None
        for position, node in enumerate(nodes):
            first, before = len(references.named), len(self._taken)
            with self._binder.within(key), self._binder.within(str(position)):
                try:
                    step = self._step(node, siblings, env or {})
                except Reported:
                    step = None
            inner = list(islice(reversed(self._taken), len(self._taken) - before))
            if step:
                named = [(owners[name], reason) for name, reason in references.named[first:] if name in owners]
                steps.append(structs.replace(step, needs=list(dict.fromkeys([*step.needs, *named]))))
            owners |= dict.fromkeys(filter(None, [id_of(node), *inner]), id_of(node))
            if order != "together":
                references.visible.update(filter(None, [id_of(node), *inner]))
        if len(steps) < len(nodes):
            raise Reported
        return steps

    def _step(self, node: Node, siblings: set[str] | None, env: Mapping[str, Node]) -> Step:
        binder, references = self._binder, self._references
        spec: StepSpec = binder.bind(binder.expect(node, Map, "a map with `id` and an action"), StepSpec)
        assert isinstance(node, Map)
        self._claim(spec.id, node.entries["id"])
        self._check_keys(spec, node)
        references.current = spec.id
        spec.env = {n: v for n, v in env.items() if references.steps_in(v) <= references.visible} | spec.env
        condition = spec.when or spec.condition
        with binder.within(f"when: {condition.text if isinstance(condition, Scalar) else ''}"):
            when = compile_condition(condition, references) if condition else None
        needs = [self._dependency(need, siblings) for need in spec.dependsOn]
        body: _Body
        if spec.for_each:
            enter = None
            body, gate, gives = self._loop(spec, node), self._gate(spec, None), None
        else:
            enter = self.surroundings(spec.env, spec.cwd)
            stdin = self._stdin(spec)
            gate, body = self._gate(spec, stdin), self._body(spec, node, stdin)
            is_mere_gate = not body and not _asks_input(spec)
            gives = (lambda scope: gates.passed_on(stdin(scope))) if stdin and is_mere_gate else None
        retry = spec.retry
        timeouts = [ms / 1000 for ms in (spec.timeout_ms, spec.parallel and spec.parallel.timeout_ms) if ms]
        return Step(
            id=spec.id,
            place=node.entries["id"].place,
            summary=_summary(node),
            needs=[(need, "dependsOn") for need in needs if siblings],
            when=when,
            enter=enter,
            body=body,
            gives=gives,
            gate=gate,
            leave=self._after_call if isinstance(body, Call) else None,
            retry=Retry(
                retry.max,
                retry.delay_ms / 1000,
                retry.backoff == "exponential",
                retry.max_delay_ms / 1000,
                retry.jitter,
            )
            if retry
            else Retry(),
            timeout=min(timeouts, default=None),
            on_error=lambda scope: spec.on_error,
        )

    def _claim(self, name: str, node: Node) -> None:
        if first := self._taken.get(name):
            raise self._binder.error(
                node, "duplicate-id", f"`{name}` is also the name of something on line {first.place.line}"
            )
        self._taken[name] = node

    def _check_keys(self, spec: StepSpec, node: Map) -> None:
        binder = self._binder
        given = {key for key, value in node.entries.items() if not value.is_null}
        for key, companion in _COMPANIONS.items():
            if key in given and companion not in given:
                raise binder.error(node.keys[key], "unknown-field", f"`{key}` means nothing without `{companion}`")
        doing = [key for key in _ACTIONS if key in given and not (key == "command" and "run" in given)]
        doing += ["input"] * _asks_input(spec)
        if len(doing) > 1 or (_asks_input(spec) and spec.approval):
            other = doing[1] if doing[1:] else "approval"
            raise binder.error(node.keys[other], "two-actions", f"a step cannot have both `{doing[0]}` and `{other}`")
        if not doing and (spec.for_each or not spec.approval):
            hint = "give it `steps`" if spec.for_each else "give it `run`, `pipeline`, `type`, or a gate"
            raise binder.error(node, "missing-field", f"the step `{spec.id}` does nothing", hint)
        if spec.stdin and spec.input and not _asks_input(spec):
            raise binder.error(node.keys["stdin"], "two-actions", "`stdin` and `input` say the same thing here")
        if spec.stdin and spec.steps is not None:
            raise binder.error(node.keys["stdin"], "unknown-field", "a loop has no `stdin`", "give it to a step inside")
        if spec.stdin and (spec.parallel or spec.workflow):
            binder.warn(node.keys["stdin"], "no-effect", "`stdin` does not reach the steps inside this one")

    def _dependency(self, node: Node, siblings: set[str] | None) -> str:
        """In a graph, any sibling. Elsewhere the order is the file's, so it must be a step that has run."""
        name, known = self._binder.source(node).text, siblings or self._references.visible
        if name not in known:
            message = f"there is no step `{name}`{'' if siblings else ' before this one'}"
            raise self._binder.error(node, "unknown-step", message, did_you_mean(name, known))
        return name

    def _stdin(self, spec: StepSpec) -> Of[Value] | None:
        node = spec.stdin or (None if _asks_input(spec) else spec.input)
        with self._binder.within("stdin"):
            return self._references.value(node, deep=bool(spec.type) and not isinstance(node, Scalar)) if node else None

    def _gate(self, spec: StepSpec, stdin: Of[Value] | None) -> Gate | None:
        if spec.input and _asks_input(spec):
            with self._binder.within("input"):
                return gates.input_gate(spec.input, self._references, stdin)
        if not spec.approval:
            return None
        # Published classic files rely on the step's own command to make the preview.
        first = bool(spec.type or spec.for_each)
        has_run = not first and any((spec.run, spec.command, spec.pipeline, spec.parallel, spec.workflow))
        with self._binder.within("approval"):
            gate = gates.approval_gate(spec.approval, spec.id, self._references, stdin, first)
        return gate and structs.replace(gate, after_action=has_run)

    def _body(self, spec: StepSpec, node: Map, stdin: Of[Value] | None) -> _Body:
        references = self._references
        if spec.type:
            with self._binder.within("config"):
                return actions.typed_action(
                    spec.type, spec.config or Map(node.source, node.start, {}, {}), references, stdin
                )
        if command := spec.run or spec.command:
            with self._binder.within("run"):
                return actions.call("shell", {"command": command}, references, stdin)
        if spec.pipeline:
            with self._binder.within("pipeline"):
                return actions.call("pipeline", {"text": spec.pipeline}, references, stdin)
        if spec.workflow:
            return actions.subflow(spec.workflow, spec.workflow_args, references, keeps_types=False)
        return self._parallel(spec.parallel, node) if spec.parallel else None

    def _parallel(self, parallel: Parallel, node: Map) -> Block:
        if not parallel.branches:
            raise self._binder.error(node.entries["parallel"], "bad-value", "`branches` is empty")

        def output(scope: Scope, results: dict[str, Result]) -> Output:
            said = {
                name: r
                for name, r in results.items()
                if r.state == "passed" and (r.output.json is not MISSING or r.output.stdout)
            }
            winner = next(iter(results.values())).output.stdout if parallel.wait == "any" else None
            return Output(text=winner, data={name: gates.value_of(result) for name, result in said.items()})

        return Block(self.lower(parallel.branches, "branches", "together"), parallel.wait, output)

    def _loop(self, spec: StepSpec, node: Map) -> Loop:
        assert spec.for_each
        references, outer = self._references, self._taken
        with self._binder.within("for_each"):
            items = _items(spec.for_each, references)
        with references.inner(spec.item_var, spec.index_var):
            try:
                enter = self.surroundings(spec.env, spec.cwd)
                if spec.steps is None:
                    inner = self._body(spec, node, self._stdin(spec))
                    body = Step(
                        id="", body=inner, enter=enter, leave=self._after_call if isinstance(inner, Call) else None
                    )
                elif clash := next(
                    (step for step in spec.steps if id_of(step) in (spec.item_var, spec.index_var)), None
                ):
                    raise self._binder.error(clash, "duplicate-id", "this step has the name of the loop's variable")
                elif not spec.steps:
                    raise self._binder.error(node.entries["steps"], "bad-value", "`steps` is empty")
                else:
                    # Lobster lets a step in a loop hide one outside it.
                    self._taken = {}
                    body = Step(id="", body=Block(self.lower(spec.steps, "steps", "sequence")), enter=enter)
            finally:
                self._taken = outer
        names = [id_of(step) for step in spec.steps or ()]

        def bind(scope: Scope, position: int, item: Value) -> Scope:
            variables = {spec.item_var: item, spec.index_var: position}
            results = {
                name: Result(state="passed", output=Output(text="null" if value is None else None, data=value))
                for name, value in variables.items()
            }
            return structs.replace(scope, results=ChainMap(results, scope.results))

        def gather(scope: Scope, result: Result) -> Value:
            if spec.steps is None:
                return gates.value_of(result)
            own = scope.results.maps[0] if isinstance(scope.results, ChainMap) else {}
            reached = ((name, own.get(name)) for name in (spec.item_var, spec.index_var, *names))
            return {name: gates.value_of(each) for name, each in reached if each and each.state == "passed"}

        return Loop(
            items=items,
            bind=bind,
            body=body,
            gather=gather,
            concurrency=spec.concurrency,
            pause=(lambda scope, position: 0 if position % spec.batch_size else spec.pause_ms / 1000)
            if spec.pause_ms
            else None,
        )

    def surroundings(self, env: Mapping[str, Node], cwd: Node | None) -> Of[Scope] | None:
        """A step's or a file's `env` and `cwd`."""
        references = self._references
        with self._binder.within("env"):
            variables = {name: references.template(node, "in-env") for name, node in env.items() if not node.is_null}
        with self._binder.within("cwd"):
            folder = (
                references.template(cwd, has_paths=True, one_line=True)
                if cwd and self._binder.source(cwd).text
                else None
            )

        def enter(scope: Scope) -> Scope:
            values = {name: str.__str__(value(scope)) for name, value in variables.items()}
            scope.services.conceal_named(values)
            where = confined_path(folder(scope), scope.services.cwd) if folder else scope.cwd
            return structs.replace(scope, env={**scope.env, **values} if values else scope.env, cwd=where)

        return enter if variables or folder else None


def id_of(node: Node) -> str:
    written = node.entries.get("id") if isinstance(node, Map) else None
    return written.text if isinstance(written, Scalar) else ""


def _asks_input(spec: StepSpec) -> bool:
    return isinstance(spec.input, Map) and not spec.type


def _items(node: Node, references: References) -> Of[list[Value]]:
    reference = references.whole(node)
    value = references.value(node, deep=True)
    if not reference and not isinstance(node, Seq) and not (isinstance(node, Scalar) and "$" in node.text):
        raise references.binder.error(node, "bad-value", "`for_each` must be a list, or a reference to one")

    def items(scope: Scope) -> list[Value]:
        if isinstance(found := value(scope), list):
            return found
        # A pipeline that matched one item, or none, has no list as its JSON.
        result = (
            scope.results.get(reference.step)
            if reference and reference.field == "json" and not reference.path
            else None
        )
        if result and result.state == "passed" and result.output.items is not None:
            return result.output.items
        raise StepFailed("`for_each` did not give a list", repeatable=False)

    return items


def _summary(node: Map) -> str:
    written = node.entries
    for key in ("run", "command", "pipeline", "workflow", "for_each"):
        if isinstance(value := written.get(key), Scalar):
            return f"{'run' if key == 'command' else key}: {value.text}"
    if isinstance(kind := written.get("type"), Scalar):
        config = written.get("config")
        first = next(iter(config.entries.values()), None) if isinstance(config, Map) else None
        return f"{kind.text}: {first.text}" if isinstance(first, Scalar) else kind.text
    if isinstance(parallel := written.get("parallel"), Map):
        wait = parallel.entries.get("wait")
        return f"parallel ({wait.text if isinstance(wait, Scalar) else 'all'})"
    return "for_each" if "for_each" in written else "input request" if "input" in written else "approval gate"
