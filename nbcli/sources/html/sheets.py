"""A page's style sheets, as rules for each kind of screen."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2

from nbcli.sources.html.declarations import Declaration, declarations_in, pixels, tokens_of

SCREENS = frozenset((400, 1200))  # the widths in pixels of a phone and of a desktop
_NESTING = 10


class Rule(NamedTuple):
    selectors: list[Any]  # as tokens
    declarations: list[Declaration]
    screens: frozenset[int]


@lru_cache(16)
def rules_of(sheet: str, media: str) -> list[Rule]:
    """Those that say anything about what is seen. `media` is the style element's attribute."""
    screens = _screens(tokens_of(media))
    return list(_rules(tinycss2.parse_stylesheet(tokens_of(sheet)), screens, 0))


def _rules(nodes: Iterable[Any], screens: frozenset[int], depth: int) -> Iterator[Rule]:
    for node in nodes if screens and depth < _NESTING else ():
        if node.type == "qualified-rule":
            if declarations := declarations_in(node.content):
                yield Rule(node.prelude, declarations, screens)
        elif node.type == "at-rule" and node.content:
            if node.lower_at_keyword == "media":
                within = screens & _screens(node.prelude)
            elif node.lower_at_keyword in ("supports", "layer"):
                # Only some mail programs know these, so they can show text but not hide it.
                within = screens - {max(SCREENS)}
            else:
                continue
            yield from _rules(tinycss2.parse_rule_list(node.content), within, depth + 1)


def _screens(media: list[Any]) -> frozenset[int]:
    """Those that a list of media queries is true of."""
    queries: list[list[Any]] = [[]]
    for token in _significant(media):
        if token == ",":
            queries.append([])
        else:
            queries[-1].append(token)
    return frozenset(width for width in SCREENS if any(_holds(query, width) for query in queries))


def _holds(query: list[Any], width: int) -> bool:
    words = {token.lower_value for token in query if token.type == "ident"}
    features = [_significant(token.content) for token in query if token.type == "() block"]
    holds = words <= {"not", "only", "and", "all", "screen"} and all(
        _has_feature(feature, width) for feature in features
    )
    return holds != ("not" in words)


def _has_feature(feature: list[Any], width: int) -> bool:
    """Any feature but a width, such as a dark theme, is taken to be the phone's alone."""
    name = feature[0].lower_value if feature and feature[0].type == "ident" else ""
    bound = pixels(feature[-1]) if name.endswith("width") else None
    if bound is None:
        return width == min(SCREENS)
    return width >= bound if name.startswith("min-") or ">" in feature else width <= bound


def _significant(tokens: list[Any]) -> list[Any]:
    return [token for token in tokens if token.type not in ("whitespace", "comment")]
