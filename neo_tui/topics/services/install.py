"""How the deployment is installed, and the commands that therefore work on it."""

import shlex

from neo_tui.core.snapshot import Snapshot
from neo_tui.core.text import capitalised
from neo_tui.core.times import iso
from neo_tui.topics.fleet.settings import COMPOSE
from neo_tui.topics.logs.source import LOGS
from neo_tui.topics.services.model import (
    CHROMA_SERVER,
    EMBED_DAEMON,
    KNOWLEDGE_BASE,
    MEMORY_CORE,
    MESSAGE_DAEMON,
    ORCHESTRATOR,
    Container,
)
from neo_tui.topics.services.source import DEPLOYMENT_STATE, HEARTBEATS, PULSE

_FIRST_HOST_PID = 100
"""A server with a lower pid than this was among the first processes of its container."""
_LOGS_IN_A_CONTAINER = "/app/.neo-ai-data/logs"
_ORCHESTRATORS_CHILDREN = (CHROMA_SERVER, EMBED_DAEMON, MESSAGE_DAEMON)


def container_of(snapshot: Snapshot, service: str) -> Container | None:
    state = snapshot[DEPLOYMENT_STATE].value
    container = state.containers.get(service) if state else None
    return container if container and container.is_deployed else None


def runs_in_containers(snapshot: Snapshot) -> bool:
    """Whether anything shows that Neo runs under Docker. Its pids then mean nothing on this machine."""
    state, pulse = snapshot[DEPLOYMENT_STATE].value, snapshot[PULSE].value
    containers = state.containers.values() if state else ()
    roles = {beat.role for beat in pulse.heartbeats} if pulse else set()
    if (
        snapshot.settings[COMPOSE]
        or "container-plane" in roles
        or any(container.is_deployed for container in containers)
    ):
        return True
    if any(container.why_unseen == "runtime-access-disabled" for container in containers):
        return False
    return any(beat.pid and beat.pid < _FIRST_HOST_PID for beat in (snapshot[HEARTBEATS].value or {}).values())


def _container_name(snapshot: Snapshot, service: str) -> str | None:
    """The snapshot leaves out the orchestrator's own container, but Compose names all of a project's alike."""
    if (own := container_of(snapshot, service)) and own.name:
        return own.name
    state = snapshot[DEPLOYMENT_STATE].value
    for other in state.containers.values() if state else ():
        if other.name and other.name.endswith(ending := f"-{other.service}-1"):
            return f"{other.name.removesuffix(ending)}-{service}-1"
    return None


def _by_label(snapshot: Snapshot, service: str) -> str:
    project = snapshot.settings[COMPOSE]
    of_project = f" -f {shlex.quote(f'label=com.docker.compose.project={project}')}" if project else ""
    return f"-f label=com.docker.compose.service={service}{of_project}"


def _docker_name(snapshot: Snapshot, service: str) -> str:
    return _container_name(snapshot, service) or f"$(docker ps -lq {_by_label(snapshot, service)})"


def how_to_read_log(snapshot: Snapshot, service: str) -> str:
    """A clause such as "read `tail -n 200 PATH`", for what a service says of its work."""
    writer = ORCHESTRATOR if service in _ORCHESTRATORS_CHILDREN else service
    logs, name = snapshot[LOGS].value, _docker_name(snapshot, service)
    path = logs.files.get(writer) if logs else None
    if not runs_in_containers(snapshot):
        return f"read `tail -n 200 {shlex.quote(path)}`" if path else f"read the output of {writer}"
    if service not in (MEMORY_CORE, KNOWLEDGE_BASE):
        return f"read `docker logs --tail 200 {name}`"
    # These two log only to a file.
    inside = f"{_LOGS_IN_A_CONTAINER}/{service}-{iso(snapshot.now)[:10]}.log"
    return f"read `tail -n 200 {shlex.quote(path)}`" if path else f"read `docker exec {name} tail -n 200 {inside}`"


def how_to_read_last_words(snapshot: Snapshot, service: str) -> str:
    """The same for a service that has died. Node reports a crash on stderr, and a stopped container runs no `tail`."""
    if runs_in_containers(snapshot):
        return f"read `docker logs --tail 200 {_docker_name(snapshot, service)}`"
    return how_to_read_log(snapshot, service)


def how_to_restart(snapshot: Snapshot, service: str) -> str:
    """A clause such as "run `docker restart neo-mc-server-1`"."""
    if runs_in_containers(snapshot):
        # Without its name, a command that restarts could hit another project's container.
        name = _container_name(snapshot, service)
        return (
            f"run `docker restart {name}`"
            if name
            else f"restart what `docker ps -a {_by_label(snapshot, service)}` lists"
        )
    if service in (MEMORY_CORE, KNOWLEDGE_BASE):
        return "restart it from the MCP client that started it"
    return "run `npm run ai:orchestrator` in the checkout, which replaces one that still runs"


def how_to_add_memory(snapshot: Snapshot, service: str) -> str:
    if runs_in_containers(snapshot):
        return f"raise the memory limit of {service} in the Compose file"
    return "raise --max-old-space-size in its NODE_OPTIONS"


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."
