import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, value
from pipelines import run

from headrace.connectors import csv as tables
from headrace.stream.engine import Engine

pytestmark = pytest.mark.usefixtures("folder")

CLEAN = [{"sku": "007", "note": "a,b", "qty": "1"}, {"sku": "é", "note": "x\ny", "qty": "2"}]


def read(content, processors=(), **fields):
    return run(content, processors, input={"csv": {"paths": ["in"], **fields}})


@pytest.mark.parametrize(
    "content",
    [
        'sku,note,qty\n007,"a,b",1\né,"x\ny",2',
        '\ufeff"sku",note,qty\r\n007,"a,b",1\r\né,"x\r\ny",2\r\n',
        'sku,note,qty\r007,"a,b",1\ré,"x\ry",2\r',
        'sku;note;qty\n007;a,b;1\né;"x\ny";2\n',
        'sku\tnote\tqty\n007\ta,b\t1\né\t"x\ny"\t2\n'.encode("utf-16"),
        '\n\nsku,note,qty\n\n007,"a,b",1\n,,\n  \né,"x\ny",2\n,,\n',
        'Stock, March\n\nsku;note;qty\n007;a,b;1\né;"x\ny";2\n',
        'sep=;\nsku;note;qty\n007;a,b;1\né;"x\ny";2\n',
        'Stock,,\n,,\nsku,note,qty\n007,"a,b",1\né,"x\ny",2\n',
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(content):
    ran = read(content)
    assert (ran.records, ran.rejects) == (CLEAN, [])


@pytest.mark.parametrize(
    ("content", "records"),
    [
        ("tags\na;b\nc\n", [{"tags": "a;b"}, {"tags": "c"}]),
        ("id,note\n1,x;'y';z\n", [{"id": "1", "note": "x;'y';z"}]),
        ("Stock\nsku,qty\na,1\n", [{"sku": "a", "qty": "1"}]),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", [{"id": "1", "tags": "a;b;c"}, {"id": "2", "tags": "d;e;f"}]),
        ("name;price\ntea;1,50\n", [{"name": "tea", "price": "1,50"}]),
        ('size,n\n3" long,1\n', [{"size": '3" long', "n": "1"}]),
        (",value\n0,a\n1,b\n", [{"": "0", "value": "a"}, {"": "1", "value": "b"}]),
        ("a,b\n", []),
        ("", []),
    ],
)
def test_tables_that_invite_a_wrong_guess(content, records):
    assert read(content).records == records


def test_a_first_line_that_may_be_a_title_or_a_header_is_not_guessed_at():
    assert "remove it if it is a title" in read("tags\na;b\nc;d\n").result.errors[0].message


@pytest.mark.parametrize("content", ["Report\nname,city\nb,Oslo\nc,Rome\n", "name;price, EUR\nbolt;1,5\nnut;2,5\n"])
def test_an_ambiguous_table_stops_the_run(content):
    assert read(content).result.errors[0].message.startswith("cannot read `in`")


def test_no_record_is_made_of_the_rest_of_a_broken_field():
    ran = read('a,b\n1,"p\nq,r"x\n5,6\n')
    assert (ran.records, ran.rejects[0].content) == ([{"a": "5", "b": "6"}], b'1,"p\nq,r"x')


def test_a_stated_delimiter_is_obeyed():
    assert read("a;b\n1;2\n", delimiter=",").records == [{"a;b": "1;2"}]


def test_ragged_and_broken_rows_are_rejected_by_line():
    ran = read('a,b\n1,2,3\n"two\nlines",2\n4\n"open,5\n5,6\n')
    assert ran.records == [{"a": "two\nlines", "b": "2"}, {"a": "5", "b": "6"}]
    assert [(reject.line, reject.content) for reject in ran.rejects] == [(2, b"1,2,3"), (5, b"4"), (6, b'"open,5')]
    assert ran.rejects[0].reason == "the row has 3 fields, but the header has 2"


def test_a_record_that_fails_later_is_rejected_with_its_line():
    ran = read('n,note\n1,"a\nb"\nx,c\n', [{"mapping": "root = this.n.number()"}])
    assert [(reject.line, reject.content) for reject in ran.rejects] == [(4, b'{"n":"x","note":"c"}')]


def test_another_encoding_is_never_read_as_utf8():
    content = "name,n\nplain,1\nZoë,2\n".encode("cp1252")
    (reject,) = read(content).rejects
    assert (reject.line, reject.content, "encoding" in reject.reason) == (3, b"Zo\xeb,2", True)
    assert read(content, encoding="windows-1252").records[1] == {"name": "Zoë", "n": "2"}


def test_two_columns_of_one_name_stop_the_run():
    assert "columns 1 and 3 of the header have the same name" in read("a,b,a\n1,2,3\n").result.errors[0].message


def test_a_long_field():
    assert read(f'a,b\n"{"x" * 3_000_000}",1\n', [{"mapping": "this.a.length()"}]).records == [3_000_000]


def test_fields_of_the_input():
    assert read('1,"a "b" c"\n', parse_header_row=False, lazy_quotes=True).records == [["1", 'a "b" c']]
    sizes = [{"mapping": "root = [batch_size(), @header]"}]
    assert read("a\n1\n2\n3\n", sizes, batch_count=2).records == [[2, ["a"]], [2, ["a"]], [1, ["a"]]]


def test_the_scanner_numbers_its_rows_and_a_catch_sees_a_ragged_one():
    processors = [{"catch": [{"mapping": "root.bad = content().string()"}]}, {"mutation": "root.row = @csv_row"}]
    ran = run("a,b\n1,2\n3\n", processors, input={"file": {"paths": ["in"], "scanner": {"csv": {}}}})
    assert ran.records == [{"a": "1", "b": "2", "row": 0}, {"bad": "3", "row": 1}]


CELLS = st.text('a,"\né ', max_size=5)


@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=8),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.integers(1, 30),
)
def test_what_is_written_is_read_back_wherever_blocks_end(rows, quoting, size):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows([("x", "y"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "block_size", property(lambda _: size, lambda *_: None), raising=False)
        ran = read(text.getvalue())
    assert ran.records == [{"x": x, "y": y} for x, y in rows if (x + y).strip()]


@given(st.text('a,"\n', max_size=24), st.integers(0, 24))
def test_the_quick_reader_the_careful_reader_and_the_cutter_agree(text, cut):
    dialect = tables.Dialect()
    careful = list(tables.rows(text, dialect))
    if any(row.problem for row in careful):
        with pytest.raises(csv.Error):
            list(tables.quick_rows(text.encode(), dialect))
        return
    assert list(tables.quick_rows(text.encode(), dialect)) == [row.fields for row in careful]
    end = tables.end_of_last_row(text[:cut].encode(), dialect)
    assert [row.fields for part in (text[:end], text[end:]) for row in tables.rows(part, dialect)] == [
        row.fields for row in careful
    ]


def test_parse_csv():
    assert value("content().parse_csv()", b'a,b\r\n"1,""x""",\r\n\r\n') == [{"a": '1,"x"', "b": ""}]
    assert value('content().parse_csv(false, ";", true)', b'a"b;c') == [['a"b', "c"]]
    assert "on line 2 the row has 1 field, but" in failure("content().parse_csv()", b"a,b\n1")
    assert "lazy_quotes" in failure("content().parse_csv()", b'a"b')
