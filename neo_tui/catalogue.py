"""Collects what the topics declare, so that there is no list to keep by hand.

A topic is one module in `neo_tui.topics`, or a package there. In a package, a module's name says what it
declares: `rules.py` and `cycle_rules.py` hold rules. Only the modules that a command needs are imported.
"""

import importlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from neo_tui import topics
from neo_tui.core import keys
from neo_tui.core import settings as core_settings
from neo_tui.core.deployment import STATE_DIR, Place
from neo_tui.core.rule import Review, Rule
from neo_tui.core.settings import Setting
from neo_tui.core.source import Source
from neo_tui.core.view import settings as view_settings

if TYPE_CHECKING:
    from neo_tui.core.action import Action
    from neo_tui.core.metric import Metric
    from neo_tui.core.report import JsonKey, Report, Section
    from neo_tui.core.screen import Screen

Declaration = TypeVar("Declaration")

_CORE_SETTINGS = (core_settings, view_settings, keys)


def _tab_order(key: str) -> tuple[bool, bool, str]:
    """Digits as they lie on the keyboard, and then letters."""
    return not key.isdigit(), key == "0", key


class Catalogue:
    """Every declaration of every topic, by kind."""

    def __init__(self, package: ModuleType = topics) -> None:
        self._package = package

    @cached_property
    def _module_names(self) -> list[tuple[str, bool]]:
        """Each module's name, and whether it is a whole topic by itself."""
        names = []
        for root in self._package.__path__:  # pkgutil would take ten times as long
            for folder, subfolders, files in os.walk(root):
                subfolders[:] = [name for name in subfolders if name != "__pycache__"]
                parts = Path(folder).relative_to(root).parts
                modules = [file.removesuffix(".py") for file in files if file.endswith(".py") and file != "__init__.py"]
                names += [(".".join([self._package.__name__, *parts, module]), not parts) for module in modules]
        return sorted(names)

    def _declared(self, kind: type[Declaration], *endings: str) -> list[Declaration]:
        """The module-level values of that kind, also those in a tuple, in the modules whose names end so."""

        def values(module: ModuleType) -> Iterator[object]:
            for value in vars(module).values():
                yield from value if type(value) is tuple else [value]

        names = (name for name, is_whole_topic in self._module_names if is_whole_topic or name.endswith(endings))
        found = (value for name in names for value in values(importlib.import_module(name)) if isinstance(value, kind))
        return list(dict.fromkeys(found))

    @cached_property
    def sources(self) -> Sequence[Source[Any]]:
        return sorted(self._declared(Source, "source", "sources"), key=lambda source: source.name)

    @cached_property
    def places(self) -> Sequence[Place]:
        return sorted(
            {STATE_DIR, *(place for source in self.sources for place in (source.place, *source.other_places))},
            key=lambda place: place.name,
        )

    @cached_property
    def settings(self) -> Sequence[Setting[Any]]:
        core = (value for module in _CORE_SETTINGS for value in vars(module).values() if isinstance(value, Setting))
        declared = self._declared(Setting, "settings", "source", "sources", "rules")
        return list(dict.fromkeys([*core, *declared]))

    @cached_property
    def rules(self) -> Sequence[Rule]:
        return sorted(self._declared(Rule, "rules"), key=lambda rule: rule.rank)

    @cached_property
    def reviews(self) -> Sequence[Review]:
        return sorted(self._declared(Review, "rules"), key=lambda review: review.rank)

    @cached_property
    def screens(self) -> Sequence["Screen"]:
        """In the order of their tabs, each with the panes that other topics add to it."""
        from neo_tui.core.screen import Pane, Screen

        panes = sorted(self._declared(Pane, "panes"), key=lambda pane: pane.rank)
        screens = sorted(self._declared(Screen, "panes"), key=lambda screen: _tab_order(screen.key))
        return [
            replace(screen, panes=(*screen.panes, *(pane for pane in panes if pane.joins == screen.title)))
            for screen in screens
        ]

    @cached_property
    def actions(self) -> Sequence["Action[Any]"]:
        from neo_tui.core.action import Action

        return self._declared(Action, "action", "actions")  # type: ignore[type-abstract]

    @cached_property
    def reports(self) -> Sequence["Report"]:
        from neo_tui.core.report import Report

        return self._declared(Report, "reports")

    @cached_property
    def json_keys(self) -> Sequence["JsonKey"]:
        from neo_tui.core.report import JsonKey

        return self._declared(JsonKey, "reports")

    @cached_property
    def sections(self) -> Sequence["Section"]:
        from neo_tui.core.report import Section

        return sorted(self._declared(Section, "reports"), key=lambda section: section.rank)

    @cached_property
    def metrics(self) -> Sequence["Metric"]:
        from neo_tui.core.metric import Metric

        return self._declared(Metric, "metrics")


CATALOGUE = Catalogue()
