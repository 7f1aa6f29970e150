from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import output, refusal, value

from headrace import bloblang

RECORD = {"n": 3, "s": "hi", "l": [[1, 2], {"0": "zero"}], "a b": {"c.d": 4}, "True": 5}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("2 + 3 * 4 - 6 / 2", 11),
        ("10 - 3 - 2", 5),
        ("true || false && false", False),
        ("this.nope | 1 + 10", 11),
        ("this.n | 1 + 10", 13),
        ("-5.abs()", -5),
        ("2 * -this.n", -6),
        ("!false == true", True),
        ("1 + 1 == 2 && 2 < 3", True),
        ("1.5.floor()", 1),
        ("0" * 5000 + "7", 7),
        (r'"\t\u00e9\x41\101\"\xc3\xa9"', '\téAA"é'),
        ('"""a\\n\n"b" """', 'a\\n\n"b" '),
        ('[1, [2,], {"a": 3,},]', [1, [2], {"a": 3}]),
        ('{s: 1, (s + "!"): 2}', {"hi": 1, "hi!": 2}),
        ('[n, True, this."a b"."c.d"]', [3, 5, 4]),
        ("[this.l.0.1, this.l.1.0, this.l.2, this.l.x, this.n.0]", [2, "zero", None, None, None]),
        ('this.l."*".0', [1, "zero"]),
        ("this.s.slice(high: 1, low: 0)", "h"),
        ("this.s. # why\n  length() +\r\n  1", 3),
        ("if n > 5 { 1 } else if n > 2 { 2 } else { 3 }", 2),
        ("if false { 1 }\n# why\nelse { 2 }", 2),
        ('match n {\n  1 => "one"\n  this > 2 => "many",\n  _ => "two"\n}', "many"),
        ("match {} { {} => 1 }", 1),
        ('match {"a": 1} { this.a == 1 => 2 }', 2),
    ],
)
def test_gives(expression, expected):
    assert value(expression, RECORD) == expected


@pytest.mark.parametrize(
    "mapping",
    ["this.n", "# why\n\nroot = n # because", "if true { n }", "if true { root = n }", "let x = n\r\nroot = $x\r\n"],
)
def test_forms_of_a_mapping(mapping):
    assert output(mapping, RECORD) == b"3"


@pytest.mark.parametrize(
    ("mapping", "code", "line", "column", "hint"),
    [
        ("", "syntax", 1, 1, "root = this"),
        ("root = this.l[0]", "syntax", 1, 14, ".index(n)"),
        ("root = 'a'", "syntax", 1, 8, "double quotes"),
        ("root=1", "syntax", 1, 5, "a space on each side"),
        ("root = 1; root = 2", "syntax", 1, 9, "line of its own"),
        ("root = this\n  .keys()", "syntax", 2, 3, "end the line with the dot"),
        ("root = 1\n  + 2", "syntax", 2, 3, "end the line with the operator"),
        ("root = a and b", "syntax", 1, 10, "`&&`"),
        ("root = l.map_each(x->x)", "syntax", 1, 20, "`->` needs a space"),
        ("root = 1e3", "syntax", 1, 8, "number()"),
        ("root = 9223372036854775808", "syntax", 1, 8, "`.0`"),
        ("root = " + "9" * 400 + ".0", "syntax", 1, 8, None),
        ('root = "a\\d"', "syntax", 1, 10, "double the backslash"),
        ('root = "a', "syntax", 1, 8, '"""'),
        ('root = "\ud800\\n"', "syntax", 1, 9, None),
        ("root = nullable", "syntax", 1, 8, "this.nullable"),
        ("root = !!true", "syntax", 1, 9, None),
        ("root = 1\rroot = 2", "syntax", 1, 9, None),
        ("meta content-type = 1", "syntax", 1, 13, "quotes"),
        ("root = 1\n$x = 1", "syntax", 2, 1, "let name"),
        ("root = l.map_each(x -> x.map_each(x -> x))", "syntax", 1, 35, "another name"),
        ("if true {\n  map m { root = 1 }\n}", "syntax", 2, 3, None),
        ("map m { meta a = 1 }", "syntax", 1, 9, "where the map is applied"),
        ("root = if true { let x = 1 }", "statement-in-expression", 1, 18, "move it above"),
        ("let line = 1\nroot = line", "bare-variable", 2, 8, "`$line`"),
        ("root = this.lenght()", "unknown-method", 1, 13, "`length`"),
        ("root = this.len()", "unknown-method", 1, 13, "`length`"),
        ("root = length(this)", "unknown-function", 1, 8, "is a method"),
        ("root = this.filter(x, x > 1)", "arguments", 1, 25, "lambda"),
        ("root = this.slice()", "arguments", 1, 13, "slice(low, [high])"),
        ("root = this.slice(1, high: 2)", "arguments", 1, 13, "all of them or none"),
        ("root = this.slice(lwo: 1, low: 1)", "arguments", 1, 24, "low"),
        ("map m { root = 1 }\nmap m { root = 2 }", "duplicate-map", 2, 1, None),
        ("root = (1 / 0).catch(0)", "bad-literal", 1, 11, None),
        ('root = if false { "a" + 1 }', "bad-literal", 1, 23, None),
        ("root = {1: 2}", "bad-literal", 1, 9, None),
    ],
)
def test_refusals(mapping, code, line, column, hint):
    problem = refusal(mapping)
    assert (problem.code, problem.place.line, problem.place.column) == (code, line, column)
    assert hint in problem.help if hint else problem.help is None


def test_an_invisible_character_is_named():
    assert "U+00A0" in refusal("root = 1\xa0+ 2").message


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [
        ("n" + " + n" * 999, b"3000"),
        ("root = if " + "n == 0 || " * 999 + "true { 1 }", b"1"),
        ("x | " * 999 + "n", b"3"),
        ("n" + ".abs()" * 999, b"3"),
        ("root = " + "if n == 0 { 0 } else " * 300 + "{ 1 }", b"1"),
        ("(" * 45 + "n" + ")" * 45, b"3"),
    ],
    ids=["sum", "or", "fallback", "methods", "else-if", "brackets"],
)
def test_long_mappings_work(mapping, expected):
    assert output(mapping, RECORD) == expected


@pytest.mark.parametrize(
    "mapping",
    [
        "[" * 100_000,
        "if true {\n" * 100_000,
        "n" + " + n" * 100_000,
        "this" + ".a" * 100_000,
        "root" + ".a" * 100_000 + " = 1",
        "n" + ".catch(0)" * 200,
    ],
    ids=["arrays", "blocks", "sum", "read", "write", "catch"],
)
def test_too_deep(mapping):
    assert refusal(mapping).code == "too-deep"


WORDS = 'root this let meta map if else match x _ 1 2.5 "a" null $x @ not() fold( deleted() = => -> + - ! | == . , :'


@given(st.lists(st.sampled_from([*WORDS.split(), *'()[]{}"#\\\n', *" " * 12]), max_size=14))
def test_any_text_is_compiled_or_refused(words):
    with suppress(bloblang.InvalidMapping):
        bloblang.compile("root = " * (len(words) % 2) + "".join(words))
