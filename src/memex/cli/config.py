"""The `config` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from memex import presence
from memex.cli.common import AsJson
from memex.cli.output import conclude, print_json, say
from memex.errors import VaultLocked
from memex.settings import find_data_dir, load_settings, paths_in, save_setting
from memex.vault.status_text import RESTART

app = typer.Typer(invoke_without_command=True)
Name = Annotated[str, typer.Argument(help="A setting's name, such as OMNICONTEXT_PORT.")]


@app.callback()
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the settings, or change one."""
    if context.invoked_subcommand:
        return
    try:
        settings = load_settings()
    except VaultLocked:  # This is where its owner comes to put the key command right.
        settings = load_settings(sealed=False)
    if as_json:
        print_json({"ok": True, "file": str(settings.env_file), "settings": settings.shown()})
        return
    say((f"# From the environment, else from {settings.env_file}", "dim"))
    for name, value in settings.shown().items():
        if isinstance(value, list):
            value = (os.pathsep if name.endswith(("_DIRS", "_FILES")) else ",").join(value)
        say(f"{name}={int(value) if isinstance(value, bool) else '' if value is None else value}")


def applied(data_dir: Path) -> str:
    """Has a running daemon read the settings again, and says how that went."""
    if presence.apply_settings(data_dir):
        return " The daemon has read the new settings."
    if not (daemon := presence.find_daemon(data_dir)):
        return ""
    if daemon.get("restarts"):
        return " The daemon has not taken up the new settings yet: see `memex status`."
    return f" The daemon reads the settings at its next start: {RESTART}"


def _save(name: str, value: str, as_json: bool) -> None:
    save_setting(data_dir := find_data_dir(), name, value)
    message = f"{name} is saved." if value else f"{name} is back at its default."
    if missing := [p for p in paths_in(name, value) if not Path(p).expanduser().exists()]:
        message += f" Not there now: {', '.join(missing)}."
    message += applied(data_dir)
    if os.environ.get(name):
        message += " The environment also sets it, and that wins."
    conclude({"ok": True, "message": message}, as_json)


@app.command("set")
def set_(
    name: Name, value: Annotated[str, typer.Argument(help="Its value.")], as_json: AsJson = False
) -> None:
    """Keep a setting in the data folder's .env."""
    _save(name, value, as_json)


@app.command()
def unset(name: Name, as_json: AsJson = False) -> None:
    """Go back to a setting's default."""
    _save(name, "", as_json)
