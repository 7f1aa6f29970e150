"""Gates, and a program that drives Headrace as it would drive Lobster."""

import json
import os
import pty
import subprocess

import pytest
from pipelines import HEADRACE, command
from workflows import flow, run, trail

import headrace

pytestmark = pytest.mark.usefixtures("folder")

GATED = {
    "steps": [
        {"id": "find", "run": "echo find >> trail; echo '[1,2]'", "approval": "Remove ${what}?"},
        {"id": "remove", "run": "echo remove >> trail; cat", "stdin": "$find.json", "when": "$find.approved"},
    ]
}


def tool(*arguments, **options):
    done = command(*arguments, **options)
    return done.returncode, json.loads(done.stdout)


def paused(text=GATED):
    code, reply = tool("run", "--mode", "tool", "--file", flow(text), "--args-json", '{"what": "these"}')
    assert code == 0
    return reply["requiresApproval"] or reply["requiresInput"]


def test_the_envelope_of_a_pause_and_of_its_end():
    gate = paused()
    token, approval_id = gate.pop("resumeToken"), gate.pop("approvalId")
    assert gate == {"type": "approval_request", "prompt": "Remove these?", "items": [1, 2], "preview": "[1,2]"}
    assert tool("resume", "--id", approval_id, "--approve", "y") == (
        0,
        {
            "protocolVersion": 1,
            "ok": True,
            "status": "ok",
            "output": [1, 2],
            "requiresApproval": None,
            "requiresInput": None,
        },
    )
    code, again = tool("resume", "--token", token, "--approve", "yes")
    assert (code, again["error"]["type"], trail()) == (1, "runtime_error", ["find", "remove"])


@pytest.mark.parametrize("answer", [["--approve", "true"], ["--response-json", "1"], [], ["--nope"]])
def test_a_wrong_kind_of_answer_leaves_the_token_usable(answer):
    token = paused()["resumeToken"]
    code, reply = tool("resume", "--token", token, *answer)
    assert (code, reply["error"]["type"]) == (2, "parse_error")
    assert tool("resume", "--token", token, "--cancel")[1]["status"] == "cancelled"


@pytest.mark.parametrize(
    ("arguments", "code", "kind"),
    [
        (["--file", "gone.lobster"], 2, "parse_error"),
        (["flow.lobster", "--args-json", "[]"], 2, "parse_error"),
        (["exec 'open"], 2, "parse_error"),
        (["flow.lobster"], 1, "runtime_error"),
        (["exec false"], 1, "runtime_error"),
    ],
)
def test_errors_keep_lobsters_codes(arguments, code, kind):
    flow("steps: []")
    found, reply = tool("--mode", "tool", *arguments)
    assert (found, reply["ok"], reply["error"]["type"]) == (code, False, kind)


def test_a_pipeline_on_the_command_line_pauses_and_goes_on():
    assert command("exec --json echo [1,2] | json").stdout == b"[\n  1,\n  2\n]\n"
    _, reply = tool("--mode", "tool", "exec --json 'echo ran >> trail; echo [1,2]' | approve | head --n 1")
    _, reply = tool("resume", "--token", reply["requiresApproval"]["resumeToken"], "--approve", "yes")
    assert (reply["output"], trail()) == ([1], ["ran"])


def test_nothing_else_reaches_the_envelope():
    flow("import os\ndef loud(): os.system('echo noise'); return 1", "loud.py")
    steps = [
        {"id": "a", "type": "console", "config": {"text": "hi"}},
        {"id": "b", "type": "python", "config": {"function": "loud:loud"}},
    ]
    assert tool("run", "--mode", "tool", flow({"steps": steps}))[1]["output"] == [1]


def test_an_input_gate_checks_the_response_and_trims_a_large_subject(monkeypatch):
    monkeypatch.setenv("LOBSTER_MAX_TOOL_ENVELOPE_BYTES", "3000")
    ask = {"id": "ask", "input": {"prompt": "How many?", "responseSchema": {"type": "integer"}, "defaults": 3}}
    gate = paused({"steps": [{"id": "big", "run": "printf '%5000s' x"}, ask]})
    assert (gate["defaults"], gate["subject"]["truncated"], gate["subject"]["bytes"]) == (3, True, 5002)
    assert tool("resume", "--token", gate["resumeToken"], "--response-json", '"x"')[0] == 2
    assert tool("resume", "--token", gate["resumeToken"], "--response-json", "-4")[1]["output"] == [-4]


def test_a_pause_exits_3_and_says_that_the_command_has_run():
    done = command("run", flow(GATED))
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "needs_approval")
    assert "Its own action has already run" in done.stderr
    assert command("resume", "last").returncode == 3
    assert command("resume", "last", "--approve", "yes").stdout == b"[\n  1,\n  2\n]\n"


