"""A copy of the product's source, for tests that change it."""

import shutil

from tests.support.tools import REPOSITORY


def copy_source(folder):
    for name in ("neo_tui", "styles"):
        shutil.copytree(REPOSITORY / name, folder / name)
    shutil.copy(REPOSITORY / "pyproject.toml", folder)
    return folder
