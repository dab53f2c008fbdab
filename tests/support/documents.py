"""Builders of small, real documents and images."""

import io
import zipfile

from PIL import Image, ImageDraw, ImageFont

LINE_PITCH = 44
MARGIN = 30


def pdf_bytes(pages, *, title=None, annotations="", rotate=0):
    """A PDF with a text layer, in Windows-1252. `annotations` is PDF source for every page."""
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        f"<< /Title {_pdf_string(title or '')} >>",
    ]
    for page in pages:
        shown = " ".join(f"{_pdf_string(line)} Tj T*" for line in page.splitlines())
        stream = f"BT /F1 11 Tf 14 TL 50 750 Td {shown} ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Rotate {rotate} "
            f"/Resources << /Font << /F1 3 0 R >> >> /Annots [{annotations}] "
            f"/Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    trailer = (
        f"trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    )
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode("cp1252")


def _pdf_string(text):
    return f"<{text.encode('cp1252').hex()}>"


def draw_text(lines, *, background="white", ink="black", font=None):
    """Line `n` begins at `MARGIN + n * LINE_PITCH` pixels from the top."""
    font = font or ImageFont.load_default(26)
    width = int(max(map(font.getlength, lines), default=100)) + 2 * MARGIN
    image = Image.new("RGB", (width, len(lines) * LINE_PITCH + 2 * MARGIN), background)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((MARGIN, MARGIN + number * LINE_PITCH), line, ink, font)
    return image


def encoded(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def text_image(lines, **style):
    """A PNG that shows these lines."""
    return encoded(draw_text(lines, **style))


def scanned_pdf_bytes(pages):
    """A PDF whose pages are pictures of text."""
    first, *rest = (draw_text(page.splitlines()) for page in pages)
    return encoded(first, "PDF", save_all=True, append_images=rest, resolution=300)


def zip_bytes(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(document):
    """The bytes of a python-docx or python-pptx document."""
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def docx_bytes(paragraphs):
    import docx

    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def xlsx_bytes(sheets):
    """`sheets` maps each name to its rows."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()
