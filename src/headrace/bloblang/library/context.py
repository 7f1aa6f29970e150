"""What a mapping can ask about its record, its batch and the machine, and the ways to end or count."""

import os
from collections.abc import Callable

from headrace.bloblang import paths
from headrace.bloblang import syntax as s
from headrace.bloblang.errors import InvalidMapping, MappingError, Thrown
from headrace.bloblang.jsontext import to_text
from headrace.bloblang.message import Environment
from headrace.bloblang.numbers import INT64_MAX
from headrace.bloblang.registry import (
    Batch,
    BatchIndex,
    Content,
    Document,
    Flag,
    InputMetadata,
    Lazy,
    Metadata,
    State,
    function,
    method,
)
from headrace.bloblang.values import DELETED, NOTHING, Deleted, Nothing, Value, as_int
from headrace.diagnostics import Source


@function
def content(raw: Content) -> bytes:
    """The bytes of the record as it came in."""
    return raw


@function
def json(document: Document, path: str = "") -> Value:
    """The record as JSON, or the value at a dotted path in it, whatever `this` is bound to."""
    return paths.read(document, paths.split_path(path)) if path else document


@function
def metadata(entries: InputMetadata, key: str = "") -> Value:
    """One metadata value of the input with its type, or null; without a key, an object of them all."""
    return entries.get(key) if key else entries.copy()


@function
def meta(entries: InputMetadata, key: str = "") -> Value:
    """One metadata value of the input as text, or null if it is empty; without a key, an object of them all."""
    if not key:
        return {name: to_text(value) for name, value in entries.items()}
    return to_text(entries.get(key, "")) or None


@function
def root_meta(entries: Metadata, key: str = "") -> Value:
    """Like `meta`, but sees what this mapping has set so far."""
    return meta(entries, key)


@function
def errored(failure: Flag) -> bool:
    """Whether an earlier processor failed on the record."""
    return failure is not None


@function
def error(failure: Flag) -> str | None:
    """The text of an earlier processor's failure, or null."""
    return failure.text if failure else None


@function
def error_source_name(failure: Flag) -> str | None:
    """The type of the processor that failed on the record, or null."""
    return failure.name if failure else None


@function
def error_source_label(failure: Flag) -> str | None:
    """The label of the processor that failed on the record, or null."""
    return failure.label if failure else None


@function
def error_source_path(failure: Flag) -> str | None:
    """Where in the pipeline the processor that failed on the record is, or null."""
    return failure.path if failure else None


@function
def batch_index(index: BatchIndex) -> int:
    """The record's position in its batch, from 0."""
    return index


@function
def batch_size(batch: Batch) -> int:
    """The number of records in the batch."""
    return len(batch)


@function
def tracing_id() -> str:
    """Always 32 zeros, as Headrace has no tracer."""
    return "0" * 32


@function
def tracing_span() -> dict[str, Value]:
    """Always an empty object, as Headrace has no tracer."""
    return {}


@function(eager=True)
def deleted() -> Deleted:
    """Assign it to remove a field, element, variable or metadata key, or to `root` to drop the record."""
    return DELETED


@function(eager=True)
def nothing() -> Nothing:
    """Assign it to leave the target as it is."""
    return NOTHING


@function
def throw(why: str) -> None:
    """Fails the record with this text."""
    raise Thrown(why)


@function
def env(environment: Environment, name: str, no_cache: bool = False) -> str | None:
    """The value of an environment variable, or null."""
    return environment.variables.get(name)


@function
def hostname() -> str:
    """The name of this machine."""
    import socket

    return socket.gethostname()


@function(varies=True)
def file(environment: Environment, path: str, no_cache: bool = False) -> bytes:
    """The bytes of a file, which is read once unless `no_cache` is true."""
    if not no_cache and path in environment.files:
        return environment.files[path]
    try:
        with open(path, "rb") as opened:
            data = opened.read()
    except OSError as problem:
        raise MappingError(f"cannot read the file: {problem.strerror}") from None
    if not no_cache and len(environment.files) < _MOST_CACHED_FILES:
        environment.files[path] = data
    return data


_MOST_CACHED_FILES = 256


@function(varies=True)
def file_rel(environment: Environment, path: str, no_cache: bool = False) -> bytes:
    """Like `file`, with a path that starts at the pipeline file's folder."""
    return file(environment, os.path.join(environment.folder, path), no_cache)


@function(stateful=True)
def count(environment: Environment, name: str) -> int:
    """1, then 2, and so on, shared by all calls in the pipeline that give this name."""
    environment.counters[name] = number = environment.counters.get(name, 0) + 1
    return number


@function(stateful=True)
def counter(state: State, min_: Lazy | None = None, max_: Lazy | None = None, set_: Lazy | None = None) -> int:
    """Counts from `min` to `max` and starts again. `set` may give the next number, null to hold or `deleted()`."""
    if not state:
        low, high = as_int(min_()) if min_ else 1, as_int(max_()) if max_ else INT64_MAX
        if low < 0 or high <= low:
            raise MappingError("expected 0 <= min < max")
        state.update(low=low, high=high, last=low - 1)
    last: int = state["last"]
    wanted = set_() if set_ else NOTHING
    if wanted is NOTHING:
        last = last + 1 if last < state["high"] else state["low"]
    elif wanted is DELETED:
        last = state["low"]
    elif wanted is not None:
        last = as_int(wanted)
    state["last"] = last
    return last


@method(prepared=True, varies=True)
def bloblang(mapping: str) -> Callable[[Value], Value]:
    """The result of a mapping given as text, with `this` bound to the value."""
    from headrace.bloblang.mapping import Mapping

    try:
        compiled = Mapping(Source(mapping, "<mapping>"), Environment({}), may_import=False)
    except InvalidMapping as invalid:
        problem = invalid.diagnostics[0]
        raise MappingError(f"the mapping is invalid ({problem.code} at {problem.place})") from None
    bodies = [compiled.program.body, *compiled.program.maps.values()]
    for node in s.walk([body.statements for body in bodies]):
        if isinstance(node, s.Call) and _reaches_out(node):
            raise MappingError(f"`{node.definition.name}` cannot be used in a mapping given as text")
    return compiled.of_value


def _reaches_out(call: s.Call) -> bool:
    """A mapping given as text may have come from a record, so it can reach neither the machine nor the message."""
    return s.is_call(call, "hostname", "from", "from_all") or any(
        parameter.injected and parameter.annotation is not State for parameter in call.definition.parameters
    )
