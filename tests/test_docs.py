"""The docs say what the code does."""

import re
import runpy

import pytest

from neo_tui.cli import cli as program
from neo_tui.config.layers import read_config
from neo_tui.core.kinds import ALL_OPTIONS
from tests.support.tools import REPOSITORY

DOCS = REPOSITORY / "docs"


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_every_option_command_and_finding_is_documented():
    rules = "".join(path.read_text() for path in (REPOSITORY / "neo_tui/core/findings").glob("*.py"))
    codes = set(re.findall(r'"((?:calls|rem|residue|repair|storage|kb|source)\.[a-z-]+)"', rules))
    assert len(codes) == 23
    keys = [option.key for option in ALL_OPTIONS if option.key and "." in option.key]
    variables = [option.variable for option in ALL_OPTIONS if option.variable]
    for page, names in (
        ("configuration.md", keys + variables),
        ("commands.md", program.commands),
        ("runbook.md", codes),
    ):
        text = (DOCS / page).read_text()
        assert [name for name in names if f"`{name}" not in text] == []


@pytest.mark.parametrize("page", [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
        headings = re.findall("^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_examples_run(tmp_path, cli):
    for example in examples("recording.md", "python"):
        (tmp_path / "example.py").write_text(example)
        runpy.run_path("example.py")
    sources = ("--db", "calls.sqlite", "--runs", "rem-runs", "--json")
    assert (cli("calls", *sources).json["totalCalls"], len(cli("rem", *sources).json["recentCycles"])) == (2, 1)
    (tmp_path / "config.toml").write_text(*examples("configuration.md", "toml"))
    assert read_config(tmp_path / "config.toml")["slow_after_ms"] == 90_000
