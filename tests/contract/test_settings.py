"""Config keys, variables and path flags, and which of them wins."""

import json
import os
import shutil

import pytest

from .support import HOUR, MEMORY, MODEL, NOON, NOON_MS, includes


def configure(deployment, key, value):
    """Writes the default config file."""
    path = deployment.root.parent / "xdg/neo-tui/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    table, _, name = key.rpartition(".")
    path.write_text((f"[{table}]\n" if table else "") + f"{name} = {json.dumps(value)}\n")


@pytest.fixture(autouse=True)
def _config_home(released, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(released.root.parent / "xdg"))


def value_at(document, path):
    for step in path.split("."):
        document = len(document) if step == "length" else document[int(step) if step.isdigit() else step]
    return document


# The key and its value, the variable and its value, then a command and what its JSON shows.
SETTINGS = [
    ("calls.enabled", False, "NEO_MC_TOOL_TELEMETRY_ENABLED", "false", "calls", "status", "disabled"),
    ("calls.window", "2h", "NEO_MC_TOOL_TELEMETRY_WINDOW_MS", "7200000", "calls", "sinceMs", 2 * HOUR),
    ("calls.limit", 7, "NEO_MC_TOOL_TELEMETRY_LIMIT", "7", "calls", "limit", 7),
    ("calls.slow_after", "90s", "NEO_MC_TOOL_TELEMETRY_SLOW_AFTER_MS", "90000", "calls", "slowAfterMs", 90_000),
    ("rem.keep", 2, "NEO_REM_RUN_RETENTION_LIMIT", "2", "prune runs", "keep", 2),
    ("rem.limit", 1, "NEO_REM_RUN_RECENT_LIMIT", "1", "rem", "recentCycles.length", 1),
    ("rem.collection", "other", "NEO_SESSION_COLLECTION_NAME", "other", "rem", "digested", None),
    ("rem.chroma_database", "other", "NEO_CHROMA_DATABASE", "other", "rem", "digested", None),
    ("questions.min_count", 99, "NEO_KB_FAQ_MIN_COUNT", "99", "faqs", "minCount", 99),
    ("questions.threshold", 0.9, "NEO_TUI_THRESHOLD", "0.9", "faqs", "similarityThreshold", 0.9),
]


@pytest.mark.parametrize("layer", ["config file", "environment", ".env"])
@pytest.mark.parametrize("setting", SETTINGS, ids=lambda setting: setting[0])
def test_a_setting_takes_effect(cli, released, monkeypatch, setting, layer):
    key, value, variable, text, command, path, expected = setting
    assert value_at(cli(*command.split(), "--json").json, path) != expected
    if layer == "config file":
        configure(released, key, value)
    elif layer == "environment":
        monkeypatch.setenv(variable, text)
    else:
        (released.root / ".env").write_text(f"{variable}={text}\n")
    assert value_at(cli(*command.split(), "--json").json, path) == expected


@pytest.mark.parametrize("layer", ["config file", "environment"])
@pytest.mark.parametrize(
    ("key", "variable", "value", "recorded_as"),
    [
        ("repair.strategy", "NEO_MEMORY_REPAIR_STRATEGY_VERSION", "mc-repair-v2", "strategyVersion"),
        ("repair.provider", "NEO_EMBEDDING_PROVIDER", "ollama", "provider"),
        ("repair.budget", "NEO_LOCAL_MODELS_EMBEDDING_SAFE_PROCESSING_LIMIT_TOKENS", 8192, "contextBudget"),
    ],
)
def test_the_repair_context_goes_into_the_fingerprint(
    cli, released, monkeypatch, key, variable, value, recorded_as, layer
):
    if layer == "config file":
        configure(released, key, value)
    else:
        monkeypatch.setenv(variable, str(value))
    (collection,) = cli("residue", "--json").json["collections"]
    assert collection["outcome"] == "escalate"
    record = cli("ack", MEMORY, "--fingerprint", collection["fingerprint"], "--note", "Again", "--json").json
    assert record[recorded_as] == str(value)


def test_the_cadence_comes_from_its_variable_until_a_run_states_one(cli, empty, monkeypatch):
    empty.start_a_cycle()
    monkeypatch.setenv("NEO_ORCHESTRATOR_DREAM_INTERVAL_MS", "500")
    assert cli("rem", "--json").json["cycleInProgress"]["cadenceUsed"] > 1


def test_the_concept_limit_comes_from_its_variable(cli, released, monkeypatch):
    concept = {"id": "key-rotation", "name": "Signing key rotation", "tier": 1, "description": "Rotate the signing key"}
    with (released.data / "concepts/nodes.jsonl").open("a") as nodes:
        nodes.write(json.dumps(concept) + "\n")
    assert len(cli("gaps", "--json").json["gaps"][0]["relatedConceptIds"]) == 2
    monkeypatch.setenv("NEO_KB_FAQ_CONCEPT_LIMIT", "1")
    assert len(cli("gaps", "--json").json["gaps"][0]["relatedConceptIds"]) == 1


