import pytest
import Stemmer

from memex.settings import Settings
from memex.text.languages import stemmers_for
from memex.vault import Vault
from tests.support.records import ids, put

# Model-written: a text too short to tell its language, and a query in another form of its word.
FORMS = {
    "arabic": ("المكتبات العامة", "مكتبة"),
    "armenian": ("քաղաքների ցանկ", "քաղաքը"),
    "basque": ("etxeetan gaude", "etxeak"),
    "catalan": ("cançons populars", "cançó"),
    "czech": ("knihovnami města", "knihovnou"),
    "danish": ("hestene løber", "hestens"),
    "a short spanish stem": ("el mes que viene", "meses"),
    "a short german stem": ("ein Tag am Meer", "Tage"),
    "dutch": ("boeken lezen", "boekje"),
    "english": ("studying abroad", "studies"),
    "esperanto": ("belajn fenestrojn", "fenestroj"),
    "estonian": ("raamatute nimekiri", "raamatuga"),
    "finnish": ("kirjastossa tänään", "kirjastosta"),
    "french": ("chevaux sauvages", "cheval"),
    "german": ("alte Häuser", "Hauses"),
    "greek": ("των ανθρώπων", "άνθρωπος"),
    "hindi": ("लड़कियों का स्कूल", "लड़की"),
    "hungarian": ("könyvtárakban olvas", "könyvtárnak"),
    "indonesian": ("membersihkan rumah", "dibersihkan"),
    "irish": ("ár bhfuinneog", "fuinneog"),
    "italian": ("ragazze italiane", "ragazzi"),
    "lithuanian": ("knygose parašyta", "knygoms"),
    "nepali": ("किताबहरू किनें", "किताबमा"),
    "norwegian": ("bilene kjører", "bilens"),
    "persian": ("دانشجویان جدید", "دانشجویان"),
    "polish": ("samochodami jeździ", "samochodem"),
    "portuguese": ("trabalhadores rurais", "trabalhando"),
    "romanian": ("copacilor bătrâni", "copacul"),
    "russian": ("красивыми книгами", "книгу"),
    "serbian": ("у градовима", "градови"),
    "spanish": ("canción bonita", "canciones"),
    "swedish": ("flickorna springer", "flickan"),
    "tamil": ("புத்தகங்கள் வாங்கினேன்", "புத்தகம்"),
    "turkish": ("kitaplarımız burada", "kitapları"),
    "chinese": ("我们明天去北京开会", "北京"),
    "chinese, one character": ("邻居家的猫很可爱", "猫"),
    "japanese": ("明日の会議は東京で行います", "東京の会議はいつですか"),
    "korean": ("도서관에서 공부했다", "도서관은"),
    "korean, two characters": ("서울에는 비가 온다", "서울"),
    "thai": ("วันนี้อากาศดีมาก", "อากาศ"),
    "thai, two characters": ("ซื้อยาที่ร้าน", "ยา"),
    "emoji": ("launch day 🚀", "🚀"),
    "width": ("ＭＥＭＥＸ１２３ ﾃｽﾄ", "memex123 テスト"),
    "no accent typed": ("la atención médica", "atencion"),
    "no accent stored": ("creme brulee", "brûlée"),
    "dotless i": ("DİYARBAKIR kalesi", "diyarbakır"),
    "sharp s": ("Hauptstraße", "HAUPTSTRASSE"),
    "decomposed": ("Zu\u0308rich", "Zürich"),
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    with Vault.open(Settings(tmp_path_factory.mktemp("mixed"))) as vault:
        put(vault, **{name: text for name, (text, _) in FORMS.items()})
        yield vault


@pytest.mark.parametrize("name", FORMS)
def test_one_vault_answers_in_every_language(mixed, name):
    result = mixed.search(FORMS[name][1])
    assert [hit.item.id for hit in result.hits][:1] == [name]
    assert not result.corrections


def test_every_snowball_language_is_tried():
    tried = {name for word in "a я α ա ك क த א".split() for name in stemmers_for(word)}  # noqa: SIM905
    assert tried == set(Stemmer.algorithms()) - {"porter", "dutch_porter"}


@pytest.mark.parametrize(
    ("exact", "other"),
    [("running", "runs"), ("papá", "papa"), ("papa", "papá"), ("Polish", "polish")],
)
def test_the_exact_form_ranks_higher(vault, exact, other):
    put(vault, exact=f"{exact} today", other=f"{other} today")
    assert ids(vault, exact) == ["exact", "other"]


def test_stop_words_make_no_match_unless_there_is_nothing_else(vault):
    put(vault, band="The Who played", filler="what is the matter with the cat", es="de la que el")
    assert ids(vault, "what is the dog") == []
    assert ids(vault, "el perro de la casa") == []
    assert ids(vault, "the who")[0] == "band"


def test_a_word_that_is_a_stop_word_only_elsewhere_still_counts(vault):
    put(vault, war="letters from the war", us="the US economy", other="tell us more")
    assert ids(vault, "war poems") == ["war"]
    assert ids(vault, "US economy")[0] == "us"


def test_one_shared_character_is_no_match(vault):
    put(vault, kyoto="京都の寺")
    assert ids(vault, "東京") == []


@pytest.mark.parametrize("name", ["Pereira", "Obama", "Andes", "heron"])
def test_a_name_is_no_relative_of_a_little_word(vault, name):
    put(vault, little="per annum, ob wohl, salt and her pepper")
    assert ids(vault, name) == []


@pytest.mark.parametrize(
    ("whole", "apart"), [("wifi", "Wi-Fi"), ("email", "e-mail"), ("912345678", "912 345 678")]
)
def test_whole_and_in_pieces_find_each_other(vault, whole, apart):
    scattered = " and ".join(reversed(apart.replace("-", " ").split()))
    put(vault, whole=f"ask for {whole}", apart=f"see +351 {apart} today", scattered=scattered)
    assert ids(vault, whole) == ["whole", "apart"]
    assert ids(vault, apart)[0] == "apart" and "whole" in ids(vault, apart)
    assert vault.owner.preview(query=whole).count == 1
