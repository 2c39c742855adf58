"""The Knowledge Base and Neural Link logs. As in Neo, these hold raw arguments and results."""

from collections.abc import Mapping

from neo_tui.recording import schema
from neo_tui.recording.base import Call, Recorder
from neo_tui.recording.payloads import described, serialised, storable
from neo_tui.recording.writer import Row


def _text_argument(call: Call, name: str) -> str | None:
    value = call.args.get(name) if isinstance(call.args, Mapping) else None
    if not isinstance(value, str):
        return None
    return storable(value).strip() or None


class _PayloadRecorder(Recorder):
    def _row(self, call: Call) -> Row:
        result = call.result if call.error is None else {"error": described(call.error)}
        return {
            **self._identity(call),
            **self._outcome(call),
            "args": serialised({} if call.args is None else call.args).decode(),
            "result": serialised(result).decode(),
        }


class QueryRecorder(_PayloadRecorder):
    """Writes `kb_query_log`. The `query` argument becomes `query_text`."""

    _table = schema.QUERIES

    def _on_end(self, call: Call) -> None:
        self._writer.write({**self._row(call), "query_text": _text_argument(call, "query")})


class ActionRecorder(_PayloadRecorder):
    """Writes `nl_action_log`. The `appName` argument becomes `app_name`."""

    _table = schema.ACTIONS

    def _on_end(self, call: Call) -> None:
        self._writer.write({**self._row(call), "app_name": _text_argument(call, "appName")})
