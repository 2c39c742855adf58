"""The metrics, and the MCP tools with their schemas."""

import asyncio
import json
import os
import re
import subprocess
from urllib.request import ProxyHandler, build_opener

import jsonschema
import pytest
from mcp import Client, StdioServerParameters
from prometheus_client.parser import text_string_to_metric_families

from . import shapes
from .support import MINUTE, NEO_TUI, NOON, NOON_MS, RELEASE, ROTATE, ROTATE_AGAIN, Deployment, mismatches

METRICS = {
    "neo_snapshot_timestamp_seconds": [],
    "neo_source_up": ["source"],
    "neo_finding": ["code", "level"],
    "neo_unfinished_calls": [],
    "neo_oldest_unfinished_call_age_seconds": [],
    "neo_last_finished_call_age_seconds": [],
    "neo_calls_window_seconds": [],
    "neo_slow_calls": [],
    "neo_tool_calls": ["tool"],
    "neo_tool_failures": ["tool"],
    "neo_tool_calls_per_second": ["tool"],
    "neo_tool_failures_per_second": ["tool"],
    "neo_tool_latency_seconds": ["tool", "percentile"],
    "neo_tool_busy_seconds": ["tool"],
    "neo_rem_cycle_overflow_ratio": [],
    "neo_rem_cycle_duration_seconds": [],
    "neo_rem_last_cycle_age_seconds": [],
    "neo_rem_last_digest_age_seconds": [],
    "neo_rem_running_cycle_age_seconds": [],
    "neo_rem_summaries": ["state"],
    "neo_rem_oldest_pending_age_seconds": [],
    "neo_rem_session_nodes": [],
    "neo_rem_digested_without_node": [],
    "neo_rem_topology_conflicts": [],
    "neo_residue_rows": ["collection"],
    "neo_residue_verdict": ["collection", "outcome"],
    "neo_faqs": [],
    "neo_demand_gaps": [],
    "neo_database_size_bytes": ["database"],
    "neo_database_free_bytes": ["database"],
    "neo_database_disk_free_bytes": ["database"],
    "neo_wal_size_bytes": ["database"],
    "neo_wal_live_bytes": ["database"],
    "neo_log_rows": ["database", "table"],
    "neo_log_oldest_row_age_seconds": ["database", "table"],
}


def families(text):
    return {family.name: family for family in text_string_to_metric_families(text)}


def test_every_metric_is_a_gauge_with_its_labels(cli, released):
    found = families(cli("metrics", "--at", NOON).out)
    released.start_a_cycle()
    found |= families(cli("metrics").out)
    assert METRICS.keys() - found.keys() == set()
    assert {found[name].type for name in METRICS} == {"gauge"}
    lacking = {
        name for name, labels in METRICS.items() for sample in found[name].samples if set(labels) - sample.labels.keys()
    }
    assert lacking == set()


@pytest.mark.parametrize(
    ("name", "labels", "value"),
    [
        ("neo_snapshot_timestamp_seconds", {}, NOON_MS / 1000),
        ("neo_source_up", {"source": "calls"}, 1),
        ("neo_finding", {"code": "calls.slow", "level": "warning"}, 1),
        ("neo_oldest_unfinished_call_age_seconds", {}, 3000),
        ("neo_tool_latency_seconds", {"tool": "add_memory", "percentile": "50"}, 0.5),
        ("neo_tool_latency_seconds", {"tool": "add_memory", "percentile": "95"}, 1),
        ("neo_tool_latency_seconds", {"tool": "add_memory", "percentile": "99"}, 1),
        ("neo_tool_latency_seconds", {"tool": "add_memory", "percentile": "100"}, 1),
        ("neo_rem_summaries", {"state": "pending"}, 2),
        ("neo_rem_summaries", {"state": "parked"}, 1),
        ("neo_rem_summaries", {"state": "digested"}, 3),
        ("neo_residue_verdict", {"outcome": "accepted-loss"}, 1),
        ("neo_residue_verdict", {"outcome": "escalate"}, 0),
        ("neo_residue_verdict", {"outcome": "no-residue"}, 0),
        ("neo_log_rows", {"database": "graph", "table": "mc_tool_call_log"}, 15),
        ("neo_log_rows", {"database": "graph", "table": "GraphLog"}, 7),
    ],
)
def test_labels_keep_their_values_and_metrics_their_units(cli, released, name, labels, value):
    samples = families(cli("metrics", "--at", NOON).out)[name].samples
    assert [sample.value for sample in samples if labels.items() <= sample.labels.items()] == [value]


def test_the_exporter_serves_metrics_on_loopback(released):
    with subprocess.Popen([*NEO_TUI, "metrics", "--listen", "0"], stderr=subprocess.PIPE, text=True) as exporter:
        try:
            address = next(found for line in exporter.stderr for found in re.findall(r"127\.0\.0\.1:\d+", line))
            text = build_opener(ProxyHandler({})).open(f"http://{address}/metrics", timeout=120).read().decode()
        finally:
            exporter.terminate()
    assert "neo_snapshot_timestamp_seconds" in families(text)
    assert exporter.returncode == 0


