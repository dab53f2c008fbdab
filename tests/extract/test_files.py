import os
import random

import pytest

from memex.errors import HoldsSecrets, Unreadable
from memex.extract import draft, package
from memex.extract.files import extract_file
from memex.extract.limits import MAX_FILE_BYTES
from memex.privacy.secrets import SecretFilter
from tests.support.documents import docx_bytes, pdf_bytes, text_image, xlsx_bytes, zip_bytes

TABLE = [["name", "city", "note"], ["Ana", "Lyon", "red, dry"], ["Bo", "Oslo", "late"]]
TABLE_TEXT = 'name,city,note\nAna,Lyon,"red, dry"\nBo,Oslo,late'


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["a.csv", "A.TSV", "export.txt"])
def test_a_table_reads_the_same_with_any_separator(read, name, separator):
    text = "\r\n".join(separator.join(f'"{cell}"' for cell in row) for row in TABLE)
    extracted = read(name, text.encode("utf-16"))
    assert (extracted.text, extracted.subtype) == (TABLE_TEXT, "table")


def test_every_block_of_a_long_table_has_the_header_and_not_the_title(read):
    rows = "".join(f"{number};item {number};1,5\n" for number in range(500))
    blocks = read("a.csv", f"Stock, May\n\nid;name;price\n{rows}").text.split("\n\n")
    assert blocks[0].startswith('Stock, May\nid,name,price\n0,item 0,"1,5"')
    assert all(block.startswith("id,name,price\n") and len(block) < 1400 for block in blocks[1:])
    assert blocks[-1].endswith('499,item 499,"1,5"')


def test_values_of_a_very_wide_table_carry_their_column_names(read):
    text = "\n".join(",".join(f"{kind}{n}" for n in range(150)) for kind in ("column", "v"))
    assert "column149: v149" in read("a.csv", text).text


def test_prose_with_commas_is_not_a_table(read):
    text = "Well, yes\nNo, never\nFine, then"
    assert read("a.txt", text).text == text


def test_content_decides_before_the_extension(read):
    assert read("a.txt", pdf_bytes(["Hello"])).metadata["mimeType"] == "application/pdf"
    assert read("a.PDF", docx_bytes(["Hello"])).text == "Hello"
    assert read("download", xlsx_bytes({"Trip": TABLE})).text == f"Trip\n{TABLE_TEXT}"
    assert "Sign in first" in read("a.pdf", "<!DOCTYPE html><p>Sign in first</p>").text


def test_a_temporary_copy_goes_by_its_own_name(tmp_path):
    (tmp_path / "upload").write_text("# Packing list\n\nSocks")
    assert extract_file(tmp_path / "upload", SecretFilter(), name="a.md").title == "Packing list"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", b"# Lyon"),
        ("a.pdf", pdf_bytes(["Lyon"])),
        ("a.docx", docx_bytes(["Lyon"])),
        ("a.xlsx", xlsx_bytes({"Trip": TABLE})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bytes_read_as_their_file_does(read, name, data):
    extracted = extract_file(data, SecretFilter(), name=name)
    assert "Lyon" in extracted.text and extracted == read(name, data)


def test_json_escapes_are_spelled_out(read):
    assert read("a.json", r'{"a": "Z\u00fcrich\nBern \ud83d"}').text == '{"a": "Zürich\nBern ?"}'


def test_a_notebook_leaves_out_its_pictures(read):
    cell = (
        '{"source": ["plot()"], "outputs": [{"data": {"image/png": "AAAA", "text/plain": "ok"}}]}'
    )
    assert read("a.ipynb", f'{{"cells": [{cell}]}}').text == "plot()\n\nok"


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.bin", random.Random(1).randbytes(9000)), ("a.jar", zip_bytes({"a": "b"}))],
    ids=["binary", "program"],
)
def test_an_unknown_format_is_partial(read, name, data):
    extracted = read(name, data)
    assert (extracted.text, extracted.status) == ("", "partial")
    assert extracted.reason == "no reader for this kind of file"


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("a.pdf", lambda: pdf_bytes(["Hello"])),
        ("a.docx", lambda: docx_bytes(["Hello"])),
        ("a.xlsx", lambda: xlsx_bytes({"Trip": TABLE})),
        ("a.png", lambda: text_image(["Hello"])),
    ],
)
def test_a_truncated_file_says_so(read, name, build):
    data = build()
    with pytest.raises(Unreadable, match="truncated"):
        read(name, data[: len(data) // 2])


def test_empty_oversized_missing_and_special_files(read, tmp_path):
    with pytest.raises(Unreadable, match="empty"):
        read("big.txt", b"")
    os.truncate(tmp_path / "big.txt", MAX_FILE_BYTES + 1)
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("big.txt", "500 MB"), ("gone", "No such file"), ("pipe", "regular")]:
        with pytest.raises(Unreadable, match=cause):
            extract_file(tmp_path / name, SecretFilter())


def test_a_document_that_unpacks_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(Unreadable, match="unpacks past the limit of 1 MB"):
        read("a.docx", docx_bytes(["a" * 2**21]))


def test_cut_text_says_so(read, monkeypatch):
    monkeypatch.setattr(draft, "MAX_TEXT_CHARS", 1000)
    extracted = read("a.txt", "word " * 1000)
    assert (len(extracted.text), extracted.status) == (1000, "partial")
    assert "cut at 1,000" in extracted.reason


def test_a_store_of_secrets_is_refused(read):
    with pytest.raises(HoldsSecrets):
        read(".env", "PASSWORD=" + "hunter2" * 2)


@pytest.mark.parametrize(
    ("name", "build"), [("a.pdf", lambda: pdf_bytes([""])), ("a.docx", lambda: docx_bytes([""]))]
)
def test_a_document_that_gave_no_text_is_not_ready(read, name, build):
    extracted = read(name, build())
    assert (extracted.status, extracted.reason) == ("partial", "no text was found in it")
