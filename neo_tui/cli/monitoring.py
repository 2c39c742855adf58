"""Commands that open the monitor."""

import gc
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from neo_tui.cli.options import Invocation, common_options
from neo_tui.cli.output import emit
from neo_tui.config.locate import Deployment
from neo_tui.core.errors import UsageError

_theme_option = click.option("--theme", type=click.Choice(["dark", "light"]), help="Default: dark.")
_ascii_option = click.option("--ascii", "ascii_only", is_flag=True, default=None, help="Draw with ASCII alone.")


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError("the monitor needs a terminal: use `ssh -t`, or `neo-tui status` in a script")


def _open(invocation: Invocation, deployment: Deployment, cleanup: ExitStack, environ: dict[str, str]) -> int:
    # Start-up makes objects that live for ever, so collecting among them is time lost, now and later.
    gc.disable()
    from neo_tui.services.monitor import Monitor

    # Started first, so that the sources are read while Textual loads.
    monitor = Monitor(deployment)
    monitor.start(panes_only=True)
    cleanup.callback(monitor.stop)

    from neo_tui.topics.questions.embedding_process import EmbeddingProcess
    from neo_tui.ui.app import MonitorApp
    from neo_tui.ui.terminal import run_in_terminal

    app = MonitorApp(monitor, invocation.journal(deployment), EmbeddingProcess(invocation.place_arguments, environ))
    gc.freeze()
    gc.enable()
    return run_in_terminal(app, cleanup.close)


@click.command()
@_theme_option
@_ascii_option
@common_options
def watch(invocation: Invocation, theme: str | None, ascii_only: bool | None) -> int:
    """Open the live monitor. This is what `neo-tui` alone does."""
    deployment = invocation.locate(theme=theme, ascii=ascii_only)
    _require_terminal()
    with ExitStack() as cleanup:
        return _open(invocation, deployment, cleanup, dict(os.environ))


@click.command()
@click.option("--dir", "folder", type=click.Path(path_type=Path), help="New or empty. Default: a temporary folder.")
@click.option("--write-only", is_flag=True, help="Write the deployment's history, and exit.")
@_theme_option
@_ascii_option
@common_options
def demo(
    invocation: Invocation, folder: Path | None, write_only: bool, theme: str | None, ascii_only: bool | None
) -> int:
    """Open the monitor on a simulated deployment, in which things go wrong."""
    import shutil
    import tempfile

    from neo_tui.config.locate import locate
    from neo_tui.demo import Demo

    if invocation.place_arguments:
        raise UsageError("the demo has sources of its own; use --dir to say where they go")
    if not write_only:
        _require_terminal()
    with ExitStack() as cleanup:
        if folder is None:
            folder = Path(tempfile.mkdtemp(prefix="neo-demo-"))
            if not write_only:
                cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        root = folder.absolute()
        simulation = Demo(root)
        simulation.write_history(live=not write_only)
        if write_only:
            emit(
                invocation.as_json, {"root": str(root)}, lambda: [f"Wrote a demo. Open it with: neo-tui --root {root}"]
            )
            return 0
        simulation.start()
        cleanup.callback(simulation.stop)
        # Neither variables nor a config file may lead the demo, and its prune key, to a real deployment.
        environ = {name: value for name, value in os.environ.items() if not name.startswith("NEO_")}
        environ["XDG_CONFIG_HOME"] = str(root)
        invocation = replace(invocation, flags=invocation.flags | {"root": str(root)})
        deployment = locate(invocation.flags | {"theme": theme, "ascii": ascii_only}, environ, root)
        return _open(invocation, deployment, cleanup, environ)


COMMANDS = (watch, demo)
