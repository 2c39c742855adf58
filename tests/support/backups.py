"""Writes backup bundles and the receipt, as both generations of Neo do."""

from neo_tui.core.times import MINUTE, iso
from neo_tui.demo import stores

_FILES = {"kb": "kb/knowledge-base", "memories": "mc/memory", "summaries": "mc/summaries", "graph": "graph/graph"}


def bundle(neo, at, *, manifest=True, folder=None, **rows):
    """A bundle that was begun then, and finished two minutes later. Returns its name."""
    name = "backup-" + iso(at).replace(":", "-")
    path, counts = (folder or neo.data / "backups") / name, dict.fromkeys(_FILES, 500) | rows
    path.mkdir(parents=True)
    for part, count in counts.items():
        if count:
            stores.write_text(path / f"{_FILES[part]}-{name}.jsonl", '{"document": "SECRET"}\n')
    memory_core = {part: {"exported": counts[part], "skippedIds": ["SECRET"]} for part in ("memories", "summaries")}
    subsystems = {"kb": {"count": counts["kb"]}, "graph": counts["graph"]}
    subsystems["mc"] = {"count": counts["memories"] + counts["summaries"], **memory_core}
    if manifest:
        stores.write_json(path / "bundle-meta.json", {"completedAt": iso(at + 2 * MINUTE), "subsystems": subsystems})
    return name


def receipt(at, name=None, off_host="disabled"):
    """Without a bundle's name, it is the receipt of a failure."""
    return {
        "finishedAt": iso(at),
        "bundleName": name,
        "bundleCompletedAt": name and iso(at),
        "backup": {"status": "success" if name else "failed", "error": "SECRET"},
        "offHostSync": {"status": off_host, "stderrTail": "SECRET"},
    }


def backup_task(neo, **fields):
    neo.write("orchestrator-daemon/orchestrator-state.json", {"backup": fields})
