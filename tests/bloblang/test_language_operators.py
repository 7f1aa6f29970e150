import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output

from headrace import bloblang

RECORD = b'{"i":7,"f":1.50,"zero":0.0,"max":9223372036854775807,"vast":1e999,"minus_zero":-0,"s":"a","t":true}'


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[this.i + this.f, this.f * 2, this.i / 2, this.i - 9]", "[8.5,3,3.5,-2]"),
        ("[this.max + 1, this.max * 2]", "[-9223372036854775808,-2]"),
        ("[-7 % 2, (0 - this.i) % 2, this.i % -2, 7.9 % 2.9]", "[-1,-1,1,1]"),
        ("[this.f, this.f + 0, this.f.string(), this.minus_zero, this.minus_zero * 1.5]", '[1.50,1.5,"1.50",-0,0]'),
        ("[1.uint64() - 2.uint64(), 1.uint64() - 2, 1 + 127.int8()]", "[18446744073709551615,-1,128]"),
        ("[0.0000001, 0.000001, 1000000000000000000000.0, 100.0]", "[1e-7,0.000001,1e+21,100]"),
        ('[this.s + "b", this.s.bytes() + this.s]', '["ab","aa"]'),
        ("[this.t == 2, 1 == this.t, this.i == 7.0, this.s == this.s.bytes()]", "[true,false,true,true]"),
        ('[this.nope == null, {"a": null} == {"b": 1}, [this.f] == [1.5]]', "[true,false,true]"),
        ("[this.max == this.max - 1, [this.max] == [this.max - 1]]", "[false,true]"),
        ("[this.vast == 1, this.vast != 1, [1].contains(this.vast)]", "[false,true,false]"),
        ('[this.f < 2, this.i >= 7, "Z" < this.s, "é" > "z"]', "[true,true,true,true]"),
        ('[this.t || throw("x"), !this.t && throw("x"), this.i && this.zero]', "[true,false,true]"),
        ('[this.nope | 1, throw("x") | 2, deleted() | 3, nothing().or(4)]', "[1,2,3,4]"),
        ('[false | 1, 0 | 1, "" | 1, null.catch(1), throw("x").catch(e -> e + "!")]', '[false,0,"",null,"x!"]'),
        ("[if this.nope { 1 } else { 2 }, if false { 1 }, deleted()]", "[2]"),
    ],
)
def test_gives(expression, expected):
    assert output(expression, RECORD).decode() == expected


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("this.s + this.i", "cannot add string and number (in `this.s + this.i`)"),
        ("this.t * 2", "cannot multiply bool and number"),
        ("this.i / this.zero", "divide by zero"),
        ("this.i % 0.5", "divide by zero"),
        ('"nan".number() % 2', "does not fit"),
        ("this.vast + 1", "too large"),
        ("1 < this.i < 9", "cannot compare bool and number"),
        ("this.nope && true", "expected bool, got null"),
        ("!this.i", "expected bool, got number"),
        ("root = if this.s { 1 }", "expected bool, got string"),
        ("if this.nope { root = 1 }", "expected bool, got null"),
        ('root.a = "inf".number()', "NaN or infinity"),
        ('["nan".number()]', "NaN or infinity"),
    ],
)
def test_fails(mapping, cause):
    assert cause in failure(mapping, RECORD)


def outcome(mapping, record):
    try:
        return output(mapping, record)
    except bloblang.MappingError, bloblang.InvalidMapping:
        return "fails"


# Zero is left out as a float: from the input its spelling makes it true.
OPERANDS = st.sampled_from(
    [
        0,
        1,
        -1,
        2,
        -7,
        2**53,
        2**53 + 1,
        2**63 - 1,
        1 - 2**63,
        0.5,
        -2.5,
        3.0,
        2.0**53,
        "",
        "a",
        "é",
        True,
        False,
        None,
        [1],
    ]
)
OPERATORS = st.sampled_from(["+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "&&", "||"])


@given(OPERANDS, OPERATORS, OPERANDS)
def test_operands_mean_the_same_wherever_they_come_from(left, operator, right):
    a, b = json.dumps(left), json.dumps(right)
    outcomes = {
        outcome(f"let a = {a}\nlet b = {b}\nroot.r = {x} {operator} {y}", {"a": left, "b": right, "t": True})
        for x in (f"({a})", "$a", "this.a", f"(if this.t {{ {a} }} else {{ 0.5 }})")
        for y in (f"({b})", "$b", "this.b", f"[{b}, this].0")
    }
    assert len(outcomes) == 1
