"""The `service` command."""

import typer

from memex.cli.common import AsJson
from memex.cli.output import conclude
from memex.desktop.services import NoServiceManager, control
from memex.errors import MemexError
from memex.settings import load_settings

app = typer.Typer(help="Start Memex at login, and again after a crash.", no_args_is_help=True)

RUN_IT_YOURSELF = "Start `memex run` yourself, for example from your desktop's autostart."


@app.command()
def install(as_json: AsJson = False) -> None:
    """Install the launchd agent or systemd user unit, and start or restart it."""
    try:
        message = control.install(load_settings(sealed=False).data_dir)
    except NoServiceManager as error:
        raise MemexError(f"{error} Nothing was installed. {RUN_IT_YOURSELF}") from None
    conclude({"ok": True, "message": message} | control.status(), as_json)


@app.command()
def uninstall(as_json: AsJson = False) -> None:
    """Stop the service and remove it. The vault stays."""
    conclude({"ok": True, "message": control.uninstall()}, as_json)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the service is installed and running."""
    state = control.status()
    if not state["installed"]:
        obstacle = control.obstacle()
        advice = (
            f"{obstacle} {RUN_IT_YOURSELF}" if obstacle else "`memex service install` does that."
        )
        message = f"The service is not installed. {advice}"
    elif state["running"]:
        message = f"Running (process {state['pid']}) for {state['dataDir']}, from {state['file']}."
    else:
        message = f"Installed as {state['file']}, but not running. `memex doctor` says why."
    if state["running"] and state["throttled"]:
        message += f" {control.THROTTLED} Run `memex service install` again."
    conclude({"ok": True, "message": message} | state, as_json)
