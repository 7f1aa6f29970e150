import os
import re
import subprocess
import sys
import uuid

import pytest
from mappings import failure, refusal, value

from headrace import bloblang


def many(expression, times=600):
    return value(f"range(0, {times}).map_each({expression})")


@pytest.mark.parametrize("version", [4, 7])
def test_uuids_are_well_formed_and_distinct(version):
    made = many(f"uuid_v{version}()")
    assert len(set(made)) == len(made)
    assert all(str(parsed := uuid.UUID(text)) == text and parsed.version == version for text in made)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_makes_its_own_uuids():
    script = """
import os
from headrace import bloblang
mapping = bloblang.compile("uuid_v4()")
mapping.apply(b"")
if os.fork():
    os.wait()
print(mapping.apply(b"").content)
"""
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    assert len(set(lines)) == 2


def test_uuid_v7_holds_its_time():
    assert uuid.UUID(value('uuid_v7("2031-05-06T07:08:09.123Z")')).time == 1935817689123


@pytest.mark.parametrize(
    ("argument", "namespace"),
    [
        ("", uuid.NIL),
        ('"dns"', uuid.NAMESPACE_DNS),
        ('"X500"', uuid.NAMESPACE_X500),
        (f'"{uuid.NAMESPACE_URL.urn}"', uuid.NAMESPACE_URL),
        (f'"{{{uuid.NAMESPACE_OID.hex}}}"', uuid.NAMESPACE_OID),
    ],
)
def test_uuid_v5(argument, namespace):
    assert value(f'"naïve".uuid_v5({argument})') == str(uuid.uuid5(namespace, "naïve"))


def test_uuid_v5_of_null_is_null():
    assert value("this.nope.uuid_v5()") is None


@pytest.mark.parametrize(
    ("expression", "shape"),
    [("ksuid()", "[0-9A-Za-z]{27}"), ("nanoid()", "[-_0-9A-Za-z]{21}"), ('nanoid(40, "aé日")', "[aé日]{40}")],
)
def test_shapes(expression, shape):
    made = many(expression, 50)
    assert len(set(made)) == 50
    assert all(re.fullmatch(shape, text) for text in made)


def test_random_int_reaches_both_ends():
    assert set(many("random_int(min: 3, max: 5)")) == {3, 4, 5}


def test_only_a_seed_makes_random_int_repeat():
    assert many("random_int(7)") == many("random_int(7)") != many("random_int(8)")
    assert len(set(many("random_int(7)"))) > 1
    assert many("random_int()") != many("random_int()")
    assert bloblang.compile("random_int(seed: 7)").analysis.stateful
    assert not bloblang.compile("random_int(max: 7)").analysis.stateful


@pytest.mark.parametrize("call", ["random_int(min: -1)", "random_int(1, 5, 4)", 'nanoid(alphabet: "ab")'])
def test_refused(call):
    assert refusal(call).code == "bad-literal"


@pytest.mark.parametrize(
    "call", ['"a".uuid_v5("Dns")', "1.uuid_v5()", "nanoid(-1)", 'nanoid(1, "")', "random_int(0.5)"]
)
def test_fails(call):
    assert "expected" in failure(call)
