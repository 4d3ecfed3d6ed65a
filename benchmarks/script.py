"""What a scikit-learn user would write in place of dragpush's commands.

python script.py train DATA MODEL
python script.py predict DATA MODEL OUTPUT
python script.py evaluate DATA MODEL
python script.py explain TEXT MODEL
python script.py audit DATA OUTPUT
python script.py search DATA QUERY
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import classification_report
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

FORMATS = {
    ".csv": (pd.read_csv, "to_csv", {"index": False}),
    ".jsonl": (
        lambda path: pd.read_json(path, lines=True),
        "to_json",
        {"orient": "records", "lines": True},
    ),
    ".parquet": (pd.read_parquet, "to_parquet", {}),
    ".xlsx": (lambda path: pd.read_excel(path, engine="calamine"), "to_excel", {"index": False}),
}


def pipeline() -> Any:
    return make_pipeline(TfidfVectorizer(), LinearSVC())


def read(data: str) -> tuple[pd.DataFrame, pd.Series]:
    table = FORMATS[Path(data).suffix][0](data)
    return table, table.text.fillna("").astype(str)


def write(table: pd.DataFrame, output: str | Path) -> None:
    _, method, settings = FORMATS[Path(output).suffix]
    getattr(table, method)(output, **settings)


def load(saved: str | Path) -> Any:
    return pickle.loads(Path(saved).read_bytes())


def contributions(model: Any, names: Any, text: str) -> list[tuple[float, str]]:
    row = model[0].transform([text])
    label = model[1].decision_function(row).argmax()
    return sorted(
        zip(row.data * model[1].coef_[label, row.indices], names[row.indices], strict=True)
    )


def train(data: str, saved: str) -> None:
    table, texts = read(data)
    Path(saved).write_bytes(pickle.dumps(pipeline().fit(texts, table.label)))


def predict(data: str, saved: str, output: str) -> None:
    table, texts = read(data)
    write(table.assign(predicted=load(saved).predict(texts)), output)


def evaluate(data: str, saved: str) -> None:
    table, texts = read(data)
    print(classification_report(table.label, load(saved).predict(texts)))


def explain(text: str, saved: str) -> None:
    model = load(saved)
    print(contributions(model, model[0].get_feature_names_out(), text))


def audit(data: str, output: str) -> None:
    table, texts = read(data)
    table["suggested"] = cross_val_predict(pipeline(), texts, table.label, cv=5, n_jobs=-1)
    write(table[table.suggested != table.label], output)


def search(data: str, query: str) -> None:
    texts, vectorizer = read(data)[1], TfidfVectorizer()
    scores = vectorizer.fit_transform(texts) @ vectorizer.transform([query]).toarray()[0]
    print(texts.iloc[(-scores).argsort()[:10]])


if __name__ == "__main__":
    verbs = {verb.__name__: verb for verb in (train, predict, evaluate, explain, audit, search)}
    verbs[sys.argv[1]](*sys.argv[2:])
