"""Writes Neo's evidence from Python, so that the same monitor watches a Python server or pipeline.

Recording fails open: it never raises into the caller, and counts what it had to drop.
"""

from neo_tui.recording.base import Call
from neo_tui.recording.cycles import CycleRecorder
from neo_tui.recording.payload_logs import ActionRecorder, QueryRecorder
from neo_tui.recording.tool_calls import ToolCallRecorder

__all__ = ["ActionRecorder", "Call", "CycleRecorder", "QueryRecorder", "ToolCallRecorder"]
