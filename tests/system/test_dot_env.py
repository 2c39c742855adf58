"""Our reading of `.env` and of numbers, against Node's own."""

import math
import random

import pytest

from neo_tui.config.dot_env import parse_dot_env
from neo_tui.core.errors import UsageError
from neo_tui.core.kinds import javascript_number
from tests.support import peer
from tests.support.tools import program

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def node():
    program("npm")
    folder = peer.install()
    return lambda script, data: peer.run(folder, script, data)


def test_random_files_give_what_dotenv_gives(node):
    chance = random.Random(5)
    starts = ["A=", "B = ", "export A=", "B: ", "A:", "B", "# A=", "  A=", ""]
    pieces = ["x", "y z", '"', "'", "`", "\\", "#", " ", "\\n", "=", '"q"']

    def line():
        return chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randint(0, 4)))

    files = [chance.choice(["\n", "\r\n"]).join(line() for _ in range(chance.randint(1, 4))) for _ in range(5000)]
    theirs = node("answer(input.map((await import('dotenv')).default.parse))", files)
    for text, expected in zip(files, theirs, strict=True):
        assert parse_dot_env(text, "AB") == {name: expected[name] for name in "AB" if name in expected}, text


def test_numbers_are_those_that_neo_reads(node):
    texts = [
        "1_0",
        "0x4000",
        "0b11",
        "0o17",
        "1e3",
        " 7 ",
        "7.",
        ".5",
        "+3",
        "-0x1",
        "1,5",
        "١٢",
        "inf",
        "nan",
        " ",
        "5m",
    ]
    script = """
        await boot();
        const Env = (await neo('src/util/Env.mjs')).default;
        answer(input.map(N => Env.parseNumber('N', {env: {N}, warn() {}}) ?? null));
    """

    def ours(text):
        try:
            return number if math.isfinite(number := javascript_number(text)) else None
        except UsageError:
            return None

    assert [ours(text) for text in texts] == node(script, texts)
