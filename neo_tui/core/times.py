"""Times are epoch milliseconds. Documents give them in UTC; people read and type them in the zone that they chose.

Like a locale, that zone belongs to the whole process and is set once, at the start, with `use_zone`.
"""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from neo_tui.core.errors import UsageError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
END_OF_TIME = 253_402_300_799_000  # the last second that `datetime` can hold

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPELLINGS = {
    1: "ms msec millisecond milliseconds",
    SECOND: "s sec secs second seconds",
    MINUTE: "m min mins minute minutes",
    HOUR: "h hr hrs hour hours",
    DAY: "d day days",
    7 * DAY: "w wk week weeks",
}
_UNITS = {unit: length for length, spellings in _SPELLINGS.items() for unit in spellings.split()}
_TERM = r"([0-9]{1,15}(?:\.[0-9]+)?)\s*([a-z]+)\s*"
_TIME_OF_DAY = r"(?P<hour>[0-9]{1,2})(?P<rest>(:[0-9]{2}){1,2})"
_MONTH_AND_DAY = r"(?P<date>[0-9]{2}-[0-9]{2})"

# None is how `datetime` names the machine's own zone.
_typed_zone: tzinfo | None = UTC
_shown_zone: tzinfo | None = UTC


def _find_zone(name: str) -> tzinfo | None:
    if name.upper() in ("UTC", "LOCAL"):
        return UTC if name.upper() == "UTC" else None
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        meant = [zone for zone in sorted(available_timezones()) if f"/{zone.lower()}".endswith(f"/{name.lower()}")]
        hint = f"; did you mean {meant[0]}?" if meant else ""
        raise UsageError(f"it must be UTC, local, or an IANA name such as Europe/Berlin{hint}") from None


def check_zone(given: object) -> str:
    """The name of a time zone that this machine knows."""
    name = str(given).strip()
    _find_zone(name)
    return name


def use_zone(name: str, *, shown: bool = True) -> None:
    """Read typed times in this zone, and write times in it too, unless the output is for a program."""
    global _typed_zone, _shown_zone
    _typed_zone = _find_zone(name)
    _shown_zone = _typed_zone if shown else UTC


def _moment(at: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=min(max(at, 0), END_OF_TIME))


def _in_zone(at: int, zone: tzinfo | None) -> datetime:
    # East of Greenwich, the last day that `datetime` can hold runs into one that it cannot.
    return _moment(at) if zone is UTC else _moment(min(at, END_OF_TIME - DAY)).astimezone(zone)


def _epoch_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(milliseconds=1)


def iso(at: int) -> str:
    """As JavaScript's `toISOString` writes it."""
    return _moment(at).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def iso_or_none(at: int | None) -> str | None:
    return None if at is None else iso(at)


def stamp(at: int) -> str:
    """`2026-12-01 13:00:00`, where the zone is already known to the reader."""
    return _in_zone(at, _shown_zone).isoformat(" ", "seconds")[:19]


def zone_name(at: int) -> str:
    """`UTC`, `CET` or `+04`. It depends on the instant, because of summer time."""
    return _in_zone(at, _shown_zone).tzname() or ""


def zoned(at: int) -> str:
    """`2026-12-01 13:00:00 CET`."""
    return f"{stamp(at)} {zone_name(at)}"


def utc_offset(at: int) -> int:
    return (_in_zone(at, _shown_zone).utcoffset() or timedelta()) // timedelta(milliseconds=1)


def midnight(at: int) -> int:
    """The start of that day, in the zone in which times are shown."""
    if _shown_zone is UTC:
        return at // DAY * DAY
    start = _in_zone(at, _shown_zone).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=_shown_zone, fold=0)
    return _epoch_ms(start.astimezone(UTC))


def dated_time(at: int) -> str:
    """`12-23 03:14`."""
    return stamp(at)[5:16]


def clock_time(at: int, now: int) -> str:
    """The time of day; with the date in place of the seconds when it is not today's."""
    written = stamp(at)
    return written[11:] if written[:10] == stamp(now)[:10] else written[5:16]


