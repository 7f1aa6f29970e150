"""Front ends. Each lowers one kind of file to a plan, and loading a plan is the whole check of the file."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from headrace.diagnostics import Diagnostic, Refused, Source
from headrace.document import Map, Node, Seq, load_text
from headrace.secrets import Secrets

if TYPE_CHECKING:
    from headrace.stream.plan import StreamPlan
    from headrace.workflow.plan import Workflow

_STREAM_KEYS = {"config", "spec", "input", "output", "pipeline"}
_DATAFLOW_KEYS = {"pipelines", "stages", "jobs"}
_LOBSTER_STEP_KEYS = {"id", "run", "command", "type", "config"}


def parse(source: Source) -> Map:
    """The document of a file in any of the formats."""
    try:
        root = load_text(source)
    except Refused as refusal:
        # Dataflows hold bare Jinja, which is not YAML.
        if not _has_jinja(source) or source.file.endswith(".lobster"):
            raise
        root = _parse_dataflow(source)
        if not (isinstance(root, Map) and is_dataflow(root)):
            raise refusal from None
    else:
        if isinstance(root, Map) and is_dataflow(root) and _has_jinja(source):
            root = _parse_dataflow(source)
    if isinstance(root, Map) and root.entries.keys() & {"steps", *_STREAM_KEYS, *_DATAFLOW_KEYS}:
        return root
    found = "empty" if root.is_null else root.kind if not isinstance(root, Map) else "not a pipeline"
    hint = "a workflow is a map with `steps`, and a stream a map with `input` and `output`, or a job with `config`"
    raise Refused(Diagnostic("unknown-format", f"the file is {found}", root.place, hint))


def _has_jinja(source: Source) -> bool:
    return "{{" in source.text or "{%" in source.text


def _parse_dataflow(source: Source) -> Node:
    from headrace.formats import dataflow

    return dataflow.parse(source)


def is_stream(root: Map) -> bool:
    return not root.entries.keys() & {"steps", *_DATAFLOW_KEYS}


def is_dataflow(root: Map) -> bool:
    if "steps" not in root.entries:
        return bool(root.entries.keys() & _DATAFLOW_KEYS)
    steps = root.entries["steps"]
    keys = {
        key for step in (steps.items if isinstance(steps, Seq) else []) if isinstance(step, Map) for key in step.entries
    }
    if keys & {"action", "params"} and "id" not in keys:
        return True
    return not keys & _LOBSTER_STEP_KEYS and not root.source.file.endswith(".lobster")


def load_stream(root: Map, variables: Mapping[str, str], overrides: Mapping[str, str]) -> StreamPlan:
    from headrace.formats import jobspec

    secrets = Secrets()
    secrets.add_named(variables)
    with secrets.masking():
        plan = jobspec.load(root, variables, overrides)
    plan.secrets = secrets
    plan.reload = partial(load_stream, root, dict(variables), dict(overrides))
    return plan


def load_workflow(root: Map) -> Workflow:
    if is_stream(root):
        hint = "run it as a step of the type `stream`"
        raise Refused(Diagnostic("unknown-format", "this is a stream, not a workflow", root.place, hint))
    if is_dataflow(root):
        from headrace.formats import dataflow

        return dataflow.load(root)
    from headrace.formats import lobster

    return lobster.load(root)
