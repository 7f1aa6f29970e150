import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pipelines import command, config_file, run, start, to_file, write

pytestmark = pytest.mark.usefixtures("folder")


def test_blobl_maps_lines_and_goes_on_after_a_failure():
    done = command(
        "blobl", "root.n = if this.n > 0 { this.n * 2 }", stdin=b'\xef\xbb\xbf{"n":1}\r\n\n{"n":"x"}\n{"n":2}'
    )
    assert (done.stdout, done.returncode) == (b'{"n":2}\n{"n":4}\n', 1)
    assert "line 3 of the input" in done.stderr
    assert "<mapping>:1:20" in done.stderr


def test_blobl_options():
    write("m.blobl", "root.text = this")
    assert command("blobl", "-f", "m.blobl", "--raw", "--pretty", stdin=b"hi\n").stdout == b'{\n  "text": "hi"\n}\n'


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "usage: headrace"),
        (["run", "gone.yaml"], "cannot read `gone.yaml`"),
        (["run", "."], "cannot read `.`"),
        (["run", "x.yaml", "--var", "A"], "expected a name"),
        (["run", "x.yaml", "--workers", "0"], "at least 1"),
        (["blobl", "root = this["], "brackets do not index"),
        (["runs", "show", "nope"], "there is no run `nope`"),
        (["runs", "rejects"], "there is no run `last`"),
    ],
)
def test_bad_usage_exits_2(arguments, words):
    done = command(*arguments)
    assert (done.returncode, done.stdout) == (2, b"")
    assert words in done.stderr


def test_a_refusal_as_json():
    (found,) = json.loads(command("run", config_file("input: {stdn: {}}"), "--json").stderr)["diagnostics"]
    assert found == {
        "file": "pipeline.yaml",
        "line": 1,
        "column": 9,
        "severity": "error",
        "code": "unknown-input",
        "message": "there is no input `stdn`",
        "help": "did you mean `stdin`?",
    }


def test_a_dry_run_touches_nothing():
    done = command("run", config_file({"output": to_file("out")}), "--dry-run", stdin=b"x\n")
    assert (done.returncode, Path("out").exists(), Path(os.environ["HEADRACE_HOME"]).exists()) == (0, False, False)


def listed():
    return [(each["id"], each["state"]) for each in json.loads(command("runs", "--json").stdout)["runs"]]


def store():
    return closing(sqlite3.connect(Path(os.environ["HEADRACE_HOME"], "store.sqlite"), autocommit=True))


def test_pruning_spares_rejects_unless_told():
    clean, failed = run([1]).result.id, run([b"private"], [{"mapping": "this"}]).result.id
    assert listed() == [(failed, "failed"), (clean, "completed")]
    assert clean.encode() in command("runs").stdout
    with store() as database:
        database.execute("UPDATE runs SET ended = 1")
    command("runs", "prune")
    assert listed() == [(failed, "failed")]
    command("runs", "prune", failed[-6:])
    assert listed() == []
    assert not any(b"private" in path.read_bytes() for path in Path(os.environ["HEADRACE_HOME"]).iterdir())


def test_a_store_from_a_later_version_is_left_alone():
    run([1])
    with store() as database:
        database.execute("PRAGMA user_version = 99")
    assert "written by a later version" in command("runs").stderr


def test_first_runs_that_start_together_share_one_store():
    file = config_file({"input": {"generate": {"mapping": "1", "count": 1}}})
    for process in [start("run", file) for _ in range(6)]:
        assert process.communicate()[0] == b"1\n"
    assert [state for _, state in listed()] == ["completed"] * 6
