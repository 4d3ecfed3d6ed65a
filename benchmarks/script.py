"""What a scikit-learn user would write in place of dragpush's commands.

python script.py VERB ARGUMENT..., where each verb is a function below.
"""

import pickle
import sys
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import classification_report
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

FASTTEXT = ".txt"


def read_fasttext(path: str) -> pd.DataFrame:
    lines = Path(path).read_text("utf-8").splitlines()
    cells = [line.removeprefix("__label__").split(" ", 1) for line in lines]
    return pd.DataFrame(cells, columns=["label", "text"])


def write_fasttext(table: pd.DataFrame, path: str | Path) -> None:
    lines = (f"__label__{row.label} {' '.join(row.text.split())}\n" for row in table.itertuples())
    Path(path).write_text("".join(lines), "utf-8")


_to_csv = partial(pd.DataFrame.to_csv, index=False)
_to_json = partial(pd.DataFrame.to_json, orient="records")
_workbook = partial(pd.read_excel, engine="calamine"), partial(pd.DataFrame.to_excel, index=False)
FORMATS = {  # how to read each, and how to write it
    ".csv": (pd.read_csv, _to_csv),
    ".csv.gz": (pd.read_csv, _to_csv),
    ".tsv": (pd.read_table, partial(_to_csv, sep="\t")),
    ".jsonl": (partial(pd.read_json, lines=True), partial(_to_json, lines=True)),
    ".json": (pd.read_json, _to_json),
    ".parquet": (pd.read_parquet, pd.DataFrame.to_parquet),
    ".xlsx": _workbook,
    ".ods": _workbook,
    FASTTEXT: (read_fasttext, write_fasttext),
}


def pipeline() -> Any:
    return make_pipeline(TfidfVectorizer(), LinearSVC())


def read(data: str) -> tuple[pd.DataFrame, pd.Series]:
    table = FORMATS["".join(Path(data).suffixes)][0](data)
    return table, table.text.fillna("").astype(str)


def write(table: pd.DataFrame, output: str | Path) -> None:
    FORMATS["".join(Path(output).suffixes)][1](table, output)


def load(saved: str | Path) -> Any:
    return pickle.loads(Path(saved).read_bytes())


def contributions(model: Any, names: Any, text: str) -> list[tuple[float, str]]:
    row = model[0].transform([text])
    label = model[1].decision_function(row).argmax()
    return sorted(
        zip(row.data * model[1].coef_[label, row.indices], names[row.indices], strict=True)
    )


def strongest_terms(model: Any) -> dict[str, list[str]]:
    names = model[0].get_feature_names_out()
    strongest = names[model[1].coef_.argpartition(-10)[:, -10:]].tolist()
    return dict(zip(model.classes_, strongest, strict=True))


def train(data: str, saved: str) -> None:
    table, texts = read(data)
    Path(saved).write_bytes(pickle.dumps(pipeline().fit(texts, table.label)))


def predict(data: str, saved: str, output: str) -> None:
    table, texts = read(data)
    write(table.assign(predicted=load(saved).predict(texts)), output)


def evaluate(data: str, saved: str) -> None:
    table, texts = read(data)
    print(classification_report(table.label, load(saved).predict(texts)))


def report(data: str, saved: str, page: str) -> None:
    """With no plots, which would take far longer."""
    table, texts = read(data)
    table["predicted"] = load(saved).predict(texts)
    scores = classification_report(table.label, table.predicted, output_dict=True)
    mistakes = table[table.label != table.predicted].head(50)
    parts = pd.DataFrame(scores).T, pd.crosstab(table.label, table.predicted), mistakes
    Path(page).write_text("".join(part.to_html() for part in parts), "utf-8")


def info(saved: str) -> None:
    print(strongest_terms(load(saved)))


def explain(text: str, saved: str) -> None:
    model = load(saved)
    print(contributions(model, model[0].get_feature_names_out(), text))


def audit(data: str, output: str) -> None:
    table, texts = read(data)
    table["suggested"] = cross_val_predict(pipeline(), texts, table.label, cv=5, n_jobs=-1)
    write(table[table.suggested != table.label], output)


def compare(data: str) -> None:
    """Seven quick linear classifiers, as dragpush compares seven."""
    from sklearn import linear_model as linear
    from sklearn import naive_bayes as bayes

    table, texts = read(data)
    descents = [linear.SGDClassifier(loss) for loss in ("hinge", "log_loss", "modified_huber")]
    others = [bayes.MultinomialNB(), bayes.ComplementNB(), linear.Perceptron(), LinearSVC()]
    for classifier in descents + others:
        model = make_pipeline(TfidfVectorizer(), classifier)
        predicted = cross_val_predict(model, texts, table.label, cv=5, n_jobs=-1)
        print(classifier, (predicted == table.label).mean())


def search(data: str, query: str) -> None:
    texts, vectorizer = read(data)[1], TfidfVectorizer()
    scores = vectorizer.fit_transform(texts) @ vectorizer.transform([query]).toarray()[0]
    print(texts.iloc[(-scores).argsort()[:10]])


if __name__ == "__main__":
    verbs = train, predict, evaluate, report, info, explain, audit, compare, search
    {verb.__name__: verb for verb in verbs}[sys.argv[1]](*sys.argv[2:])
