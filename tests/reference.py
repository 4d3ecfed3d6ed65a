"""The papers' equations and the word rules, transcribed as plainly as possible."""

import unicodedata
from collections import Counter
from itertools import islice, pairwise
from operator import itemgetter

import numpy as np
import regex
from scipy.stats import entropy

UNSPACED = r"[[\p{L}\p{Nl}]&&[\p{Han}\p{Hiragana}\p{Katakana}\p{lb=CJ}\p{lb=SA}]]"
TOKEN = regex.compile(
    rf"(?V1){UNSPACED}\p{{M}}*"
    rf"|[[\p{{L}}\p{{N}}]--{UNSPACED}][[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]*"
    r"|[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Sc}?؟!%+#]"
)
INVISIBLE = regex.compile(r"(?V1)[[\p{Default_Ignorable_Code_Point}&&\p{Assigned}]--\u200b]")


def words(text):
    text = unicodedata.normalize("NFKD", INVISIBLE.sub("", text))
    text = unicodedata.normalize("NFKD", text.casefold())
    return TOKEN.findall(regex.sub("i\u0307+", "i", text))


def tfidf(documents, terms, sublinear):
    """Tan 2007, eq. 4, scaled to length 1. Each document is a list of terms."""
    tf = np.array([[counts[term] for term in terms] for counts in map(Counter, documents)], float)
    if sublinear:
        tf[tf > 0] = 1 + np.log(tf[tf > 0])
    weights = tf * np.log(len(documents) / (tf > 0).sum(axis=0) + 0.01)
    return unit(weights)


def unit(vectors):
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def summed_centroids(documents, labels, weights):
    """Eq. 1."""
    weighted = documents * weights[:, None]
    return np.array([weighted[labels == k].sum(axis=0) for k in range(labels.max() + 1)])


def dragpushing(documents, labels, weights, visits, error_weight):
    """Eq. 5 to 9."""
    sums = summed_centroids(documents, labels, weights)
    for i in visits:
        d, a = documents[i], labels[i]
        b = np.argmax(unit(sums) @ d)
        if b != a:
            sums[a] = sums[a] + error_weight * weights[i] * d
            sums[b] = np.maximum(sums[b] - error_weight * weights[i] * d, 0)
    return unit(sums)


def lmdp(documents, labels, weights, visits, error_weight, margin_weight, min_margin):
    sums = summed_centroids(documents, labels, weights)
    for i in visits:
        d, a = documents[i], labels[i]
        similarities = unit(sums) @ d
        b = max((k for k in range(len(sums)) if k != a), key=similarities.__getitem__)
        margin = similarities[a] - similarities[b]
        step = error_weight if margin <= 0 else margin_weight if margin < min_margin else 0
        sums[a] = sums[a] + step * weights[i] * d
        sums[b] = np.maximum(sums[b] - step * weights[i] * d, 0)
    return unit(sums)


def mean(documents, weights, chosen):
    return np.average(documents[chosen], axis=0, weights=weights[chosen])


def generalized_centroid(documents, positive, weights):
    """Gkanogiannis and Kalamboukis 2008, eq. 2, cut where the training F1 is best."""
    w = mean(documents, weights, positive) - mean(documents, weights, ~positive)
    scores = documents @ w
    levels = np.unique(scores)

    def f1(theta):
        accepted = scores > theta
        return weights[accepted & positive].sum() / (weights @ (1.0 * accepted + positive))

    return w, max((levels[1:] + levels[:-1])[::-1] / 2, key=f1)


def tangent_iterates(documents, positive, weights, rotation):
    """Section 2: each plane in turn, as (W, θ, its errors' weight, the points that it touches).

    With `hair` at 0 these are the paper's equations. It keeps the touching points off the plane.
    """
    c_r, c_rest = mean(documents, weights, positive), mean(documents, weights, ~positive)
    w, size = c_r - c_rest, np.linalg.norm(c_r) + np.linalg.norm(c_rest)
    p, n = documents[positive][np.argmin(documents[positive] @ w)], None
    negatives_next, hair = True, 1e-5 * size * np.linalg.norm(w)
    while True:
        theta = w @ p - 2 * hair
        rejected = positive & (documents @ w < theta + hair)
        accepted = ~positive & (documents @ w > theta - hair)
        yield w, theta, weights[rejected | accepted].sum(), (p, n)
        if not (rejected | accepted).any():
            return
        hair = 1e-5 * size * np.linalg.norm(w)
        if rotation == "projection":
            p = mean(documents, weights, rejected) if rejected.any() else p
            n = mean(documents, weights, accepted) if accepted.any() else n
            w = w - (w @ (p - n) - 4 * hair) / ((p - n) @ (p - n)) * (p - n)
        elif accepted.any() and (negatives_next or not rejected.any()):
            n, negatives_next = mean(documents, weights, accepted), False
            if np.allclose(n, c_rest):
                return
            beta = (w @ (n - p) + 4 * hair) / ((n - c_rest) @ (n - p))  # eq. 4
            c_rest = c_rest + beta * (n - c_rest)
            w = c_r - c_rest
        else:
            p, negatives_next = mean(documents, weights, rejected), True
            if np.allclose(p, c_r):
                return
            alpha = -(w @ (p - n) - 4 * hair) / ((p - c_r) @ (p - n))  # eq. 5
            c_r = c_r + alpha * (p - c_r)
            w = c_r - c_rest


