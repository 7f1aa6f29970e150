"""One run of a step: its action and parameters, and the record of what came of it."""

from contextlib import suppress

from headrace.document.scalars import plain
from headrace.formats.dataflow.adapters import DEFAULT_ACTION, SUBFLOW, Adapter, Parameters, adapter_named
from headrace.formats.dataflow.context import Context
from headrace.formats.dataflow.expressions import Constant, Expression, Mapped, Reference, Templated
from headrace.formats.dataflow.state import State
from headrace.workflow.actions import Action
from headrace.workflow.results import Result, StepFailed
from headrace.workflow.values import MISSING, Value

_METRIC = "rvrdata.dataflow.action."


def adapter_of(step: State) -> Adapter:
    action = step.part.options.get("action")
    return adapter_named(action.evaluate(Context(step)) if action else DEFAULT_ACTION)


def written_parameters(params: Expression | None, adapter: Adapter) -> dict[str, Expression] | None:
    """Each parameter's expression, or None if only a run can tell whether `params` is a map."""
    if params is None or adapter.signature is None:
        return {}
    if isinstance(params, Reference) or (isinstance(params, Templated) and not params.is_quoted):
        return None
    entries = params.entries if isinstance(params, Mapped) else {adapter.parameters[0]: params}
    return {name: _as_written(value) if name in adapter.verbatim else value for name, value in entries.items()}


def _as_written(value: Expression) -> Expression:
    return value if isinstance(value, Reference) else Constant(value.node, plain(value.node))


def parameters_of(step: State, adapter: Adapter) -> Parameters:
    params, context = step.part.options.get("params"), Context(step)
    if (written := written_parameters(params, adapter)) is not None:
        given = {name: value.evaluate(context) for name, value in written.items()}
    else:
        assert params
        whole = params.evaluate(context)
        given = dict(whole) if isinstance(whole, dict) else {adapter.parameters[0]: whole}
    if faults := adapter.faults(given):
        raise StepFailed("; ".join(faults.values()), repeatable=False)
    return given


def action_of(step: State) -> Action:
    """The step's input is set aside in its state, so that the parameters are rendered once."""
    step.has_called = True
    adapter = adapter_of(step)
    if adapter.name == SUBFLOW:
        raise StepFailed(f"`{SUBFLOW}` must be written out, not come from a template or a reference", repeatable=False)
    parameters = parameters_of(step, adapter)
    step.input = parameters.pop("input", MISSING)
    return adapter.call(parameters)


def record_run(step: State, result: Result) -> None:
    response: Value = MISSING
    metrics = {"duration": result.seconds, "fail_count": int(result.state == "failed")}
    # An action that is unknown has failed the run already.
    with suppress(StepFailed):
        adapter = adapter_of(step)
        response = adapter.response(result.output)
        metrics |= {f"{adapter.name.removeprefix('stdout.')}.{key}": n for key, n in result.output.metrics.items()}
        if adapter.echoes and not step.has_called and result.state == "passed":
            # The journal keeps text, but not which parts of it are values. A later command must still know that.
            again = parameters_of(step, adapter).get(adapter.echoes)
            response = again if again == response else response
    if response is not MISSING:
        step.data = response
    step.results.append(None if response is MISSING else response)
    step.metrics.append({_METRIC + key: figure for key, figure in metrics.items()})
    step.has_called = False
