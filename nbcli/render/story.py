"""One verdict in words, for the terminal and the page alike."""

import re
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from nbcli.explaining.breakdown import Explanation, Step
from nbcli.explaining.highlight import Pieces
from nbcli.explaining.turning import Turning
from nbcli.render.plain import listed, percent
from nbcli.settings import UNSURE


class Story(NamedTuple):
    why: Explanation
    turning: Turning | None
    highlights: list[tuple[str, Pieces]] | None
    label_is_warm: bool  # the positive class is always the warm colour
    unit: str  # "word" or "column"
    note: str | None = None

    def record(self) -> dict[str, Any]:
        steps = [
            {k: v for k, v in step._asdict().items() if v is not None} for step in self.why.steps
        ]
        record = {
            **self.why._asdict(),
            "steps": steps,
            "turning": self.turning and self.turning._asdict(),
        }
        if self.highlights is not None:
            record["highlights"] = [
                {"field": name, "pieces": pieces} for name, pieces in self.highlights
            ]
        return record | ({"note": self.note} if self.note else {})

    def sentence(self) -> str:
        why = self.why
        likely = f"{why.label} at {percent(why.probability)}"
        if why.verdict == UNSURE:
            if not any(step.kind == "term" for step in why.steps):
                return f"Unsure: the model knows no {self.unit} of it."
            return f"Unsure: the most probable class is {likely}."
        if why.verdict != why.label:
            return f"This is {why.verdict} by the threshold, though the most probable is {likely}."
        return f"This is {why.label}, with a probability of {percent(why.probability)}."

    def turning_sentence(self) -> str:
        if not self.turning:
            return f"No few {self.unit}s would turn this verdict."
        words, verdict, probability = self.turning
        quoted = listed([f"“{word}”" for word in words])
        return f"Without {quoted}, it would be {verdict} ({percent(probability)})."

    def bars(self) -> list[tuple[Step, float, float]]:
        """Each step, with where its bar starts and ends."""
        totals = accumulate((float(step.value) for step in self.why.steps), initial=0.0)
        return [(step, *ends) for step, ends in zip(self.why.steps, pairwise(totals), strict=True)]

    def shade(self, value: float, strongest: float) -> int:
        """From -3 (cool) to 3 (warm), by the size of a word's evidence."""
        level = sum(abs(value) > strongest * share for share in (0.08, 0.25, 0.55))
        return level if (value > 0) == self.label_is_warm else -level

    def shaded(self) -> list[tuple[str, list[tuple[str, int]]]]:
        """The body has its own scale, as its evidence is spread over many more words."""
        fields = self.highlights or []
        strongest = {False: 0.0, True: 0.0}
        for name, pieces in fields:
            strongest[not name] = max([strongest[not name], *(abs(value) for _, value in pieces)])
        return [
            (name, [(text, self.shade(v, strongest[not name])) for text, v in _tidied(pieces)])
            for name, pieces in fields
        ]


def _tidied(pieces: Pieces) -> Pieces:
    """Without the runs of blank lines that HTML leaves behind."""
    tidy = [(re.sub(r"\n\s*\n", "\n\n", text.replace("\r\n", "\n")), v) for text, v in pieces]
    if tidy:
        tidy[0] = tidy[0][0].lstrip(), tidy[0][1]
        tidy[-1] = tidy[-1][0].rstrip(), tidy[-1][1]
    return tidy


def step_name(step: Step) -> str:
    return step.name if step.cell is None else f"{step.name} = {step.cell}"


def signed(value: float) -> str:
    return (
        f"{value:+.2f}"
        if abs(value) < 10_000
        else f"{value:+.1e}".replace("e+0", "e").replace("e+", "e")
    )
