"""Commands that keep things out."""

import sys
from typing import Annotated

import typer

from memex import clock
from memex.cli.common import AsJson, open_vault
from memex.cli.forgetting import agrees_to_forget
from memex.cli.output import conclude, confirm, progress, say
from memex.errors import MemexError
from memex.model import RuleKind
from memex.vault import shapes
from memex.vault.owner import Owner


def pause(
    duration: Annotated[
        list[str] | None, typer.Argument(help="Such as 30m or '2 hours'; else until `resume`.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Stop capturing. What happens meanwhile is not picked up afterwards."""
    with open_vault() as vault:
        until = vault.owner.pause(" ".join(duration or ())).before
    message = f"Paused until {clock.describe(until) if until else '`memex resume`'}."
    conclude({"ok": True, "until": shapes.instant(until), "message": message}, as_json)


def resume(as_json: AsJson = False) -> None:
    """Capture again."""
    with open_vault() as vault:
        message = "Capturing again." if vault.owner.resume() else "Capture was not paused."
    conclude({"ok": True, "message": message}, as_json)


def _ask_about(owner: Owner, pattern: str) -> None:
    with progress("Checking stored items") as advance:
        preview = owner.preview_pattern(pattern, advance)
    for example in preview.examples:
        say(f"  {example}", to_stderr=True)
    if more := preview.count - len(preview.examples):
        say(f"  and {more:,} more", to_stderr=True)
    if preview.count and not confirm(preview.describe()):
        raise MemexError("No rule was added, and nothing was changed. --yes does not ask.")


def _add(owner: Owner, kind: RuleKind, value: str, forget: bool) -> str:
    with progress("Checking stored items") as advance:
        rule = owner.add_rule(kind, value, advance)
    if kind == "pattern":
        return "The pattern now counts as a secret, and stored items have been checked for it."
    message = f"Excluded the {kind} {rule.value}."
    past = owner.preview_rule(rule)
    if not past.count:
        return f"{message} {owner.doubt_about(rule)}"
    if forget or (
        sys.stdin.isatty() and agrees_to_forget(past.examples, past.count, going=past.doomed.items)
    ):
        return f"{message} {owner.forget(past).describe()}"
    return f"{message} Stored items that match: {past.count:,}. Add --forget to erase them."


def exclude(
    app: Annotated[list[str] | None, typer.Option(help="An app or a browser, by name.")] = None,
    domain: Annotated[
        list[str] | None,
        typer.Option(help="A site with its subdomains, or a part of its name: bank."),
    ] = None,
    path: Annotated[list[str] | None, typer.Option(help="A file, a folder or '*.csv'.")] = None,
    pattern: Annotated[
        list[str] | None, typer.Option(help="An RE2 expression to treat as a secret.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take these rules away.")] = False,
    forget: Annotated[
        bool, typer.Option("--forget", "--yes", help="Erase past matches without asking.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Never capture an app, a domain, a path or a pattern. With no option, list the rules."""
    given: dict[RuleKind, list[str] | None] = {
        "app": app,
        "domain": domain,
        "path": path,
        "pattern": pattern,
    }
    if (remove or forget) and not any(given.values()):
        raise typer.BadParameter("say which rule, with --app, --domain, --path or --pattern")
    lines = []
    with open_vault() as vault:
        if pattern and not (remove or forget) and sys.stdin and sys.stdin.isatty():
            for value in pattern:
                _ask_about(vault.owner, value)
        for kind, values in given.items():
            for value in values or ():
                if remove:
                    vault.owner.remove_rule(kind, value)
                lines.append(
                    f"Removed the {kind} rule."
                    if remove
                    else _add(vault.owner, kind, value, forget)
                )
        rules = vault.owner.rules()
    lines = lines or [f"{kind:<8}{value}" for kind, value in rules] or ["Nothing is excluded."]
    listed = [rule._asdict() for rule in rules]
    conclude({"ok": True, "rules": listed, "message": "\n".join(lines)}, as_json)
