"""Saved mail, and web pages saved in the same form (MHTML)."""

from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart

from memex.extract.draft import Draft, meaningful_title
from memex.extract.markup import markup_text
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.decoding import decode_text

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read(source: Source) -> Extracted:
    message = message_from_bytes(source.head(), EmailMessage, policy=policy.default)
    draft = Draft()
    draft.title = meaningful_title(message["Subject"])
    draft.add("\n".join(f"{name}: {message[name]}" for name in _HEADERS if message[name]))
    body = message.get_body(("plain", "html"))
    if body is not None:
        draft.add(_body_text(body))
    if attachments := [name for part in message.walk() if (name := part.get_filename())]:
        draft.add("Attachments: " + ", ".join(attachments))
    draft.note_gap(source.text_cut)
    return draft.finish("document")


def _body_text(body: MIMEPart) -> str:
    data = body.get_payload(decode=True)
    text = decode_text(data, body.get_content_charset()) if isinstance(data, bytes) else ""
    return markup_text(text) if body.get_content_subtype() == "html" else text
