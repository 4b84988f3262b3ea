"""The public explanation."""

from typing import Self

from nbcli.explaining import breakdown
from nbcli.explaining.reasons import Reason
from nbcli.render.story import Story


class Explanation(breakdown.Explanation):
    """Why an item got its verdict. In a notebook, it draws itself.

    `steps` add up to `log_odds`, and so do `baseline`, `reasons` and `rest`. Those three are
    attributes and no part of the tuple, so that it unpacks as it always has.
    """

    reasons: list[Reason]
    baseline: dict[str, float]
    rest: dict[str, float]
    _story: Story | None = None

    @classmethod
    def _of(cls, story: Story) -> Self:
        why = cls(*story.why)
        _, why.reasons, why.baseline, why.rest, _ = story.reasons
        why._story = story
        return why

    def _repr_html_(self) -> str | None:
        from nbcli.render.pages import explanation_fragment

        return explanation_fragment(self._story) if self._story else None
