"""What held-out scores decide: probabilities, thresholds, and the estimate of quality."""

from typing import NamedTuple

import numpy as np

from dragpush.decision.answers import Policy, answer
from dragpush.decision.calibration import fit_calibration, fit_threshold, typical
from dragpush.decision.scoring import FAMILIARITY, Scored
from dragpush.decision.thresholds import Precisions, measure_precisions
from dragpush.fitting.validation import Learned
from dragpush.inputs.examples import Examples
from dragpush.learners import LEARNERS
from dragpush.metrics import Estimate, error_over_units, evaluate, evaluate_answers
from dragpush.runtime.arrays import Integers
from dragpush.runtime.id_lists import one_each

_TYPICAL_THRESHOLD = -0.25


class Tuned(NamedTuple):
    policy: Policy
    estimate: Estimate | None
    precisions: Precisions
    held_out: Scored


def tune(learned: Learned, examples: Examples, units: Integers) -> Tuned:
    """A multi-label threshold goes into the bias, so that zero always parts yes from no. The
    held-out scores come back shifted likewise. Documents of one unit are one piece of evidence."""
    labels, multilabel, scores = examples.labels, examples.multilabel, learned.scores
    recipe, truth = LEARNERS[learned.options.method], labels.take(learned.held_out)
    priors = np.bincount(labels.ids) / labels.documents
    sets_threshold = multilabel and learned.options.method == "exact"  # the papers have their own
    at_least_one = sets_threshold and bool(labels.sizes.all())
    has = np.zeros(scores.shape, bool)
    has[truth.owners, truth.ids] = True

    threshold = 0.0
    if sets_threshold:
        threshold = fit_threshold(scores, has, at_least_one) if len(scores) else _TYPICAL_THRESHOLD
        scores = scores - np.float32(threshold)
        learned.linear.bias[:] -= threshold
    scored = Scored(scores.ravel(), scores.argmax(axis=1), learned.evidence.copy())
    scored.evidence[:, FAMILIARITY] = 1  # the terms were found in these documents too
    if not len(scores):
        calibration = typical(recipe.sharpness, multilabel)
        return Tuned(
            Policy(multilabel, at_least_one, calibration, priors, threshold), None, [], scored
        )

    calibration = fit_calibration(scored, has, multilabel, recipe.sharpness)
    policy = Policy(multilabel, at_least_one, calibration, priors, threshold)
    answers = answer(scored, policy)
    result = evaluate_answers(examples.names, truth, answers)
    guess = one_each(np.full(truth.documents, priors.argmax()))
    times, groups, _ = examples.context
    estimate = Estimate(
        *result.headline(multilabel)[:2],
        error=error_over_units(truth, answers.labels, units[learned.held_out]),
        baseline=evaluate(examples.names, truth, guess).headline(multilabel)[1],
        documents=truth.documents,
        coverage=result.coverage,
        split="time" if times is not None else "random" if groups is None else "group",
    )
    right = has[answers.labels.owners, answers.labels.ids]
    return Tuned(policy, estimate, measure_precisions(answers.probabilities, right), scored)
