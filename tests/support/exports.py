"""Conversations in the shapes that ChatGPT and Claude export. The user speaks first."""

from memex import clock

# 2026-03-04T12:00:00Z, in seconds.
NOON = 1_772_625_600


def chatgpt_message(role, text, at, **more):
    return {
        "author": {"role": role, "name": None, "metadata": {}},
        "create_time": float(at),
        "update_time": None,
        "content": {"content_type": "text", "parts": [text]},
        "status": "finished_successfully",
        "weight": 1.0,
        "metadata": {},
        "recipient": "all",
    } | more


def chatgpt_chat(title, texts, at=NOON):
    nodes = {
        str(n): {
            "id": str(n),
            "message": chatgpt_message(("user", "assistant")[n % 2], text, at + n),
            "parent": str(n - 1) if n else None,
            "children": [str(n + 1)] if n + 1 < len(texts) else [],
        }
        for n, text in enumerate(texts)
    }
    return {
        "title": title,
        "create_time": float(at),
        "update_time": float(at + len(texts)),
        "mapping": nodes,
        "current_node": str(len(texts) - 1),
        "conversation_id": title,
    }


def claude_chat(title, texts, at=NOON):
    messages = [
        {
            "uuid": f"m{n}",
            "text": "",
            "content": [{"type": "text", "text": text}],
            "sender": ("human", "assistant")[n % 2],
            "created_at": clock.to_iso((at + n) * 1000),
        }
        for n, text in enumerate(texts)
    ]
    began = clock.to_iso(at * 1000)
    return {"uuid": title, "name": title, "created_at": began, "chat_messages": messages}
