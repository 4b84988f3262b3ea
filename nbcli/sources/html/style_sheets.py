"""Finds the rules of a page's style sheets that apply to each element.

Tags, classes and ids are looked up, and a combinator is one pass over the elements, so no selector
can backtrack. Lexbor matches the rest of CSS: attributes' values and pseudo-classes.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from nbcli.sources.html.declarations import QUOTED, STRING, pixels

# The tag, the attributes, the parent's index, and the place of its start among the page's texts.
Element = tuple[str, dict[str, str], int, int]
Matches = dict[int, list[str]]  # by the element's index

DESKTOP, PHONE = 1200, 400  # widths in pixels
_NO_BRACES = str.maketrans("{}", "  ")
_STATEMENTS = re.compile(rf"""(?:\s|<!--|-->|@(?:[^;"'(]++|{STRING}|\([^)]*+\)?)*+;)*+""")
_SELECTOR_TOKEN = re.compile(
    rf"""(?s)\[(?:[^\]"']++|{STRING})*+\]?|\s*+[,>+~]\s*+|\s++"""
    r"|(?:[.#]|::?)?(?:[\w-]|\\[0-9a-fA-F]{1,6}\s?|\\.)++\(?|."
)
_NAME = re.compile(r"[.#]?-?[^\W\d][\w-]*+$|\[[\w-]++(?=[]=~^$*])")
_NEVER = re.compile(r"(?i)::.*[^(]|:(hover|active|focus.*|visited|target|before|after|first-l.*)")


class _Selector(NamedTuple):
    # For each compound: the combinator before it, its names, and its text if they do not say all.
    compounds: tuple[tuple[str, tuple[str, ...], str], ...]
    names: frozenset[str]  # the tags, .classes and #ids that it cannot match without
    specificity: tuple[int, int, int]


Rule = tuple[_Selector, str, list[int]]  # with its declarations, and the screens that it is for


def _rules(css: str, media: str) -> Iterator[tuple[str, str, list[int]]]:
    """Yields each rule's selectors, its declarations, and the screens that it is for."""
    css = QUOTED.sub(
        lambda found: "" if found[0][0] == "/" else found[0].translate(_NO_BRACES), css
    )
    blocks = [[screen for screen in (DESKTOP, PHONE) if _is_for(media, screen)]]
    for closed in css.split("}"):
        for prelude, body in pairwise(closed.split("{")):
            screens, prelude = blocks[-1], prelude.strip()
            if prelude.startswith(("@", "<!--", "-->")):
                prelude = _STATEMENTS.sub("", prelude, 1)
            if not prelude.startswith("@"):
                if screens:
                    yield prelude, body, screens
                blocks.append([])
            elif prelude[:6].lower() == "@media":
                blocks.append([screen for screen in screens if _is_for(prelude[6:], screen)])
            else:
                # Only some mail programs know these, so they can show text but not hide it.
                known = prelude.lower().startswith(("@supports", "@layer")) and PHONE in screens
                blocks.append([PHONE] if known else [])
        if len(blocks) > 1:
            blocks.pop()


def _is_for(media: str, screen: int) -> bool:
    return not media or any(_holds(query[:200], screen) for query in media.lower().split(","))


@lru_cache(1024)
def _holds(query: str, screen: int) -> bool:
    """Any feature but a width, such as a dark theme, is taken to be the phone's alone."""
    words = set(re.sub(r"\([^)]*\)*", " ", query).split())
    holds = words <= {"not", "only", "and", "all", "screen"}
    for feature in re.findall(r"\(\s*([^)]*)", query):
        name, *_, value = re.split(r"[\s:<>=]+", feature.strip()) * 2
        if not name.endswith("width") or (bound := pixels(value)) is None:
            holds &= screen == PHONE
        else:
            holds &= screen >= bound if name[:4] == "min-" or ">" in feature else screen <= bound
    return holds != ("not" in words)


@lru_cache(4096)
def _selectors(prelude: str) -> list[_Selector]:
    """Splits a rule's selectors at their combinators. An invalid one voids all, as in a browser."""
    selectors, compounds, names = [], [], list[str]()
    combinator, text, is_plain, depth, ids, classes, tags = "", "", True, 0, 0, 0, 0
    for token in [*_SELECTOR_TOKEN.findall(prelude.strip()), ","]:
        sign = token.strip()[:1] or " "
        if sign in " ,>+~" and not depth:
            if not text or not (is_plain or _is_valid(text)):
                return []
            compounds.append((combinator, tuple(names), "" if is_plain else text))
            combinator, names, text, is_plain = sign, [], "", True
            if sign == ",":
                needed = frozenset(n for _, names, _ in compounds for n in names if n[0] != "[")
                selectors.append(_Selector(tuple(compounds), needed, (ids, classes, tags)))
                combinator, compounds, ids, classes, tags = "", [], 0, 0, 0
            continue
        ids += sign == "#"
        classes += sign in ".[:" and token.lower() not in (":not(", ":is(", ":has(", ":where(")
        tags += sign.isalpha()
        if sign == ":":
            token = "[href]" if token == ":link" else "[-]" if _NEVER.fullmatch(token) else token
        if name := None if depth else _NAME.match(token):
            names.append(name[0] if sign in ".#" else name[0].lower())
        is_plain &= name is not None and name[0] == token.removesuffix("]")
        depth += token.endswith("(") - (token == ")")
        text += token
    return [] if depth else selectors


def _is_valid(selector: str) -> bool:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        return (
            len(selector) < 500 and LexborHTMLParser("").create_node("p").css(selector) is not None
        )
    except SelectolaxError:
        return False


class Matcher:
    """Matches selectors on one page. `spend` is told the steps, each about a microsecond."""

    def __init__(self, elements: list[Element], spend: Callable[[float], None]) -> None:
        self.elements, self.spend = elements, spend
        self.named = named = defaultdict[str, set[int]](set)
        for index, (tag, attributes, _, _) in enumerate(elements):
            named[tag].add(index)
            if "class" in attributes:
                for name in attributes["class"].split():
                    named["." + name].add(index)
            if "id" in attributes:
                named["#" + attributes["id"]].add(index)
        named["center"] = named["center-"]

    def rules(self, sheets: list[tuple[str, str]]) -> list[Rule]:
        """Returns the rules that may match, weakest first. A sheet is its CSS and its media."""
        names = set(self.named)
        possible = [
            (selector, block, screens)
            for sheet in sheets
            for prelude, block, screens in _rules(*sheet)
            for selector in (_selectors if len(prelude) < 500 else _selectors.__wrapped__)(prelude)
            if selector.names <= names
        ]
        return sorted(possible, key=lambda rule: rule[0].specificity)

    def matches(self, rules: list[Rule], screen: int, among: set[int] | None = None) -> Matches:
        """Returns the blocks of declarations for all elements or some, in the rules' order."""
        matches: dict[int, list[str]] = defaultdict(list)
        for selector, block, screens in rules:
            if screen in screens and (not among or among & self._having(selector.compounds[-1][1])):
                found = self._select(selector)
                self.spend(len(found) + len(among or ()) / 10)
                for index in found & among if among else found:
                    matches[index].append(block)
        return matches

    def _having(self, names: tuple[str, ...]) -> set[int]:
        """Returns the elements that have all these tags, .classes, #ids and [attributes."""
        if len(names) == 1 and names[0] in self.named:
            return self.named[names[0]]
        self.spend(len(self.elements) * (len(names) + 1) / 20)
        for name in names:
            if name not in self.named:
                self.named[name] = {
                    i for i, each in enumerate(self.elements) if name[1:] in each[1]
                }
        sets = [self.named[name] for name in names]
        return set.intersection(*sets) if sets else set(range(len(self.elements)))

    def _select(self, selector: _Selector) -> set[int]:
        """Returns the indices of the elements that a selector matches."""
        found: set[int] = set()
        for combinator, names, query in selector.compounds:
            own = self._having(names)
            if combinator:
                self.spend(len(self.elements) / 5)
                links = self._parents if combinator in " >" else self._previous
                found = set(found)
                for index in range(min(found), max(own, default=0)) if combinator in " ~" else ():
                    if links[index] in found:
                        found.add(index)
                own = {index for index in own if links[index] in found}
            if not (found := own & self._query(query) if own and query else own):
                break
        return found

    @cached_property
    def _parents(self) -> list[int]:
        return [element[2] for element in self.elements]

    @cached_property
    def _previous(self) -> list[int]:
        last: dict[int, int] = {}
        previous = []
        for index, parent in enumerate(self._parents):
            previous.append(last.get(parent, -1))
            last[parent] = index
        return previous

    def _query(self, compound: str) -> set[int]:
        """Each search within a compound, such as :has(), may visit every element again."""
        root, indices, characters = self._lexbor_tree
        searches = len(
            re.findall(
                r"(?i):has|:nth|of-type|\\|[^,(\s][ >+~]",
                re.sub(rf"\[(?:[^]\"']|{STRING})*", "", compound),
            )
        )
        tests = (1 + len(compound) // 10) * (len(indices) + characters / 20)
        self.spend(len(indices) / 5 + tests * len(indices) ** min(searches, 30) / 100)
        return {indices[node.mem_id] for node in root.css(compound)}

    @cached_property
    def _lexbor_tree(self) -> tuple[Any, dict[int, int], int]:
        """Copies the elements, as lexbor's parser takes quadratic memory on unclosed tags."""
        from selectolax.lexbor import LexborHTMLParser

        document: Any = LexborHTMLParser("<!doctype html>")
        document.strip_tags(["head", "body"])
        nodes, characters = [document.root], 0
        for tag, _, parent, _ in self.elements[1:]:
            nodes.append(node := document.create_node(tag.removesuffix("-")))
            nodes[max(parent, 0)].insert_child(node, move=True)
        for node, (_, attributes, _, _) in zip(nodes, self.elements, strict=True):
            self.spend(len(attributes) ** 2 / 100)
            for name, value in attributes.items():
                node.attrs[name] = value
                characters += 10 + len(value)
        return nodes[0], {node.mem_id: index for index, node in enumerate(nodes)}, characters
