"""Draws docs/overview.svg from the real app, on the demo one minute in."""

import asyncio
import contextlib
import os
import tempfile
from pathlib import Path

from neo_tui.config.locate import locate
from neo_tui.core.times import SECOND, from_iso
from neo_tui.demo import Demo
from neo_tui.services.journal import Journal
from neo_tui.services.monitor import Monitor
from neo_tui.topics.questions.embedding_process import EmbeddingProcess
from neo_tui.ui.app import MonitorApp

PICTURE = Path(__file__).resolve().with_name("overview.svg")


async def draw(root):
    times = [from_iso("2026-12-01T11:59:00Z")]
    demo = Demo(root, lambda: times[-1])
    demo.write_history(live=True)
    for second in range(1, 61):
        times.append(times[-1] + SECOND)
        demo.step(second)
    demo.stop()

    deployment = locate({"root": str(root)}, {"HOME": str(root)}, Path())
    monitor = Monitor(deployment, lambda: times[-1])
    monitor.start()
    while monitor.snapshot.is_loading:
        await asyncio.sleep(0.05)
    app = MonitorApp(monitor, Journal(deployment, "demo"), EmbeddingProcess([], {}))
    async with app.run_test(size=(100, 30)) as pilot:
        await pilot.pause()
        # Some viewers would drop the spaces that start a span.
        picture = app.export_screenshot().replace("<svg ", '<svg xml:space="preserve" ', 1)
        PICTURE.write_text(picture, encoding="utf-8")
    monitor.stop()


os.environ["TERM"] = "xterm-256color"  # the same picture from any terminal
os.environ.pop("NO_COLOR", None)
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    asyncio.run(draw(Path("srv/neo")))