def from_iso(text: str) -> int | None:
    """A time in a file. It is in UTC unless it says otherwise."""
    try:
        moment = datetime.fromisoformat(text.strip().upper().removesuffix("UTC").strip())
    except ValueError:
        return None
    at = _epoch_ms(moment.replace(tzinfo=moment.tzinfo or UTC))
    return at if 0 <= at <= END_OF_TIME else None


def _refuse_months(text: str) -> None:
    """Other tools read `6M` as six months. Read as minutes, it would have a prune remove nearly everything."""
    if re.fullmatch(r"\s*-?[0-9.]+\s*M\s*(ago)?\s*", text):
        raise UsageError(f"{text!r} could be minutes or months; write minutes like 15m, and months in days, like 90d")


def parse_duration(text: str) -> int:
    _refuse_months(text)
    spelled = text.strip().lower()
    terms = re.findall(_TERM, spelled) if re.fullmatch(f"(?:{_TERM})+", spelled) else []
    if all(unit in _UNITS for _, unit in terms):
        length = round(sum(float(amount) * _UNITS[unit] for amount, unit in terms))
        if 0 < length <= END_OF_TIME:
            return length
    raise UsageError(f"{text!r} is not a duration; write it like 90s, 15m, 24h or 30d")


def _instants(written: str, zone: tzinfo | None, abbreviation: str) -> list[int]:
    """What an ISO time can mean in a zone: two instants in the hour that repeats when summer time ends."""
    try:
        moment = datetime.fromisoformat(written)
        readings = [moment] if moment.tzinfo else [moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
        instants = [_epoch_ms(reading.astimezone(UTC)) for reading in readings]
    except (ValueError, OverflowError):
        return []
    return [at for at in instants if 0 <= at <= END_OF_TIME and abbreviation in ("", _in_zone(at, zone).tzname())]


def _typed_instant(text: str, now: int) -> int | None:
    written, abbreviation = " ".join(text.upper().split()), ""
    if suffix := re.fullmatch(r"(.*[0-9]) ?(UTC|Z)|(.*[0-9]) ([A-Z]{3,5})", written):
        written, abbreviation = suffix[1] or suffix[3], suffix[4] or ""
    zone = UTC if suffix and suffix[2] else _typed_zone
    today = _in_zone(now, zone).date()
    if match := re.fullmatch(f"{_MONTH_AND_DAY}( {_TIME_OF_DAY})?", written):
        # Eight years hold a 29 February, whichever they are.
        days = [f"{today.year - back}-{match['date']}" for back in range(9)]
    elif match := re.fullmatch(_TIME_OF_DAY, written):
        days = [str(today - timedelta(days=back)) for back in range(2)]
    else:
        return min(_instants(written, zone, abbreviation), default=None)
    time_of_day = f"{match['hour'] or '':0>2}{match['rest'] or ':00'}"
    instants = (at for day in days for at in _instants(f"{day}T{time_of_day}", zone, abbreviation))
    return max((at for at in instants if at <= now), default=None)


def parse_time(text: str, now: int) -> int:
    """An ISO time, the last time that it was `11:30` or `12-23 03:14`, or `2h` ago. It reads all that we print."""
    if (at := _typed_instant(text, now)) is not None:
        return at
    _refuse_months(text)
    try:
        return max(0, now - parse_duration(text.strip().removeprefix("-").removesuffix("ago")))
    except UsageError:
        examples = "2026-12-01T12:00:00Z, 12-01 11:30, 11:30 or 2h"
        raise UsageError(f"{text!r} is not a time; write it like {examples}") from None


def parse_start(text: str, now: int, end: int | None = None) -> int:
    """The time at which a range begins. The range ends now, unless `end` says otherwise."""
    end = now if end is None else end
    if (start := parse_time(text, now)) >= end:
        raise UsageError(f"the range would begin at {zoned(start)}, which is not before its end at {zoned(end)}")
    return start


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
    if round(length) < SECOND:
        return f"{length:.0f}ms"
    return f"{length / SECOND:.1f}s" if round(length, -2) < MINUTE else elapsed(max(length, MINUTE))
