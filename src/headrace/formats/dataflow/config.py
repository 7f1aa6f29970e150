"""Config files, as `-cf` names them."""

import os

from headrace.document import Binder, Map, Scalar, read_source
from headrace.formats.dataflow.context import Context, definitions
from headrace.formats.dataflow.expressions import mapped
from headrace.formats.dataflow.outline import LEVELS, SHARED_KEYS, Part, check_keys
from headrace.formats.dataflow.state import Run
from headrace.formats.dataflow.syntax import parse
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Value


def read_config(path: str) -> tuple[dict[str, Value], str | None]:
    """The file's variables, and the path of the flow that it names."""
    root, binder = parse(read_source(path)), Binder(None)

    def read() -> tuple[dict[str, Value], str | None]:
        written = binder.map(root)
        check_keys(
            written, {key: key for key in written.entries}, ("dataflow", *SHARED_KEYS, *LEVELS), "the file", binder
        )
        return _variables(written, binder), _flow(written, path, binder)

    return binder.finish(read)[0]


def _variables(root: Map, binder: Binder) -> dict[str, Value]:
    if "variables" not in root.entries:
        return {}
    with binder.within("variables"):
        written = mapped(binder.map(root.entries["variables"]), binder)
    state = Run({}, lambda secret: None).of(Part(root, 0, None, options={"variables": written}))
    for name, (_, definition) in definitions(state).items():
        try:
            state.variables[name] = Context(state).variable(state, name)
        except StepFailed as failure:
            binder.error(definition.node, "bad-value", str(failure))
    # Plain text, as that is all that a resumed run gets back.
    return {name: str(value) if isinstance(value, str) else value for name, value in state.variables.items()}


def _flow(root: Map, path: str, binder: Binder) -> str | None:
    if (flow := root.entries.get("dataflow")) is None or flow.is_null:
        return None
    with binder.within("dataflow"):
        return os.path.join(os.path.dirname(path), binder.expect(flow, Scalar, "the path of a file").text)
