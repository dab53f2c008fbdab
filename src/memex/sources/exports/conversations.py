"""ChatGPT's and Claude's conversations: the branch that was kept, and who said what."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from memex import clock
from memex.errors import InvalidInput
from memex.model import UPDATED_AT, Json, Record, Sighting
from memex.privacy.files import secret_file_kind
from memex.sources.exports.fields import instant, text

# Whether each is the user. What the system and tools say is left out.
_ROLES = {"user": True, "human": True, "assistant": False, "system": None, "tool": None}
# ChatGPT sets citations and widgets between private-use characters. An entity has a name to show.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*",\\s*"([^"]*)"[^\ue201]*\ue201')
_MARKUP = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]| ?【[\\d:]+†[^】]*】")


class _Turn(NamedTuple):
    speaker: str | None
    at: int | None
    text: str


def _branch(nodes: Json, leaf: str | None, parent_key: str) -> list[Json]:
    """From the first message to this one."""
    path: Json = {}
    while leaf in nodes and leaf not in path:
        path[leaf] = nodes[leaf]
        leaf = nodes[leaf].get(parent_key)
    return list(reversed(path.values()))


def _speaker(role: str, app: str) -> str | None:
    if (name := role.strip().lower()) not in _ROLES:
        raise InvalidInput(f"a message must be from one of {', '.join(_ROLES)}")
    return None if _ROLES[name] is None else "User" if _ROLES[name] else app


def _joined(parts: Iterable[object]) -> str:
    return "\n\n".join(filter(None, map(text, parts)))


def _record(
    app: str,
    address: str,
    chat_id: object,
    title: object,
    turns: list[_Turn],
    span: tuple[int | None, int | None],
) -> Record | None:
    if not (turns := [turn for turn in turns if turn.speaker and turn.text]):
        return None
    began, updated = span
    times = sorted(turn.at for turn in turns if turn.at) or list(filter(None, span))
    if not times:
        raise InvalidInput("it has no date")
    # A day's first message, which stays its first when a later export has more of that day.
    days = {clock.to_local(at).date(): at for at in reversed(times)}
    name = str(chat_id or f"{began or times[0]} {turns[0].text}").encode(errors="replace")
    return Record(
        "note",
        "\n\n".join(f"{turn.speaker}: {turn.text}" for turn in turns),
        [Sighting(at, "edited", app) for at in days.values()],
        subtype="chat",
        title=text(title) or None,
        url=f"{address}{chat_id}" if chat_id else None,
        metadata={
            "noteId": f"{app.lower()}:{hashlib.sha256(name).hexdigest()[:32]}",
            UPDATED_AT: clock.to_iso(max(updated or 0, times[-1])),
        },
    )


def _chatgpt_text(message: Json) -> str:
    content, recipient = message.get("content") or {}, message.get("recipient") or "all"
    parts = [p.get("text") if isinstance(p, dict) else p for p in content.get("parts") or ()]
    said = _joined(parts or [content.get("text")])
    if recipient == "canmore.create_textdoc":  # A canvas.
        with suppress(ValueError, AttributeError):
            return text(json.loads(said).get("content"))
    return _MARKUP.sub("", _ENTITY.sub(r"\1", said)).strip() if recipient == "all" else ""


def _chatgpt_turns(messages: Iterable[Json], app: str) -> Iterator[_Turn]:
    for message in messages:
        speaker = _speaker(message["author"]["role"], app)
        is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if speaker and not is_hidden:
            at = instant(message.get("create_time"), "a message's create_time")
            yield _Turn(speaker, at, _chatgpt_text(message))


def chatgpt(chat: Json, app: str) -> Record | None:
    nodes, leaf = chat.get("mapping") or {}, chat.get("current_node")
    if leaf not in nodes:
        ends = nodes.keys() - {node.get("parent") for node in nodes.values()}
        times = {end: (nodes[end].get("message") or {}).get("create_time") or 0 for end in ends}
        leaf = max(sorted(ends), key=times.__getitem__, default=None)
    branch = _branch(nodes, leaf, "parent")
    turns = list(_chatgpt_turns((node["message"] for node in branch if node.get("message")), app))
    began, updated = (instant(chat.get(name), name) for name in ("create_time", "update_time"))
    chat_id, title = chat.get("conversation_id") or chat.get("id"), chat.get("title")
    return _record(app, "https://chatgpt.com/c/", chat_id, title, turns, (began, updated))


def _claude_block(block: Json) -> object:
    """What it said, or an artifact or a file that it wrote. Not its thinking, nor its searches."""
    if block.get("type") == "tool_use" and block.get("name") in ("artifacts", "create_file"):
        written = block.get("input") or {}
        return written.get("content") or written.get("file_text") or written.get("new_str")
    return None if block.get("type") in ("thinking", "tool_result") else block.get("text")


def _claude_turn(message: Json, app: str) -> _Turn:
    blocks = message.get("content") or ()
    # Where there are blocks of thinking or of tools, `text` has their placeholders too.
    is_plain = all(block.get("type") == "text" for block in blocks)
    parts = [_joined(map(_claude_block, blocks)) or (is_plain and message.get("text"))]
    for file in message.get("attachments") or ():
        name, content = text(file.get("file_name")), text(file.get("extracted_content"))
        if content and not secret_file_kind(name, content):
            parts.append(f"[Attached: {name or 'text'}]\n{content}")
    at = instant(message.get("created_at"), "a message's created_at")
    return _Turn(_speaker(message["sender"], app), at, _joined(parts))


def claude(chat: Json, app: str) -> Record | None:
    messages = chat.get("chat_messages") or []
    nodes = {message["uuid"]: message for message in messages if message.get("uuid")}
    # Older exports do not say which message answers which.
    if any(message.get("parent_message_uuid") in nodes for message in messages):
        leaf = chat.get("current_leaf_message_uuid")
        newest = max(reversed(messages), key=lambda message: text(message.get("created_at")))
        messages = _branch(nodes, leaf if leaf in nodes else newest["uuid"], "parent_message_uuid")
    turns = [_claude_turn(message, app) for message in messages]
    began, updated = (instant(chat.get(name), name) for name in ("created_at", "updated_at"))
    chat_id, title = chat.get("uuid"), chat.get("name")
    return _record(app, "https://claude.ai/chat/", chat_id, title, turns, (began, updated))
