"""Digests, keyed digests and checksums.

The most used of these spell out `as_bytes`, since the call would add a tenth to their time.
"""

from collections.abc import Callable
from functools import cache

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.encodings.common import chosen
from headrace.bloblang.registry import method
from headrace.bloblang.values import as_bytes

type Hash = Callable[[str | bytes], bytes]


@method(prepared=True)
def hash_(algorithm: str, key: bytes | None = None, polynomial: str = "IEEE") -> Callable[[str | bytes], bytes]:
    """Hashes a string or bytes, giving raw bytes, or decimal digits for `xxhash64` and `fnv32`."""
    match algorithm:
        case "md5" | "sha1" | "sha256" | "sha512":
            return _digest(algorithm)
        case "hmac_sha1" | "hmac_sha256" | "hmac_sha512" | "hmac-sha1" | "hmac-sha256" | "hmac-sha512":
            if not key:
                raise MappingError("expected a `key`, which an HMAC needs")
            return _hmac(algorithm[len("hmac_") :], key)
        case "xxhash64":
            return _xxhash64()
        case "crc32":
            return lambda data: _crc32(polynomial)(as_bytes(data)).to_bytes(4)
        case "fnv32":
            return _fnv32
    raise MappingError(
        "expected one of the algorithms md5, sha1, sha256, sha512, hmac_sha1, hmac_sha256, hmac_sha512, "
        "xxhash64, crc32, fnv32"
    )


def _digest(name: str) -> Hash:
    import hashlib

    new = getattr(hashlib, name)

    def digest(data: str | bytes) -> bytes:
        result: bytes = new(data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data).digest()
        return result

    return digest


def _hmac(name: str, key: bytes) -> Hash:
    """RFC 2104 from two states that have already taken the key, which is quicker than anything in `hmac`."""
    import hashlib

    block_size = hashlib.new(name).block_size
    key = (hashlib.new(name, key).digest() if len(key) > block_size else key).ljust(block_size, b"\0")
    new_inner = hashlib.new(name, bytes(byte ^ 0x36 for byte in key)).copy
    new_outer = hashlib.new(name, bytes(byte ^ 0x5C for byte in key)).copy

    def digest(data: str | bytes) -> bytes:
        inner, outer = new_inner(), new_outer()
        inner.update(data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data)
        outer.update(inner.digest())
        return outer.digest()

    return digest


def _xxhash64() -> Hash:
    from xxhash import xxh64_intdigest

    return lambda data: (
        b"%d" % xxh64_intdigest(data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data)
    )


_POLYNOMIALS = {"IEEE": 0x04C11DB7, "Castagnoli": 0x1EDC6F41, "Koopman": 0x741B8CD7}
_ALL_BITS = 0xFFFFFFFF


@cache
def _crc32(polynomial: str) -> Callable[[bytes], int]:
    """Looked up for each record, because Benthos loads a mapping with an unknown polynomial."""
    if polynomial == "IEEE":
        from zlib import crc32

        return crc32
    import anycrc  # type: ignore[import-untyped]

    divisor = chosen(_POLYNOMIALS, polynomial, "polynomials")
    crc = anycrc.CRC(width=32, poly=divisor, init=_ALL_BITS, refin=True, refout=True, xorout=_ALL_BITS)
    checksum: Callable[[bytes], int] = crc.calc
    return checksum


def _fnv32(data: str | bytes) -> bytes:
    """FNV-1, which multiplies first. FNV-1a gives other results."""
    state = 0x811C9DC5
    for byte in as_bytes(data):
        state = (state * 0x01000193 & _ALL_BITS) ^ byte
    return b"%d" % state
