import ctypes
import io
import subprocess
from unicodedata import normalize

import pypdfium2 as pdfium
import pytest

from memex.extract import draft
from memex.extract.formats.pdf import scans
from memex.extract.formats.pdf.text_layer import is_garbled, tidy
from tests.support import needs
from tests.support.documents import docx_bytes, pdf_bytes, scanned_pdf_bytes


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


def test_link_targets_are_kept_once(read):
    link = "<< /Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI ({}) >> >> "
    targets = ["https://inn.example/rooms"] * 2 + ["https://inn.example", "javascript:print"]
    links = "".join(map(link.format, targets)) + "<< /Subtype /Link /Dest [5 0 R /Fit] >>"
    text = read("a.pdf", pdf_bytes(["Book here or at https://inn.example"], annotations=links)).text
    assert text == "Book here or at https://inn.example\n\nhttps://inn.example/rooms"


RIGHT_TO_LEFT = [
    "السلام عليكم في المحكمة لا شيء",
    "رقم الطلب 48215 بمبلغ 1,250.50 ريال (شامل الضريبة) يوم ١٢ مارس.",
    "مُحَمَّد كَتَبَ الدَّرْسَ",
    "הפגישה נדחתה למחר בשעה 10:30, בבית של דנה.",
    "קניתי Acme Laptop Pro חדש (בהנחה של 15%) אתמול",
    "שָׁלוֹם עוֹלָם",
]
SPACED = {
    "EDUCATION AND TRAVEL AWARDS": 0.3,
    "WAYS TO PAY A FEE, I SAY": 0.2,
    "Curriculum Vitae 2019 - 2021": 0.6,
    "ОПЫТ РАБОТЫ": 0.25,
    "ניסיון תעסוקתי": 0.3,
}
AS_THEY_ARE = ["The words שלום עולם are a greeting.", "Choose A B C D if x = y + z or 4 1 7 2"]


def test_what_a_browser_prints_reads_as_it_was_written(read, tmp_path):
    paragraphs = [
        *(f"<p dir=rtl>{line}" for line in RIGHT_TO_LEFT),
        *(f"<p style='letter-spacing: {ems}em'>{line}" for line, ems in SPACED.items()),
        *(f"<p>{line}" for line in AS_THEY_ARE),
    ]
    page, printed = tmp_path / "page.html", tmp_path / "page.pdf"
    page.write_text(
        "<meta charset=utf-8><body style='font: 16px DejaVu Sans'>" + "".join(paragraphs)
    )
    options = ["--headless", "--no-sandbox", "--no-pdf-header-footer"]
    options.append("--host-resolver-rules=MAP * ~NOTFOUND")
    places = [f"--user-data-dir={tmp_path / 'profile'}", f"--print-to-pdf={printed}", page]
    subprocess.run([needs.program("chromium"), *options, *places], check=True)
    lines = read("a.pdf", printed.read_bytes()).text.splitlines()
    assert lines == [normalize("NFC", line) for line in (*RIGHT_TO_LEFT, *SPACED, *AS_THEY_ARE)]


@pytest.mark.parametrize("rotate", [0, 90])
def test_a_heading_typed_with_spaces(read, rotate):
    data = pdf_bytes(["T E R M S\nPick a b c or d"], rotate=rotate)
    assert set(read("a.pdf", data).text.splitlines()) == {"TERMS", "Pick a b c or d"}


def portfolio(files, *, pinned=False):
    document, saved = pdfium.PdfDocument(pdf_bytes(["Cover"])), io.BytesIO()
    page = document[0]
    for name, data in files.items():
        if pinned:
            pin = pdfium.raw.FPDFPage_CreateAnnot(page, pdfium.raw.FPDF_ANNOT_FILEATTACHMENT)
            wide = (ctypes.c_ushort * (len(name) + 1))(*map(ord, name))
            file = pdfium.PdfAttachment(pdfium.raw.FPDFAnnot_AddFileAttachment(pin, wide), document)
        else:
            file = document.new_attachment(name)
        file.set_data(data)
    document.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("pinned", [False, True])
def test_embedded_files_are_read_under_their_names(read, pinned):
    files = {"a.pdf": pdf_bytes(["Oars"]), "b.docx": docx_bytes(["Sails"]), "c.txt": b"Rope"}
    extracted = read("a.pdf", portfolio(files, pinned=pinned))
    assert extracted.text.split() == ["Cover", "a.pdf", "Oars", "b.docx", "Sails", "c.txt", "Rope"]
    assert extracted.status == "ready"


def test_an_embedded_file_that_is_not_read_costs_only_itself(read):
    secret = b"PASSWORD=" + b"hunter2" * 2
    files = {".env": secret, "a.pdf": b"%PDF-1.4 cut", "b.pdf": scanned_pdf_bytes(["Harbour dues"])}
    assert read("a.pdf", portfolio(files), thorough=False).wants_ocr
    extracted = read("a.pdf", portfolio(files))
    assert "Harbour dues" in extracted.text and "hunter2" not in extracted.text
    assert "store of secrets" in extracted.reason and "damaged" in extracted.reason
