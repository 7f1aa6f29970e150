import time

import pytest
from mappings import failure, refusal, value

from headrace.bloblang.library.time import parse_duration

HOUR = 3600 * 10**9


@pytest.mark.parametrize(
    ("expression", "units_in_second"),
    [
        ("now().ts_unix()", 1),
        ("timestamp_unix()", 1),
        ("timestamp_unix_milli()", 10**3),
        ("timestamp_unix_micro()", 10**6),
        ("timestamp_unix_nano()", 10**9),
    ],
)
def test_the_clock(expression, units_in_second):
    assert int(time.time()) <= value(expression) // units_in_second <= time.time()


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("this.t.timestamp()", "2021-01-31T12:00:01.5+01:00"),
        ("this.t.timestamp(0).ts_unix()", 1612090801),
        ("this.missing.timestamp(7).ts_unix()", 7),
        ('throw("no").timestamp(this.t).ts_unix_milli()', 1612090801500),
        ('"x".timestamp().catch("failed")', "failed"),
        ("this.t.bytes().format_timestamp_unix_micro()", 1612090801500000),
        ("9223372037.ts_unix_nano()", 9223372037 * 10**9 - 2**64),
        ("this.t.ts_sub(1612090802)", -500_000_000),
        ("0.ts_sub(99999999999)", -(2**63)),
        ('this.t.ts_tz("Asia/Kathmandu")', "2021-01-31T16:45:01.5+05:45"),
        ("this.t.ts_round(1000000000)", "2021-01-31T12:00:02+01:00"),
        ('this.t.ts_round("168h".parse_duration())', "2021-02-01T01:00:00+01:00"),
        ("this.t.ts_round(0)", "2021-01-31T12:00:01.5+01:00"),
        ('this.t.ts_add_iso8601("P1M")', "2021-03-03T12:00:01.5+01:00"),
        ('this.t.ts_add_iso8601("P0.5D")', "2021-02-01T00:00:01.5+01:00"),
        ('this.t.ts_sub_iso8601("P1Y1WT0.5S")', "2020-01-24T12:00:01+01:00"),
    ],
)
def test_methods(expression, expected):
    assert value(expression, {"t": "2021-01-31T12:00:01.5+01:00"}) == expected


@pytest.mark.parametrize(
    ("start", "duration", "end"),
    [
        ("2021-03-13T17:00:00Z", "P1D", "2021-03-14T12:00:00-04:00"),
        ("2021-03-13T17:00:00Z", "PT24H", "2021-03-14T13:00:00-04:00"),
        ("2021-03-13T07:30:00Z", "P1D", "2021-03-14T01:30:00-05:00"),
        ("2021-11-06T05:30:00Z", "P1D", "2021-11-07T01:30:00-04:00"),
        ("2021-11-07T06:30:00Z", "PT1M", "2021-11-07T01:31:00-05:00"),
    ],
)
def test_adding_across_a_change_of_the_clocks(start, duration, end):
    assert value('this.0.ts_tz("America/New_York").ts_add_iso8601(this.1)', [start, duration]) == end


@pytest.mark.parametrize(
    "name", ["Nowhere/Town", "Europe", "../zoneinfo/UTC", "/etc/localtime", "zone.tab", "leapseconds", "UTC\0", "+01"]
)
def test_names_that_are_not_zones(name):
    text = failure("root = 0.ts_tz(this)", name)
    assert "name of a time zone" in text
    assert name == "Europe" or name not in text


@pytest.mark.parametrize(
    "expression",
    ['"x".ts_unix()', 'this.ts_format(tz: "x")', 'this.ts_add_iso8601("x")', 'this.timestamp("x")', '1.ts_parse("1")'],
)
def test_bad_literals_are_refused_at_load(expression):
    assert refusal(f"root = {expression}").code == "bad-literal"


@pytest.mark.parametrize(
    ("text", "nanos"),
    [
        ("0", 0),
        ("+1h30m", HOUR * 3 // 2),
        ("-.5ms", -500_000),
        ("1.s2us3µs4ns", 1_000_005_004),
        ("0.9ns", 0),
        ("-9223372036854775808ns", -(2**63)),
    ],
)
def test_parse_duration(text, nanos):
    assert value("this.parse_duration()", text) == parse_duration(text) == nanos


@pytest.mark.parametrize(
    ("text", "nanos"),
    [
        ("P1Y", 31_556_952 * 10**9),
        ("P1M", 2_629_746 * 10**9),
        ("-P1W1DT", -192 * HOUR),
        ("P1DT-1H", 23 * HOUR),
        ("PT0,5H0M", HOUR // 2),
        ("PT0.0000000019S", 1),
    ],
)
def test_parse_duration_iso8601(text, nanos):
    assert value("this.parse_duration_iso8601()", text) == nanos


@pytest.mark.parametrize(
    ("method", "texts", "problem"),
    [
        ("parse_duration", ["", "1", "1d", ".s", "1h 1m", "1h-1m"], "expected a duration"),
        ("parse_duration", ["9223372036854775808ns", "9" * 5000 + "s"], "292 years"),
        ("parse_duration_iso8601", ["", "P", "PT", "P1", "p1d", "P1H", "PT1D", "P1D1D"], "expected an ISO 8601"),
        ("parse_duration_iso8601", ["PT1.5H1M"], "only the last"),
        ("parse_duration_iso8601", ["P300Y"], "292 years"),
    ],
)
def test_bad_durations(method, texts, problem):
    for text in texts:
        assert problem in failure(f"root = this.{method}()", text)
