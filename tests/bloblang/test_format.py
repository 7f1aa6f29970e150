import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, value

RECORD = b'{"n": 42, "price": 1.50, "round": 1e3, "big": 123456789012345678901, "s": "secret"}'


@pytest.mark.parametrize(
    ("template", "arguments", "expected"),
    [
        ("100%%", "", "100%"),
        ("%v %v %v %v %v %v", '"a", 1, 2.0, 2500000.0, true, null', "a 1 2 2.5e+06 true <nil>"),
        ("%v", '{"b": [1, null], "a": "x"}', "map[a:x b:[1 <nil>]]"),
        ("%02x", "[1, 171]", "[01 ab]"),
        ("%#v %T", '["a", 1], 1.5', '[]interface {}{"a", 1} float64'),
        ("%3s|%-3s|%03s|%.1s", '"é", "é", "é", "éa"', "  é|é  |00é|é"),
        ("%q %+q %#q %q", '"é", "é", "é", 233', '"é" "\\u00e9" `é` \'é\''),
        ("%x|% X|%#x", '"hi", "jk", "hi".bytes()', "6869|6A 6B|0x6869"),
        ("%+d|% d|%04d|%-04d|%6.3d", "1, 1, -1, 1, 1", "+1| 1|-001|1   |   001"),
        ("%#b %#o %O %#X %c %#U", "5, 8, 8, 255, 65, 65", "0b101 010 0o10 0XFF A U+0041 'A'"),
        (
            "%07.2f %E %.3g %G %#g",
            "-1.005, 12.5, 1234.0, 0.0000001, 1.5",
            "-001.00 1.250000E+01 1.23e+03 1E-07 1.50000",
        ),
        ("%x %.1x %b", "1.5, 1.999, 1.0", "0x1.8p+00 0x1.0p+01 4503599627370496p-52"),
        ("%f %05f %f", '"inf".number(), "-inf".number(), "nan".number()', "+Inf  -Inf NaN"),
        ("%[2]v %[1]v %v", '"a", "b", "unused"', "b a b"),
        ("%*d|%*d|%.*f", "3, 1, -3, 1, 1, 0.25", "  1|1  |0.2"),
        ("%v", '0.ts_tz("UTC")', "1970-01-01 00:00:00 +0000 UTC"),
        ("%v %s %q", "this.price, this.price, this.price", '1.50 1.50 "1.50"'),
        ("%d %s %.1f %x", "this.n, this.n, this.n, this.n", "42 42 42.0 2a"),
        ("%d %d %.3f", "this.round, 6 / 2, this.price", "1000 3 1.500"),
        ("%d %.1f", "this.big, this.big", "123456789012345678901 123456789012345678901.0"),
    ],
)
def test_value(template, arguments, expected):
    assert value(f'"{template}".format({arguments})', RECORD) == expected


@pytest.mark.parametrize(
    ("template", "arguments", "problem"),
    [
        ("%d", "this.s", "expected a value that `%d` can show, got string"),
        ("%s", "this.absent", "expected a value that `%s` can show, got null"),
        ("%t", "this.n", "expected a value that `%t` can show, got number"),
        ("%d", "this.price", "expected a whole number"),
        ("%e", "this.big", "too large for `%e`"),
        ("%c", "-1", "expected a Unicode code point"),
        ("%v %v", "this.s", "needs argument 2, but was given 1"),
        ("%[0]v", "this.s", "needs argument 0"),
        ("%v", "this.s, 1", "uses 1 of its 2 arguments"),
        ("%v%", "this.s", "no valid verb at character 3"),
        ("%z", "this.s", "no valid verb at character 1"),
        ("%99999999999v", "this.s", "at most 1000000"),
        ("%*v", "this.s, 1", "expected number, got string"),
        ("%.*v", "-1, 1", "expected a precision of zero or more"),
    ],
)
def test_mismatch_fails_the_record(template, arguments, problem):
    text = failure(f'root = "{template}".format({arguments})', RECORD)
    assert problem in text
    assert "secret" not in text


@given(
    st.from_regex(r"%[-+ 0]{0,3}[1-9]?(\.[0-9])?", fullmatch=True),
    st.tuples(st.sampled_from("sv"), st.text(max_size=4))
    | st.tuples(st.sampled_from("dxXosv"), st.integers(-999, 999))
    | st.tuples(st.sampled_from("feEv"), st.floats(-1e9, 1e9)),
)
def test_shortcuts_agree_with_the_general_path(start, ending):
    verb, argument = ending
    source = "(this * 1.0)" if isinstance(argument, float) else "this"
    # An argument index rules the shortcuts out.
    quick, general = value(f'["{start}{verb}".format({source}), "{start}[1]{verb}".format({source})]', argument)
    assert quick == general
