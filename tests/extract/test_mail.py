import base64
import struct
from email.message import EmailMessage

import compressed_rtf
import pytest

from memex.errors import Unreadable
from tests.support.compound import compound_bytes
from tests.support.documents import docx_bytes, zip_bytes


def mail(subject, body, **options):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(body, **options)
    return message


def test_text_on_both_sides_of_a_picture(read):
    message = mail("Roof", "Before")
    message.add_attachment(b"\x89PNG", "image", "png", filename="a.png", disposition="inline")
    message.add_attachment("<p>After</p>", subtype="html", disposition="inline")
    extracted = read("a.eml", message.as_bytes())
    assert extracted.text == "Subject: Roof\n\nBefore\n\nAfter\n\nAttachments: a.png"
    assert extracted.status == "ready"


@pytest.mark.parametrize(
    ("plain", "html", "body"),
    [
        ("Gate 4", "<p>Gate <b>4</b></p>", "Gate 4"),
        ("", "<p>Gate 4</p>", "Gate 4"),
        (
            "Please open this in a browser",
            "<p>Gate 4</p>",
            "Please open this in a browser\n\nGate 4",
        ),
        ("Gate 4", "<img src='a.png'>", "Gate 4"),
        ("Pay", "<a href='https://a.example/pay'>Pay</a> now", "Pay now (https://a.example/pay)"),
    ],
)
def test_what_either_version_says_is_read_once(read, plain, html, body):
    message = mail("Trip", plain)
    message.add_alternative(html, subtype="html")
    assert read("a.eml", message.as_bytes()).text == f"Subject: Trip\n\n{body}"


def test_forwarded_messages_and_attachments(read):
    first = mail("First", "Bring boots", cte="base64")
    first.add_attachment(zip_bytes({"b.docx": docx_bytes(["Route"])}), "application", "zip")
    second = mail("Second", "See below")
    second.add_attachment(first)
    third = mail("Third", "And this")
    third.add_attachment(second.as_bytes(), "application", "octet-stream", filename="b.eml")
    assert all(part in read("a.eml", second.as_bytes()).text for part in ("Bring boots", "Route"))
    extracted = read("a.eml", third.as_bytes())
    assert "Subject: First\n\nBring boots" in extracted.text
    assert (extracted.title, extracted.status) == ("Third", "partial")
    assert "nested too deep" in extracted.reason


def test_a_forwarded_message_in_base64(read):
    inner = base64.encodebytes(mail("Inner", "Bring boots").as_bytes())
    outer = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + inner
    assert read("a.eml", outer).text == "Subject: Inner\n\nBring boots"


def test_an_attached_store_of_secrets_is_skipped(read):
    message = mail("Keys", "Here")
    message.add_attachment("TOKEN=" + "hunter2" * 2, filename="prod.env")
    extracted = read("a.eml", message.as_bytes())
    assert "hunter2" not in extracted.text and "store of secrets" in extracted.reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["a.MBOX", "Inbox"])
def test_a_mailbox_however_it_was_saved(read, name, line_end, encoding):
    separator = "From a@example.org Mon Mar  2 08:00:00 2026\n"
    box = f"{separator}{mail('One', 'Grüße', cte='base64')}\n{separator}Subject: Zwölf\n\n"
    box += ">From here\nFrom there at 9:30\n"
    text = read(name, box.replace("\n", line_end).encode(encoding)).text
    assert text == "Subject: One\n\nGrüße\n\nSubject: Zwölf\n\nFrom here\nFrom there at 9:30"


def test_odd_headers_flowed_text_and_apple_mail(read):
    message = (
        b"From: Ana <ana@\nDate: soon\nContent-Type: text/plain; format=flowed; delsp=yes\n\n"
        b"ortho \ndontist\n"
    )
    data = b"%d  \n%s<?xml version='1.0'?><plist/>" % (len(message), message)
    assert read("1.emlx", data).text == "From: Ana <ana@\nDate: soon\n\northodontist"


def storage(header, texts, numbers=(), **more):
    table = bytes(header) + b"".join(struct.pack("<HH4xQ", *each) for each in numbers)
    streams = {f"__substg1.0_{key}001F": text.encode("utf-16-le") for key, text in texts.items()}
    return {"__properties_version1.0": table, **streams, **more}


def test_an_outlook_message(read):
    inner = storage(24, {"0037": "Older"})
    inner["__substg1.0_10090102"] = compressed_rtf.compress(rb"{\rtf1\ansi Only in RTF}")
    numbers = [(0x40, 0x0039, 134_169_120_000_000_000), (3, 0x3FFD, 1251)]
    message = storage(32, {"0037": "Plan", "0C1A": "Ana", "5D01": "ana@example.org"}, numbers) | {
        "__substg1.0_1000001E": "Привет".encode("cp1251"),
        "__recip_version1.0_#00000000": storage(8, {"3001": "Bo"}, [(3, 0x0C15, 2)]),
        "__attach_version1.0_#00000000": storage(8, {}) | {"__substg1.0_3701000D": inner},
        "__attach_version1.0_#00000001": storage(8, {"3707": "a.txt"})
        | {"__substg1.0_37010102": b"Socks"},
    }
    data = compound_bytes(message)
    assert read("a.MSG", data).text == (
        "From: Ana <ana@example.org>\nCc: Bo\nDate: Mon, 02 Mar 2026 08:00:00 +0000\nSubject: Plan"
        "\n\nПривет\n\nAttachments: a.txt\n\nSubject: Older\n\nOnly in RTF\n\na.txt\nSocks"
    )
    with pytest.raises(Unreadable, match="truncated"):
        read("a.msg", data[:900])


def test_a_list_of_labelled_lines_is_not_mail(read):
    text = "Item: lamp\nReceived: Monday\nPrice: 5"
    assert read("a.txt", text).text == text
    assert read("a.txt", "Subject: Hi\nMIME-Version: 1.0\n\nThere").text == "Subject: Hi\n\nThere"


def test_spaces_at_the_ends_of_lines(read):
    message = str(mail("One", "Grüße", cte="base64")).replace("\n", " \n")
    assert read("a.eml", message).text == "Subject: One\n\nGrüße"


@pytest.mark.parametrize(("charset", "word"), [("koi8-r", "Счёт"), ("iso-8859-2", "Łódź")])
def test_an_attachment_is_read_in_the_charset_that_it_declares(read, charset, word):
    message = mail("Bill", "Attached")
    message.add_attachment(word, charset=charset, filename="a.txt")
    assert read("a.eml", message.as_bytes()).text.endswith(f"a.txt\n{word}")


def test_a_mailbox_whose_separators_have_no_date(read):
    messages = [mail("One", "Lynx"), mail("Two", "Heron", cte="base64")]
    data = b"\n".join(b"From a@example.org\n" + each.as_bytes() for each in messages)
    assert read("a.mbox", data).text == "Subject: One\n\nLynx\n\nSubject: Two\n\nHeron"
