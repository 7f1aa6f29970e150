import pytest
from hypothesis import given
from hypothesis import strategies as st
from mappings import failure, value

from headrace.bloblang.library.time import strptime

SUNDAY = "2021-01-03T16:07:08.012345600-03:30"


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("", ""),
        ("YYYY-MM-DD 100%", "YYYY-MM-DD 100%"),
        ("2006 06 January Jan 1 01", "2021 21 January Jan 1 01"),
        ("Monday Mon 2 _2 02 __2 002", "Sunday Sun 3  3 03   3 003"),
        ("15 3 03 4 04 5 05 PM pm", "16 4 04 7 07 8 08 PM pm"),
        ("05.000 ,999999999 .9 .0000000000", "08.012 ,0123456  .012345600"),
        ("Z07 Z0700 -07:00 -070000 Z07:00:00 MST", "-03 -0330 -03:30 -033000 -03:30:00 -0330"),
        ("Janet Month _2006 2006.01.02", "Janet Month _2021 2021.01.03"),
        ("05 04 15 02 .000 15", "08 07 16 03 .012 16"),
    ],
)
def test_ts_format(layout, text):
    assert value("this.0.ts_format(this.1)", [SUNDAY, layout]) == text


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("%Y %y %C %G %g %m %d %e %j", "2021 21 20 2020 20 01 03  3 003"),
        ("%u %w %U %W %V", "7 0 01 00 53"),
        ("%A %a %B %b %h", "Sunday Sun January Jan Jan"),
        ("%H %k %I %l %M %S %p %P %f %s", "16 16 04  4 07 08 PM pm 012345 1609702628"),
        ("%z %:z %::z %:::z %Z", "-0330 -03:30 -03:30:00 -03:30 -0330"),
        ("%c|%F|%D|%v|%T|%r|%R", "Sun Jan  3 16:07:08 2021|2021-01-03|01/03/21| 3-Jan-2021|16:07:08|04:07:08 PM|16:07"),
        ("%-d|%_m|%0e|%4d|%-4d|%1Y|%-f|%_z|%7z", "3| 1|03|0003|   3|2021|12345| -330|-000330"),
        ("%^a %#b %#p %5a %^v", "SUN JAN pm   Sun  3-JAN-2021"),
        ("%% %n%t %Q %4Q %:d %", "% \n\t %Q  %4Q %:d %"),
    ],
)
def test_ts_strftime(layout, text):
    assert value("this.0.ts_strftime(this.1)", [SUNDAY, layout]) == text


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ('1000000000000.ts_format(tz: "UTC")', "33658-09-27T01:46:40Z"),
        ('(-62167219201).ts_format(tz: "UTC")', "-0001-12-31T23:59:59Z"),
        ('1000000000000.ts_strftime("%F %Z", "Europe/Berlin")', "33658-09-27 CEST"),
        ('0.ts_format("3PM Z07:00 MST", "")', "12AM Z UTC"),
        ('0.format_timestamp_strftime("%R %#Z", "Asia/Tokyo")', "09:00 jst"),
    ],
)
def test_writing_in_a_zone(expression, text):
    assert value(expression) == text


@pytest.mark.parametrize(
    ("layout", "text", "moment"),
    [
        ("02/Jan/2006:15:04:05 -0700", "09/FEB/2021:1:02:03 +0530", "2021-02-09T01:02:03+05:30"),
        ("Monday, January 2 06", "friday, May   7 69", "1969-05-07T00:00:00Z"),
        ("Jan _2 15:04:05", "Feb 29 01:02:03,25", "0000-02-29T01:02:03.25Z"),
        ("3:04PM", "12:30AM", "0000-01-01T00:30:00Z"),
        ("3pm ", "1pm", "0000-01-01T13:00:00Z"),
        ("2006 002", "2020 366", "2020-12-31T00:00:00Z"),
        ("20060102150405.000Z07", "20210203040506.070Z", "2021-02-03T04:05:06.07Z"),
        ("05.999", "06", "0000-01-01T00:00:06Z"),
        ("2006 15 MST", "2021 05 XYZT", "2021-01-01T05:00:00Z"),
        ("2006 15 MST", "2021 05 GMT+3", "2021-01-01T08:00:00+03:00"),
    ],
)
def test_ts_parse(layout, text, moment):
    assert value("[this.0.ts_parse(this.1), this.0.parse_timestamp(this.1)]", [text, layout]) == [moment, moment]


