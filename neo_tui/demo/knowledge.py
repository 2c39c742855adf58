"""The demo's Knowledge Base and Neural Link, written through the recorders that a Python producer would use."""

from neo_tui.core.times import DAY, HOUR
from neo_tui.demo import script, stores
from neo_tui.demo.world import World
from neo_tui.recording import ActionRecorder, QueryRecorder


def ask(world: World, times: dict[int, str]) -> None:
    """Ask each question at its time, as one of the agents."""
    for caller in script.CALLERS:
        if own := {at: question for at, question in times.items() if _asker(at) == caller}:
            with QueryRecorder(world.database, agent_id=caller, clock=world.clock) as recorder:
                for world.now, question in own.items():
                    with recorder.call("ask_knowledge_base", {"query": question}) as call:
                        call.error = "simulated" if world.chance.random() < 0.1 else None


def _asker(at: int) -> str:
    return script.CALLERS[at % len(script.CALLERS)]


def write_history(world: World) -> None:
    asked = [question for question, times in script.QUESTIONS.items() for _ in range(times)]
    ask(world, {world.began - world.chance.randint(HOUR, 9 * DAY): question for question in asked})
    with ActionRecorder(world.database, agent_id="demo", clock=world.clock) as actions:
        for days in range(45, 0, -1):
            world.now = world.began - days * DAY
            with actions.call("get_component_tree", {"appName": "Portal"}):
                world.now += 30
    nodes = [{"id": key, "name": name, "tier": 1, "description": text} for key, name, text, _ in script.CONCEPTS]
    guided = (key for key, _, _, has_guide in script.CONCEPTS if has_guide)
    edges = [{"source": key, "target": f"guide:{key}", "type": "EXPLAINED_BY"} for key in guided]
    stores.write_lines(world.data / "concepts" / "nodes.jsonl", nodes)
    stores.write_lines(world.data / "concepts" / "edges.jsonl", edges)
