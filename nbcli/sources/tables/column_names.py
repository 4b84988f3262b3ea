"""Recognises text, label and id columns by the names that people and tools give them."""

import re
from collections.abc import Sequence

# ruff: noqa: SIM905

# A heading is text, but seldom all of it.
HEADING_NAMES = frozenset("subject title headline summary 标题 標題 主题 主旨".split())
TEXT_NAMES = HEADING_NAMES.union(
    """text texts message messages msg body content contents review reviews comment comments
    sentence tweet sms email mail document description query utterance question post abstract
    feedback messagetext reviewtext commenttext tweettext emailtext emailbody
    文本 内容 內容 正文 评论 評論 评价 評價 短信 簡訊 消息 訊息 邮件 郵件 句子
    评论内容 短信内容 邮件内容 文本内容""".split()
)
# A name in an earlier group wins over one in a later group.
LABEL_NAMES = (
    frozenset("label labels 标签 標籤 标注 annotations.result.value.choices".split()),
    frozenset("class target 类别 類別 分类 分類".split()),
    frozenset(
        """category sentiment spam isspam intent topic polarity tag type language lang
        类型 類型 情感 是否垃圾""".split()
    ),
)
TAG_NAMES = frozenset("tags categories topics intents classes keywords".split())
# Labelling tools export who labelled a row, as a number that repeats as a label does.
ANNOTATOR_NAMES = frozenset("annotator annotatorid completedby updatedby createdby".split())
# What marks a row as a header. "spam" does not, as it is far more often a label itself.
HEADER_NAMES = TEXT_NAMES.union(*LABEL_NAMES) - {"spam"}
_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?id|index|unnamed: \d+|row|编号|編號|序号|序號)|.*[a-z]I[dD]"
)


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def written_names(columns: Sequence[str]) -> tuple[str, ...]:
    """Returns the names as the header had them, without the ".N" that makes a repeat distinct."""
    lower = set(map(str.lower, columns))
    stems = (name.removesuffix(f".{number}") for number, name in enumerate(columns, 1))
    return tuple(s if s.lower() in lower else name for s, name in zip(stems, columns, strict=True))


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name.strip()))
