"""Printing and asking. Results go to stdout; plans under `--json`, progress and warnings to stderr."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

import click

from neo_tui.core.text import clean
from neo_tui.core.view.model import Block, Tone

if TYPE_CHECKING:
    from neo_tui.core.values import Json

_STYLES: dict[Tone, dict[str, Any]] = {
    Tone.MUTED: {"dim": True},
    Tone.STRONG: {"bold": True},
    Tone.ACCENT: {"fg": "cyan"},
    Tone.OK: {"fg": "green"},
    Tone.INFO: {"fg": "blue"},
    Tone.UNKNOWN: {"fg": "magenta"},
    Tone.WARNING: {"fg": "yellow"},
    Tone.CRITICAL: {"fg": "red", "bold": True},
}


def warn(*lines: str) -> None:
    click.echo("neo-tui: " + "\n".join(map(clean, lines)), err=True)


def _print(text: str, *, err: bool = False) -> None:
    """A reader that has had enough, such as `head -1`, must not change the exit code: 1 would mean a warning."""
    try:
        click.echo(text, err=err)
    except BrokenPipeError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())


def _width_of(stream: TextIO) -> int:
    """Zero when the terminal does not say."""
    try:
        return os.get_terminal_size(stream.fileno()).columns
    except OSError:
        return 0


def show(blocks: Sequence[Block], *, err: bool = False) -> None:
    """A pipe gets every table whole. A terminal gets them fitted to its width."""
    from neo_tui.cli.tables import fitted
    from neo_tui.core.view.ascii import to_ascii, wants_ascii
    from neo_tui.core.view.layout import lay_out

    stream = sys.stderr if err else sys.stdout
    if width := stream.isatty() and _width_of(stream):
        blocks = [fitted(block, width) for block in blocks]
    styles = {} if os.environ.get("NO_COLOR") else _STYLES
    for line in lay_out(blocks, None):
        styled = (click.style(span.text, **styles[span.tone]) if span.tone in styles else span.text for span in line)
        text = "".join(styled).rstrip()
        _print(to_ascii(text) if wants_ascii(os.environ) else text, err=err)


def emit(as_json: bool, document: "Json", blocks: Callable[[], Sequence[Block]]) -> None:
    if not as_json:
        show(blocks())
        return
    from neo_tui.core.report import portable

    # ASCII only, so that no control character in the data reaches a terminal.
    _print(json.dumps(portable(document), indent=2))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with what is done and the total. The bar appears with the first call."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars or bars[-1].length != total or done < bars[-1].pos:
                stack.close()
                bars.append(stack.enter_context(click.progressbar(length=total, label=label, file=sys.stderr)))
            bars[-1].update(done - bars[-1].pos)

        yield advance
