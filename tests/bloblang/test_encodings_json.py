import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, value

DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text('a <\n"é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab ", max_size=2), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b'{"a":[2.50,3.0,1e2,{"b":-0}]}', b'{"a":[2.5,3,100,{"b":-0}]}'),
        (b"[9007199254740993,1e21,1e-7,1e-999]", b"[9007199254740992,1e+21,1e-7,0]"),
        (b' {"a":1,"a":2.0} trailing', b'{"a":2}'),
        (b'["\xff","\\udc00"]', '["\ufffd","\ufffd"]'.encode()),
        (b"1.2.3", b"1.2"),
        (b"7.0", b"7"),
    ],
)
def test_parse(text, expected):
    assert output("root = content().parse_json()", text) == expected
    assert output("root = content().string().parse_json()", text) == expected


def test_numbers_become_floats_unless_they_are_kept():
    assert value('"[2500000]".parse_json().0.string()') == "2.5e+06"
    assert output("root = content().parse_json(true)", b"[9007199254740993,2.50] x") == b"[9007199254740993,2.50]"


@pytest.mark.parametrize(
    "text",
    ["", "secret", "[1,]", "NaN", "1.", "2e", "1e999", "9" * 5000, "[" * 200_000],
    ids=lambda text: repr(text[:9]),
)
def test_malformed(text):
    error = failure("root = this.parse_json()", text)
    assert "secret" not in error
    assert "cannot be processed" not in error


@given(DOCUMENTS, st.sampled_from(["  ", "\t", " -"]))
def test_layout(document, indent):
    expected = json.dumps(document, indent=indent, sort_keys=True, ensure_ascii=False)
    assert output(f"root = this.format_json({json.dumps(indent)}, false, false)", document) == expected.encode()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", b'[\n    "\\u003c",\n    1.50\n]'),
        ('""', b'["\\u003c",1.50]'),
        ("no_indent: true, escape_html: false", b'["<",1.50]'),
    ],
)
def test_format(arguments, expected):
    assert output(f"root = this.format_json({arguments})", b'["<", 1.50]') == expected


def test_indentation_is_limited():
    assert "limit" in failure(f'root = this.format_json("{" " * 2000}")', b"[" * 500 + b"]" * 500)
    assert len(output("root = this.format_json()", [[1]] * 10_000)) > 100_000
