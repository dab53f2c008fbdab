import pytest

from memex.extract import draft
from memex.extract.formats.pdf import scans
from memex.extract.formats.pdf.text_layer import is_garbled, tidy
from tests.support.documents import pdf_bytes, scanned_pdf_bytes


def test_marks_keep_the_page_numbers(read):
    pages = ["" if number == 2 else f"Page {number}" for number in range(1, 206)]
    extracted = read("a.pdf", pdf_bytes(pages))
    assert len(extracted.marks) == 204
    assert all(extracted.text.startswith(f"Page {m.page}", m.offset) for m in extracted.marks)
    assert (extracted.status, extracted.wants_ocr) == ("ready", False)


def test_hyphenation_is_mended_but_compounds_keep_their_hyphen(read):
    page = "An inter-\nnational, long-\nterm and Anglo-\nSaxon plan.\nIt is long-term."
    assert "international, long-term and Anglo-Saxon" in read("a.pdf", pdf_bytes([page])).text


def test_typesetting_is_undone():
    assert tidy("e\ufb03cient \x1crst M¨uller caf´e it´s") == "efficient first Müller café it´s"


def test_a_layer_without_characters_is_garbled():
    assert is_garbled("7KLV\x03LV\x03D\x03WHVW\x03" * 9)
    assert not is_garbled("\uf0b7 milk\n\uf0b7 eggs\n" * 9)


@pytest.mark.parametrize(
    ("own", "title"), [("Lease 2026", "Lease 2026"), ("Microsoft Word - a.doc", None), ("", None)]
)
def test_only_a_meaningful_title_is_kept(read, own, title):
    assert read("a.pdf", pdf_bytes(["Text"], title=own)).title == title


def test_fields_and_comments_on_a_rotated_page(read):
    notes = (
        "<< /Subtype /Widget /FT /Tx /T (Surname) /V (Okafor) /Rect [0 0 9 9] >> "
        "<< /Subtype /Text /Contents (Check this) /Rect [0 0 9 9] >>"
    )
    text = read("a.pdf", pdf_bytes(["Visa form"], annotations=notes, rotate=90)).text
    assert text == "Visa form\n\nSurname: Okafor\nCheck this"


def test_the_page_limit_is_reported(read, monkeypatch):
    monkeypatch.setattr(draft, "MAX_PAGES", 2)
    extracted = read("a.pdf", pdf_bytes(["one", "two", "three"]))
    assert (extracted.text, extracted.reason) == ("one\n\ntwo", "only the first 2 pages were read")


def test_scans_wait_for_a_thorough_reading_which_is_bounded(read, monkeypatch):
    data = scanned_pdf_bytes(["Harbour dues", "Second sheet"])
    quick = read("a.pdf", data, thorough=False)
    assert (quick.text, quick.status, quick.wants_ocr) == ("", "partial", True)
    monkeypatch.setattr(scans, "MAX_OCR_PAGES", 1)
    thorough = read("a.pdf", data)
    assert (thorough.text, thorough.wants_ocr) == ("Harbour dues", False)
    assert "first 1 scanned pages" in thorough.reason
