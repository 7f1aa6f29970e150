"""Whether two engines wrote the same records. Order is ignored, since Benthos does not keep it."""

import json
from collections.abc import Callable
from decimal import MAX_PREC, Context, Decimal
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from harness import BenchFailed

_EXACT = Context(prec=MAX_PREC)


class _Digest(NamedTuple):
    records: int
    hash_sum: int


def require_same_records(benthos: Path, headrace: Path) -> int:
    """Counts the records in either folder. Fails unless both have the same files, each with the same records."""
    theirs, ours = _files(benthos), _files(headrace)
    if theirs != ours:
        raise BenchFailed(f"the files differ: Benthos wrote {theirs}, and Headrace {ours}")
    if not ours:
        raise BenchFailed("neither engine wrote a file")
    return sum(_compare(name, benthos / name, headrace / name) for name in ours)


def _files(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def _compare(name: str, benthos: Path, headrace: Path) -> int:
    theirs, ours = _digest(benthos, bytes), _digest(headrace, bytes)
    if theirs.records != ours.records:
        raise BenchFailed(f"{name} differs: Benthos wrote {theirs.records:,} records, and Headrace {ours.records:,}")
    if not ours.records:
        raise BenchFailed(f"{name} is empty")
    # Parsing is slow, and equal bytes need none.
    if theirs != ours and _digest(benthos, _by_value) != _digest(headrace, _by_value):
        raise BenchFailed(f"{name} differs: each engine wrote {ours.records:,} records, but not the same ones")
    return ours.records


def _digest(path: Path, spelling: Callable[[bytes], bytes]) -> _Digest:
    # A sum ignores order and takes no memory. Unlike with XOR, repeated records do not cancel out.
    records = hash_sum = 0
    with path.open("rb") as lines:
        for line in lines:
            records += 1
            hash_sum += int.from_bytes(blake2b(spelling(line), digest_size=16).digest())
    return _Digest(records, hash_sum)


def _by_value(line: bytes) -> bytes:
    """One spelling for all lines that hold the same JSON value. Any other line stands for itself."""
    try:
        return b"json " + repr(_DECODER.decode(line.decode())).encode()
    except ValueError:
        return b"text " + line


def _number(text: str) -> Decimal:
    # 1.50 equals 1.5, but a float would also hide a lost digit.
    return Decimal(text).normalize(_EXACT)


def _object(fields: list[tuple[str, object]]) -> tuple[tuple[str, object], ...]:
    return tuple(sorted(fields, key=lambda field: field[0]))


_DECODER = json.JSONDecoder(parse_int=_number, parse_float=_number, object_pairs_hook=_object)
