"""The `setup` command. It asks everything first, so that stopping halfway changes nothing."""

import os
import shlex
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memex import presence
from memex.cli.common import Yes, open_vault
from memex.cli.connect import ask_to_quit, connect_and_describe
from memex.cli.encryption import encrypt_and_describe
from memex.cli.extension import write_extension
from memex.cli.output import ask, is_typing, progress, say, warn
from memex.cli.service import RUN_IT_YOURSELF
from memex.desktop import folders
from memex.desktop.assistants import CLIENTS, Client
from memex.desktop.browsers import detect_profiles
from memex.desktop.permissions import holder_name
from memex.desktop.services import control, original
from memex.desktop.services.launchd import LaunchAgent
from memex.encryption import keychain
from memex.encryption.unlocking import KEY_COMMAND, is_encrypted
from memex.errors import InvalidInput, MemexError
from memex.settings import Settings, load_settings, save_setting, with_api_key
from memex.sources import SOURCES, Switch, source_of
from memex.vault import Vault, preferences
from memex.vault.syncing import worth_telling

_LINKS = Switch("OMNICONTEXT_FETCH_LINKS", "links", "Fetch the links you copy or share", on=True)
_VISITS = Switch(
    "OMNICONTEXT_FETCH_VISITED",
    "visits",
    "Also fetch the pages you visit, to search their text (each site gets a second request for the "
    "address, without cookies; mail, bank, health and account pages are skipped)",
    on=True,
)
_SWITCHES = [*dict.fromkeys(source.switch for source in SOURCES), _LINKS]
_PARTS = [
    *(switch.part for switch in (*_SWITCHES, _VISITS)),
    "extension",
    "assistants",
    "service",
    "encryption",
]
Part = StrEnum("Part", _PARTS)  # type: ignore[misc]

_INTRODUCTION = """\
Memex keeps what you copy, screenshot, download, note and visit in one private
folder on this machine: {data_dir}
It leaves out the passwords and keys that it recognises.

What leaves this machine:
  - A site sees the request when a link, or a page you visited, is fetched.
  - What a connected assistant looks up goes to that assistant's provider.
  - Nothing else, unless you turn on remote access or search by meaning.
"""
_ENCRYPTION = """\
Encryption makes a copied or backed-up folder useless without its key, which the
system's keychain holds. You get a recovery phrase to write down. Programs can
then get pictures only through Memex, and not as files (their blobUri)."""
_MEANING = """\
Search by meaning also finds what was put in other words or another language. It
needs Memex's `semantic` extra and a model that runs on this machine: Settings in
`memex open`, or `memex semantic on`, tells you how.
"""
_DIALOGS = """
macOS will now ask whether "{name}" may use your folders, Notes or the clipboard.
That is the program that runs Memex, so choose Allow. If Memex does not start at
login, the dialogs name your terminal instead.
"""
# Time to find such a dialog and answer it.
_DIALOG_SECONDS = 60
# How long a sync is waited for; less for folders, whose files are slow. The daemon does the rest.
_SYNC_SECONDS, _FOLDER_SECONDS = 60, 10


@dataclass
class _Plan:
    old_agent: LaunchAgent | None = None
    old_settings: dict[str, str] = field(default_factory=dict)
    switches: dict[Switch, bool] = field(default_factory=dict)
    clients: list[Client] = field(default_factory=list)
    service: bool = False
    failures: int = 0
    extension: bool = False
    encrypt: bool = False
    notes_folder: Path | None = None

    @contextmanager
    def step(self) -> Iterator[None]:
        """One that fails is reported, and the others still happen."""
        try:
            yield
        except MemexError as error:
            self.failures += 1
            warn(str(error))


def _ask(question: str, default: bool) -> bool:
    while True:
        if (answer := ask(f"{question}? [{'Y/n' if default else 'y/N'}]")) is None:
            raise MemexError("No answer came, so nothing was changed. --yes asks nothing.")
        if answer in ("", "y", "yes", "n", "no"):
            return answer.startswith("y") if answer else default


