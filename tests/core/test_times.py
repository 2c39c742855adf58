import pytest

from neo_tui.core.errors import UsageError
from neo_tui.core.times import DAY, HOUR, MINUTE, elapsed, latency, parse_duration, parse_time, roughly
from tests.support.neo import NOW


@pytest.mark.parametrize(
    ("text", "length"),
    [("90s", 90_000), ("15m", 15 * MINUTE), (" 24H ", DAY), ("1h 30m", 90 * MINUTE), ("1.5d", 36 * HOUR)],
)
def test_durations(text, length):
    assert parse_duration(text) == length


@pytest.mark.parametrize("text", ["", "30", "0s", "-5m", "5 months", "1,5h", "9" * 400 + "d"])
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
