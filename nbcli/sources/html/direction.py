"""Finds the text that a page shows backwards, by a <bdo> or by `unicode-bidi`.

Such text gets Unicode's own override characters around it, so `features/disguises.py` turns it
round as it does in plain text.
"""

from nbcli.sources.html.cascade import Cascade, Node, descendants, inherited
from nbcli.sources.html.declarations import DIRECTIONS, INHERIT
from nbcli.sources.html.style_sheets import DESKTOP

_OVERRIDES = {"ltr": "\u202d", "rtl": "\u202e"}
_END = "\u202c"
_APART = "\u200e"  # keeps two overrides that touch from being read as one


def overridden_directions(cascade: Cascade) -> dict[Node, str]:
    """Returns "ltr" or "rtl" for each element that forces that order on its letters."""
    modes = dict.fromkeys(cascade.named.get("bdo", ()), "isolate-override")
    if not modes and "-override" not in cascade.declared.text:
        return {}
    cascade.declared.read(DIRECTIONS)
    modes |= cascade.values("unicode-bidi", DESKTOP)
    attributes = {node: node.attrs.sget("dir").lower() for node in cascade.root.css("[dir]")}
    directions = {node: value for node, value in attributes.items() if value in _OVERRIDES}
    direction = inherited(directions | cascade.values("direction", DESKTOP), (INHERIT,))
    return {
        node: "rtl" if direction(node) == "rtl" else "ltr"
        for node, mode in modes.items()
        if mode.endswith("-override")
    }


def insert_overrides(directions: dict[Node, str]) -> None:
    """Puts the override characters into these elements, wherever they change the order."""
    starts = [node for node in directions if directions[node] == "rtl"]
    stops = {node: "ltr" for node in directions if directions[node] == "ltr"}
    backwards = descendants(starts, stops)
    # An override ends with its line, and a line end in the source is only a space.
    for node in descendants(starts, {}):
        for child in list(node.iter(include_text=True)):
            if child.is_text_node:
                child.replace_with(child.text_content.replace("\n", " "))
            elif child.tag == "br" and node in backwards:
                child.insert_after(_OVERRIDES["rtl"])
    for node, direction in directions.items():
        turns = (direction == "rtl") != (node.parent in backwards)
        if turns and node.first_child is not None:
            node.first_child.insert_before(_OVERRIDES[direction])
            node.last_child.insert_after(_END + _APART if node.tag == "bdo" else _END)
