"""Front ends. Each lowers one kind of file to a plan, and loading a plan is the whole check of the file."""

from collections.abc import Mapping
from functools import partial

from headrace.diagnostics import Diagnostic, Refused, Source
from headrace.document import Map, load_text
from headrace.formats import jobspec
from headrace.stream.plan import StreamPlan

_WORKFLOW_KEYS = ("steps", "pipelines", "stages", "jobs")


def load_plan(source: Source, variables: Mapping[str, str], overrides: Mapping[str, str]) -> StreamPlan:
    root = load_text(source)
    if isinstance(root, Map) and jobspec.recognises(root):
        plan = jobspec.load(root, variables, overrides)
        plan.reload = partial(load_plan, source, dict(variables), dict(overrides))
        return plan
    if isinstance(root, Map) and any(key in root.entries for key in _WORKFLOW_KEYS):
        raise Refused(Diagnostic("unsupported", "this is a workflow, and Headrace runs only streams", root.place))
    found = "empty" if root.is_null else root.kind if not isinstance(root, Map) else "not a pipeline"
    hint = "a stream is a map with `input`, `pipeline` and `output`, or a job with `name`, `type` and `config`"
    raise Refused(Diagnostic("unknown-format", f"the file is {found}", root.place, hint))
