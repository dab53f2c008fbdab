"""Commands that lead to the web page."""

import shlex
import sys
import webbrowser
from json import dumps
from typing import Annotated

import typer

from memex import presence
from memex.auth import sign_in
from memex.cli.common import AsJson
from memex.cli.output import print_json, say, warn
from memex.errors import MemexError
from memex.model import Json
from memex.settings import DATA_DIR, load_settings
from memex.vault import Vault

OnlyPrint = Annotated[
    bool, typer.Option("--print", help="Print the sign-in address instead of opening it.")
]


def open_(only_print: OnlyPrint = False, as_json: AsJson = False) -> None:
    """Open the web page, signed in. The address works once, within ten minutes."""
    settings = load_settings()
    daemon = presence.find_daemon(settings.data_dir)
    if daemon is None:
        raise MemexError(
            "The daemon serves the page, and it is not running. Start it with `memex run` or "
            "`memex service install`, or try `memex demo`."
        )
    if "url" not in daemon:
        causes = " ".join(daemon.get("trouble", {}).values()) or "Try again in a moment."
        raise MemexError(f"The daemon is not listening yet. {causes}")
    with Vault.open(settings) as vault:
        link = sign_in.new_link(vault, daemon["url"])
    if as_json:
        print_json({"ok": True, "url": link})
    elif only_print:
        say(link)
    elif webbrowser.open(link):
        say(f"Sent {daemon['url']} to your browser. If nothing opens, use `memex open --print`.")
    else:
        warn("No browser could be started. Open this address on this computer:")
        say(link)


def _introduce(ready: Json) -> None:
    prefix = f"{DATA_DIR}={shlex.quote(ready['dataDir'])} memex"
    say((f"A demo vault of {ready['items']} invented items is ready.", "bold"))
    say("It captures nothing and fetches nothing. Your own vault is not touched.")
    say("\nOpen the page (the address works once):\n  ", (ready["url"], "cyan"))
    say("\nSearch it, or get a new address, from another terminal:")
    say(f'  {prefix} search "train to Porto"\n  {prefix} open')
    say(f"\nGive it to an assistant, as an MCP entry:\n  {dumps(ready['mcp'])}")
    say("\n", ("Ctrl-C stops the demo and removes its folder.", "dim"))


def demo(only_print: OnlyPrint = False, as_json: AsJson = False) -> None:
    """Try search, the web page and MCP on a small invented vault. It captures nothing."""
    from memex.daemon.demo import run_demo

    def on_ready(ready: Json) -> None:
        if as_json:
            print_json(ready)
            return
        _introduce(ready)
        if sys.stdout.isatty() and not only_print:
            webbrowser.open(ready["url"])

    run_demo(on_ready)
