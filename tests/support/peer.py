"""The real neo.mjs, installed from npm outside the repository, for tests and benchmarks to call."""

import fcntl
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

VERSION = "13.1.0"
_DEPENDENCIES = [
    "better-sqlite3@12",
    "fs-extra",
    "commander@14",
    "dotenv",
    "chromadb@3",
    "zod",
    "js-yaml",
    "@modelcontextprotocol/sdk",
    "gray-matter",
    "semver",
    "@google/generative-ai",
    "ws",
    "fast-glob",
    "glob",
    "chalk",
    "acorn",
]
_PRELUDE = """
import fs from 'node:fs';
const neo = path => import(`./package/${path}`);
const boot = async () => {
    for (const part of ['Neo', 'core/_export', 'manager/Instance']) await neo(`src/${part}.mjs`);
};
const input = JSON.parse(fs.readFileSync(0, 'utf8'));
const answer = value => process.stdout.write(`\\n${JSON.stringify(value)}\\n`, () => process.exit(0));
"""


def install():
    """The peer's folder. Its `ready` file lists its packages, so a folder made for a shorter list is completed."""
    folder = Path(os.environ.get("NEO_PEER_DIR") or Path(tempfile.gettempdir()) / f"neo-peer-{VERSION}")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests and benchmarks may start at the same time
        ready = folder / "ready"
        if not ready.exists():
            _unpack(folder)
        installed = ready.read_text().split() if ready.exists() else []
        if not set(_DEPENDENCIES) <= set(installed):
            _install_dependencies(folder)
            ready.write_text("\n".join(_DEPENDENCIES))
    return folder


def _unpack(folder):
    (folder / "package.json").write_text('{"private": true, "type": "module"}')
    subprocess.run(["npm", "pack", "--silent", f"neo.mjs@{VERSION}"], cwd=folder, check=True)
    with tarfile.open(folder / f"neo.mjs-{VERSION}.tgz") as archive:
        archive.extractall(folder, filter="data")
    for template in (folder / "package/ai").rglob("config.template.mjs"):
        template.with_name("config.mjs").write_text(template.read_text().replace("config.template.mjs", "config.mjs"))


def _install_dependencies(folder):
    # Where no prebuilt SQLite binding can be fetched, Node's own headers let it compile offline.
    prefix = Path(shutil.which("node")).resolve().parents[1]
    headers = {"npm_config_nodedir": str(prefix)} if (prefix / "include/node/node.h").exists() else {}
    command = ["npm", "install", "--silent", "--no-audit", "--no-fund", *_DEPENDENCIES]
    subprocess.run(command, cwd=folder, check=True, env=os.environ | headers)


def run(folder, script, data=None, **variables):
    """Runs JavaScript that has `input`, `neo(path)`, `boot()` and `answer(value)`, and returns its answer."""
    command = ["node", "--input-type=module", "--eval", _PRELUDE + script]
    done = subprocess.run(
        command, cwd=folder, input=json.dumps(data), capture_output=True, text=True, env=os.environ | variables
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout.rstrip("\n").rpartition("\n")[2])
