"""What can be told before a run.

A mistake in the file's shape is an error. An unknown action, a wrong parameter, a bad template or a name that leads
nowhere is a warning: it fails its step only when that is reached, and `ignore_fail` may be there to allow for it.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from msgspec import Struct

from headrace.diagnostics import did_you_mean
from headrace.document import BadField, Binder, Map, Node, Seq
from headrace.formats.dataflow import context, loops
from headrace.formats.dataflow.adapters import DEFAULT_ACTION, Adapter, adapter_named
from headrace.formats.dataflow.afterwards import PROMOTE, SHOW, Caching, requests
from headrace.formats.dataflow.calls import written_parameters
from headrace.formats.dataflow.expressions import Constant, Expression, Mapped, Templated, keys_of
from headrace.formats.dataflow.mentions import Mention, mentions, walk
from headrace.formats.dataflow.outline import KINDS, LEVELS, STEP, Part, check_keys
from headrace.formats.dataflow.report import Showing
from headrace.formats.dataflow.state import Run
from headrace.workflow.actions import action_named
from headrace.workflow.results import StepFailed


class Checker:
    """Walks the parts in the order in which they would run, with a run in which nothing happens."""

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._run = Run({}, lambda secret: None)
        # What the steps so far may have made variables of their job. None if that could be anything.
        self._promoted: set[str] | None = set()

    def check(self, part: Part) -> None:
        self._run.of(part).start()
        expressions = [value for name, value in part.options.items() if name != "params"]
        if part.depth == STEP:
            self._check_options(part)
            expressions += self._check_call(part)
        else:
            self._promoted = set()
        for whole in expressions:
            self._check_templates(whole)
            for mention in mentions(whole):
                self._check_mention(part, mention)
        if isinstance(loop := part.options.get("loop"), Constant) and isinstance(loop.value, str) and loop.value:
            self._check_mention(part, Mention(loop.node, loop.value.strip().split(".")))
        self._note_promotions(part)
        for child in part.children:
            self.check(child)

    @contextmanager
    def _reporting(self, report: Callable[[Node, str, str], object], node: Node, code: str) -> Iterator[None]:
        try:
            yield
        except StepFailed as failure:
            report(node, code, str(failure))

    def _check_options(self, step: Part) -> None:
        options, binder = step.options, self._binder
        if isinstance(pause := options.get("pause"), Constant):
            with self._reporting(binder.error, pause.node, "bad-value"):
                loops.seconds(pause.value)
        if cache := options.get("cache"):
            self._check_requests(cache, Caching, "cache")
        if isinstance(output := options.get("output"), Mapped):
            check_keys(output.node, keys_of(output.node, binder), (PROMOTE, SHOW), "`output`", binder)
            if SHOW in output.entries:
                self._check_requests(output.entries[SHOW], Showing, SHOW)
        elif output and (isinstance(output, Constant) or isinstance(output.node, Seq)):
            hint = "the text to print goes in `params`"
            binder.error(output.node, "wrong-type", f"`output` must be a map, but is {output.node.kind}", hint)

    def _check_requests(self, whole: Expression, schema: type[Struct], option: str) -> None:
        binder, known = self._binder, schema.__struct_fields__
        for node in whole.node.items if isinstance(whole.node, Seq) else [whole.node]:
            if not isinstance(node, Map):
                continue
            names = keys_of(node, binder)
            check_keys(node, names, known, f"`{option}`", binder)
            if not names.keys() <= set(known):
                return
            if schema is Caching and "alias" not in names:
                binder.error(node, "missing-field", "`cache` needs the key `alias`")
                return
        if isinstance(whole, Constant):
            with self._reporting(binder.error, whole.node, "bad-value"):
                requests(whole.value, schema, option)

    def _check_call(self, step: Part) -> Collection[Expression]:
        """Gives the parameters that will be rendered."""
        action, params = step.options.get("action"), step.options.get("params")
        if action is None or isinstance(action, Constant):
            with self._reporting(self._binder.warn, action.node if action else step.node, "unknown-action"):
                adapter = adapter_named(action.value if action else DEFAULT_ACTION)
                if (written := written_parameters(params, adapter)) is not None:
                    self._check_parameters(step, adapter, written)
                    return written.values()
        return [params] if params else []

    def _check_parameters(self, step: Part, adapter: Adapter, written: dict[str, Expression]) -> None:
        def node_of(name: str) -> Node:
            return written[name].node if name in written else step.node

        for name, fault in adapter.faults(written).items():
            self._binder.warn(node_of(name), "unknown-field" if name in written else "missing-field", fault)
        if adapter.is_direct:
            try:
                action_named(adapter.action).check({n: v.value for n, v in written.items() if isinstance(v, Constant)})
            except BadField as bad:
                self._binder.error(node_of(bad.field), "bad-value", str(bad), bad.hint)

    def _check_templates(self, whole: Expression) -> None:
        for part in walk(whole):
            if isinstance(part, Templated):
                from headrace.formats.dataflow import templates

                with self._reporting(self._binder.warn, part.node, "bad-template"):
                    templates.check(part.template)

    def _check_mention(self, part: Part, mention: Mention) -> None:
        name = mention.path[0]
        if mention.is_optional or name == "kwargs" or (name not in LEVELS and self._may_be_variable(part, name)):
            return
        if name in context.LEVEL_WORDS and (name in LEVELS or mention.path[1:]):
            self._check_reference(part, mention)
            return
        hint = did_you_mean(name, _variable_names(part)) or f"if it comes from the command line, write `kwargs.{name}`"
        self._binder.warn(mention.node, "unresolved-name", f"no variable `{name}` is defined here", hint)

    def _may_be_variable(self, part: Part, name: str) -> bool:
        if name == "item" and ("loop" in part.options or part.depth < STEP):
            return True
        written = [outer.options["variables"] for outer in part.lineage() if "variables" in outer.options]
        is_defined = any(not isinstance(variables, Mapped) or name in variables.entries for variables in written)
        return is_defined or self._promoted is None or name in self._promoted

    def _check_reference(self, part: Part, mention: Mention) -> None:
        """As far as the levels go: what is in a step's data, only a run can tell."""
        first, *keys = mention.path
        # Which job a pipeline's or a stage's variable means by `steps` depends on where it is used.
        if context.LEVEL_WORDS[first] > part.depth:
            return
        found, text = context.Context(self._run.of(part))(first), ".".join(mention.path)
        for key in keys:
            if not isinstance(found, context.Level | context.Node):
                return
            if key not in found:
                if not hasattr(found, key):
                    message = f"`{text}` leads nowhere: there is no `{key}`"
                    self._binder.warn(mention.node, "unresolved-name", message, did_you_mean(key, found))
                return
            if isinstance(found := found[key], context.Node) and part.depth == STEP:
                target = context.state_of(found)
                if not target.has_started and "variables" not in keys:
                    message = f"`{text}` refers to a {KINDS[target.part.depth]} that has not run by then"
                    self._binder.warn(mention.node, "later-step", message, "move this step after it")
                    return

    def _note_promotions(self, step: Part) -> None:
        output = step.options.get("output")
        if self._promoted is None or not output or (isinstance(output, Mapped) and PROMOTE not in output.entries):
            return
        params, variables = step.options.get("params"), step.options.get("variables")
        data = params.entries.get("data") if isinstance(params, Mapped) else None
        is_plain_set = step.literal("action") in ("set", "stdout.set") and "cache" not in step.options
        sources = [source.node for source in (data, variables) if source]
        if is_plain_set and data and all(isinstance(node, Map) for node in sources):
            self._promoted |= {name for node in sources for name in keys_of(self._binder.map(node), self._binder)}
        else:
            self._promoted = None


def _variable_names(part: Part) -> Iterator[str]:
    for outer in part.lineage():
        if isinstance(variables := outer.options.get("variables"), Mapped):
            yield from variables.entries