def tangent(documents, positive, weights, rotation, passes):
    (w1, theta1, *_), (w2, theta2, *_) = (
        min(
            islice(tangent_iterates(documents, side, weights, rotation), passes + 1),
            key=itemgetter(2),
        )
        for side in (positive, ~positive)
    )
    return (w1 - w2) / 2, (theta1 - theta2) / 2


TYPED = str.maketrans("‘’“”–—", "''\"\"--")


def pieces(word, long):
    if not word[0].isalnum():
        return []
    marked = f"<{word}>"
    found = [marked[at : at + 4] for at in range(len(marked) - 3)]
    if long:
        found = [marked[: n + 1] for n in (4, 6) if len(word) >= n] + [marked[-6:]] * (
            len(word) >= 8
        )
    found += ["#" + regex.sub("[0-9]", "0", word)] * bool(regex.search("[0-9]", word))
    return [f"[{piece}]" for piece in found]


def auto_features(texts, labels, long):
    """For Latin text without accents: the terms, and the documents × terms matrix."""
    tokens = [
        words(t) if long else regex.findall(r"[^\W_]+|[\p{P}\p{S}]", t.lower().translate(TYPED))
        for t in texts
    ]
    tokens = [[unicodedata.normalize("NFC", word) for word in each] for each in tokens]
    kinds = [
        (tokens, 1),
        ([[p for word in each for p in pieces(word, long)] for each in tokens], 1),
        (
            [list(map(" ".join, pairwise(["<s>", *each, "</s>"]))) for each in tokens],
            3 if long else 2,
        ),
    ]
    classes = np.array(labels)[:, None] == np.unique(labels)
    names, blocks = [], []
    for documents, least in kinds:
        frequencies = Counter(term for document in documents for term in set(document))
        terms = [term for term, frequency in frequencies.items() if frequency >= least]
        tf = np.array([[counts[term] for term in terms] for counts in map(Counter, documents)])
        idf = 1 + np.log((len(texts) + 1) / ((tf > 0).sum(axis=0) + 1))
        sizes = classes.sum(axis=0)
        spread = (tf > 0).T @ (classes * sizes.mean() / sizes) + 0.2 / len(sizes)
        h = np.maximum(1 - entropy(spread, base=len(sizes), axis=1), 1e-4)
        blocks.append((tf > 0) * (1 + np.log(np.maximum(tf, 1))) * np.sqrt(idf * h))
        names += terms
    length = np.linalg.norm(blocks[0], axis=1, keepdims=True)
    parts = [blocks[0] / length, unit(blocks[1]) * (1 if long else 1.4), blocks[2] / length]
    return names, unit(np.hstack(parts))


def adjusted(weights, bias, documents, has, old_documents, old_has, random):
    """An update of a multi-label model, from "Updates" in docs/methods.md, without rounding."""
    weights, bias, signs = weights.copy(), bias.copy(), np.where(has, 1.0, -1.0)
    mass, usual = (old_documents**2).sum(axis=0), old_documents.mean(axis=0)
    level, before, now = usual @ weights + bias, old_has.sum(axis=0), has.sum(axis=0)
    emphasis = np.where(has & (before == 0), 3.0, 1.0)
    absent = before[now <= 0.02 * len(has) * before / len(old_has)].sum() / before.sum()
    lopsided = len(has) * absent**2
    novelty = np.average(now / (now + before + 1), weights=now)
    rho, cost = max(2, lopsided / 20), 0.35 * (1 + 4 * novelty**4) / (1 + lopsided / 50)

    def sweep(rows, alphas, rho, cost, margin, tolerance):
        for i in random.permutation(rows):
            direction, slack = documents[i] / (1 + rho * mass), 1 / (2 * cost * emphasis[i])
            gradient = margin - signs[i] * (documents[i] @ weights + bias) - alphas[i] * slack
            step = np.maximum(gradient / (documents[i] @ direction + slack), -alphas[i])
            step *= np.abs(gradient) > tolerance
            alphas[i] += step
            weights[:] += np.outer(direction, step * signs[i])

    alphas = np.zeros(has.shape)
    for _ in range(3):
        sweep(np.arange(len(has)), alphas, rho, cost, margin=1.0, tolerance=0.01)
        bias[:] = level - usual @ weights
    alphas = np.zeros(has.shape)
    for number in range(20):
        wrong = np.flatnonzero(((documents @ weights + bias > 0) != has).any(axis=1))
        if len(wrong):
            sweep(wrong, alphas, max(rho, 100), 1e6, margin=0.1, tolerance=0.0)
            if number < 5 and before.all():
                bias[:] = level - usual @ weights
    return weights, bias
