"""The kinds of value that a setting or a field can hold, and how each is read from text."""

import re
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from neo_tui.core.errors import UsageError
from neo_tui.core.times import END_OF_TIME, SECOND, parse_duration, roughly

Value = TypeVar("Value")

_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_DECIMAL = r"[+-]?(Infinity|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?)"
_PREFIXED = r"0([xX][0-9a-fA-F]{1,200}|[oO][0-7]{1,200}|[bB][01]{1,200})"


class Kind(NamedTuple, Generic[Value]):
    """How one kind of value is read and shown. Flags, dialogs, the config file and MCP all follow it."""

    name: str
    parse: Callable[[object], Value]
    """Takes a value as it was typed or as TOML gave it, and raises `UsageError` if it cannot be used."""
    json_type: type = str
    show: Callable[[Value], str] = str
    parse_variable: Callable[[str], Value] | None = None
    """For one of Neo's own variables, where Neo reads it differently."""
    minimum: int | None = None
    choices: tuple[str, ...] = ()


def javascript_number(text: str) -> float:
    """What `Number(text)` gives, which is how Neo reads a variable: `0x10` is 16, and `1_0` is no number."""
    spelled = text.strip() or "0"
    if re.fullmatch(_PREFIXED, spelled):
        return int(spelled, 0)
    if re.fullmatch(_DECIMAL, spelled):
        return float(spelled)
    raise UsageError("it must be a number")


def _text(given: object) -> str:
    if not isinstance(given, str):
        raise UsageError("it must be text in quotes")
    if "\0" in given:
        raise UsageError("it cannot hold a NUL character")
    return given


def _texts(given: object) -> tuple[str, ...]:
    return tuple(map(_text, given)) if isinstance(given, list | tuple) else (_text(given),)


def _switch(given: object) -> bool:
    if (state := _SWITCH.get(str(given).strip().lower())) is None:
        raise UsageError("it must be true or false")
    return state


def _float(given: object) -> float:
    try:
        return float(str(given))
    except ValueError:
        raise UsageError("it must be a number") from None


def _positive(given: object) -> float:
    if not 0 < (number := _float(given)) <= END_OF_TIME:
        raise UsageError("it must be a number above 0")
    return number


def _integer(given: object) -> int:
    grouped = re.fullmatch(r"\s*[0-9]{1,3}(,[0-9]{3})+\s*", str(given))  # as our own tables print it
    if not (number := _float(str(given).replace(",", "") if grouped else given)).is_integer():
        raise UsageError("it must be a whole number")
    return int(number)


def _whole(given: object) -> int:
    return int(_positive(_integer(given)))


def _count(given: object) -> int:
    if not 0 <= (number := _integer(given)) <= END_OF_TIME:
        raise UsageError("it must be 0 or more")
    return number


def _share(given: object) -> float:
    if not 0 < (number := _float(given)) <= 1:
        raise UsageError("it must be above 0 and at most 1")
    return number


def _duration(given: object) -> int:
    return parse_duration(str(given))


def _duration_or_off(given: object) -> int:
    return 0 if re.fullmatch(r"0+\s*(ms|[smhdw])?|off", str(given).strip().lower()) else _duration(given)


def _show_duration(length: int) -> str:
    return f"{length}ms" if length % SECOND else roughly(length)


def _port(given: object) -> int:
    if (number := _whole(given)) > 65_535:
        raise UsageError("it must be a port, from 1 to 65535")
    return number


def numeric(
    name: str, parse: Callable[[object], Value], json_type: type = int, minimum: int | None = None
) -> Kind[Value]:
    """A kind of number, which in one of Neo's variables is spelled as JavaScript spells it."""
    return Kind(name, parse, json_type, parse_variable=lambda text: parse(javascript_number(text)), minimum=minimum)


def one_of(*choices: str) -> Kind[str]:
    def parse(given: object) -> str:
        if (choice := str(given).strip().lower()) not in choices:
            raise UsageError(f"it must be {' or '.join(choices)}")
        return choice

    return Kind("choice", parse, choices=choices)


TEXT = Kind("text", _text)
TEXTS = Kind("list", _texts, list, ", ".join)
PATH = Kind("path", _text)
TIME = Kind("time", _text)
"""It stays as it was typed, since `2h` and `11:30` mean nothing without the instant that is shown."""
SWITCH = Kind("switch", _switch, bool, lambda state: str(state).lower())
NUMBER = numeric("number", _float, float)
INTEGER = numeric("integer", _integer)
WHOLE = numeric("number", _whole, minimum=1)
COUNT = numeric("number", _count, minimum=0)
POSITIVE = numeric("number", _positive, float)
SHARE = numeric("share", _share, float)
PORT = numeric("port", _port, minimum=1)

# In Neo's variables and in MCP arguments, a duration is plain milliseconds.
DURATION = Kind("duration", _duration, int, _show_duration, WHOLE.parse_variable, minimum=1)
DURATION_OR_OFF = Kind(
    "duration", _duration_or_off, int, _show_duration, lambda text: _count(max(0, javascript_number(text))), minimum=0
)
"""Zero switches the thing off."""
