"""Search by meaning: turning it on and off."""

import typer

app = typer.Typer(help="Optional search by meaning, across languages.", no_args_is_help=True)
