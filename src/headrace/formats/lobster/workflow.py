"""A whole Lobster file, or one pipeline from the command line, as a plan."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from msgspec import structs

from headrace.diagnostics import Diagnostic, Refused, Source
from headrace.document import BadField, Binder, Map, Node, Reported, Seq
from headrace.formats.lobster.arguments import Arguments
from headrace.formats.lobster.gates import as_list, value_of
from headrace.formats.lobster.references import References
from headrace.formats.lobster.schema import CostLimit, FileSpec
from headrace.formats.lobster.steps import Steps, id_of
from headrace.workflow.actions import action_named
from headrace.workflow.plan import Block, Call, Scope, Step, Workflow
from headrace.workflow.results import Output, Result, StepFailed
from headrace.workflow.values import MISSING, to_json

_CLASSIC_KEYS = {"run", "command", "pipeline", "parallel", "workflow"}


class _LobsterBinder(Binder):
    ignored = ("version", "description")


def load(root: Map) -> Workflow:
    binder = _LobsterBinder(None)
    workflow, warnings = binder.finish(lambda: _workflow(root, binder))
    return structs.replace(workflow, warnings=warnings)


def _workflow(root: Map, binder: Binder) -> Workflow:
    spec: FileSpec = binder.bind(root, FileSpec)
    every_step = list(_within([*spec.steps, *spec.on_failure, *spec.finally_]))
    keys = {key for step in every_step for key in step.entries}
    typed = "type" in keys and not keys & _CLASSIC_KEYS
    with binder.within("args"):
        arguments = Arguments(spec.args, binder)
    references = References(binder, arguments, set(map(id_of, every_step)), typed)
    steps = Steps(references, _cost_guard(spec.cost_limit))
    from_steps = {name: node for name, node in spec.env.items() if references.steps_in(node)}
    surroundings = steps.surroundings({n: node for n, node in spec.env.items() if n not in from_steps}, spec.cwd)
    blocks = {}
    for key, nodes in (("steps", spec.steps), ("on_failure", spec.on_failure), ("finally", spec.finally_)):
        with suppress(Reported):
            blocks[key] = steps.lower(nodes, key, "graph" if typed and key == "steps" else "sequence", from_steps)
    if len(blocks) < 3:
        raise Reported
    if typed:
        _refuse_cycles(blocks["steps"])

    def enter(scope: Scope) -> Scope:
        scope = structs.replace(scope, env={**scope.env, **arguments.environment(scope.arguments, scope.services)})
        return surroundings(scope) if surroundings else scope

    envs = [part.entries.get("env") for part in (root, *every_step)]
    variables = {name for env in envs if isinstance(env, Map) for name in env.entries}
    ids = [step.id for step in blocks["steps"]]

    def output(scope: Scope, _: dict[str, Result]) -> Output:
        passed = (result for name in reversed(ids) if (result := scope.results.get(name)) and result.state == "passed")
        if (last := next(passed, None)) is None:
            return Output(text="", items=[])
        said = (
            last.output.json is not MISSING
            or last.output.stdout
            or (last.answer and last.answer.response is not MISSING)
        )
        is_final = last is scope.results.get(ids[-1])
        return Output(text=last.output.stdout if is_final else "", items=as_list(value_of(last)) if said else [])

    parts = [
        Step(id="", body=Block(blocks["steps"], "graph" if typed else "sequence")),
        Step(id="", body=Block(blocks["on_failure"]), runs="after_failure"),
        Step(id="", body=Block(blocks["finally"]), runs="always"),
    ]
    return Workflow(
        root=Step(id="", enter=enter, body=Block(parts, output=output)),
        name=spec.name,
        arguments=arguments.resolve,
        secret_arguments=arguments.secret,
        needed={
            name: place
            for name, place in references.needed.items()
            if name not in variables and not name.startswith("LOBSTER_")
        },
        printed=(lambda output: output.stdout) if typed else _as_json,
    )


def _as_json(output: Output) -> str:
    return to_json(output.items, indent=2) + "\n" if output.items else ""


def _within(nodes: Sequence[Node]) -> Iterator[Map]:
    for node in nodes:
        if isinstance(node, Map):
            yield node
            parallel = node.entries.get("parallel")
            inner = parallel.entries.get("branches") if isinstance(parallel, Map) else node.entries.get("steps")
            yield from _within(inner.items if isinstance(inner, Seq) else [])


def _refuse_cycles(steps: list[Step]) -> None:
    try:
        TopologicalSorter({step.id: [need for need, _ in step.needs] for step in steps}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        links = ", ".join(f"`{step}` waits for `{need}`" for step, need in pairwise(cycle))
        place = next(step.place for step in steps if step.id in cycle)
        raise Refused(Diagnostic("cycle", f"these steps can never start: {links}", place)) from None


def _cost_guard(limit: CostLimit | None) -> Callable[[Scope, Result], None]:
    """Every file counts into one ledger, so that a limit covers the workflows that its file runs."""

    def after_call(scope: Scope, result: Result) -> None:
        shared = scope.services.shared
        if limit:
            shared.setdefault("cost limit", limit)
        if result.state != "passed" or not (binding := limit or shared.get("cost limit")):
            return
        from headrace.workflow.actions.pipeline.costs import Ledger

        ledger = shared.setdefault("ledger", Ledger())
        before = ledger.total
        ledger.charge(result.output.json, scope.env, scope.services.log)
        if ledger.total > max(binding.max_usd, before):
            message = f"Cost limit exceeded: ${ledger.total:.4f} > ${binding.max_usd:.4f}"
            if binding.action == "stop":
                raise StepFailed(message, fatal=True)
            scope.services.log(message)

    return after_call


def load_pipeline(source: Source, passes_items: bool) -> Workflow:
    action = action_named("pipeline")
    try:
        action.check({"text": source.text})
    except BadField as bad:
        raise Refused(Diagnostic("pipeline", str(bad), help=bad.hint)) from None
    call = Call(lambda scope: action.of({"text": source.text, "passes_items": passes_items}))
    return Workflow(
        root=Step(id="pipeline", body=call, summary=f"pipeline: {source.text}"),
        printed=lambda output: output.stdout if output.metrics.get("rendered") else _as_json(output),
    )
