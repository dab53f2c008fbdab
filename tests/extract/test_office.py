import gzip
import io
from datetime import date, datetime
from email.message import EmailMessage
from pathlib import Path

import docx
import pptx
import pytest
import xlsxwriter

from memex.errors import Unreadable
from memex.model import Mark
from tests.support.documents import docx_bytes, saved, xlsx_bytes, zip_bytes


def test_word_tables_comments_and_headers(read):
    document = docx.Document()
    document.core_properties.title = "Garden plan"
    document.add_comment(document.add_paragraph("Plant in May").runs, "Too early")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Kale", "12"), strict=True):
        cell.text = text
    document.sections[0].header.paragraphs[0].text = "Allotment 7"
    extracted = read("a.docx", saved(document))
    assert extracted.text == "Plant in May\n\nKale,12\n\nToo early\n\nAllotment 7"
    assert extracted.title == "Garden plan"


def test_a_text_box_is_read_once_and_deleted_text_not_at_all(read):
    box = "<drawing><txbxContent><p><r><t>Boxed</t></r></p></txbxContent></drawing>"
    body = (
        f"<document xmlns='urn:w'><p><r><t>Be</t><Choice>{box}</Choice><Fallback>{box}</Fallback>"
        "</r><del><r><t>gone</t></r></del><ins><r><t>fore</t></r></ins></p></document>"
    )
    assert read("a.docx", zip_bytes({"word/document.xml": body})).text == "Before\n\nBoxed"


def test_slides_with_groups_and_notes(read):
    deck = pptx.Presentation()
    _, slide = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(2))
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    extracted = read("a.pptx", saved(deck))
    assert (extracted.text, extracted.marks) == ("In a group\n\nSpeak slowly", [Mark(0, 2)])


def test_dates_and_numbers_in_a_sheet(read):
    row = [date(2026, 3, 1), datetime(2026, 3, 1, 9, 30), 0.1 + 0.2, None, 4200, True]
    text = read("a.xlsx", xlsx_bytes({"Costs": [row], "Blank": []})).text
    assert text == "Costs\n2026-03-01,2026-03-01 09:30,0.3,,4200,TRUE"


def test_formats_comments_and_a_stray_far_cell(read):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet("Tax")
        sheet.write("A1", 0.21, workbook.add_format({"num_format": "0%"}))
        sheet.write("B1", 501, workbook.add_format({"num_format": "00000"}))
        sheet.write_comment("A1", "Since July")
        sheet.write("XFD1048576", "stray")
    text = read("a.xlsx", buffer.getvalue()).text
    assert all(part in text for part in ("21%,00501", "stray", "Since July"))


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        ("text", "<p>Dear<s/>all<note><p>Aside</p></note>, hi</p>", "Dear all, hi\n\nAside"),
        ("presentation", "<page><frame><p>One</p></frame></page><page/>", "One"),
        (
            "spreadsheet",
            "<table t:name='Q1'><table-row><table-cell t:number-columns-repeated='2'><p>7</p>"
            "</table-cell><table-cell t:number-columns-repeated='16000'/></table-row></table>",
            "Q1\n7,7",
        ),
    ],
)
def test_opendocument(read, kind, body, text):
    parts = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": f"<content xmlns='urn:o' xmlns:t='urn:t'>{body}</content>",
    }
    assert read("file", zip_bytes(parts)).text == text


def test_a_book_follows_its_spine_and_drm_is_reported(read):
    parts = {
        "META-INF/container.xml": "<c><rootfile full-path='b/book.opf'/></c>",
        "b/book.opf": "<package><title>Tides</title><manifest><item id='a' href='a%201.html'/>"
        "<item id='z' href='z.html'/></manifest>"
        "<spine><itemref idref='z'/><itemref idref='a'/></spine></package>",
        "b/a 1.html": "<p>Low <i>wa</i>ter</p>",
        "b/z.html": "<html><head><title/></head><body><p>High<br/>water</p></body></html>",
    }
    extracted = read("a.epub", zip_bytes(parts))
    assert (extracted.title, extracted.text) == ("Tides", "High\nwater\n\nLow water")
    parts["META-INF/encryption.xml"] = "<e><CipherReference URI='b/z.html'/></e>"
    with pytest.raises(Unreadable, match="DRM"):
        read("a.epub", zip_bytes(parts))


def test_an_encrypted_office_file_says_so(read):
    wrapper = bytes.fromhex("d0cf11e0a1b11ae1").ljust(512, b"\0")
    with pytest.raises(Unreadable, match="password"):
        read("a.docx", wrapper + "EncryptedPackage\0".encode("utf-16-le"))
    with pytest.raises(Unreadable, match="damaged"):
        read("a.xls", wrapper)


def test_rtf(read):
    assert read("a.doc", r"{\rtf1\ansi\ansicpg1252 Caf\'e9 {\b open}}").text == "Café open"


def test_mail(read):
    message = EmailMessage()
    message["Subject"] = "Réunion"
    message.set_content("<p>À demain</p>", subtype="html", charset="latin-1", cte="base64")
    message.add_attachment(b"x", "application", "pdf", filename="plan.pdf")
    extracted = read("a.eml", message.as_bytes())
    assert extracted.title == "Réunion"
    assert extracted.text.endswith("À demain\n\nAttachments: plan.pdf")


