"""On a real cluster of two worker processes, on this machine."""

import os
import signal
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import dragpush
import dragpush.dask
from dragpush import DragpushError
from dragpush.dask.cluster import with_notices
from dragpush.errors import notices
from dragpush.execution.overlap import overlapped
from dragpush.execution.progress import listening
from tests.decision.test_confidence import FRESH, LARGE
from tests.encoders.test_joint_model import LABELS, NOUNS, UNSEEN
from tests.execution.test_scale import BY_LABEL
from tests.support import saved

TABLE = pd.DataFrame({"text": BY_LABEL[0], "label": BY_LABEL[1]})
FRAME = dd.from_pandas(TABLE, npartitions=5)


def local_cluster(**settings):
    places = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    return LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **places, **settings)


@pytest.fixture(scope="module")
def client():
    with local_cluster() as cluster, Client(cluster) as client:
        yield client


def test_centroids_are_those_of_one_machine(client):
    alone, shared = (
        dragpush.train(*LARGE, method="centroid"),
        dragpush.dask.train(FRAME, method="centroid"),
    )
    assert_allclose(shared.scores(FRESH[0]), alone.scores(FRESH[0]), atol=1e-4)
    assert shared.predict(FRESH[0]) == alone.predict(FRESH[0])


@pytest.mark.parametrize(
    "options", [{}, {"multilabel": True}, {"method": "lmdp"}, {"max_size": "30kB"}], ids=str
)
def test_quality_is_that_of_one_machine(client, options):
    alone, shared = dragpush.train(*LARGE, **options), dragpush.dask.train(FRAME, **options)
    assert shared.evaluate(*FRESH).micro_f1 > alone.evaluate(*FRESH).micro_f1 - 0.02


def test_lists_of_labels_stay_lists(client):
    table = pd.DataFrame(
        {"text": ["red", "blue", "red blue", "grey"], "label": [["r"], ["b"], ["r", "b"], []]}
    )
    model = dragpush.dask.train(dd.from_pandas(table, npartitions=2))
    assert (model.labels, model.multilabel) == (["b", "r"], True)


def test_missing_cells_empty_partitions_and_weights(client, caplog):
    table = pd.DataFrame(
        {
            "a": ["red", None, "red", "blue", "red"],
            "b": list("vwxyz"),
            "kind": ["x", "y", None, "y", "y"],
            "w": [1, 1, 1, 1, 0],
        }
    )
    frame = dd.from_pandas(table, npartitions=5)
    model = dragpush.dask.train(frame[frame.b != "w"], ["a", "b"], "kind", weight="w")
    assert model.predict(["red", "blue"]) == ["x", "y"]
    assert "1 document without a label" in caplog.text
    with pytest.raises(DragpushError, match=r'no column "text".*a, b, kind'):
        dragpush.dask.train(frame)


@pytest.mark.parametrize("multilabel", [False, True])
def test_predict_adds_columns_to_the_same_rows(client, multilabel, tmp_path):
    model = dragpush.train(*LARGE, multilabel=multilabel)
    table = pd.DataFrame({"text": [None, None, *FRESH[0][:8]], "id": range(10)})
    dd.from_pandas(table, npartitions=5).to_parquet(tmp_path / "in")
    dragpush.dask.predict(model, tmp_path / "in").to_parquet(tmp_path / "out")
    result = pd.read_parquet(tmp_path / "out", dtype_backend="pyarrow")
    assert result.id.tolist() == list(range(10))
    assert result.predicted.array.__arrow_array__().to_pylist() == model.predict(table.text)
    with pytest.raises(DragpushError, match="Give a prefix"):
        dragpush.dask.predict(model, tmp_path / "out")


def test_the_commands_take_a_scheduler(client, run):
    Path("in").mkdir()
    for part in range(3):
        TABLE[part::3].to_parquet(f"in/{part}.parquet", index=False)
    scheduler = "--scheduler", client.scheduler.address
    assert run("train", "in", "-o", "m", "--method", "centroid", *scheduler).status == 0
    model = dragpush.load("m")
    assert model.predict(FRESH[0]) == dragpush.train(*LARGE, method="centroid").predict(FRESH[0])
    assert "Sorted 3 files" in run("predict", "m", "in", "-o", "out/", *scheduler).err
    result = pd.read_parquet("out/1.parquet")
    assert_array_equal(result.predicted, model.predict(result.text))
    assert "-o FOLDER/" in run("predict", "m", "in", *scheduler).error
    best = ["--keep", model.labels[0], "--keep-top", "10%", "-o", "best/"]
    assert run("predict", "m", "in", *best, *scheduler).status == 0
    assert len(pd.read_parquet("best")) == round(len(TABLE) / 10)

    result.assign(corrected=model.labels[0]).to_parquet("in/3.parquet")
    outcome = run("train", "in", "--label", "label", "-o", "m", *scheduler)
    assert 'corrections in "corrected"' in outcome.error


def test_a_killed_worker_does_not_change_the_model(client, tmp_path):
    expected, victims = dragpush.dask.train(FRAME), list(client.run(os.getpid).values())[:1]

    def kill_one(stage, share):
        if stage == "Learning" and share > 0.3 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    with listening(kill_one):
        model = dragpush.dask.train(FRAME)
    assert not victims
    assert saved(model, tmp_path) == saved(expected, tmp_path)


def test_a_lost_connection_is_a_plain_error(client):
    with Client(client.scheduler.address, set_as_default=False) as other:

        def leave(stage, share):
            if stage == "Learning":
                other.close()

        with listening(leave), pytest.raises(DragpushError, match="scheduler was lost"):
            dragpush.dask.train(FRAME, client=other)


def test_a_notice_from_a_jobs_reading_thread_reaches_the_client():
    def rows():
        notices.warning("Skipped a row.")
        yield 1

    assert with_notices(lambda: list(overlapped(min, rows(), threads=2))) == (
        [1],
        ["Skipped a row."],
    )


@pytest.mark.filterwarnings("ignore:Sending large graph")  # the model, once
def test_workers_encode(client):
    frame = dd.from_pandas(pd.DataFrame({"text": NOUNS, "label": LABELS}), npartitions=3)
    model = dragpush.dask.train(frame, encoder="english")
    new = dd.from_pandas(pd.DataFrame({"text": list(UNSEEN)}), npartitions=2)
    assert dragpush.dask.predict(model, new).compute()["predicted"].tolist() == [*UNSEEN.values()]
