"""The actions that a dataflow can name, in terms of those that every format shares."""

from collections.abc import Callable, Mapping
from functools import cache, partial

from msgspec import Struct

from headrace.diagnostics import did_you_mean
from headrace.formats.dataflow.http import REQUEST_PARAMETERS, request
from headrace.formats.dataflow.values import is_true
from headrace.workflow.actions import Action, action_named
from headrace.workflow.results import Output, StepFailed
from headrace.workflow.values import MISSING, Hole, Spliced, Value, parts_of, to_text

DEFAULT_ACTION = "stdout.output"
SUBFLOW = "workflow.run"

type Parameters = dict[str, Value]


def _any_response(output: Output) -> Value:
    if output.data is not MISSING:
        return output.data
    return next((given for given in (output.items, output.text) if given is not None), MISSING)


class Adapter(Struct, kw_only=True):
    name: str
    # The shared action that does the work. A sub-workflow has none, as the scheduler runs it.
    action: str = ""
    # Those that must be given end in `*`. None means that they are not even looked at.
    signature: str | None
    # From the dataflow's parameters to the shared action's.
    translate: Callable[[Parameters], Parameters] = dict
    # MISSING if the run gave none.
    response: Callable[[Output], Value] = _any_response
    # The parameter that the response merely repeats.
    echoes: str | None = None
    # Its parameters are the shared action's own, and `input`.
    is_direct: bool = False

    @property
    def parameters(self) -> list[str]:
        return (self.signature or "").replace("*", "").split()

    @property
    def verbatim(self) -> tuple[str, ...]:
        return action_named(self.action).verbatim if self.is_direct else ()

    def faults(self, given: Mapping[str, Value]) -> dict[str, str]:
        """What is wrong with the names of these parameters, by name."""
        known, faults = self.parameters, {}
        for name in given:
            if name not in known:
                hint = did_you_mean(str(name), known) or f"it takes {', '.join(f'`{each}`' for each in known)}"
                faults[name] = f"`{self.name}` has no parameter `{name}`; {hint}"
        for name in (self.signature or "").split():
            if name.endswith("*") and name[:-1] not in given:
                faults[name[:-1]] = f"`{self.name}` needs the parameter `{name[:-1]}`"
        return faults

    def call(self, parameters: Parameters) -> Action:
        return action_named(self.action).of(self.translate(parameters))


def _renamed(parameters: Parameters, **names: str) -> Parameters:
    return {names.get(name, name): value for name, value in parameters.items()}


def _console(parameters: Parameters) -> Parameters:
    output = parameters.get("output", "")
    return {"text": output if isinstance(output, str) else str(output), "silent": is_true(parameters.get("silent"))}


_JSON_KEYWORDS = "skipkeys ensure_ascii check_circular allow_nan indent separators sort_keys"


def _file(action: str, parameters: Parameters) -> Parameters:
    format_, operation = action.split(".")
    given = ({"delimiter": ","} if format_ == "csv" else {}) | _renamed(parameters, filename="path")
    given["path"] = _with_own_folder(given["path"])
    # YAML is always read safely, whichever loader is asked for.
    given.pop("typ", None)
    mode = to_text(given.pop("mode", None) or "w")
    if mode.rstrip("tb+") not in ("w", "a"):
        raise StepFailed("`mode` must be `w` or `a`", repeatable=False)
    if (key := given.pop("key", None)) is not None:
        given["data"] = {to_text(key): given["data"]}
    options = {name: given.pop(name) for name in [*_JSON_KEYWORDS.split(), "strict"] if name in given}
    return given | {"format": format_, "operation": "append" if mode[0] == "a" else operation, "options": options}


def _with_own_folder(path: Value) -> Value:
    """In `{{ folder }}/name`, what the author wrote in the variable is the folder that values cannot climb out of."""
    if not isinstance(path, Spliced):
        return path
    first, *rest = parts_of(path) or ("",)
    while isinstance(first, Hole) and isinstance(first.value, Spliced):
        first, *rest = *(first.value.parts or ("",)), *rest
    return Spliced([first, *rest])


def _shell_response(output: Output) -> Value:
    if output.exit_code is None:
        return MISSING
    parsed = None if output.json is MISSING else output.json
    return {"stdout": output.stdout, "stderr": output.stderr, "exit_code": output.exit_code, "json": parsed}


_FILES = {
    "json.read": "filename* strict",
    "json.write": f"filename* data* key mode {_JSON_KEYWORDS}",
    "yaml.read": "filename* typ",
    "yaml.write": "filename* data* mode",
    "csv.read": "filename* delimiter fieldnames",
    "csv.write": "filename* data* delimiter fieldnames mode",
    "txt.read": "filename*",
    "txt.write": "filename* data* mode",
}
_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")

_ADAPTERS = [
    Adapter(name=DEFAULT_ACTION, action="console", signature="output silent", translate=_console, echoes="output"),
    Adapter(
        name="stdout.set",
        action="set",
        signature="data silent",
        translate=lambda given: {"value": given.get("data")},
        echoes="data",
    ),
    Adapter(name="stdout.force_pass", action="set", signature=None, translate=lambda given: {"value": None}),
    Adapter(name="stdout.force_fail", action="fail", signature=None),
    *(
        Adapter(name=name, action="file", signature=f"{signature} encoding", translate=partial(_file, name))
        for name, signature in _FILES.items()
    ),
    *(
        Adapter(
            name=f"requests.{method}", action="http", signature=REQUEST_PARAMETERS, translate=partial(request, method)
        )
        for method in _METHODS
    ),
    Adapter(
        name="rvrsql.execute",
        action="sql",
        signature="database_url* sql_statement* parameters",
        translate=partial(_renamed, database_url="url", sql_statement="statement"),
    ),
    Adapter(
        name="email.send",
        action="email",
        signature="host* port sender* to* cc bcc subject* body subtype attach username password secure ca_file",
    ),
    Adapter(name=SUBFLOW, signature="file* args"),
]
_BY_NAME = {adapter.name: adapter for adapter in _ADAPTERS}
_DIRECT = {
    "jq.transform": "transform",
    "pipeline.run": "pipeline",
    "python.call": "python",
    "shell.run": "shell",
    "stream.run": "stream",
    "template.render": "template",
}
_ALIASES = {"": "stdout", "smtp": "email", "text": "txt"}


def adapter_named(written: Value) -> Adapter:
    group, _, verb = to_text(written).strip().rpartition(".")
    name = f"{_ALIASES.get(group, group)}.{verb}"
    if name in _DIRECT:
        return _direct(name)
    if name not in _BY_NAME:
        known = [each if group else each.removeprefix("stdout.") for each in (*_BY_NAME, *_DIRECT)]
        hint = did_you_mean(to_text(written), known)
        raise StepFailed(f"there is no action `{to_text(written)}`{f'; {hint}' if hint else ''}", repeatable=False)
    return _BY_NAME[name]


@cache
def _direct(name: str) -> Adapter:
    action = _DIRECT[name]
    names = [f"{key}*" if field.required else key for key, field in action_named(action).parameters().items()]
    response = _shell_response if action == "shell" else _any_response
    return Adapter(name=name, action=action, signature=" ".join([*names, "input"]), response=response, is_direct=True)
