"""The classic dialect, and the traps that it does not have here."""

import json
from pathlib import Path

import pytest
from pipelines import command
from workflows import flow, history, refusal, run, trail

import headrace

pytestmark = pytest.mark.usefixtures("folder")

HOSTILE = 'it\'s "x"; $(touch pwned) `touch pwned`\n${name} $a.stdout {{ 7*7 }}'


def steps(*each, **top):
    return {**top, "steps": [{"id": "abcdefgh"[n], **step} for n, step in enumerate(each)]}


def says(value):
    return {"run": "cat", "stdin": value}


@pytest.mark.parametrize(
    ("printed", "output"),
    [("", []), ("hi", ["hi"]), ("[1,2]", [1, 2]), ('{"a":1}', [{"a": 1}]), ("1\n2", ["1\n2"]), ("null", [None])],
)
def test_the_output_is_the_last_step_that_passed(printed, output):
    failing = {"run": "exit 1", "on_error": "continue"}
    assert run(steps(says(printed), {"run": "echo no", "when": False}, failing)).output == output


def test_values_are_text_and_are_filled_in_once():
    echo = {"run": 'printf \'%s|\' ${name} "$a.stdout" \'${name}\' "$E" "$LOBSTER_ARG_NAME"', "env": {"E": "${name}"}}
    assert run(steps(says("${name}"), echo), name=HOSTILE).output == [f"{HOSTILE}|" * 5]
    assert not Path("pwned").exists()


def test_env_keeps_spellings_and_reads_argument_variables():
    text = """
        args: {list: [1, {a: 2}]}
        env: {V: 1.10, ZIP: 01234, CC: NO, T: $LOBSTER_ARG_LIST}
        steps: [{id: a, run: 'echo $V $ZIP $CC "$T" ${UNSET_HERE:-shell}'}]
    """
    assert run(text).output == ['1.10 01234 NO [1,{"a":2}] shell\n']


def test_numbers_keys_and_bytes_pass_through_unchanged():
    exact = '{"b":12345678901234567891,"1":1.10}'
    assert run(steps(says(exact), says("is $a.json"))).output == [f"is {exact}"]
    run(steps({"run": r"printf '\377'"}, {"run": "cat > copy", "stdin": "$a.stdout"}))
    assert Path("copy").read_bytes() == b"\xff"


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("$a.json.content-type", "x"),
        ("$a.json.name-backup.tar", "n-backup.tar"),
        ("$a.json.name.txt", "n.txt"),
        ("$a.exitCode.log", "0.log"),
        ("$a.txt $row.name", "$a.txt $row.name"),
        ("$a.json.list.length $a.json.list.1 $a.json.list.9", "2 null "),
        ("$a.approved $a.skipped $a.error $a.id", "false false  a"),
    ],
)
def test_a_reference_takes_what_belongs_to_it(text, filled):
    source = says({"content-type": "x", "name": "n", "list": [1, None]})
    assert run(steps(source, says(f"<{text}>"))).output == [f"<{filled.replace('null', '')}>"]


