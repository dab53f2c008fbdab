"""The `connect` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memex.cli.common import AsJson
from memex.cli.output import ask, conclude, print_json, say
from memex.desktop import assistants
from memex.desktop.assistants import CLIENTS, Change, Client
from memex.errors import MemexError
from memex.settings import find_data_dir


def _check_client(name: str | None) -> str | None:
    if name is not None and name not in CLIENTS:
        raise typer.BadParameter(
            f"use one of {', '.join(CLIENTS)}; for a hosted assistant, `memex tunnel`"
        )
    return name


def _backup_note(change: Change) -> str:
    return f" The file as it was: {change.backup}" if change.backup else ""


def ask_to_quit(client: Client) -> None:
    """Whatever the answer, the file is written; a client that still runs then gets a warning."""
    if client.may_undo_edits():
        ask(f"{client.title} can undo a change made while it runs. Quit it, then press Enter.")


def _undo_warning(client: Client, change: Change, command: str) -> str:
    if not (change.changed and client.may_undo_edits()):
        return ""
    return (
        f" {client.title} is running, and may undo this: quit it, run `{command}` again, "
        "and only then open it."
    )


def describe_connection(client: Client, change: Change) -> str:
    if not change.changed:
        return f"{client.title} is already connected, in {change.file}."
    warning = _undo_warning(client, change, f"memex connect {client.name}")
    message = f"Added Memex to {change.file}.{warning or f' Restart {client.title} to use it.'}"
    if change.removed:
        message += f" It replaces the TypeScript Memex's entry ({', '.join(change.removed)})."
    return message + _backup_note(change)


def connect_and_describe(client: Client, data_dir: Path) -> tuple[Change, str]:
    remarks = list(assistants.remarks(client, data_dir))
    change = assistants.connect(client, data_dir)
    return change, " ".join([describe_connection(client, change), *remarks])


def _describe_removal(change: Change) -> str:
    if not change.changed:
        return f"{change.file} has no entry for Memex."
    return f"Removed Memex from {change.file}.{_backup_note(change)}"


def _list_clients(data_dir: Path, as_json: bool) -> None:
    rows = []
    for client in CLIENTS.values():
        state: str
        try:
            state = assistants.standing(client, data_dir)
        except MemexError:
            state = "unreadable"
        rows.append({"client": client.name, "state": state, "file": str(client.find_file())})
    if as_json:
        print_json({"ok": True, "clients": rows})
        return
    for row in rows:
        say(f"{row['client']:<16}{row['state']:<17}", (row["file"], "dim"))


def connect(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[CLIENT]",
            help=f"One of {', '.join(CLIENTS)}. Without it, they are listed.",
            callback=_check_client,
            autocompletion=lambda: list(CLIENTS),
        ),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take Memex out again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add Memex to an assistant's MCP servers, keeping the rest of its settings."""
    if name is None:
        if remove:
            raise typer.BadParameter("say which client", param_hint="--remove")
        _list_clients(find_data_dir(), as_json)
        return
    client = CLIENTS[name]
    if sys.stdin and sys.stdin.isatty() and not as_json:
        ask_to_quit(client)
    if remove:
        message = _describe_removal(change := assistants.disconnect(client))
        message += _undo_warning(client, change, f"memex connect {name} --remove")
    else:
        change, message = connect_and_describe(client, find_data_dir())
    reply = {
        "ok": True,
        "client": name,
        "file": str(change.file),
        "changed": change.changed,
        "backup": str(change.backup) if change.backup else None,
        "message": message,
    }
    conclude(reply, as_json)
