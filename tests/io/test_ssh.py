import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neo_tui.core.errors import UsageError
from neo_tui.io.ssh import quoted, ssh_command

AWKWARD = ["", " ", "a b", "$(id)", "`id`", "it's", "\\", "a\\", "\\'", "!!", "*", "a;b", "#", "=x", "~", "~root", "é"]


def as_passed_on(shell, words):
    line = " ".join(map(quoted, ["printf", "%s\\n", *words]))
    return subprocess.run([shell, "-c", line], capture_output=True, check=True).stdout.decode().split("\n")[:-1]


@pytest.mark.parametrize("shell", filter(shutil.which, ("sh", "bash", "zsh", "fish", "tcsh")))
def test_every_login_shell_passes_a_word_on_unchanged(shell):
    assert as_passed_on(shell, AWKWARD) == AWKWARD


@given(st.lists(st.text("ab '\"\\!$`;&|<>(){}*?#=-", max_size=8), min_size=1, max_size=20))
def test_no_text_is_ever_interpreted(words):
    assert as_passed_on("sh", words) == words


def test_only_the_home_folder_is_expanded(tmp_path):
    assert as_passed_on("sh", ["~/my $HOME"]) == [f"{tmp_path}/home/my $HOME"]


def test_a_line_break_is_refused():
    with pytest.raises(UsageError, match="line break"):
        quoted("a\nb")


def test_the_host_cannot_be_taken_for_an_option():
    assert ssh_command("db-1", ["true"], 1000)[-3:] == ["--", "db-1", "true"]


def test_the_host_check_is_left_to_the_operators_config():
    command = " ".join(ssh_command("db-1", ["true"], 1000)).lower()
    assert "hostkey" not in command
    assert "knownhosts" not in command
