"""Asking a model, with a cache of its answers and a check of their shape.

Cache keys and files are Lobster's, so that an answer that was paid for there is not paid for again.
"""

from datetime import UTC, datetime
from math import isfinite
from typing import Annotated, ClassVar

from headrace.workflow.actions.pipeline import storage
from headrace.workflow.actions.pipeline.command import Command, Flag, Flow, Items, read_count
from headrace.workflow.actions.pipeline.filters import timestamp
from headrace.workflow.actions.pipeline.items import count, identity, loose_number
from headrace.workflow.actions.pipeline.jsonflags import read_list, read_object, read_schema
from headrace.workflow.actions.pipeline.providers import Provider
from headrace.workflow.actions.pipeline.remote import setting
from headrace.workflow.actions.pipeline.syntax import Word
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Value, follow, to_text

type Request = dict[str, Value]


def _read_temperature(word: Word) -> float:
    if not word.text.strip() or not isfinite(number := loose_number(word.text)):
        raise ValueError("a number")
    return number


class LlmInvoke(Command):
    """Asks a model, with the items as its artifacts. The answer is at output.data or output.text of the one item."""

    name = "llm.invoke"
    example = """llm.invoke --prompt 'Rate each ticket' --output-schema '{"type":"array"}'"""
    side_effects = ("calls_llm",)
    default_provider: ClassVar[str] = ""
    # What a fresh answer gives as its source, if not the provider.
    source: ClassVar[str] = ""

    words: list[Word]
    prompt: Annotated[Word | None, Flag("What is asked. Plain words do as well.")] = None
    provider: Annotated[str, Flag("pi, openclaw or http. Without it, LOBSTER_LLM_PROVIDER.")] = ""
    model: Annotated[str, Flag("Without it, LOBSTER_LLM_MODEL, or the provider's choice.")] = ""
    token: Annotated[str, Flag("A bearer token in place of the provider's variable.")] = ""
    output_schema: Annotated[Value, Flag("A JSON Schema that output.data must meet.", read_schema)] = None
    max_validation_retries: Annotated[int | None, Flag("Further calls if it does not. Usually 1.", read_count)] = None
    temperature: Annotated[float | None, Flag("The sampling temperature.", _read_temperature)] = None
    max_output_tokens: Annotated[int | None, Flag("The longest answer.", read_count)] = None
    artifacts_json: Annotated[Value, Flag("A list of artifacts to follow the items.", read_list)] = ()
    metadata_json: Annotated[Value, Flag("An object for the adapter.", read_object)] = None
    schema_version: Annotated[str, Flag("Part of the cache key. Usually v1.")] = ""
    state_key: Annotated[str, Flag("Also keeps the answer in the state, under this key.")] = ""
    refresh: Annotated[bool, Flag("Asks even if there is a stored answer.")] = False
    disable_cache: Annotated[bool, Flag("Neither reads nor writes the cache.")] = False

    def check(self) -> None:
        self.flag_or_words("prompt", self.prompt, self.words)

    def run(self, items: Items, flow: Flow) -> Items:
        env = flow.context.env
        name = self.provider or setting(env, "LOBSTER_LLM_PROVIDER") or self.default_provider
        provider = Provider.find(name, self.token, flow.context)
        request = self._request(items, flow)
        key = _cache_key(provider, request)
        files = {}
        if state_key := self.state_key or setting(env, "LOBSTER_RUN_STATE_KEY"):
            files["run_state"] = storage.state_file(state_key, flow)
        if not self.disable_cache:
            files["cache"] = storage.cache_file(self.name, key, flow)
        if not (self.refresh or _option("FORCE_REFRESH", flow).lower() in ("1", "true", "yes")):
            for source, path in files.items():
                if stored := _stored_answer(path, key, flow):
                    return [stored | {"source": source, "cached": True, "replayed": True}]
        answer = self._answer(provider, request, key, flow)
        record = {"cacheKey": key, "items": [answer], "storedAt": answer["createdAt"]}
        for source, path in files.items():
            try:
                storage.save(path, record if source == "cache" else {"type": self.name, "version": 1} | record, flow)
            except StepFailed as failure:
                # The answer is paid for, so it is not thrown away.
                flow.context.log(str(failure))
        return [answer]

    def _request(self, items: Items, flow: Flow) -> Request:
        if not (prompt := self.flag_or_words("prompt", self.prompt, self.words).text).strip():
            raise StepFailed(f"the prompt of `{self.name}` is empty", repeatable=False)
        artifacts = [_artifact(item) for item in (*items, *self.artifacts_json)]
        request = {
            "prompt": prompt,
            "model": self.model or _option("MODEL", flow) or None,
            "artifacts": artifacts,
            "artifactHashes": [_hash(artifact) for artifact in artifacts],
            "metadata": self.metadata_json,
            "outputSchema": self.output_schema,
            "schemaVersion": self.schema_version or _option("SCHEMA_VERSION", flow) or "v1",
            "maxOutputTokens": self.max_output_tokens,
            "temperature": self.temperature,
        }
        return {name: value for name, value in request.items() if value is not None}

    def _answer(self, provider: Provider, request: Request, key: str, flow: Flow) -> Value:
        result, attempts = self._valid_result(provider, request, flow)
        output = result["output"]
        return {
            "kind": self.name,
            "runId": result.get("runId"),
            "prompt": result.get("prompt"),
            "model": result.get("model"),
            "schemaVersion": request["schemaVersion"],
            "status": result.get("status", "completed"),
            "cacheKey": key,
            "artifactHashes": request["artifactHashes"],
            "output": {
                "format": output.get("format", "text" if output.get("data") in (None, 0, "") else "json"),
                "text": output.get("text"),
                "data": output.get("data"),
            },
            **{name: result.get(name) for name in ("usage", "metadata", "warnings", "diagnostics")},
            "createdAt": timestamp(datetime.now(UTC)),
            "source": self.source or provider.name,
            "cached": False,
            "attemptCount": attempts,
        }

    def _valid_result(self, provider: Provider, request: Request, flow: Flow) -> tuple[Value, int]:
        """With the number of calls that it took."""
        if self.output_schema is None:
            return provider.call(self.name, request, flow.context), 1
        from headrace.workflow.actions.pipeline.schemas import Schema

        schema = Schema(self.output_schema)
        for attempt in range(1, self._retries(flow) + 2):
            result = provider.call(self.name, request, flow.context)
            if not (problems := schema.problems(result["output"].get("data"))):
                return result, attempt
            request = request | {"retryContext": {"attempt": attempt + 1, "validationErrors": problems}}
        raise StepFailed(f"`{self.name}` output failed schema validation: {'; '.join(problems)}")

    def _retries(self, flow: Flow) -> int:
        if self.max_validation_retries is not None:
            return self.max_validation_retries
        try:
            return count(_option("VALIDATION_RETRIES", flow) or "1")
        except ValueError as error:
            raise StepFailed(f"LOBSTER_LLM_VALIDATION_RETRIES must be {error}", repeatable=False) from None


