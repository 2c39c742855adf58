import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neo_tui.core import times
from neo_tui.core.errors import UsageError
from neo_tui.core.times import DAY, HOUR, MINUTE, elapsed, latency, parse_duration, parse_time, roughly
from tests.support.neo import NOW


@pytest.mark.parametrize(
    ("text", "length"),
    [("90s", 90_000), ("15m", 15 * MINUTE), (" 24H ", DAY), ("1h 30m", 90 * MINUTE), ("1.5d", 36 * HOUR)],
)
def test_durations(text, length):
    assert parse_duration(text) == length


@pytest.mark.parametrize(
    ("text", "length"),
    [("30min", 30 * MINUTE), ("1hr", HOUR), ("2 hours", 2 * HOUR), ("1 Day 12 hrs", 36 * HOUR), ("2weeks", 14 * DAY)],
)
def test_a_unit_may_be_spelled_out(text, length):
    assert parse_duration(text) == length


@pytest.mark.parametrize("parse", [parse_duration, lambda text: parse_time(text, NOW)], ids=["duration", "time"])
def test_a_capital_m_is_not_taken_for_minutes_when_it_may_be_months(parse):
    with pytest.raises(UsageError, match="could be minutes or months"):
        parse("6M")


def test_beside_hours_a_capital_m_is_minutes():
    assert parse_duration("1H30M") == 90 * MINUTE


@pytest.mark.parametrize("name", ["europe/berlin", "Berlin"])
def test_a_zone_that_is_nearly_right_is_named(name):
    with pytest.raises(UsageError, match="did you mean Europe/Berlin"):
        times.check_zone(name)


@pytest.mark.parametrize("text", ["", "30", "3mo", "1y", "0s", "-5m", "5 months", "1,5h", "9" * 400 + "d"])
def test_what_is_not_a_duration(text):
    with pytest.raises(UsageError, match="is not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "before_noon"),
    [
        ("2026-12-01T12:00:00Z", 0),
        ("2026-12-01t13:00:00+02:00", HOUR),
        ("2026-12-01 11:30:00 UTC", 30 * MINUTE),
        ("2h", 2 * HOUR),
        ("37m ago", 37 * MINUTE),
        ("9:00", 3 * HOUR),
        ("13:00", 23 * HOUR),
    ],
)
def test_times(text, before_noon):
    assert parse_time(text, NOW) == NOW - before_noon


@pytest.mark.parametrize("text", ["yesterday", "25:00", "01/02/2026", "1969-01-01"])
def test_what_is_not_a_time(text):
    with pytest.raises(UsageError, match="is not a time"):
        parse_time(text, NOW)


def test_lengths_as_shown():
    assert [elapsed(each) for each in (-5, 59_999, 6 * MINUTE, 75 * MINUTE, 26 * HOUR)] == [
        "0s",
        "59s",
        "6m00s",
        "1h15m00s",
        "1d02h00m",
    ]
    assert [roughly(each) for each in (6 * MINUTE + 1, 75 * MINUTE, DAY, 3 * DAY)] == ["6m", "1h15m", "24h", "3d"]
    assert [latency(each) for each in (59, 3298, 474_256)] == ["59ms", "3.3s", "7m54s"]


@pytest.fixture
def use_zone():
    yield times.use_zone
    times.use_zone("UTC")


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("utc", "2026-12-01 12:00:00 UTC"),
        ("Europe/Berlin", "2026-12-01 13:00:00 CET"),
        ("Asia/Kathmandu", "2026-12-01 17:45:00 +0545"),
        ("Pacific/Auckland", "2026-12-02 01:00:00 NZDT"),
    ],
)
def test_a_time_is_shown_in_the_chosen_zone(use_zone, zone, shown):
    use_zone(zone)
    assert times.zoned(NOW) == shown


def test_the_local_zone_is_the_machines(use_zone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        use_zone("local")
        shown, typed, midnight = times.zoned(NOW), parse_time("06:00", NOW), times.midnight(NOW)
    time.tzset()
    assert shown == "2026-12-01 07:00:00 EST"
    assert typed == NOW - HOUR
    assert midnight == NOW - 7 * HOUR


def test_documents_and_files_stay_in_utc(use_zone):
    use_zone("Europe/Berlin")
    assert times.iso(NOW) == "2026-12-01T12:00:00.000Z"
    assert times.from_iso("2026-12-01 12:00:00") == NOW


def test_output_for_programs_is_in_utc_while_typed_times_are_in_the_zone(use_zone):
    use_zone("Europe/Berlin", shown=False)
    assert times.zoned(parse_time("12:30", NOW)) == "2026-12-01 11:30:00 UTC"


@pytest.mark.parametrize("name", ["Mars/Olympus", "", "Europe", "../etc", "a\0b", "x" * 5000])
def test_what_is_not_a_zone(name):
    with pytest.raises(UsageError, match="IANA name"):
        times.check_zone(name)


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Asia/Kathmandu", "America/Sao_Paulo"])
@given(minutes_ago=st.integers(0, 360 * 24 * 60))
def test_every_time_that_is_printed_can_be_typed_back(use_zone, zone, minutes_ago):
    use_zone(zone)
    at = NOW - minutes_ago * MINUTE
    assert parse_time(times.zoned(at), NOW) == at
    for write in (times.stamp, times.dated_time, lambda at: times.clock_time(at, NOW)):
        assert times.stamp(parse_time(write(at), NOW)) == times.stamp(at)


def test_the_zones_name_tells_apart_the_hour_that_repeats(use_zone):
    use_zone("Europe/Berlin")
    summer, winter = (parse_time(f"10-25 02:30 {name}", NOW) for name in ("CEST", "CET"))
    assert winter - summer == HOUR


def test_the_name_of_another_zone_is_refused(use_zone):
    use_zone("Europe/Berlin")
    with pytest.raises(UsageError, match="is not a time"):
        parse_time("11:30 PST", NOW)


@pytest.mark.parametrize(
    ("text", "meant"),
    [("12-23 03:14", "2025-12-23 03:14:00"), ("11-30", "2026-11-30 00:00:00"), ("02-29 9:00", "2024-02-29 09:00:00")],
)
def test_a_date_without_a_year_is_the_last_such_day(text, meant):
    assert times.stamp(parse_time(text, NOW)) == meant


def test_the_last_instant_can_be_shown_east_of_greenwich(use_zone):
    use_zone("Pacific/Auckland")
    assert times.stamp(times.END_OF_TIME).startswith("9999-12-31")


def test_a_latency_that_rounds_up_to_the_next_unit_is_written_in_it():
    assert [latency(each) for each in (999.4, 999.6, 59_940, 59_970)] == ["999ms", "1.0s", "59.9s", "1m00s"]
