"""How the screen and text output look."""

from neo_tui.core import kinds
from neo_tui.core.settings import Setting

THEME = Setting("ui.theme", kinds.one_of("dark", "light"), "dark", "The colours of the screen", "NEO_TUI_THEME")
ASCII = Setting("ui.ascii", kinds.SWITCH, False, "Draw with ASCII alone", "NEO_TUI_ASCII")
