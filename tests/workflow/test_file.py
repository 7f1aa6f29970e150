import datetime
import os
import threading
from decimal import Decimal

import pytest
import yaml
from contexts import Context, act, spliced
from hypothesis import example, given
from hypothesis import strategies as st

from headrace.document import BadField
from headrace.workflow.actions.file import File
from headrace.workflow.actions.file_formats.documents import read_yaml, write_yaml
from headrace.workflow.cancellation import Cancelled
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Number, Row, Rows

pytestmark = pytest.mark.usefixtures("folder")

STOCK = [{"part": "cög", "qty": "007"}, {"part": "belt", "qty": "10"}]


@pytest.mark.parametrize(
    ("path", "data", "options", "content"),
    [
        ("a.txt", "no newline", {}, "no newline"),
        ("a.log", ["one", 2], {}, "one\n2\n"),
        ("a.json", {"z": ["é", None], "a": 2.0}, {}, '{"z": ["\\u00e9", null], "a": 2.0}'),
        ("a.json", {"z": 1, "a": 2}, {"options": {"indent": "1", "sort_keys": True}}, '{\n "a": 2,\n "z": 1\n}'),
        ("a.json", [Number("1.10"), Decimal("0.30"), datetime.date(2027, 1, 2)], {}, '[1.10, 0.30, "2027-01-02"]'),
        ("a.json", '{"already": 1}', {}, '{"already": 1}'),
        ("a.json", "text", {"format": "json"}, '"text"'),
        ("a.yml", {"z": ["oak", "no"], "a": {"b": None}}, {}, "z:\n- oak\n- 'no'\na:\n  b: null\n"),
        ("a.yaml", 5, {}, "5\n"),
        ("a.csv", [{"a": "x,y", "b": None}, {"b": 'q"'}], {}, 'a,b\n"x,y",\n,"q"""\n'),
        ("a.csv", STOCK, {"fieldnames": ["qty"]}, "qty\n007\n10\n"),
        ("a.tsv", [[1, 2], [3, 4]], {}, "1\t2\n3\t4\n"),
        ("a.csv", Rows([Row(n=1)], ["n"]), {}, "n\n1\n"),
        ("a.csv", Rows([], ["n", "m"]), {}, "n,m\n"),
        ("a.csv", [{"=a": "=1+1", "b": "@x", "c": "-2+3", "d": " +f()"}], {}, "'=a,b,c,d\n'=1+1,'@x,'-2+3,' +f()\n"),
        ("a.csv", [[-5, "-5", "+1.5e-3", "-", Decimal("-0.10")]], {}, "-5,-5,+1.5e-3,-,-0.10\n"),
    ],
)
def test_writes(folder, path, data, options, content):
    output = act("file", path=f"new/{path}", data=data, **options)
    assert (folder / "new" / path).read_text() == content
    assert (output.data, output.metrics) == (f"new/{path}", {"size": len(content.encode()), "file_count": 1})


@pytest.mark.parametrize(
    "content",
    [
        "part,qty\ncög,007\nbelt,10".encode(),
        '"part",qty\r\ncög,007\r\n\r\nbelt,10\r\n,\r\n'.encode("utf-8-sig"),
        "part\tqty\r\ncög\t007\r\nbelt\t10\r\n".encode("utf-16"),
        "part;qty\rcög;007\rbelt;10\r".encode(),
        "Stock in March\n\npart,qty\ncög,007\nbelt,10\n".encode(),
    ],
)
def test_csv_as_people_save_it(folder, content):
    (folder / "a.csv").write_bytes(content)
    assert act("file", path="a.csv").data == STOCK


def test_csv_with_an_encoding_and_no_header(folder):
    (folder / "a").write_bytes("cög,007\nbelt,10\n".encode("cp1252"))
    assert act("file", path="a", format="csv", encoding="windows-1252", fieldnames=["part", "qty"]).data == STOCK


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        ("a.csv", b'a,b\n"1\n",2\n3\n5,6\n', "line 4: the row has 1 field"),
        ("a.csv", b'a,b\n1,"2\n', "line 2: a quoted field is not closed"),
        ("a.csv", b"a,b\n\xe9,2\n", "line 2 is not utf-8"),
        ("a.json", b'{\n"a": }', "line 2, column 6"),
        ("a.json", b"[" * 200_000, "nested too deeply|not valid JSON"),
        ("a.yaml", b"a: 1\na: 2\n", "line 2: `a` is written twice"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_fails_by_line(folder, path, content, words):
    (folder / path).write_bytes(content)
    with pytest.raises(StepFailed, match=words):
        act("file", path=path)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"path": "absent"}, "cannot read `absent`: No such file"),
        ({"path": ".", "data": 1}, "it is a folder"),
        ({"path": "a", "operation": "write"}, "nothing to write"),
        ({"path": "a.csv", "data": [1]}, "list of maps"),
        ({"path": "a.json", "data": 1, "options": {"indnet": 1}}, "did you mean `indent`"),
        ({"path": "a.json", "data": 1, "delimiter": ";"}, "`delimiter` is for csv"),
        ({"path": "a", "data": "é", "encoding": "ascii"}, "ascii cannot hold"),
        ({"path": "a", "data": "é", "encoding": "runic"}, "no such encoding"),
    ],
)
def test_mistakes(folder, arguments, words):
    with pytest.raises(StepFailed, match=words):
        act("file", **arguments)
    assert not os.listdir(folder)


