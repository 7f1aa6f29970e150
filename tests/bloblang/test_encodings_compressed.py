import bz2
import gzip

import pytest
from mappings import failure, output, refusal, value

from headrace.bloblang.library.encodings import compressed


@pytest.mark.parametrize("algorithm", ["gzip", "pgzip", "zlib", "flate", "lz4", "snappy", "zstd"])
def test_round_trip(algorithm):
    data = b"\xffsome text " * 50
    assert output(f'root = content().compress("{algorithm}", 9).decompress("{algorithm}")', data) == data


@pytest.mark.parametrize(
    ("algorithm", "expected"),
    [
        ("gzip", "1f8b080000096e8800ff000500faff68656c6c6f030086a6103605000000"),
        ("zlib", "789c000500faff68656c6c6f0300062c0215"),
        ("lz4", "04224d186470b90500008068656c6c6f00000000f97700fb"),
        ("snappy", "051068656c6c6f"),
    ],
)
def test_short_data_gives_the_bytes_of_benthos(algorithm, expected):
    assert value(f'"hello".compress("{algorithm}").encode("hex")') == expected


def test_bzip2_is_only_read():
    assert output('root = content().decompress("bzip2")', bz2.compress(b"abc")) == b"abc"
    assert "algorithms" in refusal('root = content().compress("bzip2")').message


def test_faults_fail_the_record():
    assert "not valid gzip" in failure('root = content().decompress("gzip")', b"plain text")
    assert "level" in failure('root = "a".compress("gzip", 10)')


def test_expansion_is_limited(monkeypatch):
    monkeypatch.setattr(compressed, "LARGEST_VALUE", 1000)
    assert "limit" in failure('root = content().decompress("gzip")', gzip.compress(bytes(1001)))
