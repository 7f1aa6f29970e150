import io
import json
import sys
import tarfile
import zipfile

import pytest
from pipelines import refusal, run, write

pytestmark = pytest.mark.usefixtures("folder")

SPLIT = {"unarchive": {"format": "json_array"}}


def note(word):
    return {"mutation": f'root.seen = this.seen.or([]).append("{word}")'}


def test_a_record_that_no_mapping_assigns_keeps_its_bytes():
    line = b'{"z": 1.50,  "a": "\xff"}'
    assert run([line, b'{"z":0}'], [{"mapping": "root = if this.z == 0 { deleted() }"}]).lines == [line]


def test_numbers_keep_their_digits_and_computed_ones_lose_their_point():
    mapping = "root = this\nroot.n = this.n / 2\nroot.text = this.zero.string()"
    line = b'{"id":9007199254740993,"n":8,"zero":-0,"price":0.10000000000000000001}'
    assert run([line], [{"mapping": mapping}]).lines == [
        b'{"id":9007199254740993,"n":4,"price":0.10000000000000000001,"text":"-0","zero":-0}'
    ]


@pytest.mark.parametrize("line", [b'{"a":-0}', b'{"a": -0 }', b'{"z":"\xff","a":-0,"b":1}'])
def test_negative_zero_is_found_in_a_large_block(line):
    assert run([{"a": "2027-01-05"}] * 20_000 + [line], [{"mapping": "this.a.string()"}]).lines[-1] == b"-0"


def test_a_record_that_cannot_be_encoded_is_rejected_alone():
    ran = run([1, 0, 2], [{"mapping": 'root = [this.log(), "\\u2028"]'}])
    assert [(reject.line, reject.reason) for reject in ran.rejects] == [(2, "JSON cannot hold NaN or infinity")]
    assert ran.lines[0] == rb'[0,"\u2028"]'


def test_a_float_is_still_a_float_in_the_next_processor():
    assert run([{"n": 2e6}], [{"mapping": "root.n = this.n / 1"}, {"mapping": "this.n.string()"}]).lines == [b"2e+06"]


def test_a_mutation_sees_its_own_writes():
    mutation = """
        meta m = "set"
        root.a.x = 1
        root.copy = this.a
        root.a.x = 2
        root.seen = [json("a.x"), metadata("m")]
    """
    assert run([{"b": 0}], [{"mutation": mutation}]).records == [
        {"a": {"x": 2}, "b": 0, "copy": {"x": 1}, "seen": [2, "set"]}
    ]


def test_metadata_written_for_one_record_does_not_reach_the_next():
    processors = [{"mutation": 'if this.n == 1 { meta m = "one" }'}, {"mapping": "root = [@m]"}]
    assert run([{"n": 1}, {"n": 2}], processors).records == [["one"], [None]]


def test_a_mapping_from_a_file():
    write("maps/lib.blobl", "map twice { root = this * 2 }")
    write("maps/main.blobl", 'import "lib.blobl"\nroot = this.apply("twice")')
    assert run([4], [{"mapping": 'from "maps/main.blobl"'}]).records == [8]


def test_switch_takes_the_first_case_and_falls_through_without_checking():
    cases = [
        {"check": "this.k == 1", "processors": [note("a")], "fallthrough": True},
        {"check": "this.k < 3", "processors": [note("b")]},
        {"check": "this.k == 3"},
        {"processors": [note("d")]},
    ]
    ran = run([{"k": k} for k in (1, 2, 3, 4)], [{"switch": cases}])
    assert [record.get("seen") for record in ran.records] == [["a", "b"], ["b"], None, ["d"]]


def test_a_switch_of_many_cases():
    cases = [{"check": f"this == {n}", "processors": [{"mapping": f"root = {n * 2}"}]} for n in range(300)]
    assert run([0, 299, 300], [{"switch": cases}]).records == [0, 598, 300]


def test_try_stops_at_a_failure_and_catch_clears_it():
    processors = [
        {"try": [note("one"), {"label": "parse", "mapping": "root = this\nroot.n = this.n.number()"}, note("three")]},
        {"catch": [{"mutation": "root.by = [error_source_name(), error_source_label(), error_source_path()]"}]},
        {"mutation": "root.flagged = errored()"},
    ]
    assert run([{"n": "1"}, {"n": "x"}], processors).records == [
        {"n": 1, "seen": ["one", "three"], "flagged": False},
        {"n": "x", "seen": ["one"], "flagged": False, "by": ["mapping", "parse", "pipeline.processors.0.try.1"]},
    ]


def test_parts_form_a_batch_and_carry_metadata():
    processors = [
        {"mapping": "meta id = this.id\nroot = this.items"},
        SPLIT,
        {"mapping": "root = if this == 0 { deleted() }"},
        {"mapping": "root = [@id, batch_index(), batch_size(), json().from_all().sum(), json().from(-1)]"},
    ]
    ran = run([{"id": "a", "items": [1, 0, 2]}, {"id": "b", "items": []}, {"id": "c", "items": [5]}], processors)
    assert ran.records == [["a", 0, 2, 3, 2], ["a", 1, 2, 3, 2], ["c", 0, 1, 5, 5]]
    assert (ran.counts.added, ran.counts.filtered) == (2, 2)


