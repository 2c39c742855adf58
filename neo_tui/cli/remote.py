"""Runs the command that was typed on the host of a named deployment."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO

import click

from neo_tui.core.deployment import Member
from neo_tui.core.errors import NeoTuiError, UsageError
from neo_tui.core.settings import Settings
from neo_tui.core.text import MIB, clean
from neo_tui.io import ssh
from neo_tui.topics.fleet.settings import ANSWER_WITHIN
from neo_tui.topics.fleet.watch import as_the_operator_likes, monitor_command

_OUR_OPTIONS = ("--deployment", "--config")


def _without_our_options(arguments: Sequence[str]) -> Iterator[str]:
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _OUR_OPTIONS:
            next(remaining, None)
        elif argument.partition("=")[0] not in _OUR_OPTIONS:
            yield argument


def _pass_on(stream: IO[bytes], *, is_error: bool) -> None:
    """What a host prints is text, and never a command to our terminal."""
    for line in iter(lambda: stream.readline(64 * MIB), b""):
        text = line.decode(errors="replace")
        click.echo(clean(text.rstrip("\r\n")), nl=text.endswith("\n"), err=is_error)


def run_on_host(member: Member, settings: Settings, context: click.Context) -> int:
    """The command's exit code there. The monitor takes this process's place, and so never returns."""
    command = context.command_path.split()[1:]
    options = list(_without_our_options(context.obj))[len(command) :]
    environ = ssh.without_prompts(os.environ)
    if command == ["watch"]:
        if not sys.stdin.isatty():
            raise UsageError("the monitor needs a terminal: use `neo-tui status` in a script")
        os.execvpe("ssh", monitor_command(member, settings, options), environ)
    words = as_the_operator_likes(member, member.words(command, options), settings)
    # Only the MCP server reads our input. For the rest, ssh would swallow that of a shell loop around us.
    given, words = (None, words) if command == ["mcp"] else (subprocess.PIPE, ssh.ending_with_the_connection(words))
    words = ssh.ssh_command(member.ssh or "", words, settings[ANSWER_WITHIN])
    with (
        ThreadPoolExecutor(1) as other_thread,
        subprocess.Popen(words, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environ) as process,
    ):
        assert process.stdout
        assert process.stderr
        try:
            errors = other_thread.submit(_pass_on, process.stderr, is_error=True)
            _pass_on(process.stdout, is_error=False)
            errors.result()
            exit_code = process.wait()
        finally:
            process.kill()
    if exit_code in (ssh.FAILED, ssh.NOT_FOUND) or exit_code < 0:
        raise NeoTuiError(f"could not run neo-tui on {member.ssh}, so nothing is known about {member.name}")
    return exit_code