def _offer_encryption(settings: Settings) -> bool:
    """No answer is a no, so that a script which answers the other questions keeps working."""
    if not (settings.key_command or keychain.is_present()):
        say(f"There is no keychain here. To encrypt the vault, set {KEY_COMMAND} first.")
        return False
    say(_ENCRYPTION)
    return ask("Encrypt the vault? [y/N]") in ("y", "yes")


def _unquoted(answer: str) -> str:
    """A terminal quotes the path of a folder that is dropped on it."""
    with suppress(ValueError):
        if not os.path.lexists(answer) and len(words := shlex.split(answer)) == 1:
            return words[0]
    return answer


def _ask_for_notes_folder() -> Path | None:
    """A script that answers only the other questions may leave it nothing, or a yes or a no."""
    while True:
        answer = ask(
            "A folder of Markdown notes to read, such as an Obsidian vault? [none]", as_typed=True
        )
        if not answer or answer.lower() in ("n", "no", "none"):
            return None
        if answer.lower() in ("y", "yes"):
            say("No folder was named. Its path is wanted, such as ~/Documents/Notes.")
        else:
            try:
                return preferences.notes_folder(_unquoted(answer))
            except InvalidInput as error:
                warn(str(error))
        if not is_typing():
            return None


def _has_service_manager() -> bool:
    if obstacle := control.obstacle():
        say(f"{obstacle} So Memex cannot be started at login.")
    return not obstacle


def _make_plan(settings: Settings, yes: bool, without: Sequence[str]) -> _Plan:
    def wanted(question: str, part: str | None = None, default: bool = True) -> bool:
        if not (yes or part in without):
            return _ask(question, default)
        answer = default and part not in without
        say(f"{question}: {'yes' if answer else 'no'}")
        return answer

    plan = _Plan()
    if agent := original.find_agent():
        if wanted("Stop the TypeScript Memex, which starts at login", "service"):
            plan.old_agent = agent
        with plan.step():
            old = original.settings_of(agent)
            if old and wanted("Take over its settings, so that your phone's key keeps working"):
                plan.old_settings = old
    values = settings.shown()
    for switch in _SWITCHES:
        is_on = values[switch.setting] == switch.on
        was_off = plan.old_settings.get(switch.setting) == str(int(not switch.on))
        plan.switches[switch] = wanted(switch.question, switch.part, is_on and not was_off)
    if plan.switches[_LINKS] and plan.switches[source_of("history").switch]:
        plan.switches[_VISITS] = wanted(_VISITS.question, _VISITS.part, settings.fetch_visited)
    has_browser = any(profile.browser != "Safari" for profile in detect_profiles())
    if has_browser and plan.switches[source_of("history").switch]:
        question = "Write the browser extension, which remembers the text of pages that you read"
        plan.extension = wanted(question, "extension")
    found = [client for client in CLIENTS.values() if client.is_installed()]
    plan.clients = [c for c in found if wanted(f"Connect {c.title}", "assistants")]
    if not found:
        say("No assistant was found. `memex connect` lists those that Memex knows.")
    plan.service = ("service" in without or _has_service_manager()) and wanted(
        "Start Memex now and at every login", "service"
    )
    if not (yes or "encryption" in without or is_encrypted(settings.data_dir)):
        plan.encrypt = _offer_encryption(settings)
    if not yes:
        for client in plan.clients:
            ask_to_quit(client)
        # Last, so that a script's answers stay with their questions.
        reads_notes = plan.switches[source_of("note").switch]
        if reads_notes and not preferences.is_overridden(preferences.NOTES_DIRS):
            for folder in settings.notes_dirs:
                say(f"Markdown notes are read from {folder}.")
            plan.notes_folder = _ask_for_notes_folder()
    return plan


