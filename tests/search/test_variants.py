"""A word or an amount is found however it was written. The texts are model-written."""

import pytest

from memex.ingest import upkeep
from memex.settings import Settings
from memex.store import integrity, meta
from memex.store.index import vocabulary
from memex.text.words import split_words
from memex.vault import Vault
from tests.support.records import ids, put

SCOTLAND, WALES = (
    "🏴" + "".join(chr(0xE0000 + ord(c)) for c in f"{region}\x7f") for region in ("gbsct", "gbwls")
)
# The query, the text that it must find first, and a look-alike.
CASES = [
    ("ספר", "שמתי סימניה בספר הישן", "הלכתי לחנות"),
    ("מחשב", "והמחשב שוב נתקע", "מחר יורד גשם"),
    ("למשרד", "המשרד סגור היום", "למה לא"),
    ("מכתב", "שלחתי את המכתבים", "כתבה בעיתון"),
    ("ים", "נסענו לים בשבת", "יום טוב"),
    ("مدرسه", "وصلت إلى المدرسة مبكرا", "وصلت إلى البيت"),
    ("فاطمة", "اتصل مع فاطمه غدا", "اتصل مع علي"),
    ("مسئول", "هو مسؤول القسم", "هو في القسم"),
    ("احمد", "رسالة من أحمد", "رسالة من سعيد"),
    ("7730", "شماره ۷۷۳۰ را بگیر", "شماره ۷۷۳۱ را بگیر"),
    ("٩١٤", "Gate 914 closes early", "Gate 915 closes early"),
    ("۶۲۵", "غرفة ٦٢٥", "غرفة ٦٢٦"),
    ("2071", "कमरा २०७१", "कमरा २०७२"),
    ("м'ясо", "Купити мʼясо на ринку", "Купити м'яч"),
    ("пʼятниця", "Нарада: п’ятниця", "Нарада: середа"),
    ("комп’ютер", "Ремонт компʼютера", "Ремонт даху"),
    ("Hawai'i", "Flights to Hawaiʻi", "Flights to Haiti"),
    ("oʻzbek", "o'zbek tili darsi", "rus tili darsi"),
    ("будинок", "Біля будинку росте клен", "Буде дощ"),
    ("Київ", "Зустріч у Києві", "Зустріч у Львові"),
    ("стіл", "Ключі на столі", "Ключі в авто"),
    ("книжка", "Закладка у книжці", "Закладка випала"),
    ("олівці", "Загубив олівець", "Загубив олію"),
    ("замовити", "Вона замовила таксі", "Вона замкнула двері"),
    ("飲む", "薬を飲みました", "本を読む"),
    ("書いた", "手紙を書く予定", "辞書が届いた"),
    ("見る", "映画を見た", "意見がある"),
    ("忘れました", "傘を忘れる", "電車が遅れました"),
    ("高い", "家賃が高かった", "高校は遠い"),
    ("7.450,25", "Dach: 7450,25 bezahlt", "7 Ziegel, 450 Nägel, 25 Latten"),
    ("8120.75", "Invoice total $8,120.75", "Room 8120 has 75 seats"),
    ("3,675.50", "Balance 3675.5", "3 of 675 got 50"),
    ("64 900", "Voiture à 64900 euros", "900 places, rang 64"),
    ("5'280.00", "Miete CHF 5280", "5 mal 280"),
    ("1,250,000", "Flat sold for ₹12,50,000", "1 in 250"),
    ("96300", "Salary 96,300", "Salary 96"),
    ("🇳🇴", "Cabin 🇸🇪🇳🇴", "Cabin 🇨🇳🇴🇲"),
    (SCOTLAND, f"Match {SCOTLAND}", f"Match {WALES}"),
    ("Müller", "Termin bei Mueller", "Termin bei Miller"),
    ("Duesseldorf", "Messe in Düsseldorf", "Messe in Essen"),
    ("Steuerbuero", "Brief vom Steuerbüro", "Brief vom Amt"),
    ("Tromsø", "Fly til Tromsoe", "Fly til Oslo"),
]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    with Vault.open(Settings(tmp_path_factory.mktemp("variants"))) as vault:
        put(vault, **{f"right{n}": case[1] for n, case in enumerate(CASES)})
        put(vault, **{f"wrong{n}": case[2] for n, case in enumerate(CASES)})
        yield vault


@pytest.mark.parametrize("number", range(len(CASES)))
def test_another_writing_is_found_first(mixed, number):
    result = mixed.search(CASES[number][0])
    assert [hit.item.content for hit in result.hits][:1] == [CASES[number][1]]
    assert not result.corrections


@pytest.mark.parametrize(("typed", "other"), [("Köln", "Koeln"), ("1.200,50", "1200,50")])
def test_the_typed_writing_ranks_higher(vault, typed, other):
    put(vault, typed=f"{typed} heute", other=f"{other} heute")
    assert ids(vault, typed) == ["typed", "other"]
    assert ids(vault, other) == ["other", "typed"]


def test_flags_stored_before_they_were_words_are_indexed_and_erased(vault, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(vocabulary, "split_words", lambda text: split_words(text.replace("🇰🇪", "")))
        put(vault, trip="Safari 🇰🇪", other="Tea")
    with vault.database.write() as tx:
        meta.put(tx.sql, "analyser_done", "1")
    vault.database.release_memory()
    assert ids(vault, "🇰🇪") == []
    upkeep.run_backfills(vault.gate, lambda _: None)
    assert ids(vault, "🇰🇪") == ["trip"]
    vault.forget(["trip"])
    assert integrity.problems(vault.database) == []
    with vault.database.read() as sql:
        assert vocabulary.spelled(sql, "🇰🇪") == []
