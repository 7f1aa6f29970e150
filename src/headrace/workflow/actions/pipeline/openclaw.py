"""Calling OpenClaw's tools and agents."""

from typing import Annotated

from msgspec import field

from headrace.workflow.actions.pipeline import remote
from headrace.workflow.actions.pipeline.command import Command, Flag, Flow, Items, read_count
from headrace.workflow.actions.pipeline.items import as_items
from headrace.workflow.actions.pipeline.jsonflags import read_json
from headrace.workflow.actions.pipeline.syntax import Invalid, Word
from headrace.workflow.actions.shell import run_program
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Value, to_json


class Invoke(Command):
    """Calls a tool of an OpenClaw gateway, and gives its result. A list gives an item for each element."""

    name = "openclaw.invoke"
    example = """openclaw.invoke --tool message --action send --args-json '{"to":"ops","message":"Done"}'"""
    side_effects = ("calls_clawd_tool",)
    repeatable = False

    tool: Annotated[str, Flag("The tool.")]
    action: Annotated[str, Flag("What the tool is to do.")]
    args_json: Annotated[Value, Flag("The tool's arguments.", read_json)] = field(default_factory=dict)
    each: Annotated[bool, Flag("Makes one call for each item. Without it, the items are dropped.")] = False
    item_key: Annotated[str, Flag("The argument that holds the item.")] = "item"
    session_key: Annotated[str, Flag("The session that the call belongs to.")] = ""
    dry_run: Annotated[bool, Flag("Asks the tool only to say what it would do.")] = False
    url: Annotated[str, Flag("The gateway. Without it, OPENCLAW_URL or CLAWD_URL.")] = ""
    token: Annotated[str, Flag("Without it, OPENCLAW_TOKEN or CLAWD_TOKEN, which go only to this machine.")] = ""

    def check(self) -> None:
        if self.each is True and not isinstance(self.args_json, dict | Word):
            raise Invalid("with `--each`, `--args-json` must be a JSON object")

    def run(self, items: Items, flow: Flow) -> Items:
        context = flow.context
        if not (gateway := self.url or remote.setting(context.env, *remote.GATEWAY_URLS)):
            raise StepFailed(f"`{self.name}` needs `--url` or OPENCLAW_URL")
        token = self.token or remote.setting(context.env, *remote.GATEWAY_TOKENS)
        if token and not self.token and not is_this_machine(gateway):
            message = f"`{self.name}` sends the token from the environment only to this machine"
            raise StepFailed(f"{message}; for another, give `--token`")
        options = {
            key: value for key, value in {"sessionKey": self.session_key, "dryRun": self.dry_run}.items() if value
        }
        results = []
        for arguments in [self.args_json | {self.item_key: item} for item in items] if self.each else [self.args_json]:
            body = {"tool": self.tool, "action": self.action, "args": arguments, **options}
            result = remote.post(self.name, remote.tools_endpoint(gateway), token, body, context)
            results += as_items(None if result is MISSING else result)
        return results


class ClawdInvoke(Invoke):
    """An older name for openclaw.invoke."""

    name = "clawd.invoke"
    example = Invoke.example.replace(Invoke.name, name)


def is_this_machine(url: str) -> bool:
    from headrace.connectors.network import is_loopback

    address = remote.split_url(url)
    # Parsers disagree about where the host begins in a URL that has a user.
    return address.username is None and is_loopback(address.hostname or "")


class Agent(Command):
    """Gives a turn to an OpenClaw agent, through the program `openclaw`. The items follow the prompt as JSON lines."""

    name = "openclaw.agent"
    example = "openclaw.agent --agent ops --prompt 'Sum up these alerts'"
    side_effects = ("calls_openclaw_agent",)
    repeatable = False

    words: list[Word]
    prompt: Annotated[Word | None, Flag("The message. Plain words do as well.", aliases=("message",))] = None
    agent: Annotated[str, Flag("The agent's id.")] = ""
    model: Annotated[str, Flag("A model in place of the agent's own.")] = ""
    session_key: Annotated[str, Flag("The session, by its key.")] = ""
    session_id: Annotated[str, Flag("The session, by its id.")] = ""
    thinking: Annotated[str, Flag("How hard the model is to think.")] = ""
    timeout: Annotated[int | None, Flag("The agent's time limit, in seconds.", read_count)] = None
    local: Annotated[bool, Flag("Runs the agent without the gateway.")] = False

    def check(self) -> None:
        self.flag_or_words("prompt", self.prompt, self.words)
        if not (self.agent or self.session_key or self.session_id):
            raise Invalid("`openclaw.agent` needs `--agent`, `--session-key` or `--session-id`")

    def run(self, items: Items, flow: Flow) -> Items:
        message = self.flag_or_words("prompt", self.prompt, self.words).text
        if items:
            message += "\n\nPipeline input (JSONL):\n" + "\n".join(map(to_json, items))
        program = remote.setting(flow.context.env, "LOBSTER_OPENCLAW_BIN") or "openclaw"
        argv = [program, "agent", "--json", "--message", message]
        for option in ("agent", "model", "session_key", "session_id", "thinking", "timeout"):
            if (value := getattr(self, option)) not in ("", None):
                argv += [f"--{option.replace('_', '-')}", str(value)]
        reply = run_program([*argv, "--local"] if self.local else argv, flow.context).json
        if not isinstance(reply, dict):
            raise StepFailed("`openclaw agent --json` did not print a JSON object")
        return [reply]
