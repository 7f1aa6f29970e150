"""Checking and running a whole pipeline."""

from contextlib import suppress
from functools import partial

from headrace.document.binding import BadField
from headrace.workflow.actions.pipeline.catalogue import command_named
from headrace.workflow.actions.pipeline.command import Command, Flow, Items
from headrace.workflow.actions.pipeline.items import as_items, one_or_all
from headrace.workflow.actions.pipeline.syntax import Invalid, is_unknown, stages_of
from headrace.workflow.context import StepContext
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Spliced, Value, parse_json, parts_of, to_text


def check(text: str) -> None:
    if isinstance(text, Spliced) and any(map(is_unknown, text.parts)) and not any(map(is_unknown, parts_of(text))):
        # The whole pipeline is a value, and will be read when there is one.
        return
    try:
        _commands(text, loading=True)
    except Invalid as invalid:
        raise BadField("text", invalid.message, invalid.hint) from None


def run(text: str, context: StepContext, passes_items: bool) -> Output:
    flow = Flow(context=context, passes_items=passes_items)
    try:
        items = _run_stages(_commands(text), flow)
    except Invalid as invalid:
        raise StepFailed(str(invalid), repeatable=False) from None
    return _output(items, flow)


def _commands(text: str, *, loading: bool = False) -> list[Command]:
    commands = []
    for name, *words in stages_of(text, loading=loading):
        if name.holes:
            raise Invalid("a stage's command must be written out, and cannot come from a value")
        commands.append(command_named(name.text).of(words, loading=loading))
    return commands


def _run_stages(commands: list[Command], flow: Flow) -> Items:
    context = flow.context
    items = [] if context.input is None or context.input is MISSING else as_items(context.input)
    last_gate = max((position for position, command in enumerate(commands) if command.asks), default=0)
    for position, command in enumerate(commands):
        context.cancellation.check()
        flow.position = position
        if not command.repeatable:
            context.forbid_retry()
        work = partial(_run_stage, command, items, flow)
        # After a pause the step starts over, so what comes before a gate is taken from the journal.
        journaled = position < last_gate and not command.asks
        items, flow.rendered, flow.deferred = context.once(f"stage {position}", work) if journaled else work()
    return items


def _run_stage(command: Command, items: Items, flow: Flow) -> list[Value]:
    try:
        return [command.run(items, flow), flow.rendered, flow.deferred]
    except RecursionError:
        raise StepFailed(f"an item is nested too deeply for `{command.name}`", repeatable=False) from None


def _output(items: Items, flow: Flow) -> Output:
    data = one_or_all(items) if items else MISSING
    if flow.rendered is None:
        text = "\n".join(items) if all(isinstance(item, str) for item in items) else to_text(data)
        return Output(text=text, data=data, items=items, deferred=flow.deferred)
    if not items:
        with suppress(ValueError):
            data = parse_json(flow.rendered)
    return Output(text=flow.rendered, data=data, items=items, deferred=flow.deferred, metrics={"rendered": 1})
