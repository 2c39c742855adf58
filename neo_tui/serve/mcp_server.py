"""A read-only MCP server. It reads from disk, so it keeps answering when Neo's own process wedges.

It records none of its calls: a finished row of ours in the watched database would hide a stall.
"""

import inspect
import json
from collections.abc import Callable
from typing import Annotated, Any, Literal, NotRequired, get_args, get_origin, get_type_hints

import pydantic
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from neo_tui import __version__
from neo_tui.catalogue import CATALOGUE
from neo_tui.core.deployment import Deployment
from neo_tui.core.errors import NeoTuiError, explain
from neo_tui.core.field import Field
from neo_tui.core.report import Report, portable
from neo_tui.core.text import clean
from neo_tui.core.times import END_OF_TIME
from neo_tui.services.context import open_job
from neo_tui.services.reports import answer_report, document_type


def _parameter(name: str, field: Field) -> inspect.Parameter:
    kind = field.mcp_kind or field.kind
    hint: Any = Literal[kind.choices] if kind.choices else kind.json_type
    if kind.minimum is not None:
        hint = Annotated[hint, pydantic.Field(ge=kind.minimum, le=END_OF_TIME)]
    if field.default is None and not field.is_required:
        hint = hint | None
    description = f"{field.help}, in milliseconds" if kind.name == "duration" else field.help
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if field.is_required else field.default,
        annotation=Annotated[hint, pydantic.Field(description=description)],
    )


def _parsed(field: Field, value: object) -> object:
    """The SDK has checked each argument's type and range. Text, and a field with an MCP kind, still needs parsing."""
    needs_parsing = value is not None and (field.mcp_kind is not None or isinstance(value, str))
    return (field.mcp_kind or field.kind).parse(value) if needs_parsing else value


def _output_model(report: Report) -> type[pydantic.BaseModel]:
    """The SDK checks each answer against this. It allows further keys, as a run entry has."""
    shape = document_type(report)
    keys: dict[str, Any] = {
        name: (get_args(hint)[0] | None, None) if get_origin(hint) is NotRequired else (hint, ...)
        for name, hint in get_type_hints(shape, include_extras=True).items()
    }
    return pydantic.create_model(shape.__name__, __config__=pydantic.ConfigDict(extra="allow"), **keys)


def _tool(deployment: Deployment, report: Report) -> Callable[..., CallToolResult]:
    fields = {field.mcp_name: field for field in report.fields if field.mcp_name}

    def call(**arguments: object) -> CallToolResult:
        try:
            given = {field.name: _parsed(field, arguments.get(name)) for name, field in fields.items()}
            with open_job(deployment) as job:
                # A lone surrogate in a result would end the stdio server.
                content = portable(answer_report(job, report, given).document, keep_surrogates=False)
        except (NeoTuiError, OSError) as error:
            raise ToolError(clean(explain(error))) from None
        return CallToolResult(content=[TextContent(type="text", text=json.dumps(content))], structured_content=content)

    parameters = [_parameter(name, field) for name, field in fields.items()]
    returns = Annotated[CallToolResult, _output_model(report)]
    call.__signature__ = inspect.Signature(parameters, return_annotation=returns)  # type: ignore[attr-defined]
    return call


def build_server(deployment: Deployment) -> MCPServer:
    """One tool for each report that names one. Where Neo has the same tool, its name and arguments are Neo's."""
    server = MCPServer("neo-tui", version=__version__, log_level="ERROR")
    annotations = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for report in CATALOGUE.reports:
        if report.tool:
            tool = _tool(deployment, report)
            server.add_tool(tool, report.tool, description=report.tool_help, annotations=annotations)
    return server
