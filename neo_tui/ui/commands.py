"""One table behind the keys, the hints, the help and the palette."""

from typing import NamedTuple

from textual.binding import Binding, BindingType

from neo_tui.core.view.model import Block, Column, Listing, Page, Row, Span, Tone

SCREEN_TITLES = ("Overview", "Calls", "REM", "Residue", "Questions", "Storage", "History")


class Command(NamedTuple):
    keys: str
    """As Textual names them."""
    shown: str
    action: str
    help: str
    hint: str = ""
    hinted_on: str = ""
    """Screen titles; empty for all."""

    @property
    def name(self) -> str:
        return self.action.partition("(")[0]


MOVES = (
    Command("down,j", "↓ j", "move(1, 0)", "Next row"),
    Command("up,k", "↑ k", "move(-1, 0)", "Previous row"),
    Command("pagedown", "PgDn", "move(0, 1)", "Next page"),
    Command("pageup", "PgUp", "move(0, -1)", "Previous page"),
    Command("home,g", "g", "move(-1000000, 0)", "First row"),
    Command("end,G", "G", "move(1000000, 0)", "Last row"),
)
FOCUS = (Command("tab", "Tab", "focus_next", "Next pane"), Command("shift+tab", "", "focus_previous", ""))
_ACTIONS = (
    Command("a", "a", "act('acknowledge')", "Acknowledge the selected residue", "Acknowledge", "Overview Residue"),
    Command("p", "p", "act('policy')", "Change the policy of terminal reasons", "Policy", "Residue"),
    Command("r", "r", "act('revoke')", "Revoke the selected acknowledgement", "Revoke", "Residue"),
    Command("S", "S", "act('settle')", "Settle the repair marker", "Settle", "Residue"),
    Command("X", "X", "act('prune')", "Prune runs; on Storage, prune telemetry", "Prune", "Overview REM Storage"),
    Command("", "", "act('prune_runs')", "Prune old REM runs"),
    Command("", "", "act('prune_telemetry')", "Prune old telemetry"),
    Command("e", "e", "act('embed')", "Embed the questions, to group them by meaning", "Embed", "Questions"),
    Command("W", "W", "act('save_faqs')", "Save the FAQs to Neo's table", "Save", "Questions"),
)
_LOOKING = (
    Command("enter", "Enter", "open", "Open the detail, or a finding's evidence", "Detail"),
    Command("slash", "/", "filter", "Filter this pane", "Filter"),
    Command("s", "s", "sort", "Sort this pane by its next column", "Sort", "Calls REM Questions History"),
    Command("y", "y", "copy", "Copy the selected id"),
    Command("escape", "Esc", "back", "Back: clear the filter, or go to the overview"),
    Command("space", "Space", "pause", "Pause or resume"),
)
_TIME = (
    Command("n", "n", "now", "Back to now", "Now"),
    Command("left_square_bracket", "[", "step(-5)", "Rewind 5 minutes", "Rewind"),
    Command("right_square_bracket", "]", "step_forward(5)", "Forward 5 minutes", "Forward"),
    Command("left_curly_bracket", "{", "step(-60)", "Rewind an hour"),
    Command("right_curly_bracket", "}", "step_forward(60)", "Forward an hour"),
    Command("t", "t", "go_to_time", "Go to a time", "Time"),
)
_SCREENS = tuple(
    Command(str(number), str(number), f"switch_mode('{title}')", f"Go to {title}")
    for number, title in enumerate(SCREEN_TITLES, 1)
)
_PROGRAM = (
    Command("T", "T", "toggle_theme", "Switch between the dark and light themes"),
    Command("ctrl+z", "Ctrl+Z", "suspend_process", "Suspend to the shell"),
    Command("question_mark,f1", "?", "help", "Help (F1 too)", "Help"),
    Command("q", "q", "quit", "Quit (Ctrl+C too)", "Quit"),
)
ALL_COMMANDS = (*_ACTIONS, *_LOOKING, *_TIME, *_SCREENS, *_PROGRAM)


def bindings(*commands: Command, target: str = "", priority: bool = False) -> list[BindingType]:
    return [Binding(each.keys, target + each.action, show=False, priority=priority) for each in commands if each.keys]


def help_page(why_no_actions: str | None) -> Page:
    def section(title: str, *keys: tuple[str, str]) -> Listing:
        rows = [Row(key, (Span(key, Tone.ACCENT), text)) for key, text in keys if key]
        return Listing(title, (Column("", 14), Column("")), rows, empty=Span(why_no_actions or "", Tone.MUTED))

    def keys(commands: tuple[Command, ...]) -> list[tuple[str, str]]:
        return [(command.shown, command.help) for command in commands]

    moving = [("1 to 7", ", ".join(SCREEN_TITLES)), ("Tab", "Next pane"), ("↑ ↓ j k g G", "Move; PgUp and PgDn too")]
    blocks: list[Block] = [
        section("Look", *moving, *keys(_LOOKING)),
        section("Act", *([] if why_no_actions else keys(_ACTIONS))),
        section("Travel in time", *keys(_TIME)),
        section("The program", ("Ctrl+P", "Command palette"), *keys(_PROGRAM)),
    ]
    return Page("Keys", blocks)
