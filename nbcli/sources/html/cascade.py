"""Finds the value that a page's attributes and style sheets give to a property of each element."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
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
_CONTROLS = ("button", "select", "textarea")
_SIZED_FONTS = Selector((0, 0, 0), ("font[size]",), {"font"})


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
        self.tables: dict[tuple[str, int | None], Values] = {}  # by property, and screen if need be
        self.responsive: set[str] = set()  # those properties asked for that depend on the screen
        self.matches: dict[tuple[str, ...], list[Node]] = {}
        self.named = named = defaultdict(list, tags)
        inline = _by_value("style", root.css("[style]"))
        budget.spend(0, sum(map(len, chain(inline, *sheets))))
        ruled = []
        if sheets:
            for names, nodes in _by_value("class", root.css("[class]")).items():
                for name in set(names.split()):
                    named["." + name] += nodes
            for name, nodes in _by_value("id", root.css("[id]")).items():
                named["#" + name] = nodes
            present = set(named)
            for sheet, media in sheets:
                ruled += rules(sheet, media, present)
            ruled.sort(key=lambda rule: rule[0].specificity)
        # From the weakest: the elements or a selector, a block of declarations, and the screens.
        self.rules: list[tuple[Any, str, Any]] = [
            *[(target, block, SCREENS) for target, block in self._implied()],
            *ruled,
            *[(nodes, block, SCREENS) for block, nodes in inline.items()],
        ]
        blocks = [rule[1] for rule in self.rules]
        budget.spend(sum(map(len, blocks)) // 10)
        self.declared = css.Declarations(blocks)

    def values(self, name: str, screen: int) -> Values:
        """Returns the winning value of a property for each element that is given one."""
        key = name, screen if name in self.responsive else None
        if key in self.tables:
            return self.tables[key]
        table: Values = {}
        for _, rule, value in sorted(self.declared[name], key=itemgetter(0)):
            target, _, screens = self.rules[rule]
            if len(screens) == 1:
                self.responsive.add(name)
            if screen in screens:
                nodes = target if type(target) is list else self._select(target)
                if steps := len(nodes) // 10:
                    self.budget.spend(steps)
                for node in nodes:
                    table[node] = value
        self.tables[name, screen if name in self.responsive else None] = table
        return table

    def _implied(self) -> Iterator[tuple[list[Node] | Selector, str]]:
        """Yields elements, and the style that their tags and attributes imply."""
        named, painted = self.named, []
        if marked := self.root.css("[bgcolor],[background],[hidden]"):
            painted = [node for node in marked if node.tag in _PAINTED]
            if hidden := [node for node in marked if "hidden" in node.attrs]:
                yield hidden, "display:none"
            if pictured := [node for node in painted if node.attrs.get("background")]:
                yield pictured, "background-image:url()"
        if "font" in named:
            yield _SIZED_FONTS, "font-size:medium"
        if links := [node for node in named.get("a", ()) if "href" in node.attrs]:
            yield links, "color:initial"
        for tag in named.keys() & _CONTROLS:
            yield named[tag], "color:initial;background:initial;font-size:medium"
        for name, attribute, among in (
            ("color", "color", named.get("font", ())),
            ("color", "text", named.get("body", ())),
            ("background-color", "bgcolor", painted),
        ):
            for value, nodes in _by_value(attribute, among).items():
                if value:
                    yield nodes, f"{name}:{css.attribute_colour(value[:40])}"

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


def _by_value(attribute: str, nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """Groups elements by their value of an attribute."""
    found = defaultdict(list)
    for node in nodes:
        found[node.attrs.sget(attribute)].append(node)
    return found


def descendants(nodes: Iterable[Node], stops: Values) -> set[Node]:
    """Returns these elements and those within them, down to any with a value of its own."""
    found = set(nodes)
    waiting = list(found)
    for node in waiting:
        for child in node.iter():
            if child not in found and (child not in stops or stops[child] in css.INHERITING):
                waiting.append(child)
    found.update(waiting)
    return found


def inherited(values: Values, inheriting: Container[str]) -> Callable[[Node], Any]:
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
