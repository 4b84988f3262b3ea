"""The layers import in one direction, and no modules import each other in a circle."""

import ast
from graphlib import TopologicalSorter

import pytest

from support import ROOT

LAYERS = """version errors lazy settings files parallel sources features sheets bayes model
explaining training evaluation labelling sorting render api sweep serve cli""".split()  # noqa: SIM905
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("nbcli/**/*.py")
}


def imports_of(module):
    """All that a module imports, in functions and for type checking too."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{each.name}" for each in node.names)
            found |= {name if name in FILES else node.module for name in names}
    return found


IMPORTS = {module: imports_of(module) for module in FILES}


def layer_of(module):
    return module.removeprefix("nbcli.").partition(".")[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_above_it(layer):
    own = [names for module, names in IMPORTS.items() if layer_of(module) == layer]
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :]}
    if layer not in ("render", "cli"):
        forbidden |= {"rich", "click"}
    if layer not in ("parallel", "serve"):
        forbidden |= {"multiprocessing", "distributed"}
    assert own and not {layer_of(name) for names in own for name in names} & forbidden


def test_every_module_is_in_a_layer():
    assert {*map(layer_of, FILES)} == {*LAYERS, "nbcli", "__main__"}


def test_no_modules_import_each_other_in_a_circle():
    order = list(TopologicalSorter(IMPORTS).static_order())  # a CycleError names the circle
    assert order.index("nbcli.errors") < order.index("nbcli.cli.main")
