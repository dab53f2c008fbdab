"""Printing. Everything passes through here, so that captured text cannot drive the terminal."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NoReturn

import typer

from memex.advance import unwatched
from memex.model import Json
from memex.text.display import harmless

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_ANSWER_COLUMNS = 4

# A stretch of text with its style, or plain text.
Piece = str | tuple[str, str]


def say(*pieces: Piece, to_stderr: bool = False, end: str = "\n") -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")
    line = ""
    for piece in pieces:
        text, style = (piece, "") if isinstance(piece, str) else piece
        text = harmless(text)
        line += f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and coloured else text
    print(line, end=end, file=stream, flush=True)


def warn(message: str) -> None:
    say((message, "yellow"), to_stderr=True)


def print_json(value: Json) -> None:
    # A terminal would act on the control characters that JSON leaves unescaped.
    print(json.dumps(value, ensure_ascii=sys.stdout.isatty()), flush=True)


def fail(message: str, *, as_json: bool = False) -> NoReturn:
    if as_json:
        print_json({"ok": False, "error": message})
    say((message, "red"), to_stderr=True)
    sys.exit(1)


def conclude(reply: Json, as_json: bool) -> None:
    """Print a reply that has a `message` or an `error`, and fail if it is not `ok`."""
    if as_json:
        print_json(reply)
    else:
        say(reply.get("message") or reply["error"], to_stderr=not reply["ok"])
    if not reply["ok"]:
        raise typer.Exit(1)


def is_typing() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty()


def ask(question: str, *, to_stderr: bool = False, as_typed: bool = False) -> str | None:
    """The answer, in lower case unless `as_typed`; None if the input has ended."""
    # A terminal ends the line itself, by echoing the answer.
    is_typed = is_typing()
    if (sys.stderr if to_stderr else sys.stdout).isatty():
        # A terminal would break a long question in the middle of a word.
        width = max(shutil.get_terminal_size().columns - _ANSWER_COLUMNS, 1)
        question = textwrap.fill(question, width, break_long_words=False, break_on_hyphens=False)
    say(question, to_stderr=to_stderr, end=" " if is_typed else "\n")
    line = ""
    try:
        line = sys.stdin.readline() if sys.stdin else ""
    finally:
        if is_typed and not line:  # Ctrl-C or Ctrl-D.
            say(to_stderr=to_stderr)
    return (line if as_typed else line.lower()).strip() if line else None


def confirm(question: str) -> bool:
    """No answer, as from a script, is a no."""
    return ask(f"{question} [y/N]", to_stderr=True) in ("y", "yes")


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and nothing elsewhere. Call what it gives with each step's size."""
    if not sys.stderr.isatty():
        yield unwatched
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    done = "{task.completed:,.0f}" if total is None else "{task.percentage:.0f}%"
    columns = TextColumn(description), BarColumn(), TextColumn(done), TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)


def announced_progress(
    description: str, total: int
) -> AbstractContextManager[Callable[[float], None]]:
    """For work that the user did not ask for, which a log or a pipe should hear of too."""
    warn(f"{description} ({total:,} items)...")
    return progress(description, total)
