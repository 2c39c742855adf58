"""The Health screen in a few words, for the overview."""

from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import byte_size
from neo_tui.core.view.model import Span
from neo_tui.core.view.parts import muted, tone_of
from neo_tui.topics.memory.views import queues_gist
from neo_tui.topics.services.views import services_gist
from neo_tui.topics.storage.outlook import least_free_bytes
from neo_tui.topics.tasks.views import tasks_gist


def _disk_gist(snapshot: Snapshot) -> Span | None:
    free = least_free_bytes(snapshot)
    return None if free is None else Span(byte_size(free), tone_of(snapshot, "storage.disk-low"))


def vital_signs(snapshot: Snapshot) -> list[tuple[str, Span]]:
    """A label and a short value for each part of the deployment, always in this order. What is not seen is `?`."""
    gists = {
        "Services": services_gist(snapshot),
        "Tasks": tasks_gist(snapshot),
        "Queue": queues_gist(snapshot),
        "Disk": _disk_gist(snapshot),
    }
    return [(label, gist or muted("?")) for label, gist in gists.items()]
