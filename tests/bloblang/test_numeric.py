import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("007", "7"),
        ("-.5", "-0.5"),
        ("1_000.5e1", "10005"),
        ("0x1.8p1", "3"),
        ("-Infinity", "-Inf"),
        ("NaN", "NaN"),
        *((text, None) for text in ("", " 1", "1\n", "1__0", "0x10", "0xp1", "-nan", "1e999", "9" * 400, "٣", "²")),
    ],
)
def test_text_as_a_float(text, expected):
    assert value("this.number().string().catch(null)", text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("+12", 12),
        ("-0x1F", -31),
        ("0b1_01", 5),
        ("017", 15),
        ("0o17", 15),
        ("0", 0),
        ("-9223372036854775808", -(2**63)),
        *((text, None) for text in ("", "-", "08", "5.0", "1e3", "1 ", " 1", "1_", "+-1", "٣", str(2**63), "9" * 5000)),
    ],
)
def test_text_as_an_integer(text, expected):
    assert value("this.int64().catch(null)", text) == expected


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
@pytest.mark.parametrize("signed", [True, False])
def test_sized_integers_hold_their_range_and_no_more(bits, signed):
    low = -(2 ** (bits - 1)) if signed else 0
    high = low + 2**bits - 1
    mapping = f"this.map_each(this.{'' if signed else 'u'}int{bits}().catch(null))"
    assert value(mapping, [str(n) for n in (low - 1, low, high, high + 1)]) == [None, low, high, None]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("[2.5, -2.5, 0.49999999999999994, -0.2, 7].map_each(this.round())", b"[3,-3,0,0,7]"),
        ("[this.f.floor(), this.f.ceil(), (0 - this.f).floor(), this.f.round() % 2]", b"[1,2,-2,0]"),
        ('["1e30".number().round(), "18446744073709551615".uint64().ceil()]', b"[1e+30,18446744073709551615]"),
        ("[(-3).abs(), this.f.abs(), (-9223372036854775807 - 1).abs()]", b"[3,1.5,9223372036854775807]"),
        ("[2.pow(10), 10.pow(-2), 1.1.pow(10), 9.pow(0.5)]", b"[1024,0.01,2.593742460100002,3]"),
        ("[0.pow(-1), (-10).pow(401), (-8).pow(0.5)].map_each(this.string())", b'["+Inf","-Inf","NaN"]'),
        ("[0.log(), (-1).log(), 1.log(), 1000.log10()].map_each(this.string())", b'["-Inf","NaN","0","3"]'),
        ('[0.sin(), pi().cos(), 0.tan(), "inf".number().sin().string()]', b'[0,-1,0,"NaN"]'),
        ("[12.bitwise_and(10), 12.bitwise_or(10), (-1).bitwise_xor(5.9)]", b"[8,14,-6]"),
        ('[null.number(3), "x".number(0.5), "2".bytes().number()]', b"[3,0.5,2]"),
        ("[0.1.float32(), 0.1.float32().float64(), this.f.float64()]", b"[0.1,0.10000000149011612,1.5]"),
        ("[5.0.int64(), 5.int8().int64(), this.f.round().uint8()]", b"[5,5,2]"),
    ],
)
def test_gives(expression, expected):
    assert output(expression, b'{"f":1.50}') == expected


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("true.number()", "got bool"),
        ('"1".abs()', "got string"),
        ("null.round()", "got null"),
        ("1.5.int64()", "whole number"),
        ("this.whole.int64()", "no point or exponent"),
        ("this.large.uint64()", "signed 64-bit"),
        ("this.large.bitwise_and(1)", "does not fit"),
        ('"1e50".float32()', "32-bit"),
        ("0.log()", "NaN or infinity"),
    ],
)
def test_fails(expression, cause):
    assert cause in failure(expression, b'{"whole":1.0,"large":18446744073709551615}')


@given(st.floats(-1e15, 1e15))
def test_round_is_nearest_and_symmetric(number):
    up, down = value("[this.round(), (0 - this).round()]", number)
    assert up == -down
    assert abs(up - number) <= 0.5
