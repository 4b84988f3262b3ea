"""Which rules apply to each element of a page.

A few selectors can take exponential time, so every step of matching is paid from an allowance.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import lru_cache, partial
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from nbcli.sources import limits
from nbcli.sources.html.declarations import Declaration
from nbcli.sources.html.page import TooDeep
from nbcli.sources.html.sheets import SCREENS, Rule

Spend = Callable[[int], None]
Matched = dict[int, list[Declaration]]  # by the element's place in the page, weakest first
_STEPS_TO_COMPILE = 10  # for each character of a selector


class _Node(cssselect2.ElementWrapper):
    """An element that is quick to make, and pays for each other one that a selector visits."""

    in_html_document = True
    namespace_url = ""
    transport_content_language = None

    def __init__(
        self, tag: str, attributes: Mapping[str, str], parent: "_Node | None", spend: Spend
    ) -> None:
        self.etree_element = Element(tag, dict(attributes))
        self.local_name, self.id = tag.removesuffix("-"), attributes.get("id")
        self.classes = set(attributes["class"].split()) if "class" in attributes else ()
        self.children: list[_Node] = []
        self.etree_children: list[Element] = []
        self.spend, self.steps = spend, 1 + sum(map(len, attributes.values())) // 200
        self.parent, self.index, self.previous = parent, 0, None
        if parent:
            self.index = len(parent.children)
            self.previous = parent.children[-1] if self.index else None
            parent.children.append(self)
            parent.etree_children.append(self.etree_element)

    def iter_children(self) -> Iterator["_Node"]:
        for child in self.children:
            self.spend(child.steps)
            yield child

    def _along(self, link: str) -> Iterator["_Node"]:
        node = self
        while node := getattr(node, link):
            self.spend(node.steps)
            yield node

    @property
    def ancestors(self) -> Iterator["_Node"]:
        return self._along("parent")

    @property
    def previous_siblings(self) -> Iterator["_Node"]:
        return self._along("previous")

    @property
    def etree_siblings(self) -> list[Element]:
        siblings = self.parent.etree_children if self.parent else [self.etree_element]
        self.spend(len(siblings) // 16)
        return siblings


class Tree:
    """A target for lxml's events that keeps only what selectors look at."""

    def __init__(self, spend: Spend) -> None:
        self.spend = spend
        self.nodes: list[_Node] = []
        self.open: list[_Node] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        node = _Node(tag, attributes or {}, self.open[-1] if self.open else None, self.spend)
        self.nodes.append(node)
        self.open.append(node)
        if len(self.open) > limits.HTML_DEPTH:
            raise TooDeep

    def end(self, tag: str) -> None:
        self.open.pop()

    def data(self, text: str) -> None:
        if self.open:
            self.open[-1].etree_element.text = text

    def close(self) -> None:
        pass

    def release(self) -> None:
        for node in self.nodes:
            node.children.clear()
        vars(self).clear()

    def match(self, rules: list[Rule]) -> list[Matched]:
        """The declarations for each element, once for each screen on which they differ."""
        matcher = _matcher(rules, self.spend)
        screens: dict[int, Matched] = {width: {} for width in sorted(SCREENS)}
        tags = matcher.lower_local_name_selectors
        any_element = matcher.other_selectors or matcher.lang_attr_selectors
        for place, node in enumerate(self.nodes):
            if node.classes or node.id or node.local_name in tags or any_element:
                for *_, rule in matcher.match(node):
                    self.spend(len(rule.declarations))
                    for width in rule.screens:
                        screens[width].setdefault(place, []).extend(rule.declarations)
        phone, desktop = screens.values()
        return [phone] if phone == desktop else [phone, desktop]


def _matcher(rules: list[Rule], spend: Spend) -> cssselect2.Matcher:
    def paid(test: Callable[[_Node], bool], length: int, node: _Node) -> bool:
        spend(node.steps * (1 + length // 50))
        return test(node)

    matcher = cssselect2.Matcher()
    for rule in rules:
        text = tinycss2.serialize(rule.selectors)
        spend(len(text) * _STEPS_TO_COMPILE)
        selectors = _remembered(text) if len(text) < 200 else _compiled(text)
        for selector in map(copy, selectors):
            selector.test = partial(paid, selector.test, len(text) // len(selectors))
            matcher.add_selector(selector, rule)
    return matcher


def _compiled(selectors: str) -> list[Any]:
    """One that is not valid voids its whole rule, as in a browser."""
    try:
        found = cssselect2.compile_selector_list(selectors)
    except (ValueError, SyntaxError, MemoryError, NotImplementedError, AttributeError, TypeError):
        return []
    return [selector for selector in found if selector.pseudo_element is None]


_remembered = lru_cache(2048)(_compiled)
