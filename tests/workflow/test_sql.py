import datetime
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest
from contexts import Context, act, spliced
from hypothesis import example, given
from hypothesis import strategies as st
from servers import free_port

from headrace.connectors.sql import base
from headrace.document import BadField
from headrace.workflow.actions.sql import Sql
from headrace.workflow.cancellation import Cancelled
from headrace.workflow.results import StepFailed
from headrace.workflow.values import Number

PIECES = [*"'\"`\\;%?]\n\r#é", "--", "/*", "*/", "$$", "$1", ":a", "%s", "' or 1=1 -- ", "); drop table sacks; --"]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8", min_codepoint=1)), max_size=6).map(
    "".join
)


class Client:
    def __init__(self, url):
        self.url, self.kind = url, url.partition(":")[0]

    def __call__(self, statement, *values, context=None, **parameters):
        return act("sql", context, url=self.url, statement=spliced(statement, *values), parameters=parameters).data

    def column(self, *arguments, **parameters):
        return [row[0] for row in self(*arguments, **parameters)]


@pytest.fixture
def sqlite_url(folder):
    return "sqlite:///mill.db"


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def sql(request):
    client = Client(request.getfixturevalue(f"{request.param}_url"))
    client("create table sacks (grain varchar(20), kg integer);")
    client("insert into sacks values «»", [["rye", 20], ["oats", 35], ["spelt", 5]])
    return client


def only(*databases):
    return pytest.mark.parametrize("sql", databases, indirect=True)


def test_rows(sql):
    rows = sql("select grain, kg from sacks where kg > :least order by kg desc", least=10)
    assert rows == [{"grain": "oats", "kg": 35}, {"grain": "rye", "kg": 20}]
    assert (rows.keys(), rows.rowcount, rows.scalar(), rows[1][1]) == (["grain", "kg"], 2, "oats", 20)
    assert sql("update sacks set kg = 20 where kg >= 20").rowcount == 2
    assert sql("select 1 as a, 2 as a, 3 as a_2") == [{"a": 1, "a_3": 2, "a_2": 3}]


def test_places(sql):
    cases = [
        ("select grain from «» order by «» «» limit «» offset «»", ["sacks", "kg", "DESC", "1", "1\n"], ["rye"]),
        ("select s.«» from sa«» s order by «», «»", ["kg", "cks", 1, ["grain"]], [5, 20, 35]),
        ("select kg from sacks where grain like '%«»%' and kg % 2 = 1", ["at"], [35]),
        ("select kg from sacks where grain in («») order by kg", [["rye", "spelt"]], [5, 20]),
        ("select kg from sacks where kg in «»", [[5]], [5]),
        ("select kg from sacks where kg in («»)", [[]], []),
        ("select count(*) from sacks where kg not in («») and grain not in «»", [[], []], [3]),
        ("select grain from sacks group by grain having sum(kg) > «»", ["30"], ["oats"]),
        ("select kg from sacks order by grain = «» desc, kg limit 1", ["desc"], [5]),
        ("select kg from sacks where kg = «» -- it's «»\n /* «» */", ["5", "\nor 1=1", "*/ or 1=1 /*"], [5]),
        ("select 'it''s :a 100% «»?'", ["x"], ["it's :a 100% x?"]),
        ("select ':a ? %s $1'", [], [":a ? %s $1"]),
        ("select 5-«»", [-3], [8]),
        ("select «» * «»", [300, 300], [90_000]),
        ("select «»", [{"a": [1]}], ['{"a":[1]}']),
        ("select «»", [b"\0\xff"], [b"\0\xff"]),
        ("select «»", [None], [None]),
    ]
    for statement, values, expected in cases:
        assert sql.column(statement, *values) == expected, statement


def test_names_of_columns_to_write(sql):
    sql("insert into «» («») values («»)", "sacks", ["grain", "kg"], ["barley", 1])
    sql("update «» set «» = «», «» = upper(«») where kg = :kg", "sacks", "kg", 2, "grain", "maize", kg=1)
    assert sql.column("select grain from sacks where kg in (:kgs)", kgs=[2, 3]) == ["MAIZE"]


