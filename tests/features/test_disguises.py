import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.explaining.alignment import aligned
from nbcli.features.normalise import TOKENIZERS, normalise
from nbcli.features.tokens import Tokens

DISGUISED = [
    ("請問會議改到幾點", "请问会议改到几点"),
    ("看著發票，頭髮", "看着发票,头发"),
    ("代*开/发__票 ★ 优.惠", "代开发票优惠"),
    ("优 惠 活 动", "优惠活动"),
    ("ᴄʟᴀɪᴍ ʏᴏᴜʀ ᴄᴀꜱʜ", "claim your cash"),
    ("İSTANBUL'DA KAZANDINIZ kazandınız", "istanbul'da kazandiniz kazandiniz"),
]


@pytest.mark.parametrize(("written", "plain"), DISGUISED)
def test_tokenizer_2_sees_through_what_tokenizer_1_does_not(written, plain):
    assert normalise(written, 2) == plain != normalise(written, 1)


@pytest.mark.parametrize(
    "text", ["好吃,再来", "好吃👍再来", "好吃...再来", "今天 天气", "3*4 号-a"]
)
def test_marks_that_say_something_stay(text):
    assert normalise(text) == text


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Dear \u202e(renniw) yrettol\u202c, hi", "dear lottery (winner), hi"),
        ("\u202eyret\u202c\u202etol\nwinner", "lottery\nwinner"),
        ("\u202ewon \u202d100\u202c niw", "win 100 now"),
        ("lot\u0310tery wi\u0652nn\u035cer f\u0336r\u0336e\u0336e\u0336", "lottery winner free"),
        ("🅻🅾🆃 🅦🅘🅝 ⒩⒪⒲", "lot win now"),
        ("ғʀᴇᴇ ǫᴜɪᴢ", "free quiz"),
        ("wiոոer ᏢayᏢal ɡift ⲤASH", "winner paypal gift cash"),
    ],
)
def test_tokenizer_3_sees_through_what_tokenizer_2_does_not(written, plain):
    assert normalise(written, 3) == plain != normalise(written, 2)


@pytest.mark.parametrize(
    "text",
    ["\u202eשלום\u202c", "tiếng việt", "ẹ\u0301kọ\u0300", "हिन्दी", "сорок ғасыр", "ոչ", "🇫🇷"],
)
def test_real_writing_is_no_disguise(text):
    assert normalise(text, 3) == normalise(text, 2)


def test_an_overridden_word_is_quoted_as_it_is_shown():
    written = "a \u202eezirP\u202c b"
    tokens, (shown, starts, ends) = Tokens([written]), aligned(written, 3)
    assert shown[starts[tokens.starts[1] - 1] : ends[tokens.ends[1] - 1]] == "Prize"
    assert shown == "a Prize b"


def test_only_a_long_text_that_would_grow_by_half_loses_its_ligatures():
    assert len(normalise("\ufdfa" * 20_000)) == 20_000
    assert normalise("ﬁne day " * 2_000) == "fine day " * 2_000


def test_the_table_of_traditional_characters_is_the_one_that_models_were_saved_with():
    table = normalise(",".join(map(chr, range(0x4E00, 0xA000))))
    assert hashlib.sha256(table.encode()).hexdigest()[:16] == "5e47099b4f86f03e"


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@given(st.text("免費領取 *.,ꜰʀİıﬁ½a\u200bｶ\n"))
def test_each_token_is_found_as_it_was_written(tokenizer, written):
    tokens = Tokens([written], tokenizer=tokenizer)
    shown, starts, ends = aligned(written, tokenizer)
    assert shown == written
    for name, start, end in zip(tokens.names(), tokens.starts - 1, tokens.ends - 1, strict=True):
        quote = written[starts[start] : ends[end]]
        assert "½" in written or normalise(quote, tokenizer) == name
