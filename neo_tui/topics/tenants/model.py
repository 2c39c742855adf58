"""How each tenant repository's sync is going. A repository is known by the hash that Neo's snapshot gives it."""

import re
from typing import NamedTuple

from neo_tui.core import values
from neo_tui.core.errors import Unreadable
from neo_tui.topics.services.model import MOST_REPOSITORIES

_ERROR_CODE = re.compile(r"KB_[A-Z0-9_]{1,120}")


class Repository(NamedTuple):
    """Its name may be a customer's, so it is left behind at parsing."""

    identity: str
    has_synced: bool
    failures: int = 0
    """In a row."""
    attempted_at: int | None = None
    error_code: str | None = None
    is_given_up: bool = False
    given_up_at: int | None = None


def _parse_repository(key: str, record: object) -> Repository:
    from hashlib import sha256  # it loads OpenSSL, which a deployment without tenants need not wait for

    identity = sha256(key.encode(errors="replace")).hexdigest()[:12]
    if not isinstance(record, dict):  # older versions kept only the revision
        return Repository(identity, has_synced=bool(record))
    stop = values.mapping(record.get("terminalStop"))
    codes = (stop.get("sourceErrorCode"), *map(record.get, ("lastSourceErrorCode", "lastAccessCode", "lastErrorCode")))
    return Repository(
        identity,
        has_synced=bool(record.get("lastIngestedRev")),
        failures=values.count(record.get("consecutiveFailures")) or 0,
        attempted_at=values.instant(record.get("lastRunAttemptAt")) or None,
        error_code=next(filter(_ERROR_CODE.fullmatch, values.texts(list(codes))), None),
        is_given_up=bool(stop),
        given_up_at=values.instant(stop.get("at")),
    )


def parse_repositories(document: object) -> tuple[Repository, ...]:
    if not isinstance(revisions := values.mapping(document).get("revisions"), dict):
        raise Unreadable("it lists no revisions")
    if len(revisions) > MOST_REPOSITORIES:
        raise Unreadable(f"it lists over {MOST_REPOSITORIES:,} repositories")
    return tuple(_parse_repository(key, record) for key, record in revisions.items())