def test_a_switch_gives_each_case_its_share_of_a_batch_and_keeps_the_order():
    cases = [
        {"check": 'this.type() == "array"', "processors": [SPLIT]},
        {"check": "this % 2 == 0", "processors": [{"mapping": "root = [this, batch_size()]"}]},
    ]
    assert run([[2, [7, 8], 3, 4], [6]], [SPLIT, {"switch": cases}]).records == [[2, 2], 7, 8, 3, [4, 2], [6, 1]]


def test_try_makes_each_record_a_batch_of_its_own():
    assert run([[7, 8]], [SPLIT, {"try": [{"mapping": "batch_size()"}]}]).records == [1, 1]


def archive(kind):
    data = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(data, "w") as file:
            file.writestr("a.txt", "one")
    else:
        with tarfile.open(fileobj=data, mode="w") as file:
            member = tarfile.TarInfo("a.txt")
            member.size = 3
            file.addfile(member, io.BytesIO(b"one"))
    return data.getvalue()


@pytest.mark.parametrize(
    ("kind", "content", "parts"),
    [
        ("json_array", b'["a", {"b": 1.50}]', [['"a"', None], ['{"b":1.50}', None]]),
        ("json_map", b'{"y": 1, "x": 2}', [["2", "x"], ["1", "y"]]),
        ("json_documents", b'{"a":1}[2] 3\n', [['{"a":1}', None], ["[2]", None], ["3", None]]),
        ("lines", b"a\nb", [["a", None], ["b", None]]),
        ("csv", b"a;b\r\n1;2\r\n", [['{"a":"1","b":"2"}', None]]),
        ("csv:/", b"a/b\n1/2", [['{"a":"1","b":"2"}', None]]),
        ("binary", b"\0\0\0\2\0\0\0\1a\0\0\0\0", [["a", None], ["", None]]),
        ("tar", archive("tar"), [["one", "a.txt"]]),
        ("zip", archive("zip"), [["one", "a.txt"]]),
    ],
)
def test_unarchive(kind, content, parts):
    whole = {"file": {"paths": ["in"], "codec": "all-bytes"}}
    processors = [
        {"unarchive": {"format": kind}},
        {"mapping": "[content().string(), @archive_key | @archive_filename]"},
    ]
    assert run(content, processors, input=whole).records == parts
    if kind != "lines":
        damaged = b'"\n\xff\xff\xff'
        assert [reject.content for reject in run(damaged, processors, input=whole).rejects] == [damaged]


def test_log_lines_cannot_be_forged_and_leave_the_record_alone(capsys):
    log = {"level": "warn", "message": "got ${! this.a }", "fields_mapping": 'root = {"n": 1, "level": "x"}'}
    processors = [{"label": "seen", "log": log}, {"log": {"level": "DEBUG", "message": "hidden"}}]
    ran = run([b'{"a": "x\\nlevel=error"}'], processors, logger={"add_timestamp": False})
    assert ran.lines == [b'{"a": "x\\nlevel=error"}']
    assert capsys.readouterr().err == 'level=warning msg="got x\\nlevel=error" n=1 label=seen\n'


def test_a_mistake_in_a_log_only_warns(capsys):
    assert run([b"text"], [{"log": {"message": "${! this.a }"}}], logger={"format": "json"}).lines == [b"text"]
    assert json.loads(capsys.readouterr().err)["msg"].startswith("cannot write this log line: expected JSON")


def test_a_python_function(monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    write(
        "own_rules.py",
        """
def clean(record, metadata):
    if record["n"] == 0:
        return None
    metadata["half"] = record["n"] / 2
    return {"price": record["price"], "twice": record["price"] * 2, "id": int(record["id"])}

def shout(text):
    return text.upper()
""",
    )
    lines = [b'{"n":0}', b'{"n":4,"id":"7","price":1.50}', b'{"n":1,"id":"secret","price":1}']
    ran = run(lines, [{"python": {"function": "own_rules:clean"}}, {"mutation": "root.half = @half"}])
    assert ran.lines == [b'{"half":2,"id":7,"price":1.50,"twice":3}']
    assert ran.rejects[0].reason == "`own_rules:clean` raised ValueError at own_rules.py:6"
    assert run([b"hi"], [{"python": {"function": "own_rules:shout", "content": "text"}}]).lines == [b"HI"]
    (problem,) = refusal({"pipeline": {"processors": [{"python": {"function": "own_rules:nope"}}]}})
    assert "cannot load `own_rules:nope`" in problem.message


def test_generate():
    mapping = "let n = counter()\nroot = if $n == 2 { deleted() } else { $n }\nmeta m = $n"
    source = {"generate": {"mapping": mapping, "count": 3, "interval": "1ms", "batch_size": 2}}
    assert run(None, [{"mapping": "[this, @m, batch_size()]"}], input=source).records == [
        [1, 1, 1],
        [3, 3, 2],
        [4, 4, 2],
    ]


@pytest.mark.parametrize("interval", ["@every 1ms", "TZ=Europe/Oslo * * * * * *"])
def test_generate_on_a_schedule(interval):
    assert run(input={"generate": {"mapping": "1", "count": 1, "interval": interval}}).records == [1]


def test_a_generator_that_fails_ends_with_rejects():
    assert run(input={"generate": {"mapping": "this.a", "count": 2, "interval": ""}}).counts.rejected == 2