@pytest.mark.parametrize(
    ("layout", "text", "moment"),
    [
        ("%F %T.%f%z", "2021-2-3 4:05:06.7+01:00", "2021-02-03T04:05:06.7+01:00"),
        ("%c", "Sun Jan  3 16:07:08 2021", "2021-01-03T16:07:08Z"),
        ("%I%p", "12am", "1900-01-01T00:00:00Z"),
        ("%C%y%n%j", "1805 \t 060", "1805-03-01T00:00:00Z"),
        ("%F %T", "2021-04-31 23:59:60", "2021-05-02T00:00:00Z"),
        ("%G-W%V-%u", "2020-W53-7", "2021-01-03T00:00:00Z"),
        ("%Y %U %a", "2021 01 Sun", "2021-01-03T00:00:00Z"),
        ("%Y %W", "2021 00", "2020-12-28T00:00:00Z"),
        ("%s.%f", "86400.5", "1970-01-02T00:00:00.5Z"),
        ("%s %z", "0 +0200", "1970-01-01T02:00:00+02:00"),
        ("%T %s", "00:00:05 5", "1970-01-01T00:00:05Z"),
    ],
)
def test_ts_strptime(layout, text, moment):
    both = "[this.0.ts_strptime(this.1), this.0.parse_timestamp_strptime(this.1)]"
    assert value(both, [text, layout]) == [moment, moment]


@pytest.mark.parametrize(
    ("method", "layout", "text", "problem"),
    [
        ("ts_parse", "2006-01-02", "2021-1-02", "does not match"),
        ("ts_parse", "2006", "2021 ", "does not match"),
        ("ts_parse", "12", "12", "does not match"),
        ("ts_parse", "05.000", "01.12", "does not match"),
        ("ts_parse", "2006-01-02", "2021-02-29", "no such date"),
        ("ts_parse", "2006 002", "2021 366", "out of range"),
        ("ts_parse", "01 002", "02 001", "does not agree"),
        ("ts_parse", "15", "24", "hour is out of range"),
        ("ts_parse", "-0700", "+2500", "offset from UTC is out of range"),
        ("ts_strptime", "%Y%m%d", "202111", "does not match"),
        ("ts_strptime", "%d", "32", "day is out of range"),
        ("ts_strptime", "%Y %V", "2021 1", "go with"),
        ("ts_strptime", "%-d", "1d", "cannot be read"),
    ],
)
def test_text_that_cannot_be_read(method, layout, text, problem):
    assert problem in failure(f"root = this.0.{method}(this.1)", [text, layout])


@given(st.integers(-62 * 10**9, 253 * 10**9))
def test_what_is_written_reads_back(seconds):
    go, percent = '"Mon _2 January 2006 3:4:5pm Z07:00:00"', '"%G %V %a %r %::z"'
    mapping = f"""[
        this.ts_format({go}, "America/St_Johns").ts_parse({go}).ts_unix(),
        this.ts_strftime({percent}, "Asia/Kolkata").ts_strptime({percent}).ts_unix(),
    ]"""
    assert value(mapping, seconds) == [seconds, seconds]


@pytest.mark.parametrize(
    ("layout", "text", "instant"),
    [
        ("%d/%m/%Y %H:%M:%S", "04/03/2026 15:32:05", "2026-03-04T15:32:05Z"),
        ("%d/%m/%Y %H:%S:%M", "04/03/2026 15:32:05", "2026-03-04T15:05:32Z"),
        ("%d/%m/%Y %p %I:%M:%S", "04/03/2026 PM 03:32:05", "2026-03-04T15:32:05Z"),
        ("%H.%M %y:%m:%d", "15.32 21:03:04", "2021-03-04T15:32:00Z"),
        ("%z %F %T", "+0530 2026-03-04 15:32:05", "2026-03-04T15:32:05+05:30"),
    ],
)
def test_text_that_ends_like_a_clock_is_read_by_its_layout(layout, text, instant):
    assert strptime.reader(layout)(text).text() == instant
