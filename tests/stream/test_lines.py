"""The `file` and `stdin` inputs, and cutting bytes into lines."""

import bz2
import gzip
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pipelines import command, config_file, refusal, run, write

from headrace.stream.engine import Engine
from headrace.stream.scanners.stream import LONGEST_RECORD

pytestmark = pytest.mark.usefixtures("folder")

AS_HEX = [{"mapping": 'root = content().encode("hex")'}]


def reading(*paths, **fields):
    return {"file": {"paths": list(paths or ["in"]), **fields}}


def contents(content, **fields):
    return [bytes.fromhex(line.decode()) for line in run(content, AS_HEX, input=reading(**fields)).lines]


@pytest.mark.parametrize(
    ("content", "records"),
    [
        (b"", []),
        (b"a", [b"a"]),
        (b"a\r\n\r\nb \n", [b"a", b"", b"b "]),
        (b"\xef\xbb\xbfa\nb", [b"a", b"b"]),
        ("é\r\nb".encode("utf-16"), ["é".encode(), b"b"]),
        ("a\u2028b\x0cc\rd\n".encode(), ["a\u2028b\x0cc\rd".encode()]),
        (b"\xff\n\x1f", [b"\xff", b"\x1f"]),
        (gzip.compress(b"\xef\xbb\xbfa\n") + gzip.compress(b"b\n"), [b"a", b"b"]),
    ],
)
def test_lines(content, records):
    assert contents(content) == records


@pytest.mark.parametrize(
    ("fields", "content", "records"),
    [
        ({"scanner": {"lines": {"omit_empty": True}}}, b"\na\n\n \n", [b"a", b" "]),
        ({"scanner": {"to_the_end": {}}}, b"\xef\xbb\xbfa\nb\n", [b"a\nb\n"]),
        ({"scanner": {"skip_bom": {"into": {"lines": {}}}}}, b"\xef\xbb\xbfa", [b"a"]),
        ({"scanner": {"decompress": {"algorithm": "bzip2"}}}, bz2.compress(b"a\nb"), [b"a\nb"]),
        ({"codec": "gzip/delim:/"}, gzip.compress(b"a/b\n"), [b"a", b"b\n"]),
        ({"codec": "all"}, b"a\nb", [b"a\nb"]),
    ],
)
def test_scanners_and_codecs(fields, content, records):
    assert contents(content, **fields) == records


@given(st.text("ab|\n", max_size=40), st.sampled_from(["\n", "|", "||", "a|a"]), st.integers(1, 9))
def test_records_do_not_depend_on_where_blocks_end(text, delimiter, size):
    expected = text.split(delimiter)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "block_size", property(lambda _: size, lambda *_: None), raising=False)
        found = contents(text, scanner={"lines": {"custom_delimiter": delimiter}})
    assert [record.decode() for record in found] == (expected if expected[-1] else expected[:-1])


def test_a_line_is_read_up_to_the_limit_and_rejected_alone_past_it():
    ran = run(
        [b"a", b"x" * LONGEST_RECORD, b"y" * (LONGEST_RECORD + 3_000_000), b"z"], [{"mapping": "content().length()"}]
    )
    assert ran.records == [1, LONGEST_RECORD, 1]
    (reject,) = ran.rejects
    assert (reject.line, reject.whole, reject.content[:2]) == (3, False, b"yy")


def test_a_line_past_a_configured_limit_is_kept_whole_and_no_catch_lets_it_out():
    ran = run([b"1234", b"12345", b"1"], [{"catch": []}], input=reading(scanner={"lines": {"max_buffer_size": 4}}))
    assert ran.lines == [b"1234", b"1"]
    assert [(reject.line, reject.content) for reject in ran.rejects] == [(2, b"12345")]


def test_blank_lines_among_json_are_not_failures():
    ran = run(b'{"a":1}\n\n  \r\n{"a":2}\n\n', [{"mapping": "this.a"}])
    assert (ran.records, ran.result.ok) == ([1, 2], True)


def test_files_come_in_order_and_once_each():
    for name in ("z", "logs/b.log", "logs/old/a.log", "logs/a.log", "data[1]"):
        write(name, b"\xef\xbb\xbf1\n")
    ran = run(None, [{"mapping": "@path"}], input=reading("z", "logs/**/*.log", "./z", "data[1]"))
    assert ran.lines == [b"z", b"logs/a.log", b"logs/b.log", b"logs/old/a.log", b"data[1]"]


def test_a_negated_class_in_a_pattern():
    write("d/a", "a")
    write("d/b", "b")
    assert run(input=reading("d/[^a]")).lines == [b"b"]


def test_records_before_damage_in_an_archive_are_written():
    ran = run(gzip.compress(b"line\n" * 20_000)[:-4])
    assert (ran.result.state, ran.counts.written) == ("failed", 20_000)


def test_file_metadata():
    os.utime(write("in", "x"), (0, 1_700_000_000))
    (record,) = run(None, [{"mapping": "root = [@mod_time_unix, @mod_time.ts_unix()]"}]).records
    assert record == [1_700_000_000] * 2


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["gone"], "there is no file `gone`"),
        (["in", "gone"], "there is no file `gone`"),
        (["*.log"], "no file matches `*.log`"),
        (["."], "`.` is a folder"),
        ([], "`paths` is empty"),
    ],
)
def test_a_missing_input_is_named_before_anything_runs(paths, message):
    write("in", "x")
    assert refusal({"input": {"file": {"paths": paths}}})[0].message == message


def test_one_pattern_without_a_match_only_warns(capsys):
    assert run(b"x", input=reading("in", "*.log")).lines == [b"x"]
    assert "no file matches `*.log`" in capsys.readouterr().err


def test_a_cut_archive_fails_the_run_and_is_not_deleted():
    ran = run(gzip.compress(os.urandom(999).hex().encode())[:-20], input=reading(delete_on_finish=True))
    assert "cannot read `in`" in ran.result.errors[0].message
    assert Path("in").exists()


def test_a_file_is_deleted_only_after_its_records_are_written():
    failed = run(b"a\n", input=reading(delete_on_finish=True), output={"file": {"path": "/dev/full"}})
    assert (failed.result.state, Path("in").exists()) == ("failed", True)
    assert run(input=reading(delete_on_finish=True)).lines == [b"a"]
    assert not Path("in").exists()


def test_stdin_takes_the_same_scanners():
    file = config_file({"input": {"stdin": {"scanner": {"csv": {}}}}})
    assert command("run", file, stdin=gzip.compress(b"a;b\r\n1;2\r\n")).stdout == b'{"a":"1","b":"2"}\n'
