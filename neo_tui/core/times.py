"""Times are epoch milliseconds, and are shown in UTC."""

import re
from datetime import UTC, datetime, timedelta

from neo_tui.core.errors import UsageError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
END_OF_TIME = 253_402_300_799_000  # the last second that `datetime` can hold

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"ms": 1, "s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_TERM = r"([0-9]{1,15}(?:\.[0-9]+)?)\s*(ms|[smhdw])\s*"


def _moment(at: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=min(max(at, 0), END_OF_TIME))


def iso(at: int) -> str:
    """As JavaScript's `toISOString` writes it."""
    return _moment(at).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def iso_or_none(at: int | None) -> str | None:
    return None if at is None else iso(at)


def stamp(at: int) -> str:
    return iso(at)[:19].replace("T", " ")


def midnight(at: int) -> int:
    return at // DAY * DAY


def clock_time(at: int, now: int) -> str:
    """The time of day; with the date in place of the seconds when it is not today's."""
    return stamp(at)[11:] if midnight(at) == midnight(now) else stamp(at)[5:16]


def from_iso(text: str) -> int | None:
    try:
        moment = datetime.fromisoformat(text.strip().upper().removesuffix("UTC").strip())
    except ValueError:
        return None
    at = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)
    return at if 0 <= at <= END_OF_TIME else None


def parse_duration(text: str) -> int:
    spelled = text.strip().lower()
    if re.fullmatch(f"(?:{_TERM})+", spelled):
        length = round(sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_TERM, spelled)))
        if 0 < length <= END_OF_TIME:
            return length
    raise UsageError(f"{text!r} is not a duration; write it like 90s, 15m, 24h or 30d")


def parse_time(text: str, now: int) -> int:
    """An ISO time (UTC unless it says otherwise), the last time the clock showed `11:30`, or `2h` ago."""
    if (at := from_iso(text)) is not None:
        return at
    if re.fullmatch(r"\s*[0-9]{1,2}(:[0-9]{2}){1,2}\s*", text):
        hour, rest = text.strip().split(":", 1)
        if (at := from_iso(f"{iso(now)[:10]}T{hour:0>2}:{rest}")) is not None:
            return at if at <= now else at - DAY
    try:
        return max(0, now - parse_duration(text.strip().removeprefix("-").removesuffix("ago")))
    except UsageError:
        raise UsageError(f"{text!r} is not a time; write it like 2026-12-01T12:00:00Z, 11:30 or 2h") from None


def elapsed(length: float) -> str:
    """To the second, for clocks that tick: `6m00s`."""
    minutes, seconds = divmod(max(0, int(length)) // SECOND, 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 24:
        return f"{hours // 24}d{hours % 24:02}h{minutes:02}m"
    if hours:
        return f"{hours}h{minutes:02}m{seconds:02}s"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def roughly(length: float) -> str:
    """For sentences: `6m`, `1h15m`, `3d`."""
    whole = max(0, int(length))
    if whole >= 2 * DAY:
        return f"{whole // DAY}d"
    if whole >= HOUR:
        minutes = whole % HOUR // MINUTE
        return f"{whole // HOUR}h{minutes:02}m" if minutes else f"{whole // HOUR}h"
    return f"{whole // MINUTE}m" if whole >= MINUTE else f"{whole // SECOND}s"


def latency(length: float) -> str:
    """For measured durations: `59ms`, `3.3s`, `7m54s`."""
    if length < SECOND:
        return f"{length:.0f}ms"
    return f"{length / SECOND:.1f}s" if length < MINUTE else elapsed(length)