def test_a_bad_delimiter_is_refused_at_load():
    with pytest.raises(BadField, match="one character"):
        File.check({"delimiter": "\\t"})


def test_json_passes_through_with_its_digits(folder):
    (folder / "a.json").write_text(text := '{"id": 12345678901234567891, "price": 1.10, "whole": 2.0}')
    act("file", Context(act("file", path="a.json").data), path="b.json")
    assert (folder / "b.json").read_text() == text


def test_bytes_pass_through_a_plain_file(folder):
    (folder / "a").write_bytes(b"ab\xff\r\n")
    act("file", path="b", data=act("file", path="a").text)
    assert (folder / "b").read_bytes() == b"ab\xff\r\n"


def test_yaml_is_read_as_1_2(folder):
    (folder / "a.yaml").write_text("on: NO\nat: 12:30\nday: 2027-01-02\nn: 010\n")
    assert act("file", path="a.yaml").data == {"on": "NO", "at": "12:30", "day": "2027-01-02", "n": 10}


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
@example(["1e3", "0o7", "1_0", "12:30", "y", "off", "2027-01-02", "~", "", 1e22, "a\u2028b", {"<<": "="}, "x\n...\n"])
def test_yaml_reads_back_the_same_under_both_versions(value):
    text = write_yaml(value)
    assert read_yaml(text) == yaml.safe_load(text) == value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_appended_rows_fit_the_file(folder, encoding, ending):
    (folder / "a.csv").write_text("part;qty\ncög;007" + ending, encoding)
    act("file", path="a.csv", operation="append", data={"qty": 10, "part": "belt"})
    assert (folder / "a.csv").read_text(encoding) == "part;qty\ncög;007\nbelt;10\n"


def test_appending_to_nothing_writes_the_header():
    for row in STOCK:
        act("file", path="a.csv", operation="append", data=[row])
    assert act("file", path="a.csv").data == STOCK


def test_a_column_that_is_left_out_is_reported():
    act("file", context := Context(), path="a.csv", data=[{"a": 1}, {"a": 2, "b": 3}])
    assert "`b` is left out" in context.logged[0]


def test_a_write_replaces_the_file_and_keeps_its_mode_and_links(folder):
    (folder / "a").write_text("old")
    (folder / "a").chmod(0o640)
    (folder / "link").symlink_to("a")
    with open("a") as reader:
        act("file", path="link", data="new")
        assert reader.read() == "old"
    assert ((folder / "a").read_text(), (folder / "a").stat().st_mode & 0o777) == ("new", 0o640)
    assert sorted(os.listdir()) == ["a", "link"]


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    threading.Thread(target=act, args=["file"], kwargs={"path": "pipe", "data": "through"}).start()
    assert act("file", path="pipe").text == "through"


def test_waiting_on_a_pipe_can_be_cancelled(folder):
    os.mkfifo("pipe")
    context = Context()
    threading.Timer(0.1, context.cancellation.cancel, (15, 0)).start()
    with pytest.raises(Cancelled):
        act("file", context, path="pipe", data="late")


def test_paths_count_from_the_steps_folder(folder):
    context = Context("text")
    context.cwd = str(folder / "inner")
    act("file", context, path=spliced("../out/«».txt", "a/b"))
    assert (folder / "out/a/b.txt").read_text() == "text"


@pytest.mark.parametrize(
    ("path", "value"), [("out/«»", "../up"), ("out/x«»", "/../../up"), ("out/.«»/up", "."), ("«».txt", "{folder}/up")]
)
def test_a_value_cannot_climb(folder, path, value):
    with pytest.raises(StepFailed, match="would lead out of"):
        act("file", path=spliced(path, value.format(folder=folder)), data="x")
    assert not os.listdir(folder)


def test_a_path_that_is_one_value_is_the_authors(folder):
    act("file", path=spliced("«»", str(folder / "a")), data="x")
    assert (folder / "a").exists()
