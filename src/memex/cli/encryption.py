"""Commands that encrypt, decrypt and unlock the data folder."""

import shlex
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from memex import presence
from memex.cli.common import AsJson, Yes, open_vault
from memex.cli.output import conclude, confirm, progress, say, warn
from memex.encryption.key import PHRASE_WORDS, words_in
from memex.encryption.unlocking import KEY_COMMAND, is_encrypted
from memex.errors import MemexError, NotFound
from memex.model import Json
from memex.settings import Settings, load_settings, read_env_file
from memex.vault import Vault, conversion

_BEFORE_ENCRYPTING = """\
This encrypts the vault in {data_dir}: the database, pictures, waiting uploads and Memex's keys.
{keeping}
Pictures then have no readable blobUri: programs get them from GET /picture or get_asset_by_id."""
_IN_KEYCHAIN = "Its key goes into the system's keychain, and you get a recovery phrase, once."
_UNDER_PASSPHRASE = (
    f"Its key is locked with the passphrase from {KEY_COMMAND}. Lose that, and it is lost."
)
_BEFORE_DECRYPTING = "This leaves the vault in {data_dir} readable by any program or backup."
_WORDS_IN_A_LINE = 6
_MAX_PHRASE_CHARS = 2000
_RESUME_SECONDS = 20


def _agree(vault: Vault, what: str, verb: str, yes: bool) -> None:
    conversion.require_possible(vault.database)
    needed = conversion.room_needed(vault.database) / 1e6
    say(what, to_stderr=True)
    say(f"It needs up to {needed:,.1f} MB of free space. Capture stops meanwhile.", to_stderr=True)
    if not (yes or confirm(f"{verb} it?")):
        raise MemexError("Nothing was changed.")


@contextmanager
def _telling_of_ctrl_c() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        warn("Stopped. The vault is as it was.")
        raise


def _show_phrase(phrase: str) -> None:
    words = phrase.split()
    say("\nWrite down this recovery phrase and keep it away from this machine. It is shown once,")
    say("and without the keychain nothing else opens the vault or its backups.\n")
    for start in range(0, len(words), _WORDS_IN_A_LINE):
        say(("    " + " ".join(words[start : start + _WORDS_IN_A_LINE]), "bold"))
    say()


def _daemon_afterwards(data_dir: Path, before: Json | None) -> Iterator[str]:
    if not before:
        return
    if not before.get("restarts"):
        yield "The daemon was stopped. Start it with `memex service install` or `memex run`."
        return
    deadline = time.monotonic() + _RESUME_SECONDS
    # The conversion is done, and Ctrl-C must not cut off its report: that may hold the phrase.
    with suppress(KeyboardInterrupt):
        while time.monotonic() < deadline:
            daemon = presence.find_daemon(data_dir) or {}
            trouble = daemon.get("trouble", {})
            if daemon.get("waiting") == "key" and "Vault" in trouble and is_encrypted(data_dir):
                yield f"The daemon is waiting, and captures nothing. {trouble['Vault']}"
                return
            if "url" in daemon or (trouble and "Vault" not in trouble):
                yield "The daemon is capturing again."
                return
            time.sleep(0.05)
    yield "The daemon has not resumed yet; `memex status` says why."


def _about_the_command(settings: Settings) -> Iterator[str]:
    if not (command := settings.key_command):
        return
    if read_env_file(settings.env_file).get(KEY_COMMAND) != command:
        yield (
            f"Only this shell sets {KEY_COMMAND}. The service and assistants need it too: "
            f"`memex config set {KEY_COMMAND} COMMAND`."
        )
    if conversion.gives_passphrase_away(settings):
        yield conversion.GIVEN_AWAY


def encrypt_and_describe(vault: Vault, *, as_json: bool = False) -> Json:
    data_dir, reply = vault.settings.data_dir, {"ok": True, "encrypted": True}
    daemon, copies = presence.find_daemon(data_dir), conversion.plain_leftovers(vault.database)
    theirs = [str(data_dir / name) for name in vault.status()["leftovers"]]
    phrases: list[str] = []
    show = phrases.append if as_json else _show_phrase
    with _telling_of_ctrl_c():
        conversion.encrypt(vault.database, vault.settings, show_phrase=show, progress=progress)
    lines = ["The vault is encrypted.", *_about_the_command(vault.settings)]
    lines += _daemon_afterwards(data_dir, daemon)
    lines.append("Backups and exports from before are still plain, your system's backups too.")
    if copies:
        lines.append(f"Delete these plain copies once you have a new backup: {_listed(copies)}")
    if theirs:
        lines.append(f"The TypeScript Memex's files are plain, with its text: {_listed(theirs)}")
    found: Json = {"plainCopies": [*map(str, copies), *theirs], "message": "\n".join(lines)}
    return reply | found | ({"recoveryPhrase": phrases[0]} if phrases else {})


