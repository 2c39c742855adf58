"""Runs `neo-tui faqs` as a child, so that the monitor's own process never loads a model."""

import asyncio
import contextlib
import sys
from collections.abc import Callable, Mapping, Sequence

from neo_tui.core.errors import NeoTuiError


class EmbeddingProcess:
    def __init__(self, place_arguments: Sequence[str], environ: Mapping[str, str]) -> None:
        # -P: a checkout's own folders must not shadow our imports.
        self._command = [sys.executable, "-P", "-m", "neo_tui", "faqs", "--progress-lines", *place_arguments]
        self._environ = {**environ, "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        self._child: asyncio.subprocess.Process | None = None
        self._is_cancelled = False

    async def run(self, on_progress: Callable[[int, int], None]) -> str:
        """How it ended, in words for the operator."""
        nowhere, said, self._is_cancelled = asyncio.subprocess.DEVNULL, "", False
        child = self._child = await asyncio.create_subprocess_exec(
            *self._command, stdin=nowhere, stdout=nowhere, stderr=asyncio.subprocess.PIPE, env=self._environ
        )
        try:
            assert child.stderr
            async for data in child.stderr:
                match data.decode(errors="replace").split():
                    case ["progress", done, total]:
                        on_progress(int(done), int(total))
                    case ["neo-tui:", *words]:
                        said = " ".join(words)
            failed = await child.wait()
        finally:
            self._stop()
        if self._is_cancelled:
            return "Cancelled. What was embedded so far is kept."
        if failed:
            raise NeoTuiError(said or "embedding failed; run `neo-tui faqs` to see why")
        return said or "Questions are grouped by meaning."

    def cancel(self) -> None:
        self._is_cancelled = True
        self._stop()

    def _stop(self) -> None:
        if self._child and self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                self._child.terminate()