def _save_switches(plan: _Plan) -> None:
    settings = with_api_key(load_settings())
    values = settings.shown()
    for switch, is_on in plan.switches.items():
        name, value = switch.setting, is_on == switch.on
        if values[name] != value or not is_on:
            save_setting(settings.data_dir, name, str(int(value)))
        if values[name] != value and os.environ.pop(name, ""):
            warn(f"Your shell sets {name} otherwise, and that wins wherever it is set.")


@contextmanager
def _counting(vault: Vault, what: str) -> Iterator[None]:
    """Shows the vault grow, since it may be the daemon that does the work."""
    done = threading.Event()
    with progress(f"Reading {what}") as advance:

        def count(before: int) -> None:
            while not done.wait(0.5):
                with suppress(MemexError):
                    advance((now := vault.stats()["total"]) - before)
                    before = now

        counter = threading.Thread(target=count, args=(vault.stats()["total"],), daemon=True)
        counter.start()
        try:
            yield
        finally:
            done.set()
            counter.join()


def _first_sync(vault: Vault) -> None:
    say(("\nFirst sync", "bold"))
    at_least = _DIALOG_SECONDS if folders.on_macos() else 0
    for kind in dict.fromkeys(s.type for s in SOURCES[::-1] if s.schedule != "pushed"):
        source = source_of(kind)
        seconds = _FOLDER_SECONDS if source.schedule == "watched" else _SYNC_SECONDS
        try:
            with _counting(vault, source.name.lower()):
                reports = vault.sync(kind, seconds=max(seconds, at_least))
        except MemexError as error:
            warn(f"  {source.name}: {error}")
            continue
        for report in worth_telling(reports):
            say((f"  {report.describe()}", "yellow" if report.state == "failing" else ""))
    pushed = {source.name for source in SOURCES if source.schedule == "pushed"}
    for feed in vault.status()["sources"]:
        if feed["name"] in pushed and feed["state"] != "off" and feed["message"]:
            warn(f"  {feed['name']}: {feed['message']}")
    say(f"Items in the vault: {vault.stats()['total']:,}\n")


def _start(plan: _Plan, settings: Settings) -> None:
    if plan.service:
        with plan.step():
            say(control.install(settings.data_dir))
    elif not presence.apply_settings(settings.data_dir) and presence.find_daemon(settings.data_dir):
        warn("The running daemon keeps its old settings until you restart it.")


def _carry_out(plan: _Plan, settings: Settings) -> None:
    if plan.old_agent:
        with plan.step():
            say(original.retire(plan.old_agent))
    for line in original.take_settings(plan.old_settings, settings.data_dir):
        say(line)
    _save_switches(plan)
    if plan.notes_folder:
        with plan.step():
            preferences.add_notes_folder(settings.data_dir, plan.notes_folder)
    if plan.encrypt:
        with plan.step(), open_vault() as vault:
            say(encrypt_and_describe(vault)["message"])
    for client in plan.clients:
        with plan.step():
            say(connect_and_describe(client, settings.data_dir)[1])
    if folders.on_macos():
        say(_DIALOGS.format(name=holder_name()))
    with open_vault() as vault:
        _start(plan, vault.settings)
        _first_sync(vault)
        if plan.extension:
            with plan.step():
                say(write_extension(vault.settings)["message"] + "\n")


def setup(
    yes: Yes = False,
    without: Annotated[
        list[Part] | None, typer.Option(help="Leave this out. Give it once for each.")
    ] = None,
) -> None:
    """Choose what is captured, connect your assistants, and start Memex at login."""
    settings = load_settings()
    say(_INTRODUCTION.format(data_dir=settings.data_dir))
    plan = _make_plan(settings, yes, without or [])
    _carry_out(plan, settings)
    say(_MEANING)
    if presence.find_daemon(settings.data_dir):
        say("Memex is running. Try `memex open` or `memex search WORDS`; `memex doctor` checks it.")
    else:
        say(f"Memex is not running, so nothing new is captured. {RUN_IT_YOURSELF}")
    if plan.failures:
        raise MemexError(f"Steps that failed: {plan.failures}. The messages above say why.")
