"""The stand-in's layout of Neo 13.1, against what Compose itself makes of the real file. That needs no engine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import peer
from tests.support.docker import NEO_13_1

pytestmark = pytest.mark.system


def test_the_stand_in_has_the_real_files_services_and_mounts(tmp_path):
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("docker-compose is not available")
    folder = Path(peer.install(), "package/ai/deploy")
    no_engine = {"PATH": os.defpath, "HOME": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none"}
    command = [compose, "--profile", "*", "config", "--format", "json"]
    config = json.loads(subprocess.run(command, cwd=folder, env=no_engine, capture_output=True, check=True).stdout)
    mounts = {
        name: {
            each["source"].removeprefix(f"{folder.resolve()}/"): each["target"]
            for each in service["volumes"]
            if each["type"] == "volume" or each["target"].startswith("/app/")
        }
        for name, service in config["services"].items()
    }
    assert mounts == NEO_13_1
    assert config["volumes"]["chroma-data"]["name"] == "deploy_chroma-data"
