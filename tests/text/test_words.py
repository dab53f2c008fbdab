import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.model import Mark
from memex.text.passages import MAX_PASSAGE_CHARS, split_passages
from memex.text.words import MAX_WORD_CHARS, fold, split_words, tokenize


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hello, world's end", "hello world s end"),
        ("getHTTPResponse2", "gethttpresponse2 get http response 2"),
        ("C++17, F# and page#top", "c++ 17 f# and page top"),
        ("東京都", "東 東京 京 京都 都"),
        ("iPhoneを買う", "iphone i phone を を買 買 買う う"),
        ("ดีมาก", "ดี ดีม ม มา า าก ก"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("co\u00adoperate ﬁne", "cooperate fine"),
    ],
)
def test_examples(text, words):
    assert split_words(text) == words.split()


@given(st.text())
def test_words_are_short_lower_case_and_whole(text):
    for word in split_words(text):
        assert word.split() == [word]
        assert len(word) <= 3 * MAX_WORD_CHARS or not word.isascii()
        assert fold(word)


@given(st.text(st.characters(codec="ascii")))
def test_the_quick_way_for_ascii_agrees_with_the_general_one(text):
    assert split_words(text) == [word for token in tokenize(text) for word in token.words()]
    assert split_words(text) == split_words(f"{text} é")[:-1]


@given(st.text())
def test_composed_and_decomposed_text_read_alike(text):
    assert split_words(unicodedata.normalize("NFD", text)) == split_words(text)


@given(
    st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "字" * 900, "x" * 333])).map("".join),
    st.lists(st.integers(0, 9000)).map(sorted),
)
def test_passages_cover_the_text_and_never_span_two_pages(text, offsets):
    spans = split_passages(text, [Mark(offset, page) for page, offset in enumerate(offsets, 1)])
    assert "".join(text[start:end] for start, end in spans) == text
    for start, end in spans:
        assert end - start <= MAX_PASSAGE_CHARS
        assert not any(start < offset < end for offset in offsets)
