"""The registry of variants. Each is imported only when it is used, so that a run starts sooner."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nbcli.model.channels import Channel
    from nbcli.model.variants.base import Variant
    from nbcli.settings import Settings


def _auto() -> Variant:
    from nbcli.model.variants.default import Auto

    return Auto()


def _nbsvm() -> Variant:
    from nbcli.model.variants.nbsvm import Nbsvm

    return Nbsvm()


def _multinomial() -> Variant:
    from nbcli.model.variants.multinomial import MultinomialVariant

    return MultinomialVariant()


def _bernoulli() -> Variant:
    from nbcli.model.variants.bernoulli import BernoulliVariant

    return BernoulliVariant()


def _complement() -> Variant:
    from nbcli.model.variants.complement import ComplementVariant

    return ComplementVariant()


def _gaussian() -> Variant:
    from nbcli.model.variants.columns import GaussianVariant

    return GaussianVariant()


def _categorical() -> Variant:
    from nbcli.model.variants.columns import CategoricalVariant

    return CategoricalVariant()


def _mixed() -> Variant:
    from nbcli.model.variants.columns import MixedVariant

    return MixedVariant()


VARIANTS: dict[str, Callable[[], Variant]] = {
    "auto": _auto,
    "nbsvm": _nbsvm,
    "multinomial": _multinomial,
    "bernoulli": _bernoulli,
    "complement": _complement,
    "gaussian": _gaussian,
    "categorical": _categorical,
    "mixed": _mixed,
}


def variant_named(name: str) -> Variant:
    return VARIANTS[name]()


def channels_of(settings: Settings) -> list[Channel]:
    return variant_named(settings.variant).channels(settings)
