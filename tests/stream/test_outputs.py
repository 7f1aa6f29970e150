from pathlib import Path

import pytest
from pipelines import Ran, config_file, records_in, refusal, run, to_file, write

import headrace
from headrace.stream.outputs.file import MOST_OPEN_FILES

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    ("codec", "written"),
    [
        ("lines", b"a\nb,\n"),
        ("json_object", b"a\nb,\n"),
        ("append", b"ab,"),
        ("delim:,", b"a,b,"),
        ("all-bytes", b"b,"),
    ],
)
def test_codecs(codec, written):
    assert run(b"a\nb,\n", output=to_file("out", codec=codec)).data == written


@pytest.mark.parametrize("before", ["old\n", "old"])
def test_a_file_is_appended_to_on_a_new_line(before):
    write("in", "new")
    write("out", before)
    config = {"input": {"file": {"paths": ["in"]}}, "output": to_file("out")}
    assert Ran(headrace.run(config_file(config))).lines == [b"old", b"new"]


def test_no_file_is_made_for_no_record():
    run([1], [{"mapping": "deleted()"}], output=to_file("new/out"))
    assert not Path("new").exists()


def test_more_files_than_may_be_open():
    count = MOST_OPEN_FILES * 3
    run(list(range(count)) * 2, output=to_file("parts/${! this }/all"))
    assert [records_in(f"parts/{n}/all") for n in range(count)] == [[n, n] for n in range(count)]


@pytest.mark.parametrize("site", ["../up", "a/../../up", "a\0", "x" * 300, "ok.log/below"])
def test_a_record_whose_path_is_no_good_is_rejected_alone(folder, site):
    ran = run([{"site": "ok"}, {"site": site}], output=to_file("sites/${! this.site }.log"))
    assert (ran.counts.written, ran.counts.rejected) == (1, 1)
    assert [path.name for path in folder.parent.rglob("*.log")] == ["ok.log"]


def test_only_a_path_that_is_one_query_may_be_absolute(folder):
    record = {"path": str(folder / "anywhere")}
    assert run([record], output=to_file("${! this.path }.log")).counts.rejected == 1
    run([record], output=to_file("${! this.path }"))
    assert records_in("anywhere") == [record]


@pytest.mark.parametrize(
    ("path", "reason"), [("in/out", "is not a folder"), ("in/${! this }", "is not a folder"), (".", "it is a folder")]
)
def test_an_unwritable_output_is_refused_before_anything_runs(path, reason):
    write("in", "x")
    assert reason in refusal({"output": to_file(path)})[0].message


def test_a_full_disk_fails_the_run_and_names_the_path():
    ran = run([1], output=to_file("/dev/full"))
    assert ran.result.errors[0].message == "cannot write `/dev/full`: No space left on device"
    assert ran.counts.written == 0


def test_a_file_cannot_be_its_own_input():
    write("a.log", "x")
    assert refusal({"input": {"file": {"paths": ["*.log"]}}, "output": to_file("./a.log")})[0].code == "output-is-input"
    ran = run(["in"], output=to_file("./${! this }"))
    assert ran.result.errors[0].code == "output-is-input"


def test_a_path_may_follow_the_inputs_own(folder):
    run([1], input={"file": {"paths": [str(folder / "in")]}}, output=to_file("${! @path }.out"))
    assert records_in("in.out") == [1]


@pytest.mark.parametrize("splitting", [[], [{"mapping": "[this]"}, {"unarchive": {"format": "json_array"}}]])
def test_switch_copies_are_their_own_and_order_holds_across_cases(splitting):
    marked = to_file("out") | {"processors": [*splitting, {"mutation": "root.copy = true"}]}
    cases = [
        {"check": "this.n % 2 == 1", "continue": True, "output": marked},
        {"check": "this.n < 3", "output": to_file("out")},
        {"check": "this.n == 4", "output": {"drop": {}}},
    ]
    ran = run([{"n": n} for n in (1, 2, 3, 4, 6)], output={"switch": {"cases": cases}})
    assert ran.records == [{"copy": True, "n": 1}, {"n": 1}, {"n": 2}, {"copy": True, "n": 3}]
    assert (ran.counts.added, ran.counts.written, ran.counts.filtered) == (1, 5, 1)


def test_strict_mode_rejects_what_no_case_takes():
    ran = run(
        [1, 2], output={"switch": {"strict_mode": True, "cases": [{"check": "this == 1", "output": to_file("out")}]}}
    )
    assert (ran.records, [reject.content for reject in ran.rejects]) == ([1], [b"2"])
