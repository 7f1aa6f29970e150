import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, refusal, value


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('"Ab1".lowercase()', "ab1"),
        ('"İZMİR ΟΔΟΣ".lowercase()', "izmir οδοσ"),
        ('"maße é ᾀ".uppercase()', "MAßE É ᾈ"),
        ('"hELLO wide-world".capitalize()', "Hello Wide-World"),
        ('"it\'s a.m. a..b a_b 2nd b2b".capitalize()', "It's A.m. A..B A_b 2Nd B2b"),
        ('"élan l’été ǆem 你a ΟΔΟΣ".capitalize()', "Élan L’été ǅem 你A Οδος"),
        (r'" \t\x1fa\n".trim()', "\x1fa"),
        (r'"\u00a0é\u3000".trim()', "é"),
        ('"éaxaé".trim("aé")', "x"),
        ('" a ".trim("")', " a "),
        ('"aab".trim_prefix("a")', "ab"),
        ('"abéé".trim_suffix("é")', "abé"),
        ('["éa".has_prefix("é"), "éa".has_suffix("é"), "a".has_suffix("")]', [True, False, True]),
        (r'"é".has_prefix("\xc3")', True),
        ('["ééa".index_of("a"), "a".index_of("é"), "a".index_of("")]', [4, -1, 0]),
        ('"a,,b,".split(",")', ["a", "", "b", ""]),
        ('["".split(","), "".split(""), "aé".split(""), "a→b".split("→")]', [[""], [], ["a", "é"], ["a", "b"]]),
        ('["ab".repeat(2), "ab".repeat(0)]', ["abab", ""]),
        ('"aé😀".reverse()', "😀éa"),
        ('["aaa".replace_all("aa", "b"), "aé".replace("", "-"), "aé".replace_all("é", "e")]', ["ba", "-a-é-", "ae"]),
        ('"ab".replace_all_many(["a", "b", "b", "c"])', "cc"),
        ('"ab".replace_many([])', "ab"),
        (r'"é\"\\\n\x00\xff\u00a0\U000e0001".quote()', r'"é\"\\\n\x00\xff\u00a0\U000e0001"'),
        (r'"\"\\u00e9\\t\\101\"".unquote()', "é\tA"),
        (r'"`a\\n\r`".unquote()', r"a\n"),
        ("\"'é'\".unquote()", "é"),
        (r""""<&'\">".escape_html()""", "&lt;&amp;&#39;&#34;&gt;"),
        ('"&eacute;&#233;&#xE9 &amp;lt; &ltx &zzz; &".unescape_html()', "ééé &lt; <x &zzz; &"),
        ('"&#1;&#128;&#0;&#xd800;&#99999999999;&#7 ".unescape_html()', "\x01€\ufffd\ufffd\ufffd&#7 "),
        ('["//a/", "", "/b/../c"].filepath_join()', "/a/c"),
        ('[[].filepath_join(), ["a", ".."].filepath_join()]', ["", "."]),
        ('["a//b.c".filepath_split(), "b".filepath_split()]', [["a//", "b.c"], ["", "b"]]),
    ],
)
def test_value(expression, expected):
    assert value(expression) == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("uppercase()", " É\ufffdA".encode()),
        ("trim()", b"\xc3\xa9\xffa"),
        ('trim_suffix("a")', b" \xc3\xa9\xff"),
        ("reverse()", b"a\xff\xa9\xc3 "),
        (r'replace_all("\xff", "-")', b" \xc3\xa9-a"),
        ('split("").index(2)', b"\xff"),
    ],
)
def test_bytes_give_bytes(call, expected):
    assert output(f"root = content().{call}", b" \xc3\xa9\xffa") == expected
    assert value(f"content().{call}.type()", b" \xc3\xa9\xffa") == "bytes"


@pytest.mark.parametrize(
    ("mapping", "problem"),
    [
        ("root = this.n.lowercase()", "expected string or bytes, got number"),
        ("root = this.s.repeat(this.n)", "expected a count of zero or more"),
        ("root = this.s.repeat(1000000000)", "larger than the limit"),
        ('root = this.s.repeat(9999).replace_all("e", this.s.repeat(9999))', "larger than the limit"),
        ('root = this.s.repeat(9999).replace_all("", this.s.repeat(9999))', "larger than the limit"),
        ("root = this.s.unquote()", "expected one quoted string"),
        (r'root = ("\"\\q" + this.s + "\"").unquote()', "invalid escape"),
        ("root = [this.s, 1].filepath_join()", "expected string, got number"),
    ],
)
def test_failure_keeps_the_value_to_itself(mapping, problem):
    text = failure(mapping, {"s": "secret", "n": -1})
    assert problem in text
    assert "secret" not in text


@pytest.mark.parametrize("call", ["repeat(-1)", 'replace_all_many(["a"])', 'replace_all_many(["a", 1])', "split(1)"])
def test_bad_literal_argument_is_refused(call):
    assert refusal(f"root = this.{call}").code == "bad-literal"


@given(st.binary() | st.text().map(str.encode))
def test_unquote_undoes_quote(data):
    assert output("root = content().quote().unquote()", data) == data


@given(st.text("&<>\"'#;amplt34é"))
def test_unescape_html_undoes_escape_html(text):
    assert value("this.escape_html().unescape_html()", text) == text
