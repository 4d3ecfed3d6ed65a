"""Generated data, for sizes that no corpus at hand has."""

from collections.abc import Iterator

import numpy as np

from benchmarks.corpora import Split

_LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))


def made_up_words(count: int, random: np.random.Generator) -> np.ndarray:
    return random.choice(_LETTERS, (count, 7)).view("U7").ravel()


def many_labels(labels: int, documents: int, seed: int) -> Split:
    """Texts of 40 words: common ones, those of the label's family of 20, and a few of its own.

    Label sizes follow a power law. The seed changes the documents, not the task.
    """
    task, random = np.random.default_rng(0), np.random.default_rng(seed)
    words = made_up_words(100_000, task)
    own = task.integers(len(words), size=(labels, 12))
    shared = task.integers(len(words), size=(labels // 20 + 1, 40))
    families = task.permutation(labels) // 20
    shares = 1 / (np.arange(labels) + 50) ** 0.7
    truth = random.choice(labels, documents, p=shares / shares.sum())
    source, shape = random.random((documents, 40)), (documents, 40)
    chosen = np.select(
        [source < 0.07, source < 0.25],
        [
            own[truth[:, None], random.integers(12, size=shape)],
            shared[families[truth][:, None], random.integers(40, size=shape)],
        ],
        (len(words) ** random.random(shape)).astype(np.int64),  # Zipf's law
    )
    return Split([" ".join(words[row].tolist()) for row in chosen], [f"L{k}" for k in truth])


def with_growing_vocabulary(split: Split, copies: int) -> Iterator[Split]:
    """Copies of a corpus in which each text gains five words that no other text has."""
    random = np.random.default_rng(0)
    for _ in range(copies):
        fresh = made_up_words(5 * len(split.texts), random).reshape(-1, 5).tolist()
        texts = [f"{text} {' '.join(new)}" for text, new in zip(split.texts, fresh, strict=True)]
        yield Split(texts, split.labels)
