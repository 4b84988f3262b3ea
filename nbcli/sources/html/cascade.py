"""Finds the value that a page's attributes and style sheets give to a property of each element."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any

from nbcli.sources import limits
from nbcli.sources.html import declarations as css
from nbcli.sources.html.style_sheets import SCREENS, Selector, rules

Node = Any  # a LexborNode. That library is imported only when there is a page to read.
Values = dict[Node, Any]

_UNSTYLED = "hidden text was read too, as the styles pass the limit of"
_PAINTED = ("table", "tbody", "thead", "tfoot", "tr", "td", "th", "body", "marquee")
_CONTROL = "color:initial;background:initial;font-size:medium"


class PastLimit(Exception):
    """Stops the styling of a page. Its argument is the note for the user."""


class StyleBudget:
    """The characters, and the steps of about a microsecond, that a message's styles may take."""

    def __init__(self) -> None:
        self.steps, self.characters = float(limits.STYLE_STEPS), limits.STYLE_CHARACTERS

    def spend(self, steps: float, characters: int = 0) -> None:
        self.steps -= steps
        self.characters -= characters
        if self.steps < 0:
            raise PastLimit(f"{_UNSTYLED} {limits.STYLE_STEPS:,} steps")
        if self.characters < 0:
            raise PastLimit(f"{_UNSTYLED} {limits.STYLE_CHARACTERS:,} characters")


class Cascade:
    """The styles of one page. A rule is matched only once one of its properties is asked for."""

    def __init__(
        self,
        root: Node,
        tags: dict[str, list[Node]],
        size: int,
        sheets: list[tuple[str, str]],
        budget: StyleBudget,
    ) -> None:
        self.root, self.size, self.budget = root, size, budget
        self.count = sum(map(len, tags.values()))
        self.tables: dict[tuple[str, int], Values] = {}
        self.matches: dict[tuple[str, ...], list[Node]] = {}
        self.named = named = defaultdict(list, tags)
        inline = self._by_value("style")
        budget.spend(0, sum(map(len, chain(inline, *sheets))))
        if sheets:
            for names, nodes in self._by_value("class").items():
                for name in set(names.split()):
                    named["." + name] += nodes
            named |= {"#" + name: nodes for name, nodes in self._by_value("id").items()}
        present = set(named)
        ruled = [rule for sheet in sheets for rule in rules(*sheet, present)]
        ruled.sort(key=lambda rule: rule[0].specificity)
        self.is_responsive = 1 in map(len, map(itemgetter(2), ruled))
        # From the weakest: the elements or a selector, a block of declarations, and the screens.
        self.rules: list[tuple[Any, str, Any]] = [
            *[(nodes, block, SCREENS) for nodes, block in self._implied() if nodes],
            *ruled,
            *[(nodes, block, SCREENS) for block, nodes in inline.items()],
        ]
        blocks = [rule[1] for rule in self.rules]
        budget.spend(sum(map(len, blocks)) // 10)
        self.declared = css.Declarations(blocks)

    def values(self, name: str, screen: int) -> Values:
        """Returns the winning value of a property for each element that is given one."""
        if (name, screen) not in self.tables:
            found, alike = [], set(SCREENS)
            for _, rule, value in sorted(self.declared[name], key=itemgetter(0)):
                target, _, screens = self.rules[rule]
                if len(screens) == 1:
                    alike = {screen}
                if screen in screens:
                    found.append((target if type(target) is list else self._select(target), value))
            self.budget.spend(sum(map(len, map(itemgetter(0), found))) // 10)
            table = {node: value for nodes, value in found for node in nodes}
            self.tables |= {(name, each): table for each in alike}
        return self.tables[name, screen]

    def _by_value(self, attribute: str, among: list[Node] | None = None) -> dict[str, list[Node]]:
        """Returns the elements that have an attribute, by its value."""
        found = defaultdict(list)
        for node in self.root.css(f"[{attribute}]") if among is None else among:
            found[node.attrs.sget(attribute)].append(node)
        return found

    def _implied(self) -> list[tuple[list[Node], str]]:
        """Returns elements, and the style that their tags and attributes imply."""
        get = self.named.get
        marked = self.root.css("[bgcolor],[background],[hidden]")
        painted = [node for node in marked if node.tag in _PAINTED]
        coloured = [
            ("color", self._by_value("color", get("font", []))),
            ("color", self._by_value("text", get("body", []))),
            ("background-color", self._by_value("bgcolor", painted)),
        ]
        return [
            ([node for node in marked if "hidden" in node.attrs], "display:none"),
            ([node for node in painted if node.attrs.get("background")], "background-image:url()"),
            ([node for node in get("font", []) if "size" in node.attrs], "font-size:medium"),
            ([node for node in get("a", []) if "href" in node.attrs], "color:initial"),
            (get("button", []) + get("select", []) + get("textarea", []), _CONTROL),
        ] + [
            (nodes, f"{name}:{css.attribute_colour(value[:40])}")
            for name, by_value in coloured
            for value, nodes in by_value.items()
            if value
        ]

    @cached_property
    def _depth(self) -> int:
        """A bound on the depth of the elements."""
        return self.count if self.count < 500 or self.root.css_matches("*>" * 100 + "*") else 100

    def _select(self, selector: Selector) -> list[Node]:
        """Returns a selector's matches.

        Lexbor backtracks, so it gets one combinator at a time, with the matches so far marked.
        """
        if selector.compounds in self.matches:
            return self.matches[selector.compounds]
        found: list[Node] = []
        for compound in selector.compounds:
            if compound in selector.needs:
                found = self.named[compound]
                continue
            links = self._depth if compound[0] == " " else self.count if compound[0] == "~" else 1
            scans = self.size * len(compound) * self.count ** _searches(compound)
            self.budget.spend(10 + len(found) + self.count * (links + 10) // 100 + scans // 20_000)
            marked = [node.attrs for node in found]
            for attributes in marked:
                attributes["a b"] = ""  # no page can name an attribute so
            found = self.root.css(rf"[a\ b]{compound}" if marked else compound)
            for attributes in marked:
                del attributes["a b"]
            if not found:
                break
        return self.matches.setdefault(selector.compounds, found)


def descendants(nodes: Iterable[Node], stops: Values) -> set[Node]:
    """Returns these elements and those within them, down to any with a value of its own."""
    starts = set(nodes)
    for node in (found := list(starts)):
        for child in node.iter():
            if stops.get(child, css.INHERIT) in css.INHERITING and child not in starts:
                found.append(child)
    return set(found)


def inherited(values: Values, inheriting: tuple[str, ...]) -> Callable[[Node], Any]:
    """Returns a function from an element to its own value, or else its nearest ancestor's."""
    known = {None: None} | values

    def value_of(node: Node) -> Any:
        path = []
        while (value := known.get(node, css.INHERIT)) in inheriting:
            path.append(node)
            node = node.parent
        for node in path:
            known[node] = value
        return value

    return value_of


@lru_cache(1024)
def _searches(compound: str) -> int:
    """Counts the parts of a compound selector, such as :has(), that may visit every element."""
    bare = re.sub(rf"""^[ >+~]|\[(?>[^\]"']++|{css.STRING})*+\]?|(?<=[,(])\s+""", "", compound)
    return min(len(re.findall(r"(?i):has|:nth|of-type|contains|\\|[\s>+~]+", bare)), 30)
