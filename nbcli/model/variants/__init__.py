"""The registry of variants.

It names each class in a string, so that the command line can list them without importing numpy.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbcli.model.channels import Channel
    from nbcli.model.variants.base import Variant
    from nbcli.settings import Settings

VARIANTS = {
    "auto": ".default:Auto",
    "nbsvm": ".default:Nbsvm",
    "multinomial": ".textbook:MultinomialVariant",
    "bernoulli": ".textbook:BernoulliVariant",
    "complement": ".textbook:ComplementVariant",
    "gaussian": ".columns:GaussianVariant",
    "categorical": ".columns:CategoricalVariant",
    "mixed": ".columns:MixedVariant",
}


def variant_named(name: str) -> Variant:
    module, kind = VARIANTS[name].split(":")
    variant: Variant = getattr(import_module(module, __name__), kind)()
    return variant


def channels_of(settings: Settings) -> list[Channel]:
    return variant_named(settings.variant).channels(settings)
