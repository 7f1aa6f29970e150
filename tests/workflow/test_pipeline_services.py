"""Models, OpenClaw and costs, against stand-ins on loopback."""

import io
import json
import os
import sys

import pytest
from contexts import Context, act, spliced
from servers import serving_http

from headrace.connectors import network
from headrace.workflow.actions.pipeline.costs import Ledger
from headrace.workflow.actions.pipeline.openclaw import is_this_machine
from headrace.workflow.actions.pipeline.program import main
from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING

INVOKE = "openclaw.invoke --tool message --action send"
SCHEMA = """--output-schema '{"type":"object","required":["score"]}'"""
HELLO = {"output": {"text": "hello"}, "model": "m", "usage": {"inputTokens": 1000, "outputTokens": 100}}


@pytest.fixture(autouse=True)
def _own_settings(folder, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("LOBSTER_", "OPENCLAW_", "CLAWD_", "LLM_TASK_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LOBSTER_STATE_DIR", "kept")


@pytest.fixture
def server():
    with serving_http() as server:
        yield server


@pytest.fixture
def adapter(server, monkeypatch):
    monkeypatch.setenv("LOBSTER_LLM_ADAPTER_URL", server.url)
    server.answer("/invoke", {"ok": True, "result": HELLO})
    return server


@pytest.fixture
def gateway(server, monkeypatch):
    monkeypatch.setenv("OPENCLAW_URL", server.url + "/ignored/")
    monkeypatch.setenv("OPENCLAW_TOKEN", "gate-token")
    server.answer("/tools/invoke", {"ok": True, "result": [1, 2]})
    return server


def items(text, given=MISSING, **env):
    return act("pipeline", Context(given, env), text=text).items


def bodies(server):
    return [json.loads(request.body) for request in server.requests]


def test_a_tool_is_called_once_or_for_each_item(gateway):
    context = Context(["dropped"])
    assert act("pipeline", context, text=f"{INVOKE} --dryRun --session-key s").items == [1, 2]
    assert items(f"""{INVOKE} --each --item-key to --args-json '{{"n":1}}'""", ["a", "b"]) == [1, 2, 1, 2]
    first, *rest = bodies(gateway)
    assert first == {"tool": "message", "action": "send", "args": {}, "sessionKey": "s", "dryRun": True}
    assert [body["args"] for body in rest] == [{"n": 1, "to": "a"}, {"n": 1, "to": "b"}]
    assert gateway.requests[0].headers["Authorization"] == "Bearer gate-token"
    assert "gate-token" in context.secrets


def test_values_cannot_add_to_json(gateway):
    hostile = '1,"to":"eve\\\n'
    text = INVOKE + r""" --args-json '{"a":"\"«»","b":«»,"c":«»,"d":«»,"e":«»}'"""
    items(spliced(text, hostile, hostile, "[5]\n", {"k": 1}, MISSING))
    items(spliced(INVOKE + " --args-json «»", ["a", "b"]))
    first, second = (body["args"] for body in bodies(gateway))
    assert (first, second) == ({"a": '"' + hostile, "b": hostile, "c": [5], "d": {"k": 1}, "e": None}, ["a", "b"])
    with pytest.raises(StepFailed, match="backslash"):
        items(spliced(INVOKE + r""" --args-json '{"a":"\«»"}'""", '"'))


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ({"ok": False, "error": {"message": "no such tool"}}, "no such tool"),
        (503, "503"),
        (304, "304"),
        ("<p>", "not JSON"),
    ],
)
def test_a_failed_call_is_not_repeated(gateway, answer, said):
    gateway.answer("/tools/invoke", answer)
    with pytest.raises(StepFailed, match=said):
        act("pipeline", context := Context(), text=INVOKE)
    assert not context.repeatable


@pytest.mark.parametrize(("text", "repeatable"), [(f"{INVOKE} | exec false", False), (f"exec false | {INVOKE}", True)])
def test_nor_is_a_pipeline_that_got_past_a_call(gateway, text, repeatable):
    with pytest.raises(StepFailed):
        act("pipeline", context := Context(), text=text)
    assert context.repeatable == repeatable


def test_the_environments_token_stays_on_this_machine(gateway, monkeypatch):
    assert all(map(is_this_machine, ("http://localhost:1", "http://127.0.0.1", "https://[::1]:1/a")))
    assert not any(map(is_this_machine, ("http://127.0.0.1.example.test", "http://example.test\\@127.0.0.1", "")))
    monkeypatch.setattr(network, "is_loopback", lambda host: False)
    with pytest.raises(StepFailed, match="only to this machine"):
        items(INVOKE)
    assert not gateway.requests
    items(f"{INVOKE} --token given")
    assert gateway.requests[0].headers["Authorization"] == "Bearer given"


def test_the_program(gateway, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'["a"]')))
    assert main(["--tool", "t", "--action", "it's | fine", "--each"]) == 0
    assert capsys.readouterr().out == "[\n  1,\n  2\n]\n"
    assert bodies(gateway) == [{"tool": "t", "action": "it's | fine", "args": {"item": "a"}}]
    gateway.answer("/tools/invoke", (401, "gate-token is wrong"))
    assert main(["--tool", "t", "--action", "a"]) == main(["--tool", "t"]) == 1
    assert "gate-token" not in (said := capsys.readouterr().err)
    assert "needs `--action`" in said


