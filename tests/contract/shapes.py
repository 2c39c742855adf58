"""The JSON of each command, as it is for the released deployment, in which nearly every value is known."""

from .support import NULL, NUMBER, TIME

ENTRY = {"schemaVersion": int, "type": str, "operatorId": str, "recordedAt": int}
ACK = ENTRY | {
    "fingerprint": str,
    "acknowledgedIds": [str],
    "residueCount": int,
    "strategyVersion": str,
    "provider": str,
    "contextBudget": str,
    "terminalReasons": [str],
    "acknowledgedAt": int,
    "recoveryRunId": (str, NULL),
    "collectionName": str,
    "residue": [{"id": str, "reason": str}],
    "systemic": bool,
    "note": str,
}
REVOKE = ENTRY | {"collectionName": str, "fingerprint": str, "note": str}

SOURCES = {"sources": [{"name": str, "path": (str, NULL), "state": str, "detail": str}]}
STATUS = {
    "at": TIME,
    "level": str,
    "findings": [{"code": str, "level": str, "summary": str, "advice": str, "subjects": list, "evidence": list}],
}
CALLS = {
    "status": str,
    "sinceMs": int,
    "limit": int,
    "slowAfterMs": int,
    "totalCalls": int,
    "totalUnfinished": int,
    "olderUnfinished": int,
    "tools": [
        {
            "tool": str,
            "calls": int,
            "failures": int,
            "minDurationMs": int,
            "avgDurationMs": NUMBER,
            "maxDurationMs": int,
            "lastSeenAt": TIME,
            "p50DurationMs": int,
            "p95DurationMs": int,
            "p99DurationMs": int,
            "totalDurationMs": int,
        }
    ],
    "unfinishedCalls": [{"callId": str, "tool": str, "startedAt": TIME, "elapsedMs": int}],
    "recentSlowCalls": [
        {
            "callId": str,
            "tool": str,
            "startedAt": TIME,
            "completedAt": TIME,
            "durationMs": int,
            "success": bool,
            "failureStage": str,
        }
    ],
    "eventLoopBlocks": [{"endedAt": TIME, "durationMs": int, "gcMs": int, "attribution": str, "candidates": [str]}],
    "problems": list,
}
REM = {
    "undigested": int,
    "pending": int,
    "parked": int,
    "digested": int,
    "sessionNodes": int,
    "digestedWithoutNode": [str],
    "topologyConflicts": int,
    "recentCycles": [
        {"runId": str, "wallClockMs": int, "cycleOverflowSignal": bool, "cycleOverflowRatio": NUMBER, "outcome": str}
    ],
    "activeCall": NULL,
    "cycleInProgress": NULL,
    "lease": NULL,
    "problems": list,
}
REM_SESSION = REM | {"perSession": {"sessionId": str, "entityCount": int}}
REM_DURING_A_CYCLE = REM | {
    "activeCall": {"sessionId": str, "phase": str, "startedAt": TIME, "chunkIndex": int, "chunkCount": int},
    "cycleInProgress": {"startedAt": TIME, "cadenceUsed": NUMBER},
    "lease": {"owner": str, "reason": str, "acquiredAt": TIME, "expiresAt": TIME},
}
RUN_ENTRY = {
    "runId": str,
    "reason": str,
    "startedAt": int,
    "completedAt": int,
    "wallClockMs": int,
    "configuredCadenceMs": int,
    "cycleOverflowSignal": bool,
    "cycleOverflowRatio": NUMBER,
    "outcome": str,
    "reasonCode": str,
    "failurePhase": (str, NULL),
    "failureReason": (str, NULL),
    "lastSuccessfulPhase": str,
    "cycleScopePhases": [str],
    "perPhaseStates": [
        {"phase": str, "startedAt": int, "completedAt": int, "wallClockMs": int, "status": str, "details": dict}
    ],
    "perSessionStates": [
        {
            "sessionId": str,
            "payloadSizeTokens": int,
            "memorySessionIngest": {"status": str, "errorReasons": list},
            "triVector": {"status": str, "attempts": int},
            "topology": {"status": str, "conflictCount": (int, NULL)},
            "gapSession": {"status": str},
            "graphDigestedFlag": bool,
            "failureReasons": list,
        }
    ],
}
CYCLE = RUN_ENTRY | {"phaseTotalsMs": {"sessionQuery": int, "triVector": int, "topology": int}}
RESIDUE = {
    "collections": [
        {
            "collectionName": str,
            "outcome": str,
            "reasonCode": str,
            "fingerprint": str,
            "nonTerminalReasons": list,
            "residueCount": int,
            "ack": ACK,
            "systemic": bool,
            "staleBecause": list,
        }
    ],
    "markers": [{"target": str, "phase": str, "resumable": bool}],
    "autoAccepted": [{"collectionName": str, "fingerprint": str, "residueCount": int, "settledAt": TIME}],
    "problems": list,
}
HISTORY = {"entries": [ENTRY], "problems": list}
FAQS = {
    "count": int,
    "minCount": int,
    "similarityThreshold": NUMBER,
    "method": str,
    "faqs": [
        {
            "clusterId": str,
            "canonicalQuery": str,
            "normalizedQuery": str,
            "variants": [str],
            "count": int,
            "failureCount": int,
            "firstSeen": int,
            "lastSeen": int,
            "relatedConceptIds": [str],
            "hasStrongGuideCoverage": bool,
            "similarityThreshold": NUMBER,
        }
    ],
    "problems": list,
}
GAPS = {
    "gaps": [{"tag": str, "clusterId": str, "canonicalQuery": str, "count": int, "relatedConceptIds": [str]}],
    "coverageKnown": bool,
    "method": str,
    "problems": list,
}
_SCORE = {"threshold": NUMBER, "precision": NUMBER, "recall": NUMBER, "f1": NUMBER}
CALIBRATE = {"thresholds": [_SCORE], "best": _SCORE}

SETTLE = {"applied": bool, "from": str, "to": str, "collections": [str]}
PRUNE_RUNS = {"applied": bool, "keep": int, "removed": [str], "archive": (str, NULL)}
PRUNE_TELEMETRY = {
    "applied": bool,
    "outcome": str,
    "cutoff": TIME,
    "longestLockMs": (*NUMBER, NULL),
    "tables": [{"table": str, "database": str, "rows": int, "unfinishedKept": int, "archive": (str, NULL)}],
}
RESTORE = {"applied": bool, "table": str, "database": str, "rows": int}
