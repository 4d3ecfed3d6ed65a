"""dragpush and its peers behind one interface. Only `train`, `predict` and `predict_one` are timed.

fastText and Vowpal Wabbit get their text cleaned and written to a file beforehand, for free.
"""

import os
import pickle
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpora import Split

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Contender(ABC):
    def __init__(self, folder: Path, **settings: Any) -> None:
        self.folder, self.settings = folder, settings

    def prepare_training(self, split: Split) -> None:
        self.split = split

    def prepare(self, texts: list[str]) -> list[str]:
        return texts

    def labels_of(self, predicted: Any) -> list[Any]:
        return list(predicted)

    @abstractmethod
    def train(self) -> None: ...

    @abstractmethod
    def predict(self, texts: list[str], threads: int) -> Any: ...

    @abstractmethod
    def predict_one(self, text: str) -> Any: ...

    @abstractmethod
    def save(self, path: Path) -> None: ...


class Dragpush(Contender):
    def train(self) -> None:
        import dragpush

        self.model = dragpush.train(*self.split, **self.settings)

    def predict(self, texts: list[str], threads: int) -> Any:
        return self.model.predict(texts, threads=threads)

    def predict_one(self, text: str) -> Any:
        return self.model.predict(text)

    def save(self, path: Path) -> None:
        self.model.save(path)


class ScikitLearn(Contender):
    def train(self) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        self.model = make_pipeline(TfidfVectorizer(**self.settings), LinearSVC()).fit(*self.split)

    def predict(self, texts: list[str], threads: int) -> Any:
        return self.model.predict(texts)

    def predict_one(self, text: str) -> Any:
        return self.model.predict([text])

    def save(self, path: Path) -> None:
        path.write_bytes(pickle.dumps(self.model))


class FileReader(Contender):
    """A peer that trains from lines of cleaned text with numbered labels."""

    line: str

    def prepare_training(self, split: Split) -> None:
        import numpy as np

        self.names = sorted(set(split.labels))
        numbers = {name: number for number, name in enumerate(self.names, 1)}
        self.training_file = self.folder / "train.txt"
        with self.training_file.open("w", encoding="utf-8") as file:
            # Both learn in file order, and some corpora are sorted by label.
            for row in np.random.default_rng(0).permutation(len(split.texts)):
                text, label = clean(split.texts[row]), numbers[split.labels[row]]
                print(self.line.format(label=label, text=text), file=file)


def clean(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


class FastText(FileReader):
    line = "__label__{label} {text}"

    def train(self) -> None:
        import fasttext

        self.model = fasttext.train_supervised(
            str(self.training_file), epoch=25, lr=1.0, thread=CORES, verbose=0, **self.settings
        )

    def prepare(self, texts: list[str]) -> list[str]:
        return list(map(clean, texts))

    def predict(self, texts: list[str], threads: int) -> Any:
        return self.model.predict(texts)

    def predict_one(self, text: str) -> Any:
        return self.model.predict(text)

    def labels_of(self, predicted: Any) -> list[Any]:
        return [self.names[int(best.removeprefix("__label__")) - 1] for (best,) in predicted[0]]

    def save(self, path: Path) -> None:
        self.model.save_model(str(path))


class VowpalWabbit(FileReader):
    line = "{label} | {text}"

    def run(self, *arguments: object) -> Any:
        from vowpalwabbit import Workspace

        return Workspace(arg_list=["--quiet", *map(str, arguments)])

    def train(self) -> None:
        self.model_file = self.folder / "model.vw"
        self.model = None
        learning = ("--oaa", len(self.names), "--passes", 5, "--holdout_off")
        self.run(*learning, "-d", self.training_file, "-c", "-k", "-f", self.model_file).finish()

    def prepare(self, texts: list[str]) -> list[str]:
        lines = [f"| {clean(text)}" for text in texts]
        (self.folder / "test.txt").write_text("\n".join(lines) + "\n", "utf-8")
        self.model = self.run("-t", "-i", self.model_file)
        return lines

    def predict(self, texts: list[str], threads: int) -> Any:
        """From a file, which is faster than from Python."""
        files = ("-i", self.model_file, "-d", self.folder / "test.txt", "-p", self.folder / "out")
        self.run("-t", *files).finish()
        return self.folder / "out"

    def predict_one(self, text: str) -> Any:
        return self.model.predict(text)

    def labels_of(self, predicted: Any) -> list[Any]:
        return [self.names[int(number) - 1] for number in predicted.read_text().split()]

    def save(self, path: Path) -> None:
        path.write_bytes(self.model_file.read_bytes())


CONTENDERS: dict[str, Callable[[Path], Contender]] = {
    "dragpush lmdp words": partial(Dragpush, method="lmdp", features="words"),
    "dragpush lmdp paper": partial(Dragpush, method="lmdp", features="paper"),
    "scikit-learn plain": ScikitLearn,
    "scikit-learn pairs": partial(ScikitLearn, sublinear_tf=True, ngram_range=(1, 2)),
    "fastText words": FastText,
    "fastText pairs": partial(FastText, wordNgrams=2),
    "Vowpal Wabbit": VowpalWabbit,
}
