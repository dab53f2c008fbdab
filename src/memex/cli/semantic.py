"""Search by meaning: turning it on and off."""

from pathlib import Path
from typing import Annotated

import typer

from memex.cli.common import AsJson, open_vault
from memex.cli.output import conclude, progress, say, warn
from memex.model import Json
from memex.text.display import counted
from memex.vault import meaning

app = typer.Typer(help="Optional search by meaning, across languages.", no_args_is_help=True)


def _describe(state: Json) -> str:
    if state["starting"]:
        return "Search by meaning is being turned on: the daemon is getting the model."
    if not state["on"]:
        return "Search by meaning is off. `memex semantic on` turns it on."
    if state["trouble"]:
        return f"Search by meaning is on, but not working. {state['trouble']}"
    waiting = f", {state['waiting']:,} waiting" if state["waiting"] else ""
    indexed = f"{counted(state['indexed'], 'passage')} indexed"
    return f"Search by meaning is on, with {state['model']}: {indexed}{waiting}."


@app.command()
def on(
    folder: Annotated[
        Path | None,
        typer.Option("--from", help="Copy the model from this folder, and download nothing."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fetch the model once, index everything, and wait. Run it again to resume."""
    with open_vault() as vault:
        try:
            meaning.turn_on(
                vault, folder, announce=lambda line: say(line, to_stderr=True), progress=progress
            )
        except KeyboardInterrupt:
            warn(
                "Stopped. What was indexed is kept, and `memex semantic on` carries on from there."
            )
            raise
        state = meaning.status(vault)
    conclude(state | {"message": _describe(state)}, as_json)


@app.command()
def off(
    remove_model: Annotated[
        bool, typer.Option("--remove-model", help="Also delete the model's files.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Erase the vectors and search by words alone. The model's files stay, for the next time."""
    with open_vault() as vault:
        erased = meaning.turn_off(vault, remove_model=remove_model)
        state = meaning.status(vault)
    message = f"Search by meaning is off; removed {counted(erased, 'vector')}."
    if state["erasurePending"]:
        message += " Their bytes are erased once another program has finished reading the vault."
    if state["modelFolder"]:
        message += f" The model stays in {state['modelFolder']}; `--remove-model` deletes it."
    conclude(state | {"removed": erased, "message": message}, as_json)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Whether it is on and working, and how much is indexed."""
    with open_vault() as vault:
        state = meaning.status(vault)
    conclude(state | {"message": _describe(state)}, as_json)