@pytest.mark.parametrize(("typed", "ran"), [(b"y\n", ["find", "remove"]), (b"\n", ["find"])])
def test_a_terminal_shows_progress_and_is_asked_in_place(typed, ran):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*HEADRACE, "run", flow(GATED)], stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL
    ) as process:
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, typed)
        while ("✓ remove".encode() if ran[1:] else b"cancelled") not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (process.returncode, trail()) == (0, ran)


def test_gates_work_in_loops_and_sub_workflows():
    flow(
        {
            "steps": [
                {"id": "ok", "run": "echo ask${n} >> trail", "approval": True},
                {"id": "do", "run": "echo do${n} >> trail"},
            ]
        },
        "child.lobster",
    )
    inner = {"id": "child", "workflow": "child.lobster", "workflow_args": {"n": "$item.json"}}
    result = run({"steps": [{"id": "each", "for_each": [1, 2], "steps": [inner]}]})
    assert result.gates[0].step == "each/0/child/ok"
    assert headrace.resume(approve=True).gates[0].step == "each/1/child/ok"
    assert headrace.resume(approve=True).ok
    assert trail() == ["ask1", "do1", "ask2", "do2"]


def test_gates_side_by_side_are_answered_one_by_one():
    branches = [{"id": name, "approval": name} for name in "xy"]
    gates = run({"steps": [{"id": "both", "parallel": {"branches": branches}}]}).gates
    assert headrace.resume(token=gates[1].token, approve=True).gates == gates[:1]
    assert headrace.resume(approve=True).ok


def test_a_gate_cannot_be_passed_by_failing():
    steps = [
        {"id": "gate", "run": "exit 1", "approval": True, "on_error": "continue"},
        {"id": "b", "run": "echo ran > trail"},
    ]
    assert (run({"steps": steps}).state, trail()) == ("failed", [])


def test_data_cannot_rewrite_a_gate():
    printed = {"run": "cat", "stdin": {"prompt": "Fine?", "requiredApprover": "other", "items": [1]}}
    written = run({"steps": [{"id": "a", **printed, "approval": {"prompt": "Pay?", "required_approver": "cfo"}}]})
    question = written.gates[0].question
    assert (question.prompt, question.required_approver, question.items) == ("Pay?", "cfo", [1])
    question = run({"steps": [{"id": "a", **printed, "approval": True}]}).gates[0].question
    assert (question.prompt, question.required_approver) == ("Fine?", None)


@pytest.mark.parametrize(
    ("initiator", "approver", "passes"), [("a", "b", True), ("a", "a", False), ("", "b", False), ("a", "", False)]
)
def test_a_different_approver(monkeypatch, initiator, approver, passes):
    monkeypatch.setenv("LOBSTER_APPROVAL_INITIATED_BY", initiator)
    monkeypatch.setenv("LOBSTER_APPROVAL_APPROVED_BY", approver)
    run({"steps": [{"id": "a", "approval": {"requireDifferentApprover": True}}]})
    assert command("resume", "last", "--approve", "yes").returncode == (0 if passes else 2)


def test_graph():
    file = flow(GATED)
    assert "find{" in command("graph", file).stdout.decode()
    assert (
        '"find" -> "remove" [label="when: $find.approved"]' in command("graph", file, "--format", "dot").stdout.decode()
    )
    assert "find -> remove (stdin)" in command("graph", "--file", file, "--format", "ascii").stdout.decode()


def test_graphs_are_spelled_as_lobsters():
    steps = [
        {"id": "a-b", "run": "echo <a> | cat"},
        {"id": "1g", "approval": True, "stdin": "$a-b.json"},
        {"id": "a_b", "run": "true", "when": "!($1g.approved)"},
    ]
    file = flow({"steps": steps})
    assert command("graph", file).stdout.decode().splitlines() == [
        "flowchart TD",
        r'  a_b["a-b\nrun: echo &lt;a&gt; &#124; cat"]',
        r'  s_1g{"1g\napproval gate"}',
        r'  a_b_2["a_b\nrun: true"]',
        "",
        "  a_b -->|next| s_1g",
        "  a_b -->|stdin| s_1g",
        "  s_1g -->|next| a_b_2",
        '  s_1g -->|"when: !($1g.approved)"| a_b_2',
    ]
    assert "- 1g [approval] (approval gate)" in command("graph", file, "--format", "ascii").stdout.decode()
    assert command("graph", flow({"steps": []})).returncode == 1


@pytest.mark.parametrize("words", [("resume", "--approve", "yes"), ("--mode", "tool", "--file", "flow.txt")])
def test_a_bad_call_gets_the_envelope(words):
    flow(GATED, "flow.txt")
    done = command(*words)
    assert (done.returncode, json.loads(done.stdout)["error"]["type"]) == (2, "parse_error")