def _listed(paths: list[Path] | list[str]) -> str:
    return shlex.join(map(str, paths))


def _already(state: str, encrypted: bool) -> Json:
    return {
        "ok": True,
        "encrypted": encrypted,
        "message": f"The vault is {state}. Nothing changed.",
    }


def encrypt(yes: Yes = False, as_json: AsJson = False) -> None:
    """Encrypt the data folder, so that a copy of it reveals nothing."""
    with open_vault() as vault:
        if vault.database.key:
            conclude(_already("already encrypted", True), as_json)
            return
        settings = vault.settings
        keeping = _UNDER_PASSPHRASE if settings.key_command else _IN_KEYCHAIN
        what = _BEFORE_ENCRYPTING.format(data_dir=settings.data_dir, keeping=keeping)
        _agree(vault, what, "Encrypt", yes)
        conclude(encrypt_and_describe(vault, as_json=as_json), as_json)


def decrypt(yes: Yes = False, as_json: AsJson = False) -> None:
    """Make the data folder plain again."""
    with open_vault() as vault:
        if not vault.database.key:
            conclude(_already("not encrypted", False), as_json)
            return
        data_dir = vault.settings.data_dir
        _agree(vault, _BEFORE_DECRYPTING.format(data_dir=data_dir), "Decrypt", yes)
        daemon = presence.find_daemon(data_dir)
        with _telling_of_ctrl_c():
            conversion.decrypt(vault.database, progress=progress)
    lines = ["The vault is plain. Encrypted backups stay so, and still need their key."]
    lines += _daemon_afterwards(data_dir, daemon)
    conclude({"ok": True, "encrypted": False, "message": "\n".join(lines)}, as_json)


def _opens_without_phrase(data_dir: Path, command: str | None) -> bool:
    """At a terminal, the keychain may only need its own password."""
    with suppress(MemexError):
        if not command:
            from memex.encryption import keychain

            keychain.unlock()
        return conversion.has_own_key(data_dir, command)
    return False


def unlock(
    folder: Annotated[
        Path | None, typer.Argument(help="A backup; the data folder, if not given.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Open an encrypted vault on this machine, with its recovery phrase on standard input."""
    settings = load_settings(sealed=False)
    data_dir = folder.expanduser().absolute() if folder else settings.data_dir
    command, is_typed = settings.key_command, sys.stdin.isatty()
    if not conversion.key_ids(data_dir):
        raise NotFound(
            f"There is no encrypted vault in {data_dir}. Put the vault or its backup there, "
            "or name its folder: `memex unlock FOLDER`."
        )
    if is_typed and _opens_without_phrase(data_dir, command):
        message = "The vault opens on this machine; no phrase is needed."
    else:
        phrase = _typed_phrase() if is_typed else sys.stdin.read(_MAX_PHRASE_CHARS)
        conversion.unlock(data_dir, phrase, command)
        kept = f"locked with the passphrase from {KEY_COMMAND}" if command else "in the keychain"
        message = f"The vault in {data_dir} is unlocked: its key is now {kept}."
    presence.wake_daemon(data_dir)
    conclude({"ok": True, "message": message}, as_json)


def _typed_phrase() -> str:
    """It was shown on several lines, and may be pasted so."""
    with _unechoed():
        warn("Type or paste the recovery phrase. It is not shown; an empty line ends it early.")
        phrase = ""
        while len(words_in(phrase)) < PHRASE_WORDS and (line := sys.stdin.readline()).strip():
            phrase += line
    return phrase


@contextmanager
def _unechoed() -> Iterator[None]:
    before = termios.tcgetattr(sys.stdin)
    quiet = [*before[:3], before[3] & ~termios.ECHO, *before[4:]]
    termios.tcsetattr(sys.stdin, termios.TCSADRAIN, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
