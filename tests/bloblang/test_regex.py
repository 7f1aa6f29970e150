import pytest
from mappings import failure, output, refusal, value


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        (r"\d+", "1٣23", ["1", "23"]),
        (r"\s", "\v\u00a0\t", ["\t"]),
        (r"\b\w", "éa bc", ["a", "b"]),
        (r"(\B)*\B", "aéb", []),
        (r"x$", "x\nx\n", []),
        (r"(?m)^x$", "x\nx\n", ["x", "x"]),
        (r"x*", "axxé", ["", "xx", ""]),
        (r"|a", "aa", ["", "", ""]),
        (r"(a|ab)(c|bcd)?", "abcd", ["abcd"]),
        (r"(?U)x+y+?", "xxyy", ["xxyy"]),
        (r"x{,2}|y{02}", "xx x{,2} y{02}", ["x{,2}", "y{02}"]),
        (r"\Q.*\E+", "a.**", [".**"]),
        (r"\x41\x{e9}\101\_", "AéA_", ["AéA_"]),
        (r"[]\d-]+", "a]1-", ["]1-"]),
        (r"[^[:^alpha:]b]", "ab1", ["a"]),
        (r"[^\s\S]", "a", []),
        (r"(?i)[r-t]", "Sſ", ["S", "ſ"]),
        (r"(?i)[^ß]", "ẞßs", ["s"]),
        (r"(?i)i", "İıI", ["I"]),
        (r"(a(?i)b|c)d", "aBd Cd CD", ["aBd", "Cd"]),
        (r"\p{Lu}\p{Letter}\PL", "Éé1 éé1", ["Éé1"]),
        (r"\p{greek}+|\p{^Assigned}", "aβγ\U00050000", ["βγ", "\U00050000"]),
    ],
)
def test_meaning(pattern, text, matches):
    assert value(f'this.re_find_all("""{pattern}""")', text) == matches
    assert value(f'this.re_match("""{pattern}""")', text) == bool(matches)


@pytest.mark.parametrize("padding", ["", "é " * 200], ids=["short", "long"])
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('re_find_object("(?P<k>[a-z]+)=(?<v>[0-9])?")', {"0": "a=", "k": "a", "v": ""}),
        ('re_find_object("(?P<k>[a-z]+)=([0-9])")', {"0": "b=2", "k": "b", "2": "2"}),
        ('re_find_object("(?P<k>a+)=|(?P<k>b)")', {"0": "a=", "k": ""}),
        ('re_find_object("[a-z]+[!?]")', {}),
        ('re_find_all_object("([a-z]+)=")', [{"0": "a=", "1": "a"}, {"0": "b=", "1": "b"}]),
        ('re_find_all_submatch("[a-z]+=([0-9])?")', [["a=", ""], ["b=2", "2"]]),
        ('bytes().re_find_object("a+=(x)?")', {"0": "YT0=", "1": None}),
        ('bytes().re_find_all("[a-z]+=")', ["a=", "b="]),
    ],
)
def test_groups(padding, call, expected):
    assert value(f"this.{call}", padding + "a= b=2") == expected


@pytest.mark.parametrize("padding", ["", "é " * 200], ids=["short", "long"])
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("${2}:$1", "2:x"),
        ("$digit$digit", "22"),
        ("[$1y$7$01$1é]", "[]"),
        ("$$1 $ ${1 ${} $", "$1 $ ${1 ${} $"),
        (r"\1\n$0", r"\1\nx2"),
        ("$sign", ""),
    ],
)
def test_template(padding, template, expected):
    call = f'this.re_replace_all("(x+)(?P<digit>[0-9])(?P<sign>-)?", """{template}""")'
    assert value(call, f"{padding}x2!") == f"{padding}{expected}!"


def test_a_shared_name_stands_for_the_group_that_took_part():
    assert value('this.re_replace("(?P<n>a)|(?P<n>b)", "<$n>")', "ab") == "<a><b>"


@pytest.mark.parametrize("pattern", [r"\x{fffd}", r"[^a-zé]", r"(?:\b?)*\x{fffd}"])
def test_each_bad_byte_is_matched_as_a_replacement_character(pattern):
    mapping = f'root = content().re_replace_all("""{pattern}""", "<$0>")'
    assert output(mapping, b"\xc3\xa9\xe2\x82a") == b"\xc3\xa9<\xe2><\x82>a"


@pytest.mark.parametrize(
    "pattern",
    [
        r"(",
        r")",
        r"[a",
        r"*a",
        r"a*+",
        r"a{2}{2}",
        r"a{3,2}",
        r"(a{50}){21}",
        r"(?=a)",
        r"(?x)",
        r"(?P<a-b>c)",
        r"\1",
        r"\C",
        r"\Z",
        r"\x{110000}",
        r"[b-a]",
        r"[[:no:]]",
        r"\p{No_Such}",
    ],
)
def test_invalid_pattern_is_refused(pattern):
    assert "the regular expression has" in refusal(f'root = this.re_match("""{pattern}""")').message


@pytest.mark.parametrize("pattern", ["secret(", "secret\\", "(" * 5000, r"\pL" * 1000], ids=range(4))
def test_invalid_pattern_from_a_record_fails_it(pattern):
    text = failure('root = "a".re_match(this)', pattern)
    assert "the regular expression" in text
    assert "secret" not in text
