import bz2
import gzip
import io
import os
import random
import tracemalloc
import zlib

import cramjam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.connectors import compression
from headrace.connectors.compression import (
    ALGORITHMS,
    WRITABLE_ALGORITHMS,
    CompressionError,
    compress,
    decompress,
    open_decompressed,
)

TEXT = b"".join(b"reading %d is secret\n" % number for number in range(20_000))
ROOMY = 2**24
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def packed(algorithm, data):
    return bz2.compress(data) if algorithm == "bzip2" else compress(algorithm, data)


def streamed(algorithm, data):
    with open_decompressed(algorithm, io.BytesIO(data)) as file:
        return file.read()


@every_algorithm
@pytest.mark.parametrize(
    "data", [b"", b"x", TEXT, bytes(2**17), random.Random(1).randbytes(200_000)], ids=lambda data: str(len(data))
)
def test_round_trip(algorithm, data):
    assert decompress(algorithm, packed(algorithm, data), ROOMY) == data
    assert streamed(algorithm, packed(algorithm, data)) == data


@given(st.binary(max_size=300), st.integers(-2, 9))
def test_other_programs_read_every_deflate_level(data, level):
    assert gzip.decompress(compress("gzip", data, level)) == data
    assert zlib.decompress(compress("zlib", data, level)) == data
    assert zlib.decompress(compress("flate", data, level), -15) == data


def test_lz4_of_several_blocks():
    assert decompress("lz4", compress("lz4", TEXT * 10), ROOMY) == TEXT * 10


def test_framed_snappy():
    assert streamed("snappy", bytes(cramjam.snappy.compress(TEXT))) == TEXT


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "snappy"])
def test_every_member_is_read(algorithm):
    data = b"".join(packed(algorithm, part) for part in (b"a", b"", TEXT, b"z"))
    assert streamed(algorithm, data) == b"a" + TEXT + b"z"


@every_algorithm
def test_data_cut_anywhere_fails(algorithm):
    data = packed(algorithm, TEXT[:200])
    for size in range(1, len(data)):
        with pytest.raises(CompressionError):
            streamed(algorithm, data[:size])


@every_algorithm
def test_junk_fails_and_is_not_quoted(algorithm):
    for data in (b"\x07secret" * 4, packed(algorithm, b"a") + b"\x07secret" * 4):
        with pytest.raises(CompressionError) as caught:
            decompress(algorithm, data, ROOMY)
        assert "secret" not in str(caught.value)


def test_a_fault_is_never_followed_by_a_clean_end():
    with open_decompressed("gzip", io.BytesIO(compress("gzip", b"line\n")[:-1])) as file:
        assert file.read1() == b"line\n"
        for _ in range(2):
            with pytest.raises(CompressionError, match="ends too early"):
                file.read1()


@every_algorithm
def test_the_limit_is_exact(algorithm):
    data = packed(algorithm, TEXT)
    assert decompress(algorithm, data, len(TEXT)) == TEXT
    with pytest.raises(CompressionError, match="limit"):
        decompress(algorithm, data, len(TEXT) - 1)


def test_a_bomb_is_never_held():
    bomb = gzip.compress(bytes(10_000_000)) * 1000
    tracemalloc.start()
    try:
        with pytest.raises(CompressionError, match="limit"):
            decompress("gzip", bomb, 100_000)
        with open_decompressed("gzip", io.BytesIO(bomb)) as file:
            assert all(file.read1() for _ in range(300))
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("data", [bytes(5000), random.Random(1).randbytes(5000)], ids=["expands", "large"])
def test_a_file_held_whole_has_a_limit(monkeypatch, data):
    monkeypatch.setattr(compression, "WHOLE_FILE_LIMIT", 1000)
    with pytest.raises(CompressionError, match="limit of 1,000 bytes"):
        streamed("lz4", compress("lz4", data))


def test_a_pipe_gives_what_has_arrived():
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as sink:
        compressor = zlib.compressobj(wbits=31)
        sink.write(compressor.compress(b"first\n") + compressor.flush(zlib.Z_SYNC_FLUSH))
        with open_decompressed("gzip", source) as file:
            assert file.read1() == b"first\n"
        assert not source.closed


@pytest.mark.parametrize(("algorithm", "level"), [("gzip", 10), ("zlib", -3), ("zstd", 23)])
def test_bad_level(algorithm, level):
    with pytest.raises(CompressionError, match="level"):
        compress(algorithm, b"a", level)


def test_unknown_algorithm():
    with pytest.raises(CompressionError, match=", ".join(WRITABLE_ALGORITHMS)):
        compress("bzip2", b"a")
    with pytest.raises(CompressionError, match=", ".join(ALGORITHMS)):
        decompress("rar", b"a", ROOMY)