@only("postgres")
def test_postgres_syntax(sql):
    day = datetime.date(2027, 1, 2)
    cases = [
        ("select «»::int + '«»'::int + :n::int", ["1", 2], 6),
        ("select date '«»' + interval '«» days'", ["2027-01-01", 1], datetime.datetime(2027, 1, 2)),
        ("select extract(year from «») + length(substring('abc' from «»))", [day, 2], 2029),
        ("select 1 is distinct from «»", [1], False),
        ("select concat('«»', «»)", ["a", "b"], "ab"),
        (r"select E'\'\x41\n«»' || $a$'$$«»$a$ || '\«»'", ["1", "$a$", "3"], "'A\n1'$$$a$\\3"),
        ("select /* /* ' */ «» */ '{\"a\": 1}'::jsonb ? «»", ["x", "a"], True),
        ("select «»", [Number("1.10")], Decimal("1.10")),
    ]
    for statement, values, expected in cases:
        assert sql(statement, *values, n=3).scalar() == expected, statement
    sql("vacuum sacks;")


@only("postgres")
def test_postgres_types(sql):
    [row] = sql(
        """select '00000000-0000-0000-0000-000000000001'::uuid, interval '1 month 2 hours', '127.0.0.1'::inet,
        array[int4range(1, 3)], '{"a": [0.10]}'::jsonb, 'NaN'::numeric, timestamptz '2027-01-02 03:00+00', (1, 'a')"""
    )
    moment = datetime.datetime(2027, 1, 2, 3, tzinfo=datetime.UTC)
    texts = ["00000000-0000-0000-0000-000000000001", "1 mon 02:00:00", "127.0.0.1", ["[1,3)"]]
    assert list(row.values()) == [*texts, {"a": [Decimal("0.10")]}, "NaN", moment, ["1", "a"]]


@only("mariadb")
def test_mysql_syntax(sql):
    [row] = sql(r"""select 'a\'\n«»', "b""«»", 1--1, x'«»', time '-25:00:00' # it's «»""", 1, 2, "ff", "\n, 0")
    assert list(row.values()) == ["a'\n1", 'b"2', 2, b"\xff", "-25:00:00"]
    assert sql.column("select kg from sacks order by kg limit «», «»", "1", "1") == [20]
    sql.url += "?sql_mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES"
    assert sql(r"""select '\', "«»", «» from sacks where kg = 5""", "kg", "\\'")[0][1] == 5


@given(value=HOSTILE)
@example(value="\\")
def test_values_stay_text(sql, value):
    [row] = sql("select «» as a, '<«»>' as b, :c as c /* «» */ from sacks where kg = 5 -- «»", *[value] * 4, c=value)
    assert row == {"a": value, "b": f"<{value}>", "c": value}
    assert sql("select kg from sacks where grain = 'x«»' or grain in («»)", value, [f"x{value}"]) == []


@given(value=st.lists(st.sampled_from(PIECES), max_size=2).map("".join))
def test_values_stay_names(sql, value):
    name, mark = f"a{value}z", "`" if sql.kind == "mysql" else '"'
    assert sql(f"select {mark}a«»z{mark} from (select 1 as «») as t«»z order by «»", value, name, value, name) == [
        {name: 1}
    ]


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("select * from absent", "absent"),
        ("select :absent", "`parameters` has no `absent`"),
        ("select 'open", "a ' is not closed"),
        ("delete from sacks; select 1", "one statement|multiple commands|SQL syntax"),
        ("begin", "a transaction cannot span steps"),
    ],
)
def test_failures(sql, statement, words):
    with pytest.raises(StepFailed, match=words):
        sql(statement)
    assert sql("select count(*) from sacks").scalar() == 3


def test_a_connection_is_reused_and_steps_may_run_together(sql):
    sql("create temporary table mine (n integer)")
    assert sql("select * from mine") == []
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda kg: sql("insert into sacks values ('x', «»)", kg), range(20)))
    assert sql("select count(*) from sacks").scalar() == 23


