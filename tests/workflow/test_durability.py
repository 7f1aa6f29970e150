"""Resuming, crashing, stopping, and what the journal shows."""

import json
import os
import random
import signal
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from pipelines import SOAK, command, start, write
from workflows import flow, history, is_alive, run, trail, until

import headrace
from headrace.workflow.packing import SPILL_SIZE

pytestmark = pytest.mark.usefixtures("folder")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def mark(name, then="", **keys):
    return {"id": name, "run": f"echo {name} >> trail; {then}", **keys}


def home():
    return Path(os.environ["HEADRACE_HOME"])


def test_a_failed_run_goes_on_from_its_failure_with_the_file_as_it_began(monkeypatch):
    loop = {
        "id": "each",
        "for_each": [1, 2, 3],
        "steps": [{"id": "x", "run": "echo $item.json >> trail; [ $item.json != 2 ] || [ -e up ]"}],
    }
    text = {
        "steps": [mark("tolerated", "exit 1", on_error="continue"), loop],
        "on_failure": [mark("alarm")],
        "finally": [mark("end")],
    }
    assert not run(text).ok
    flow({"steps": [mark("edited")]})
    write("up", "")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("/")
        assert headrace.resume().ok
    assert trail() == ["tolerated", "1", "2", "alarm", "end", "2", "3", "end"]
    with pytest.raises(headrace.Refused, match="is completed"):
        headrace.resume()


def test_what_a_timeout_or_a_race_cut_off_stays_cut_off():
    stuck = [mark("quick"), mark("stuck", "sleep 60")]
    timed = {"id": "timed", "parallel": {"branches": stuck, "timeout_ms": 500}, "on_error": "continue"}
    race = {
        "id": "race",
        "parallel": {"wait": "any", "branches": [{"id": "loser", "run": "sleep 60"}, mark("winner", "echo 1")]},
    }
    run(
        {
            "steps": [
                timed,
                race,
                {"id": "gate", "approval": True},
                {"id": "z", "run": "echo $quick.success $timed.error $race.json"},
            ]
        }
    )
    assert headrace.resume(approve=True).output == ['true true {"winner":1}\n']
    assert sorted(trail()) == ["quick", "stuck", "winner"]


def test_from_reruns_a_part_with_the_file_as_it_is_now_and_asks_again():
    gate = {"id": "gate", "approval": True}
    run({"steps": [mark("a"), gate, mark("b"), mark("c")]})
    headrace.resume(approve=True)
    flow({"steps": [mark("a"), gate, mark("b", "echo new >> trail"), mark("c")]})
    assert "no step `x`" in command("resume", "last", "--from", "x").stderr
    assert command("resume", "last", "--from", "b").returncode == 3
    flow({"steps": [mark("edited")]})
    assert headrace.resume(approve=True).ok
    assert trail() == ["a", "b", "c", "b", "new", "c"]


def test_two_processes_cannot_resume_one_run():
    with start("run", flow({"steps": [mark("a", "until [ -e go ]; do sleep 0.01; done")]})) as process:
        until(trail)
        done = command("resume", "last")
        write("go", "")
        process.communicate()
    assert (done.returncode, "in another process" in done.stderr, trail()) == (2, True, ["a"])


def crash_flow():
    def noted(name, label=None, **keys):
        return {"id": name, "run": f"echo {label or name} >> trail; sleep 0.004", **keys}

    flow({"steps": [noted("x", "child/x"), noted("y", "child/y")]}, "child.lobster")
    steps = [
        *(noted(f"s{n}") for n in range(4)),
        {"id": "loop", "for_each": list(range(6)), "concurrency": 2, "steps": [noted("i", "loop/$index.json/i")]},
        {"id": "both", "parallel": {"branches": [noted(name, f"both/{name}") for name in "lr"]}},
        {"id": "child", "workflow": "child.lobster"},
        {"id": "big", "run": f"echo big >> trail; printf '%{SPILL_SIZE * 2}s' ''"},
        {"id": "size", "run": "echo size >> trail; wc -c", "stdin": "$big.stdout"},
    ]
    return flow({"steps": steps})


def finished_steps():
    with closing(sqlite3.connect(home() / "store.sqlite")) as database:
        return {key for (key,) in database.execute("SELECT key FROM steps WHERE state = 'passed'")}


@pytest.mark.parametrize("seed", range(100 if SOAK else 8))
def test_kill_9_at_any_moment_repeats_no_finished_step(seed):
    chance = random.Random(seed)
    with start("run", crash_flow()) as process:
        moment = chance.randrange(1, 16)
        until(lambda: len(trail()) >= moment)
        time.sleep(chance.uniform(0, 0.008))
        process.kill()
    finished = finished_steps()
    done = command("resume", "last")
    assert json.loads(done.stdout) == [SPILL_SIZE * 2] if done.stdout else "is completed" in done.stderr
    times = Counter(trail())
    assert len(times) == 16
    assert [step for step in finished if times[step] > 1] == []


