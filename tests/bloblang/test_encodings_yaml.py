import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, value

TEXT = st.lists(st.sampled_from([*"ab1 \n\t\r:-#'\"?.[é\x85\u2028😀", "<<", "no", "null"]), max_size=5).map("".join)
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# nothing", None),
        ("[NO, off, 12:30, 1e999, _1, '7', FALSE, Null]", ["NO", "off", "12:30", "1e999", "_1", "7", False, None]),
        ("[017, 09, -0b11, 0xff, 1_0, .5, 18446744073709551615]", [15, 9, -3, 255, 10, 0.5, 2**64 - 1]),
        ("[2031-4-5 6:07:08.5, 2031-02-30]", ["2031-04-05T06:07:08.5Z", "2031-02-30"]),
        ("[!!str 1, !!int '2', !!float 3, !!binary b2s=, !mine 4]", ["1", 2, 3, "ok", "4"]),
        ("!!python/object/apply:os.getcwd []", []),
        ("200: ok\ntrue: yes", {"200": "ok", "true": "yes"}),
        ("[&n 1, &n 2, *n]", [1, 2, 2]),
        ("{c: 3, <<: [{a: 1}, {a: 2, b: 2, c: 2}]}", {"a": 1, "b": 2, "c": 3}),
        ("'<<': 1", {"<<": 1}),
        ("first\n---\nsecond", "first"),
    ],
)
def test_parse(text, expected):
    assert value("this.parse_yaml()", text) == expected


def test_merging_leaves_the_source_alone():
    assert value("this.parse_yaml()", "[&m {a: 1}, {<<: *m, a: 2}, *m]") == [{"a": 1}, {"a": 2}, {"a": 1}]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a: [secret", "malformed at line"),
        ("secret\x01", "malformed"),
        ("secret: 1\nsecret: 2", "repeated at line 2"),
        ("*secret", "no anchor"),
        ("&secret [*secret]", "inside its own"),
        ("[secret]: 1", "not a scalar"),
        ("<<: secret", "other than mappings"),
        ("!!int secret", "`!!int`"),
        ("!!binary secret", "not base64"),
        pytest.param(BOMB, "expand too far", id="bomb"),
        pytest.param(f"[&s {'x' * 10_000}{', *s' * 10_000}]", "expand too far", id="string bomb"),
        pytest.param("- " * 200_000, "nested", id="deep"),
        pytest.param("[" * 200_000, "expected YAML", id="deep brackets"),
    ],
)
def test_refused_text(text, problem):
    error = failure("root = this.parse_yaml()", text)
    assert problem in error
    assert "secret" not in error


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (
            '{"a":{"b":[[1,2],{"c":[true],"d":{}}]}}',
            "a:\n    b:\n        - - 1\n          - 2\n        - c:\n            - true\n          d: {}\n",
        ),
        (
            '["off", "0x1", "", "- a", "it\'s: so", "a\\tb", "a b"]',
            '- "off"\n- "0x1"\n- ""\n- \'- a\'\n- \'it\'\'s: so\'\n- "a\\tb"\n- a b\n',
        ),
        ('{"a":"x\\n\\ny\\n","b":" x\\ny"}', "a: |\n    x\n\n    y\nb: |4-\n     x\n    y\n"),
        ('{"v10":1,"v9":1,"_":1,"V":1,"v9a":1,"v9_":1}', "_: 1\nV: 1\nv9: 1\nv9a: 1\nv9_: 1\nv10: 1\n"),
        ('[2.0, 3000000.0, "-inf".number(), null]', "- 2\n- 3e+06\n- -.inf\n- null\n"),
        ('["\\xff", "A".bytes()]', "- !!binary /w==\n- - 65\n"),
        ("[this, this + 1]", '- "7"\n- 8\n'),
    ],
)
def test_format(expression, expected):
    assert output(f"root = {expression}.format_yaml()", 7).decode() == expected


@given(DOCUMENTS)
def test_round_trip(document):
    assert value("this.format_yaml().parse_yaml()", document) == document


def test_long_keys_and_binary_strings_round_trip():
    assert value("this.format_yaml().parse_yaml()", {"k" * 2000: [1.5]}) == {"k" * 2000: ["1.5"]}
    assert output("root = [content().string()].format_yaml().parse_yaml().0", b"\xff" * 200) == b"\xff" * 200
