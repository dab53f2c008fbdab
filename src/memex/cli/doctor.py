"""The `doctor` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from memex.cli.common import AsJson
from memex.cli.output import conclude, print_json, progress, say
from memex.model import Json
from memex.settings import DATA_DIR, find_data_dir

_MARKS = {
    "ok": ("ok     ", "green"),
    "skipped": ("-      ", "dim"),
    "warning": ("warning", "yellow"),
    "fault": ("FAULT  ", "red"),
}


def _print(report: Json) -> None:
    say((report["system"], "dim"))
    for check in report["checks"]:
        say(_MARKS[check["state"]], " ", (check["name"], "bold"), f": {check['message']}")
        if check["fix"]:
            say("        ", ("Fix: ", "cyan"), check["fix"])
    warned = dict.fromkeys(c["name"] for c in report["checks"] if c["state"] == "warning")
    but = f", but see the warnings above: {', '.join(warned)}" if warned else ""
    say(report.get("error") or f"No faults{but}.")


def _salvage(folder: Path | None, as_json: bool) -> None:
    from memex.doctor.salvage import salvage

    damaged = find_data_dir()
    target = folder.expanduser().absolute() if folder else Path(f"{damaged}-salvaged")
    with progress("Salvaging") as advance:
        saved = salvage(damaged, target, advance)
    quoted = shlex.quote(str(target))
    lines = [
        f"Items copied to {target}: {saved.items:,}. {damaged} was not changed.",
        *saved.losses,
        "Settings and the main key came along. Other keys and search by meaning did not.",
        f"Look at the copy with: {DATA_DIR}={quoted} memex recent",
        "To use it, stop Memex, move the damaged folder away, and give the copy its name.",
    ]
    reply = {"ok": True, "folder": str(target), "items": saved.items, "losses": saved.losses}
    conclude(reply | {"message": "\n".join(lines)}, as_json)


def doctor(
    folder: Annotated[
        Path | None,
        typer.Argument(help="With --salvage, the new data folder; by default beside the old one."),
    ] = None,
    self_test: Annotated[
        bool,
        typer.Option(
            "--self-test", help="Try the real clipboard, OCR and Notes on a scratch vault."
        ),
    ] = False,
    salvage: Annotated[
        bool, typer.Option("--salvage", help="Copy what is readable from a damaged vault.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find what is wrong and say how to fix it. The report is safe to paste."""
    if salvage and self_test:
        raise typer.BadParameter("give --salvage or --self-test, not both")
    if folder and not salvage:
        raise typer.BadParameter("a folder only goes with --salvage")
    if salvage:
        _salvage(folder, as_json)
        return
    from memex.doctor import examine, run_self_test

    with progress("Checking"):
        report = run_self_test() if self_test else examine()
    print_json(report) if as_json else _print(report)
    if not report["ok"]:
        raise typer.Exit(1)
