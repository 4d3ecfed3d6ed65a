"""What held-out scores decide: probabilities, the threshold, and the estimate of quality."""

import math

import numpy as np

from dragpush.decision.answers import Policy, answer
from dragpush.decision.calibration import fit_curve, fit_softmax, fit_threshold, typical
from dragpush.decision.scoring import Scored
from dragpush.fitting.folds import distinct_texts
from dragpush.fitting.validation import Learned
from dragpush.inputs.examples import Examples
from dragpush.learners import LEARNERS
from dragpush.metrics import Estimate, evaluate, evaluate_answers
from dragpush.runtime.arrays import Floats, Keys
from dragpush.runtime.id_lists import one_each

_TYPICAL_THRESHOLD = -0.25


def tune(
    learned: Learned, examples: Examples, keys: Keys
) -> tuple[Policy, Estimate | None, Floats]:
    """A multi-label threshold goes into the bias, so that zero always parts yes from no. The
    held-out scores come back shifted likewise."""
    labels, multilabel, scores = examples.labels, examples.multilabel, learned.scores
    recipe = LEARNERS[learned.options.method]
    priors = np.bincount(labels.ids) / labels.documents
    sets_threshold = multilabel and learned.options.method == "exact"  # the papers have their own
    at_least_one = sets_threshold and bool(labels.sizes.all())
    calibration = typical(recipe.sharpness, multilabel)
    threshold = _TYPICAL_THRESHOLD if sets_threshold else 0.0
    if not len(scores):
        learned.linear.bias[:] -= threshold
        return Policy(multilabel, at_least_one, calibration, priors, threshold), None, scores

    truth = labels.take(learned.held_out)
    if multilabel:
        has = np.zeros(scores.shape, bool)
        has[truth.owners, truth.ids] = True
        if sets_threshold:
            threshold = fit_threshold(scores, has, at_least_one)
            scores = scores - np.float32(threshold)
            learned.linear.bias[:] -= threshold
        calibration = fit_curve(scores.ravel(), has.ravel())
    else:
        calibration = fit_softmax(scores, truth.ids, recipe.sharpness)
    policy = Policy(multilabel, at_least_one, calibration, priors, threshold)

    answers = answer(
        Scored(scores.ravel(), scores.argmax(axis=1), np.ones(len(scores), np.float32)), policy
    )
    result = evaluate_answers(examples.names, truth, answers)
    metric, value, error = result.headline(multilabel)
    guess = one_each(np.full(truth.documents, priors.argmax()))
    baseline = evaluate(examples.names, truth, guess).headline(multilabel)[1]
    # Copies of a text are one piece of evidence, and a perfect sample is no proof of perfection.
    texts = distinct_texts(keys[learned.held_out])
    error = max(error * math.sqrt(truth.documents / texts), 1 / texts)
    return (
        policy,
        Estimate(metric, value, error, baseline, truth.documents, result.coverage),
        scores,
    )
