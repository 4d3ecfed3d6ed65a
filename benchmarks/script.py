"""What a scikit-learn user would write in place of `dragpush train` and `dragpush predict`.

python script.py train DATA MODEL
python script.py predict DATA MODEL OUTPUT
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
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

if __name__ == "__main__":
    verb, data, saved, *output = sys.argv[1], *map(Path, sys.argv[2:])
    read, write, settings = FORMATS[data.suffix]
    table = read(data)
    texts = table.text.fillna("").astype(str)
    if verb == "train":
        model = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(texts, table.label)
        saved.write_bytes(pickle.dumps(model))
    else:
        table["predicted"] = pickle.loads(saved.read_bytes()).predict(texts)
        getattr(table, write)(*output, **settings)
