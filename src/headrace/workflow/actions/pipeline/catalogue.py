"""Every command by name, and what is told about it."""

from importlib import import_module
from textwrap import dedent

from headrace.diagnostics import did_you_mean
from headrace.workflow.actions.pipeline.command import Command, Flow, Items, Parameter, parameters_of, takes_words
from headrace.workflow.actions.pipeline.syntax import Invalid
from headrace.workflow.values import Value, to_text

# Only those that a pipeline uses are imported.
COMMANDS = {
    "approve": "gates:Approve",
    "ask": "gates:Ask",
    "clawd.invoke": "openclaw:ClawdInvoke",
    "commands.list": "catalogue:ListCommands",
    "dedupe": "shaping:Dedupe",
    "diff.last": "state:DiffLast",
    "exec": "execute:Exec",
    "groupBy": "shaping:GroupBy",
    "head": "shaping:Head",
    "json": "rendering:Json",
    "llm.invoke": "llm:LlmInvoke",
    "llm_task.invoke": "llm:LlmTaskInvoke",
    "map": "templates:Map",
    "openclaw.agent": "openclaw:Agent",
    "openclaw.invoke": "openclaw:Invoke",
    "pick": "shaping:Pick",
    "sort": "shaping:Sort",
    "state.get": "state:Get",
    "state.set": "state:Set",
    "table": "rendering:Table",
    "template": "templates:Render",
    "where": "where:Where",
}
_OUT_OF_SCOPE = {
    "gog.": "run the program itself, as in `exec --json gog gmail search ...`",
    "email.triage": "sort the mail with `where` and `groupBy`, or with `llm.invoke`",
    "workflows.": "run a workflow file with a `workflow` step, or `gh` with `exec`",
}
_JSON_TYPES = {bool: "boolean", int: "number", float: "number"}


def command_named(name: str) -> type[Command]:
    if name not in COMMANDS:
        for prefix, hint in _OUT_OF_SCOPE.items():
            if name.startswith(prefix):
                raise Invalid(f"Lobster's `{name}` is out of scope for Headrace", hint)
        hint = did_you_mean(name, COMMANDS) or f"to run a program, write `exec {name}`"
        raise Invalid(f"there is no pipeline command `{name}`", hint)
    module, _, class_name = COMMANDS[name].partition(":")
    command: type[Command] = getattr(import_module(f"{__package__}.{module}"), class_name)
    return command


class ListCommands(Command):
    """Gives an item for each command, with a schema of its flags."""

    name = example = "commands.list"

    def run(self, items: Items, flow: Flow) -> Items:
        return [_entry(command_named(name)) for name in COMMANDS]


def _entry(command: type[Command]) -> Value:
    parameters = parameters_of(command)
    properties = {parameter.name: _schema(parameter) for parameter in parameters}
    if takes_words(command):
        properties["_"] = {"type": "array", "items": {"type": "string"}}
    required = [parameter.name for parameter in parameters if parameter.field.required]
    return {
        "name": command.name,
        "description": _description(command).partition("\n")[0],
        "argsSchema": {"type": "object", "properties": properties, "required": required},
        "examples": [command.example],
        "sideEffects": list(command.side_effects),
    }


def _schema(parameter: Parameter) -> Value:
    schema = {"type": _JSON_TYPES.get(parameter.type, "string"), "description": parameter.flag.help}
    return schema | {"default": parameter.field.default} if _default(parameter) else schema


def _default(parameter: Parameter) -> str:
    default = parameter.field.default
    return to_text(default) if type(default) in (str, int) else ""


def _description(command: type[Command]) -> str:
    return dedent(command.__doc__ or "").strip()


def manual(command: type[Command]) -> str:
    flags = {}
    for parameter in parameters_of(command):
        default = f" By default {_default(parameter)}." if _default(parameter) else ""
        note = " Required." if parameter.field.required else default
        flags[f"--{parameter.name}{'' if parameter.type is bool else ' VALUE'}"] = parameter.flag.help + note
    width = max(map(len, flags), default=0)
    table = "\n".join(f"  {flag:{width}}  {text}" for flag, text in flags.items())
    return "\n\n".join(filter(None, (f"{command.name}: {_description(command)}", f"  {command.example}", table))) + "\n"
