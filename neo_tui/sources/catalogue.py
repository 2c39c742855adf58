"""Every source of one deployment, by the name that it has in a snapshot."""

from typing import Any

from neo_tui.config.locate import Deployment
from neo_tui.io.database import Databases
from neo_tui.io.reader import Source
from neo_tui.topics.calls.blocks_source import BlocksSource
from neo_tui.topics.calls.source import CallsSource
from neo_tui.topics.history.source import ledger_source
from neo_tui.topics.questions.concepts_source import concepts_source
from neo_tui.topics.questions.grouping_source import grouping_source
from neo_tui.topics.questions.source import QuestionsSource
from neo_tui.topics.rem.chroma_source import ChromaFileSource, ChromaServerSource
from neo_tui.topics.rem.graph_source import GraphSource
from neo_tui.topics.rem.handoff_source import handoff_source
from neo_tui.topics.rem.runs_source import RunsSource, active_call_source
from neo_tui.topics.residue.source import auto_accepted_source, marker_sources
from neo_tui.topics.storage.source import StorageSource
from neo_tui.topics.tasks.source import lease_source, orchestrator_source


def all_sources(deployment: Deployment, databases: Databases) -> dict[str, Source[Any]]:
    settings, chroma = deployment.settings, deployment.chroma
    main = databases.get(deployment.db) if deployment.db else None
    knowledge = [databases.get(path) for path in deployment.kb_dbs]
    concepts, grouping = concepts_source(deployment.concepts), grouping_source(deployment.state_dir)
    sources: list[Source[Any]] = [
        CallsSource(main, settings),
        BlocksSource(main),
        GraphSource(main),
        RunsSource(deployment.runs, settings.overflow_threshold),
        active_call_source(deployment.runs),
        ChromaServerSource(chroma, settings)
        if isinstance(chroma, str)
        else ChromaFileSource(databases.get(chroma, uses_wal=False) if chroma else None, settings),
        handoff_source(deployment.handoffs),
        orchestrator_source(deployment.orchestrator_dir),
        lease_source(deployment.orchestrator_dir),
        *marker_sources(deployment.repair_dir),
        auto_accepted_source(deployment.repair_dir),
        ledger_source(deployment.state_dir),
        QuestionsSource(knowledge, concepts, grouping, settings),
        concepts,
        grouping,
        StorageSource(main, knowledge),
    ]
    return {source.name: source for source in sources}
