import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, value


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("", {}),
        ("FTP://Host:21/a%20b?q=%zz", {"scheme": "ftp", "host": "Host:21", "path": "/a b", "raw_query": "q=%zz"}),
        ("mailto:jo@example.com", {"scheme": "mailto", "opaque": "jo@example.com"}),
        ("//jo:@h", {"host": "h", "user": {"name": "jo", "password": ""}}),
        ("//a@b%21@h", {"host": "h", "user": {"name": "a@b!"}}),
        ("///a", {"path": "///a"}),
        ("file:///a", {"scheme": "file", "path": "/a"}),
        ("/a%2Fb#%41", {"path": "/a/b", "raw_path": "/a%2Fb", "fragment": "A", "raw_fragment": "%41"}),
        ("/é", {"path": "/é", "raw_path": "/é"}),
        ("//[fe80::1%25eth0]:80", {"host": "[fe80::1%eth0]:80"}),
        ("postgres://a:1,b:2", {"scheme": "postgres", "host": "a:1,b:2"}),
    ],
)
def test_parts(url, parts):
    assert {name: part for name, part in value("this.parse_url()", url).items() if part} == parts


@pytest.mark.parametrize(
    "url",
    [
        ":secret",
        "1:secret",
        "//secret:x",
        "http://secret:1:2",
        "//se cret",
        "//[secret]",
        "//é@secret",
        "/secret\n",
        "/secret%",
    ],
)
def test_malformed_url(url):
    error = failure("root = this.parse_url()", url)
    assert "expected" in error
    assert "cret" not in error


def test_form():
    fields = value("this.parse_form_url_encoded()", "k=1&&k=2&k=%26&flag&a+b=c=d")
    assert fields == {"k": ["1", "2", "&"], "flag": "", "a b": "c=d"}


@pytest.mark.parametrize("text", ["a=1;b=2", "a=%4"])
def test_malformed_form(text):
    assert "expected" in failure("root = this.parse_form_url_encoded()", text)


def test_escape():
    assert value("this.escape_url_query()", "a b+/~*é") == "a+b%2B%2F~%2A%C3%A9"


@given(st.binary())
def test_escapes_round_trip(data):
    assert output("root = content().escape_url_query().unescape_url_query()", data) == data
