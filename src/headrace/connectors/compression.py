"""Compressing and decompressing, with a bound on the memory that hostile input can take."""

import io
import struct
import zlib
from collections.abc import Buffer, Callable, Iterator
from functools import partial
from typing import BinaryIO, Protocol

ALGORITHMS = ("gzip", "pgzip", "zlib", "flate", "bzip2", "lz4", "snappy", "zstd")
# Benthos cannot write bzip2, and neither can Headrace.
WRITABLE_ALGORITHMS = tuple(name for name in ALGORITHMS if name != "bzip2")
DEFAULT_LEVEL = -1
# The library for lz4 and snappy cannot stream, so such a file is held whole and may be no larger than this.
WHOLE_FILE_LIMIT = 1024 * 1024 * 1024

_CHUNK_SIZE = 64 * 1024
_WINDOW_BITS = {"gzip": 31, "pgzip": 31, "zlib": 15, "flate": -15}
_UNSTREAMABLE = ("lz4", "snappy")
_SNAPPY_FRAMING = b"\xff\x06\x00\x00sNaPpY"


class CompressionError(ValueError):
    """The text names the algorithm and the cause, and holds none of the data."""


def compress(algorithm: str, data: bytes, level: int = DEFAULT_LEVEL) -> bytes:
    """lz4 and snappy have no levels."""
    match algorithm:
        case "gzip" | "pgzip":
            # The time stamp is the fixed one that Benthos writes, so that equal data gives equal bytes.
            header = b"\x1f\x8b\x08\x00\x00\x09\x6e\x88%c\xff" % {1: 4, 9: 2}.get(level, 0)
            return header + _deflate(data, level) + struct.pack("<II", zlib.crc32(data), len(data) % 2**32)
        case "zlib":
            body = _deflate(data, level)
            return _ZLIB_HEADERS[level] + body + zlib.adler32(data).to_bytes(4)
        case "flate":
            return _deflate(data, level)
        case "lz4":
            return _lz4_frame(data)
        case "snappy":
            from cramjam import snappy

            return bytes(snappy.compress_raw(data))
        case "zstd":
            return _zstd_frame(data, level)
    raise CompressionError(f"expected one of the algorithms {', '.join(WRITABLE_ALGORITHMS)}")


_HUFFMAN_ONLY = -2
_ZLIB_HEADERS = {
    **dict.fromkeys((_HUFFMAN_ONLY, 0, 1), b"\x78\x01"),
    **dict.fromkeys((2, 3, 4, 5), b"\x78\x5e"),
    **dict.fromkeys((DEFAULT_LEVEL, 6), b"\x78\x9c"),
    **dict.fromkeys((7, 8, 9), b"\x78\xda"),
}
_LONGEST_STORED = 127
_EMPTY_LAST_BLOCK = b"\x03\x00"


def _deflate(data: bytes, level: int) -> bytes:
    """Laid out as Benthos does it: short data is stored as it is, and an empty block ends the stream."""
    if not _HUFFMAN_ONLY <= level <= 9:
        raise CompressionError(f"expected a compression level from {_HUFFMAN_ONLY} to 9")
    if not data:
        return _EMPTY_LAST_BLOCK
    if len(data) <= _LONGEST_STORED and level < 7:
        return struct.pack("<xHH", len(data), len(data) ^ 0xFFFF) + data + _EMPTY_LAST_BLOCK
    strategy = zlib.Z_HUFFMAN_ONLY if level == _HUFFMAN_ONLY else zlib.Z_DEFAULT_STRATEGY
    compressor = zlib.compressobj(max(level, DEFAULT_LEVEL), wbits=_WINDOW_BITS["flate"], strategy=strategy)
    return compressor.compress(data) + compressor.flush(zlib.Z_BLOCK) + compressor.flush()


# Independent blocks of up to 4 MiB and a checksum of the content: Benthos's choice, which cramjam does not offer.
_LZ4_HEADER = b"\x04\x22\x4d\x18\x64\x70\xb9"
_LZ4_BLOCK_SIZE = 4 * 1024 * 1024
_LZ4_STORED = 1 << 31


def _lz4_frame(data: bytes) -> bytes:
    from cramjam import lz4
    from xxhash import xxh32_intdigest

    parts = [_LZ4_HEADER]
    for start in range(0, len(data), _LZ4_BLOCK_SIZE):
        block = data[start : start + _LZ4_BLOCK_SIZE]
        packed = bytes(lz4.compress_block(block, store_size=False))
        size, body = (len(packed), packed) if len(packed) < len(block) else (len(block) | _LZ4_STORED, block)
        parts += struct.pack("<I", size), body
    return b"".join([*parts, struct.pack("<II", 0, xxh32_intdigest(data))])