def test_stdin_from_json_that_is_not_json_fails():
    assert "is not JSON" in run(steps(says("words"), says("$a.json"))).errors[0].message


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("$b.stdout == ok", True),
        ('$b.stdout == "ok\\\n"', True),
        ("$a.json.absent != null", False),
        ("$a.json.list.length > 0", True),
        ("$a.json.empty && !$a.json.zero", True),
        ("$a.json.one == true || $a.json.text == 12", False),
        ("$a.json.text > 9", True),
        ("$a.json.absent < 1", False),
        ("true || false && false", True),
        ("!($a.success && $a.exitCode == 0)", False),
        ("${go} == true", True),
    ],
)
def test_conditions(condition, holds):
    source = says({"list": [0], "empty": [], "zero": 0, "one": 1, "text": "12"})
    run(steps(source, {"run": "echo ok"}, {"run": "echo ran > trail", "when": condition}), go=True)
    assert bool(trail()) is holds


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"run": "x", "aproval": True}, "did you mean `approval`?"),
        ({"run": "echo $a.stdot"}, "did you mean `stdout`?"),
        ({"run": "echo $c.stdout"}, "comes later"),
        (says("$nope.json"), "there is no step `nope`"),
        ({"run": "x", "when": "$a.json = 3"}, "write `==`"),
        ({"run": "x", "when": "(" * 99 + "true"}, "nests more than"),
        ({"run": "x", "when": "$a.done"}, "has no `done`"),
        ({"id": "a", "run": "x"}, "also the name"),
        ({"run": "x", "pipeline": "head"}, "both `run` and `pipeline`"),
        ({"env": {"A": "b"}}, "does nothing"),
        ({"run": "x", "item_var": "v"}, "without `for_each`"),
        ({"run": "x", "retry": {"max": 0}}, "must be from 1"),
        ({"pipeline": "haed"}, "head"),
        ({"run": "echo ${dir}"}, "the argument `dir` is missing"),
        ({"for_each": "words", "steps": [{"id": "x", "run": "x"}]}, "must be a list"),
        ({"input": {"prompt": "?", "responseSchema": {"type": 3}}}, "must be a JSON Schema"),
        ({"parallel": {"branches": [{"id": "x", "run": "x"}, {"id": "y", **says("$x.json")}]}}, "beside this one"),
    ],
)
def test_a_mistake_is_found_before_any_step_runs(second, words):
    text = steps({"run": "echo ran > trail"}, second, {"run": "true"}, args={"dir": {"description": "where"}})
    (found,) = refusal(json.dumps(text, indent=1))
    assert words in found.render()
    assert (found.place.line > 1, trail()) == (True, [])


def test_arguments_are_checked():
    text = steps({"run": "echo ${region}"}, args={"region": "eu", "n": {"type": "integer", "required": False}})
    assert run(text, other=1).output == ["eu\n"]
    assert refusal(text, regoin="us")[0].help == "did you mean `region`?"
    assert "of the type integer" in refusal(text, n="many")[0].message
    assert "share the variable LOBSTER_ARG_A_B" in refusal(text, **{"a-b": 1, "a_b": 2})[0].message


def test_text_from_the_command_line_takes_the_type_of_its_default():
    file = flow(steps({"run": 'echo "$LOBSTER_ARGS_JSON"'}, args={"n": 1, "on": False, "zip": "0"}))
    done = command("run", file, "--var", "n=5", "--var", "on=true", "--var", "zip=007")
    assert json.loads(done.stdout) == [{"n": 5, "on": True, "zip": "007"}]


def test_a_failure_keeps_both_streams_and_can_be_read():
    failing = {"run": "echo out; echo err >&2; exit 3", "on_error": "continue"}
    assert run(steps(failing, says("$a.exitCode: $a.errorMessage"))).output == ["3: workflow command failed (3): err"]
    assert (history()["a"]["stdout"], history()["a"]["stderr"]) == ("out\n", "err\n")


FLAKY = "echo $item.json >> trail; [ $item.json != b ] || [ $(grep -c b trail) = 3 ]"


@pytest.mark.parametrize("retried", ["loop", "step"])
def test_a_retry_does_not_redo_finished_items(retried):
    retry = {"retry": {"max": 3, "delay_ms": 0}}
    inner = {"id": "x", "run": FLAKY, **(retry if retried == "step" else {})}
    assert run(steps({"for_each": ["a", "b", "c"], "steps": [inner], **(retry if retried == "loop" else {})})).ok
    assert trail() == ["a", "b", "b", "b", "c"]


@pytest.mark.parametrize(("test", "count"), [("n=9", 0), ("n=1", 1), ("n>0", 2)])
def test_a_loop_takes_however_many_items_a_pipeline_matched(test, count):
    source = {"pipeline": f"where {test}", "stdin": [{"n": 1}, {"n": 2}]}
    assert len(run(steps(source, {"for_each": "$a.json", "steps": [{"id": "x", "run": "true"}]})).output) == count


def test_loops_nest():
    inner = {"id": "row", "for_each": "$item.json", "item_var": "cell", "steps": [{"id": "x", **says("$cell.json!")}]}
    (first, second) = run(steps({"for_each": [[1, 2], []], "steps": [inner]})).output
    assert first["row"] == [{"cell": 1, "index": 0, "x": "1!"}, {"cell": 2, "index": 1, "x": "2!"}]
    assert second == {"item": [], "index": 1, "row": []}


