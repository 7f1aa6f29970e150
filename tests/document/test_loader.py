import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pipelines import write

from headrace.diagnostics import Refused, Source
from headrace.document import Map, Seq, load_text, read_source


def plain(node):
    if isinstance(node, Map):
        return {key: plain(value) for key, value in node.entries.items()}
    return [plain(item) for item in node.items] if isinstance(node, Seq) else node.text


def load(text):
    return load_text(Source(text, "f.yaml"))


def problem(text):
    with pytest.raises(Refused) as caught:
        load(text)
    return caught.value.diagnostics[0]


def test_scalars_keep_their_spelling():
    text = "env: {V: 1.10, ZIP: 01234, CC: NO, AT: 12:30}\non: 2027-01-02"
    assert plain(load(text)) == {"env": {"V": "1.10", "ZIP": "01234", "CC": "NO", "AT": "12:30"}, "on": "2027-01-02"}


def test_merged_keys_yield_to_written_ones():
    assert plain(load("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}"))["b"] == {"x": "1", "y": "3"}


def test_variables_may_stand_bare_inside_brackets():
    assert plain(load("paths: [ ${A}, ${B:x,y}/z ]")) == {"paths": ["${A}", "${B:x,y}/z"]}


TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=12)
TREES = st.recursive(TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3))


@given(st.dictionaries(TEXT, TREES, max_size=3), st.sampled_from([None, 2, "\t"]))
def test_any_json_is_read_as_json(tree, indent):
    assert plain(load(json.dumps(tree, indent=indent))) == tree


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_marks_and_windows_line_ends(folder, encoding):
    source = read_source(write("f.yaml", "a: |\r\n  é\r\n  b\r\n".encode(encoding)))
    assert plain(load_text(source)) == {"a": "é\nb\n"}


def test_another_encoding_is_refused_at_its_place(folder):
    with pytest.raises(Refused, match=r"not UTF-8 text\n --> f.yaml:2:4"):
        read_source(write("f.yaml", "a: 1\nb: é".encode("cp1252")))


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        ("steps: 1\nx: 2\nsteps: 3", "duplicate-key", 3, "lines 1 and 3"),
        ("a:\n\tb: 1", "syntax", 2, "tabs"),
        ("é: 1\na: b: c", "syntax", 2, "needs quotes"),
        ('a: 1\nb: "open\n\n', "syntax", 2, "quoted scalar"),
        ("a: 1\n---\nb: 2", "syntax", 3, "second document"),
        ("check: !errored()", "syntax", 1, "put quotes"),
        ("a: *nope", "syntax", 1, "anchor"),
        ("a: &a [*a]", "syntax", 1, "anchor"),
        ("é: 1\nb: \x00", "syntax", 2, "control characters"),
        ("a: " + "[" * 200 + "]" * 200, "too-deep", 1, "100 levels"),
    ],
)
def test_mistakes_are_placed(text, code, line, words):
    found = problem(text)
    assert (found.code, found.place.line) == (code, line)
    assert words in found.render()


def test_an_alias_bomb_is_refused():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    assert problem("\n".join(["l0: &l0 [x]", *levels])).code == "too-large"


@pytest.mark.parametrize(
    "value",
    [
        "é a X b",
        "é a\n   X b",
        "|\n    é a\n\n      b X\n",
        ">-  # comment\n    é a\n    b\n\n    X",
        "&anchor 'it''s\n  X'",
        r'"é\u00e9\n\t\"\x20\\ X"',
        '"a\\\n   X"',
    ],
)
def test_a_character_of_a_value_is_found_in_the_file(value):
    scalar = load(f"ü: 1\nkey: {value}").entries["key"]
    place = scalar.place_of(scalar.text.index("X"))
    assert place.source_line[place.column - 1] == "X"