def test_the_endpoint_gets_its_model_and_key(cli, released, endpoint, monkeypatch):
    monkeypatch.setenv("NEO_OPENAI_COMPATIBLE_API_KEY", "SECRET")
    released.ask("How do I deploy?", NOON_MS)
    result = cli("faqs", "--json")
    assert includes(endpoint[0], {"model": MODEL, "authorization": "Bearer SECRET"})
    assert "SECRET" not in result.out + result.err


def test_the_local_model_comes_from_its_variable(cli, released, monkeypatch):
    monkeypatch.setenv("NEO_TUI_EMBEDDER", "local")
    monkeypatch.setenv("NEO_TUI_MODEL", str(released.root / "no-such-model"))
    assert "no-such-model" in " ".join(cli("faqs", "--json").json["problems"])


@pytest.mark.parametrize("variable", ["NEO_TUI_THEME", "NEO_TUI_ASCII", "NEO_TUI_EMBEDDER", "NEO_TUI_READ_ONLY"])
def test_a_bad_value_of_our_own_variable_is_bad_usage(cli, monkeypatch, variable):
    monkeypatch.setenv(variable, "nonsense")
    result = cli("watch")
    assert result.code == 2
    assert variable in result.err


@pytest.mark.parametrize("layer", ["config file", "environment"])
def test_read_only_can_be_set_for_good(cli, released, monkeypatch, layer):
    if layer == "config file":
        configure(released, "read_only", True)
    else:
        monkeypatch.setenv("NEO_TUI_READ_ONLY", "1")
    assert cli("settle", "--yes").code == 1
    assert released.marker.exists()


def test_the_operator_is_the_one_who_ran_sudo(cli, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "on-call")
    assert cli("revoke", MEMORY, "--note", "A mistake", "--json").json["operatorId"] == "on-call"


# The key, its variable, a source that it moves, and where that is under `.neo-ai-data`.
PLACES = [
    ("root", "NEO_TUI_ROOT", "runs", ".."),
    ("db", "NEO_MEMORY_DB_PATH", "calls", "sqlite/memory-core-graph.sqlite"),
    ("kb_db", "NEO_MEMORY_DB_PATH", "questions", "sqlite/memory-core-graph.sqlite"),
    ("runs", "NEO_REM_RUN_STATE_DIR", "runs", "rem-runs"),
    ("repair_dir", None, "repair", "maintenance/defrag-state"),
    ("handoff", "NEO_HANDOFF_FILE_PATH", "handoff", "handoff/sandman_handoff.md"),
    ("concepts", None, "concepts", "concepts"),
    ("orchestrator_dir", "NEO_AI_ORCHESTRATOR_DIR", "orchestrator", "orchestrator-daemon"),
    ("chroma", None, "chroma", "chroma/unified/chroma.sqlite3"),
    ("state_dir", "NEO_TUI_STATE_DIR", "ledger", "neo-tui"),
]


def source(cli, name, *options):
    return next(
        each for each in cli("sources", *options, "--at", NOON, "--json").json["sources"] if each["name"] == name
    )


@pytest.mark.parametrize(
    ("place", "layer"),
    [
        pytest.param(place, layer, id=f"{place[0]}, {layer}")
        for place in PLACES
        for layer in ("flag", "config file", "environment")
        if place[1] or layer != "environment"
    ],
)
def test_a_source_can_be_moved(cli, released, monkeypatch, tmp_path, place, layer):
    key, variable, name, relative = place
    elsewhere = shutil.copytree(released.root, tmp_path / "elsewhere")
    path, options = str((elsewhere / ".neo-ai-data" / relative).resolve()), []
    if layer == "flag":
        options = ["--" + key.replace("_", "-"), path]
    elif layer == "config file":
        configure(released, key, path)
    else:
        monkeypatch.setenv(variable, path)
    found = source(cli, name, *options)
    assert found["path"].startswith(path)
    assert found["state"] == "ok"


@pytest.mark.parametrize("place", PLACES[1:-1], ids=lambda place: place[0])
def test_a_source_can_be_switched_off(cli, place):
    key, _, name, _ = place
    assert source(cli, name, "--" + key.replace("_", "-"), "off")["state"] == "off"


def test_chromas_host_and_port_name_a_server(cli, endpoint, monkeypatch):
    """The server is this test's own model server, which is enough to see where Chroma is looked for."""
    address = os.environ["NEO_OPENAI_COMPATIBLE_HOST"]
    monkeypatch.setenv("NEO_CHROMA_HOST", "127.0.0.1")
    monkeypatch.setenv("NEO_CHROMA_PORT", address.rpartition(":")[2])
    assert source(cli, "chroma")["path"].startswith(address)


def test_a_flag_beats_the_environment_then_the_config_file_then_dot_env(cli, released, monkeypatch):
    def limit(*options):
        return cli("calls", *options, "--json").json["limit"]

    assert limit() == 50
    (released.root / ".env").write_text("NEO_MC_TOOL_TELEMETRY_LIMIT=4\n")
    assert limit() == 4
    configure(released, "calls.limit", 3)
    assert limit() == 3
    monkeypatch.setenv("NEO_MC_TOOL_TELEMETRY_LIMIT", "2")
    assert limit() == 2
    assert limit("--limit", "1") == 1


def test_an_unknown_key_is_bad_usage(cli, released):
    configure(released, "calls.no_such_key", 1)
    assert cli("calls").code == 2
