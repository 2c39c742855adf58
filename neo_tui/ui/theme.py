"""Themes, style sheets and the ASCII filter."""

from pathlib import Path, PurePath

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from neo_tui.core.view.ascii import to_ascii

THEMES = {
    "dark": Theme(
        name="neo-dark",
        primary="#5fafd7",
        secondary="#87afff",
        accent="#d787d7",
        foreground="#dadada",
        background="#121212",
        surface="#1c1c1c",
        panel="#303030",
        success="#5fd787",
        warning="#ffd75f",
        error="#ff5f5f",
        variables={"quiet": "#a8a8a8", "frame": "#6c6c6c", "selection": "#32353b"},
    ),
    "light": Theme(
        name="neo-light",
        primary="#005f87",
        secondary="#005fd7",
        accent="#8700af",
        foreground="#1c1c1c",
        background="#ffffff",
        surface="#f5f5f5",
        panel="#e4e4e4",
        success="#00703c",
        warning="#9a5700",
        error="#c00000",
        dark=False,
        variables={"quiet": "#626262", "frame": "#9e9e9e", "selection": "#d7e7ff"},
    ),
}


def style_sheets() -> list[str | PurePath]:
    """`styles/` is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    folder = package / "styles" if (package / "styles").is_dir() else package.parent / "styles"
    return [*sorted(folder.glob("*.tcss"))]


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(to_ascii(text), style, control) for text, style, control in segments]
