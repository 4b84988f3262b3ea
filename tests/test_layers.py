import re

import pytest

from support import ROOT

LAYERS = [
    "errors",
    "lazy",
    "settings",
    "files",
    "parallel",
    "sources",
    "features",
    "sheets",
    "bayes",
]
LAYERS += [
    "model",
    "explaining",
    "training",
    "evaluation",
    "labelling",
    "sorting",
    "render",
    "api",
    "sweep",
    "serve",
    "cli",
]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_above_it(layer):
    files = [*ROOT.glob(f"nbcli/{layer}.py"), *ROOT.glob(f"nbcli/{layer}/**/*.py")]
    source = "\n".join(file.read_text("utf-8") for file in files)
    imported = set(re.findall(r"^\s*(?:from|import) (?:nbcli\.)?(\w+)", source, re.M))
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :]}
    if layer not in ("render", "cli"):
        forbidden |= {"rich", "click"}
    if layer not in ("parallel", "serve"):
        forbidden |= {"multiprocessing", "distributed"}
    assert not imported & forbidden