def test_an_agent_gets_the_prompt_and_the_items(folder):
    program = folder / "openclaw"
    program.write_text(f"#!{sys.executable}\nimport json, sys\nprint(json.dumps({{'argv': sys.argv[1:]}}))")
    program.chmod(0o700)
    (reply,) = items("openclaw.agent Sum up --agent ops --timeout 0 --local", ["a", 1], PATH=str(folder))
    message = 'Sum up\n\nPipeline input (JSONL):\n"a"\n1'
    assert reply["argv"] == ["agent", "--json", "--message", message, "--agent", "ops", "--timeout", "0", "--local"]


def test_what_an_adapter_is_sent_and_what_comes_of_its_answer(adapter):
    text = "llm.invoke Say hello --temperature 0.5 --artifacts-json [null]"
    (answer,) = items(text, [{"b": 1, "a": 2}, 7], LOBSTER_LLM_MODEL="m", LOBSTER_LLM_ADAPTER_TOKEN="t0ken")
    assert bodies(adapter) == [
        {
            "prompt": "Say hello",
            "model": "m",
            "artifacts": [{"b": 1, "a": 2}, {"kind": "text", "text": "7"}, {"kind": "json", "data": None}],
            "artifactHashes": answer["artifactHashes"],
            "schemaVersion": "v1",
            "temperature": 0.5,
        }
    ]
    assert answer["artifactHashes"][0] == "d3626ac30a87e6f7a6428233b3c68299976865fa5508e4267c5415c76af7a772"
    assert adapter.requests[0].headers["Authorization"] == "Bearer t0ken"
    assert answer["output"] == {"format": "text", "text": "hello", "data": None}
    assert (answer["source"], answer["status"], answer["runId"]) == ("http", "completed", None)


def test_answers_are_cached_under_lobsters_keys(adapter, folder):
    flags = ["", "", "--refresh", "--disable-cache", "--model other", *["--disable-cache --state-key k"] * 2]
    sources = [items(f"llm.invoke p {flag}")[0]["source"] for flag in flags]
    assert sources == ["http", "cache", "http", "http", "http", "http", "run_state"]
    file = folder / ".lobster-cache/llm.invoke/1a556e0023483310379119c52571f3405a56afaaae024499c406b569cc4b0de2.json"
    assert file.stat().st_mode & 0o777 == 0o600
    file.write_text("{")
    assert not items("llm.invoke p")[0]["cached"]
    assert not items("llm.invoke another --state-key k")[0]["cached"]


def test_an_answer_that_cannot_be_cached_is_still_given(adapter, folder):
    (folder / ".lobster-cache").touch()
    context = Context()
    assert act("pipeline", context, text="llm.invoke p").data["output"]["text"] == "hello"
    assert "cannot write" in context.logged[0]


def test_an_answer_of_the_wrong_shape_is_asked_for_again(adapter):
    adapter.answer("/invoke", {"output": {"data": {}}}, {"output": {"data": {"score": 1}}}, HELLO)
    assert items(f"llm.invoke p {SCHEMA}")[0]["attemptCount"] == 2
    problem = "/ must have required property 'score'"
    assert bodies(adapter)[1]["retryContext"] == {"attempt": 2, "validationErrors": [problem]}
    with pytest.raises(StepFailed, match="/ must be object"):
        items(f"llm.invoke q {SCHEMA} --max-validation-retries 2")
    assert len(adapter.requests) == 5


def test_a_schema_is_never_fetched(adapter):
    with pytest.raises(StepFailed, match="a JSON Schema"):
        items(f"""llm.invoke p --output-schema '{{"$ref":"{adapter.url}/schema"}}'""")
    assert not adapter.requests


@pytest.mark.parametrize("answer", ["", [1], {"ok": True}, {"output": {"text": 1}}, {"output": {}, "usage": 1}])
def test_a_reply_that_is_no_answer_fails(adapter, answer):
    adapter.answer("/invoke", answer)
    with pytest.raises(StepFailed, match="wrong shape"):
        items("llm.invoke p")


def test_a_model_behind_the_gateway(gateway):
    gateway.answer("/tools/invoke", {"ok": True, "result": {"details": {"json": {"score": 1}, "model": "m"}}})
    (answer,) = items(f"llm_task.invoke p --max-output-tokens 9 {SCHEMA}")
    prompt = 'p\n\nReturn JSON matching this JSON Schema: {"type":"object","required":["score"]}'
    arguments = {"prompt": prompt, "input": [], "maxTokens": 9}
    assert bodies(gateway) == [{"tool": "llm-task", "action": "invoke", "args": arguments}]
    assert (answer["output"]["data"], answer["model"], answer["source"]) == ({"score": 1}, "m", "clawd")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("llm.invoke p", "no provider"),
        ("llm_task.invoke p", "OPENCLAW_URL"),
        ("llm.invoke p --provider x", "one of"),
        (INVOKE, "--url"),
    ],
)
def test_a_missing_setting_is_named(text, said):
    with pytest.raises(StepFailed, match=said):
        items(text)


def test_a_call_is_billed_and_a_cache_hit_is_not(adapter):
    ledger, env = Ledger(), {"LOBSTER_LLM_PRICING_JSON": '{"m": {"input": 3, "output": 10}}'}
    for _ in range(2):
        ledger.charge(items("llm.invoke p"), env, pytest.fail)
    assert ledger.total == 0.004


def test_any_usage_is_billed_and_what_has_no_price_is_told_once():
    ledger, warnings = Ledger(), []
    spent = {"model": "gpt-4o", "cached": True, "usage": {"prompt_tokens": "1000000", "output_tokens": -5}}
    for value in (spent, [spent, 1, {"usage": 2}], MISSING, [{"model": "new", "usage": {}}] * 2, {"usage": {}}):
        ledger.charge(value, {"LOBSTER_LLM_PRICING_JSON": "{"}, warnings.append)
    assert ledger.total == 5
    assert len(warnings) == 3
