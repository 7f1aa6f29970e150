"""Identifiers and random numbers. Unless seeded, chance comes from the system, so no two workers share it."""

import os
import re
from collections.abc import Callable
from functools import lru_cache
from time import time_ns

from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.numeric.conversions import int64
from headrace.bloblang.numbers import INT64_MAX, UINT64_MAX
from headrace.bloblang.registry import Lazy, State, function, method
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import Value, as_bytes, check_size

_BASE62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_KSUID_EPOCH = 1_400_000_000
_LONGEST_ALPHABET = 255
_NAMESPACES = {
    spelling: f"6ba7b81{digit}9dad11d180b400c04fd430c8"
    for name, digit in (("dns", 0), ("url", 1), ("oid", 2), ("x500", 4))
    for spelling in (name, name.upper())
}
_UUID = r"[0-9a-fA-F]{8}(-?)(?:[0-9a-fA-F]{4}\1){3}[0-9a-fA-F]{12}"
_UUID_V4_PATTERN = b"xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx "
_UUIDS_AT_ONCE = 256

_spare_uuids: list[str] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare_uuids.clear)


@function(varies=True)
def uuid_v4() -> str:
    """A random UUID."""
    try:
        return _spare_uuids.pop()
    except IndexError:
        _spare_uuids.extend(_random_uuids())
        return uuid_v4()


def _random_uuids() -> list[str]:
    """Many at once, a column at a time, take a tenth of the time that they would one by one."""
    width = len(_UUID_V4_PATTERN)
    text = bytearray(os.urandom(width * _UUIDS_AT_ONCE // 2).hex(), "ascii")
    for column, symbol in enumerate(_UUID_V4_PATTERN):
        if symbol == ord("y"):
            text[column::width] = os.urandom(_UUIDS_AT_ONCE).translate(b"89ab" * 64)
        elif symbol != ord("x"):
            text[column::width] = bytes([symbol]) * _UUIDS_AT_ONCE
    return text.decode().split()


@function(varies=True)
def uuid_v7(time: Timestamp | None = None) -> str:
    """A random UUID that sorts by the time given, or by when it was made."""
    milliseconds, rest = divmod(time_ns() if time is None else time.seconds * 10**9 + time.nanos, 1_000_000)
    # RFC 9562 lets the twelve bits after the version hold the fraction of the millisecond.
    clock = f"{milliseconds % 2**48:012x}7{rest * 4096 // 1_000_000:03x}"
    return f"{clock[:8]}-{clock[8:12]}-{clock[12:]}{uuid_v4()[18:]}"


@method
def uuid_v5(name: Value, ns: str | None = None) -> str | None:
    """The UUID of a string in a namespace: `dns`, `url`, `oid`, `x500` or a UUID. Null stays null."""
    if name is None:
        return None
    digest = _hasher(ns)(as_bytes(name))
    variant = "89ab"[int(digest[16], 16) & 3]
    return f"{digest[:8]}-{digest[8:12]}-5{digest[13:16]}-{variant}{digest[17:20]}-{digest[20:32]}"


@lru_cache(64)
def _hasher(namespace: str | None) -> Callable[[bytes], str]:
    from hashlib import sha1

    prefix = bytes(16) if namespace is None else _uuid_bytes(_NAMESPACES.get(namespace, namespace))
    return lambda name: sha1(prefix + name, usedforsecurity=False).hexdigest()


def _uuid_bytes(text: str) -> bytes:
    bare = text[1:-1] if text.startswith("{") and text.endswith("}") else text.removeprefix("urn:uuid:")
    if not re.fullmatch(_UUID, bare):
        raise MappingError("expected the namespace to be dns, url, oid, x500 or a UUID")
    return bytes.fromhex(bare.replace("-", ""))


@function(varies=True)
def ksuid() -> str:
    """A random identifier of 27 letters and digits that sorts by the second in which it was made."""
    number = (time_ns() // 10**9 - _KSUID_EPOCH) << 128 | int.from_bytes(os.urandom(16))
    digits = []
    for _ in range(27):
        number, digit = divmod(number, 62)
        digits.append(_BASE62[digit])
    return "".join(reversed(digits))


def _check_nanoid(length: int | None, alphabet: str | None) -> None:
    if length is None and alphabet is not None:
        raise MappingError("expected a `length` to go with the `alphabet`")


@function(varies=True, precheck=_check_nanoid)
def nanoid(length: int | None = None, alphabet: str | None = None) -> str:
    """Random text: 21 characters that are safe in a URL, unless a length and an alphabet are given."""
    _check_nanoid(length, alphabet)
    length, least = 21 if length is None else length, 0 if alphabet is None else 1
    if length < least:
        raise MappingError(f"expected a length of {least} or more")
    check_size(length)
    table, text = _characters(f"{_BASE62}_-" if alphabet is None else alphabet), ""
    while len(text) < length:
        text += os.urandom(length).decode("latin-1").translate(table)
    return text[:length]


@lru_cache(64)
def _characters(alphabet: str) -> list[str | None]:
    """A character for each byte. The bytes left over are dropped, or they would favour the first characters."""
    if not 0 < len(as_bytes(alphabet)) <= _LONGEST_ALPHABET:
        raise MappingError(f"expected an alphabet of 1 to {_LONGEST_ALPHABET} bytes")
    rounds, left_over = divmod(256, len(alphabet))
    return [*alphabet * rounds, *[None] * left_over]


def _check_span(low: int, high: int) -> None:
    if not 0 <= low <= high < INT64_MAX:
        raise MappingError(f"expected 0 <= min <= max < {INT64_MAX}")


@function(varies=True, stateful="seed", precheck=_check_span)
def random_int(state: State, seed: Lazy | None = None, min_: int = 0, max_: int = INT64_MAX - 1) -> int:
    """A random integer from `min` to `max`. With a seed, which is read once, every run gives the same sequence."""
    _check_span(min_, max_)
    if seed is None:
        # With twice the bits that the span can have, the remainder has no bias to speak of.
        bits = int.from_bytes(os.urandom(16))
    else:
        if not state:
            from random import Random

            state["generator"] = Random(int64(seed()) & UINT64_MAX)
        bits = state["generator"].getrandbits(128)
    return min_ + bits % (max_ - min_ + 1)
