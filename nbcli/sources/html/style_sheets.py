"""Finds the rules of a page's style sheets that apply to each element.

Tags, classes, ids and attributes are looked up, and a combinator is one pass over the elements, so
no selector can backtrack. Lexbor matches the rest of CSS, such as pseudo-classes.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from nbcli.sources.html.declarations import QUOTED, STRING, pixels

# The tag, the attributes, the parent's index, and the place of its start among the page's texts.
Element = tuple[str, dict[str, str], int, int]
Matches = dict[int, list[str]]  # each element's blocks of declarations, from the weakest

DESKTOP, PHONE = SCREENS = 1200, 400  # widths in pixels
_STATEMENTS = rf"""(?:\s|<!--|-->|@(?:[^;"'(]++|{STRING}|\([^)]*+\)?)*+;)*+"""
_ATTRIBUTE = rf"""\[(?:[^\]"']++|{STRING})*+\]?"""
_TOKEN = (
    rf"(?s){_ATTRIBUTE}|\s*+[,>+~]\s*+|\s++|(?:[.#]|::?)?(?:[\w-]|\\[0-9a-f]{{1,6}}\s?|\\.)++\(?|."
)
_NAME = r"""\*|[.#]?-?[^\W\d][\w-]*+|\[([\w-]++)(?:([~^$*]?=)(["']?)([^]"'\\]++)(?<! [is])\3)?\]"""
_NEVER = r"(?i)::.*[^(]|:(hover|active|focus.*|visited|target|before|after|first-l.*)"
_SYNONYMS = {":link": "[href]", ":root": "html"}
_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "=": str.__eq__,
    "^=": str.startswith,
    "$=": str.endswith,
    "*=": str.__contains__,
    "~=": lambda value, word: word in value.split(),
}


class _Selector(NamedTuple):
    # For each compound: the combinator before it, its names, and the rest of it for lexbor.
    compounds: list[tuple[str, list[str], str]]
    needs: set[str]  # the tags, .classes and #ids without which it matches nothing
    specificity: tuple[int, int, int]


Rule = tuple[_Selector, str, set[int]]  # with its declarations, and the screens that it is for


def _rules(css: str, media: str) -> Iterator[tuple[str, str, set[int]]]:
    """Yields each rule's selectors, its declarations, and the screens that it is for."""
    css = re.sub(
        QUOTED, lambda m: "" if m[0][0] == "/" else m[0].replace("{", "").replace("}", ""), css
    )
    blocks = [_screens(media[:500])]
    for closed in css.split("}"):
        for prelude, body in pairwise(closed.split("{")):
            screens, prelude = blocks[-1], prelude.strip()
            if prelude.startswith(("@", "<!--", "-->")):
                prelude = re.sub(_STATEMENTS, "", prelude, count=1)
            if not prelude.startswith("@"):
                yield prelude, body, screens
                blocks.append(set())
            elif prelude[:6].lower() == "@media":
                blocks.append(screens & _screens(prelude[6:500]))
            else:
                # Only some mail programs know these, so they can show text but not hide it.
                is_known = prelude.lower().startswith(("@supports", "@layer"))
                blocks.append(screens & {PHONE} if is_known else set())
        if len(blocks) > 1:
            blocks.pop()


@lru_cache(1024)
def _screens(media: str) -> set[int]:
    """Returns the screens of media queries. Any feature but a width is the phone's alone."""
    found: set[int] = set()
    for query in media.lower().split(","):
        terms = re.findall(r"\([^)]*\)*|[^\s(]+", query)
        screens = set(SCREENS)
        for term in set(terms) - {"not", "only", "and", "all", "screen"}:
            width = re.match(r"\(\s*(min-)?[\w-]*width\s*([:<>=]+)\s*([^\s)]+)", term)
            if not width or (bound := pixels(width[3])) is None:
                screens &= {PHONE} if term[0] == "(" else set()
            else:
                is_least = width[1] or ">" in width[2]
                screens = {
                    each for each in screens if (each >= bound if is_least else each <= bound)
                }
        found |= set(SCREENS) - screens if "not" in terms else screens
    return found


@lru_cache(4096)
def _selectors(prelude: str) -> list[_Selector]:
    """Splits a rule's selectors at their combinators. An invalid one voids all, as in a browser."""
    selectors, compounds, names = [], [], list[str]()
    combinator, rest, depth, ids, classes, tags = "", "", 0, 0, 0, 0
    for token in [*re.findall(_TOKEN, prelude), ","]:
        sign = token.strip()[:1] or " "
        if sign in " ,>+~" and not depth:
            if not (_is_valid(rest) if rest else names):
                return []
            compounds.append((combinator, names, rest))
            combinator, names, rest = sign, [], ""
            if sign == ",":
                needs = {name for each in compounds for name in each[1] if name[0] != "["}
                selectors.append(_Selector(compounds, needs, (ids, classes, tags)))
                combinator, compounds, ids, classes, tags = "", [], 0, 0, 0
            continue
        ids += sign == "#"
        classes += sign in ".[:" and token.lower() not in (":not(", ":is(", ":has(", ":where(")
        tags += sign.isalpha()
        token = "[_]" if re.fullmatch(_NEVER, token) else _SYNONYMS.get(token, token)
        if not depth and re.fullmatch(_NAME, token):
            names.append(token.lower() if sign.isalpha() else token)
        else:
            rest += token
        depth += token.endswith("(") - (token == ")")
    return [] if depth else selectors


def _is_valid(selector: str) -> bool:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    with suppress(SelectolaxError):
        return len(selector) < 500 and not LexborHTMLParser("").css(f"none > {selector}")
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
        named["center"], named["*"] = named["center-"], set(range(len(elements)))

    def rules(self, sheets: list[tuple[str, str]]) -> list[Rule]:
        """Returns the rules that may match, weakest first. A sheet is its CSS and its media."""
        names = set(self.named)
        possible = [
            (selector, block, screens)
            for sheet in sheets
            for prelude, block, screens in _rules(*sheet)
            for selector in (_selectors if len(prelude) < 500 else _selectors.__wrapped__)(prelude)
            if selector.needs <= names
        ]
        return sorted(possible, key=lambda rule: rule[0].specificity)

    def matches(self, rules: list[Rule], screen: int, among: set[int]) -> Matches:
        """Returns the blocks of declarations that the rules give these elements on a screen."""
        matches: Matches = defaultdict(list)
        for selector, block, screens in rules:
            if screen in screens:
                found = among & self._having(selector.compounds[-1][1])
                if found and (selector.compounds[1:] or selector.compounds[0][2]):
                    found &= self._select(selector)
                self.spend(len(found) + len(among) / 20)
                for index in found:
                    matches[index].append(block)
        return matches

    def _having(self, names: list[str]) -> set[int]:
        """Returns the elements that have all these tags, .classes, #ids and [attributes]."""
        if len(names) == 1 and names[0] in self.named:
            return self.named[names[0]]
        self.spend(len(self.elements) * (len(names) + 1) / 10)
        for name in names:
            if name not in self.named and (test := re.fullmatch(_NAME, name)):
                key, compare = test[1].lower(), _COMPARISONS.get(test[2])
                values = {i: each[1][key] for i, each in enumerate(self.elements) if key in each[1]}
                self.spend(sum(map(len, values.values())) / 50)
                self.named[name] = {i for i in values if not compare or compare(values[i], test[4])}
        return set.intersection(*[self.named[name] for name in names or "*"])

    def _select(self, selector: _Selector) -> set[int]:
        """Returns the indices of the elements that a selector matches."""
        found: set[int] = set()
        for combinator, names, rest in selector.compounds:
            own = self._having(names)
            if combinator:
                self.spend(len(self.elements) / 5)
                links, found = self._links[combinator in "+~"], set(found)
                for index in range(min(found), max(own, default=0)) if combinator in " ~" else ():
                    if links[index] in found:
                        found.add(index)
                own = {index for index in own if links[index] in found}
            if not (found := own & self._query(rest) if own and rest else own):
                break
        return found

    @cached_property
    def _links(self) -> tuple[list[int], list[int]]:
        """Each element's parent, and its previous sibling."""
        parents, previous, last = [element[2] for element in self.elements], [], dict[int, int]()
        for index, parent in enumerate(parents):
            previous.append(last.get(parent, -1))
            last[parent] = index
        return parents, previous

    def _query(self, compound: str) -> set[int]:
        """Returns lexbor's matches. Each search within, such as :has(), may visit every element."""
        root, indices, size = self._lexbor_tree
        bare = re.sub(rf"{_ATTRIBUTE}|(?<=[,(])\s+", "", compound)
        searches = min(len(re.findall(r"(?i):has|:nth|of-type|\\|[\s>+~]+", bare)), 30)
        self.spend(len(indices) / 5 + len(compound) * size * len(indices) ** searches / 20_000)
        return {indices[node.mem_id] for node in root.css(compound)}

    @cached_property
    def _lexbor_tree(self) -> tuple[Any, dict[int, int], int]:
        """Copies the elements, as lexbor's parser takes quadratic memory on unclosed tags."""
        from selectolax.lexbor import LexborHTMLParser

        document: Any = LexborHTMLParser("<!doctype html>")
        document.strip_tags(["head", "body"])
        document.root.prev.decompose()  # lexbor counts the doctype as a first child
        nodes, size = list[Any](), 20 * len(self.elements)
        for tag, attributes, parent, _ in self.elements:
            self.spend(2 + len(attributes) ** 2 / 100)
            node = document.create_node(tag.removesuffix("-")) if nodes else document.root
            if nodes:
                nodes[max(parent, 0)].insert_child(node, move=True)
            nodes.append(node)
            for name, value in attributes.items():
                node.attrs[name] = value
                size += 10 + len(value)
        return nodes[0], {node.mem_id: index for index, node in enumerate(nodes)}, size
