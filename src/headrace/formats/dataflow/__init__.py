"""Bridge dataflows: pipelines, stages, jobs and steps, with Jinja in their values."""

from headrace.document import Binder, Map
from headrace.formats.dataflow.checks import Checker
from headrace.formats.dataflow.config import read_config
from headrace.formats.dataflow.lowering import lower
from headrace.formats.dataflow.outline import Part, outline
from headrace.formats.dataflow.syntax import parse
from headrace.workflow.plan import Workflow

__all__ = ["load", "parse", "read_config"]


def load(root: Map) -> Workflow:
    """Raises `Refused` with every mistake in the file."""
    binder = Binder(None)

    def read() -> Part:
        Checker(binder).check(top := outline(root, binder))
        return top

    top, warnings = binder.finish(read)
    named = top if top.name or "pipelines" in root.entries else top.children[0]
    return Workflow(root=lower(top), name=named.name or "", warnings=warnings)
