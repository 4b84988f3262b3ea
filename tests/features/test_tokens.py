import re
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples import TEXTS
from nbcli.features.keys import keys_of
from nbcli.features.normalise import normalise
from nbcli.features.tokens import Tokens, jieba_segmenter, segmenter

SPACED = st.text("ab1 '_.-\n’é\u0301Ж") | st.text(st.characters(max_codepoint=0xDFF))
AWKWARD = "aJxİΣ'’ \u0301\u030c\u0323\u200bасоԀӀΝνıʀ\u0307發著*ｶﾞ한\u1100\u1161\u11a8ﬁ½免费のเกา😀"
ANY_TEXT = st.text() | st.text(AWKWARD)


def reference_tokens(text):
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", normalise(text))
    marks = "".join(c for c in {*text, "\u0301"} if unicodedata.category(c)[0] == "M")
    mark, letter = f"[{marks}]", rf"(?:[^\W_]|[{marks}])"
    return re.findall(rf"{letter}+(?:'[^\W_]{letter}*)*|\S{mark}*", text)


@settings(max_examples=400)
@given(SPACED)
def test_spaced_scripts_follow_the_reference_regex(text):
    assert Tokens([text]).names() == reference_tokens(text)


@given(st.lists(ANY_TEXT, max_size=4))
def test_a_text_is_cut_the_same_in_any_batch(texts):
    batch = Tokens(texts)
    expected = [(row, name) for row, text in enumerate(texts) for name in Tokens([text]).names()]
    assert list(zip(batch.rows.tolist(), batch.names(), strict=True)) == expected
    assert batch.keys.tolist() == keys_of(batch.names()).tolist()


@given(ANY_TEXT)
def test_no_visible_character_is_lost(text):
    assert "".join(Tokens([text]).names()) == re.sub(r"[\s\x00-\x1f\x7f-\x9f]", "", normalise(text))


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t pay $5_000!", "don't pay $ 5 _ 000 !"),
        ("Привет, МИР", "привет , мир"),
        ("Καλημέρα ΚΟΣΜΟΣ", "καλημέρα κοσμος"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("ไปเที่ยว", "ไป เที่ ย ว"),
        ("これはテストです", "これは テスト です"),
        ("안녕하세요 세계", "안녕하세요 세계"),
        ("免费领取iPhone大奖，点击链接", "免费 领取 iphone 大奖 , 点击 链接"),
        ("請輸入信用卡號碼", "请 输入 信用卡 号码"),
        ("a\x00b\ud800c", "a b c"),
    ],
)
def test_scripts(text, tokens):
    assert Tokens([text]).names() == tokens.split()


@pytest.mark.parametrize(
    "disguised", ["ＦＲＥＥ", "𝐟𝐫𝐞𝐞", "f\u200br\u00ade\ufeffe", "frее", "FRΕΕ", "ⓕⓡⓔⓔ"]
)
def test_disguises_come_off(disguised):
    assert normalise(f"a {disguised} gift") == "a free gift"


@pytest.mark.parametrize("text", ["сор and ореха", "wifiсеть", "wifiсе\u0301ть", "ο και a"])
def test_real_cyrillic_and_greek_stay(text):
    assert normalise(text) == text


@settings(max_examples=500)
@given(ANY_TEXT)
def test_normalising_twice_changes_nothing(text):
    assert normalise(normalise(text)) == normalise(text)


def test_every_letter_normalises_once_and_for_all():
    letters = (chr(code) for code in range(sys.maxunicode // 8) if chr(code).isalpha())
    once = normalise(" ".join("x" + letter for letter in letters))
    assert normalise(once) == once


@pytest.mark.parametrize("marks", ["\u0301\u0323", "\uff9e\u0301", "\u0f73\u0f73"])
def test_endless_marks_are_broken_up(marks):
    assert max(map(len, normalise("a" + marks * 50_000).split())) < 500


def test_a_long_rule_of_symbols_is_kept():
    assert normalise("━" * 20_000) == "━" * 20_000


def test_rjieba_and_jieba_agree():
    runs = re.findall("[\u4e00-\u9fd5]+", " ".join(TEXTS))
    fast, plain = segmenter(()), jieba_segmenter(())
    assert len(runs) > 100
    assert [list(fast(run)) for run in runs] == [list(plain(run)) for run in runs]
