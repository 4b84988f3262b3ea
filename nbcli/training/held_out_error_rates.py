"""Estimates from held-out documents what a policy will cost, as plain data."""

from typing import Any

import numpy as np

from nbcli.model.ledger import held_under_one_class
from nbcli.model.model import BayesModel
from nbcli.training.head_fitting import FEWEST_TO_FIT
from nbcli.training.held_out_scoring import Sample
from nbcli.training.tuning import Tuned, held_out_scores


def policy_costs(tuned: Tuned, sample: Sample) -> dict[str, Any]:
    """Returns the share left for review, if any can be, and on mail the cost of caution."""
    model = tuned.model
    found: dict[str, Any] = {}
    policy, importance = model.settings.policy, tuned.importance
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


def expected_catch(model: BayesModel) -> float | None:
    """Returns the share of the held-out spams that the model's policy would catch.

    Returns None if the model keeps fewer than five of them.
    """
    trials, positive = model.trials, model.positive
    if not trials or trials.labels != model.labels or positive is None:
        return None
    rows, classes, _ = held_under_one_class(model.counts, trials.digests)
    spams = trials.take(rows[classes == positive])
    if len(spams.digests) < FEWEST_TO_FIT:
        return None
    verdicts = model.decide(held_out_scores(model, spams.total(model.head), spams.likeness))
    caught = (verdicts.chosen == positive) & ~verdicts.unsure
    return float(np.average(caught, weights=spams.learned))
