"""Calendars, contacts, subtitles, notebooks and drawings."""

import json

import pytest

from memex.model import Mark

EVENT = """BEGIN:VCALENDAR
BEGIN:VTIMEZONE
TZID:Europe/Oslo
END:VTIMEZONE
BEGIN:VEVENT
UID:1
dtstart;TZID=Europe/Oslo:20260504T183000
SUMMARY:Café\\, then cin
 ema
ATTENDEE;CN="Bo; jr":mailto:bo@example.org
DESCRIPTION:Row 4\\nSeat 9
END:VEVENT
END:VCALENDAR
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_an_event_however_it_was_saved(read, line_end, encoding):
    extracted = read("invite", EVENT.replace("\n", line_end).encode(encoding))
    assert extracted.text == (
        "Café, then cinema\nStarts: 2026-05-04 18:30 Europe/Oslo\n"
        "Attendee: Bo; jr <bo@example.org>\nDescription: Row 4\nSeat 9"
    )
    assert (extracted.title, extracted.status) == ("Café, then cinema", "ready")


def test_a_fold_inside_a_character_and_a_cut_calendar(read):
    extracted = read("a.ics", EVENT.encode().replace(b"\xc3", b"\xc3\r\n ")[:-26])
    assert extracted.text.startswith("Café") and extracted.reason == "the file is truncated"


def test_contacts_old_and_new(read):
    cards = (
        "BEGIN:VCARD\nVERSION:2.1\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:M=C3=BC=\nller;Eva\n"
        "TEL;CELL:555 0101\nPHOTO;ENCODING=BASE64:AAAA\n BBBB\n\nEND:VCARD\n"
        "BEGIN:VCARD\nitem1.ADR;type=HOME:;;1 Quay;Bergen\nFN:Bo\nBDAY:19900102\nEND:VCARD\n"
    )
    assert read("a.vcf", cards).text == (
        "Name: Eva Müller\nPhone: 555 0101\n\nBo\nAddress: 1 Quay, Bergen\nBirthday: 1990-01-02"
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "1\r\n00:00:05,000 --> 00:00:07,000\r\n<i>Tom & I\r\nmeet at</i>\r\n\r\n"
         "2\r\n00:00:09,000 --> 00:00:11,000\r\n{\\an8}12\r\n"),
        ("a.VTT", "WEBVTT\n\nSTYLE\n::cue {}\n\n00:05.000 --> 00:07.000 line:0\nTom &amp; I\n"
         "meet<00:06.000><c> at</c>\n\nNOTE unsure\n\nlast\n00:09.000 --> 00:11.000\nmeet at\n12"),
        ("a.sbv", "0:00:05.000,0:00:07.000\nTom & I meet at\n\n0:00:09.000,0:00:11.000\n12\n"),
        ("a.ass", "[Events]\nDialogue: 0,0:00:09.00,0:00:11.00,A,,0,0,0,,12\n"
         "Dialogue: 0,0:00:05.00,0:00:07.00,A,,0,0,0,,{\\i1}Tom & I\\Nmeet at\n"),
    ],
)  # fmt: skip
def test_subtitles_are_running_text_with_moments(read, name, text):
    extracted = read(name, text)
    assert extracted.text == "Tom & I meet at 12"
    assert extracted.marks == [Mark(0, seconds=5), Mark(16, seconds=9)]


def test_a_speaker_is_named_when_another_begins(read):
    cues = (
        f"\n01:00:0{n}.000 --> 01:00:09.000\n<v {who}>w{n}</v>\n" for n, who in enumerate("AAB")
    )
    extracted = read("a.vtt", "WEBVTT\n" + "".join(cues))
    assert (extracted.text, extracted.marks[0].seconds) == ("A: w0 w1 B: w2", 3600)


def test_every_kind_of_notebook_output(read):
    outputs = [
        {"ename": "OSError", "evalue": "no disk", "traceback": ["\x1b[31mline 2\x1b[0m"]},
        {
            "data": {
                "text/html": "<table><tr><td>a</td><td>1</td></tr></table>",
                "text/plain": "<X>",
            }
        },
        {"data": {"text/markdown": ["Well ", "done"], "text/plain": "<Markdown>"}},
        {"text": ["10%\r", "100%\n"]},
    ]
    notebook = json.dumps({"cells": [{"source": "go()", "outputs": outputs}]})
    text = read("a.ipynb", notebook).text
    assert text == "go()\n\nline 2\nOSError: no disk\n\na,1\n\nWell done\n\n100%"


def test_a_drawing_gives_its_words(read):
    shapes = [{"text": "Sta\nirs", "originalText": "Stairs"}, {"text": "Old", "isDeleted": True}]
    assert read("a.json", json.dumps({"type": "excalidraw", "elements": shapes})).text == "Stairs"


def test_two_speakers_on_one_line(read):
    cue = "WEBVTT\n\n00:01.000 --> 00:04.000\n<v Ann>We approve</v> <v Bo>Seconded</v>\n"
    assert read("a.vtt", cue).text.split() == ["Ann:", "We", "approve", "Bo:", "Seconded"]


def test_a_photo_whose_lines_are_not_indented(read):
    card = "BEGIN:VCARD\nFN:Bo\nPHOTO;ENCODING=BASE64:\n/9j/4AAQ\nAAAQ==\n\nNOTE:a\nb\nEND:VCARD\n"
    assert read("a.vcf", card).text == "Bo\nNote: a\nb"


def test_a_street_that_only_apples_location_has(read):
    event = (
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nLOCATION:Clinic\n"
        'X-APPLE-STRUCTURED-LOCATION;X-ADDRESS="Elm Way 4";X-TITLE=Clinic:geo:1,2\n'
        "END:VEVENT\nEND:VCALENDAR\n"
    )
    assert read("a.ics", event).text == "Location: Clinic\nLocation: Elm Way 4"
