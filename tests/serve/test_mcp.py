import os
import sqlite3
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from tests.support.neo import NOON, NOW, lost
from tests.support.tools import NEO_TUI, contents

pytestmark = pytest.mark.anyio


def client(*options):
    return Client(StdioServerParameters(command=NEO_TUI[0], args=[*NEO_TUI[1:], "mcp", *options], env=dict(os.environ)))


@pytest.mark.parametrize("name", ["neo-13.1", "neo-current"])
@pytest.mark.usefixtures("model")
async def test_tools_answer_as_the_commands_do_while_the_write_lock_is_held(sample, cli, name):
    root, answers = sample(name)
    session, run_id = (
        answers["remPipeline"]["perSession"]["sessionId"],
        answers["remPipeline"]["recentCycles"][0]["runId"],
    )
    cli("faqs")
    pairs = [
        ("get_memory_core_tool_metrics", {"sinceMs": 7_200_000, "limit": 3}, "calls --since 2h --limit 3"),
        ("get_rem_pipeline_state", {"sessionId": session}, f"rem --session {session}"),
        ("get_rem_pipeline_state", {}, "rem"),
        ("list_agent_faqs", {"limit": 4, "minCount": 2, "refresh": True}, "faqs --limit 4 --min-count 2"),
        ("get_findings", {}, "status"),
        ("get_rem_cycle", {"runId": run_id}, f"cycle {run_id}"),
        ("get_residue_verdicts", {}, "residue"),
        ("list_demand_gaps", {}, "gaps"),
    ]
    expected = [cli(*command.split(), "--at", NOON, "--json").json for _, _, command in pairs]
    before = contents(root)
    with closing(sqlite3.connect(root / ".neo-ai-data/sqlite/memory-core-graph.sqlite")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        async with client("--at", NOON) as connected:
            tools = (await connected.list_tools()).tools
            found = [(await connected.call_tool(tool, arguments)).structured_content for tool, arguments, _ in pairs]
    assert found == expected
    assert {tool.name for tool in tools} == {tool for tool, _, _ in pairs}
    assert all(tool.annotations.read_only_hint and tool.output_schema["required"] for tool in tools)
    assert contents(root) == before


async def test_bad_arguments_are_tool_errors_and_bad_data_does_not_end_the_server(neo):
    neo.cycle(NOW, reason="cut \ud83d", **{"\udc00": float("nan")})
    neo.marker(lost(1, "\ud83d"))
    neo.ask(*["old"] * 3, at=NOW - 1)
    neo.ask(*["new"] * 3, at=NOW)
    before = contents(neo.root)
    async with client() as connected:
        for tool, arguments in [
            ("get_memory_core_tool_metrics", {"sinceMs": -1}),
            ("list_agent_faqs", {"limit": "many"}),
            ("get_rem_cycle", {}),
            ("get_rem_cycle", {"runId": "../../etc"}),
        ]:
            assert (await connected.call_tool(tool, arguments)).is_error
        cycle = (await connected.call_tool("get_rem_cycle", {"runId": f"rem-{NOW}"})).structured_content
        assert (cycle["reason"], cycle["\ufffd"]) == ("cut \ufffd", None)
        faqs = (
            await connected.call_tool("list_agent_faqs", {"sinceTimestamp": NOW, "refresh": True})
        ).structured_content
        assert [faq["canonicalQuery"] for faq in faqs["faqs"]] == ["new"]
        assert contents(neo.root) == before
        neo.db.write_text("broken" * 999)
        assert (await connected.call_tool("get_memory_core_tool_metrics")).structured_content["status"] == "unavailable"
        assert (await connected.call_tool("get_findings")).structured_content["level"] == "critical"
