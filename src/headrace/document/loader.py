"""Reading YAML, and JSON as the subset of YAML that it is."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml

from headrace.diagnostics import Diagnostic, Refused, Source
from headrace.document.nodes import Map, Node, Scalar, Seq

LARGEST_FILE = 16 * 1024 * 1024
DEEPEST_NESTING = 100
MOST_VALUES = 1_000_000

_SURROGATE_PAIR = r"(?i)\\\\|\\ud[89ab]..\\ud[c-f].."
_VARIABLE = r"\$\{[^{}\n]+\}"
# Characters from the private use area stand in, one for one, for those that YAML must not see.
_MASK_ALL = {plain: 0x10FF00 + plain for plain in range(128)}
_UNMASK = {masked: plain for plain, masked in _MASK_ALL.items()}
# Those that would end a plain scalar inside brackets.
_MASK = {plain: _MASK_ALL[plain] for plain in b"{},"}

_HINTS = {
    "mapping values are not allowed": "check the indentation; a value that holds `: ` needs quotes or a `|` block",
    "cannot start any token": "indent with spaces, not tabs, and quote a value that begins with `@`, `%` or a backtick",
    "tab character": "indent with spaces, not tabs",
    "unknown escape": "double the backslash, or use single quotes",
    "did not find expected": "check the indentation, and that each quote and bracket above is closed",
}


def read_source(path: str) -> Source:
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Refused(Diagnostic("unreadable-file", f"cannot read `{path}`: {error.strerror}")) from None
    if len(data) > LARGEST_FILE:
        raise Refused(Diagnostic("too-large", f"`{path}` is larger than the limit of {LARGEST_FILE >> 20} MiB"))
    try:
        return Source(data.decode(json.detect_encoding(data)).replace("\r\n", "\n"), path)
    except UnicodeDecodeError as error:
        place = Source(data.decode(errors="replace"), path).place(len(data[: error.start].decode(errors="replace")))
        raise Refused(Diagnostic("encoding", "this is not UTF-8 text", place, "save the file as UTF-8")) from None


def load_text(source: Source, opaque: Callable[[str], Iterable[tuple[int, int]]] = lambda text: ()) -> Node:
    """`opaque` finds spans of the text, in order, in which no character means anything to YAML."""
    if source.text.lstrip().startswith(("{", "[")):
        # JSON spells a character beyond U+FFFF as two escapes, which YAML refuses.
        source = Source(re.sub(_SURROGATE_PAIR, _joined_escape, source.text), source.file)
    text = _masked(source.text, opaque(source.text))
    try:
        return _Builder(source).build(text)
    except yaml.YAMLError as error:
        problem = _diagnostic(source, error)
    try:
        # Benthos fills in variables before it reads the YAML, so `[ ${A}, ${B} ]` is common though not valid.
        return _Builder(source).build(re.sub(_VARIABLE, lambda found: found[0].translate(_MASK), text))
    except yaml.YAMLError as error:
        problems = [problem, _diagnostic(source, error)]
        raise Refused(max(problems, key=lambda d: (d.place.line, d.place.column) if d.place else (0, 0))) from None


def _masked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], text[start:end].translate(_MASK_ALL)]
        done = end
    return "".join([*pieces, text[done:]])


def _joined_escape(found: re.Match[str]) -> str:
    return found[0] if found[0] == "\\\\" else f"\\U{ord(json.loads(f'"{found[0].lower()}"')):08x}"


def _diagnostic(source: Source, error: yaml.YAMLError) -> Diagnostic:
    if isinstance(error, yaml.reader.ReaderError):
        offset = len(source.text.encode()[: error.position].decode(errors="ignore"))
        return Diagnostic("syntax", f"this is not valid YAML: {error.reason}", source.place(offset))
    assert isinstance(error, yaml.MarkedYAMLError)
    problem = error.problem or ""
    mark = error.context_mark if "end of stream" in problem else error.problem_mark
    hint = next((hint for words, hint in _HINTS.items() if words in problem), None)
    message = " ".join(filter(None, ["this is not valid YAML:", problem, error.context]))
    return Diagnostic("syntax", message, source.place(mark.index if mark else 0), hint)


class _Builder:
    """Builds from the parser's events, to enforce the limits and to see keys that are written twice."""

    def __init__(self, source: Source) -> None:
        self._source = source
        # Each anchor's node, and how many values it holds once its own aliases are followed.
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._values = 0

    def build(self, text: str) -> Node:
        self._next = yaml.CBaseLoader(text).get_event
        self._masked = text != self._source.text
        self._next()
        documents = []
        while isinstance(self._next(), yaml.DocumentStartEvent):
            documents.append(self._node(self._next(), 0))
            self._next()
        documents = [document for document in documents if not document.is_null]
        if len(documents) > 1:
            raise self._error(documents[1].start, "syntax", "a second document begins here", "keep one to a file")
        return documents[0] if documents else Scalar(self._source, 0, "", 0)

    def _error(self, offset: int, code: str, message: str, hint: str | None = None) -> Refused:
        return Refused(Diagnostic(code, message, self._source.place(offset), hint))

    def _node(self, event: Any, depth: int) -> Node:
        start, before = event.start_mark.index, self._values
        if depth > DEEPEST_NESTING:
            raise self._error(start, "too-deep", f"the file nests more than {DEEPEST_NESTING} levels deep")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(start, "syntax", f"no complete anchor `&{event.anchor}` comes before this")
            node, size = self._anchors[event.anchor]
            self._count(size, start)
            return node
        self._count(1, start)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:") and event.tag != "!":
            hint = "put quotes round a value that begins with `!`"
            raise self._error(start, "syntax", f"YAML reads `{event.tag}` as a tag", hint)
        if isinstance(event, yaml.ScalarEvent):
            text = event.value.translate(_UNMASK) if self._masked else event.value
            node = Scalar(self._source, start, text, event.end_mark.index if event.end_mark else 0, event.style or "")
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Seq(self._source, start, [])
            while not isinstance(item := self._next(), yaml.SequenceEndEvent):
                node.items.append(self._node(item, depth + 1))
        else:
            node = self._map(start, depth)
        if event.anchor:
            self._anchors[event.anchor] = node, self._values - before
        return node

    def _count(self, values: int, offset: int) -> None:
        self._values += values
        if self._values > MOST_VALUES:
            raise self._error(offset, "too-large", f"the file expands to more than {MOST_VALUES:,} values")

    def _map(self, start: int, depth: int) -> Map:
        result = Map(self._source, start, {}, {})
        merged: list[Node] = []
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key, value = self._node(event, depth + 1), self._node(self._next(), depth + 1)
            if not isinstance(key, Scalar):
                raise self._error(key.start, "syntax", f"a key cannot be {key.kind}", "put quotes round the value")
            if key.text == "<<" and not key.style:
                merged += value.items if isinstance(value, Seq) else [value]
            elif first := result.keys.get(key.text):
                message = f"`{key.text}` is written twice, on lines {first.place.line} and {key.place.line}"
                raise self._error(key.start, "duplicate-key", message, "merge the two, or remove one")
            else:
                result.put(key, value)
        for other in merged:
            if not isinstance(other, Map):
                raise self._error(other.start, "syntax", f"`<<` merges maps, but this is {other.kind}")
            for name in [name for name in other.entries if name not in result.entries]:
                result.put(other.keys[name], other.entries[name])
        return result
