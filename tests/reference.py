"""The papers' equations and the word rules, transcribed as plainly as possible."""

import unicodedata
from collections import Counter

import numpy as np
import regex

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
