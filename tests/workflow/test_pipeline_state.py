"""`state.get`, `state.set` and `diff.last`."""

import pytest
from contexts import Context, act, spliced

from headrace.workflow.results import StepFailed
from headrace.workflow.values import MISSING


@pytest.fixture(autouse=True)
def state(folder, monkeypatch):
    monkeypatch.setenv("LOBSTER_STATE_DIR", "kept")
    return folder / "kept"


def step(text, given=MISSING, deferred=None):
    context = Context(given)
    context.deferred = deferred or {}
    return act("pipeline", context, text=text)


def test_a_plain_key_has_lobsters_file(state):
    assert step("state.get last_order.v-1").items == [None]
    assert step("state.set last_order.v-1", [1, 2]).items == [[1, 2]]
    (file,) = state.iterdir()
    assert (file.name, file.read_text()) == ("last_order.v-1.json", "[\n  1,\n  2\n]\n")
    assert (file.stat().st_mode & 0o777, state.stat().st_mode & 0o777) == (0o600, 0o700)
    assert step("state.get last_order.v-1").items == [[1, 2]]


def test_no_two_keys_share_a_file(state):
    keys = ["team_a", "Team/A", "team/a", "TEAM_A", "_team_a", "../team_a", "..", "é", "ü", "a" * 300, "a" * 301]
    for number, key in enumerate(keys):
        step(spliced("state.set «»", key), number)
    assert [step(spliced("state.get «»", key)).data for key in keys] == list(range(len(keys)))
    assert len(list(state.iterdir())) == len(keys)


def test_the_default_folder_is_lobsters(folder, monkeypatch):
    monkeypatch.delenv("LOBSTER_STATE_DIR")
    monkeypatch.setenv("HOME", str(folder))
    step("state.set k", 1)
    assert (folder / ".lobster/state/k.json").exists()


def test_a_snapshot_waits_for_the_run_but_is_seen_within_it(state):
    first = step("diff.last --key k", {"a": 1, "b": 2})
    assert first.data == {"kind": "diff.last", "key": "k", "changed": True, "before": None, "after": {"a": 1, "b": 2}}
    assert list(first.deferred) == [str(state / "k.json")]
    assert not state.exists()
    assert not step("diff.last --key k", {"b": 2, "a": 1}, first.deferred).data["changed"]
    assert step("diff.last --key k", {"a": True, "b": 2}, first.deferred).data["changed"]
    assert step("diff.last k | state.get k", 5).data == 5


def test_a_later_set_calls_a_snapshot_off(state):
    deferred = step("diff.last k", 1).deferred
    deferred |= step("state.set k", 2, deferred).deferred
    assert deferred == {str(state / "k.json"): None}
    assert step("state.get k", deferred=deferred).data == 2


def test_trouble_is_told(state):
    state.mkdir()
    (state / "torn.json").write_text("{")
    (state / "taken.json").mkdir()
    for text, said in {
        "state.get torn": "not JSON",
        "state.set taken": "cannot write",
        "state.get ''": "empty",
    }.items():
        with pytest.raises(StepFailed, match=said):
            step(text)
    assert sorted(file.name for file in state.iterdir()) == ["taken.json", "torn.json"]
