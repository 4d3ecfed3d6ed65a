"""How often drift is reported: where there is none, and where there is."""

import argparse
import logging
from collections import Counter
from pathlib import Path

import numpy as np

import dragpush
from benchmarks.corpora import Split, read_split
from benchmarks.report import print_table

DRAWS, SIZES = 20, (100, 1000)
# Each corpus, and the one that stands for another subject.
ELSEWHERE = {
    "20ng": "ohsumed",
    "banking77": "cooking",
    "clinc150": "cooking",
    "r8": "ohsumed",
    "sms-spam": "cooking",
    "reuters": "ohsumed",
    "thucnews-titles": "sib200-ru",
}


def notices(pool: Split, other: Split, seed: int) -> dict[tuple[str, int], bool]:
    """Four fifths of the pool train a model, and the traffic is drawn from the rest."""
    random = np.random.default_rng(seed)
    rows = random.permutation(len(pool.texts))
    model, rest = dragpush.train(*pool.take(rows[len(rows) // 5 :])), rows[: len(rows) // 5]
    own, strange = pool.take(rest), random.choice(np.array(other.texts, object), max(SIZES))
    label = random.choice(np.array(list(map(str, own.labels))))
    of_label = [text for text, each in zip(*own, strict=True) if str(each) == label]
    found = {("same pool", len(rest)): own.texts}
    for size in SIZES:
        third, usual = size // 3, own.texts[: size - size // 3]
        found["same pool", size] = own.texts[:size]
        found["another subject", size] = list(strange[:size])
        found["a third off-topic", size] = [*usual, *strange[:third]]
        found["a third more of one label", size] = [*usual, *random.choice(of_label, third)]
    return {case: model.drift(texts).detected for case, texts in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet")
    folder = parser.parse_args().folder
    logging.getLogger("dragpush").setLevel(logging.ERROR)
    rows = []
    for name, elsewhere in ELSEWHERE.items():
        pool, other = (read_split(folder / each, "train") for each in (name, elsewhere))
        counts = Counter[tuple[str, int]]()
        for seed in range(DRAWS):
            counts.update({case: int(yes) for case, yes in notices(pool, other, seed).items()})
        kinds = list(dict.fromkeys(kind for kind, _ in counts))
        cells = (
            ", ".join(str(n) for (k, _), n in sorted(counts.items()) if k == kind) for kind in kinds
        )
        rows.append([f"{name}, against {elsewhere}", *cells])
    print_table([f"notices in {DRAWS} draws, by size", *kinds], rows)
