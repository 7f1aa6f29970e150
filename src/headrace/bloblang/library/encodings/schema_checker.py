"""JSON Schema as Benthos applies it: up to draft 7, whatever the schema says, and with its idea of each format."""

import json
import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NoReturn

import jsonschema_rs

from headrace.bloblang import jsontext
from headrace.bloblang.errors import MappingError
from headrace.bloblang.library.encodings.json import parse_first
from headrace.bloblang.library.encodings.url_syntax import split_url
from headrace.bloblang.timestamp import Timestamp
from headrace.bloblang.values import Value

_MOST_PROBLEMS = 5
_DECLARED_DRAFTS = {"draft-04": jsonschema_rs.Draft4, "draft-06": jsonschema_rs.Draft6}


def checker(schema: bytes) -> Callable[[Value], Value]:
    validator = _validator(parse_first(schema))

    def check(value: Value) -> Value:
        text = jsontext.dump(value)
        try:
            if validator.is_valid(text):
                return value
            problems = [_describe(error) for error in islice(validator.iter_errors(text), _MOST_PROBLEMS)]
        except ValueError:
            raise MappingError("the value is nested too deeply to check against a schema") from None
        raise MappingError(f"the value does not meet the schema: {'; '.join(problems)}")

    return check


def _validator(schema: Value) -> jsonschema_rs.JsonTextValidator:
    declared = str(schema.pop("$schema", "")) if type(schema) is dict else ""
    # A schema that names no draft may still use draft 4's boolean `exclusiveMinimum`.
    drafts = [draft for name, draft in _DECLARED_DRAFTS.items() if name in declared]
    problems = []
    for draft in drafts or [jsonschema_rs.Draft7, jsonschema_rs.Draft4]:
        try:
            return _compile(jsontext.dump(schema).decode(), draft)
        except jsonschema_rs.ValidationError as error:
            unresolved = isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Referencing)
            problems.append("a `$ref` does not point into it" if unresolved else _describe(error))
        except ValueError:
            problems.append("it is not an object, is nested too deeply or refers to another")
    raise MappingError(f"expected a JSON Schema, but {problems[0]}")


def _compile(schema: str, draft: int) -> jsonschema_rs.JsonTextValidator:
    new_validator = partial(
        jsonschema_rs.JsonTextValidator,
        draft=draft,
        offline=True,
        validate_formats=True,
        formats=_FORMATS,
        keywords=dict.fromkeys(("contentEncoding", "contentMediaType"), _Annotation),
        # The engine that matches in linear time.
        pattern_options=jsonschema_rs.RegexOptions(),
    )
    try:
        return new_validator(schema)
    except jsonschema_rs.ValidationError as error:
        if not isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Format):
            raise
    # The meta-schema turns down RE2 patterns such as `(?i)\pL`, and is not applied to a schema behind a reference.
    name = "urn:headrace:schema"
    registry = jsonschema_rs.Registry([(name, json.loads(schema))], draft=draft, retriever=_refuse_to_fetch)
    return new_validator({"$ref": name}, registry=registry)


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise LookupError


def _describe(error: jsonschema_rs.ValidationError) -> str:
    """The library's own message quotes the value."""
    place = f"`{'.'.join(map(str, error.instance_path))}`" if error.instance_path else "the root"
    match error.kind:
        case jsonschema_rs.ValidationErrorKind.Required(name):
            return f"{place} lacks the required `{name}`"
        case jsonschema_rs.ValidationErrorKind.Type(types):
            return f"{place} is not of type {' or '.join(types)}"
        case kind:
            return f"{place} breaks the rule `{kind.name}`"


class _Annotation:
    """A keyword that checks nothing."""

    def __init__(self, parent_schema: dict[str, Any], value: Any, schema_path: list[str | int]) -> None: ...
    def validate(self, instance: Any) -> None: ...


def _is_date_time(text: str) -> bool:
    try:
        Timestamp.parse(text)
    except MappingError:
        return False
    return True


def _is_date(text: str) -> bool:
    return _is_date_time(f"{text}T00:00:00Z")


def _is_time(text: str) -> bool:
    return _is_date_time(f"2000-01-01T{text}") or _is_date_time(f"2000-01-01T{text}Z")


def _scheme_of(text: str) -> str | None:
    """None if the text is no URL at all."""
    try:
        return None if "\\" in text else str(split_url(text)["scheme"])
    except MappingError:
        return None


def _matcher(pattern: str) -> Callable[[str], bool]:
    match = re.compile(pattern, re.ASCII).fullmatch
    return lambda text: match(text) is not None


_ATOM = r"[\w!#$%&'*+/=?^`{|}~\x80-\U0010ffff-]++"
_QUOTED = r'"(?:[^"\\\r\n]|\\.)++"'
_ADDRESS = rf"(?:{_ATOM}(?:\.{_ATOM})*+|{_QUOTED})@(?:{_ATOM}(?:\.{_ATOM})*+|\[[0-9A-Fa-f:.]++\])"
# An address alone or after a name, as in a mail header.
_EMAIL = rf" *+(?:{_ADDRESS}|(?:{_ATOM}|{_QUOTED}|[ .])*+<{_ADDRESS}>) *+(?:\([^()]*+\) *+)?"
_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"

_FORMATS: dict[str, Callable[[str], bool]] = {
    "date": _is_date,
    "time": _is_time,
    "date-time": lambda text: _is_date_time(text) or _is_date(text) or _is_time(text),
    "uuid": _matcher(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    "hostname": _matcher(rf"(?=.{{1,255}}\Z){_LABEL}(?:\.{_LABEL})*"),
    **dict.fromkeys(("email", "idn-email"), _matcher(_EMAIL)),
    **dict.fromkeys(("uri", "iri"), lambda text: bool(_scheme_of(text))),
    **dict.fromkeys(("uri-reference", "iri-reference"), lambda text: _scheme_of(text) is not None),
    **dict.fromkeys(("duration", "idn-hostname"), lambda _: True),
}