# The samples were written for this test, and saved in these formats by LibreOffice 7.4.
@pytest.mark.parametrize(
    ("extension", "parts"),
    [
        ("doc", ["tree in März", "guide (https://trees.example.org/pear)", "Kale,12", "Too early",
                 "Allotment 7"]),
        ("ppt", ["Harvest plan\n\nPick the plums", "Speak slowly", "trees.example.org/plum"]),
        ("xls", ["37:30,4.25%,$416.67,00501,2026-03-01", "Shop (https://trees.example.org/shop)",
                 "Filtered out", "Since July"]),
    ],
)  # fmt: skip
def test_binary_office_files_under_any_name(read, extension, parts):
    data = gzip.decompress((Path(__file__).parent / f"samples/garden.{extension}.gz").read_bytes())
    extracted = read("download", data)
    assert [part for part in parts if part not in extracted.text] == []
    assert extracted.status == "ready"
    with pytest.raises(Unreadable, match="truncated"):
        read(f"a.{extension}", data[: len(data) // 3])


def word_bytes(body, kind, target, **parts):
    relation = f"<Relationship Id='a' Type='urn:/{kind}' Target='{target}'/>"
    return zip_bytes(
        {
            "word/document.xml": f"<document xmlns='urn:w' xmlns:r='urn:r'>{body}</document>",
            "word/_rels/document.xml.rels": f"<Relationships>{relation}</Relationships>",
            **{f"word/{name}.dat": data for name, data in parts.items()},
        }
    )


@pytest.mark.parametrize(
    "chunk",
    [
        "<p>Caf&eacute; open</p>",
        "<html><nav>Café open</nav></html>".encode("utf-16"),
        "MIME-Version: 1.0\nContent-Type: text/html\n\n<p>Café open</p>",
        r"{\rtf1\ansi Caf\'e9 open}",
        "Café open",
        docx_bytes(["Café open"]),
    ],
    ids=["fragment", "html", "mhtml", "rtf", "text", "docx"],
)
def test_an_imported_chunk_is_read_in_its_place(read, chunk):
    body = "<p><t>One</t></p><altChunk r:id='a'/><p><t>Two</t></p>"
    data = word_bytes(body, "aFChunk", "/word/chunk.dat", chunk=chunk)
    assert read("a.docx", data).text == "One\n\nCafé open\n\nTwo"


def test_link_targets_follow_their_paragraph(read):
    body = (
        "<p><hyperlink r:id='a'><t>Book</t></hyperlink><t> or ask</t><r><instrText>HYPER"
        '</instrText></r><r><instrText>LINK "mailto:bo@example.org"</instrText></r></p>'
    )
    data = word_bytes(body, "hyperlink", "https://a.example/1")
    assert read("a.docx", data).text == "Book or ask (https://a.example/1 bo@example.org)"


def test_link_targets_in_slides_sheets_and_rtf(read):
    url = "https://a.example/1"
    deck = pptx.Presentation()
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    run = box.text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = "Book", url
    assert read("a.pptx", saved(deck)).text == f"Book ({url})"
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as workbook:
        sheet = workbook.add_worksheet("S")
        sheet.write_url("A1", url, string="Book")
        sheet.write_formula("B1", f'=HYPERLINK("{url}","Pay")', value="Pay")
    assert read("a.xlsx", buffer.getvalue()).text == f"S\nBook ({url}),Pay ({url})"
    rtf = r'{\rtf1{\header Top\par}{\field{\*\fldinst HYPERLINK "URL"}{\fldrslt Жук}}}'
    assert read("a.rtf", rtf.replace("URL", url)).text == f"Top\n\nЖук ({url})"


@pytest.mark.parametrize(
    "markup",
    [
        "<TABLE><TR><TH>Caf&eacute;<TH>4.25%</TABLE>",
        "<html><body><table><tr><td><table><tr><td>Café<td>4.25%</table></table></html>",
        "<?xml version='1.0' encoding='utf-8'?>\n<?mso-application progid='Excel.Sheet'?>"
        "<Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet' xmlns:s='urn:s'>"
        "<Style s:ID='p'><NumberFormat s:Format='Percent'/></Style><Worksheet><Row><Cell><Data>Café"
        "</Data></Cell><Cell s:StyleID='p'><Data s:Type='Number'>0.0425</Data></Cell></Row>"
        "</Worksheet></Workbook>",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_markup_that_is_named_as_a_workbook(read, markup, encoding):
    extracted = read("a.XLS", markup.encode(encoding))
    assert (extracted.text, extracted.subtype) == ("Café,4.25%", "table")


def test_text_boxes_in_an_old_workbook(read):
    data = gzip.decompress((Path(__file__).parent / "samples/text-boxes.xls.gz").read_bytes())
    assert read("a.xls", data).text == "Pay\nHours\n\nAsk Bo\n\nOvertime is paid\n\nСверхурочные"
