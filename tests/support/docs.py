"""Takes a page of the manual apart."""

import re
import textwrap

from tests.support.tools import REPOSITORY

DOCS = REPOSITORY / "docs"


def examples(page, language):
    """The code blocks whose language matches that pattern."""
    return [textwrap.dedent(code) for code in re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


def prose(page):
    return re.sub("```.*?```", "", page.read_text(), flags=re.DOTALL)
