"""What we cannot know about the settings with which a repair ran."""

import os

from neo_tui.core.deployment import Deployment


def has_unread_config(deployment: Deployment) -> bool:
    """Neo also takes settings from `ai/config.mjs`. That is code, so we never run it."""
    return deployment.root is not None and os.path.exists(deployment.root / "ai" / "config.mjs")
