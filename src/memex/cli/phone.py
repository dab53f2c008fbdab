"""The `phone` command."""

import sys
from typing import Annotated

import segno
import typer

from memex.auth import keys
from memex.auth.phone import ANDROID_STEPS, invite, ios_steps
from memex.cli.common import AsJson, open_vault
from memex.cli.output import print_json, say, warn
from memex.http.phone import obstacles


def _say_steps(heading: str, steps: list[str]) -> None:
    say((heading, "bold"))
    for number, step in enumerate(steps, 1):
        say(f"  {number}. {step}")


def _draw_code(address: str) -> None:
    code = segno.make_qr(address)
    # White on black whatever the theme: a camera cannot be counted on to read an inverted code.
    on, off = ("\x1b[97;40m", "\x1b[0m") if sys.stdout.isatty() else ("", "")
    rows = [list(row) for row in code.matrix_iter()]
    rows.append([0] * len(rows[0]))
    for upper, lower in zip(rows[::2], rows[1::2], strict=True):
        print(on + "".join("█▄▀ "[a + 2 * b] for a, b in zip(upper, lower, strict=True)) + off)


def phone(
    url: Annotated[str | None, typer.Option(help="The vault's public address.")] = None,
    name: Annotated[
        str | None, typer.Option(help="The key's name.", show_default="phone, or iphone")
    ] = None,
    ios: Annotated[bool, typer.Option("--ios", help="Print a key for iOS Shortcuts.")] = False,
    as_json: AsJson = False,
) -> None:
    """Set up a phone's share sheet, with a key that can save and nothing else."""
    with open_vault() as vault:
        name, url, address, token = invite(vault, url, name, ios=ios)
        warnings = obstacles(vault.settings, url)
    on_ios = ios_steps(url, token)
    if as_json:
        android = {
            "setupUrl": address,
            "expiresInSeconds": 60 * keys.PICKUP_MINUTES,
            "android": ANDROID_STEPS,
        }
        reply = {"ok": True, "name": name, "url": url, "ios": on_ios, "warnings": warnings}
        print_json(reply | ({"key": token} if ios else android))
        return
    if not ios:
        _draw_code(address)
        say((address, "cyan"))
        say(f"This address works once, within {keys.PICKUP_MINUTES} minutes.")
        _say_steps("Android", ANDROID_STEPS)
    _say_steps("iPhone and iPad", on_ios)
    say(f"The key is named {name}, and replaces any earlier one of that name. It can only save.")
    for warning in warnings:
        warn(warning)
