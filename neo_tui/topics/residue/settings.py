"""What the repair runs with. The first three are part of every fingerprint."""

import math

from neo_tui.core import kinds
from neo_tui.core.errors import UsageError
from neo_tui.core.settings import Setting
from neo_tui.core.times import HOUR


def _budget(given: object) -> str:
    """Neo reads a number and fingerprints its JavaScript text, so `28672.0` is `28672`."""
    if not math.isfinite(number := kinds.NUMBER.parse(given)):
        raise UsageError("it must be a finite number")
    return str(int(number) if number.is_integer() else number)


STRATEGY = Setting(
    "repair.strategy",
    kinds.TEXT,
    "mc-repair-v1",
    "The repair's strategy, which is part of the fingerprint",
    "NEO_MEMORY_REPAIR_STRATEGY_VERSION",
)
PROVIDER = Setting(
    "repair.provider",
    kinds.TEXT,
    "openAiCompatible",
    "The embedding provider, which is part of the fingerprint",
    "NEO_EMBEDDING_PROVIDER",
)
BUDGET = Setting(
    "repair.budget",
    kinds.numeric("number", _budget),
    "28672",
    "The context budget, which is part of the fingerprint",
    "NEO_LOCAL_MODELS_EMBEDDING_SAFE_PROCESSING_LIMIT_TOKENS",
)
BLOCKED_AFTER = Setting(
    "repair.blocked_after", kinds.DURATION, HOUR, "How long a repair may stand in a phase that does not resume"
)
