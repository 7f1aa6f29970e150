"""From the outline to the plan. Every function hung on the plan finds its part's state in `scope.local`."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import structs

from headrace.formats.dataflow import afterwards, calls, loops, report
from headrace.formats.dataflow.adapters import DEFAULT_ACTION, SUBFLOW, adapter_named
from headrace.formats.dataflow.context import Context, fix_variables
from headrace.formats.dataflow.expressions import Constant, Mapped
from headrace.formats.dataflow.outline import KINDS, STEP, Part
from headrace.formats.dataflow.state import Run, State
from headrace.formats.dataflow.values import is_true
from headrace.workflow.actions import converted
from headrace.workflow.plan import Block, Call, Loop, Of, Scope, Step, Subflow
from headrace.workflow.results import Output, Result
from headrace.workflow.values import Value


def lower(top: Part) -> Step:
    def begin(scope: Scope) -> Scope:
        return structs.replace(scope, local=Run(scope.arguments, scope.services.conceal))

    def output(scope: Scope, results: dict[str, Result]) -> Output:
        return Output(items=[] if scope.local.latest is None else [scope.local.latest])

    return Step(id="", enter=begin, body=Block(_Lowering(top).steps(""), output=output))


class _Lowering:
    """Of one part."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._filters_items = loops.filters_items(part)

    def _state(self, scope: Scope) -> State:
        run: Run = scope.local
        return run.of(self._part)

    def _with_state[T](self, function: Callable[[State], T]) -> Of[T]:
        return lambda scope: function(self._state(scope))

    def _holds(self, option: str, scope: Scope) -> bool:
        written = self._part.options.get(option)
        return written is not None and is_true(written.evaluate(Context(self._state(scope))))

    def steps(self, id_: str) -> list[Step]:
        part = self._part
        has_condition = "condition" in part.options and not self._filters_items
        step = Step(
            id=id_,
            body=self._step_body() if part.depth == STEP else self._container_body(),
            place=part.node.place,
            name=part.name,
            summary=self._summary(),
            runs=self._runs(),
            when=self._is_wanted if has_condition else None,
            enter=self._doing(lambda scope: self._state(scope).start()),
            leave=self._leave,
            on_error=self._on_error if "ignore_fail" in part.options else None,
        )
        # The scheduler passes over a step that waits for a failure, and then later ones must find it skipped.
        return [self._bookkeeping(self._skip), step] if step.runs == "after_failure" else [step]

    def _summary(self) -> str:
        options = self._part.options
        if self._part.depth < STEP:
            return KINDS[self._part.depth]
        action = (self._part.literal("action") or "(an action chosen at run time)") if "action" in options else None
        repeat = ", for each item" if "loop" in options else ", while a test holds" if "while" in options else ""
        return f"{action or DEFAULT_ACTION}{repeat}"

    def _runs(self) -> Literal["normally", "after_failure", "always", "through"]:
        part = self._part
        if part.is_for_errors:
            # Within another such part the pipeline has failed already.
            return "always" if sum(outer.is_for_errors for outer in part.lineage()) > 1 else "after_failure"
        return "through" if _holds_error_handlers(part) else "normally"

    def _is_wanted(self, scope: Scope) -> bool:
        if self._holds("condition", scope):
            return True
        self._warn_of_skip(scope)
        return False

    def _warn_of_skip(self, scope: Scope) -> None:
        if not self._holds("skip_warning", scope):
            scope.services.log(f"{self._part.words} is skipped")

    def _skip(self, scope: Scope) -> None:
        self._state(scope).skip()
        self._warn_of_skip(scope)

    def _on_error(self, scope: Scope) -> Literal["stop", "continue"]:
        return "continue" if self._holds("ignore_fail", scope) else "stop"

    def _leave(self, scope: Scope, result: Result) -> None:
        state = self._state(scope)
        if result.state == "skipped":
            state.skip()
            return
        if self._is_one_call and state.has_started:
            calls.record_run(state, result)
        state.end(passed=result.state == "passed", error=result.error)

    @staticmethod
    def _doing(work: Of[object]) -> Of[Scope]:
        def enter(scope: Scope) -> Scope:
            work(scope)
            return scope

        return enter

    def _bookkeeping(self, work: Of[object]) -> Step:
        """A step that is never stored, so a resumed run does it again. It can fail as any step can."""
        return Step(id="", body=Block([]), place=self._part.node.place, enter=self._doing(work))

    def _container_body(self) -> Block:
        children = self._part.children
        # As a step of its own, so that when a variable fails, the `on_error` steps within still run.
        steps = [self._bookkeeping(self._with_state(fix_variables))] if "variables" in self._part.options else []
        names = Counter(child.name for child in children)
        for child in children:
            name = child.name or ""
            is_usable = name.strip("~") and names[name] == 1 and "/" not in name and not name.isdecimal()
            steps += _Lowering(child).steps("" if child.is_implied else name if is_usable else str(child.position))
        return Block(steps)

    @property
    def _is_one_call(self) -> bool:
        return self._part.depth == STEP and not self._part.options.keys() & {"loop", "while", "cache", "output"}

    def _step_body(self) -> Call | Subflow | Loop | Block:
        options = self._part.options
        if self._is_one_call:
            return self._call()
        work = Step(id="", body=self._call(), summary=self._summary(), leave=self._end_run)
        if loops.repeats(self._part):
            loop = self._loop(work)
            if not options.keys() & {"cache", "output"}:
                return loop
            work = Step(id="", body=loop, summary=self._summary())
        steps = [work, self._bookkeeping(self._with_state(afterwards.apply))]
        if (output := options.get("output")) and (not isinstance(output, Mapped) or afterwards.SHOW in output.entries):
            steps.append(self._reports())
        return Block(steps)

    def _call(self) -> Call | Subflow:
        if self._part.literal("action") != SUBFLOW:
            return Call(self._with_state(calls.action_of), self._with_state(lambda state: state.input))
        adapter = adapter_named(SUBFLOW)

        def parameter(name: str, kind: object, default: Value) -> Of[Value]:
            return lambda scope: converted(
                calls.parameters_of(self._state(scope), adapter).get(name) or default, kind, name
            )

        file = (calls.written_parameters(self._part.options.get("params"), adapter) or {}).get("file")
        known = file.value if isinstance(file, Constant) and isinstance(file.value, str) else None
        return Subflow(parameter("file", str, ""), parameter("args", dict[str, Value], {}), known)

    def _end_run(self, scope: Scope, result: Result) -> None:
        state = self._state(scope)
        calls.record_run(state, result)
        if result.state == "failed" and loops.repeats(self._part):
            scope.services.log(f"run {len(state.results) - 1} of {self._part.words} failed: {result.error}")

    def _loop(self, body: Step) -> Loop:
        options = self._part.options
        condition = options["condition"] if self._filters_items else None
        return Loop(
            # Items come one at a time, and each is in the state by then.
            items=lambda scope: loops.items(self._state(scope), condition),
            bind=lambda scope, position, item: scope,
            body=body,
            pause=lambda scope, position: loops.pause(self._state(scope)),
            keeps_going="loop" in options and self._part.literal("condition") is True,
        )

    def _reports(self) -> Step:
        """Also after a failure, which is when they help most."""
        each = Loop(
            items=self._with_state(report.showings),
            bind=lambda scope, position, showing: structs.replace(
                scope, local=partial(report.reporting, self._state(scope), showing)
            ),
            body=Step(id="", body=Call(lambda scope: scope.local(scope.env))),
        )
        return Step(id=afterwards.SHOW, body=each, summary="report what the step can see", runs="always")


def _holds_error_handlers(part: Part) -> bool:
    return any(child.is_for_errors or _holds_error_handlers(child) for child in part.children)
