"""Every source of one deployment, by the name that it has in a snapshot."""

from typing import Any

from neo_tui.sources.blocks import BlocksSource
from neo_tui.sources.calls import CallsSource
from neo_tui.sources.chroma import ChromaFileSource, ChromaServerSource
from neo_tui.sources.concepts import concepts_source
from neo_tui.sources.database import Databases
from neo_tui.sources.deployment import Deployment
from neo_tui.sources.graph import GraphSource
from neo_tui.sources.grouping import grouping_source
from neo_tui.sources.handoff import handoff_source
from neo_tui.sources.ledger import ledger_source
from neo_tui.sources.orchestrator import lease_source, orchestrator_source
from neo_tui.sources.questions import QuestionsSource
from neo_tui.sources.repair import auto_accepted_source, marker_sources
from neo_tui.sources.runs import RunsSource, active_call_source
from neo_tui.sources.source import Source
from neo_tui.sources.storage import StorageSource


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
