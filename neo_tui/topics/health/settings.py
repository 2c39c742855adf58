"""How much `health` lists."""

from neo_tui.core import kinds
from neo_tui.core.settings import Setting

HEALTH_LIMIT = Setting("health.limit", kinds.WHOLE, 100, "The most entries in each list of `health --json`")
