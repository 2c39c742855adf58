"""How long a record may wait in a write-ahead log."""

from neo_tui.core import kinds
from neo_tui.core.settings import Setting
from neo_tui.core.times import HOUR, MINUTE

STALLED_AFTER = Setting(
    "memory.stalled_after", kinds.DURATION, 15 * MINUTE, "How long a memory may wait while its drain does nothing"
)
CRITICAL_AFTER = Setting(
    "memory.critical_after",
    kinds.DURATION_OR_OFF,
    6 * HOUR,
    "When such a wait is critical; 0 is never",
    "NEO_MEMORY_WAL_EMBED_DRAIN_STALL_THRESHOLD_MS",
)
STUCK_AFTER = Setting("memory.stuck_after", kinds.DURATION, HOUR, "How long a memory may wait while its drain works")
UNDELIVERED_AFTER = Setting(
    "memory.undelivered_after", kinds.DURATION, 5 * MINUTE, "How long a message may take to reach its mailbox"
)
