import json
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from pipelines import command, write
from workflows import flow, refusal, run, trail

import headrace

pytestmark = pytest.mark.usefixtures("folder")


def shell(name, text, **keys):
    return {"id": name, "type": "shell", "config": {"command": text}, **keys}


def mark(name, **keys):
    return shell(name, f"echo {name} >> trail", **keys)


def meeting(name, other):
    return f"touch {name}; until [ -e {other} ]; do sleep 0.01; done"


def test_independent_steps_run_side_by_side_and_the_last_in_the_file_is_printed():
    both = [shell("a", meeting("a", "b"), timeout_ms=30_000), shell("b", meeting("b", "a"))]
    assert run({"steps": [mark("late", dependsOn=["a", "b"]), *both, shell("z", "echo last")]}).stdout == "last\n"
    assert trail() == ["late"]


def test_no_more_steps_run_at_once_than_the_limit():
    busy = "mkdir lock && sleep 0.02 && rmdir lock"
    assert headrace.run(flow({"steps": [shell(f"s{n}", busy) for n in range(4)]}), workers=1).ok


def test_a_failure_stops_new_steps_and_lets_running_ones_finish():
    slow = shell("slow", "until [ -e failed ]; do sleep 0.01; done; sleep 0.2; echo slow >> trail")
    result = run(
        {
            "steps": [shell("bad", "touch failed; exit 1"), slow, mark("after", dependsOn="slow")],
            "on_failure": [shell("report", "echo $steps.bad.error $steps.after.skipped >> trail")],
            "finally": [mark("finally")],
        }
    )
    assert (result.state, trail()) == ("failed", ["slow", "true", "true", "finally"])
    assert result.errors[0].message.startswith("step `bad` failed: workflow command failed (1)")


def test_values_keep_their_types_in_config():
    value = {"n": "$steps.a.json.n", "list": ["${list}", "n is $a.json.n"], "text": "$5.00 or $price.txt"}
    steps = [shell("a", """echo '{"n": 1}'"""), {"id": "b", "type": "set", "config": {"value": value}}]
    assert run({"steps": steps}, list=[2]).output == [{"n": 1, "list": [[2], "n is 1"], "text": "$5.00 or $price.txt"}]


def test_a_name_that_is_no_argument_is_a_variable_of_the_environment(monkeypatch):
    steps = {"steps": [{"id": "a", "type": "set", "config": {"value": "${SITE}"}}]}
    assert "neither an argument nor" in run(steps).errors[0].message
    monkeypatch.setenv("SITE", "oslo")
    assert run(steps).output == ["oslo"]


def test_a_loop_of_one_action_runs_items_together_and_keeps_their_order():
    text = f"{meeting('$item.json.0', '$item.json.1')}; echo $index.json"
    assert run({"steps": [shell("a", text, for_each=[["x", "y"], ["y", "x"]], concurrency=2)]}).output == [0, 1]


def test_an_approval_is_asked_before_its_step():
    paused = run(
        {"steps": [mark("guarded", approval="Go?", input="${what}"), mark("free")], "finally": [mark("end")]}, what="x"
    )
    assert (trail(), paused.gates[0].question.preview) == (["free"], "x")
    assert headrace.resume(approve=False).state == "cancelled"
    assert trail() == ["free", "end"]


def test_a_gate_that_is_answered_too_late_fails_its_step():
    run({"steps": [mark("a", approval={"timeout_ms": 1})]})
    assert "not answered in time" in headrace.resume(approve=True).errors[0].message
    assert trail() == []


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([mark("a", dependsOn="b"), mark("b", dependsOn="a")], "can never start"),
        ([mark("a", dependsOn="a")], "`a` waits for `a`"),
        ([mark("a", dependsOn="nope")], "there is no step `nope`"),
        ([shell("a", "echo $steps.b.stdout"), mark("b")], "comes later"),
        ([shell("a", "echo $steps.c.stdout")], "there is no step `c`"),
        ([{"id": "a", "type": "shel"}], "did you mean `shell`?"),
        ([{"id": "a", "type": "shell"}], "needs `config.command`"),
        ([{"id": "a", "type": "http", "config": {"url": "x", "expectedstatus": 1}}], "did you mean `expectedStatus`?"),
        ([{"id": "a", "type": "http", "config": {"url": "x", "retries": "few"}}], "must be a whole number"),
        ([{"id": "a", "type": "transform", "config": {"expression": ".a |"}}], "jq"),
        ([{"id": "a", "type": "template", "config": {"template": "{{ a "}}], "template"),
        ([{"id": "a", "type": "stream", "config": {"config": {"input": {"stdn": {}}}}}], "there is no input `stdn`"),
    ],
)
def test_a_mistake_is_found_with_its_line_before_any_step_runs(steps, words):
    (found,) = refusal(json.dumps({"steps": [mark("first"), *steps]}, indent=1))
    assert words in found.render()
    assert (found.place.line > 9, trail()) == (True, [])


def test_every_step_is_checked_in_one_pass():
    assert len(refusal({"steps": [mark("a", wen=1), mark("b", dependsOn="c")], "finally": [{"id": "z"}]})) == 3


def test_each_format_can_run_the_others():
    write("dataflow.yaml", "steps:\n  - action: set\n    params:\n      data: {{ kwargs.n * 2 }}\n")
    flow({"args": {"n": 0}, "steps": [{"id": "x", "run": "expr ${n} + 1"}]}, "classic.lobster")
    steps = [
        {"id": "a", "type": "workflow", "config": {"file": "dataflow.yaml", "args": {"n": 4}}},
        {"id": "b", "type": "workflow", "config": {"file": "classic.lobster", "args": {"n": "$steps.a.json"}}},
    ]
    assert run({"steps": steps}).output == [9]


def test_a_classic_file_may_hold_typed_steps_and_keeps_its_order():
    steps = [
        {"id": "a", "run": "sleep 0.1; echo a >> trail"},
        mark("b"),
        {"id": "c", "type": "set", "config": {"value": 1}},
    ]
    assert (run({"steps": steps}).output, trail()) == ([1], ["a", "b"])


def test_hostile_values_stay_text_in_sql_and_urls(http_server):
    hostile = "x'); drop table t; -- /../ ?a=1#{{ 7*7 }}\n$(id)"
    sql = [("create table t (v)", []), ("insert into t values ('${v}')", ["s0"]), ("select v from t", ["s1"])]
    steps = [
        {"id": f"s{n}", "type": "sql", "dependsOn": needs, "config": {"url": "sqlite:///t.db", "statement": text}}
        for n, (text, needs) in enumerate(sql)
    ]
    steps.append({"id": "get", "type": "http", "config": {"url": "${base}/find?q=$steps.s2.json.0.v&n=1"}})
    assert run({"steps": steps}, v=hostile, base=http_server.url).ok
    assert parse_qs(urlsplit(http_server.requests[0].path).query) == {"q": [hostile], "n": ["1"]}


def test_a_dry_run_lists_the_steps_and_hides_secrets():
    text = {
        "args": {"pin": {"secret": True}},
        "steps": [shell("a", "touch ${pin}"), mark("b", dependsOn="a", approval=True)],
    }
    done = command("run", flow(text), "--dry-run", "--var", "pin=4711")
    assert done.stderr.splitlines()[1:] == [
        "  a  shell: touch ***",
        "  b  shell: echo b >> trail  [after a; asks first]",
    ]
    assert (done.returncode, list(Path().iterdir())) == (0, [Path("flow.lobster")])
