"""Says which words are fit to show to a reader, alone or within a phrase."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from nbcli.features.normalise import normalise
from nbcli.features.word_lists import stop_words


class Role(IntEnum):
    """What a word can be in a quoted phrase."""

    SCRAP = 0  # nothing: a mask such as XXXX, the remains of a word, or punctuation
    FILLER = 1  # a link between two better words, as in "change the PIN"
    NEGATION = 2  # its start, as the phrase would say the opposite without it
    MODIFIER = 3  # a word that wants the next, such as "too" or a number
    PARTICLE = 4  # a word that wants the one before it, as "up" does in "top up"
    CHARACTER = 5  # a Chinese character, which may be a word or the piece of one
    WHOLE = 6  # the whole phrase


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words(
    """not no never cannot without hardly can't won't don't doesn't didn't isn't wasn't aren't
    weren't hasn't haven't hadn't couldn't wouldn't shouldn't n't cant wont dont doesnt didnt isnt
    wasnt hasnt havent 不 没 没有 别 不是 不太 不够 不怎么 未"""
)
FILLER = frozenset(stop_words("english,chinese")) | _words(
    """about also am any because being can could get got having here if into just may might shall
    should so some such than what when where who whom why yours hello hi please
    i'd i'll i'm i've it's he's she's that's there's what's we're we've they're you'll you're you've
    im ive ur
    你好 您好 请 怎么 怎么样 怎样 如何 什么 为什么 哪 哪里 请问 可以 一下 一些 这样 那样 这么 那么
    这里 那里 还 还是 就是 但 但是 而且 或者 给 让 到 会 要 能 有 个 一 啦 哦 嘛 哈 么 将 等 该 此
    本 我的"""
)
_PARTICLES = _words("up out off back down over again yet")
_MODIFIERS = _words(
    """too very really still already ever even only much many
    more most all both each other another same how while since until after before through
    已经 非常 完全 一直 真的 真是 有点 比较 特别 十分 简直 实在 根本 本身 一点"""
)
# What is left of "I 've" and of "&lt;" in an export.
_REMAINS = _words("ve ll re nt lt gt amp quot nbsp")
_MASK = re.compile(r"x{4}|(?<![a-z])x{2,}(?![a-z])")
_TWO_LETTERS = re.compile(r"[^\W\d_][^\x00-\x40]")
_LONG_NUMBER = re.compile(r"\d{5}(?![\d.,]*[.,]\d)")  # one to call or to text, and no amount


def is_showable(word: str) -> bool:
    """Returns whether a word says something by itself, unlike "the", "ve", "XXXX" and "12"."""
    return role_of(normalise(word)) == Role.WHOLE


@lru_cache(1 << 16)
def role_of(word: str) -> Role:
    """Returns the role of a word in its normalised spelling."""
    if word in NEGATIONS:
        return Role.NEGATION
    if word in FILLER:
        return Role.FILLER
    if word in _MODIFIERS:
        return Role.MODIFIER
    if word in _PARTICLES:
        return Role.PARTICLE
    if not word or word in _REMAINS or _MASK.search(word):
        return Role.SCRAP
    letters = sum(map(str.isalpha, word))
    if _TWO_LETTERS.search(word) or _LONG_NUMBER.search(word):
        return Role.WHOLE
    if any(map(str.isdigit, word)):
        return Role.WHOLE if letters else Role.MODIFIER
    if letters:  # a Chinese character has a meaning, and a letter of an alphabet has none
        return Role.CHARACTER if unicodedata.category(word[0]) == "Lo" else Role.FILLER
    is_emoji = word[0] >= "\U0001f300" or word[0] == "❤"
    return Role.WHOLE if is_emoji else Role.SCRAP
