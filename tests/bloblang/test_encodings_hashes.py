import hashlib
import hmac

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, output, refusal, value


@pytest.mark.parametrize("name", ["md5", "sha1", "sha256", "sha512"])
@pytest.mark.parametrize("receiver", ["content()", "content().string()"])
def test_digests(name, receiver):
    assert output(f'root = {receiver}.hash("{name}")', b"caf\xe9") == hashlib.new(name, b"caf\xe9").digest()


@given(
    st.sampled_from(["sha1", "sha256", "sha512"]),
    st.sampled_from("_-"),
    st.sampled_from([1, 63, 64, 65, 128, 129]),
    st.binary(),
)
def test_hmac(name, separator, key_size, data):
    mapping = f'root = content().string().hash("hmac{separator}{name}", "{"k" * key_size}")'
    assert output(mapping, data) == hmac.digest(b"k" * key_size, data, name)


def test_a_prepared_key_serves_many_values():
    digests = value('this.map_each(v -> v.hash("hmac_sha1", "k").encode("hex"))', ["a", "b", "a"])
    assert digests == [hmac.digest(b"k", data, "sha1").hex() for data in (b"a", b"b", b"a")]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('"".hash("xxhash64").string()', str(0xEF46DB3751D8E999)),
        ('"foobar".hash("fnv32").string()', str(0x31F0B262)),
        ('"123456789".hash("crc32").encode("hex")', "cbf43926"),
        ('"123456789".hash(algorithm: "crc32", polynomial: "Castagnoli").encode("hex")', "e3069283"),
        ('"123456789".hash(algorithm: "crc32", polynomial: "Koopman").encode("hex")', "2d3dd0ae"),
        ('"".hash("crc32").encode("hex")', "00000000"),
    ],
)
def test_checksums(expression, expected):
    assert value(expression) == expected


@pytest.mark.parametrize("arguments", ['"SHA256"', '"hmac_md5", "k"', '"hmac_sha1"', '"hmac_sha1", ""', '"md5", 1'])
def test_refused_arguments(arguments):
    assert "expected" in refusal(f"root = this.hash({arguments})").message


def test_an_unknown_polynomial_fails_each_record():
    assert "Castagnoli" in failure('root = "a".hash(algorithm: "crc32", polynomial: "ieee")')


def test_a_missing_field_is_not_hashed():
    assert "got null" in failure('root = this.email.hash("sha256")')
