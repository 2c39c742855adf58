"""The `bundle` command."""

import sys
from pathlib import Path
from typing import BinaryIO

import click

from neo_tui.cli.fields import click_parameter
from neo_tui.cli.options import Invocation, common_options
from neo_tui.cli.output import emit, progress_bar, warn
from neo_tui.config.locate import OnAnotherHost
from neo_tui.core.errors import UsageError
from neo_tui.core.text import byte_size
from neo_tui.io.durable import PRIVATE, written_whole
from neo_tui.topics.bundle.export_actions import NOTES, QUESTIONS, SINCE, refuse_unless_free


@click.command(params=[click_parameter(field) for field in (SINCE, QUESTIONS, NOTES)])
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@common_options
def bundle(invocation: Invocation, file: str, since: int, questions: bool, notes: bool) -> None:
    """Write a redacted copy of the evidence as one zip, which a colleague opens with --from. FILE may be -."""
    import shlex

    from neo_tui.cli.remote import fetch_bundle
    from neo_tui.topics.bundle.writing import Wanted, write_bundle

    def write(target: BinaryIO) -> None:
        try:
            deployment = invocation.locate()
        except OnAnotherHost as elsewhere:
            switches = {QUESTIONS.flag: questions, NOTES.flag: notes}
            options = [f"{SINCE.flag}={since}ms", *filter(switches.get, switches)]
            fetch_bundle(elsewhere.member, elsewhere.settings, options, target)
            return
        with progress_bar("Writing") as advance, invocation.context(deployment, advance) as context:
            omissions = write_bundle(context, Wanted(since, questions, notes), target)
        for omission in omissions:
            warn(omission)

    if file == "-":
        if sys.stdout.isatty() or invocation.as_json:
            raise UsageError("a bundle is a zip: name a file, or send it into a pipe without --json")
        write(sys.stdout.buffer)
        return
    refuse_unless_free(path := Path(file).absolute())
    with written_whole(path, PRIVATE) as target:
        write(target)
    size = path.stat().st_size
    said = f"Wrote {byte_size(size)}. Open it with: neo-tui --from {shlex.quote(file)}"
    emit(invocation.as_json, {"path": str(path), "bytes": size}, lambda: [said])


COMMANDS = (bundle,)
