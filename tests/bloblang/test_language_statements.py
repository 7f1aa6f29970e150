import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, refusal, value

from headrace import bloblang
from headrace.bloblang.message import UNPARSED, Message

RECORD = {"n": 1, "o": {"a": 1}, "l": [1, 2]}


def lines(mapping):
    return mapping.replace("; ", "\n")


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [
        ("root.a.b = 1; root.a.c = 2; d = 3; this.e = 4", {"a": {"b": 1, "c": 2}, "d": 3, "this": {"e": 4}}),
        ("root.a = null; root.a.0 = 1", {"a": {"0": 1}}),
        ('root = this.l; root.0 = 5; root."-".a = 6', [5, 2, {"a": 6}]),
        ("root = this; root.l.0 = deleted(); root.o = deleted(); root.x.y = deleted()", {"n": 1, "l": [2]}),
        ("root = null; root.a = deleted()", {}),
        ("root.a = 1; root.a = if false { 2 }; root = nothing()", {"a": 1}),
        ("root = deleted(); root = 1", 1),
        ("root = this; root.o.a = 2; root.was = this.o.a", RECORD | {"o": {"a": 2}, "was": 1}),
        ("root.a.b = 1; let v = root.a; root.a.b = 2; root.v = $v", {"a": {"b": 2}, "v": {"b": 1}}),
        ("root.a.b = 1; root.c = root; root.a.b = 2", {"a": {"b": 2}, "c": {"a": {"b": 1}}}),
        ("root.a.b = 1; if n == 1 { root.c = root.a }; root.a.b = 2", {"a": {"b": 2}, "c": {"b": 1}}),
        ("let v = 1; if n == 1 { let v = 2.0 } else { let w = 3 }; root = [$v, $w | 0]", [2, 0]),
        ('let v = 1; let v = nothing(); root = var("v")', 1),
        ("let v = 1; let v = deleted(); root = $v.catch(0)", 0),
        ("root = this.o.(a + this.a)", 2),
        ("root = this.o.(o -> o.a + this.n)", 2),
        ("root = match this.o { this.a == 1 => this.a + 1 }", 2),
        ("let v = 1; root = match n { $v => 1, _ => 2 }", 2),
        ("root = l.map_each(x -> l.map_each(y -> x * y + n))", [[2, 3], [3, 5]]),
        ("root = l.map_each(if this == 1 { deleted() })", [2]),
        ("root = [o.map_each(e -> e.key), o.filter(e -> e.value > 1), l.filter(1)]", [{"a": "a"}, {}, []]),
        ('map m { root.b = this.a }; root.a = o.apply("m")', {"a": {"b": 1}}),
        ('map m { root = $v | "unseen" }; let v = 1; root = [n.apply("m")]', ["unseen"]),
        ('map m { root = if this > 0 { (this - 1).apply("m") + 1 } else { 0 } }; root = 4000.apply("m")', 4000),
        ('root = o.bloblang("root = this.a + 1")', 2),
        ('root = o.(json("l.1"))', 2),
    ],
)
def test_gives(mapping, expected):
    assert json.loads(output(lines(mapping), RECORD)) == expected


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("root.a = 1; root.a.b = 2", "(line 2): expected an object to set the field in, got number"),
        ("root = deleted(); root.a = 1", "deleted by an earlier statement"),
        ("root = l; root.2 = 1", "no such element"),
        ("root = $v", "`v` is not set"),
        ("meta = 1", "expected object"),
        ('root = n.apply("m")', "no map has that name"),
        ('map m { root = this.apply("m") }; root = n.apply("m")', "nested more than 5000"),
        ('map m { if true { meta a = 1 } }; root = n.apply("m")', "metadata cannot be set"),
        ('root = n.bloblang("hostname()".string())', "cannot be used in a mapping given as text"),
    ],
)
def test_fails(mapping, cause):
    assert cause in failure(lines(mapping), RECORD)


def test_input_is_parsed_only_when_read():
    assert output("meta a = 1", b"not json") == b"not json"
    assert output("this.catch(content().length())", b"not json") == b"8"
    assert "expected JSON" in failure("root.a = this.a", b"not json")


