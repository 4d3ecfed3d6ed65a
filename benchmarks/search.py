"""Search: what feedback gains on ohsumed, and the time of a query on arxiv beside bm25s."""

import argparse
from functools import partial
from pathlib import Path
from statistics import fmean, median
from time import perf_counter

import bm25s
import numpy as np
import Stemmer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

import dragpush
from benchmarks.corpora import Split, read_split
from benchmarks.measure import seconds
from benchmarks.report import figure, print_table

MARKED, QUERY_WORDS = 20, 3


def typical_words(training: Split) -> dict[str, str]:
    """For each category, the words that χ² ties to it most closely."""
    counter = CountVectorizer(binary=True, stop_words="english", min_df=3)
    presence, words = counter.fit_transform(training.texts), counter.get_feature_names_out()
    queries = {}
    for category in sorted({label for labels in training.labels for label in labels}):
        inside = np.array([category in labels for labels in training.labels])
        commoner = np.ravel(presence[inside].mean(axis=0) > presence.mean(axis=0))
        queries[category] = " ".join(
            words[np.argsort(-chi2(presence, inside)[0] * commoner)[:QUERY_WORDS]]
        )
    return queries


def average_precision(ranking: list[int], wanted: set[int]) -> float:
    ranks = [rank for rank, row in enumerate(ranking, 1) if row in wanted]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / max(len(wanted), 1)


def feedback_gains(queries: dict[str, str], pile: Split, **feedback: float) -> list[float]:
    """Mean average precision on the unmarked documents: no, pseudo and manual feedback."""
    index, precisions = dragpush.Index(pile.texts), []
    for category, query in queries.items():
        wanted = {row for row, labels in enumerate(pile.labels) if category in labels}
        seen = {row for row, _ in index.search(query, k=MARKED)}
        kinds = [{}, {"pseudo": MARKED}, {"relevant": seen & wanted, "irrelevant": seen - wanted}]
        rankings = (index.search(query, k=len(index), **kind, **feedback) for kind in kinds)
        unmarked = ([row for row, _ in ranking if row not in seen] for ranking in rankings)
        precisions.append([average_precision(rows, wanted - seen) for rows in unmarked])
    return [fmean(column) for column in zip(*precisions, strict=True)]


def speed(texts: list[str], queries: list[str]) -> None:
    stemmer = Stemmer.Stemmer("english")

    def tokens(strings: list[str]) -> object:
        return bm25s.tokenize(strings, stopwords="en", stemmer=stemmer, show_progress=False)

    dragpush.Index(texts[:100]).search(queries[0])
    start = perf_counter()
    index = dragpush.Index(texts)
    middle = perf_counter()
    peer = bm25s.BM25(backend="numba")
    peer.index(tokens(texts), show_progress=False)
    rows = [["build the index, s", figure(middle - start), figure(perf_counter() - middle)]]

    def ask_peer(query: str) -> None:
        peer.retrieve(tokens([query]), k=10, show_progress=False)

    ask_peer(queries[0])
    times = []
    for query in queries:
        seen = [row for row, _ in index.search(query, k=MARKED)]
        marks = seen[::2], seen[1::2]
        # bm25s has no feedback, so it gets the expanded query ready-made and without weights.
        expanded = " ".join([query, *(term for term, _ in index.added_terms(query, *marks))])
        jobs = [
            (index.search, query),
            (ask_peer, query),
            (index.search, query, *marks),
            (ask_peer, expanded),
        ]
        times.append([1000 * seconds(partial(*job), 0.02) for job in jobs])
    plain, peer_plain, refined, peer_refined = map(figure, map(median, zip(*times, strict=True)))
    rows += [["query, ms", plain, peer_plain], ["query with feedback, ms", refined, peer_refined]]
    print_table([f"{len(texts):,} documents", "dragpush", "bm25s"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds ohsumed/ and arxiv/")
    folder = parser.parse_args().folder
    training, test = (read_split(folder / "ohsumed", name) for name in ("train", "test"))
    gains = [f"{value:.3f}" for value in feedback_gains(typical_words(training), test)]
    print_table(
        ["ohsumed", "no feedback", "pseudo", "manual"], [["mean average precision", *gains]]
    )
    titles = [
        " ".join(text.split()[:6]) for text in read_split(folder / "arxiv", "test").texts[:30]
    ]
    speed(read_split(folder / "arxiv", "train").texts, titles)
