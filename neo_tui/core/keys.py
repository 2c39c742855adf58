"""The setting with which an operator rebinds the monitor's keys."""

from collections.abc import Mapping

from neo_tui.core.errors import UsageError
from neo_tui.core.kinds import Kind
from neo_tui.core.settings import Setting

Keymap = Mapping[str, tuple[str, ...]]
"""The keys that take the place of a binding's own, by the binding's id."""


def _keymap(given: object) -> Keymap:
    if not isinstance(given, Mapping):
        raise UsageError('it must be a table: write [keys], and under it lines such as sort = "o"')
    keymap = {}
    for binding, keys in given.items():
        listed = keys if isinstance(keys, list | tuple) else [keys]
        if not all(isinstance(key, str) for key in listed):
            raise UsageError(f'{binding} must be a key in quotes, or a list such as ["o", "f6"]')
        keymap[binding] = tuple(listed)
    return keymap


def _show(keymap: Keymap) -> str:
    return "; ".join(f"{binding} = {' '.join(keys)}" for binding, keys in keymap.items())


KEYS: Setting[Keymap] = Setting(
    "keys", Kind("table", _keymap, dict, _show), {}, "Other keys for the monitor, by the ids that its help lists"
)
