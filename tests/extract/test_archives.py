import unicodedata

import pytest

from memex.errors import Unreadable
from memex.extract import package
from memex.extract.formats import archive
from tests.support.documents import docx_bytes, text_image, zip_bytes


def test_names_and_members_one_level_deep(read):
    parts = {
        "flat/lease.docx": docx_bytes(["No pets"]),
        "flat/cut.pdf": b"%PDF-1.4\n",
        "flat/old.zip": zip_bytes({"a.txt": "Deeper"}),
        "__MACOSX/flat/._lease.docx": b"\0\5",
        "keys/id_rsa": "hunter2" * 2,
        "list.txt": "Kettle",
    }
    extracted = read("Flat.ZIP", zip_bytes(parts))
    assert extracted.text == (
        "flat/lease.docx\nflat/cut.pdf\nflat/old.zip\nkeys/id_rsa\nlist.txt\n\n"
        "flat/lease.docx\nNo pets\n\nlist.txt\nKettle"
    )
    assert all(cause in extracted.reason for cause in ("damaged", "not opened", "secrets"))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Ku\u0308ndigung.txt", "utf-8"), ("Договор аренды квартиры.txt", "cp866")],
)
def test_names_that_do_not_give_their_encoding(read, name, encoding):
    raw = name.encode(encoding)
    data = zip_bytes({"x" * len(raw): "Signed"}).replace(b"x" * len(raw), raw)
    assert read("a.zip", data).text.endswith(f"{unicodedata.normalize('NFC', name)}\nSigned")


def test_limits_cost_only_what_is_past_them(read, monkeypatch):
    monkeypatch.setattr(package, "MAX_PART_BYTES", 2**20)
    monkeypatch.setattr(archive, "MAX_MEMBERS", 2)
    extracted = read("a.zip", zip_bytes({"big": "a" * 2**21, "b": "Kept", "c": "Late"}))
    assert extracted.text == "big\nb\nc\n\nb\nKept"
    assert "limit of 1 MB" in extracted.reason and "first 2 files" in extracted.reason


def test_encrypted_and_truncated_archives(read):
    data = bytearray(zip_bytes({"will.txt": "Unseen"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    extracted = read("a.zip", data)
    assert extracted.text == "will.txt" and "password" in extracted.reason
    with pytest.raises(Unreadable, match="truncated"):
        read("a.zip", data[:50])


def test_pictures_wait_for_the_thorough_reading(read):
    data = zip_bytes({"a.png": text_image(["Meter reading"])})
    assert read("a.zip", data, thorough=False).wants_ocr
    assert "Meter reading" in read("a.zip", data).text
