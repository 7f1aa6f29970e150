"""A failed record is never delivered by accident."""

import json
import os
import stat
from pathlib import Path

import pytest
from pipelines import as_lines, command, config_file, records_in, refusal, run, start, to_file

pytestmark = pytest.mark.usefixtures("folder")

GOOD, BAD = {"card": "4111"}, {"card": 4111}
MASK = {"mapping": 'root = this\nroot.card = this.card.re_replace_all("[0-9]", "*")'}
MARK = {"mutation": "root.marked = true"}


def case(check, *processors):
    return {"check": check, "processors": list(processors)}


@pytest.mark.parametrize(
    "after",
    [
        [],
        [{"mapping": "root = this"}],
        [{"try": [MARK]}],
        [{"log": {"message": '${! if errored() { error() } else { "fine" } }'}}],
        [{"mapping": "root = this\nroot.failed = errored()"}],
        [{"mapping": "meta why = error()"}],
        [{"mapping": "root = if !errored() { this }"}],
        [{"mapping": "root = if errored() && this.card == 1 { {} } else { this }"}],
        [{"mapping": "root = if !errored() || this.card == 4111 { this } else { {} }"}],
        [{"mapping": "root = if !errored() && this.card == 1 { {} } else { this }"}],
        [{"mapping": 'root = if errored() { throw("again") }'}],
        [{"mapping": "[this]"}, {"unarchive": {"format": "json_array"}}],
        [{"switch": [case("errored()", {"log": {"message": "bad"}})]}],
        [{"switch": [case("errored()", {"try": [{"switch": [case("", {"log": {"message": "bad"}})]}]})]}],
        [{"mapping": "root = if (errored() && this.card == 1) || this.card != 1 { this } else { {} }"}],
        [{"switch": [case("errored() && false", MARK), case("", MARK)]}],
        [{"switch": [case("errored()", MARK, MASK)]}],
        [{"python": {"function": "builtins:dict"}}],
    ],
    ids=json.dumps,
)
def test_it_is_withheld(after, capsys):
    ran = run([GOOD, BAD], [MASK, *after])
    assert (len(ran.records), ran.result.state) == (1, "failed")
    assert [(reject.line, json.loads(reject.content)) for reject in ran.rejects] == [(2, BAD)]
    assert "4111" not in ran.data.decode() + capsys.readouterr().err


@pytest.mark.parametrize(
    "after",
    [
        {"catch": []},
        {"mapping": 'root = if errored() { {"why": error()} } else { this }'},
        {"mapping": "root = if error() == null { this } else { {} }"},
        {"mapping": "let bad = errored()\nif $bad { root = {} }"},
        {"mapping": "root = match { !errored() => this, _ => {} }"},
        {"mapping": "root = match error() { null => 1, _ => 2 }"},
        {"mapping": 'root = {"failed": errored()}'},
        {"switch": [case("errored()", MARK)]},
        {"switch": [case("errored() || this.odd == true", MARK)]},
        {"switch": [case("!errored()"), case("", MARK)]},
    ],
    ids=json.dumps,
)
def test_it_is_delivered_once_the_pipeline_deals_with_it(after):
    ran = run([GOOD, BAD], [MASK, after])
    assert (len(ran.records), ran.result.state) == (2, "completed")


def test_strict_false_passes_it_through():
    assert run([BAD], [MASK], error_handling={"strict": False}).records == [BAD]


@pytest.mark.parametrize(
    "output",
    [
        {"drop": {}},
        {"switch": {"cases": [{"check": "false", "output": to_file("out")}]}},
        {"switch": {"cases": [{"check": "this.card > 0", "output": to_file("out")}]}},
    ],
)
def test_no_output_swallows_it(output):
    assert run([BAD], [MASK], output=output).counts.rejected == 1


@pytest.mark.parametrize(
    "output",
    [
        {"switch": {"cases": [{"check": "errored()", "output": to_file("dead")}, {"output": to_file("out")}]}},
        {"switch": {"cases": [{"check": "!errored()", "output": to_file("out")}, {"output": to_file("dead")}]}},
        to_file('${! if errored() { "dead" } else { "out" } }'),
    ],
)
def test_a_dead_letter_route(output):
    ran = run([GOOD, BAD], [MASK], output=output)
    assert (ran.records, records_in("dead"), ran.result.ok) == ([{"card": "****"}], [BAD], True)


def test_a_copy_for_dead_letters_does_not_free_the_record_for_other_outputs():
    cases = [{"check": "errored()", "continue": True, "output": to_file("dead")}, {"output": to_file("out")}]
    ran = run([BAD], [MASK], output={"switch": {"cases": cases}})
    assert (ran.records, records_in("dead"), ran.counts.rejected) == ([], [BAD], 1)


def test_a_check_that_fails_does_not_send_the_record_to_the_next_case():
    cases = [{"check": 'this.card.has_prefix("4")', "output": {"drop": {}}}, {"output": to_file("out")}]
    assert run([BAD], output={"switch": {"cases": cases}}).counts.rejected == 1
    assert run([BAD], [{"switch": [case('this.card.has_prefix("4")'), case("", MARK)]}]).counts.rejected == 1


