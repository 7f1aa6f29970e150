"""Running a mapping the way users of `headrace.bloblang` do."""

import json

import pytest

from headrace import bloblang


def output(mapping, content=b"{}", metadata=None):
    """The bytes that a mapping writes, or None if it deletes the record. Other content is sent as JSON."""
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    record = bloblang.compile(mapping).apply(data, metadata)
    return record and record.content


def value(expression, content=b"{}", metadata=None):
    """The value of one expression, by way of JSON."""
    return json.loads(output(f"root.value = {expression}", content, metadata))["value"]


def failure(mapping, content=b"{}"):
    """The text of the error with which a mapping loads, and then fails on a record."""
    with pytest.raises(bloblang.MappingError) as caught:
        output(mapping, content)
    return str(caught.value)


def refusal(mapping):
    """The diagnostic with which a mapping is refused at load."""
    with pytest.raises(bloblang.InvalidMapping) as caught:
        bloblang.compile(mapping)
    return caught.value.diagnostics[0]