def _zstd_frame(data: bytes, level: int) -> bytes:
    from compression import zstd

    lowest, highest = zstd.CompressionParameter.compression_level.bounds()
    if not lowest <= level <= highest:
        raise CompressionError(f"expected a compression level from {lowest} to {highest}")
    return zstd.compress(data, None if level == DEFAULT_LEVEL else level)


def decompress(algorithm: str, data: bytes, limit: int) -> bytes:
    """Stops as soon as the output passes `limit` bytes."""
    if algorithm in _UNSTREAMABLE:
        return _decompress_whole(algorithm, data, limit)
    output = io.BytesIO()
    for chunk in _streamed(algorithm, io.BytesIO(data).read):
        if output.tell() + len(chunk) > limit:
            raise _too_large(algorithm, limit)
        output.write(chunk)
    return output.getvalue()


def open_decompressed(algorithm: str, file: BinaryIO) -> io.BufferedIOBase:
    """Faults in the data are raised by the read that meets them. Closing the result leaves `file` open."""
    # On a pipe, `read` would wait for a full chunk.
    read = getattr(file, "read1", file.read)
    chunks = _held_whole(algorithm, read) if algorithm in _UNSTREAMABLE else _streamed(algorithm, read)
    return io.BufferedReader(_ChunkReader(chunks), _CHUNK_SIZE)


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._chunk = io.BytesIO()
        self._fault: CompressionError | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        if size := self._chunk.readinto(buffer):
            return size
        # A generator that has raised is finished, which a later read would take for a clean end.
        if self._fault:
            raise self._fault
        try:
            self._chunk = io.BytesIO(next(filter(None, self._chunks), b""))
        except CompressionError as fault:
            self._fault = fault
            raise
        return self._chunk.readinto(buffer)


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def _decompressor_for(algorithm: str) -> tuple[Callable[[], _Decompressor], type[Exception]]:
    """How to make one, and what it raises on bad data."""
    if algorithm in _WINDOW_BITS:
        return partial(zlib.decompressobj, _WINDOW_BITS[algorithm]), zlib.error
    if algorithm == "bzip2":
        from bz2 import BZ2Decompressor

        return BZ2Decompressor, OSError
    if algorithm == "zstd":
        from compression.zstd import ZstdDecompressor, ZstdError

        return ZstdDecompressor, ZstdError
    raise CompressionError(f"expected one of the algorithms {', '.join(ALGORITHMS)}")


def _streamed(algorithm: str, read: Callable[[int], bytes]) -> Iterator[bytes]:
    """The content of each member in turn. Whatever follows a member must be another."""
    new_decompressor, bad_data = _decompressor_for(algorithm)
    decompressor = new_decompressor()
    while data := read(_CHUNK_SIZE):
        while True:
            if decompressor.eof:
                decompressor = new_decompressor()
            try:
                chunk = decompressor.decompress(data, _CHUNK_SIZE)
            except bad_data:
                raise _corrupt(algorithm) from None
            yield chunk
            # zlib hands back the input that it had no room for; the others keep it.
            data = decompressor.unused_data if decompressor.eof else getattr(decompressor, "unconsumed_tail", b"")
            if not data and (decompressor.eof or not chunk):
                break
    if not decompressor.eof:
        raise CompressionError(f"the {algorithm} data ends too early")


def _held_whole(algorithm: str, read: Callable[[int], bytes]) -> Iterator[bytes]:
    data = io.BytesIO()
    while chunk := read(_CHUNK_SIZE):
        if data.tell() + len(chunk) > WHOLE_FILE_LIMIT:
            raise _too_large(algorithm, WHOLE_FILE_LIMIT)
        data.write(chunk)
    yield _decompress_whole(algorithm, data.getvalue(), WHOLE_FILE_LIMIT)


def _decompress_whole(algorithm: str, data: bytes, limit: int) -> bytes:
    import cramjam

    try:
        if algorithm == "lz4":
            return bytes(cramjam.lz4.decompress(data, max_output_size=limit)) if data else b""
        # A snappy value is one raw block, while a file is usually framed. No raw block starts like a frame.
        if data.startswith(_SNAPPY_FRAMING):
            return bytes(cramjam.snappy.decompress(data, max_output_size=limit))
        return bytes(cramjam.snappy.decompress_raw(data, max_output_size=limit))
    except cramjam.OutputLimitExceededError:
        raise _too_large(algorithm, limit) from None
    except cramjam.DecompressionError:
        raise _corrupt(algorithm) from None


def _corrupt(algorithm: str) -> CompressionError:
    return CompressionError(f"the data is not valid {algorithm}")


def _too_large(algorithm: str, limit: int) -> CompressionError:
    return CompressionError(f"the {algorithm} data would expand past the limit of {limit:,} bytes")
