"""Saved mail, mailboxes (mbox), and web pages saved in the form of mail (MHTML)."""

import mimetypes
import re
from collections.abc import Iterable, Iterator, Mapping
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.message import Message

from memex.extract.draft import Draft, meaningful_title
from memex.extract.markup import markup_text
from memex.extract.members import Members, is_picture
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.decoding import decode_text

HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
# As free text: the parsers of addresses and dates drop, or fail on, what breaks the standard.
_FREE_TEXT = HeaderRegistry(use_default_map=False)
_POLICY = policy.default.clone(header_factory=_FREE_TEXT)
_SEPARATOR = re.compile(rb"^From (?:\S.*\d:\d\d.*|[^\s@]+@\S+ *)\n(?=[\w-]+:)", re.MULTILINE)
# Apple Mail puts the message's length before it, and a property list after it.
_EMLX_LENGTH = re.compile(rb"(\d+) *\n")
_NO_CONTENT = re.compile(r"text/css|.*(javascript|-signature|pgp-keys|applefile)|.*font.*")


def read(source: Source) -> Extracted:
    draft = Draft()
    members = Members(source, draft, "mail")
    messages = list(filter(bytes.strip, _messages(source)))
    for data in messages:
        if not members.has_room():
            break
        try:
            message = message_from_bytes(data.lstrip(), policy=_POLICY)
            draft.extend(_message_blocks(message, members))
        except RecursionError:
            draft.note_gap("a message is nested too deep")
            continue
        if len(messages) == 1:
            draft.title = meaningful_title(_header(message, "Subject"))
    draft.note_gap(source.text_cut)
    return draft.finish("document")


def message_blocks(
    headers: Mapping[str, str], body: str, attachments: list[tuple[str, str]]
) -> Iterator[str]:
    """How any message is written out. An attachment is its name and its text."""
    yield "\n".join(f"{name}: {headers[name]}" for name in HEADERS if headers.get(name))
    yield body
    if names := [name for name, _ in attachments if name]:
        yield "Attachments: " + ", ".join(names)
    yield from (f"{name}\n{text}".strip() for name, text in attachments if text)


def merged(versions: Iterable[str]) -> str:
    """The fullest version of a body, and the paragraphs of the others that say more.

    Versions should say the same, but either may be a stub.
    """
    fullest, *others = sorted(versions, key=lambda text: -len(_words(text))) or [""]
    said = _words(fullest)
    more = (each for text in others for each in text.split("\n\n") if _words(each) - said)
    return joined([fullest, *more])


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, blocks)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _messages(source: Source) -> list[bytes]:
    data = source.head()
    # An editor may have saved it again: as UTF-16, with a byte order mark or other line ends.
    if b"\0" in data[:16]:
        data = source.text().encode()
    if length := _EMLX_LENGTH.match(data):
        data = data[length.end() :][: int(length[1])]
    data = re.sub(rb"\r+\n" if b"\n" in data else rb"\r", b"\n", data)
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    # A stray space would hide the end of the headers, or the encoding that one of them names.
    data = re.sub(rb"(?im)^(content-transfer-encoding: *\S+)?[ \t]+$", rb"\1", data)
    if not _SEPARATOR.match(data):
        return [data]
    return [re.sub(rb"(?m)^>(>*From )", rb"\1", each) for each in _SEPARATOR.split(data)]


def _message_blocks(message: Message, members: Members) -> Iterator[str]:
    attachments: list[tuple[str, str]] = []
    body = _body(message, members, attachments)
    return message_blocks({name: _header(message, name) for name in HEADERS}, body, attachments)


def _header(message: Message, name: str) -> str:
    values = (value for key, value in message.raw_items() if key.lower() == name.lower())
    raw = ", ".join(values).encode("utf-8", "surrogateescape")
    text = raw.decode() if raw.isascii() else decode_text(raw, message.get_content_charset())
    return " ".join(str(_FREE_TEXT(name, " ".join(text.split()))).split())


def _body(part: Message, members: Members, attachments: list[tuple[str, str]]) -> str:
    """The text that a part shows. What is attached to it is added to `attachments`."""
    kind, name = part.get_content_type(), part.get_filename() or ""
    if part.is_multipart():
        children = [each for each in part.get_payload() if isinstance(each, Message)]
        if kind.startswith("message/"):
            attachments += [(name, _enclosed(part, each, members)) for each in children]
            return ""
        texts = [_body(child, members, attachments) for child in children]
        return merged(texts) if kind == "multipart/alternative" else joined(texts)
    if _NO_CONTENT.fullmatch(kind):
        return ""
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    # A multipart whose boundary is missing arrives here whole.
    is_text = kind.startswith(("text/", "multipart/")) and "calendar" not in kind
    if is_text and not name and "card" not in kind:
        return _text(part, data)
    if kind.startswith("image/") or is_picture(name):
        attachments.append((name, ""))
    else:
        called = name or f"attachment{mimetypes.guess_extension(kind) or ''}"
        attachments.append((name, members.text(called, _recoded(part, called, data))))
    return ""


def _recoded(part: Message, name: str, data: bytes) -> bytes:
    """A text file in UTF-8, if the message names its code page, which a reader could only guess."""
    charset = part.get_content_charset() or "utf-8"
    # By its name: some programs label any attachment as text.
    is_text = (mimetypes.guess_type(name)[0] or "").startswith("text/")
    # Latin-1 is what they claim when they do not know.
    if not is_text or re.match(r"utf|(us-)?ascii|iso-8859-1$", charset) or b"\0" in data:
        return data
    return decode_text(data, charset).encode()


def _enclosed(part: Message, message: Message, members: Members) -> str:
    encoding = str(part.get("Content-Transfer-Encoding", "")).strip().lower()
    if encoding == "base64" and not message.keys():
        # Forbidden, but common. The parser has taken the encoded message for a body.
        message["Content-Transfer-Encoding"] = encoding
        if isinstance(data := message.get_payload(decode=True), bytes):
            message = message_from_bytes(data, policy=_POLICY)
    return joined(_message_blocks(message, members))


def _text(part: Message, data: bytes) -> str:
    text = decode_text(data, part.get_content_charset())
    if part.get_content_subtype() == "html":
        return markup_text(text, links=True)
    if str(part.get_param("format")).lower() == "flowed":
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        return re.sub(r"(?<!\n--) \n(?:>+ ?)?(?=.)", space, text)
    return text
