"""The real app on a real monitor, with a clock that stands still."""

import asyncio
import os
import time

from neo_tui.services.journal import Journal
from neo_tui.services.monitor import Monitor
from neo_tui.topics.questions.embedding_process import EmbeddingProcess
from neo_tui.ui.app import MonitorApp
from tests.support.neo import NOW
from tests.support.tools import eventually


def started_app(deployment):
    monitor = Monitor(deployment, lambda: NOW)
    monitor.start()
    eventually(lambda: not monitor.snapshot.is_loading)
    embedding = EmbeddingProcess([f"--root={deployment.root}"], os.environ)
    return MonitorApp(monitor, Journal(deployment, "ops", lambda: NOW), embedding)


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def toasts(app):
    return [notification.message for notification in app._notifications]


async def until(pilot, check):
    """`check` is a function, or text to wait for on the screen."""
    deadline = time.monotonic() + 30
    while not (check() if callable(check) else check in screen_text(pilot.app)):
        assert time.monotonic() < deadline, f"waited in vain for {check}:\n{screen_text(pilot.app)}"
        await asyncio.sleep(0.02)
    await pilot.pause()