RELEASED_TOOLS = json.loads((RELEASE / "mcp-tools.json").read_text())
CALLS = {
    "get_memory_core_tool_metrics": ({"sinceMs": 90 * MINUTE, "limit": 2}, shapes.CALLS),
    "get_rem_pipeline_state": ({"sessionId": "session-0"}, shapes.REM_SESSION),
    "list_agent_faqs": ({"limit": 1, "minCount": 2, "refresh": True, "sinceTimestamp": 1}, shapes.FAQS),
    "get_findings": ({}, shapes.STATUS),
    "get_rem_cycle": ({"runId": "rem-4000"}, shapes.CYCLE),
    "get_residue_verdicts": ({}, shapes.RESIDUE),
    "list_demand_gaps": ({}, shapes.GAPS),
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """One conversation with the server over stdio: its tools, an answer from each, and two answers to bad calls."""
    deployment = Deployment.released(tmp_path_factory.mktemp("mcp") / "released")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NEO_", "XDG_"))}
    environment |= {"HOME": str(deployment.root), "NEO_TUI_EMBEDDER": "endpoint"}
    environment |= {"NEO_OPENAI_COMPATIBLE_EMBEDDING_MODEL": "contract-embedder"}
    arguments = [*NEO_TUI[1:], "mcp", "--root", str(deployment.root), "--at", NOON]

    async def converse():
        async with Client(StdioServerParameters(command=NEO_TUI[0], args=arguments, env=environment)) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            answers = {name: await client.call_tool(name, given) for name, (given, _) in CALLS.items()}
            bad = [await client.call_tool("get_rem_cycle", given) for given in ({}, {"runId": "rem-9999"})]
            return tools, answers, bad

    return asyncio.run(converse())


def alternatives(schema, whole):
    """A schema as a list of plain ones, with references followed and unions taken apart."""
    if "$ref" in schema:
        return alternatives(whole["$defs"][schema["$ref"].rpartition("/")[2]], whole)
    if "anyOf" in schema:
        return [plain for each in schema["anyOf"] for plain in alternatives(each, whole)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": each} for each in schema["type"]]
    return [schema]


def described(schema, whole, where="$"):
    """What a schema says, as a set of facts: each property, each type of each, and which are required."""
    facts = set()
    for plain in alternatives(schema, whole):
        facts |= {(where, "type", plain.get("type"))} | {(where, "value", each) for each in plain.get("enum", ())}
        facts |= {(f"{where}.{name}", "required", True) for name in plain.get("required", ())}
        for name, inner in plain.get("properties", {}).items():
            facts |= described(inner, whole, f"{where}.{name}")
        if plain.get("items"):
            facts |= described(plain["items"], whole, f"{where}[]")
    return facts


@pytest.mark.parametrize("name", RELEASED_TOOLS)
def test_a_tool_takes_what_it_took_and_requires_no_more(session, name):
    released, present = RELEASED_TOOLS[name]["input"], session[0][name].input_schema
    assert {fact for fact in described(released, released) - described(present, present) if fact[1] == "type"} == set()
    assert set(present.get("required", ())) <= set(released.get("required", ()))


@pytest.mark.parametrize("name", RELEASED_TOOLS)
def test_a_tools_output_schema_says_all_that_it_said(session, name):
    """It may stop allowing null, which takes nothing from a reader."""
    released, present = RELEASED_TOOLS[name]["output"], session[0][name].output_schema
    assert {fact for fact in described(released, released) - described(present, present) if fact[2] != "null"} == set()


@pytest.mark.parametrize("name", RELEASED_TOOLS)
def test_a_tool_answers_as_its_released_schema_says(session, name):
    answer = session[1][name]
    jsonschema.validate(answer.structured_content, RELEASED_TOOLS[name]["output"])
    assert mismatches(answer.structured_content, CALLS[name][1]) == []
    assert json.loads(answer.content[0].text) == answer.structured_content


@pytest.mark.parametrize("name", RELEASED_TOOLS)
def test_a_tool_says_that_it_only_reads(session, name):
    assert session[0][name].annotations.read_only_hint


def test_arguments_take_effect(session):
    metrics, faqs = (
        session[1][name].structured_content for name in ("get_memory_core_tool_metrics", "list_agent_faqs")
    )
    assert metrics["sinceMs"] == 90 * MINUTE
    assert len(metrics["tools"]) == 2
    assert faqs["minCount"] == 2
    assert len(faqs["faqs"]) == 1


def test_questions_are_grouped_as_the_released_cache_has_them(session):
    faqs = session[1]["list_agent_faqs"].structured_content
    assert faqs["method"] == "semantic"
    assert faqs["faqs"][0]["variants"] == [ROTATE, ROTATE_AGAIN]


def test_a_bad_call_is_a_tool_error(session):
    assert [answer.is_error for answer in session[2]] == [True, True]
