"""The command palette's entries. Textual's own are left out: one of them writes a screenshot."""

from collections.abc import Iterator
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from neo_tui.ui.commands import ALL_COMMANDS, Command


class CommandProvider(Provider):
    def _available(self) -> Iterator[tuple[Command, str]]:
        for command in ALL_COMMANDS:
            if self.app.check_action(command.name, ()):
                yield command, f"{command.help}  ({command.shown})" if command.shown else command.help

    async def discover(self) -> Hits:
        for command, label in self._available():
            yield DiscoveryHit(Content(label), partial(self.app.run_action, command.action))

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for command, label in self._available():
            if score := matcher.match(command.help):
                yield Hit(score, Content(label), partial(self.app.run_action, command.action))
