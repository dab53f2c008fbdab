"""The `extension` command."""

from pathlib import Path
from typing import Annotated

import typer

from memex import presence
from memex.cli.common import AsJson
from memex.cli.output import conclude
from memex.errors import MemexError
from memex.extension import packages, pairing
from memex.model import Json
from memex.settings import Settings, load_settings


def write_extension(settings: Settings) -> Json:
    folder = packages.write_for(settings)
    ways = packages.ways_to_load(settings.data_dir)
    paragraphs = [
        "The extension is written, and paired with this vault. To load it:",
        *("\n  ".join([way.browsers, *way.steps, way.path]) for way in ways),
        "Safari has no extension. `memex status` says when each browser last delivered a page.",
    ]
    xpi = settings.data_dir / packages.XPI
    return {"folder": str(folder), "xpi": str(xpi), "message": "\n\n".join(paragraphs)}


def _offer_code(settings: Settings) -> Json:
    if not (port := presence.daemon_fact(settings.data_dir, "port")):
        raise MemexError("Memex is not running, so nothing can pair with it. Start `memex run`.")
    packages.write_paired(settings.data_dir, port)
    code = pairing.offer_code(settings.data_dir, port)
    message = (
        f"Type this into the extension's popup: {code}\n"
        f"It works once, within {pairing.CODE_MINUTES} minutes."
    )
    return {"code": code, "expiresInSeconds": 60 * pairing.CODE_MINUTES, "message": message}


def extension(
    pair: Annotated[
        bool, typer.Option("--pair", help="Print a code that pairs a store's package.")
    ] = False,
    package: Annotated[
        Path | None, typer.Option(help="Build the stores' packages, with no key, in this folder.")
    ] = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Delete it and its key, which unpairs every browser.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the browser extension, which remembers the text of the pages that you read."""
    if pair + remove + (package is not None) > 1:
        raise typer.BadParameter("give only one of --pair, --package and --remove")
    settings = load_settings(sealed=False)
    if pair:
        reply = _offer_code(settings)
    elif package:
        paths = [str(path) for path in packages.write_for_stores(package.expanduser().absolute())]
        reply = {"packages": paths, "message": "\n".join(paths)}
    elif remove:
        packages.remove(settings.data_dir)
        reply = {"message": "The extension and its key are deleted. Remove it from your browsers."}
    else:
        reply = write_extension(settings)
    conclude({"ok": True} | reply, as_json)
