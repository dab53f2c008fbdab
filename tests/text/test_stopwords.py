import unicodedata

import pytest
import Stemmer

from memex.text.languages import stop_words

STEMMED = set(Stemmer.algorithms()) - {"porter", "dutch_porter"}
UNSTEMMED = {"chinese", "japanese", "korean", "thai", "vietnamese", "ukrainian", "hebrew"}


@pytest.mark.parametrize("language", sorted(STEMMED | UNSTEMMED))
def test_each_language_has_a_list_of_normalised_words(language):
    words = stop_words()[language]
    assert 30 <= len(words) <= 200
    for word in words:
        assert word == unicodedata.normalize("NFKC", word).lower()
        assert all(unicodedata.category(letter)[0] in "LM" for letter in word)


@pytest.mark.parametrize(
    ("language", "question", "subject"),
    [
        ("english", "what s that article about attention", "article attention"),
        ("spanish", "cuál es la capital del país", "capital país"),
        ("french", "qu est ce que l énergie", "énergie"),
        ("german", "wo ist der bahnhof", "bahnhof"),
        ("russian", "в каком году была война", "году война"),
        ("chinese", "什么 是 东京 的 人口", "东京 人口"),
    ],
)
def test_only_the_subject_of_a_question_is_left(language, question, subject):
    left = [word for word in question.split() if word not in stop_words()[language]]
    assert left == subject.split()