@on_linux
def test_a_resume_stops_what_a_cut_off_step_left_but_not_a_finished_steps_daemon():
    daemon = {"id": "daemon", "run": "sleep 60 >/dev/null 2>&1 & echo $! > daemon"}
    cut = {
        "id": "cut",
        "run": "if [ -e left ]; then ! grep -qs 'State:.[RS]' /proc/$(cat left)/status\n"
        "else echo $$ > l; mv l left; exec sleep 60; fi",
    }
    with start("run", flow({"steps": [daemon, cut]})) as process:
        until(Path("left").exists)
        process.kill()
    assert history()["cut"]["state"] == "stopped"
    assert command("resume", "last").returncode == 0
    pid = int(Path("daemon").read_text())
    assert is_alive(pid)
    os.kill(pid, signal.SIGKILL)


STUBBORN = (
    "(trap '' TERM INT; exec sleep 300) & echo $! >> pids; setsid sleep 300 & echo $! >> pids; echo $$ >> pids; wait"
)


@on_linux
def test_a_timeout_leaves_no_process():
    assert (
        "timed out after 500ms" in run({"steps": [{"id": "a", "run": STUBBORN, "timeout_ms": 500}]}).errors[0].message
    )
    assert (len(trail("pids")), [pid for pid in trail("pids") if is_alive(pid)]) == (3, [])


@on_linux
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_step_once_and_no_later_step_starts(number):
    step = {"id": "a", "run": f"[ -e pids ] && exit; trap 'echo cleaned >> trail; exit 1' INT TERM; {STUBBORN}"}
    with start("run", flow({"steps": [step, mark("later")], "finally": [mark("end")]})) as process:
        until(lambda: len(trail("pids")) == 3)
        process.send_signal(number)
        process.communicate()
    assert (process.returncode, trail()) == (128 + number, ["cleaned"])
    assert [pid for pid in trail("pids") if is_alive(pid)] == []
    assert headrace.resume().ok


def test_a_large_value_is_held_and_stored_once():
    write(
        "same.py",
        "seen = []\ndef note(value): seen.append(id(value)); return value\ndef count(_): return len(set(seen))",
    )
    steps = [{"id": "s0", "type": "file", "config": {"path": write("big.txt", "x" * SPILL_SIZE * 4)}}]
    steps += [
        {"id": f"s{n}", "type": "python", "input": f"$s{n - 1}.json", "config": {"function": "same:note"}}
        for n in range(1, 6)
    ]
    steps.append({"id": "z", "type": "python", "input": "$s5.json", "config": {"function": "same:count"}})
    assert command("run", flow({"steps": steps})).stdout == b"1"
    assert len(list(home().glob("runs/*/*"))) == 1
    assert (home() / "store.sqlite").stat().st_size < SPILL_SIZE
    command("runs", "prune", "last")
    assert list(home().glob("runs/*")) == []


def test_every_kind_of_value_comes_back_from_the_journal():
    write(
        "kinds.py",
        """
import datetime, decimal, zoneinfo
moment = datetime.datetime(2027, 1, 5, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo"))
def make(): return [2**70, b"\\xff", decimal.Decimal("1.10"), moment]
def same(value, rows): return value == make() and rows.scalar() == rows[0]["n"] == 1
""",
    )
    steps = [
        {"id": "a", "type": "python", "config": {"function": "kinds:make"}},
        {"id": "q", "type": "sql", "config": {"url": "sqlite://", "statement": "select 1 as n"}},
        {
            "id": "b",
            "type": "python",
            "input": "$a.json",
            "approval": True,
            "config": {"function": "kinds:same", "args": {"rows": "$q.json"}},
        },
    ]
    assert command("run", flow({"steps": steps})).returncode == 3
    assert command("resume", "last", "--approve", "yes").stdout == b"true"


def test_secrets_are_masked_in_errors_logs_and_history(monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "t0ken-value")
    leak = """printf '%s ' ${pin} "$SERVICE_TOKEN" "$DB_PASSWORD" http://bob:pw123@127.0.0.1:9/ >&2; exit 1"""
    step = {"id": "a", "run": leak, "env": {"DB_PASSWORD": "hunter2"}, "retry": {"max": 2, "delay_ms": 0}}
    done = command("run", flow({"args": {"pin": {"secret": True}}, "steps": [step]}), "--var", "pin=4711")
    monkeypatch.delenv("SERVICE_TOKEN")
    shown = [
        done.stderr,
        *(command("runs", *words).stdout.decode() for words in (["show"], ["logs"], ["show", "--json"], ["--json"])),
    ]
    for text in shown:
        assert "*** *** *** http://bob:***@" in text
        assert not any(secret in text for secret in ("4711", "t0ken-value", "hunter2", "pw123"))
    assert "[RETRY]" in shown[2]


def test_old_runs_are_pruned_when_a_run_begins_but_not_one_that_waits():
    run({"steps": [mark("a")]})
    waiting = run({"steps": [{"id": "gate", "approval": True}]})
    with closing(sqlite3.connect(home() / "store.sqlite", autocommit=True)) as database:
        database.execute("UPDATE runs SET ended = 1")
    new = run({"steps": [mark("a")]})
    assert [each["id"] for each in json.loads(command("runs", "--json").stdout)["runs"]] == [new.id, waiting.id]
