"""What the held-out documents say that a policy will cost, as plain data."""

from typing import Any

from nbcli.training.held_out_scoring import Sample
from nbcli.training.tuning import Tuned, importance_of


def outlook(tuned: Tuned, sample: Sample) -> dict[str, Any]:
    model = tuned.model
    found: dict[str, Any] = {}
    policy, importance = model.settings.policy, importance_of(model, sample)
    if policy.unsure_below is not None or policy.min_familiarity:
        verdicts = model.decide(tuned.scores)
        right = importance @ (~verdicts.unsure & (verdicts.chosen == sample.classes))
        decided = importance @ ~verdicts.unsure
        found["review"] = {
            "unsure": float(1 - decided / importance.sum()),
            "precision": float(right / decided) if decided else None,
        }
    if model.positive is not None and sample.block.is_mail.mean() > 0.5:
        is_ham = sample.classes != model.positive
        found["caution"] = {"hams": int(is_ham.sum()), "spams": int((~is_ham).sum())}
        for name, cautious in (("without", False), ("with", True)):
            verdicts = model.with_policy(cautious=cautious).decide(tuned.scores)
            junked = (verdicts.chosen == model.positive) & ~verdicts.unsure
            found["caution"][f"hams_lost_{name}"] = int((junked & is_ham).sum())
            found["caution"][f"spams_through_{name}"] = int((~junked & ~is_ham).sum())
    return found
