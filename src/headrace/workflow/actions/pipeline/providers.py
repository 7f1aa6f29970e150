"""The ways to reach a model: an HTTP adapter, or the `llm-task` tool of an OpenClaw gateway."""

from typing import Self

import msgspec
from msgspec import UNSET, Struct, UnsetType

from headrace.workflow.actions.pipeline import remote
from headrace.workflow.context import StepContext
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING, Value, follow, to_json

# The variables that hold each one's URL and token, in the order in which one is looked for.
_SETTINGS = {
    "pi": (("LOBSTER_PI_LLM_ADAPTER_URL",), ("LOBSTER_PI_LLM_ADAPTER_TOKEN",)),
    "openclaw": (remote.GATEWAY_URLS, remote.GATEWAY_TOKENS),
    "http": (("LOBSTER_LLM_ADAPTER_URL",), ("LOBSTER_LLM_ADAPTER_TOKEN",)),
}


class _Output(Struct):
    text: str | UnsetType = UNSET
    format: str | UnsetType = UNSET


class _Usage(Struct, rename="camel"):
    input_tokens: float = 0
    output_tokens: float = 0


class _Result(Struct, rename="camel"):
    """What an adapter's result must be like."""

    output: _Output
    usage: _Usage | UnsetType = UNSET
    run_id: str = ""
    model: str = ""
    prompt: str = ""
    status: str = ""
    warnings: list[str] = []
    metadata: dict[str, Value] = {}
    diagnostics: dict[str, Value] = {}


class Provider(Struct):
    name: str
    url: str
    token: str

    @classmethod
    def find(cls, name: str, token: str, context: StepContext) -> Self:
        """Without a name, the first that has a URL."""
        urls = {known: remote.setting(context.env, *variables) for known, (variables, _) in _SETTINGS.items()}
        name = name.lower() or next((known for known, url in urls.items() if url), "")
        if not name:
            variables = ", ".join(variables[0] for variables, _ in _SETTINGS.values())
            raise StepFailed(f"there is no provider of models; set one of {variables}", repeatable=False)
        if name not in urls:
            raise StepFailed(f"the provider must be one of {', '.join(urls)}", repeatable=False)
        return cls(name, urls[name], token or remote.setting(context.env, *_SETTINGS[name][1]))

    def call(self, command: str, request: dict[str, Value], context: StepContext) -> dict[str, Value]:
        if not self.url:
            raise StepFailed(f"the provider `{self.name}` needs {_SETTINGS[self.name][0][0]}", repeatable=False)
        ask = self._ask_gateway if self.name == "openclaw" else self._ask_adapter
        return ask(command, request, context)

    def _ask_adapter(self, command: str, request: dict[str, Value], context: StepContext) -> dict[str, Value]:
        address = remote.split_url(self.url)
        url = address._replace(path="/invoke").geturl() if address.path in ("", "/") else self.url
        result: dict[str, Value] = remote.post(command, url, self.token, request, context)
        try:
            msgspec.json.decode(to_json(result), type=_Result)
        except msgspec.DecodeError as error:
            raise StepFailed(f"`{command}` got a reply of the wrong shape: {error}") from None
        return result

    def _ask_gateway(self, command: str, request: dict[str, Value], context: StepContext) -> dict[str, Value]:
        prompt = request["prompt"]
        if "outputSchema" in request:
            prompt += f"\n\nReturn JSON matching this JSON Schema: {to_json(request['outputSchema'])}"
        if "retryContext" in request:
            prompt += f"\n\nCorrect the previous validation failure: {to_json(request['retryContext'])}"
        names = {"artifacts": "input", "model": "model", "temperature": "temperature", "maxOutputTokens": "maxTokens"}
        arguments = {"prompt": prompt} | {theirs: request[ours] for ours, theirs in names.items() if ours in request}
        body = {"tool": "llm-task", "action": "invoke", "args": arguments}
        details = follow(remote.post(command, remote.tools_endpoint(self.url), self.token, body, context), ["details"])
        if (data := follow(details, ["json"])) is MISSING:
            raise StepFailed(f"`{command}` got no `details.json` from the tool `llm-task`")
        output = {"format": "json", "text": to_json(data), "data": data}
        return {"prompt": request["prompt"], "model": details.get("model"), "output": output}
