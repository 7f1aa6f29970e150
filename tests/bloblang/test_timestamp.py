import os
import pickle
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.bloblang.errors import MappingError
from headrace.bloblang.timestamp import Timestamp, region


@pytest.mark.parametrize(
    ("text", "seconds", "written"),
    [
        ("1970-01-01T00:01:05Z", 65, "1970-01-01T00:01:05Z"),
        ("1969-12-31T23:59:59.250Z", -1, "1969-12-31T23:59:59.25Z"),
        ("1970-01-01T1:00:00,0000000019+01:00", 0, "1970-01-01T01:00:00.000000001+01:00"),
        ("1970-01-01T00:00:00-00:00", 0, "1970-01-01T00:00:00Z"),
        ("0000-02-29T00:00:00Z", -62162121600, "0000-02-29T00:00:00Z"),
        ("9999-12-31T23:59:59-09:30", 253402334999, "9999-12-31T23:59:59-09:30"),
    ],
)
def test_reads_and_writes_rfc_3339(text, seconds, written):
    moment = Timestamp.parse(text)
    assert (moment.seconds, moment.text(), moment.to_json()) == (seconds, written, written)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "2021-05-06",
        "2021-05-06T07:08:09",
        "2021-05-06 07:08:09Z",
        "2021-05-06T07:08:09Z\n",
        "2021-05-06T07:08:09.Z",
        "2021-05-06T07:08:09+0100",
        "2021-05-06T07:08:09+25:00",
        "2021-05-06T24:00:00Z",
        "2021-05-06T07:08:60Z",
        "2021-13-06T07:08:09Z",
        "2021-02-29T07:08:09Z",
        "2021-05-0٦T07:08:09Z",
    ],
)
def test_refuses_other_text_without_quoting_it(text):
    with pytest.raises(MappingError) as caught:
        Timestamp.parse(text)
    assert "2021" not in str(caught.value)


@pytest.mark.parametrize(("seconds", "parts"), [(7, (7, 0)), (-1.25, (-2, 750_000_000)), (0.1, (0, 100_000_000))])
def test_from_seconds(seconds, parts):
    moment = Timestamp.from_seconds(seconds)
    assert (moment.seconds, moment.nanos) == parts


@pytest.mark.parametrize("seconds", [float("nan"), float("inf"), -1e19])
def test_seconds_out_of_range(seconds):
    with pytest.raises(MappingError, match="out of range"):
        Timestamp.from_seconds(seconds)


@pytest.mark.parametrize(
    "moment",
    [
        Timestamp.from_seconds(10**12),
        Timestamp.from_seconds(-(10**11)),
        Timestamp.parse("2021-05-06T07:08:09+24:00"),
    ],
)
def test_what_json_and_datetime_cannot_hold(moment):
    for convert in (moment.to_json, moment.to_datetime):
        with pytest.raises(MappingError):
            convert()


def test_go_text():
    assert Timestamp.parse("2020-01-02T03:04:05.5Z").go_text() == "2020-01-02 03:04:05.5 +0000 UTC"
    assert Timestamp.parse("2020-01-02T03:04:05-01:23").go_text() == "2020-01-02 03:04:05 -0123 -0123"


@pytest.mark.parametrize(
    "moment",
    [
        Timestamp.from_seconds(1.5),
        Timestamp.parse("2020-01-02T03:04:05+01:23"),
        Timestamp(0, 1, region(ZoneInfo("Asia/Tokyo"))),
    ],
)
def test_pickles_with_its_zone(moment):
    copy = pickle.loads(pickle.dumps(moment))
    assert copy.go_text() == moment.go_text()
    assert copy.zone is moment.zone


def test_a_naive_datetime_is_in_utc():
    assert Timestamp.from_datetime(datetime(1970, 1, 1, 0, 0, 3, 40)).text() == "1970-01-01T00:00:03.00004Z"


@given(st.datetimes(timezones=st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))))
def test_agrees_with_datetime(moment):
    assert Timestamp.parse(moment.isoformat()).to_datetime() == moment
    assert datetime.fromisoformat(Timestamp.from_datetime(moment).text()).isoformat() == moment.isoformat()


@given(st.integers(-6 * 10**10, 25 * 10**10), st.sampled_from(["Europe/Dublin", "Australia/Lord_Howe"]))
def test_regions_agree_with_zoneinfo(seconds, name):
    expected = (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone(ZoneInfo(name))
    offset = region(ZoneInfo(name)).at(seconds)
    assert (offset.seconds, offset.name) == (expected.utcoffset().total_seconds(), expected.tzname())


def test_the_local_zone_follows_tz():
    expectations = {
        "0.ts_format()": "1969-12-31T19:00:00-05:00",
        '"2021-07-01T12:00:00Z".ts_format("15 MST", "Local")': "08 EDT",
        '"2021-01-01T12:00:00-05:00".ts_add_iso8601("P6M").string()': "2021-07-01T12:00:00-04:00",
        '"2021-01-01T12:00:00-06:00".ts_add_iso8601("P6M").string()': "2021-07-01T12:00:00-06:00",
        '"2021-07-01 12 EST".ts_parse("2006-01-02 15 MST").string()': "2021-07-01T13:00:00-04:00",
        '"2021-07-01 12 EDT".ts_strptime("%F %H %Z").string()': "2021-07-01T12:00:00-04:00",
        '"2021-07-01".ts_parse("2006-01-02").string()': "2021-07-01T00:00:00Z",
    }
    script = (
        "import sys; from headrace import bloblang\n"
        "for mapping in sys.argv[1:]: print(bloblang.compile(mapping).apply(b'').content.decode())"
    )
    environment = os.environ | {"TZ": "EST5EDT,M3.2.0,M11.1.0"}
    printed = subprocess.check_output([sys.executable, "-c", script, *expectations], env=environment, text=True)
    assert printed.splitlines() == [*expectations.values()]
