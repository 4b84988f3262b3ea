import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.explaining.word_spans import aligned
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
