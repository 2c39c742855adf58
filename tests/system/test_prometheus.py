import json
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.error import HTTPError

import pytest

from neo_tui.core.times import MINUTE
from neo_tui.io.clock import wall_clock
from tests.support.neo import NOON, Neo
from tests.support.tools import NEO_TUI, REPOSITORY, eventually, fetch, free_port, program, serving

pytestmark = pytest.mark.system


@pytest.mark.parametrize("name", ["neo-13.1", "neo-current"])
def test_promtool_accepts_the_metrics(sample, cli, name):
    sample(name)
    metrics = cli("metrics", "--at", NOON).out
    assert subprocess.run([program("promtool"), "check", "metrics"], input=metrics, text=True).returncode == 0


def test_promtool_accepts_the_rules():
    rules = Path(__file__).with_name("alerts_test.yml")
    assert subprocess.run([program("promtool"), "test", "rules", rules]).returncode == 0


def test_of_two_deployments_the_wedged_one_alone_fires(tmp_path):
    targets, port = {}, free_port()
    with ExitStack() as running:
        for name, duration in (("healthy", 20), ("wedged", None)):
            neo, exporter_port = Neo(tmp_path / name), free_port()
            neo.call(wall_clock() - 6 * MINUTE, duration=duration)
            running.enter_context(
                serving([*NEO_TUI, "metrics", "--root", neo.root, "--listen", exporter_port], exporter_port)
            )
            targets[name] = f"127.0.0.1:{exporter_port}"
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(REPOSITORY / "docs/deploy/alerts.yml")],
            "scrape_configs": [{"job_name": "neo-tui", "static_configs": [{"targets": list(targets.values())}]}],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        running.enter_context(serving([*command, f"--web.listen-address=127.0.0.1:{port}"], port))

        def query(expression):
            with suppress(HTTPError):  # 503 until it is ready
                return json.loads(fetch(f"http://127.0.0.1:{port}/api/v1/query?query={expression}"))["data"]["result"]
            return []

        eventually(lambda: len(query("count_over_time(neo_unfinished_calls[1m])>3")) == 2, 60)
        alerts = [each["metric"] for each in eventually(lambda: query("ALERTS"))]
    found = [(alert["alertname"], alert["alertstate"], alert["instance"]) for alert in alerts]
    assert found == [("NeoCallsStalled", "firing", targets["wedged"])]