class LlmTaskInvoke(LlmInvoke):
    """An older name for llm.invoke, whose provider is openclaw unless another is named."""

    name = "llm_task.invoke"
    example = LlmInvoke.example.replace(LlmInvoke.name, name)
    default_provider = "openclaw"
    source = "clawd"


def _option(name: str, flow: Flow) -> str:
    return setting(flow.context.env, f"LOBSTER_LLM_{name}", f"LLM_TASK_{name}")


def _artifact(item: Value) -> Value:
    if isinstance(item, dict):
        return item
    if item is None or isinstance(item, list):
        return {"kind": "json", "data": item}
    return {"kind": "text", "text": to_text(item)}


def _hash(value: Value) -> str:
    return storage.digest(identity(value, sort_keys=True))


def _cache_key(provider: Provider, request: Request) -> str:
    names = ("prompt", "schemaVersion", "artifactHashes", "outputSchema", "temperature", "maxOutputTokens")
    model = request.get("model", f"{provider.name}-default")
    return _hash(
        {name: request.get(name) for name in names} | {"provider": provider.name, "model": model, "cacheKeyVersion": 2}
    )


def _stored_answer(path: str, key: str, flow: Flow) -> Value:
    """None unless the file holds an answer to this very request. A damaged file is as good as none."""
    try:
        record = storage.load(path, flow)
    except StepFailed:
        return None
    answer = follow(record, ["items", "0"])
    return answer if isinstance(answer, dict) and record.get("cacheKey") == key else None