def parallel(*commands, **fields):
    return {"parallel": {"branches": [{"id": f"p{n}", "run": run} for n, run in enumerate(commands)], **fields}}


def test_parallel_keeps_every_result():
    assert run(steps(parallel("printf text", "echo 2", "true"))).output == [{"p0": "text", "p1": 2}]
    assert run(steps(parallel("exit 1", "echo 2") | {"on_error": "continue"}, says("$p1.json"))).output == [2]


def test_the_first_branch_to_pass_wins():
    race = parallel("touch failed; exit 1", "until [ -e failed ]; do sleep 0.01; done; echo 1", "sleep 60", wait="any")
    assert run(steps(race)).output == [{"p1": 1}]
    assert not run(steps(parallel("exit 1", "exit 2", wait="any"))).ok


def test_a_sub_workflow_is_checked_first_and_cannot_run_itself():
    flow("steps: [{id: x, rn: x}]", "child.lobster")
    assert refusal(steps({"run": "echo ran > trail"}, {"workflow": "child.lobster"}))[0].place.file == "child.lobster"
    assert "runs itself" in run(steps({"workflow": "flow.lobster"})).errors[0].message
    assert "would lead out" in run(steps({"workflow": "flows/${name}.lobster"}), name="../flow").errors[0].message


def test_a_snapshot_is_saved_only_when_the_run_succeeds(monkeypatch):
    monkeypatch.setenv("LOBSTER_STATE_DIR", "state")
    text = steps({"pipeline": "diff.last --key k", "stdin": 1}, {"run": "echo $a.json.changed >> trail; test -e up"})
    run(text)
    Path("up").touch()
    run(text)
    run(text)
    assert trail() == ["true", "true", "false"]


def test_a_cost_stop_survives_a_pause_and_ignores_on_error(monkeypatch):
    monkeypatch.setenv("LOBSTER_LLM_PRICING_JSON", '{"m": {"input": 1, "output": 1}}')
    spend = says({"model": "m", "usage": {"inputTokens": 600_000}}) | {"on_error": "continue"}
    run(
        steps(
            spend, {"approval": True}, spend, {"run": "echo ran > trail"}, cost_limit={"max_usd": 1, "action": "stop"}
        )
    )
    assert "Cost limit exceeded" in headrace.resume(approve=True).errors[0].message
    assert trail() == []


def test_a_call_that_reached_openclaw_is_never_retried(http_server, monkeypatch):
    monkeypatch.setenv("OPENCLAW_URL", http_server.url)
    http_server.answer("/tools/invoke", {"ok": True, "result": 1})
    call = {"id": "x", "pipeline": "openclaw.invoke --tool t --action a | exec sleep 60"}
    assert (
        "timed out"
        in run(steps({"for_each": [1], "steps": [call], "timeout_ms": 1500, "retry": {"max": 2}})).errors[0].message
    )
    assert len(http_server.requests) == 1


@pytest.mark.parametrize(
    ("stdin", "items"), [("hello", []), ("[1, 2]", [1, 2]), ("", []), ("$a.stdout", [3]), ("$a.json.9", [])]
)
def test_text_given_to_a_gate_counts_as_printed(stdin, items):
    paused = run(steps(says("[3]"), {"approval": True, "stdin": stdin}))
    assert paused.gates[0].question.items == items


def test_an_optional_argument_without_a_value_is_nothing():
    optional = {"y": {"required": False}}
    assert run(steps({"run": 'printf %s "<${y}>" ${y}'}, args=optional)).output == ["<>"]
    typed = {"type": "shell", "config": {"command": 'printf %s "<${y}>"'}}
    assert run(steps(typed, args=optional)).stdout == "<>"


def test_the_files_env_may_name_steps():
    text = steps({"run": 'printf "1$X"'}, {"run": 'printf "$X"'}, env={"X": "<$a.json>"})
    assert run(text).output == ["<1>"]


def test_a_null_item_prints_as_null():
    loop = {"for_each": "$a.json", "steps": [{"id": "say", "run": "printf '<%s>' $item.stdout"}]}
    assert run(steps(says("[null]"), loop)).output[0]["say"] == "<null>"


def test_json_may_follow_a_byte_order_mark():
    assert run(steps({"run": r"printf '\357\273\277[1]'", "cwd": ""})).output == [1]
