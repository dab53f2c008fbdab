"""Find the pages of a PDF whose words are pixels, and read them within a budget."""

import math
import time

import pypdfium2 as pdfium

from memex.extract.draft import NOT_READ_YET, Draft, past_ocr_limit
from memex.extract.limits import MAX_OCR_PAGES, MAX_OCR_SECONDS, MAX_SCAN_PIXELS

# A scan may carry a little real text: a stamp, a page number, the scanning app's name.
_STAMP_CHARS = 200
_SCAN_COVERAGE = 0.4
_OUTLINED_TEXT_PATHS = 20
_RENDER_PIXELS = 5_000_000
_MAX_SCALE = 300 / 72


def needs_ocr(page: pdfium.PdfPage, text: str) -> bool:
    if len(text) > _STAMP_CHARS:
        return False
    pictures = _pictures(page)
    if not text.strip():
        paths = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_PATH])
        return bool(pictures) or sum(1 for _ in paths) >= _OUTLINED_TEXT_PATHS
    bounds = (picture.get_bounds() for picture in pictures)
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered >= _SCAN_COVERAGE * math.prod(page.get_size()))


class Scanner:
    """Reads pages by OCR, and notes in `draft` whatever it leaves unread."""

    def __init__(self, draft: Draft, *, enabled: bool) -> None:
        self._draft = draft
        self._enabled = enabled
        self._pages_read = 0
        self._deadline = time.monotonic() + MAX_OCR_SECONDS
        self.put_off = False

    def complete(self, page: pdfium.PdfPage, text: str) -> str:
        """The page's `text`, and after it whatever else the page shows."""
        if obstacle := self._obstacle(page):
            self.put_off = not self._enabled
            self._draft.note_gap(obstacle)
            return text

        from memex.extract.ocr.engine import recognise
        from memex.extract.ocr.layout import reading_order, transcript

        scale = min(_MAX_SCALE, math.sqrt(_RENDER_PIXELS / max(1, math.prod(page.get_size()))))
        reading = recognise(page.render(scale, may_draw_forms=False).to_pil().convert("RGB"))
        self._pages_read += 1
        self._draft.note_gap(reading.gap)
        known = {"".join(line.split()) for line in text.splitlines()} - {""}
        lines = [line for line in reading.lines if "".join(line.text.split()) not in known]
        return f"{text}\n\n{transcript(reading_order(lines)).text}".strip()

    def _obstacle(self, page: pdfium.PdfPage) -> str | None:
        if not self._enabled:
            return NOT_READ_YET
        if self._pages_read >= MAX_OCR_PAGES or time.monotonic() > self._deadline:
            return past_ocr_limit(self._pages_read)
        if any(math.prod(each.get_px_size()) > MAX_SCAN_PIXELS for each in _pictures(page)):
            return f"a page renders past the limit of {MAX_SCAN_PIXELS // 10**6} megapixels"
        return None


def _pictures(page: pdfium.PdfPage) -> list[pdfium.PdfImage]:
    return list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
