import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, refusal, value


@pytest.mark.parametrize(
    ("scheme", "data", "text"),
    [
        ("hex", b"\x00\xff", "00ff"),
        ("base64", b"\xfb\xff", "+/8="),
        ("base64url", b"\xfb\xff", "-_8="),
        ("base64rawurl", b"\xfb\xff", "-_8"),
        ("ascii85", b"\0\0\0\0Man", "z9jqo"),
        ("z85", bytes.fromhex("864fd26fb559f75b"), "HelloWorld"),
    ],
)
def test_known_text(scheme, data, text):
    assert value(f'content().encode("{scheme}")', data) == text
    assert value(f'content().string().encode("{scheme}")', data) == text
    assert output(f'root = this.decode("{scheme}")', text) == data


@given(st.binary(), st.sampled_from(["hex", "base64", "base64url", "base64rawurl", "ascii85"]))
def test_round_trip(data, scheme):
    assert output(f'root = content().encode("{scheme}").decode("{scheme}")', data) == data


@pytest.mark.parametrize(
    ("scheme", "text"), [("base64", "b2\r\ns=\n"), ("base64rawurl", "b2\ns"), ("ascii85", "D e\tf"), ("hex", "6F6b")]
)
def test_tolerated_spellings(scheme, text):
    assert output(f'root = this.decode("{scheme}")', text) == b"ok"


@pytest.mark.parametrize(
    ("scheme", "text"),
    [
        *[("base64", text) for text in ("b2s", "b2 s=", "b2s=b2s=", "-_8=", "====", "é")],
        ("base64url", "+/8="),
        *[("base64rawurl", text) for text in ("b2s=", "b")],
        *[("hex", text) for text in ("6", "6f 6b", "0x6f")],
        *[("ascii85", text) for text in ("9", "9z", "<~9jqo~>", "uuuuu")],
        *[("z85", text) for text in ("Hell", 'Hell"')],
    ],
)
def test_malformed_text(scheme, text):
    assert f"expected {scheme}, but the text is malformed" in failure(f'root = this.decode("{scheme}")', text)


def test_z85_takes_whole_groups():
    assert "multiple of 4" in failure('root = "abc".encode("z85")')


def test_unknown_scheme():
    assert "base64rawurl" in refusal('root = this.encode("rot13")').message
    assert "secret" not in failure('root = "a".decode(this)', "secret")


def test_only_text_is_encoded():
    assert "expected string or bytes, got number" in failure('root = this.encode("hex")', 5)
