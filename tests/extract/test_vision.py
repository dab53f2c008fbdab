"""The Apple Vision adapter, against a fake that has only the documented calls, and on a Mac."""

import io
import sys
from contextlib import nullcontext
from types import SimpleNamespace as Object

import pytest
from PIL import Image

from memex.errors import TryLater
from memex.extract.images import extract_image
from memex.extract.ocr import apple, engine
from memex.privacy.secrets import SecretFilter
from tests.support.documents import encoded, text_image


def observation(text, y, sure=0.5):
    box = Object(origin=Object(x=0.1, y=y), size=Object(width=0.8, height=0.1))
    return Object(
        topCandidates_=lambda count: [Object(string=lambda: text, confidence=lambda: sure)][:count],
        boundingBox=lambda: box,
        topLeft=lambda: Object(x=0.1, y=y + 0.1),
        topRight=lambda: Object(x=0.9, y=y + 0.1),
    )


def label(name, confidence):
    return Object(identifier=lambda: name, confidence=lambda: confidence)


def objc_class(**initialisers):
    return Object(alloc=lambda: Object(**initialisers))


@pytest.fixture
def vision(monkeypatch):
    state = Object(lines=[], labels=[], outcome=(True, None), settings={}, failing=(), levels=[])

    def request(answer, *setters):
        made = Object(answer=answer, results=lambda: None)
        for name in setters:
            setattr(made, name, lambda value, name=name: state.settings.update({name: value}))
        return made

    def perform(requests, error):
        assert error is None
        for each in requests:
            each.results = lambda each=each: each.answer
        level = state.settings.pop("setRecognitionLevel_", "classifier")
        state.levels.append(level)
        if level in state.failing:
            state.now += 150
            return False, Object(domain=lambda: "com.apple.Vision", code=lambda: 9)
        return state.outcome

    def handler(data, options):
        assert options is None and data.content.startswith(b"\x89PNG")
        return Object(performRequests_error_=perform)

    setters = (
        "setRecognitionLevel_",
        "setUsesLanguageCorrection_",
        "setAutomaticallyDetectsLanguage_",
    )
    modules = {
        "objc": Object(autorelease_pool=nullcontext),
        "Foundation": Object(
            NSData=Object(dataWithBytes_length_=lambda data, size: Object(content=data[:size]))
        ),
        "Vision": Object(
            VNRecognizeTextRequest=objc_class(init=lambda: request(state.lines, *setters)),
            VNClassifyImageRequest=objc_class(init=lambda: request(state.labels)),
            VNImageRequestHandler=objc_class(initWithData_options_=handler),
        ),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(engine, "_has_vision", lambda: True)
    state.now = 0
    monkeypatch.setattr(apple, "time", Object(monotonic=lambda: state.now))
    monkeypatch.setattr(apple, "_rests_until", 0)
    return state


def extract_blank():
    return extract_image(encoded(Image.new("RGB", (400, 200), "white")), SecretFilter())


@pytest.mark.parametrize("outcome", [(True, None), True])
def test_boxes_count_from_the_bottom(vision, outcome):
    vision.outcome = outcome
    vision.lines += [observation("gh" + "p_" + "aB3xK9mQ2" * 4, 0.1), observation("Top", 0.8)]
    vision.labels += [label("tennis_ball", 0.9), label("cat", 0.01)]
    extracted = extract_blank()
    assert extracted.text.startswith("Top\n\n[REDACTED")
    assert extracted.summary == "Shows: tennis ball. Colours: white."
    assert (vision.levels, extracted.status) == ([0, "classifier"], "ready")
    preview = Image.open(io.BytesIO(extracted.picture.preview))
    assert [preview.getpixel((200, y)) for y in (30, 170)] == [(255, 255, 255), (0, 0, 0)]


def test_a_failure_yields_no_picture_but_a_cause_and_another_try(vision):
    vision.failing = (0, 1)
    with pytest.raises(TryLater, match=r"com\.apple\.Vision 9"):
        extract_blank()
    vision.failing, vision.outcome = (), (False, None)
    with pytest.raises(TryLater, match="no error given"):
        extract_blank()


def test_the_fast_level_stands_in_while_the_accurate_one_rests(vision):
    vision.failing = (0, "classifier")
    vision.lines.append(observation("Top", 0.8))
    for extracted in (extract_blank(), extract_blank()):
        assert (extracted.text, extracted.status) == ("Top", "partial")
        assert "com.apple.Vision 9" in extracted.reason
    assert vision.levels == [0, 1, "classifier", 1, "classifier"]
    vision.failing, vision.now = (), 3600
    assert extract_blank().status == "ready"


@pytest.mark.parametrize(
    ("text", "status"),
    [("napayyeAia oas otaA", "partial"), ("会议改到星期四下午三点举行", "ready")],
)
def test_a_page_of_guesses_is_in_a_script_that_vision_lacks(vision, text, status):
    vision.lines.append(observation(text, 0.5, sure=0.3))
    assert extract_blank().status == status


@pytest.mark.macos
def test_the_real_framework():
    text = extract_image(text_image(["First line", "Second line"]), SecretFilter()).text
    assert text.split() == ["First", "line", "Second", "line"]
