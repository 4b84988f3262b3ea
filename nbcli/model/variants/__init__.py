"""The registry of variants. Each is a module with a `VARIANT`, imported when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbcli.model.variants.variant import Variant

VARIANTS = {
    "auto": "nbcli.model.variants.auto",
    "nbsvm": "nbcli.model.variants.nbsvm",
    "multinomial": "nbcli.model.variants.multinomial",
    "bernoulli": "nbcli.model.variants.bernoulli",
    "complement": "nbcli.model.variants.complement",
    "gaussian": "nbcli.model.variants.gaussian",
    "categorical": "nbcli.model.variants.categorical",
    "mixed": "nbcli.model.variants.mixed",
}


def variant_named(name: str) -> "Variant":
    variant: Variant = import_module(VARIANTS[name]).VARIANT
    return variant
