"""Splits style sheets into rules, and finds which screens and names each rule needs."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from nbcli.sources.html.declarations import COMMENT, STRING, pixels

DESKTOP, PHONE = SCREENS = 1200, 400  # widths in pixels
Screens = set[int]
_LONGEST_CACHED = 1_000
# All but the comments, and the strings whose braces would pass for those of a rule.
_UNCOMMENTED = (
    r"""((?>[^"'/(]++|"[^"{}\\\n]*+"|'[^'{}\\\n]*+'|\((?:(?<=url\()[^)"'{}]*+)?|/(?!\*))*+)"""
    rf"(?:{COMMENT}|{STRING})?"
)
_STATEMENTS = rf"""(?>\s|<!--|-->|@(?>[^;"'(]++|{STRING}|\([^)]*+\)?)*+;)*+"""
_ATTRIBUTE = rf"""\[(?>[^\]"']++|{STRING})*+\]?"""
_TOKEN = (
    rf"(?s){_ATTRIBUTE}|\s*+[,>+~]\s*+|\s++|(?:[.#]|::?)?(?>[\w-]|\\[0-9a-f]{{1,6}}\s?|\\.)++\(?|."
)
_NEVER = r"(?i)::.*[^(]|:(hover|active|focus.*|visited|target|before|after|first-l.*)"
_SURELY_VALID = r"(?>(?>[.#]?[a-zA-Z][\w-]*+)++(?:\s*+[,>]\s*+(?!$)|\s*+))++"


class Selector(NamedTuple):
    specificity: tuple[int, int, int]
    compounds: tuple[str, ...]  # each but the first starts with its combinator
    needs: set[str]  # the tags, .classes and #ids without which it matches nothing


def rules(sheet: str, media: str, names: set[str]) -> list[tuple[Selector, str, Screens]]:
    """Returns each selector that a page with these names may match, its block, and its screens."""
    found = []
    enclosing = [_screens(media[:500])]  # the screens of each block that is open
    for closed in "".join(re.findall(_UNCOMMENTED, sheet)).split("}"):
        for prelude, block in pairwise(closed.split("{")):
            prelude = prelude.strip()
            parse = _cached_prelude if len(prelude) < _LONGEST_CACHED else _prelude
            selectors, screens_within = parse(prelude)
            if screens := enclosing[-1]:
                for selector in selectors:
                    if selector.needs <= names:
                        found.append((selector, block, screens))
            enclosing.append(screens_within and screens_within & screens)
        if len(enclosing) > 1:
            enclosing.pop()
    return found


def _prelude(prelude: str) -> tuple[list[Selector], Screens]:
    """Reads what stands before a block: its selectors, and the screens of any rules within it."""
    if prelude[:1] in "@<-":
        prelude = re.sub(_STATEMENTS, "", prelude, count=1)
    if not prelude.startswith("@"):
        return _selectors(prelude), set()
    if prelude.lower().startswith("@media"):
        return [], _screens(prelude[6:500])
    # Only some mail programs know these, so they can show text but not hide it.
    is_known = prelude.lower().startswith(("@supports", "@layer"))
    return [], {PHONE} if is_known else set()


_cached_prelude = lru_cache(4096)(_prelude)


@lru_cache(1024)
def _screens(media: str) -> Screens:
    """Returns the screens of media queries. Any feature but a width is the phone's alone."""
    found: Screens = set()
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


def _selectors(prelude: str) -> list[Selector]:
    """Splits a rule's selectors at their combinators. An invalid one voids all, as in a browser."""
    selectors, compounds, needs = [], [""], set[str]()
    depth = ids = classes = tags = 0
    for token in [*re.findall(_TOKEN, prelude), ","]:
        sign = token.strip()[:1] or " "
        if sign == "," and not depth:
            selectors.append(Selector((ids, classes, tags), tuple(compounds), needs))
            compounds, needs, ids, classes, tags = [""], set(), 0, 0, 0
        elif sign in " >+~" and not depth:
            compounds.append(sign)
        elif len(compounds[-1]) > 500:
            return []
        else:
            ids += sign == "#"
            classes += sign in ".[:" and token.lower() not in (":not(", ":is(", ":has(", ":where(")
            tags += sign.isalpha()
            if (sign in ".#" or sign.isalpha()) and not depth and "\\" not in token:
                needs.add(token.lower() if sign.isalpha() else token)
            compounds[-1] += ":not(*)" if sign == ":" and re.fullmatch(_NEVER, token) else token
            depth += token.endswith("(") - (token == ")")
    is_valid = re.fullmatch(_SURELY_VALID, prelude) or (not depth and _are_valid(selectors))
    return selectors if is_valid else []


def _are_valid(selectors: list[Selector]) -> bool:
    every = {compound.lstrip(" >+~") for selector in selectors for compound in selector.compounds}
    return all(map(_is_valid, every))


@lru_cache(1024)
def _is_valid(compound: str) -> bool:
    """Asks Lexbor about one compound selector. In a list, it would pass over some bad ones."""
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    if not compound or ":lexbor-" in compound.lower():  # its own addition, which no browser has
        return False
    try:
        LexborHTMLParser("").css(f"none>{compound}")
    except SelectolaxError:
        return False
    return True
