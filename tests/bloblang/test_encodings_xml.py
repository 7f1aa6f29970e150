import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b'\n<?xml version="1.0"?><!-- c --><a>\n <b>1</b> <b/> <b> 3 </b>\n</a>', {"b": ["1", "", "3"]}),
        (b'<a id="7">x<![CDATA[<&>]]></a>', {"-id": "7", "#text": "x<&>"}),
        (b"<a id=7 note='b=c'>d=e</a>", {"-id": "7", "-note": "b=c", "#text": "d=e"}),
        (b"<a>R&D &nbsp; &lt;&#233;</a>", "R&D &nbsp; <é"),
        (b'<s:a s:k="v"><s:b>1</s:b></s:a>', {"-k": "v", "b": "1"}),
        (b'<?xml version="1.0" encoding="ISO-8859-1"?><a>\xe9</a>', "é"),
    ],
)
def test_parse(text, expected):
    assert value("content().parse_xml()", text) == {"a": expected}


def test_cast():
    text = b'<a n="2"><v>1.50</v><v>True</v><v>NaN</v><v>1e999</v><v>F</v></a>'
    assert output("root = content().parse_xml(cast: true)", text) == b'{"a":{"-n":2,"v":[1.5,true,"NaN","1e999","F"]}}'


ENTITIES = '<!ENTITY e0 "lol">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))


def test_entities_stay_as_text(tmp_path):
    (path := tmp_path / "private").write_text("secret")
    text = f'<!DOCTYPE a [{ENTITIES}<!ENTITY f SYSTEM "{path.as_uri()}">]><a b="&e10;">&e10;&f;</a>'
    assert value("this.parse_xml()", text) == {"a": {"-b": "&e10;", "#text": "&e10;&f;"}}


def test_entities_behind_a_false_comment_are_harmless(tmp_path):
    (path := tmp_path / "private").write_text("secret")
    doctype = f'<!DOCTYPE a [<!ENTITY hide "<!--">{ENTITIES}<!ENTITY f SYSTEM "{path.as_uri()}">]>'
    assert value("this.parse_xml()", f"{doctype}<a>&f;</a>") == {"a": ""}
    assert "amplification" in failure("root = this.parse_xml()", f"{doctype}<a>&e10;</a>")


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"secret",
        b"<secret>",
        b"<a></secret>",
        b"<a/><secret/>",
        b"<a>\xff</a>",
        "<a/>".encode("utf-16"),
        b'<?xml version="1.0" encoding="secret"?><a/>',
        b"<a>" * 100_000,
    ],
    ids=lambda text: repr(text[:20]),
)
def test_malformed(text):
    error = failure("root = content().parse_xml()", text)
    assert "expected XML" in error
    assert "secret" not in error


@pytest.mark.parametrize(
    ("document", "arguments", "expected"),
    [
        ({"a": {"c": [1, True], "b": None}}, "", "<a>\n    <b/>\n    <c>1</c>\n    <c>true</c>\n</a>"),
        ({"a": {"b": "x"}}, '""', "<a>\n<b>x</b>\n</a>"),
        ({"a": {"-id": 1, "#text": "x", "b": []}}, "no_indent: true", '<a id="1">x<b/></a>'),
        ({"a": 1, "b": 2}, "no_indent: true", "<doc><a>1</a><b>2</b></doc>"),
        ({"a": [1, 2]}, "no_indent: true", "<doc><a>1</a><a>2</a></doc>"),
        ({"a": "</a><b>&"}, "", "<a>&lt;/a&gt;&lt;b&gt;&amp;</a>"),
        ({}, "", "<doc/>"),
    ],
)
def test_format(document, arguments, expected):
    assert output(f"root = this.format_xml({arguments})", document).decode() == expected


@given(st.text("<>&\"'];a \t\r\né"))
def test_text_stays_text(text):
    document = {"a": {"-b": text, "c": f"({text})"}}
    assert value("this.format_xml().parse_xml()", document) == document


@pytest.mark.parametrize("key", ["", "a b", "1st", "a><b", '-a="1" b', "-", "a\n"])
def test_a_key_must_be_a_name(key):
    assert "XML name" in failure("root = this.format_xml()", {"root": {key: 1}})


@pytest.mark.parametrize(
    ("document", "problem"), [({"a": "\0"}, "control"), ({"a": {"-b": {}}}, "got object"), ([1], "expected object")]
)
def test_what_xml_cannot_hold(document, problem):
    assert problem in failure("root = this.format_xml()", document)
