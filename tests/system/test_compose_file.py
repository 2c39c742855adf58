"""The stand-in's layout of Neo 13.1, against what Compose itself makes of the real file. That needs no engine."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import peer
from tests.support.docker import NEO_13_1
from tests.support.tools import program

pytestmark = pytest.mark.system


def source_and_target(mount):
    """Compose 1, which Debian 12 has, prints `source:target:mode`. Compose 2 prints a mapping."""
    return mount.split(":")[:2] if isinstance(mount, str) else (mount["source"], mount["target"])


def test_the_stand_in_has_the_real_files_services_and_mounts(tmp_path):
    command = [program("docker-compose"), "--profile", "*", "config"]
    program("npm")
    folder = Path(peer.install(), "package/ai/deploy")
    no_engine = {"PATH": os.defpath, "HOME": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none"}
    config = yaml.safe_load(subprocess.run(command, cwd=folder, env=no_engine, capture_output=True, check=True).stdout)
    mounts = {
        name: {
            source.removeprefix(f"{folder.resolve()}/"): target
            for source, target in map(source_and_target, service["volumes"])
            if source in config["volumes"] or target.startswith("/app/")
        }
        for name, service in config["services"].items()
    }
    assert mounts == NEO_13_1
    # Compose 1 leaves out a name that is the default: the folder's name, and then the key.
    assert config["volumes"]["chroma-data"].get("name", f"{folder.name}_chroma-data") == "deploy_chroma-data"
