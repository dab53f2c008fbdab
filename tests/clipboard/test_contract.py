"""What holds on every desktop."""

import random

import pytest

from memex.errors import SourceError
from memex.sources.clipboard import MAX_IMAGE_BYTES, MAX_TEXT_BYTES, Skipped, read_text, write_text
from tests.clipboard.fake_macos import FakeMac
from tests.support.displays import TEXT
from tests.support.needs import eventually


def text_type(desktop):
    return "public.utf8-plain-text" if isinstance(desktop, FakeMac) else TEXT


def test_takes_each_copy_from_the_start_until_the_stop(desktop, watch):
    desktop.copy_text("there before the start")
    watcher = watch()
    assert watcher.note is None
    for text in ("Grüße aus 東京 🙂\n\tsecond line\n", "again", "again"):
        desktop.copy_text(text)
        clip = watcher.next()
        assert (clip.text, clip.image, clip.cut) == (text, None, False)
    image = b"\x89PNG\r\n\x1a\n" + random.randbytes(3_000_000)
    desktop.copy_image(image)
    clip = watcher.next()
    assert (clip.text, clip.image == image) == (None, True)
    watcher.stop.set()
    eventually(lambda: not watcher.thread.is_alive())


def test_a_concealed_copy_is_skipped(desktop, watch):
    watcher = watch()
    desktop.copy_concealed("correct horse")
    assert watcher.next() == Skipped("concealed")
    desktop.copy_text("next")
    assert watcher.next().text == "next"


def test_huge_copies_are_cut_or_refused_and_the_next_is_taken(desktop, watch):
    watcher = watch()
    desktop.copy_text("größer " * 2_000_000)
    clip = watcher.next()
    assert clip.cut
    assert set(clip.text.split()) == {"größer"}
    assert MAX_TEXT_BYTES - 20 < len(clip.text.encode()) <= MAX_TEXT_BYTES
    desktop.copy_image(bytes(MAX_IMAGE_BYTES + 1))
    assert watcher.next() == Skipped("too large")
    desktop.copy_text("next")
    assert watcher.next().text == "next"


def test_an_app_that_hangs_does_not_hold_up_the_next_copy(desktop, watch):
    watcher = watch()
    asked = desktop.offer({text_type(desktop): None})
    eventually(lambda: text_type(desktop) in asked)
    desktop.copy_text("next")
    assert watcher.next() == Skipped("replaced")
    assert watcher.next().text == "next"


def test_text_can_be_put_back_but_a_password_cannot(desktop):
    assert read_text() is None
    write_text("-n Grüße\n")
    assert eventually(read_text) == "-n Grüße\n"
    desktop.copy_concealed("correct horse")
    with pytest.raises(SourceError, match="concealed"):
        read_text()
