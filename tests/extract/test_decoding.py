import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.text.decoding import decode_text

RUSSIAN = "Завтра утром мы поедем на вокзал и купим билеты до Москвы.\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("text", ["plain words\n", RUSSIAN, "名前,年齢\n佐藤太郎,30\n"])
def test_unicode_with_or_without_a_mark(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "a,b\n5,©"),
        ("cp1252", "name,city\nJosé,São Paulo\nMüller,Köln\nSøren,Århus\nNuño,A Coruña"),
        ("cp1252", "crème brûlée – 5 €, “très bon”"),
        ("cp1252", "item,price\ntea,£3"),
        ("cp1252", "Total: £12.50 or 14 € – § 2, at 20°"),
        ("cp1252", "item,price\ntea,£3.50\ncoffee,£4.20\nThe total is £7.70"),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy"),
        ("cp1250", "Proszę przesłać fakturę do końca miesiąca"),
        ("cp1254", "Yarın sabah İstanbul'da görüşmek üzere, teşekkürler"),
        ("mac_roman", "Le café est fermé, à bientôt chère amie"),
        ("cp1251", RUSSIAN),
        ("koi8_r", RUSSIAN),
        ("cp1253", "Αύριο το πρωί θα πάμε στον σταθμό για τα εισιτήρια."),
        ("cp1255", "מחר בבוקר ניסע לתחנה ונקנה כרטיסים לירושלים"),
        ("cp1256", "سنذهب غدا صباحا إلى المحطة ونشتري التذاكر"),
        ("cp932", "明日の朝、駅へ行って東京までの切符を買います。"),
        ("euc_jp", "明日の朝、駅へ行って東京までの切符を買います。"),
        ("iso2022_jp", "明日の朝、駅へ行きます。"),
        ("gbk", "姓名,城市,备注\n张三,北京,明天早上我们去车站买票\n李四,上海,已经付款"),
        ("euc_kr", "서울 지사 회의록: 다음 분기 예산을 검토하고 신규 채용을 결정했습니다."),
        ("euc_jp", "来週の火曜日に東京駅で田中さんと打ち合わせをします。資料を準備してください。"),
        ("gbk", "这个周末我们在哪里见面比较方便？"),
        ("cp874", "สวัสดีครับ วันนี้อากาศดีมาก เราจะไปเที่ยวทะเลกัน"),
        ("cp949", "내일 아침에 역에 가서 서울로 가는 표를 삽니다."),
    ],
)
def test_code_pages(encoding, text):
    assert decode_text(text.encode(encoding)) == text


def test_a_declared_charset_settles_doubt_but_does_not_overrule_the_bytes():
    assert decode_text("да".encode("koi8_r"), "KOI8-R") == "да"
    assert decode_text("“café”".encode("cp1252"), "iso-8859-1") == "“café”"
    assert decode_text("café".encode(), "iso-8859-1") == "café"
    for wrong in ("utf-8", "zlib", "no-such-charset"):
        assert decode_text("café".encode("cp1252"), wrong) == "café"


def test_utf8_cut_inside_a_character_stays_utf8():
    assert decode_text(RUSSIAN.encode()[:-3]).startswith("Завтра утром")


def test_what_opens_as_ascii_is_not_taken_for_something_else():
    for text in ("key +AGEAYgBj- end", "a ~{<:Ky~} b", "a " * 200_000 + RUSSIAN):
        assert decode_text(text.encode()) == text


def test_line_ends():
    assert decode_text(b"a\r\nb\rc\n") == "a\nb\nc\n"


@given(st.binary())
def test_any_bytes_give_text_that_can_be_stored(data):
    assert b"\r" not in decode_text(data).encode()


def test_a_few_accents_are_not_taken_for_another_alphabet():
    text = (
        "1\n00:00:01,000 --> 00:00:02,000\n<i>Déjà vu, garçon</i>\n\n"
        "2\n00:12:01,000 --> 00:12:03,000\nThe year was\n1984\n"
    )
    assert decode_text(text.encode("cp1252")) == text


def test_another_alphabet_among_latin_words():
    text = "Купить новый iPhone и кабель USB для MacBook\n"
    assert decode_text(text.encode("cp1251")) == text


@pytest.mark.parametrize(
    "opening",
    [
        '<meta charset="{}">',
        '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset={}">',
        "<?xml version='1.0' encoding='{}'?>",
    ],
)
@pytest.mark.parametrize(
    ("claim", "encoding", "words"),
    [
        ("ISO-8859-1", "cp1252", "“señor año”"),
        ("iso-8859-15", "iso8859-15", "5 € l'œuf"),
        ("iso-8859-9", "cp1254", "“ığüş”"),
        ("tis-620", "cp874", "สวัส…"),
        ("koi8-r", "koi8-r", "iPhoneы"),
        ("iso-8859-1", "utf-8", "señor año"),
        ("no-such-page", "utf-8", "señor año"),
    ],
)
def test_a_short_page_is_read_as_it_claims_unless_it_is_utf8(opening, claim, encoding, words):
    page = f"{opening.format(claim)}<p>{words}</p>"
    assert decode_text(page.encode(encoding)) == page
