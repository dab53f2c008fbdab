import gzip
import struct

import cramjam
import pytest

from memex.errors import Unreadable
from tests.support.documents import zip_bytes


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def iwa(*objects):
    data = b""
    for key, (kind, body) in enumerate(objects, 1):
        header = field(1, key) + field(2, field(1, kind) + field(3, len(body)))
        data += varint(len(header)) + header + body
    block = bytes(cramjam.snappy.compress_raw(data))
    return b"\0" + len(block).to_bytes(3, "little") + block


@pytest.mark.parametrize("was_folder", [False, True])
def test_text_links_and_tables(read, was_folder):
    cells = struct.pack("<BB6xII", 5, 3, 8, 1) + struct.pack("<BB6xI", 5, 2, 1)
    cells += (125 | 6175 << 113).to_bytes(16, "little")
    store = field(3, field(1, field(2, field(1, 4)))) + field(4, field(1, 5))
    parts = {
        "Index/Document.iwa": iwa(
            (2001, field(3, "Dear Zoë\ufffc\u2028Thanks".encode())),
            (2032, field(2, b"https://a.example")),
            (6001, field(4, store) + field(8, b"Costs")),
            (6002, field(5, field(6, cells) + field(7, struct.pack("<3h", 0, -1, 16)))),
            (6005, field(3, field(1, 1) + field(3, b"Paint"))),
        ),
        "Index/MasterSlide-1.iwa": iwa((2001, field(3, b"Title Text"))),
    }
    if was_folder:
        parts = {
            "a.pages/Index.zip": zip_bytes(parts),
            "a.pages/Metadata/BuildVersionHistory.plist": "",
        }
    text = read("download", zip_bytes(parts)).text
    assert text == "Dear Zoë\nThanks\n\nhttps://a.example\n\nCosts\nPaint,,12.5"


def test_the_xml_of_2009(read):
    index = (
        "<document xmlns:s='urn:s'><section-prototypes><prototype><p>Kept page</p></prototype>"
        "</section-prototypes><p>Dear<tab/><link href='https://a.example'>Zoë</link></p>"
        "<grid s:numcols='2'><datasource><t><ct s:s='Paint'/></t><n s:v='12'/></datasource></grid>"
        "</document>"
    )
    text = read("a.pages", zip_bytes({"index.xml.gz": gzip.compress(index.encode())})).text
    assert text == "Dear Zoë (https://a.example)\n\nPaint,12\n\nKept page"


@pytest.mark.parametrize(("more", "cause"), [({}, "damaged"), ({".iwph": "hint"}, "password")])
def test_damaged_and_locked_documents(read, more, cause):
    with pytest.raises(Unreadable, match=cause):
        read("a.pages", zip_bytes({"Index/Document.iwa": b"\0\3\0\0\x09ab"} | more))
