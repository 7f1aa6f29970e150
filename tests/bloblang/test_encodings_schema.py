import json

import pytest
from mappings import failure, output, refusal, value


def check(schema):
    return f'this.json_schema("""{json.dumps(schema)}""")'


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "integer"}, 2.0, 2.5),
        ({"multipleOf": 0.01}, 19.99, 0.001),
        ({"maximum": 2**53}, 2**53, 2**53 + 1),
        ({"exclusiveMinimum": 1}, 2, 1),
        ({"minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"pattern": r"^\d$"}, "3", "٣"),
        ({"pattern": r"(?i)^a\pL$"}, "Aé", "A1"),
        ({"$ref": "#/$defs/n", "$defs": {"n": {"type": "null"}}}, None, 0),
        ({"$schema": "https://json-schema.org/draft/2020-12/schema", "const": 1}, 1, 2),
        ({"$schema": "http://json-schema.org/draft-04/schema#", "const": 1, "minimum": 1}, 2, 0),
        ({"contentEncoding": "base64", "type": "string"}, "!", 1),
        ({"format": "email"}, "Jo <jo@example.com>", "jo@"),
        ({"format": "date"}, "2032-02-29", "2031-02-29"),
        ({"format": "time"}, "10:00:00", "25:00:00"),
        ({"format": "date-time"}, "2031-01-01T10:00:00Z", "2031-01-01T10:00:00"),
        ({"format": "uri"}, "https://example.com/a b", "/relative"),
        ({"format": "hostname"}, "a.example", "a_b"),
        ({"format": "uuid"}, "00000000-0000-4000-8000-00000000000a", "0"),
    ],
)
def test_rules(schema, good, bad):
    assert value(check(schema), good) == good
    assert "does not meet the schema" in failure(f"root = {check(schema)}", bad)


def test_the_value_passes_unchanged():
    assert output(f"root = {check({})}", b'{"a":1.10}') == b'{"a":1.10}'


def test_errors_name_the_path_and_the_rule():
    schema = {"required": ["id"], "properties": {"cards": {"items": {"type": "integer", "maxLength": 2}}}}
    error = failure(f"root = {check(schema)}", {"cards": [1, "secret"]})
    assert "the root lacks the required `id`" in error
    assert "`cards.1` is not of type integer" in error
    assert "`cards.1` breaks the rule `maxLength`" in error
    assert "secret" not in error


@pytest.mark.parametrize("schema", [1, [], {"type": "text"}, {"pattern": "(?=a)"}, {"$ref": "#/missing"}])
def test_invalid_schema(schema):
    assert "expected a JSON Schema" in refusal(f"root = {check(schema)}").message


@pytest.mark.parametrize("pattern", ["a", "(?i)a"])
def test_a_reference_never_leaves_the_schema(tmp_path, pattern):
    (path := tmp_path / "schema.json").write_text("{}")
    schema = {"pattern": pattern, "items": {"$ref": path.as_uri()}}
    assert "ref" in refusal(f"root = {check(schema)}").message


def test_a_deep_value_fails():
    assert "nested too deeply" in failure(f"root = {check({'items': {'$ref': '#'}})}", b"[" * 500 + b"]" * 500)