def test_text_is_written_as_it_is_and_deleted_drops_the_record():
    assert [output(mapping) for mapping in ('"a\\xff"', '"a".bytes()', "deleted()")] == [b"a\xff", b"a", None]


def test_metadata():
    mapping = 'meta a = 2; meta b = deleted(); root = [@a, root_meta("a"), metadata("a"), meta("a"), meta("c"), @]'
    given = {"a": 1, "b": "x", "c": ""}
    record = bloblang.compile(lines(mapping)).apply(b"", given)
    assert json.loads(record.content) == [2, "2", 1, "1", None, {"a": 2, "c": ""}]
    assert record.metadata == {"a": 2, "c": ""}
    assert given == {"a": 1, "b": "x", "c": ""}


def test_other_records_of_the_batch():
    batch = [Message(b'{"n":%d}' % n, UNPARSED, {}) for n in (5, 6)]
    mapping = '[json("n").from_all(), json("n").from(-2), this.n.from(0), content().from(9), batch_size()]'
    assert bloblang.compile(mapping).run(batch, 1).content() == b'[[5,6],5,6,"",2]'


def test_counters():
    assert value('range(0, 4).map_each([counter(min: 0, max: 2), count("c")])') == [[0, 1], [1, 2], [2, 3], [0, 4]]


def test_a_mapping_given_as_text_runs_for_each_record():
    mapping = bloblang.compile('1.bloblang("uuid_v4()")')
    assert mapping.apply(b"") != mapping.apply(b"")


def test_a_constant_is_the_same_for_the_next_record():
    mapping = bloblang.compile(lines('root = {"a": {"l": []}}; root.a.l."-" = this; root.a.n = root.a.n.or(0) + 1'))
    assert [mapping.apply(b"%d" % n).content for n in (1, 2)] == [b'{"a":{"l":[%d],"n":1}}' % n for n in (1, 2)]


def test_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/outer.blobl").write_text('import "inner.blobl"\nroot = this.n.apply("double")')
    (tmp_path / "lib/inner.blobl").write_text("map double { root = this * 2 }")
    (tmp_path / "loop.blobl").write_text('import "loop.blobl"')
    (tmp_path / "broken.blobl").write_text("map m {\n  root = (\n}")
    assert output('import "lib/outer.blobl"\nroot = 4.apply("double")') == b"8"
    assert output('from "lib/outer.blobl"', RECORD) == b"2"
    assert refusal('import "loop.blobl"').code == refusal('import "missing.blobl"').code == "import"
    assert str(refusal('import "broken.blobl"').place) == "broken.blobl:3:1"


PATHS = st.sampled_from(["a", "b", "a.a", "a.b", "a.a.a", "b.a"])
SOURCES = st.sampled_from(["1", '{"a": {"a": 2}}', "this", "this.a", "root", "root.a", "root.a.a", "$v", "deleted()"])
ASSIGNMENTS = st.builds("{} = {}".format, PATHS.map("root.{}".format) | st.sampled_from(["root", "let v"]), SOURCES)
STATEMENTS = ASSIGNMENTS | st.builds("if {} {{ {} }}".format, st.sampled_from(["this.t", "!this.t"]), ASSIGNMENTS)


@given(st.lists(STATEMENTS, min_size=1, max_size=8))
def test_writing_in_place_never_shows(statements):
    """Reading all of `root` makes the next write copy it, so the second mapping changes nothing in place."""

    def run(separator):
        document = {"t": True, "a": {"a": {"a": 0}}}
        mapping = bloblang.compile(separator.join(['let v = {"b": 3}', "root = {}", *statements]))
        results = []
        for _ in range(2):
            try:
                message = mapping.run([Message(None, document, {})])
                results.append(message and message.content())
            except bloblang.MappingError:
                results.append("fails")
        assert document == {"t": True, "a": {"a": {"a": 0}}}
        assert results[0] == results[1]
        return results[0]

    assert run("\n") == run("\nlet whole = root\n")
