"""The list of commands. A command's module is only imported when it is used."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from memex import __version__, sqlite_package
from memex.cli.output import fail
from memex.errors import MemexError

# For each heading of the help: each command, as "module:name" under memex.cli. The name is a
# function or, for a command with subcommands, a Typer.
COMMANDS = {
    "Find": {
        "search": "finding:search",
        "recent": "finding:recent",
        "show": "finding:show",
        "timeline": "finding:timeline",
        "digest": "finding:digest",
    },
    "Keep": {
        "add": "keeping:add",
        "read": "keeping:read",
        "sync": "keeping:sync",
        "import": "transfer:import_",
        "export": "transfer:export",
        "backup": "transfer:backup",
    },
    "Forget and control": {
        "forget": "forgetting:forget",
        "purge": "forgetting:purge",
        "pause": "controls:pause",
        "resume": "controls:resume",
        "exclude": "controls:exclude",
        "encrypt": "encryption:encrypt",
        "decrypt": "encryption:decrypt",
        "unlock": "encryption:unlock",
    },
    "Run": {
        "run": "running:run",
        "stop": "running:stop",
        "mcp": "running:mcp",
        "status": "running:status",
        "config": "config:app",
        "open": "page:open_",
        "demo": "page:demo",
        "semantic": "semantic:app",
    },
    "Set up": {
        "setup": "setup:setup",
        "connect": "connect:connect",
        "extension": "extension:extension",
        "service": "service:app",
        "doctor": "doctor:doctor",
    },
    "Reach it from elsewhere": {
        "keys": "keys:app",
        "access": "keys:access",
        "approve": "keys:approve",
        "tunnel": "tunnel:tunnel",
        "phone": "phone:phone",
    },
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"memex {__version__}")
        raise typer.Exit


def _memex(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """A local, private memory of what you read, copied and saved."""


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        callback=_memex,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for heading, commands in COMMANDS.items():
        for name, place in commands.items():
            if only in (None, name):
                module, _, attribute = place.partition(":")
                command = getattr(import_module(f"memex.cli.{module}"), attribute)
                if isinstance(command, typer.Typer):
                    app.add_typer(command, name=name, rich_help_panel=heading)
                else:
                    app.command(name, rich_help_panel=heading)(command)
    return app


def run(arguments: Sequence[str]) -> None:
    if arguments and arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    first = arguments[0] if arguments else None
    is_known = any(first in commands for commands in COMMANDS.values())
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="replace")
    try:
        build_app(first if is_known else None)(list(arguments), prog_name="memex")
    except MemexError as error:
        fail(str(error), as_json="--json" in arguments)
    except (ImportError, AttributeError):
        if sqlite_package.is_usable():
            raise
        cause = "Memex's SQLite package is missing or incomplete. The vault is unharmed."
        fail(f"{cause} {sqlite_package.repair_advice()}", as_json="--json" in arguments)
    except BrokenPipeError:
        # Whoever was reading, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
