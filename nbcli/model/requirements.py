"""What a model needs of the program. One that lacks any of it refuses the model, by name."""

from collections.abc import Iterator, Mapping
from typing import Any

from nbcli.features.normalise import TOKENIZERS
from nbcli.model.head import Head
from nbcli.model.variants import VARIANTS, variant_named
from nbcli.settings import Settings
from nbcli.settings.values import CHOICES

Requirements = Mapping[str, list[Any]]


def requirements(
    settings: Mapping[str, Any], head: Mapping[str, Any], channels: list[str]
) -> Requirements:
    """From a model's stored parts. What is at its default is not required."""
    blends = [head.get("weights", {}), head.get("plain", {}).get("weights", {})]
    defaults = Settings().flat() | Head()._asdict()

    def in_use(values: Mapping[str, Any]) -> list[str]:
        return [
            name
            for name, value in values.items()
            if name not in defaults or ((value or defaults[name]) and value != defaults[name])
        ]

    return {
        "tokenizer": [settings["tokenizer"]],
        "variant": [settings["variant"]],
        "setting": in_use(settings),
        "calibration": in_use(head),
        "channel": sorted({*channels, *blends[0], *blends[1]}),
        "view": sorted({view for blend in blends for views in blend.values() for view in views}),
    }


def unmet(required: Requirements, stored: Mapping[str, Any]) -> Iterator[str]:
    """In the order that they can be checked, so ask for the first only."""
    known: dict[str, Any] = {
        "tokenizer": TOKENIZERS,
        "variant": VARIANTS,
        "setting": Settings().flat(),
        "calibration": Head._fields,
    }
    yield from _missing(required, known)
    for name, choices in CHOICES.items():
        if stored.get(name, choices[0]) not in choices:
            yield f"the {name} {stored[name]}"
    channels = variant_named(stored["variant"]).channels(Settings().changed(**stored))
    known["channel"] = [channel.name for channel in channels]
    known["view"] = [view for channel in channels for view in channel.views]
    yield from _missing(required, {kind: known.get(kind, ()) for kind in required})


def _missing(required: Requirements, known: Mapping[str, Any]) -> Iterator[str]:
    for kind, names in known.items():
        yield from (f"the {kind} {name}" for name in required[kind] if name not in names)
