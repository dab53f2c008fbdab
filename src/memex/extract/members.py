"""Files inside a file: an archive's members, a message's attachments, a document's chunks."""

import time
from dataclasses import replace

from memex.errors import HoldsSecrets, Unreadable
from memex.extract.draft import Draft
from memex.extract.files import extract_source
from memex.extract.limits import MAX_MEMBER_SECONDS, MAX_NESTING, MAX_OCR_SECONDS
from memex.extract.source import Source
from memex.model import subtype_by_suffix


class Members:
    """Reads each as a file of its own. What cannot be read becomes a gap in `draft`."""

    def __init__(self, source: Source, draft: Draft, container: str) -> None:
        self._source = replace(source, inside=(*source.inside, container))
        self._draft = draft
        seconds = MAX_OCR_SECONDS // 2 if source.thorough else MAX_MEMBER_SECONDS
        self._deadline = time.monotonic() + seconds

    def has_room(self) -> bool:
        if is_late := time.monotonic() > self._deadline:
            self._draft.note_gap("there was no time to read all that is inside it")
        return not is_late and not self._draft.full

    def text(self, name: str, data: bytes) -> str:
        if not data.strip() or not self.has_room():
            return ""
        member = replace(self._source, path=data, name=name, size=len(data))
        if len(member.inside) > MAX_NESTING:
            return self._missed("it is nested too deep")
        try:
            read = extract_source(member, forced=False)
        except HoldsSecrets:
            return self._missed("it is a store of secrets, and was skipped")
        except Unreadable as error:
            return self._missed(str(error))
        except Exception:  # One file that trips its reader must not cost the others.
            return self._missed("it is damaged")
        if member.extension == "pdf" and read.subtype == "text":
            return self._missed("it is damaged")
        self._draft.wants_ocr |= read.wants_ocr
        if read.reason:
            self._missed(read.reason)
        return read.text

    def _missed(self, reason: str) -> str:
        # The member's name is the user's text, so it stays out of the reason.
        self._draft.note_gap(f"a file inside it: {reason}")
        return ""


def is_picture(name: str) -> bool:
    return subtype_by_suffix(name) == "image"