def test_cancelling_ends_the_statement(sql):
    endless = {
        "sqlite": "(with recursive n(i) as (select 1 union all select i from n) select count(*) from n)",
        "postgresql": "length(pg_sleep(600)::text)",
        "mysql": "sleep(600)",
    }
    context = Context()
    threading.Timer(0.3, context.cancellation.cancel, (15, 0)).start()
    with pytest.raises(Cancelled):
        sql(f"update sacks set kg = {endless[sql.kind]}", context=context)
    # It would wait for the first one's locks.
    assert sql("update sacks set kg = 6 where kg = 5").rowcount == 1


@only("postgres", "mariadb")
def test_a_connection_that_the_server_dropped_is_replaced(sql, request, monkeypatch):
    if sql.kind == "mysql":
        request.getfixturevalue("mariadb_server").execute(f"kill {sql('select connection_id()').scalar()}")
    else:
        process = sql("select pg_backend_pid()").scalar()
        request.getfixturevalue("postgres_server").execute(f"select pg_terminate_backend({process}, 30000)")
    monkeypatch.setattr(base, "TRUSTED_IDLE_SECONDS", 0)
    assert sql("select 1").scalar() == 1


@only("postgres", "mariadb")
def test_a_value_in_the_password_is_escaped_and_concealed(sql, request):
    password, (scheme, _, place) = "p@ss/w:rd?#%41 é", sql.url.partition("://miller:wheel-password")
    if sql.kind == "mysql":
        request.getfixturevalue("mariadb_server").execute(f"grant all on *.* to odd identified by '{password}'")
    else:
        request.getfixturevalue("postgres_server").execute(f"create role odd login password '{password}'")
    driver = "pymysql" if sql.kind == "mysql" else "pg8000"
    act("sql", context := Context(), url=spliced(f"{scheme}+{driver}://odd:«»{place}", password), statement="select 1")
    assert password in context.secrets
    with pytest.raises(StepFailed, match=r"Access denied|authentication failed") as caught:
        act("sql", url=f"{scheme}://odd:wr0ng{place}", statement="select 1")
    assert "wr0ng" not in str(caught.value)


def test_postgres_variables_are_the_steps(postgres_url):
    context = Context(env={"PGPASSWORD": "wheel-password"})
    assert Client(postgres_url.replace(":wheel-password", ""))("select 1", context=context).scalar() == 1


def test_a_missing_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "headrace.connectors.sql.postgres", raising=False)
    with pytest.raises(StepFailed, match=r'pip install "\.\[postgres\]"'):
        Client(f"postgres://127.0.0.1:{free_port()}/mill")("select 1")


@pytest.mark.parametrize("url", ["mill.db", "oracle://mill.test/a", "sqlite://mill.db"])
def test_a_bad_url_is_refused_at_load(url):
    with pytest.raises(BadField):
        Sql.check({"url": url})


def test_memory_lasts_across_steps():
    Client("sqlite://")("create table kept as select 7 as n")
    assert Client("sqlite:///:memory:").column("select n from kept") == [7]
    Client("sqlite://")("drop table kept")


def test_a_value_in_the_path_of_a_sqlite_file(folder):
    (folder / "data").mkdir()
    Client(spliced("sqlite:///data/«».db?timeout=1", "a?%41"))("create table t (n)")
    Client(spliced("sqlite:///«»", str(folder / "whole.db")))("create table t (n)")
    assert {path.name for path in folder.rglob("*.db")} == {"a?%41.db", "whole.db"}
    with pytest.raises(StepFailed, match="would lead out of"):
        Client(spliced("sqlite:///data/«».db", "../up"))("select 1")


@only("sqlite")
def test_a_sqlite_file_that_was_removed_is_made_anew(sql, folder):
    (folder / "mill.db").unlink()
    sql("create table sacks (n)")


@only("sqlite")
def test_waiting_for_a_sqlite_lock_can_be_cancelled(sql):
    context = Context()
    with closing(sqlite3.connect("mill.db", autocommit=True)) as other:
        other.execute("begin exclusive")
        threading.Timer(0.2, context.cancellation.cancel, (15, 0)).start()
        with pytest.raises(Cancelled):
            sql("delete from sacks", context=context)
