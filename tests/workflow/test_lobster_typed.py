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
    assert "neither an argument nor" in refusal(steps)[0].message
    monkeypatch.setenv("SITE", "oslo")
    assert run(steps).output == ["oslo"]


def test_a_name_that_nothing_supplies_is_refused_before_any_step_runs():
    get = {"id": "get", "type": "http", "config": {"url": "${bsae}/x"}}
    [error] = refusal({"args": {"base": "http://127.0.0.1:1"}, "steps": [mark("first"), get]})
    assert (error.place.line, error.help, trail()) == (1, "did you mean `base`?", [])


def test_a_near_miss_of_an_argument_in_a_command_gets_a_warning():
    steps = [shell("a", "echo ${dayy}"), shell("b", "days=1; echo ${days}")]
    stderr = command("run", flow({"args": {"day": "1"}, "steps": steps})).stderr
    assert stderr.count("did you mean `day`?") == 1


@pytest.mark.parametrize("target", ["./out/$steps.a.json.dri", '"out/$steps.a.json.none"', "out$steps.a.json.dri/kept"])
def test_a_value_cannot_vanish_from_a_path(target):
    write("out/kept", "")
    result = run({"steps": [shell("a", """echo '{"dir":"a","none":null}'"""), shell("b", f"rm -rf {target}")]})
    assert "has no value" in result.errors[0].message
    assert Path("out/kept").exists()


def test_an_outputs_line_break_is_no_part_of_a_name(http_server):
    save = {"id": "save", "type": "file", "config": {"path": "o/$steps.t.stdout.txt", "data": "x"}}
    config = {"url": f"{http_server.url}/$steps.t.stdout", "headers": {"X-Name": "$steps.t.stdout"}}
    result = run({"steps": [shell("t", "echo abc"), save, {"id": "get", "type": "http", "config": config}]})
    assert result.ok
    assert (http_server.requests[0].path, Path("o/abc.txt").read_text()) == ("/abc", "x")


def test_a_body_that_is_shaped_like_json_is_escaped_as_json(http_server):
    post = {"id": "post", "type": "http", "config": {"url": http_server.url, "method": "POST", "body": '{"a":"${v}"}'}}
    run({"steps": [post]}, v='a","admin":"1')
    assert json.loads(http_server.requests[0].body) == {"a": 'a","admin":"1'}


def test_a_write_whose_data_is_missing_fails():
    write("keep.txt", "old")
    save = {"id": "save", "type": "file", "config": {"path": "keep.txt", "data": "$steps.a.json.bdy"}}
    assert "nothing to write" in run({"steps": [shell("a", "echo {}"), save]}).errors[0].message


def test_only_a_boolean_answers_a_gate():
    paused = run({"steps": [mark("pay", approval=True)]})
    with pytest.raises(TypeError):
        headrace.resume(paused.id, approve="no")
    assert trail() == []


def test_a_secret_is_masked_when_it_is_cut_short_or_given_by_a_step():
    login = shell("login", """printf '{"access_%s": "from-%s"}' token login""")
    fail = {"id": "c", "type": "transform", "input": "${key}", "dependsOn": "login", "config": {"expression": ".[]"}}
    done = command("run", flow({"steps": [login, fail]}), "--var", "key=ghp_abcdefghijklmnopqrstuvwxyz0123456789")
    shown = done.stderr + command("runs", "show", "last").stdout.decode()
    assert "Cannot iterate" in shown
    assert "access_token" in shown
    assert "ghp_" not in shown
    assert "from-login" not in shown


def test_a_load_error_does_not_show_a_password_on_its_line():
    done = command("run", flow("steps:\n- {id: a, rnu: x, env: {DB_PASSWORD: hunter22}}"))
    assert "DB_PASSWORD: ********}" in done.stderr


def test_a_mistyped_dry_run_runs_nothing():
    file = flow({"steps": [{"action": "shell.run", "with": {"command": "echo ran > trail"}}]}, "flow.yaml")
    done = command("run", file, "--dryrun")
    assert (done.returncode, trail()) == (2, [])
    assert "did you mean `--dry-run`?" in done.stderr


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