def test_processors_of_inputs_and_outputs_are_held_to_the_same_rule():
    assert run([BAD], input={"file": {"paths": ["in"]}, "processors": [MASK]}).counts.rejected == 1
    assert run([BAD], output=to_file("out") | {"processors": [MASK]}).counts.rejected == 1


def test_a_reject_holds_the_record_as_it_was_read_and_its_first_failure():
    (reject,) = run([b'{ "card": 4111 }'], [MARK, MASK, {"mapping": 'throw("later")'}]).rejects
    assert (reject.content, reject.component, reject.made_by) == (b'{ "card": 4111 }', "pipeline.processors.1", None)
    assert (
        reject.reason
        == "failed assignment (line 2): expected string or bytes, got number (in `this.card.re_replace_all()`)"
    )


def test_a_part_that_fails_is_rejected_without_its_siblings():
    (reject,) = run([[GOOD], [GOOD, BAD]], [{"unarchive": {"format": "json_array"}}, MASK]).rejects
    assert (reject.content, reject.line, reject.made_by) == (b'{"card":4111}', 2, "pipeline.processors.0")


def test_only_a_failure_branch_can_filter_it_out():
    assert run([BAD], [MASK, {"mapping": 'root = if this.card != "****" { deleted() }'}]).counts.rejected == 1
    assert run([BAD], [MASK, {"mapping": "root = if errored() { deleted() }"}]).counts.filtered == 1


def test_it_is_not_merged_into_a_healthy_record():
    merge = {"mapping": "root = if batch_index() == 0 { json().from_all() } else { deleted() }"}
    ran = run([[GOOD, BAD]], [{"unarchive": {"format": "json_array"}}, MASK, merge])
    assert (ran.records, ran.counts.rejected) == ([[{"card": "****"}]], 1)


def test_secrets_are_masked_in_errors_logs_and_rejects(capsys):
    processors = [{"log": {"message": "${API_TOKEN}"}}, {"mapping": 'throw("http://bob:pw123@127.0.0.1/${API_TOKEN}")'}]
    (reject,) = run([1], processors, variables={"API_TOKEN": "hunter2"}).rejects
    missing = refusal({"input": {"file": {"paths": ["${API_TOKEN}/x"]}}}, {"API_TOKEN": "hunter2"})[0].render()
    shown = capsys.readouterr().err + reject.reason + missing
    assert ("msg=***" in shown, "hunter2" in shown, "pw123" in shown) == (True, False, False)


@pytest.mark.parametrize(
    "line", [b"[NaN]", b"[" * 200_000, b'{"a":1e999}', b'{"a":' + b"9" * 5000 + b"}", b'{"a":1e308}']
)
def test_strange_json_costs_one_record(line):
    ran = run([line, b'{"a":1}'], [{"mapping": "root = [this.a * 10]"}])
    assert (ran.records, ran.counts.rejected) == ([[10]], 1)


def test_the_command_line_counts_exits_1_and_shows_the_rejects():
    file = config_file({"pipeline": {"processors": [MASK, {"mapping": "root = if this.skip == true { deleted() }"}]}})
    done = command("run", file, stdin=as_lines([*[GOOD] * 8, GOOD | {"skip": True}, BAD]))
    assert done.returncode == 1
    assert "10 read: 8 written, 1 filtered, 1 rejected" in done.stderr
    (reject,) = json.loads(command("runs", "rejects", "last", "--json").stdout)["rejects"]
    assert (reject["source"], reject["line"], reject["content"]) == ("stdin", 10, '{"card": 4111}')
    assert command("runs", "rejects", "--raw").stdout == as_lines([BAD])
    assert command("runs", "rejects").stdout.startswith(b"stdin, line 10: pipeline.processors.0: failed assignment")


def test_only_the_owner_can_read_the_store():
    run([BAD], [MASK])
    home = Path(os.environ["HEADRACE_HOME"])
    assert {stat.S_IMODE(path.stat().st_mode) for path in [home, *home.iterdir()]} == {0o700, 0o600}


def test_a_full_store_fails_a_finite_run_and_keeps_its_input(monkeypatch):
    monkeypatch.setenv("HEADRACE_REJECT_LIMIT", "10")
    ran = run([BAD], [MASK], input={"file": {"paths": ["in"], "delete_on_finish": True}})
    assert (ran.result.errors[0].code, Path("in").exists()) == ("store-full", True)


def test_a_full_store_pauses_an_endless_run_until_there_is_room(monkeypatch):
    monkeypatch.setenv("HEADRACE_REJECT_LIMIT", "200")
    processors = [{"mapping": 'root = if this < 3 { throw("no") }'}]
    source = {"generate": {"mapping": "counter()", "interval": "1ms"}}
    with start("run", config_file({"input": source, "pipeline": {"processors": processors}})) as process:
        try:
            assert any(b"paused" in line for line in process.stderr)
            command("runs", "prune", "last")
            assert process.stdout.readline() == b"3\n"
        finally:
            process.kill()
