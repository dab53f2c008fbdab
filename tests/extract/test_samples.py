"""Real files. Of those that need OCR, which is slow, a few stand for the rest."""

import json

import pytest

from memex.errors import Unreadable
from memex.extract.files import extract_file
from memex.privacy.secrets import SecretFilter
from tests.support import needs


def expected(folder):
    return json.loads(needs.shared(f"samples/{folder}/expected.json").read_text())["files"]


def missing_phrases(folder, name, normalise):
    text = extract_file(needs.shared(f"samples/{folder}/{name}"), SecretFilter()).text
    phrases = [p for key, each in expected(folder)[name].items() if "phrases" in key for p in each]
    return [phrase for phrase in phrases if normalise(phrase) not in normalise(text)]


def collapsed(text):
    return " ".join(text.split())


def test_documents_with_text():
    for name, facts in expected("documents").items():
        if facts.get("has_text_layer", True) and "password" not in facts:
            assert missing_phrases("documents", name, collapsed) == [], name


def test_a_skewed_scan():
    assert missing_phrases("documents", "scan-skewed.pdf", collapsed) == []


@pytest.mark.parametrize("name", ["terminal-dark-retina.png", "settings-chinese.png"])
def test_screenshots(name):
    assert missing_phrases("screenshots", name, lambda text: "".join(text.lower().split())) == []


def test_an_encrypted_pdf():
    with pytest.raises(Unreadable, match="password"):
        extract_file(needs.shared("samples/documents/encrypted.pdf"), SecretFilter())


def test_arabic_ligatures_keep_their_order():
    path = needs.shared("samples/documents/arabic.pdf")
    assert "الإنتاجية وحل المشكلات من خلال" in extract_file(path, SecretFilter()).text
